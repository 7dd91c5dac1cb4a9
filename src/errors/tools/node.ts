/** Node.js, and the tools of JavaScript and TypeScript other than test runners. */
import { type Around, atPlace, place, REACH, type Reading, type Sign, seek } from "../sign.ts";

const FRAME = /^at \S/;
const OWN_FRAME =
  /^at (?!.{0,400}(?:node_modules|node:|\(internal\/))(?:[^(]{0,200}\()?([^():]{1,300}|file:[^():]{1,300}):(\d+):\d+/;

function thrown(around: Around, match: RegExpExecArray): Reading | undefined {
  const hasFrames = seek(around, FRAME, 8) !== undefined;
  if (!hasFrames && /^Error:/.test(match[1] ?? "") && !seek(around, /^\^+$/, -2)) return undefined;
  const [, path, line] = seek(around, OWN_FRAME, 12)?.match ?? [];
  return { text: match[1]?.replace(/\]? \{$/, ""), where: place(path, line) };
}

/** ESLint names each file once, above its problems. */
function lintProblem(around: Around, match: RegExpExecArray): Reading {
  const path = seek(around, /^\S{1,300}\.\w{1,6}$/, -REACH)?.match[0];
  return { where: place(path, match[1]), text: `${path ? `${path}:` : ""}${around(0).text.replace(/\s{2,}/g, " ")}` };
}

export const node: Sign[] = [
  {
    pattern: /^FATAL ERROR: (?:\S{1,100}::|.{0,200}Allocation failed|.{0,200}out of memory)/,
    role: "crash",
    kind: "Crash",
  },
  { pattern: /^\[cause\]: \[?(\w{0,60}Error\b.*)/, role: "exception", chain: "causesPrevious", read: thrown },
  {
    pattern:
      /^(?:Uncaught |\[|\(node:\d+\) UnhandledPromiseRejectionWarning: )?((?:[A-Z]\w{0,60})?(?:Error|Exception)(?: \[\w{1,60}\])?: .+)/,
    role: "exception",
    read: thrown,
  },
  {
    pattern: /^(error: .+)/,
    role: "exception",
    read: (around, match) => (FRAME.test(around(1).text) ? thrown(around, match) : undefined),
  },
  {
    pattern:
      /^(?:throw |return new |const |(?:errno|code|syscall): |Emitted 'error' event|triggerUncaughtException|Error\.captureStackTrace)/,
    role: "noise",
  },
  { pattern: /^(\S{1,300}\.[cm]?[tj]sx?)[(:](\d+)[,:]\d+(?:\):| -) error TS/, role: "compile", read: atPlace },
  { pattern: /^(\d+):\d+\s+error\s/, role: "compile", read: lintProblem },
  {
    pattern: /^Module (?:not found|parse failed): |^Type error: |^✘ \[ERROR\] |^error TS\d+/,
    cues: ["✘"],
    role: "compile",
  },
  {
    pattern: /^ERROR in \S/,
    role: "compile",
    read: (around) => ({ text: `${around(0).text} ${around(1).text}`.trim() }),
  },
  {
    pattern: /^[✖✘] \d+ problems? \([1-9]|^Found [1-9]\d* errors?\b|^Failed to compile\.$|^> Build failed/,
    cues: [" problem"],
    role: "wrapper",
    kind: "BuildFailure",
  },
];
