/** Follows owner references from a workload down to its pods. */

import { compareText, groupBy, isRecord } from "../api/collections.ts";
import type { KubeObject, OwnerReference, Pod } from "../api/kubernetes.ts";
import { TASK_LABEL } from "../api/names.ts";
import type { Surroundings } from "./evidence.ts";
import { keyFrom, oncePerList } from "./lookup.ts";
import { type TrimmedOwner, trimOwner } from "./trim.ts";

const DEEPEST_CHAIN = 5;

/** Labels that name an owner further up, for when the objects in between are not at hand. */
const OWNER_LABELS = {
  WardenTask: TASK_LABEL,
  TaskRun: "tekton.dev/taskRun",
  Workflow: "workflows.argoproj.io/workflow",
  PipelineRun: "tekton.dev/pipelineRun",
  JobSet: "jobset.sigs.k8s.io/jobset-name",
  SparkApplication: "sparkoperator.k8s.io/app-name",
};

function referencesOf({ metadata }: KubeObject): OwnerReference[] {
  return Array.isArray(metadata?.ownerReferences) ? metadata.ownerReferences.filter((one) => isRecord(one)) : [];
}

/** Each owner of the object that it names or implies, as `namespace/Kind/name`. */
export function ownerKeys(object: KubeObject): string[] {
  const { namespace, labels } = object.metadata ?? {};
  const keys = referencesOf(object).flatMap(({ kind, name }) => {
    const direct = keyFrom(namespace, kind, name);
    const hash = keyFrom(labels?.["pod-template-hash"]);
    if (kind === "ReplicaSet" && hash && direct.endsWith(`-${hash}`)) {
      return [direct, keyFrom(namespace, "Deployment", keyFrom(name).slice(0, -hash.length - 1))];
    }
    const cronJob = kind === "Job" ? /^(.{1,63})-\d{8}$/.exec(keyFrom(name))?.[1] : undefined;
    return cronJob ? [direct, keyFrom(namespace, "CronJob", cronJob)] : [direct];
  });
  for (const [kind, label] of Object.entries(OWNER_LABELS)) {
    if (labels?.[label]) keys.push(keyFrom(namespace, kind, labels[label]));
  }
  return [...new Set(keys)];
}

const indexByOwner = oncePerList((objects: readonly KubeObject[]) => groupBy(objects, ownerKeys));

function ownedIn<Kind extends KubeObject>(list: readonly Kind[] | undefined, { kind, metadata }: KubeObject): Kind[] {
  const named = (indexByOwner(list).get(keyFrom(metadata?.namespace, kind, metadata?.name)) ?? []) as Kind[];
  const isOfANamesake = (reference: OwnerReference): boolean =>
    reference.kind === kind &&
    Boolean(reference.uid && metadata?.uid) &&
    reference.name === metadata?.name &&
    reference.uid !== metadata?.uid;
  return named.filter((object) => !referencesOf(object).some(isOfANamesake));
}

function byAge(a: KubeObject, b: KubeObject): number {
  const key = ({ metadata }: KubeObject): string => keyFrom(metadata?.creationTimestamp, metadata?.name, metadata?.uid);
  return compareText(key(a), key(b));
}

/** The workloads that this one owns directly, oldest first. */
export function childrenOf(workload: KubeObject, around: Surroundings): TrimmedOwner[] {
  return ownedIn(around.workloads, workload).map(trimOwner).sort(byAge);
}

/** A workload's pods, through any owners in between, oldest first. `workload.kind` must be set. */
export function podsOf(workload: KubeObject, around: Surroundings): Pod[] {
  const pods = new Set<Pod>();
  let level: KubeObject[] = [workload];
  for (let depth = 0; depth < DEEPEST_CHAIN && level.length > 0; depth++) {
    for (const owner of level) for (const pod of ownedIn(around.pods, owner)) pods.add(pod);
    level = [...new Set(level.flatMap((owner) => ownedIn(around.workloads, owner)))];
  }
  return [...pods].sort(byAge);
}
