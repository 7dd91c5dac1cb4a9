import type { KubeObject, Pod, PodCondition } from "../api/kubernetes.ts";
import { containerStatusOf, statusesOf } from "../api/pod.ts";
import { formatTime, parseTime, SECOND } from "../api/time.ts";
import { containerNames, hasRun } from "./containers.ts";
import { ownerOf } from "./owners/index.ts";

/** Containers that meshes, secret stores and platforms add to a pod. */
const INJECTED = new Set([
  "istio-proxy",
  "linkerd-proxy",
  "envoy",
  "envoy-sidecar",
  "consul-dataplane",
  "kuma-sidecar",
  "daprd",
  "vault-agent",
  "cloud-sql-proxy",
  "cloudsql-proxy",
  "otc-container",
  "jaeger-agent",
  "xray-daemon",
  "datadog-agent",
  "queue-proxy",
  "azwi-proxy",
  "gke-gcsfuse-sidecar",
  "airflow-xcom-sidecar",
]);

export function isInjected(container: string): boolean {
  return INJECTED.has(container);
}

/** The main container, if the pod's owner or its author has said which it is. */
export function declaredMainContainer(pod: Pod, job?: KubeObject): string | undefined {
  const names = containerNames(pod);
  return [
    ownerOf(pod, job)?.mainContainer?.(pod),
    pod.metadata?.annotations?.["kubectl.kubernetes.io/default-container"],
  ].find((name) => name !== undefined && names.includes(name));
}

export function mainContainerOf(pod: Pod, job?: KubeObject): string | undefined {
  const names = containerNames(pod);
  return declaredMainContainer(pod, job) ?? names.find((name) => !isInjected(name)) ?? names[0];
}

/** Whether the pod's main container has ever run or, where its owner says so, any of its workers. */
export function hasStarted(pod: Pod, job?: KubeObject): boolean {
  const names = ownerOf(pod, job)?.workContainers?.(pod) ?? [mainContainerOf(pod, job)];
  return names.some((name) => hasRun(containerStatusOf(pod, name)));
}

/**
 * How far the clock of the pod's node is known to be behind the API server's. A kubelet cannot take a pod on before
 * the pod was bound, so an earlier `startTime` gives the node away. A clock that is ahead cannot be told from a delay.
 */
export function nodeClockLag(pod: Pod): number {
  const boundAt = Math.max(
    parseTime(pod.metadata?.creationTimestamp) ?? 0,
    parseTime(trueCondition(pod, "PodScheduled")?.lastTransitionTime) ?? 0,
  );
  return Math.max(0, boundAt - (parseTime(pod.status?.startTime) ?? Infinity));
}

export function isFinished(pod: Pod): boolean {
  return pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
}

/** A kubelet that stops a pod can report it Failed some seconds before its containers' exits. */
export function isFailedButRunning(pod: Pod): boolean {
  return pod.status?.phase === "Failed" && statusesOf(pod).some(({ state }) => state?.running);
}

export function conditionOf(
  object: { status?: { conditions?: PodCondition[] } },
  type: string,
): PodCondition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

export function trueCondition(object: Parameters<typeof conditionOf>[0], type: string): PodCondition | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === "True" ? condition : undefined;
}

/** The condition outlives the last gate until the scheduler first looks at the pod. */
export function isGated(pod: Pod): boolean {
  if (pod.spec?.nodeName) return false;
  return Boolean(pod.spec?.schedulingGates?.length) || conditionOf(pod, "PodScheduled")?.reason === "SchedulingGated";
}

/**
 * Removing a gate leaves no record, and does not move the PodScheduled condition's time. It does raise the pod's
 * generation (from 1.34), and older API servers leave that condition without a time.
 */
export function mayHaveBeenGated(pod: Pod): boolean {
  const scheduled = conditionOf(pod, "PodScheduled");
  return (
    (pod.metadata?.generation ?? 1) > 1 ||
    pod.metadata?.labels?.["kueue.x-k8s.io/managed"] === "true" ||
    (scheduled !== undefined && !scheduled.lastTransitionTime)
  );
}

/** `deletionTimestamp` itself is when the grace period ends. The kubelet's own, final delete overwrites it. */
export function deletionBegan({ metadata }: Pod): string | undefined {
  const due = parseTime(metadata?.deletionTimestamp);
  return due === undefined ? undefined : formatTime(due - (metadata?.deletionGracePeriodSeconds ?? 0) * SECOND);
}
