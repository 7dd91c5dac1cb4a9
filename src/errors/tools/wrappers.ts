/** Words that make any error count for less, whichever tool wrote them. */
import { anyOf } from "../any-of.ts";
import { causeNamedBy } from "../causes.ts";
import type { Line } from "../line.ts";
import type { Role } from "../sign.ts";

const CHILD_FAILED = anyOf(
  /\bexit(?:ed|s|ing)?(?: with)?(?: (?:a )?non-?zero)?(?: exit| error| return)?[ _-]?(?:status|code|value)?(?: code)?[ :=([]{1,3}-?[1-9]\d{0,2}\b(?![.:]\d)/i,
  /\breturn(?:ed)? ?(?:a )?(?:non-zero |status |exit |error )?code[ :=]{1,2}-?[1-9]\d{0,2}\b/i,
  /non-?zero (?:exit|return|status|code)|\bCommand failed\b|Execution failed for task '[^']{1,200}'\.$/i,
  /ChildFailedError|CalledProcessError|ProcessExitedException|Py4JJavaError|InvocationError|\(\*logrus\.Entry\)/i,
  /returned a failure|terminated with the following error|DataLoader worker \(pid\(s\)|ExceptionGroup: /i,
  /\b(?:error code is|failed with (?:error|code|error code)):? [1-9]\d?\b|did not exit normally|RECURSIVE_RUN_FIRST_FAIL/i,
  /current transaction is aborted|(?:giving|gave) up after \d+ \w+\W?$|too many retries\W?(?: aborting\W*)?$/i,
);
const SAYS_NO_MORE = anyOf(
  /^\W{0,4}(?:(?:error|fatal)\W{1,3})?(?:the )?(?:\w{1,16} )?(?:job|task|build|run|step|script|process|pipeline|test|command|migration|backup)(?: run)? \S{1,80} (?:has )?failed\W{0,3}$/i,
  /Caught \w{1,60} in (?:DataLoader worker|replica)|Worker failed to boot|all later migrations canceled/i,
  /Could not create the Java Virtual Machine|^cannot save (?:artifact|parameter) /i,
  /\b(?:see|check|look) (?:the )?(?:errors? |logs? |output |root cause |stack trace )?(?:above|below|for the root cause)/i,
  /(?:due to|because of) (?:previous|earlier|the above|webpack) errors?|failed due to errors\W?$|one or more \w+ failed/i,
);
const FAILURE =
  /\b(?:fail(?:ed|ures?|ing)?|errors|abort(?:ed|ing)|exiting|giving up|shutting down)\b|\b(?:\d|an?|fatal) (?:error|exception)\b|^\W*error\W*$/i;
/** These tell that something failed, and nothing of what or why. */
const EMPTY_WORDS = new Set(
  [
    "a again all an and are because been due for has have in is of one or more please some the there to was were will with",
    "abort aborted aborting error errors exception fail failed failing failure failures fatal giving up shutting down",
    "exit exiting completed detected encountered finished found occurred result warning warnings unexpectedly s",
    "application build check checks cmd command execution job pipeline process program run script step suite task test tests",
    "detail details fix information log logs see",
  ].flatMap((row) => row.split(" ")),
);
const MOST_EMPTY_LETTERS = 120;
/** The one word of such a line is the name of a check, a test or a field. */
const NAMES_SOMETHING = /\.{4}|: {2,}FAIL\b|^\W*(?!error|fatal)[a-z]+(?::| =) /;

/** It may have one plain word of its own, as `Export failed` does, but no name, and no reason after a colon. */
function isEmptyFailure(text: string): boolean {
  if (text.length > MOST_EMPTY_LETTERS || !FAILURE.test(text) || NAMES_SOMETHING.test(text)) return false;
  const words = text.match(/[\p{L}_][\p{L}\d_]*(?:[./-][\p{L}\d_]+)*|\d{3,}/gu) ?? [];
  const [own = "", ...others] = words.filter((word) => !EMPTY_WORDS.has(word.toLowerCase()));
  return others.length === 0 && /^(?:[A-Z]?[a-z-]*|[A-Z]+)$/.test(own) && !text.endsWith(`: ${own}`);
}

const SHUTTING_DOWN = anyOf(
  /context canceled|CancelledError|Event loop is closed|use of closed network connection|Server closed/i,
  /gloo.{0,120}Connection (?:closed|reset)|ncclRemoteError|remote process exited|SignalException/i,
  /InterruptedException|Broken ?pipe|cannot schedule new futures|SparkContext (?:was|has been) shut ?down/i,
  /(?:during|while|on) (?:shut(?:ting )?down|clean(?:ing )?up|closing)/i,
  /the database system is (?:starting up|shutting down)|(?:localhost|127\.0\.0\.1)(?: port |:)150[02]0\b/i, // Istio's sidecar
  /failed to (?:flush|export|close|send (?:metrics|traces|telemetry))/i,
);
const GOES_ON =
  /\b(?:retrying|will (?:be )?retr(?:y|ied)|retry(?:ing)? in|trying again|will try again|sleeping|falling back|ignor(?:ing|ed)|skipping|disabling|continuing|non-?fatal|attempt #?(\d{1,3})\b(?! ?(?:\/|of) ?\1\b))\b/i;

/** Tools follow an error with where to read more, in words that often sound like one. */
const ADVICE = anyOf(
  /^\W{0,3}(?:for (?:more|further|help|details)|(?:please )?(?:see|refer to|visit) |please report |hint: |tip: |you can |to (?:fix|address|see) )/i,
  /^(?:re-?run|run|try) .{0,60}--\w|^https?:\S+$|report is available at|a complete log of this run/i,
);

export const isAdvice = (text: string): boolean => ADVICE.test(text) && !/\bfailed:/.test(text) && !causeNamedBy(text);

/** A wrapper that quotes its child's error is as good as that error. */
export function onlyWraps(text: string): boolean {
  return SAYS_NO_MORE.test(text) || ((CHILD_FAILED.test(text) || isEmptyFailure(text)) && !causeNamedBy(text));
}

const ZERO_COUNT =
  /\b(?:0|no|zero|without|with no) (?:\w{1,12} )?(?:errors?|fail\w{0,4}|missing|invalid|issues?|problems?|violations?|vulnerabilities|warnings?)\b|\b(?:errors?|fail\w{0,4}|missing|invalid)["']?(?:\(s\))?(?: {0,40}[:=] {0,40}(?:0|none|null|nil|false|\[\])(?![\w.])|(?: [a-z]{1,12}s:)? {1,40}0$)/gi;

export const withoutZeroCounts = (text: string): string => text.replace(ZERO_COUNT, "");

export const goesOn = (text: string): boolean => GOES_ON.test(text);

/** The role of a stack trace, going by the line that the program logged it under. */
export function roleUnder({ text, level }: Line): Role {
  if (level !== undefined && goesOn(text)) return "aside";
  return level === "warning" ? "trouble" : "exception";
}

export function isIncidental(text: string): boolean {
  return GOES_ON.test(text) || SHUTTING_DOWN.test(text);
}
