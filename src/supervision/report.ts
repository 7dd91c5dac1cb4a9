import type { Diagnosis } from "../api/diagnosis.ts";
import { containerStatusOf } from "../api/pod.ts";
import { HOUR, MINUTE, parseTime, SECOND } from "../api/time.ts";
import { isLost } from "../pods/containers.ts";
import { hasStarted, isFinished, trueCondition } from "../pods/state.ts";
import { wasKilled } from "../runs/log-error.ts";
import { isFailingByItself, runsToCompletion } from "../runs/work.ts";
import { type Action, type Decision, type Facts, NOTHING, waitUntil } from "./facts.ts";
import { isGivenUp } from "./give-up.ts";
import { topicOf } from "./memory.ts";
import { endedAt, exitDueBy } from "./pod-life.ts";

/** Healthy pods pass through short waits, and what killed a container can show just after its exit. */
const SETTLING_TIME = 5 * SECOND;
/** An Event lasts an hour, and a wait can last longer. */
const REPEAT_AFTER = 50 * MINUTE;

/** The pod, or a container that matters, has ended badly. */
export function hasFailed({ pod, diagnosis }: Pick<Facts, "pod" | "diagnosis">): boolean {
  if (diagnosis.outlook === "healthy" || diagnosis.reason === "SidecarStillRunning") return false;
  if (isFinished(pod)) return diagnosis.reason !== "StuckTerminating";
  const end = containerStatusOf(pod, diagnosis.container ?? undefined)?.state?.terminated;
  return diagnosis.exitCode !== null || (end !== undefined && !isLost(end));
}

/** Whether deleting this pod is its owner's or its user's everyday business, such as a rolling update. */
export function isRoutineToDelete({ pod, owner, job }: Pick<Facts, "pod" | "owner" | "job">): boolean {
  if (!runsToCompletion(pod, owner) || owner?.deletesRunning?.(pod) || job === "missing") return true;
  if (!job) return false;
  const isDone = trueCondition(job, "Complete") ?? trueCondition(job, "SuccessCriteriaMet");
  return Boolean(job.metadata?.deletionTimestamp || job.spec?.suspend || isDone);
}

/** Says why a pod waits or has failed, once for each cause, and has a failure recorded. */
export function decideReport(facts: Facts, remark: string | undefined, now: number): Decision {
  const { pod, memory, isGone } = facts;
  const diagnosis = facts.rules && !isGivenUp(facts, now) ? causeToReport(facts, remark) : undefined;
  if (!diagnosis) return NOTHING;
  if (!isGone && now < exitDueBy(pod)) return waitUntil(exitDueBy(pod));
  const isOver = isGone || isFinished(pod);
  const failed = hasFailed({ pod, diagnosis });

  const isUnexplainedKill = diagnosis.reason === "NonZeroExit" && wasKilled(diagnosis);
  const mayPass = isUnexplainedKill || (!failed && diagnosis.outlook === "waiting" && !remark);
  // The kubelet gives its reason for a kill with the pod's last phase, which a busy one is slow to report.
  const patience = isUnexplainedKill && isFailingByItself(pod) ? MINUTE : SETTLING_TIME;
  const settledAt = (parseTime(diagnosis.since) ?? now) + patience;
  if (mayPass && !isFinished(pod) && now < settledAt && !(isGone && failed)) {
    return isGone ? NOTHING : waitUntil(settledAt);
  }

  const actions: Action[] = [];
  const saidAt = memory.said?.topic === topicOf(diagnosis, remark) ? memory.said.at : undefined;
  const isNews = isFinished(pod)
    ? saidAt === undefined && now - endedAt(pod) < HOUR
    : now >= (saidAt ?? -Infinity) + REPEAT_AFTER;
  if (isNews) actions.push({ type: "Explain", diagnosis, remark });
  if ((failed || isGone) && !memory.isRecorded) actions.push({ type: "Record", diagnosis });
  return { actions, wakeAt: isOver ? Infinity : (isNews ? now : (saidAt ?? now)) + REPEAT_AFTER };
}

/** The pod has failed, and `decideReport` has yet to see its post-mortem stored. */
export function isRecordOwed(facts: Facts, now: number): boolean {
  if (!facts.rules || facts.memory.isRecorded || isGivenUp(facts, now)) return false;
  const diagnosis = causeToReport(facts, undefined);
  return diagnosis !== undefined && hasFailed({ pod: facts.pod, diagnosis });
}

function causeToReport(facts: Facts, remark: string | undefined): Diagnosis | undefined {
  const { pod, owner, diagnosis, memory, isGone } = facts;
  if (diagnosis.outlook === "healthy") return remark ? diagnosis : undefined;
  const isConfirmed = diagnosis.outlook !== "waiting" && !diagnosis.provisionalUntil;
  const isMountingEarly = diagnosis.reason === "MissingConfig" && diagnosis.kubernetesReason === "ContainerCreating";
  if (isMountingEarly && !isConfirmed && !remark && owner?.createsConfigLate?.(pod)) return undefined;
  if (!pod.metadata?.deletionTimestamp) return diagnosis;
  if (facts.isNamespaceTerminating) return undefined;
  if (diagnosis.reason === "StuckTerminating") return isGone ? undefined : diagnosis;
  if (!runsToCompletion(pod, owner)) return undefined;
  if (diagnosis.reason !== "PodDeleted") return diagnosis;
  if (owner?.deletesRunning?.(pod)) return undefined;

  // Whether a deletion cut anything short shows only at the end.
  if (!isGone && !isFinished(pod)) return undefined;
  if (hasStarted(pod)) return isRoutineToDelete(facts) || pod.status?.phase === "Succeeded" ? undefined : diagnosis;
  // Owners delete a pod that they are tired of waiting for, so the wait is the cause.
  const wait = memory.said && memory.previous?.outlook !== "healthy" ? memory.previous : undefined;
  return wait && { ...wait, message: `${wait.message} The pod was then deleted.` };
}
