import type { ErrorRule, LogError } from "../api/log-error.ts";
import { ErrorFinder } from "./error-finder.ts";

export interface FindErrorOptions {
  /** The log of a good run. What that run printed too is passed over. */
  baseline?: string | undefined;
  /** A team's own rules, which are tried in order before the built-in ones. */
  rules?: readonly ErrorRule[] | undefined;
  /** The program's exit code. It tells how to take the log's last lines, and rules may ask for it in `exitCodes`. */
  exitCode?: number | undefined;
  /** Hides secrets in all that is quoted. By default, those that can be told by their shape or name are hidden. */
  redact?: ((text: string) => string) | undefined;
}

/**
 * Names the error in a log, or returns nothing if the log names none.
 *
 * @example
 * findError(await readFile("job.log", "utf8"))?.text; // "KeyError: 'customer_id'"
 * @throws InputError if a rule is invalid.
 */
export function findError(log: string, options: FindErrorOptions = {}): LogError | undefined {
  const finder = new ErrorFinder(options);
  finder.write(log);
  return finder.end();
}
