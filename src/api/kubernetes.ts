/** Kubernetes' own types, as they are on the wire. */
import type { StatefulSet } from "kubernetes-types/apps/v1.js";
import type { ObjectMeta } from "kubernetes-types/meta/v1.js";

export type { DaemonSet, Deployment, ReplicaSet, StatefulSet } from "kubernetes-types/apps/v1.js";
export type { CronJob, Job } from "kubernetes-types/batch/v1.js";
export type { Lease } from "kubernetes-types/coordination/v1.js";
export type {
  Container,
  ContainerStateTerminated,
  ContainerStatus,
  Event,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  PodCondition,
  PodSpec,
  PodTemplateSpec,
  ReplicationController,
  ResourceQuota,
  Volume,
} from "kubernetes-types/core/v1.js";
export type { Condition, LabelSelector, ObjectMeta, OwnerReference, Status } from "kubernetes-types/meta/v1.js";

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata?: ObjectMeta;
}

/** Names one object of a known kind. Cluster-scoped objects have no namespace. */
export interface ObjectName {
  namespace?: string | undefined;
  name: string;
}

export function nameOf(object: KubeObject): ObjectName {
  return { namespace: object.metadata?.namespace, name: object.metadata?.name ?? "" };
}

/** `namespace/name`: what caches and work queues know an object by. */
export function toKey({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function keyOf(object: KubeObject): string {
  return toKey(nameOf(object));
}

export function controllerOf(object: KubeObject): NonNullable<ObjectMeta["ownerReferences"]>[number] | undefined {
  return object.metadata?.ownerReferences?.find((owner) => owner.controller);
}

/**
 * Whether an object or a reference is of this kind in this API group. The kind alone is not enough: Volcano's is also
 * called Job. Objects that were typed by hand can lack an `apiVersion`, and are then taken at their word.
 */
export function isKind(
  object: Pick<KubeObject, "apiVersion" | "kind"> | undefined,
  kind: string,
  group: string,
): boolean {
  return object?.kind === kind && (!object.apiVersion || groupOf(object.apiVersion) === group);
}

/** Empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** Whether the set wants a pod with this ordinal. */
export function hasOrdinal({ spec }: StatefulSet, ordinal: number): boolean {
  const start = spec?.ordinals?.start ?? 0;
  return ordinal >= start && ordinal < start + (spec?.replicas ?? 1);
}

/** kubectl keeps a whole copy of the object here, secrets included. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
