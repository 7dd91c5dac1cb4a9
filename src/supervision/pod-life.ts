/** Where a supervised pod is in its life, read from the pod alone. */

import type { ContainerStatus, Pod } from "../api/kubernetes.ts";
import { DIAGNOSIS_CONDITION, HOLD_FINALIZER } from "../api/names.ts";
import { containerStatusOf, statusesOf } from "../api/pod.ts";
import { latestOf, MINUTE, parseTime, SECOND } from "../api/time.ts";
import { containerNames, isLost } from "../pods/containers.ts";
import { isFailedButRunning, nodeClockLag, trueCondition } from "../pods/state.ts";

export function isHeld(pod: Pod): boolean {
  return pod.metadata?.finalizers?.includes(HOLD_FINALIZER) ?? false;
}

/** It carries our condition, which is the first step of failing it. */
export function isCondemned(pod: Pod): boolean {
  return trueCondition(pod, DIAGNOSIS_CONDITION) !== undefined;
}

/** The kubelet will stop it, and that cannot be taken back. */
export function isPastDeadline(pod: Pod, now: number): boolean {
  const seconds = pod.spec?.activeDeadlineSeconds ?? Infinity;
  return seconds === 1 || (parseTime(pod.status?.startTime) ?? Infinity) + nodeClockLag(pod) + seconds * SECOND <= now;
}

/** Running with no sign of trouble. This is all that most pods ever cost. */
export function isPlainlyRunning(pod: Pod): boolean {
  const { phase, containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const isSteady = ({ state, lastState }: ContainerStatus): boolean =>
    Boolean(state?.running && !lastState?.terminated);
  return (
    phase === "Running" &&
    !pod.metadata?.deletionTimestamp &&
    trueCondition(pod, "Ready") !== undefined &&
    trueCondition(pod, "DisruptionTarget") === undefined &&
    containerStatuses.every(isSteady) &&
    initContainerStatuses.every((status) => isSteady(status) || status.state?.terminated?.exitCode === 0)
  );
}

/** The Job's controller has yet to count this pod's result. */
export function isUncountedByJob(pod: Pod): boolean {
  return pod.metadata?.finalizers?.includes("batch.kubernetes.io/job-tracking") ?? false;
}

/** When a container last really exited. */
export function lastExitAt(pod: Pod): number | undefined {
  const ends = statusesOf(pod)
    .flatMap(({ state, lastState }) => [state?.terminated, lastState?.terminated])
    .filter((end) => !isLost(end));
  return latestOf(ends.map((end) => parseTime(end?.finishedAt)));
}

/** When a finished pod finished. Where its containers do not say, the last time that anything happened to it. */
export function endedAt(pod: Pod): number {
  const { metadata, spec, status } = pod;
  const isDated = containerNames(pod).every((name) => containerStatusOf(pod, name)?.state?.terminated?.finishedAt);
  const exit = lastExitAt(pod);
  if (isDated && exit !== undefined) return exit;
  const transitions = (status?.conditions ?? []).map(({ lastTransitionTime }) => lastTransitionTime);
  const deadline = status?.reason === "DeadlineExceeded" ? (spec?.activeDeadlineSeconds ?? 0) * SECOND : 0;
  const started = (parseTime(status?.startTime) ?? 0) + deadline;
  return Math.max(exit ?? 0, started, latestOf([metadata?.creationTimestamp, ...transitions].map(parseTime)) ?? 0);
}

/**
 * Until when to wait for the exit of a pod that its kubelet has already called Failed, or 0 if none is due. An exit of 0
 * even turns the pod Succeeded. The garbage collector fails a lost node's pods with no reason, and no exit follows.
 */
export function exitDueBy(pod: Pod): number {
  return pod.status?.reason && isFailedButRunning(pod) ? endedAt(pod) + nodeClockLag(pod) + MINUTE : 0;
}
