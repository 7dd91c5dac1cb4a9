/** How an attempt ended. */

import type { Diagnosis } from "../api/diagnosis.ts";
import type { Pod } from "../api/kubernetes.ts";
import { containerOf, statusesOf } from "../api/pod.ts";
import type { Outcome, TaskAttempt } from "../api/task.ts";
import { formatTime } from "../api/time.ts";
import { isProgramFailure, wasKilled } from "../runs/log-error.ts";
import type { TaskFacts } from "./facts.ts";
import { fromNodeTime } from "./node-time.ts";
import { type Fate, mainRunOf } from "./pod-fate.ts";
import { mayReplace } from "./retries.ts";
import { CANCELLED, closedAttempts, MAY_STILL_RUN } from "./status.ts";
import { wasEndedByStop } from "./stop-timing.ts";

export type Conclusion = TaskAttempt & { outcome: Outcome; hint?: string };

/** The reasons that blame a container that did get going, even if the main one did not. */
export const OWN_FAULTS = [
  "NonZeroExit",
  "CrashLoop",
  "OOMKilled",
  "ProbeKilled",
  "HookFailed",
  "StorageLimitExceeded",
];

export interface Ending {
  pod: Pod;
  fate: Fate;
  diagnosis: Diagnosis;
  attempt: TaskAttempt;
}

/** For a pod that is over, or whose main container is. */
export function conclusionOn(facts: TaskFacts, ending: Ending, now: number): Conclusion {
  const { pod, fate, diagnosis, attempt } = ending;
  const main = mainRunOf(pod);
  const finishedAt = fromNodeTime(pod, main.finishedAt, now) ?? formatTime(now);
  if (fate.state === "unconfirmed" && main.exitCode === undefined) {
    const isLost = diagnosis.reason === "NodeLost" || facts.isNodeReady(pod.spec?.nodeName ?? "") === false;
    return lostConclusion(facts, isLost ? `Node ${pod.spec?.nodeName} was lost.` : undefined, now);
  }
  const stopped = conclusionOnStop(facts, ending);
  if (stopped) return { ...stopped, exitCode: main.exitCode, finishedAt };

  const { reason, container } = diagnosis;
  const neverRan = provablyNeverRan(facts, ending);
  const outcome = neverRan ? "Disrupted" : outcomeOf(diagnosis, attempt);
  const wasDeletedUnbound = diagnosis.outlook !== "retryable" && neverRan && pod.metadata?.deletionTimestamp;
  return {
    ...wordsOf(diagnosis),
    ...errorOf(diagnosis, facts),
    ...(wasDeletedUnbound && {
      reason: "PodDeleted",
      message: "The pod was deleted before it reached a node.",
      hint: "",
    }),
    outcome: neverRan && mayReplace(closedAttempts(facts.task)) ? "Replaced" : outcome,
    ...(neverRan && facts.task.spec.cancel && { outcome: "Cancelled", ...CANCELLED }),
    exitCode: diagnosis.exitCode ?? main.exitCode ?? (outcome === "Succeeded" ? 0 : undefined),
    memoryLimit: reason === "OOMKilled" ? containerOf(pod, container)?.resources?.limits?.memory : undefined,
    finishedAt,
  };
}

/** For a pod that has not started, or could not be created, and has waited long enough. */
export function conclusionOnWait(diagnosis: Diagnosis, now: number): Conclusion {
  const isHopeless = diagnosis.outlook === "fatal" || diagnosis.reason === "PendingTimeout";
  return { ...wordsOf(diagnosis), outcome: isHopeless ? "CannotStart" : "Disrupted", finishedAt: formatTime(now) };
}

/** For a pod that went with no word from its kubelet. */
export function lostConclusion({ task }: TaskFacts, nodeLoss: string | undefined, now: number): Conclusion {
  const cause = task.spec.cancel
    ? { outcome: "Cancelled" as const, ...CANCELLED }
    : {
        outcome: "Disrupted" as const,
        reason: nodeLoss ? "NodeLost" : "PodDeleted",
        message: nodeLoss ?? "The pod was deleted by force.",
      };
  return {
    ...cause,
    message: `${cause.message} ${MAY_STILL_RUN}`,
    hint: "Check what the command did before running it again. If it is safe to repeat, set retry.onDisruption.",
    unconfirmed: true,
    finishedAt: formatTime(now),
  };
}

function wordsOf({ reason, message, hint, container }: Diagnosis): Omit<Conclusion, "outcome"> {
  return { reason, message, hint, container: container ?? undefined };
}

function errorOf(diagnosis: Diagnosis, { errorReport }: TaskFacts): Omit<Conclusion, "outcome"> {
  if (!errorReport || !isProgramFailure(diagnosis)) return {};
  const { error, wasRead, hint = diagnosis.hint } = errorReport;
  // A log that cannot be read counts as transient, and so does a kill that the log does not explain.
  const isLasting = error ? !error.transient : wasRead && !wasKilled(diagnosis);
  return { error, hint, lasting: isLasting || undefined };
}

function outcomeOf({ reason, outlook }: Diagnosis, attempt: TaskAttempt): Outcome {
  if (reason === "Succeeded") return "Succeeded";
  if (reason === "Cancelled") return "Cancelled";
  if (reason === "DeadlineExceeded") return "TimedOut";
  if (outlook !== "fatal") return "Disrupted";
  return attempt.startedAt || OWN_FAULTS.includes(reason) ? "Failed" : "CannotStart";
}

/** A container that traps SIGTERM can exit 0, so a stop that we recorded outranks the exit, if the stop is what ended it. */
function conclusionOnStop(facts: TaskFacts, { pod, attempt, diagnosis }: Ending): Conclusion | undefined {
  const { stopping } = attempt;
  const { task } = facts;
  if (!stopping || !wasEndedByStop(facts, pod, stopping)) return undefined;
  // A cancellation brings the deadline of a timeout forward, so the command may not have had all of its time.
  const wasOvertaken =
    stopping.reason === "DeadlineExceeded" && task.spec.cancel && pod.spec?.activeDeadlineSeconds === 1;
  if (stopping.reason === "Cancelled" || wasOvertaken) return { outcome: "Cancelled", ...CANCELLED };
  if (stopping.reason === "DeadlineExceeded") {
    return {
      outcome: "TimedOut",
      reason: stopping.reason,
      message: `The task was stopped for running longer than its timeout${task.spec.timeout ? ` of ${task.spec.timeout}` : ""}.`,
      hint: "Raise the timeout, or remove it: there is none by default.",
    };
  }
  // Someone else's deletion, which the diagnosis may know more about.
  if (!attempt.startedAt || diagnosis.outlook === "retryable") return undefined;
  return { outcome: "Disrupted", reason: "PodDeleted", message: "The pod was deleted while it was running." };
}

function provablyNeverRan(facts: TaskFacts, { pod, attempt, diagnosis }: Ending): boolean {
  if (!pod.spec?.nodeName) return diagnosis.reason !== "Succeeded" && statusesOf(pod).length === 0;
  if (diagnosis.reason !== "NodeRejected" || attempt.startedAt || pod.status?.podIP) return false;
  // A kubelet that restarts can refuse a pod that it had been running.
  const events = facts.freshSurroundings?.events;
  return (
    events !== undefined &&
    !statusesOf(pod).some((status) => status.containerID || status.restartCount || status.lastState?.terminated) &&
    !events.some(({ involvedObject }) => involvedObject.fieldPath)
  );
}
