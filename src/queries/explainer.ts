import type { Diagnosis, Subject } from "../api/diagnosis.ts";
import type { KubeObject, Pod } from "../api/kubernetes.ts";
import { PODS, QUOTAS } from "../api/resources.ts";
import { diagnose, nextChange } from "../diagnosis/diagnose.ts";
import type { Evidence } from "../pods/evidence.ts";
import type { Diagnosed } from "../runs/run.ts";
import { asFarAsShown } from "./pasted-limits.ts";
import { type Explanation, isRecorded } from "./recorded.ts";
import type { Snapshot } from "./snapshot.ts";
import { isTrace } from "./subjects.ts";

export interface Explained extends Diagnosed {
  diagnosis: Explanation;
}

export function subjectKey({ kind, namespace, name }: Subject): string {
  return `${namespace}/${kind}/${name}`;
}

function identityOf({ kind, metadata }: KubeObject): string {
  return `${metadata?.namespace}/${kind}/${metadata?.name}/${metadata?.uid}`;
}

function byIdentity(diagnosed: readonly Explained[]): Map<string, Explanation> {
  return new Map(diagnosed.map(({ object, diagnosis }) => [identityOf(object), diagnosis]));
}

/** Diagnoses subjects. Keep one while following a cluster: it remembers causes and clocks that Events forget. */
export class Explainer {
  #previous: Map<string, Explanation>;

  /** `earlier` is what another explainer last said of the same subjects. */
  constructor(earlier: readonly Explained[] = []) {
    this.#previous = byIdentity(earlier);
  }

  explain(subjects: readonly KubeObject[], snapshot: Snapshot, now: number): Explained[] {
    const diagnosed = subjects.map((object) => {
      if (isRecorded(object)) return { object, diagnosis: object.explanation };
      const judgeAt = (time: number): Diagnosis => diagnose(this.#evidence(object, snapshot), time);
      return { object, diagnosis: asFarAsShown(judgeAt(now), { object, snapshot, judgeAt }) };
    });
    this.#previous = byIdentity(diagnosed);
    return diagnosed;
  }

  /** When one of these diagnosed may change by the clock alone. Infinity if none will. */
  nextChange(diagnosed: readonly Explained[], snapshot: Snapshot, now: number): number {
    return diagnosed.reduce((soonest, { object, diagnosis }) => {
      const next = isRecorded(object) ? undefined : nextChange(diagnosis, this.#evidence(object, snapshot), now);
      return Math.min(soonest, next ?? Infinity);
    }, Infinity);
  }

  #evidence(object: KubeObject, snapshot: Snapshot): Evidence {
    const previous = this.#previous.get(identityOf(object));
    if (object.kind !== PODS.kind) return { previous, workload: object, ...snapshot };
    if (!isTrace(object)) return { previous, pod: object as Pod, ...snapshot };
    const { namespace = "", name = "", uid } = object.metadata ?? {};
    return { previous, gonePod: { namespace, name, uid }, ...snapshot };
  }
}

/** Whether a verdict belongs in an overview. A quota with room does not, nor a trace that shows no trouble. */
export function isNews({ object, diagnosis }: Explained): boolean {
  if (isTrace(object)) return diagnosis.outlook !== "healthy" && diagnosis.reason !== "Unknown";
  return object.kind !== QUOTAS.kind || diagnosis.outlook !== "healthy";
}
