/** Publishes the supervised pods that need a person and have not ended. It only looks on. */
import { subjectOf } from "../api/diagnosis.ts";
import type { ProblemPublisher } from "../controller/problem-feed.ts";
import { isFinished } from "../pods/state.ts";
import { placeOf } from "../runs/attempt.ts";
import { stuckFrom } from "../runs/stuck.ts";
import type { Facts } from "./facts.ts";
import { isGivenUp } from "./give-up.ts";
import { hasFailed } from "./report.ts";

/** Returns when it wants to see the pod again although nothing has changed. */
export function publishIfStuck(problems: ProblemPublisher, facts: Facts, now: number): number {
  const { pod, diagnosis, mode } = facts;
  if (!isOurConcern(facts, now)) {
    problems.clear(subjectOf("Pod", pod), diagnosis.reason === "Succeeded" ? "recovered" : "gone");
    return Infinity;
  }
  const job = facts.job === "missing" ? undefined : facts.job;
  const mayFail = hasFailed(facts) || (mode === "Enforce" && diagnosis.outlook === "fatal");
  return problems.judge(diagnosis, stuckFrom(diagnosis, mayFail), () => {
    const { workload, owner, labels } = placeOf(pod, job);
    return { workload, owner, labels: { ...job?.metadata?.labels, ...labels } };
  });
}

function isOurConcern(facts: Facts, now: number): boolean {
  const { pod, rules, diagnosis, isGone, isNamespaceTerminating } = facts;
  if (!rules || isGone || isNamespaceTerminating) return false;
  if (pod.metadata?.deletionTimestamp) return diagnosis.reason === "StuckTerminating";
  return !isFinished(pod) && !isGivenUp(facts, now);
}
