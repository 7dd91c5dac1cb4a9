import { controllerOf, isKind, type KubeObject, type Pod } from "../../api/kubernetes.ts";
import type { RunResult } from "../../api/run.ts";
import { airflow } from "./airflow.ts";
import { argo } from "./argo.ts";
import { job } from "./job.ts";
import { keptAlive } from "./kept-alive.ts";
import { korifi } from "./korifi.ts";
import type { Owner } from "./owner.ts";
import { spark } from "./spark.ts";
import { tekton } from "./tekton.ts";
import { wardenTask } from "./warden-task.ts";

export type { Owner } from "./owner.ts";

/** A controller that keeps its pods alive outranks labels, which anyone can copy. */
const OWNERS: readonly Owner[] = [...keptAlive, wardenTask, airflow, tekton, argo, spark, korifi, job];

/** The system that launched a pod. Undefined for a bare pod, and for a system that is not known here. */
export function ownerOf(pod: Pod, itsJob?: KubeObject): Owner | undefined {
  return OWNERS.find((owner) => owner.owns(pod, itsJob));
}

/** What runs this pod again and again, such as `cronjob/export`. Undefined for a bare pod. */
export function workloadOf(pod: Pod, itsJob?: KubeObject): string | undefined {
  const controller = controllerOf(pod);
  return (
    ownerOf(pod, itsJob)?.workloadOf?.(pod, itsJob) ??
    (controller && `${controller.kind?.toLowerCase()}/${controller.name}`)
  );
}

export const OWNER_NAMES: readonly string[] = OWNERS.filter((owner) => owner !== wardenTask).map(({ name }) => name);

export function isOffLimits(pod: Pod): boolean {
  return OWNERS.some((owner) => owner.isOffLimits?.(pod));
}

/** The system whose own object for a run this is, such as a Job or a TaskRun. */
export function ownerOfRun(object: KubeObject): Owner | undefined {
  return OWNERS.find(({ runObject }) => runObject && isKind(object, runObject.kind, runObject.group));
}

/** How a run's own object says that it ended. Undefined while it goes on, and for any other object. */
export function resultOf(object: KubeObject): RunResult | undefined {
  return ownerOfRun(object)?.runObject?.resultOf(object);
}
