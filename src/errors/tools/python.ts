import { type Around, place, REACH, type Reading, type Role, type Sign, seek } from "../sign.ts";
import { goesOn, roleUnder } from "./wrappers.ts";

const FRAME = /^(?:\| +)?File "([^"]{1,500})", line (\d+)/;
const RAISED = /^(?:\| )?([A-Za-z_][\w.<>]{0,200})(?::(?: |$)|$)/;
const NAMED_LIKE_AN_EXCEPTION = /^(?:\| )?[\w.]{0,200}(?:Error|Exception)(?::|$)/;
const LIBRARY = /(?:site|dist)-packages|\/lib\/python\d|^</;
const OS_MODULE = /<frozen os>|\/os\.py"/;
const CHAINED = /^(?:(The above exception was the direct cause)|During handling of the above exception|Traceback \()/;
/** What Python code catches in the ordinary course of things, before it raises what it means. */
const ROUTINE =
  /^(?:KeyError|IndexError|AttributeError|StopIteration|queue\.Empty|_queue\.Empty|asyncio\.\S{0,20}CancelledError)\b/;

/** The innermost frame of the program's own code, or failing that the innermost of all. */
function whereRaised(around: Around): string | undefined {
  for (let offset = 0; offset >= -REACH && !around(offset).text.startsWith("Traceback"); offset--) {
    const [, path, line] = FRAME.exec(around(offset).text) ?? [];
    if (path && !LIBRARY.test(path)) return place(path, line);
  }
  return undefined;
}

/** The line above a traceback often says that the program caught the exception and went on. */
function roleOfTraceback(around: Around): Role {
  const start = seek(around, /^Traceback \(/, -REACH)?.offset;
  if (start === undefined) return "exception";
  const above = around(start - 1);
  if (/^(?:Exception ignored|Error in atexit|--- Logging error)/.test(above.text)) return "aside";
  // A caught exception's frames begin where it was caught, which is seldom the top of the program.
  const isFromTheTop = /, in (?:<module>|_run_module_as_main)$/.test(around(start + 1).text);
  if (isFromTheTop && !goesOn(above.text))
    return above.level === "error" || above.level === "warning" ? "exception" : "crash";
  return around(start).level === undefined ? roleUnder(above) : "exception";
}

/** Some exceptions say what is wrong only on their next lines. */
function messageOf(around: Around): string {
  const first = around(0).text.replace(/^\| /, "");
  if (/ validation errors? for \S+$/.test(first))
    return `${first}: ${around(1).text}: ${around(2).text.split(" [type=")[0]}`;
  if (around(1).text.startsWith("Reason: ")) return `${first} ${around(1).text}`;
  return first.endsWith(":") ? `${first} ${seek(around, /\w/, 3)?.match.input ?? ""}`.trim() : first;
}

/** The exception follows the last frame and the source that it quotes. */
function afterLastFrame(around: Around): Reading {
  for (let offset = 1; offset <= 12 && !FRAME.test(around(offset).text); offset++) {
    const { text, indent } = around(offset);
    if (!NAMED_LIKE_AN_EXCEPTION.test(text) && !(indent < around(0).indent && RAISED.test(text))) continue;
    const below: Around = (distance) => around(offset + distance);
    const link = seek(below, CHAINED, 10)?.match;
    const isChained = link !== undefined && !link[0].startsWith("Traceback");
    if (isChained && !link[1] && ROUTINE.test(text)) return { offset, role: "noise" };
    return {
      offset,
      text: messageOf(below),
      kind: text.startsWith("KeyError") && OS_MODULE.test(around(0).text) ? "BadConfiguration" : undefined,
      where: whereRaised(around),
      chain: isChained ? "causesNext" : undefined,
      role: roleOfTraceback(around),
    };
  }
  return { role: "noise" };
}

export const python: Sign[] = [
  { pattern: FRAME, cues: ['", line '], role: "exception", read: afterLastFrame },
  {
    pattern: /^(?:\+ Exception Group )?Traceback \(most|^The above exception was|^During handling of the/,
    role: "noise",
  },
  {
    pattern: /^(?:raise |except\b|Exception ignored |warnings\.warn)|^\S{1,300}:\d+: \w{0,40}Warning: /,
    role: "noise",
  },
  // It may come in the middle of a line of pytest's dots.
  { pattern: /^(?:.*\.)?(Fatal Python error: .+)/, role: "crash", read: (_, match) => ({ text: match[1] }) },
];
