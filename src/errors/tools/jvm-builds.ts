/** Maven, Gradle and sbt, and the tests that they run. */
import { type Around, atPlace, type Reading, type Sign, seek, withNextLine } from "../sign.ts";

/** Gradle nests each cause under the last, so the innermost comes last. */
function innermostCause(around: Around): Reading {
  let offset = 1;
  for (let next = 2; next < 15 && !/^(?:\* |$)/.test(around(next).text); next++) {
    const isDeeper = offset === 1 || around(next).indent > around(offset).indent;
    if (around(next).text.startsWith("> ") && isDeeper) offset = next;
  }
  const text = around(offset).text.replace(/^> /, "");
  return { offset, text, role: /failing tests|Compilation (?:failed|error)/.test(text) ? "wrapper" : "verdict" };
}

function failedGoal(around: Around, match: RegExpExecArray): Reading {
  const reason = (match[1] ?? "").replace(/ -> \[Help \d+\]$/, "");
  if (/There (?:are|were) test failures/.test(reason)) return { role: "wrapper", kind: "TestFailure" };
  return {
    text: reason.length < 40 ? around(0).text : reason,
    role: /^Compilation fail/.test(reason) ? "wrapper" : "verdict",
  };
}

export const jvmBuilds: Sign[] = [
  {
    pattern: /^(\S[^:]*\.(?:java|kt|scala|groovy)):\[?(\d+)[,:\]]/,
    role: "compile",
    read: (around, match) => {
      if (around(0).level !== "error") return undefined;
      // javac also reports errors that do not stop it. Maven lists those that did under a heading.
      return { ...atPlace(around, match), bonus: around(-2).text.startsWith("COMPILATION ERROR") ? 2 : 0 };
    },
  },
  { pattern: /^e: (\S{1,400}\.kts?):(?: \()?(\d+)/, cues: [".kt"], role: "compile", read: atPlace },
  { pattern: /^-- (?:\[E\d+\] )?[\w ]{0,40}Error: (\S{1,400}\.scala):(\d+)/, role: "compile", read: atPlace },
  { pattern: /^Tests run: \d+, Failures: 0, Errors: 0/, role: "noise" },
  { pattern: /^Tests run: \d+, Failures: |^\d+ tests? completed, \d+ failed/, role: "wrapper", kind: "TestFailure" },
  {
    pattern: /^(?:Failures|Errors|Failed tests|Tests in error):(?: {2,}([A-Za-z].*))?$/,
    role: "test",
    bonus: 2,
    read: (around, match) => {
      if (match[1]) return { text: match[1] };
      return /^[\w.$]{1,200}(?:[.>]\w{1,200}[:( ]|\()/.test(around(1).text) ? { offset: 1 } : undefined;
    },
  },
  {
    pattern: /^(\S{1,400}) .{0,10}Time elapsed: .{1,30}<<< (?:FAILURE|ERROR)!/,
    role: "test",
    read: (around, match) => ({ text: `${match[1]}: ${around(1).text}` }),
  },
  {
    pattern: /^> Task \S+ FAILED|^:\S+ FAILED|^FAILURE: Build |^BUILD FAIL(?:ED|URE)|^COMPILATION ERROR/,
    role: "wrapper",
    kind: "BuildFailure",
  },
  { pattern: /^(?=.* FAILED$)\S.* > /, role: "test", read: withNextLine },
  { pattern: /^- .{1,400} \*\*\* FAILED \*\*\*|^Test \S{1,300} failed: /, role: "test" },
  {
    pattern: /^\* What went wrong:/,
    cues: ["went wrong"],
    role: "verdict",
    kind: "BuildFailure",
    read: innermostCause,
  },
  {
    pattern: /^Failed to execute goal .{0,300}?on project [^:]{1,100}: (.+)/,
    role: "verdict",
    kind: "BuildFailure",
    read: failedGoal,
  },
  {
    pattern: /^(?:Failed to execute goal|Plugin \S+ or one of its dependencies|Non-(?:resolvable|parseable) )/,
    role: "verdict",
    kind: "BuildFailure",
  },
  {
    pattern:
      /^(?:-> \[Help|\[Help \d|To see the full stack trace|Re-run Maven|For more information about the errors|After correcting the problems|Please refer to |mvn <\w+> -rf)/,
    role: "noise",
  },
  // A build that Maven's invoker runs as a test is followed by more of the outer build.
  {
    pattern: /^BUILD SUCCESS/,
    cues: ["BUILD SUCCESS"],
    role: "success",
    read: (around) => (seek(around, /^BUILD FAIL/, 3) ? undefined : {}),
  },
];
