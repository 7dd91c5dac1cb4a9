/** Whether a pod is over, and on whose word. */

import type { Pod } from "../api/kubernetes.ts";
import { containerStatusOf, statusesOf } from "../api/pod.ts";
import { MINUTE, parseTime, SECOND } from "../api/time.ts";
import { isLost, isStartError } from "../pods/containers.ts";
import { conditionOf, isFailedButRunning, isFinished, mainContainerOf, trueCondition } from "../pods/state.ts";
import type { TaskFacts } from "./facts.ts";

export type Fate =
  /** Nothing of it runs or ever will: a kubelet said so, or it never reached one. */
  | { state: "over" }
  /** Kubernetes has given it up, but no kubelet has said that it stopped. */
  | { state: "unconfirmed" }
  | { state: "live"; unconfirmedAt?: number };

/** How long after a pod's grace period a kubelet that works would have reported. */
const REPORT_DELAY = 10 * SECOND;
const REPORT_DELAY_WITHOUT_NODES = 5 * MINUTE;

const ROUTINE_WAITS = new Set<string | undefined>(["ContainerCreating", "PodInitializing"]);

export function fateOf(pod: Pod, facts: Pick<TaskFacts, "isNodeReady">, now: number): Fate {
  const deletedAt = parseTime(pod.metadata?.deletionTimestamp);
  const node = pod.spec?.nodeName;
  // The API server refuses to bind a pod that is being deleted.
  if (!node) return { state: deletedAt !== undefined || isFinished(pod) ? "over" : "live" };
  const isReady = facts.isNodeReady(node);
  const disruption = trueCondition(pod, "DisruptionTarget")?.reason;
  const hasFailed = pod.status?.phase === "Failed";
  // The garbage collector fails the pods of a lost node, and leaves their containers as last reported.
  if (hasFailed && disruption === "DeletionByPodGC") return { state: "unconfirmed" };
  const isStillStopping = isFailedButRunning(pod);
  if (isStillStopping && isReady === false) return { state: "unconfirmed" };
  if (isFinished(pod) && !isStillStopping) return { state: "over" };
  if (deletedAt === undefined) return { state: "live" };

  const wasForced = pod.metadata?.deletionGracePeriodSeconds === 0;
  if (isReady && !wasForced) return { state: "live" };
  const knowsNodeIsLost = isReady === false || disruption === "DeletionByTaintManager";
  const unconfirmedAt = deletedAt + (wasForced || knowsNodeIsLost ? REPORT_DELAY : REPORT_DELAY_WITHOUT_NODES);
  return now >= unconfirmedAt ? { state: "unconfirmed" } : { state: "live", unconfirmedAt };
}

/** Starting or running with no sign of trouble. Far cheaper than a diagnosis, and says no when in doubt. */
export function isUneventful(pod: Pod): boolean {
  if (pod.metadata?.deletionTimestamp || pod.status?.reason || isFinished(pod)) return false;
  if (conditionOf(pod, "PodScheduled")?.status === "False" || conditionOf(pod, "DisruptionTarget")) return false;
  return statusesOf(pod).every(
    ({ state, restartCount }) => !restartCount && (state?.running || ROUTINE_WAITS.has(state?.waiting?.reason)),
  );
}

export interface MainRun {
  startedAt: string | undefined;
  finishedAt: string | undefined;
  /** Only of a real exit: a kubelet invents 137 for a container that it cannot find. */
  exitCode: number | undefined;
  message: string | undefined;
}

export function mainRunOf(pod: Pod): MainRun {
  const { state, lastState } = containerStatusOf(pod, mainContainerOf(pod) ?? "") ?? {};
  const exit = [state?.terminated, lastState?.terminated].find((end) => end && !isLost(end));
  const real = (time: string | undefined): string | undefined => (parseTime(time) === undefined ? undefined : time);
  const neverRan = isStartError(exit);
  return {
    startedAt: neverRan ? undefined : real(state?.running?.startedAt ?? exit?.startedAt),
    finishedAt: real(exit?.finishedAt),
    exitCode: exit?.exitCode,
    message: neverRan ? undefined : exit?.message,
  };
}
