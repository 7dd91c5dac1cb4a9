/** Who wants a claim. Intent counts, whether or not a pod exists. */
import { hasOrdinal, nameOf, type PersistentVolumeClaim, type Pod, type StatefulSet } from "../api/kubernetes.ts";
import { templateOf } from "../api/pod.ts";
import { CLAIMS } from "../api/resources.ts";
import { claimNamesIn } from "./binding.ts";
import { type Facts, named } from "./facts.ts";
import type { Orphaning } from "./marks.ts";

export interface Want {
  /** The kind of whoever wants it. */
  kind: string;
  message: string;
}

/** One way to read a claim's name as `<template>-<set>-<ordinal>`. */
export interface Slot {
  set: StatefulSet;
  ordinal: number;
}

/** Several sets can explain one name: `data-hot-db-0` fits the set `hot-db`, and `db` with a template `data-hot`. */
export function slotsOf(claimName: string, sets: readonly StatefulSet[]): Slot[] {
  const [, stem, ordinal] = /^(.+)-(0|[1-9]\d*)$/.exec(claimName) ?? [];
  return sets
    .filter((set) => set.spec?.volumeClaimTemplates?.some((it) => `${nameOf(it).name}-${nameOf(set).name}` === stem))
    .map((set) => ({ set, ordinal: Number(ordinal) }));
}

/** A set stamps its selector's labels on the claims that it makes, so one with another value is another set's. */
export function foreignLabelOf(claim: PersistentVolumeClaim, set: StatefulSet): string | undefined {
  const labels = new Map(Object.entries(claim.metadata?.labels ?? {}));
  const selected = Object.entries(set.spec?.selector.matchLabels ?? {});
  return selected.find(([key, value]) => (labels.get(key) ?? value) !== value)?.[0];
}

export function podsUsing(claimName: string, { pods }: Pick<Facts, "pods">): Pod[] {
  return pods.filter((pod) => claimNamesIn(pod.spec).includes(claimName));
}

export function wantOf(claimName: string, facts: Facts): Want | undefined {
  const [pod] = podsUsing(claimName, facts);
  if (pod) return { kind: "Pod", message: `Pod ${nameOf(pod).name} (${pod.status?.phase ?? "Pending"}) uses it.` };

  const slot = slotsOf(claimName, facts.sets).find(({ set, ordinal }) => hasOrdinal(set, ordinal));
  if (slot) {
    const set = nameOf(slot.set).name;
    return { kind: "StatefulSet", message: `StatefulSet ${set} wants it for pod ${set}-${slot.ordinal}.` };
  }

  const namesIt = (workload: Facts["workloads"][number]): boolean =>
    claimNamesIn(templateOf(workload)?.spec).includes(claimName);
  const workload = facts.sets.find(namesIt) ?? facts.workloads.find(namesIt);
  if (workload) {
    const { kind = "Workload" } = workload;
    return { kind, message: `${kind} ${nameOf(workload).name} names it in its pod template.` };
  }

  const clone = facts.claims.find((claim) => isCloning(claim, claimName));
  return clone && { kind: CLAIMS.kind, message: `Claim ${nameOf(clone).name} is being cloned from it.` };
}

/** How a set stands now, for a claim of it that is out of range. */
export function orphaningBy(setName: string, sets: readonly StatefulSet[]): Orphaning {
  const set = named(sets, setName);
  if (!set) return { cause: "SetDeleted", set: setName };
  const cause = set.spec?.replicas === 0 ? "ScaledToZero" : "ScaledDown";
  return { cause, set: setName, setUid: set.metadata?.uid, setGeneration: set.metadata?.generation };
}

export function describeOrphaning({ cause, set }: Orphaning): string {
  const what = { ScaledDown: "scaled down", ScaledToZero: "scaled to zero", SetDeleted: "deleted" }[cause];
  return `StatefulSet ${set} was ${what}`;
}

function isCloning({ spec, status }: PersistentVolumeClaim, source: string): boolean {
  return (
    status?.phase !== "Bound" &&
    [spec?.dataSource, spec?.dataSourceRef].some((it) => it?.kind === CLAIMS.kind && it.name === source)
  );
}
