/** pytest and unittest. */
import { type Around, place, REACH, type Reading, type Sign, seek } from "../sign.ts";

/** pytest cuts its summary to the terminal's width, and the whole message is on a line marked `E` above. */
function pytestSummary(around: Around): Reading {
  const { text } = around(0);
  const start = / - (.{1,200})\.\.\.$/.exec(text)?.[1];
  for (let offset = -1; start && offset >= -REACH; offset--) {
    const message = /^E +(.+)/.exec(around(offset).text)?.[1];
    if (message?.startsWith(start)) return { text: text.slice(0, -start.length - 3) + message };
  }
  return {};
}

function unittestHeading(around: Around): Reading | undefined {
  if (!/^={20}/.test(around(-1).text)) return undefined;
  const raised = seek(around, /^[\w.]{0,100}(?:Error|Exception)\b.*|^={20}/, 30)?.match[0];
  return raised && !raised.startsWith("=") ? { text: `${around(0).text}: ${raised}` } : {};
}

function pytestHeading(around: Around, match: RegExpExecArray): Reading {
  const found = seek(around, /^E {2,8}(.+)|^_{3,} \S/, REACH);
  const [, path, line] = seek(around, /^(\S{1,300}\.py):(\d+): /, REACH)?.match ?? [];
  if (!found?.match[1]) return { text: `${match[1]} failed` };
  return { offset: found.offset, text: `${match[1]}: ${found.match[1]}`, where: place(path, line) };
}

export const pythonTests: Sign[] = [
  {
    pattern: /^_{1,100} (?:ERROR at \w+ of )?((?:\w{1,100}\.)?test.{0,300}?) _{1,100}$/,
    cues: ["_ test"],
    role: "test",
    read: pytestHeading,
  },
  { pattern: /^(?:FAILED|ERROR) \S{1,300}\.\w{1,5}::/, role: "test", bonus: 2, read: pytestSummary },
  { pattern: /^\S{1,300}\.py::\S.{0,300} (?:FAILED|ERROR)\b|^\[gw\d+\].{0,12} FAILED /, role: "test", bonus: -6 },
  { pattern: /^(?:FAIL|ERROR): \S/, role: "test", read: unittestHeading },
  {
    pattern: /^E {2,8}((?:[\w.]{0,100}(?:Error|Exception)\b|assert |Failed: |fixture ').*)/,
    cues: [" E  "],
    role: "verdict",
    read: (around, match) => {
      const [, path, line] = seek(around, /^(\S{1,300}\.py):(\d+): /, 15)?.match ?? [];
      const kind = /^(?:assert|Assertion|Failed)/.test(match[1] ?? "") ? "TestFailure" : undefined;
      return { text: match[1], where: place(path, line), kind, bonus: 4 };
    },
  },
  { pattern: /^ERROR \S{1,300}\.py\b|^_+ ERROR collecting /, role: "error", kind: "TestFailure" },
  {
    pattern: /^=+ .{0,80}\b\d+ (?:failed|errors?)\b|^\d+ failed\b|^FAILED \((?:failures|errors)=/,
    role: "wrapper",
    kind: "TestFailure",
  },
  {
    pattern: /^(?:=+ )?\d+ passed(?:, \d+ (?:skipped|warnings?|xfailed|deselected)){0,4} in \d/,
    cues: [" passed"],
    role: "success",
  },
];
