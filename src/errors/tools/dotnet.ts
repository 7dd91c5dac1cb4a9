import { type Around, atPlace, place, type Reading, type Sign, seek } from "../sign.ts";

function thrown(around: Around, match: RegExpExecArray): Reading {
  const [, path, line] = seek(around, / in (\S{1,300}):line (\d+)$/, 15)?.match ?? [];
  return { text: match[1]?.split(" ---> ").at(-1), where: place(path, line) };
}

export const dotnet: Sign[] = [
  { pattern: /^Unhandled [Ee]xception[.:] (.+)/, role: "crash", read: thrown },
  {
    pattern: /^---> (?:\(Inner Exception #\d+\) )?([A-Z][\w.]{1,200}Exception\b.*)/,
    role: "exception",
    chain: "causesPrevious",
    read: thrown,
  },
  { pattern: /^((?:[A-Z]\w{0,60}\.){1,8}\w{0,100}Exception(?: \(\w{1,12}\))?: .*)/, role: "exception", read: thrown },
  {
    pattern: /^(\S[^(]*)\((\d+)(?:,\d+){0,3}\) ?: (?:fatal )?error [A-Z]{1,6}\d+/,
    role: "compile",
    read: atPlace,
  },
  { pattern: /^(?:\S{1,300} ?: )?error (?:NU|MSB|CS|NETSDK|LNK)\d+/, role: "compile" },
  { pattern: /^Failed \S.{0,400} \[[<\d ]{1,8} ?m?s\]$|^\S.* \[FAIL\]$/, role: "test" },
  { pattern: /^Failed! +- |^Test Run Failed/, role: "wrapper", kind: "TestFailure" },
  { pattern: /^Build FAILED|^[1-9]\d* Error\(s\)/, role: "wrapper", kind: "BuildFailure" },
  { pattern: /^(?:fail|crit): [\w.]{1,200}\[\d+\]$/, role: "error", offset: 1 },
  { pattern: /^--- End of /, role: "noise" },
];
