/** Weighs a line that could be the error against what was printed after it. */
import type { Passage } from "./scanner.ts";
import type { Kind, Role } from "./sign.ts";
import { EXHAUSTION_BONUS, FADING_TO_WRAPPER, KNOWN_CAUSE_BONUS, SURVIVED_PENALTY, WEIGHTS } from "./weights.ts";

export interface Candidate {
  role: keyof typeof WEIGHTS;
  text: string;
  /** The start of the text without its digits, which is enough to tell a repeat. */
  gist: string;
  kind: Kind | undefined;
  /** The kind of the known cause that the text names. */
  named: Kind | undefined;
  where: string | undefined;
  passage: Passage;
  weight: number;
  /** The scanner's progress when it was seen, and when a wrapper next said that something had failed. */
  seenAt: number;
  confirmedAt?: number;
  /** The progress when a CI system next gave up on the job. */
  endedAt?: number;
  survived?: keyof typeof SURVIVED_PENALTY;
  /** It came after a CI system gave up on the job. */
  isCleanup: boolean;
  followsAnother: boolean;
}

/** Errors this close together are one message, whose first line usually says most. */
export const SAME_MESSAGE = 3;
/** A line that only sounds like trouble counts only this close to the end, or twice as far from a wrapper. */
const TROUBLE_REACH = 12;

export function bonusForCause(kind: Kind | undefined): number {
  if (kind === "DiskFull" || kind === "OutOfMemory" || kind === "GpuOutOfMemory") return EXHAUSTION_BONUS;
  return kind ? KNOWN_CAUSE_BONUS : 0;
}

const doublings = (lines: number): number => Math.log2(Math.max(1, lines / SAME_MESSAGE));

export function scoreOf({ role, weight, seenAt, confirmedAt, endedAt, survived }: Candidate, now: number): number {
  const age =
    FADING_TO_WRAPPER * doublings((confirmedAt ?? now) - seenAt) +
    (1 - FADING_TO_WRAPPER) * doublings((endedAt ?? now) - seenAt);
  return weight - WEIGHTS[role].fading * age - (survived ? SURVIVED_PENALTY[survived] : 0);
}

export function isCredible(candidate: Candidate, now: number): boolean {
  const { role, seenAt, confirmedAt, endedAt, survived, isCleanup } = candidate;
  if (isCleanup && endedAt === undefined && role !== "crash" && role !== "test") return false;
  if (role === "aside")
    return !survived && (confirmedAt ?? now) - seenAt <= (confirmedAt === undefined ? 0 : SAME_MESSAGE);
  if (survived === "step") return endedAt !== undefined && role !== "trouble";
  if (survived === "retry") return !isOutlived(candidate, now);
  if (survived) return role === "crash" || (confirmedAt !== undefined && role !== "trouble" && role !== "wrapper");
  return (
    role !== "trouble" ||
    (confirmedAt ?? now) - seenAt <= (confirmedAt === undefined ? TROUBLE_REACH : 2 * TROUBLE_REACH)
  );
}

/** A program may log any of these and go on. */
export const isSurvivable = (role: Role): boolean => role === "error" || role === "exception" || role === "trouble";

export function isOutlived({ role, seenAt, confirmedAt }: Candidate, now: number): boolean {
  return isSurvivable(role) && (confirmedAt ?? now) - seenAt > SAME_MESSAGE;
}

export function beats(later: Candidate, earlier: Candidate, now: number): boolean {
  const lead = scoreOf(later, now) - scoreOf(earlier, now);
  // The program outlived the first of two exceptions that are not a chain, and an error that other output follows.
  return lead > 0 || (lead === 0 && (later.role === "exception" || (later.role === "error" && !later.followsAnother)));
}
