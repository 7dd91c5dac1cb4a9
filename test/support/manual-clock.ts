/** A controller's clock that starts at 0 and moves only when the test says. */
export function manualClock() {
  const timers = new Set<{ time: number; callback(): void }>();
  let now = 0;
  return {
    now: () => now,
    at(time: number, callback: () => void) {
      const timer = { time, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    wakeTimes: () => [...timers].map(({ time }) => time),
    /** Each timer that falls due on the way is called at its own time. */
    advanceTo(time: number) {
      for (;;) {
        const [first] = [...timers].filter((timer) => timer.time <= time).sort((a, b) => a.time - b.time);
        now = first?.time ?? time;
        if (!first) return;
        timers.delete(first);
        first.callback();
      }
    },
  };
}
