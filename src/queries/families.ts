/**
 * Sorts a cluster's objects into families: a workload with its runs, their pods, and the records and Events of those.
 * A family can be judged by itself, so a change costs as much as its family and not as much as the cluster.
 */
import type { Event, KubeObject, Pod, ResourceQuota } from "../api/kubernetes.ts";
import { WORKLOAD_LABEL } from "../api/names.ts";
import type { PostMortemSummary } from "../api/postmortem.ts";
import { CLAIMS, EVENTS, JOBS, PODS, QUOTAS, TASKS } from "../api/resources.ts";
import { relatedKeysOf, relatedKeysOfEvent } from "../pods/related-events.ts";
import type { TrimmedOwner } from "../pods/trim.ts";
import { ownerKeys } from "../pods/workload-pods.ts";
import { attemptOfRecord, placeOf } from "../runs/attempt.ts";

/** A name that the members of a family share, as `namespace/kind/name` in lower case. It need not be any object's. */
export type Tie = string;

/** A post-mortem, as far as its metadata shows it. */
export interface ListedRecord extends KubeObject {
  summary: PostMortemSummary | undefined;
}

export interface Family {
  ties: Tie[];
  pods: Pod[];
  workloads: KubeObject[];
  quotas: ResourceQuota[];
  records: PostMortemSummary[];
  events: Event[];
}

/** `path` is a kind and a name, or the name of a workload. */
export function tieTo(namespace: string | undefined, ...path: (string | undefined)[]): Tie {
  return [namespace, ...path].join("/").toLowerCase();
}

export function ownTieOf({ kind, metadata }: KubeObject): Tie {
  return tieTo(metadata?.namespace, kind, metadata?.name);
}

function isListedRecord(object: KubeObject): object is ListedRecord {
  return "summary" in object;
}

function tiesOf(object: KubeObject): Tie[] {
  const { namespace, labels } = object.metadata ?? {};
  const ties = [ownTieOf(object), ...ownerKeys(object).map((key) => key.toLowerCase())];
  const summary = isListedRecord(object) ? object.summary : undefined;
  const place = summary ? attemptOfRecord(summary) : object.kind === PODS.kind && placeOf(object as Pod);
  if (place) {
    ties.push(tieTo(namespace, PODS.kind, place.pod), tieTo(namespace, place.run.kind, place.run.name));
    if (place.workload) ties.push(tieTo(namespace, place.workload));
  } else if (object.kind === TASKS.kind) {
    // A task still belongs to its workload once its pods have gone.
    const workload = { ...labels, ...(object as TrimmedOwner).spec?.template?.metadata?.labels }[WORKLOAD_LABEL];
    ties.push(tieTo(namespace, "task", workload ?? object.metadata?.name));
  }
  return [...new Set(ties)];
}

/** The Events of a Job's pod are read after the pod has gone, when only its name says whose it was. */
function tiesOfEvent(event: Event): Tie[] {
  const { kind, name = "", namespace = event.metadata?.namespace } = event.involvedObject ?? {};
  const job = kind === PODS.kind ? /^(.+)-[a-z0-9]{5}$/.exec(name)?.[1] : undefined;
  return [
    tieTo(namespace, kind, name),
    ...(job ? [tieTo(namespace, JOBS.kind, job)] : []),
    ...relatedKeysOfEvent(event),
  ];
}

/** Objects whose Events say why this one waits, but which may serve other families too. */
function acquaintancesOf(object: KubeObject): Tie[] {
  const { namespace, name } = object.metadata ?? {};
  const claims = ((object as Pod).spec?.volumes ?? []).map((volume) =>
    tieTo(namespace, CLAIMS.kind, volume.persistentVolumeClaim?.claimName ?? `${name}-${volume.name}`),
  );
  return [...claims, ...relatedKeysOf(object)];
}

export class Families {
  readonly #members = new Map<Tie, KubeObject[]>();
  readonly #events = new Map<Tie, KubeObject[]>();

  /** Takes a change to a pod, workload, quota, record or Event. Returns the ties whose families it touches. */
  update(current: KubeObject | undefined, previous: KubeObject | undefined): Tie[] {
    const isEvent = (current ?? previous)?.kind === EVENTS.kind;
    const index = isEvent ? this.#events : this.#members;
    const [before = [], after = []] = [previous, current].map(
      (object) => object && (isEvent ? tiesOfEvent(object as Event) : tiesOf(object)),
    );
    for (const tie of before) {
      const others = index.get(tie)?.filter((object) => object !== previous) ?? [];
      if (others.length > 0) index.set(tie, others);
      else index.delete(tie);
    }
    for (const tie of after) {
      const members = index.get(tie);
      if (members) members.push(current as KubeObject);
      else index.set(tie, [current as KubeObject]);
    }
    return [...before, ...after];
  }

  get ties(): Iterable<Tie> {
    return this.#members.keys();
  }

  /** The object that has this very name. */
  named(tie: Tie): KubeObject | undefined {
    return this.#members.get(tie)?.find((object) => ownTieOf(object) === tie);
  }

  /** The family of each seed, once. A set of seeds may grow while this is being read. */
  *around(seeds: Iterable<Tie>): Generator<Family> {
    const seen = new Set<Tie>();
    for (const seed of seeds) {
      if (seen.has(seed)) continue;
      const family = this.#familyOf(seed);
      for (const tie of family.ties) seen.add(tie);
      yield family;
    }
  }

  #familyOf(seed: Tie): Family {
    const [ties, members] = [new Set([seed]), new Set<KubeObject>()];
    for (const tie of ties) {
      for (const member of this.#members.get(tie) ?? []) {
        if (!members.has(member)) for (const next of tiesOf(member)) ties.add(next);
        members.add(member);
      }
    }
    const family: Family = { ties: [...ties], pods: [], workloads: [], quotas: [], records: [], events: [] };
    for (const member of members) {
      if (isListedRecord(member)) family.records.push(...(member.summary ? [member.summary] : []));
      else if (member.kind === PODS.kind) family.pods.push(member as Pod);
      else if (member.kind === QUOTAS.kind) family.quotas.push(member as ResourceQuota);
      else family.workloads.push(member);
    }
    const subjects = [...ties, ...[...family.pods, ...family.workloads].flatMap(acquaintancesOf)];
    family.events = [...new Set(subjects.flatMap((tie) => this.#events.get(tie) ?? []))] as Event[];
    return family;
  }
}
