/** What one leader remembers of a pod in trouble. Losing it repeats an Event, or restarts a wait, at worst. */
import type { Diagnosis } from "../api/diagnosis.ts";
import { MINUTE } from "../api/time.ts";
import type { Step } from "./facts.ts";
import type { FreshRead } from "./read-afresh.ts";

export interface Memory {
  /** The last diagnosis, which keeps a wait's cause and clock. */
  readonly previous?: Diagnosis | undefined;
  /** The last Event, by its reason and what it added. */
  readonly said?: { topic: string; at: number };
  readonly isRecorded?: boolean;
  /** Its post-mortem says that it was given up. */
  readonly isRecordedAsStuck?: boolean;
  readonly isAmended?: boolean;
  /** An Event has said that the pod is about to be failed or recreated, for this reason. */
  readonly announced?: string | undefined;
  /** We have failed it, though the cache may not show that yet. */
  readonly isFailed?: boolean;
  /** True from our hold to our release, and false after that. If true of a pod with no hold, someone took that off. */
  readonly wasHeld?: boolean;
  /** The API server would not let it be failed. */
  readonly refusal?: { message: string; until: number };
  /** Its place in the line for the rate limit. */
  readonly turnAt?: number | undefined;
  /** The interventions that were reported under `Observe`. */
  readonly observed?: readonly string[];
}

/** What came of one step. */
export type Result =
  | { type: "done" }
  /** It did not work, and the steps after it go ahead all the same. */
  | { type: "skipped" }
  /** The post-mortem is being written, and the pod will be woken when it is stored. */
  | { type: "pending" }
  | { type: "booked"; turnAt: number }
  | { type: "refused"; message: string }
  | { type: "read"; fresh: FreshRead }
  /** The pod no longer exists. */
  | { type: "gone" };

const RETRY_REFUSED_AFTER = MINUTE;

export function topicOf({ reason }: Diagnosis, remark = ""): string {
  return `${reason} ${remark}`;
}

export function remember(memory: Memory, step: Step, result: Result, now: number): Memory {
  return { ...memory, ...learntFrom(step, result, memory, now) };
}

function learntFrom(step: Step, result: Result, memory: Memory, now: number): Memory {
  if (result.type === "booked") return { turnAt: result.turnAt };
  if (result.type === "refused") return { refusal: { message: result.message, until: now + RETRY_REFUSED_AFTER } };
  if (step.type === "Record") {
    return { isRecorded: result.type === "done", ...(step.isGivenUp && { isRecordedAsStuck: true }) };
  }
  if (result.type !== "done") return {};
  switch (step.type) {
    case "Explain":
      return { said: { topic: topicOf(step.diagnosis, step.remark), at: now } };
    case "Observe":
      return { observed: [...(memory.observed ?? []), step.intervention.type] };
    case "Announce":
      return { announced: "diagnosis" in step.intervention ? step.intervention.diagnosis.reason : undefined };
    case "Amend":
      return { isAmended: true };
    case "HoldPod":
    case "ReleasePod":
      return { wasHeld: step.type === "HoldPod" };
    case "FailPod":
      return { isFailed: true };
    default:
      return {};
  }
}
