import { type Outcome, TASK_DEFAULTS, type TaskAttempt, type TaskSpec } from "../api/task.ts";
import { MINUTE, parseDuration, parseTime, SECOND } from "../api/time.ts";

const MAX_REPLACEMENTS = 5;
const MAX_BACKOFF = 5 * MINUTE;

function count(attempts: readonly TaskAttempt[], ...outcomes: Outcome[]): number {
  return attempts.filter(({ outcome }) => outcome && outcomes.includes(outcome)).length;
}

export function mayReplace(earlier: readonly TaskAttempt[]): boolean {
  return count(earlier, "Replaced") < MAX_REPLACEMENTS;
}

/** Whether the counts allow another attempt after the last of these. */
export function hasRetryLeft({ retry }: TaskSpec, attempts: readonly TaskAttempt[]): boolean {
  switch (attempts.at(-1)?.outcome) {
    case "Replaced":
      return true;
    case "Failed":
    case "TimedOut":
      return count(attempts, "Failed", "TimedOut") <= (retry?.onFailure ?? 0);
    case "Disrupted":
      return count(attempts, "Disrupted") <= (retry?.onDisruption ?? 0);
    default:
      return false;
  }
}

/** A retry is left, but `onlyIfTransient` withholds it. */
export function isRetryWithheld(spec: TaskSpec, attempts: readonly TaskAttempt[]): boolean {
  return Boolean(spec.retry?.onlyIfTransient && attempts.at(-1)?.lasting) && hasRetryLeft(spec, attempts);
}

/** When the attempt that follows these may start. */
export function nextStart({ retry }: TaskSpec, attempts: readonly TaskAttempt[]): number {
  const last = attempts.at(-1);
  if (!last) return -Infinity;
  const replacements = count(attempts, "Replaced");
  const [first, number] =
    last.outcome === "Replaced"
      ? [SECOND, replacements]
      : [parseDuration(retry?.backoff ?? TASK_DEFAULTS.retry.backoff), attempts.length - replacements];
  return (parseTime(last.finishedAt) ?? 0) + Math.min(first * 2 ** (number - 1), Math.max(first, MAX_BACKOFF));
}

/** The end of a period that began at a stored time. Those are cut to whole seconds, and a period must never end early. */
export function endOfPeriod(period: string | undefined, began: string | undefined): number {
  const [length, start] = [parseDuration(period ?? "forever"), parseTime(began)];
  if (start === undefined) return Infinity;
  return length === 0 ? start : start + SECOND + length;
}
