import type { Pod } from "../api/kubernetes.ts";
import type { Stopping, TaskSpec } from "../api/task.ts";
import { parseTime, SECOND } from "../api/time.ts";
import { act, type Decision, type TaskFacts } from "./facts.ts";
import { mainRunOf } from "./pod-fate.ts";
import { endOfPeriod } from "./retries.ts";

/** The reason for stopping the containers that outlive the main one. */
export const MAIN_EXITED = "MainExited";

/** Stops a pod that has run, and keeps it where that is possible. */
export function decideStop(facts: TaskFacts, pod: Pod, stopping: Stopping): Decision {
  if (pod.metadata?.deletionTimestamp) return act();
  // Only a kubelet enforces a deadline.
  if (facts.isNodeReady(pod.spec?.nodeName ?? "") === false) return act({ type: "deletePod", pod });
  // The status says that it started, so this copy of the pod is stale, and cannot tell when the timeout ends.
  const name = pod.metadata?.name ?? "";
  const isStale = stopping.reason === "DeadlineExceeded" && !mainRunOf(pod).startedAt;
  if (isStale && !facts.freshPods?.includes(name)) return act({ type: "readPod", name });
  // A deadline can be lowered, but never raised.
  const current = pod.spec?.activeDeadlineSeconds;
  const deadline = Math.min(deadlineToStop(pod, stopping, facts.task.spec), current ?? Infinity);
  return current === deadline ? act() : act({ type: "stopPod", pod, deadline, stopping });
}

/**
 * The `activeDeadlineSeconds` that has the kubelet stop a pod. The kubelet counts it by its own clock, so it is worked
 * out from the kubelet's own timestamps, and never from ours.
 */
function deadlineToStop(pod: Pod, { reason }: Stopping, { timeout, cancel }: TaskSpec): number {
  const { startedAt, finishedAt } = mainRunOf(pod);
  let stopAt = Number.NaN;
  // This is just after the exit, so that the pod itself shows that the stop did not end the main container.
  if (reason === MAIN_EXITED) stopAt = (parseTime(finishedAt) ?? Number.NaN) + SECOND;
  // The command gets all of its time, even if we have misjudged the node's clock and ask early.
  if (reason === "DeadlineExceeded" && !cancel) stopAt = endOfPeriod(timeout, startedAt);
  const seconds = Math.ceil((stopAt - (parseTime(pod.status?.startTime) ?? Number.NaN)) / SECOND);
  return Number.isFinite(seconds) ? Math.max(1, seconds) : 1;
}
