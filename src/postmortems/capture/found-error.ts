import { setTimeout as sleep } from "node:timers/promises";
import type { Diagnosis } from "../../api/diagnosis.ts";
import type { LogError } from "../../api/log-error.ts";
import { MINUTE } from "../../api/time.ts";
import { type FindErrorOptions, findError } from "../../errors/find-error.ts";
import { explains } from "../../runs/log-error.ts";
import type { Reading } from "./log-reader.ts";

export interface FoundError {
  /** Redacted. */
  error: LogError | undefined;
  /** False too for an empty log, which may have been rotated. */
  wasRead: boolean;
}

const LONGEST_WAIT = MINUTE;

/** The error in a log that is being read, or in none if that takes too long. */
export async function errorIn(
  reading: Promise<Reading> | undefined,
  searching: Promise<FindErrorOptions>,
  diagnosis: Diagnosis,
): Promise<FoundError> {
  const stop = new AbortController();
  const timeUp = sleep(LONGEST_WAIT, undefined, { signal: stop.signal }).catch(() => undefined);
  const [{ text = "", survey, truncated, missing } = {}, search] =
    (await Promise.race([Promise.all([reading, searching]), timeUp])) ?? [];
  stop.abort();
  const found = survey ? survey.error : search && findError(text, search);
  // In a log whose beginning was cut off, the line's number would mislead.
  const error = found && truncated && !survey ? { ...found, line: undefined } : found;
  return {
    error: error && explains(error, diagnosis, search?.rules) ? error : undefined,
    wasRead: text !== "" && !missing,
  };
}
