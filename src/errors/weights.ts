import type { Milestone, Role } from "./sign.ts";

interface Weight {
  weight: number;
  /** What it loses each time that the number of ordinary lines after it doubles, since the program lived on. */
  fading: number;
}

export const WEIGHTS: Record<Exclude<Role, Milestone | "noise">, Weight> = {
  compile: { weight: 90, fading: 1.5 },
  test: { weight: 90, fading: 1 },
  crash: { weight: 86, fading: 3 },
  verdict: { weight: 78, fading: 3 },
  exception: { weight: 74, fading: 5 },
  error: { weight: 64, fading: 4 },
  trouble: { weight: 46, fading: 5 },
  aside: { weight: 32, fading: 5 },
  wrapper: { weight: 26, fading: 1 },
  end: { weight: 18, fading: 0 },
};

/** A line that names a known cause, such as a full disk, tells more than its neighbours. */
export const KNOWN_CAUSE_BONUS = 6;
/** Programs seldom get past a lack of memory or disk, and other errors follow from it. */
export const EXHAUSTION_BONUS = 10;
/** For an error that the program has met before, and lived. */
export const REPEAT_PENALTY = 3;
/** For an exception whose words make it an aside. */
export const INCIDENTAL_PENALTY = 24;
/** For a line that follows a CI system's last word on the job. */
export const CLEANUP_PENALTY = 34;
/** For an error that comes while the program shuts down after another. An exception still beats a plain error. */
export const SHUTDOWN_PENALTY = 9;
/** For a line that a retry or a report of success follows, or the next step of a CI job. */
export const SURVIVED_PENALTY = { retry: 25, success: 25, step: 42 };
/** The share of fading that is measured to the next wrapper. The rest is measured to the end of the job. */
export const FADING_TO_WRAPPER = 0.5;
/** One error often sets off others, so they show less than ordinary lines do that the program went on. */
export const PROGRESS_OF_AN_ERROR = 0.25;
