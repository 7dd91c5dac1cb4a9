/** What `explain` says of subjects that were named, on a cluster. */

import type { KubeObject } from "../api/kubernetes.ts";
import { POST_MORTEMS } from "../api/postmortem.ts";
import { JOBS, PODS, type Resource, TASKS } from "../api/resources.ts";
import { inWords } from "../api/wording.ts";
import type { KubeClient } from "../kube/client.ts";
import { hasCode, ignore } from "../kube/errors.ts";
import { resultOf } from "../pods/owners/index.ts";
import { podsOf } from "../pods/workload-pods.ts";
import { attemptOfRecord } from "../runs/attempt.ts";
import { withError } from "../runs/log-error.ts";
import { runOfObject } from "../runs/run.ts";
import { storedDiagnosis } from "../runs/stored.ts";
import { findRemains, notFound, type Question } from "./answer.ts";
import type { Explained, Explainer } from "./explainer.ts";
import { isRecorded, type Recorded, trimPostMortem } from "./recorded.ts";
import type { Reference } from "./references.ts";
import { captionOf, type FoundRecord, findRecord } from "./resolve.ts";
import { belongsTo } from "./runs.ts";
import { type Snapshot, trimObject } from "./snapshot.ts";
import { findObjects } from "./subjects.ts";

export interface Search {
  client: KubeClient;
  question: Question;
  snapshot: Snapshot;
  now: number;
  /** Caveats are added to it, as whole sentences. */
  notes: string[];
}

export async function explainNamed(search: Search, explainer: Explainer): Promise<Explained[]> {
  const { question, snapshot, now } = search;
  const named = await Promise.all(question.references.map((reference) => find(search, reference)));
  return Promise.all(explainer.explain(named.flat(), snapshot, now).map((one) => withRecordedEvidence(search, one)));
}

/** The same subjects as they stand a while after `earlier`. One that has gone meanwhile is left out. */
export async function explainNamedAgain(
  search: Search,
  explainer: Explainer,
  earlier: readonly Explained[],
): Promise<Explained[]> {
  const live = (await Promise.all(search.question.references.map((one) => findLive(search, one)))).flat();
  if (live.length === 0) return earlier.filter(({ object }) => isRecorded(object));
  return explainer.explain(live, search.snapshot, search.now).map((one) => {
    // The post-mortem of a run that has failed says more than its own object does.
    const before = earlier.find(({ object }) => object.metadata?.uid === one.object.metadata?.uid);
    return before?.diagnosis.postMortem && resultOf(one.object) === "Failed" ? before : one;
  });
}

/** The object itself; else the pods that it left; else its post-mortem; else what its Events say. */
async function find(search: Search, reference: Reference): Promise<KubeObject[]> {
  const { client, question, snapshot, now, notes } = search;
  const live = await findLive(search, reference);
  if (live.length > 0) return live;
  const remains = findRemains(snapshot, reference, question, now);
  if (remains.some((trace) => trace.kind !== TASKS.kind && podsOf(trace, snapshot).length > 0)) return remains;

  let place = question.namespace === undefined ? "any namespace" : `namespace ${question.namespace}`;
  try {
    const found = await findRecord(client, reference);
    if (found) {
      const earlier = found.others.map(({ name }) => name);
      if (earlier.length > 0) notes.push(`Earlier post-mortems of that name: ${inWords(earlier, 5)}.`);
      notes.push(...[captionOf(found) ?? []].flat());
      return [asSubject(found)];
    }
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    notes.push("Could not list postmortems (forbidden), which may say more.");
    place += " (post-mortems are forbidden to you)";
  }
  if (remains.length === 0) throw notFound(snapshot, reference, question, place);
  return remains;
}

async function findLive({ client, question, snapshot }: Search, reference: Reference): Promise<KubeObject[]> {
  const listed = findObjects(snapshot, reference, question);
  if (listed.length > 0) return listed;
  // Someone may get an object and yet not list its kind.
  const { resource, name } = reference;
  const resources: Resource[] = resource ? [resource] : [TASKS, PODS, JOBS];
  for (const candidate of resources.filter((one) => one !== POST_MORTEMS && !snapshot.listed.has(one.kind))) {
    const object = await client.get(candidate, { namespace: client.namespace, name }).catch(ignore(403, 404));
    if (object) return [trimObject(object)];
  }
  return [];
}

function asSubject({ record, line }: FoundRecord): Recorded {
  const whole = trimPostMortem(record);
  if (!line) return whole;
  const message = "It was one of many failures of the same workload, so only its reason was kept.";
  const hint = "Read the first of them, which was kept whole.";
  const diagnosis = storedDiagnosis({ ...line, namespace: whole.summary.namespace }, { ...line, message, hint });
  return { ...whole, explanation: { ...diagnosis, postMortem: whole.summary.name } };
}

/** A failed run keeps its result, but once its pods have gone only the post-mortem has the evidence. */
async function withRecordedEvidence({ client, snapshot }: Search, subject: Explained): Promise<Explained> {
  const { object, diagnosis } = subject;
  const { kind, name, namespace } = diagnosis.subject;
  if (resultOf(object) !== "Failed" || podsOf(object, snapshot).length > 0) return subject;
  const found = await findRecord(client, { name, word: kind.toLowerCase() }, namespace).catch(ignore(403));
  const recorded = found && !found.line && trimPostMortem(found.record);
  const attempt = recorded && { ...attemptOfRecord(recorded.summary), diagnosis: recorded.explanation };
  if (!attempt || !belongsTo(attempt, object)) return subject;
  const { container, evidence, postMortem, error } = attempt.diagnosis;
  const run = runOfObject(subject, [attempt]);
  const known = run.diagnosis.reason === diagnosis.reason ? diagnosis : run.diagnosis;
  const whole = { ...known, container: known.container ?? container, evidence, postMortem };
  return { object, diagnosis: withError(whole, known.reason === attempt.diagnosis.reason ? error : undefined) };
}
