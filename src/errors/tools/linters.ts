/** Linters, formatters and the other checks that fail a build without being a compiler or a test. */
import { atPlace, type Sign } from "../sign.ts";

export const linters: Sign[] = [
  // Ruff names the place below the problem, and Dart's analyzer after it.
  {
    pattern: /^--> (\S{1,300}?):(\d+):\d+$/,
    cues: [" --> "],
    role: "compile",
    bonus: -8,
    read: (around, match) =>
      /^(?:[A-Z]{1,5}\d{3,4}|invalid-syntax:) /.test(around(-1).text)
        ? { ...atPlace(around, match), offset: -1 }
        : undefined,
  },
  { pattern: /^error [•-] (?:.{1,1000} • )?(\S{1,300}):(\d+):\d+ [•-] /, role: "compile", read: atPlace },
  {
    pattern: /^(\S{1,300}\.pyi?):(\d+):(?:\d+:)? \[?[A-Z]{1,5}\d{3,4}\b/,
    cues: [".py:"],
    role: "compile",
    bonus: -8,
    read: atPlace,
  },
  {
    pattern: /^[Ww]ould reformat:? \S|^Code style issues found|^Diff in \S+(?: at line |:)\d+/,
    cues: ["would reformat", "Code style", "Diff in"],
    role: "compile",
    bonus: -8,
  },
  { pattern: /^\S.*\.{3}Failed$/, role: "verdict", kind: "BuildFailure", bonus: -10 }, // pre-commit
  // A check that files are formatted or generated often prints only how they differ.
  { pattern: /^diff --git a\//, cues: ["diff --git"], role: "trouble", kind: "BuildFailure", bonus: -8 },
  {
    pattern:
      /^(?:Jest|ERROR): .{0,40}[Cc]overage .{0,80}(?:not met|does not meet)|^(?:ERROR: )?Coverage failure: |^FAIL Required test coverage/,
    role: "test",
    bonus: -8,
  },
];
