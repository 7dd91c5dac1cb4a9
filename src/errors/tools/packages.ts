/** npm, Yarn, pnpm, pip, Poetry, uv, conda, Composer, apt, apk and dnf. */
import { anyOf } from "../any-of.ts";
import { type Around, type Reading, type Sign, seek, withNextLine } from "../sign.ts";

const NPM_DETAIL =
  /^(?:code|errno|syscall|path|dest|signal|command|argv|node|npm|cwd|workspace|location|Linux|Darwin|A complete log|Log files|This is probably|Failed at the|\S{1,300}debug(?:-\d)?\.log$|Exit status|Lifecycle script|\S+@\S+ [\w:-]+: `|Test failed|$)/;
const NPM_MESSAGE = new RegExp(`^(?!${NPM_DETAIL.source})`);

/** npm opens with the error's code and fields, and says what happened some lines later. */
function npmFailure(around: Around, match: RegExpExecArray): Reading | undefined {
  if (around(0).level !== "error") return undefined;
  if (/^(?:ELIFECYCLE|\d+)$/.test(match[1] ?? "")) return { role: "wrapper" };
  const offset = seek(around, NPM_MESSAGE, 8)?.offset;
  const kind = /^(?:E404|ETARGET|ERESOLVE)$/.test(match[1] ?? "") ? "MissingDependency" : "BuildFailure";
  return { kind, offset: offset !== undefined && around(offset).level === "error" ? offset : 0 };
}

export const packages: Sign[] = [
  { pattern: /^code (\w+)$/, role: "verdict", read: npmFailure },
  {
    pattern: /^Test failed\. +See above|^Lifecycle script |^command failed$|^ELIFECYCLE\b/,
    cues: ["ELIFECYCLE"],
    role: "wrapper",
  },
  { pattern: NPM_DETAIL, role: "noise", read: (around) => (around(0).source === "npm" ? {} : undefined) },
  {
    pattern: /^ERR_PNPM_\w+\s|^error (?:An unexpected error occurred|Couldn't find|\S+: The engine|Your lockfile)/,
    kind: "BuildFailure",
    role: "verdict",
  },
  {
    pattern:
      /^(?:ERROR: )?(?:Could not find a version that|No matching distribution|Cannot install |Could not (?:install packages|open requirements))/,
    role: "verdict",
  },
  {
    pattern: /^(?:ERROR: )?pip's dependency resolver does not|^ERROR: \S+ \S+ (?:has requirement|requires) /,
    role: "noise",
  },
  {
    pattern: anyOf(
      /^error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install-failure)/,
      /^× .{1,200}(?:did not run successfully|Encountered error)/,
      /^(?:ERROR: )?(?:Failed (?:building wheel|to build)|Could not build wheels|Command errored out)/,
    ),
    role: "wrapper",
    kind: "BuildFailure",
    bonus: 8,
  },
  {
    pattern: /^× No solution found/,
    cues: ["No solution"],
    role: "verdict",
    kind: "MissingDependency",
    read: withNextLine,
  },
  {
    pattern:
      /^Because .{1,600}version solving failed|^(?:PackagesNotFoundError|ResolvePackageNotFound|UnsatisfiableError)\b/,
    role: "verdict",
    kind: "MissingDependency",
  },
  { pattern: /^E: (?:Sub-process|Some index files|Unable to fetch some)/, role: "wrapper" },
  { pattern: /^E: [A-Z]/, cues: [" E: "], role: "verdict", bonus: -4 },
  {
    pattern: /^ERROR: (?:unable to select packages|unsatisfiable constraints)/,
    role: "verdict",
    kind: "MissingDependency",
    read: withNextLine,
  },
  {
    pattern: /^(?:W: |Err:\d|Ign:\d|Get:\d|debconf: |dpkg-preconfigure: |update-alternatives: |invoke-rc\.d: )/,
    role: "noise",
  },
  {
    pattern: /^(?:- |Problem(?: \d+)?: )?(?:No match for argument|No matching package to install|nothing provides )/,
    cues: ["No match", "nothing provides"],
    role: "verdict",
    kind: "MissingDependency",
  },
  {
    pattern: /^Your requirements could not be resolved/,
    role: "verdict",
    kind: "MissingDependency",
    read: (around) => ({ offset: seek(around, /^- /, 6)?.offset }),
  },
];
