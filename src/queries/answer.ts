/** From a question and a snapshot to what `explain` says. */
import { InputError } from "../api/errors.ts";
import type { KubeObject } from "../api/kubernetes.ts";
import { podsOf } from "../pods/workload-pods.ts";
import { type Explained, Explainer, isNews } from "./explainer.ts";
import { describeReference, namesKind, type Reference } from "./references.ts";
import type { World } from "./runs.ts";
import type { Snapshot } from "./snapshot.ts";
import { allSubjects, type Filter, findSavedRecord, findTraces, lookalikes } from "./subjects.ts";

export interface Question extends Filter {
  /** None asks about everything. */
  references: readonly Reference[];
  /** How far back to look, in milliseconds. */
  since?: number | undefined;
}

/** Without references, `diagnosed` has every subject of the namespace, whatever the selector and the period. */
export interface Answer extends World {
  diagnosed: Explained[];
  now: number;
  /** Caveats, as whole sentences. */
  notes: string[];
}

/** Diagnoses of every subject, healthy ones too. */
export function overview(
  snapshot: Snapshot,
  { namespace }: Filter,
  now: number,
  explainer = new Explainer(),
): Explained[] {
  return explainer.explain(allSubjects(snapshot, { namespace }), snapshot, now).filter(isNews);
}

/** What stands in for a subject that is not at hand, if that is enough to say anything. */
export function findRemains(snapshot: Snapshot, reference: Reference, filter: Filter, now: number): KubeObject[] {
  const records = findSavedRecord(snapshot, reference, filter);
  if (records.length > 0) return records;
  return new Explainer()
    .explain(findTraces(snapshot, reference, filter), snapshot, now)
    .filter((explained) => isNews(explained) || podsOf(explained.object, snapshot).length > 0)
    .map(({ object }) => object);
}

export function notFound(snapshot: Snapshot, reference: Reference, filter: Filter, place: string): InputError {
  const { name, word, resource } = reference;
  const similar = lookalikes(snapshot, reference, filter)
    .slice(0, 3)
    .map(({ kind, metadata }) => `${kind?.toLowerCase()}/${metadata?.name}`);
  const unread = snapshot.gaps.find((gap) => gap.resource === (resource?.plural ?? "pods"));
  if (unread)
    return new InputError(
      `cannot read ${unread.resource} in ${place} (${unread.why}); ask an administrator for that right, or check -n`,
    );

  let remedy = "check the name and -n, or leave the subject out to see all that is wrong";
  if (word === undefined && /\.(?:json|ya?ml)$/.test(name)) remedy = `to read a file, write -f ${name}`;
  else if (word === undefined && namesKind(name, "Pod"))
    remedy = "leave the subject out to see every pod that is in trouble";
  else if (similar.length > 0) remedy = `did you mean ${similar.join(" or ")}?`;
  return new InputError(`there is no ${describeReference(reference)} in ${place}; ${remedy}`);
}
