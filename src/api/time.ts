/** Instants and durations are milliseconds throughout; these convert at the edges. */
import { InputError } from "./errors.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A timestamp has four digits for its year, so nothing later can be stored. */
export const LAST_YEAR = Date.UTC(9999, 0);

const UNITS = { d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 } as const;

/** Unanchored, and valid in both JavaScript and the API server's RE2. */
export const DURATION_PATTERN = "([0-9]{1,9}(\\.[0-9]{1,9})?(ms|s|m|h|d))+|0";
const DURATION = new RegExp(`^(${DURATION_PATTERN})$`);

/** Reads `90s`, `1h30m` or `7d`. `never` and `forever` are Infinity. */
export function parseDuration(text: string): number {
  if (text === "never" || text === "forever") return Infinity;
  if (!DURATION.test(text)) throw new InputError(`"${text}" is not a duration; write one like 90s, 1h30m or 7d`);
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([0-9.]+)(ms|s|m|h|d)/g)) {
    total += Number(amount) * UNITS[unit as keyof typeof UNITS];
  }
  return total;
}

/** The two largest units, as in `3m20s` or `2d4h`. */
export function formatDuration(duration: number): string {
  const units = ["d", "h", "m", "s"] as const;
  const first = units.findIndex((unit) => duration >= UNITS[unit]);
  if (first < 0) return "0s";
  let rest = duration;
  let text = "";
  for (const unit of units.slice(first, first + 2)) {
    const amount = Math.floor(rest / UNITS[unit]);
    rest -= amount * UNITS[unit];
    if (amount > 0) text += `${amount}${unit}`;
  }
  return text;
}

/** Undefined for a missing or unreadable time, and for the 1970 that runtimes report for "never". */
export function parseTime(text: string | null | undefined): number | undefined {
  const time = typeof text === "string" ? Date.parse(text) : Number.NaN;
  return time > DAY ? time : undefined;
}

/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export function formatTime(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}

/** Undefined if none of them is known. */
export function latestOf(times: readonly (number | undefined)[]): number | undefined {
  return times.reduce(
    (latest, time) => (time !== undefined && time > (latest ?? -Infinity) ? time : latest),
    undefined,
  );
}
