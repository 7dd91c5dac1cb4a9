/** `npm test` plays the first of a simulation's schedules. The project `simulations` sets this, and plays them all. */
export const IS_WHOLE_SIMULATION = process.env.WHOLE_SIMULATIONS === "true";

export function schedulesToPlay({ first, whole }: { first: number; whole: number }): number {
  return IS_WHOLE_SIMULATION ? whole : first;
}
