/** Exceptions of the JVM, with Spark's and Py4J's ways of wrapping them. */
import { type Around, place, type Reading, type Sign, seek } from "../sign.ts";
import { roleUnder } from "./wrappers.ts";

const THROWN = String.raw`(?:[a-z][\w$]{0,60}\.){1,12}[\w$]{0,100}(?:Exception|Error|Throwable|Failure)[\w$]{0,60}(?::.*|$)`;
const FRAME = /^at (?:[\w.@-]{1,80}\/{1,2})?([\w$.<>]{1,300}) ?\(([\w$]{1,100}\.\w{1,8}):(\d+)\)/;
const LIBRARY =
  /^(?:javax?|jdk|sun|com\.sun|scala|kotlin|py4j|io\.netty|junit|org\.(?:apache|springframework|junit|gradle|hibernate|postgresql|codehaus|opentest4j))\./;

function whereThrown(around: Around): string | undefined {
  for (let offset = 1; offset <= 15 && !around(offset).text.startsWith("Caused by"); offset++) {
    const [, method, file, line] = FRAME.exec(around(offset).text) ?? [];
    if (method && !LIBRARY.test(method)) return place(file, line);
  }
  return undefined;
}

function thrown(around: Around, match: RegExpExecArray): Reading {
  const text = match[1] ?? "";
  const message = text.endsWith(":") ? (seek(around, /^(?!at ).+/, 2)?.match[0] ?? "") : "";
  return { text: `${text} ${message}`.trim(), where: whereThrown(around) };
}

function logged(around: Around, match: RegExpExecArray): Reading {
  return { ...thrown(around, match), role: roleUnder(around(around(0).level ? 0 : -1)) };
}

export const jvm: Sign[] = [
  { pattern: /^at \S|^\.\.\. \d+ (?:more|common frames)|^Suppressed: /, role: "noise" },
  {
    pattern: /^Caused by: ((?:[\w$]{1,60}\.){1,12}[A-Z].*)/,
    cues: ["Caused by"],
    role: "exception",
    chain: "causesPrevious",
    read: thrown,
  },
  // Spark says which task failed and how often, and only then why.
  {
    pattern: new RegExp(
      String.raw`^(?=.*Job aborted).{0,400}?Job aborted due to stage failure: .{0,200}?\(TID \d+\).{0,200}?: (${THROWN}|ExecutorLostFailure.*)`,
    ),
    role: "crash",
    read: thrown,
  },
  { pattern: /^Exception in thread "main" (.+)/, role: "crash", read: thrown },
  { pattern: /^Exception in thread "[^"]{0,200}" (.+)/, role: "exception", read: thrown },
  { pattern: new RegExp(`^: (${THROWN})`), role: "exception", chain: "causesPrevious", read: thrown },
  { pattern: new RegExp(`^(${THROWN})`), role: "exception", read: logged },
  { pattern: /^Error: (?:Could not find or load main class|Unable to access jarfile)/, role: "crash" },
  {
    pattern: /^Error occurred during initialization of (?:VM|boot layer)/,
    role: "crash",
    kind: "BadConfiguration",
    offset: 1,
  },
  {
    pattern: /^# {1,2}(?:SIG[A-Z]+ \(0x|There is insufficient memory)/,
    cues: ["#  SIG", "insufficient"],
    role: "crash",
  },
  {
    pattern: /^APPLICATION FAILED TO START/,
    role: "crash",
    kind: "BadConfiguration",
    read: (around) => ({ offset: seek(around, /^(?!Description:)\w/, 8)?.offset }),
  },
];
