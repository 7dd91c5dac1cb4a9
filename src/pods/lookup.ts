/** Indexes over the lists in the evidence. Each is built once per array, however many subjects share it. */

import { compareText, groupBy, isRecord } from "../api/collections.ts";
import {
  controllerOf,
  isKind,
  type KubeObject,
  type Node,
  type PersistentVolumeClaim,
  type Pod,
  type ResourceQuota,
} from "../api/kubernetes.ts";
import type { Surroundings } from "./evidence.ts";
import { readClaim, readQuota, readVolume, type TrimmedOwner, trimNode, trimOwner } from "./trim.ts";

export function oncePerList<Item, Result>(
  compute: (items: readonly Item[]) => Result,
): (items: readonly Item[] | undefined) => Result {
  const known = new WeakMap<readonly Item[], { length: number; result: Result }>();
  return (items) => {
    if (!Array.isArray(items) || items.length === 0) return compute([]);
    const entry = known.get(items);
    if (entry?.length === items.length) return entry.result;
    const result = compute(items.filter((item): boolean => isRecord(item)));
    known.set(items, { length: items.length, result });
    return result;
  };
}

/** A key from parts that may be of any type, since indexes are built before objects are trimmed. */
export function keyFrom(...parts: unknown[]): string {
  return parts.map((part) => (typeof part === "string" ? part : "")).join("/");
}

function byName(a: KubeObject, b: KubeObject): number {
  return compareText(a.metadata?.name, b.metadata?.name);
}

const indexByName = oncePerList((objects: readonly KubeObject[]) =>
  groupBy(objects, ({ metadata }) => [keyFrom(metadata?.namespace, metadata?.name)]),
);

function named<Kind extends KubeObject>(
  list: readonly Kind[] | undefined,
  key: string,
  read: (object: Kind) => Kind,
): Kind | undefined {
  const found = indexByName(list).get(key)?.[0];
  return found && read(found as Kind);
}

export function nodeNamed(around: Surroundings, name: string): Node | undefined {
  return named(around.nodes, keyFrom("", name), trimNode);
}

export function claimNamed(around: Surroundings, namespace: string, name: string): PersistentVolumeClaim | undefined {
  return named(around.claims, keyFrom(namespace, name), readClaim);
}

export function volumeNamed(around: Surroundings, name: string): ReturnType<typeof readVolume> | undefined {
  return named(around.volumes, keyFrom("", name), readVolume);
}

export function jobOf(pod: Pod, around: Surroundings): TrimmedOwner | undefined {
  const reference = controllerOf(pod);
  if (!reference || !isKind(reference, "Job", "batch")) return undefined;
  const job = indexByName(around.workloads)
    .get(keyFrom(pod.metadata?.namespace, reference.name))
    ?.find((one) => isKind(one, "Job", "batch") && (!one.metadata?.uid || one.metadata.uid === reference.uid));
  return job && trimOwner(job);
}

export function workloadNamed(
  around: Surroundings,
  kind: string,
  namespace: string,
  name: string,
): TrimmedOwner | undefined {
  const found = indexByName(around.workloads)
    .get(keyFrom(namespace, name))
    ?.find((one) => one.kind === kind);
  return found && trimOwner(found);
}

export const allNodes: (nodes: readonly Node[] | undefined) => Node[] = oncePerList((nodes: readonly Node[]) =>
  nodes.map(trimNode).sort(byName),
);

const indexQuotas = oncePerList((quotas: readonly ResourceQuota[]) =>
  groupBy(quotas.map(readQuota).sort(byName), ({ metadata }) => [metadata?.namespace ?? ""]),
);

export function quotasIn(around: Surroundings, namespace: string): ResourceQuota[] {
  return indexQuotas(around.quotas).get(namespace) ?? [];
}
