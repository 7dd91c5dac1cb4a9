/** C and C++: compilers, linkers, make, CMake and their kin, and the ways in which such programs die. */
import { anyOf } from "../any-of.ts";
import { type Around, atPlace, place, type Reading, type Sign, seek } from "../sign.ts";

function cmakeError(around: Around, match: RegExpExecArray): Reading {
  const first = seek(around, /./, 3)?.offset ?? 1;
  const message = [first, first + 1]
    .map((offset) => (around(offset).indent > 0 ? around(offset).text : ""))
    .join(" ")
    .trim();
  return message ? { offset: first, text: message, where: place(match[1], match[2]) } : {};
}

export const native: Sign[] = [
  // javac, mypy, Swift and many others write their errors as GCC does.
  {
    pattern: /^(?:❌ +)?((?:[A-Z]:)?[^\s:]{1,400}\.[\w+]{1,8}):(\d+):(?:\d+(?:-\d+)?(?::| -))? (?:fatal )?[Ee]rror\b/,
    role: "compile",
    read: atPlace,
  },
  { pattern: /^[^\s:]{1,400}:\d+:(?:\d+:)? (?:warning|note)\b|^\d* *\| /, role: "noise" },
  {
    pattern: anyOf(
      /^.*: (?:undefined reference to|multiple definition of) /,
      /^\S{0,100}\bld(?:\.\w+)?: (?:cannot find|library not found|error: )|^Undefined symbols for/,
    ),
    cues: ["undefined ", "multiple definition"],
    role: "compile",
  },
  {
    pattern: anyOf(
      /^collect2: |^\S{1,100}: error: linker command failed|^compilation terminated|^\d+ errors?(?: generated\.)?$/,
      /^ninja: build stopped|^FAILED: (?:\[code=\d+\] )?\S{0,300}[./]\w|^-- Configuring incomplete|^\S{1,40}: (?:all |some )?warnings being treated as errors/,
    ),
    cues: ["ninja: "],
    role: "wrapper",
    kind: "BuildFailure",
  },
  { pattern: /^g?make(?:\[\d+\])?: (?:\*\*\* )?.{0,300}(?:\(ignored\)$|Waiting for unfinished)/, role: "noise" },
  {
    pattern: /^g?make(?:\[\d+\])?: \*\*\* \[|^\S{1,100}:\d+: recipe for target|^make.{0,100} not remade because/,
    role: "wrapper",
    kind: "BuildFailure",
  },
  {
    pattern: /^\S{1,100}: \*\*\* .{1,400}Stop\.$|^configure: error: /,
    cues: ["*** "],
    role: "verdict",
    kind: "BuildFailure",
  },
  { pattern: /^CMake Error(?: at (\S{1,300}):(\d+))?/, role: "compile", read: cmakeError },
  {
    pattern: /^\[ {2}FAILED {2}\] [A-Za-z]|^\d+ - \S{1,200} \((?:Failed|SEGFAULT|Timeout|\w+ aborted)\)/,
    role: "test",
  },
  {
    pattern: /^terminate called /,
    cues: ["terminate called"],
    role: "crash",
    kind: "Crash",
    read: (around) => {
      const what = seek(around, /^what\(\): +(.+)/, 2)?.match[1];
      return what ? { text: `${around(0).text}: ${what}` } : {};
    },
  },
  {
    pattern: /^\S{1,200}: (\S{1,300}):(\d+): .{1,300}: Assertion .{1,400} failed/,
    role: "crash",
    kind: "Crash",
    read: atPlace,
  },
  {
    pattern: anyOf(
      /^.*==\d{1,9}== ?ERROR: \w+Sanitizer|^\*\*\* (?:stack smashing|buffer overflow)/,
      /^(?:free|malloc|realloc|munmap_chunk)\(\): |^double free or corruption|^Check failed: /,
    ),
    cues: ["(): ", "double free"],
    role: "crash",
    kind: "Crash",
  },
  { pattern: /^checking |^-- (?:Looking for|Performing Test|Could NOT find|Check)/, role: "noise" },
  { pattern: /^\/\/\S{1,300} +(?:FAILED|TIMEOUT) in /, cues: ["TIMEOUT"], role: "test" }, // Bazel
];
