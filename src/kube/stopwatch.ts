/** Tells how many milliseconds have passed since it was started. */
export type Stopwatch = () => number;

/** It never reads too little: the monotonic clock stands still while a laptop sleeps, and the wall clock can be set back. */
export function startStopwatch(): Stopwatch {
  const began = { monotonic: performance.now(), wall: Date.now() };
  return () => Math.max(performance.now() - began.monotonic, Date.now() - began.wall);
}
