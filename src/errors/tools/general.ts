/** The signs that belong to no one tool. */
import { anyOf } from "../any-of.ts";
import type { Around, Reading, Sign } from "../sign.ts";
import { isAdvice, withoutZeroCounts } from "./wrappers.ts";

const CALLS_ITSELF_AN_ERROR = anyOf(
  /^(?:[\w./+-]{1,100}(?:\[\d+\])?: ){0,2}(?:[^\w\s"'`#/|<-]{1,4} ?)?(?:(?:[Ff]atal |FATAL )?(?:[Ee]rror|ERROR)|[Ff]atal|FATAL|FAIL|CRITICAL|PANIC)(?: ?\[[\w-]{1,20}\]| \(?\d{1,5}\)?)?(?: ?[:!]| - )/,
  /^(?:ERROR|FATAL) +\w|^[Ee]rror (?:[A-Z]|[a-z]{1,20}ing |(?:in|while|from|on|at|during|when|occurred) )/,
);
/** Each is its own cue. */
const TROUBLE_WORDS = [
  "cannot|can't|could not|couldn't|unable to|no such|denied|refused|invalid|timed out|missing|unexpected|aborted|aborting",
  "must be|is required|mismatch|exceeded|unrecognized|giving up|corrupt|corrupted|no space left|out of memory|disk full",
  "connection reset|already exists|already in use|unsupported|illegal|forbidden|unauthorized|malformed|incorrect",
  "incompatible|insufficient|unavailable|unreachable|has expired|was rejected|too many|too low|too large|too long",
  "bad file|bad request|dirty database|timeout after|timeout occurred|timeout waiting|timeout reached",
  "timeout expired|unknown option|unknown flag|unknown command|please set|need to set",
  "you must install|you must set|you must specify|you must provide",
  "x509:|segmentation fault|not ready after|not recognized|no module named|no main manifest",
].flatMap((row) => row.split("|"));
const TROUBLE = new RegExp(
  String.raw`(?<![\w./=-])(?:${
    anyOf(
      /fail(?:ed|ure|s)?|errors?(?! rate| ?[:=]? ?\d+\.\d)|does ?n[o']t (?:exist|match)|is not an?/,
      /not (?:found|set|supported|allowed|permitted|defined|authorized|valid|met|installed|writable)/,
    ).source
  }|${TROUBLE_WORDS.join("|")})(?![\w/=-]|\.\w)`,
  "i",
);
/** Unix programs end their complaint with the system's own words. */
const SYSTEM_ANSWER =
  /: (?:no such (?:file or directory|host|device)|permission denied|operation not permitted|no space left on device|read-only file system|connection (?:refused|reset by peer|timed out)|i\/o timeout|input\/output error|(?:is|not) a directory|too many open files|address already in use|cannot allocate memory|disk quota exceeded|(?:command )?not found|no route to host|network is unreachable|argument list too long)\W{0,2}$/i;
const GIVES_UP =
  /^(?:[\w./+-]{1,100}: )?(?:failed to|cannot|can't|could ?n[o']t|unable to|an? (?:\w{1,12} )?(?:error|exception) (?:has )?occurr?ed)\b.{0,300}: \S/i;
const FAILED_BECAUSE = /\b(?:failed(?: with)?|with errors?): [a-z]{3}/i;
const COUNTS = /\b\d{1,6} (?:\w{1,12} )?(?:failed|failures?|errors?)\b|\b(?:failed|failures|errors)[:=]? {0,8}\d/i;
/** A setting, or a figure in a report, whose name happens to be a word for trouble. */
const SETTING =
  /^\w{1,40}[_.][\w.]{1,60} ?[:=] ?\w+$|^[\w ]{1,60} ?[:=] ?(?:true|false)$|^(?!.*(?:fail|error|status|code))[a-z ]{1,60}: \d+$/i;
/** Common programs print these in the ordinary course of things. */
const HARMLESS = anyOf(
  /^SLF4J(?:\(W\))?: |^HEAD is now at |^Supervisor is running as root|^Unable to register cu\w{3,4} factory/,
  /^Unable to find image '\S{1,300}' locally|^AH00558: |^\S{1,40}: cannot set terminal process group/,
);
const ANNOUNCES_ITS_END = /\w(?:[,;.!]| -) (?:aborting|giving up)\W{0,4}$/i;
const PASSED = anyOf(
  /^(?:[✓✔√] |ok\b|PASS|SKIP|XFAIL|--- (?:PASS|SKIP)|=== (?:RUN|CONT|PAUSE)|(?:Test|test) .{1,400}(?:passed|\.\.\. (?:ok|ignored))|\S{1,300}::.{1,300} (?:PASSED|SKIPPED|XFAIL))/,
  /\.\.\. ok$|: +OK(?: \([\d.]{1,9}s\))?$/,
);

/** The rarer names of levels, klog's letters and pino's numbers. */
const LEVEL_CUES =
  '"s":"E|"s":"F|crit|severe|emerg|alert|ftl|fata| E0| E1| F0| F1|[E0|[E1|[E |[C |:50,|:60,|: 50,|: 60,'.split("|");
/** These make a line worth reading only if the program has not logged it as information or as a warning. */
export const TROUBLE_CUES = [...TROUBLE_WORDS, "read-only", "a directory", "no route"];

function byLevel(around: Around): Reading | undefined {
  const { level, text, source } = around(0);
  if (level !== "error" && level !== "fatal") return undefined;
  if (!/[a-z]{2}/i.test(text)) return { role: "noise" };
  // A fatal line that gives no detail only draws the conclusion from the error above it.
  if (level === "fatal" && around(-1).level === "error" && !/: |=/.test(text)) return {};
  return { bonus: level === "fatal" ? 10 : source === "npm" ? -10 : 0 };
}

/** For a log whose prefix we do not know. */
function byLevelWithin(around: Around, match: RegExpExecArray): Reading | undefined {
  const [, prefix = "", level = "", text] = match;
  if (around(0).level || /[a-z] [a-z]{1,20} [a-z]/.test(prefix)) return undefined;
  return /^(?:INFO|DEBUG|WARN)/.test(level)
    ? { role: "noise" }
    : { text, bonus: /^(?:FATAL|CRIT)/.test(level) ? 10 : 0 };
}

function selfDescribed(around: Around): Reading | undefined {
  const { text, level } = around(0);
  if (!/\w/.test(withoutZeroCounts(text))) return { role: "noise" };
  // A program that logs "Error while ..." below level error has judged it harmless. "Error:" is its child's word.
  if ((level === "info" || level === "warning") && /^[Ee]rror [a-z]/.test(text)) return undefined;
  return { bonus: /^(?:\S+: )?(?:fatal|critical|panic)/i.test(text) ? 8 : 0 };
}

function byWords(around: Around): Reading | undefined {
  const { text, level } = around(0);
  if (level === "warning") return ANNOUNCES_ITS_END.test(text) ? {} : undefined;
  const said = withoutZeroCounts(text);
  if (level === "info") return GIVES_UP.test(text) || FAILED_BECAUSE.test(said) ? { role: "aside" } : undefined;
  if (/^\W{0,3}(?:warn|deprecat)/i.test(text) || SETTING.test(text)) return undefined;
  if (SYSTEM_ANSWER.test(text)) return { role: "error" };
  if (GIVES_UP.test(text)) return { bonus: 18 };
  if (!TROUBLE.test(said)) return undefined;
  // Programs put their own name, or the step that went wrong, before a colon.
  return { bonus: COUNTS.test(text) ? -12 : /^[a-z][\w./+-]{0,100}: /.test(text) ? 2 : 0 };
}

export const general: Sign[] = [
  { pattern: anyOf(PASSED, HARMLESS), role: "noise" },
  {
    pattern: /^/,
    role: "noise",
    read: (around) => (around(0).source !== "ci" && isAdvice(around(0).text) ? {} : undefined),
  },
  { pattern: /^(?:exit status|.* exited) [1-9]\d{0,2}\.?$/, cues: ["exit status", " exited "], role: "wrapper" },
  // Any test runner's line for a test that failed.
  {
    pattern: /^(?:\S+ |.+(?:\.{3} ?| {2}))\[?FAIL(?:ED)?\]?(?: \([\d.]{1,9}s\))?$/,
    role: "error",
    kind: "TestFailure",
  },
  { pattern: /^[Uu]sage: \S/, cues: ["usage: "], role: "trouble", kind: "BadConfiguration", bonus: -14 },
  { pattern: /^(?:[A-Z]\w{0,40}\.)*[A-Za-z][\w.]{0,100}(?:Error|Exception): \S/, role: "exception", bonus: -4 },
  { pattern: /^(?:❌|\w{1,40}: \[emerg\]) /, cues: ["❌"], role: "error" },
  { pattern: CALLS_ITSELF_AN_ERROR, role: "error", read: selfDescribed },
  {
    pattern:
      /^(.{0,120}?)[\s[|(<.](DEBUG|INFO|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)[\s\]|)>:-]{1,12}(.{0,40}[a-z].*)/,
    role: "error",
    read: byLevelWithin,
  },
  {
    pattern: /^/,
    cues: [...LEVEL_CUES, " E | ", " C | ", " E! ", ": F "],
    role: "error",
    read: byLevel,
  },
  {
    pattern: anyOf(
      /^(?=(?:[a-z]{1,20} ){0,3}(?:(?:completed?|finished|done) successfully|succeeded)\b)(?!.{0,60}(?:clean|shut|stop|clos|notif|alert|roll|report|log))/i,
      /^all done\b|^Successfully (?:installed|built)\b/i,
      /^.*succeeded (?:on|after) (?:attempt|retry|\d)|^(?:attempt|retry) .{0,40}succeeded/i,
    ),
    cues: ["success", "succeeded", "done"],
    role: "success",
  },
  {
    pattern:
      /^(?:re)?connected\b|^connection established|^(?:\S{1,80} ){1,3}is (?:now )?(?:up|ready|available)\b(?! to date)/i,
    cues: ["connected", "established", " is up", " is ready", " is available", " is now "],
    role: "success",
    kind: "Network",
  },
  {
    pattern: /^/,
    cues: ["aborting", "giving up"],
    role: "trouble",
    read: byWords,
  },
  {
    pattern: /^(?:\S{1,40} ){0,4}(?:retrying|will retry|trying again|attempt #?(?:[2-9]|\d\d)\b)/i,
    cues: ["retry", "trying again", "attempt "],
    role: "retry",
  },
  {
    pattern: /^(?:\S{1,40} ){0,3}(?:shutting down|shutdown (?:initiated|hook)|closing|stopping|cleaning up)\b/i,
    cues: ["shutting down", "shutdown ", "closing", "stopping", "cleaning up"],
    role: "shutdown",
  },
];
