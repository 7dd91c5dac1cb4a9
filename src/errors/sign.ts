/** The words in which the files of tools/ describe what a failure looks like. */
import type { Line } from "./line.ts";

/** What a line says about the failure. weights.ts says how much each counts. */
export type Role =
  /** The program could not go on: a panic, an abort, or an exception that nothing caught. */
  | "crash"
  /** A compiler or a linter names a place that it refuses. */
  | "compile"
  /** A test runner names a test that failed. */
  | "test"
  /** A tool states why it gave up. */
  | "verdict"
  /** An exception, which the program may have caught. */
  | "exception"
  /** A line that calls itself an error. */
  | "error"
  /** A line that sounds like trouble. */
  | "trouble"
  /** An error that the program says it will get past, or that comes of shutting down. */
  | "aside"
  /** It says that something failed, or how many things did, and not why. */
  | "wrapper"
  /** A CI system gives up on the job. What follows is cleaning up. */
  | "end"
  /** The work so far went well. */
  | "success"
  /** The program says that it will try again, so it got past the error just above. */
  | "retry"
  /** The program starts to shut down. If an error made it do so, later ones come of that. */
  | "shutdown"
  /** A CI system starts another step, so the one before did not fail the job. */
  | "step"
  /** A CI system starts to clean up, which it does whether or not the job failed. */
  | "cleanup"
  /** It only looks like an error. */
  | "noise";

/** These roles say how the work is going, and are never the error themselves. */
const MILESTONES = ["success", "retry", "shutdown", "step", "cleanup"] as const;
export type Milestone = (typeof MILESTONES)[number];

export const isMilestone = (role: Role): role is Milestone => (MILESTONES as readonly Role[]).includes(role);

export type Kind =
  | "ApplicationError"
  | "BadConfiguration"
  | "BuildFailure"
  | "Crash"
  | "Credentials"
  | "DiskFull"
  | "FileNotFound"
  | "GpuOutOfMemory"
  | "MissingDependency"
  | "Network"
  | "OutOfMemory"
  | "Permission"
  | "TestFailure";

export interface Reading {
  role?: Role;
  /** The kind, unless the text names a cause of its own. */
  kind?: Kind | undefined;
  /** How many lines further on the telling line is. */
  offset?: number | undefined;
  /** Said in place of the telling line's own text. */
  text?: string | undefined;
  where?: string | undefined;
  /** It is the cause of the exception before it, or the next exception only wraps it. */
  chain?: "causesPrevious" | "causesNext" | undefined;
  /** Added to the weight of its role. */
  bonus?: number | undefined;
}

/** A reading with all that its sign and its line add to it. */
export interface Told extends Reading {
  role: Role;
  offset: number;
  text: string;
}

/** Gives a line by its distance from the one that is being read. Out of reach, lines are empty. */
export type Around = (offset: number) => Line;

/** How far `Around` reaches in each direction. */
export const REACH = 40;

export interface Sign extends Reading {
  role: Role;
  /** Tried at the start of a line without its prefix, so each alternative opens with `^`. It must take linear time. */
  pattern: RegExp;
  /** Needed only if its line may have none of the common cues in signs.ts. A line with no cue is not read. */
  cues?: readonly string[];
  /** Looks closer, and returns nothing if this is not the sign after all. */
  read?: (around: Around, match: RegExpExecArray) => Reading | undefined;
}

/** The nearest line within `distance` that matches. A negative distance looks back. */
export function seek(
  around: Around,
  pattern: RegExp,
  distance: number,
): { offset: number; match: RegExpExecArray } | undefined {
  const step = Math.sign(distance);
  for (let offset = step; Math.abs(offset) <= Math.abs(distance); offset += step) {
    const match = pattern.exec(around(offset).text);
    if (match) return { offset, match };
  }
  return undefined;
}

export function place(path: string | undefined, line: string | undefined): string | undefined {
  return path && line ? `${path.split(/[/\\]/).at(-1)}:${line}` : undefined;
}

/** For a pattern whose first two groups are a path and a line number. */
export const atPlace = (_: Around, match: RegExpExecArray): Reading => ({ where: place(match[1], match[2]) });

/** For a heading that says too little without what is below it. Further headings and tables are passed over. */
export function joinedWithNext(around: Around, heading: string): string {
  const next = seek(around, /^(?!\| |at |.*:$)\W*\w/, 4)?.match.input;
  return next ? `${heading.replace(/[:.]$/, "")}: ${next}` : heading;
}

export const withNextLine = (around: Around): Reading => ({ text: joinedWithNext(around, around(0).text) });
