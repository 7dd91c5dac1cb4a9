import { POLICY_DEFAULTS } from "../api/policy.ts";
import { MINUTE, parseDuration, SECOND } from "../api/time.ts";
import { isFinished, nodeClockLag } from "../pods/state.ts";
import { act, type Decision, type Facts, NOTHING, waitUntil } from "./facts.ts";
import { endedAt, exitDueBy, isUncountedByJob } from "./pod-life.ts";

/** The least time that an owner gets to read a result from its pod. */
const READING_TIME = MINUTE;

/** Deletes a finished pod that its owner has left, once `keep` has passed. */
export function decideKeep(facts: Facts, now: number): Decision {
  const { pod, owner, rules, diagnosis } = facts;
  if (!rules || !isFinished(pod) || pod.metadata?.deletionTimestamp) return NOTHING;
  // A controller that we do not know may run the work again if its pod goes. A Job that we cannot see may have one.
  if (facts.hasUnknownController || facts.job === "missing" || isUncountedByJob(pod)) return NOTHING;
  if (now < exitDueBy(pod)) return waitUntil(exitDueBy(pod));
  const keep = diagnosis.reason === "Succeeded" ? "succeededPod" : "failedPod";
  const durationOf = (kind: typeof keep): number => parseDuration(rules.keep?.[kind] ?? POLICY_DEFAULTS.keep[kind]);
  // To its owner, a pod that was evicted and exited 0 is a success, and it stays where successes are kept for ever.
  if (pod.status?.phase === "Succeeded" && durationOf("succeededPod") === Infinity) return NOTHING;
  const duration = durationOf(keep);
  // The stored end is rounded down to a second.
  const expiry =
    endedAt(pod) + nodeClockLag(pod) + SECOND + Math.max(duration, owner?.mayNotHaveSeenEnd?.(pod) ? READING_TIME : 0);
  const at = now < expiry ? expiry : facts.writableAt();
  return now < at ? waitUntil(at) : act({ type: "DeletePod", keep });
}
