/**
 * The one resolver of names. A name stands for an object, or for the records that outlived it; an owner stands for its
 * latest run; and a run stands for the attempt to blame.
 */
import { InputError } from "../api/errors.ts";
import type { KubeObject, Pod } from "../api/kubernetes.ts";
import { POST_MORTEMS, type PostMortem, type PostMortemSummary, type RepeatLine } from "../api/postmortem.ts";
import { CRON_JOBS, PODS, TASKS } from "../api/resources.ts";
import type { WardenTask } from "../api/task.ts";
import { parseTime } from "../api/time.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import type { KubeClient } from "../kube/client.ts";
import { discoverResource } from "../kube/discovery.ts";
import { ignore } from "../kube/errors.ts";
import { childrenOf, podsOf } from "../pods/workload-pods.ts";
import { findFoldedRepeat, listPostMortems, readPostMortem } from "../postmortems/lookup.ts";
import { attemptOfPod, attemptOfRecord } from "../runs/attempt.ts";
import { beganAt, isProblem, type Run, runOfAttempts, runOfObject } from "../runs/run.ts";
import { overview } from "./answer.ts";
import { findTask } from "./find-task.ts";
import { scopeOf, snapshotOfCluster } from "./from-cluster.ts";
import { describeReference, mayBe, type Reference } from "./references.ts";
import { attemptsOfTask, runsIn } from "./runs.ts";
import { findObjects, recordsNamed } from "./subjects.ts";

/** Asks the cluster about any kind that is not built in. */
export async function resolveKind(client: KubeClient, reference: Reference): Promise<Reference> {
  const { word, group } = reference;
  if (reference.resource || word === undefined) return reference;
  const resource = await discoverResource(client, word, group);
  if (!resource) {
    throw new InputError(
      `the cluster has no kind "${group ? `${word}.${group}` : word}"; \`kubectl api-resources\` lists them`,
    );
  }
  if (!resource.namespaced) throw new InputError(`a ${resource.kind} is in no namespace; name one of its pods instead`);
  return { ...reference, resource };
}

export interface FoundRun {
  run: Run;
  /** Whole, if the name was theirs. */
  task?: WardenTask;
  pod?: Pod;
}

/** A task or a pod is found with the right to get it. Anything else takes the lists that `explain` reads. */
export async function findRun(client: KubeClient, typed: Reference): Promise<FoundRun | undefined> {
  const reference = await resolveKind(client, typed);
  const { namespace } = client;
  const { name, resource } = reference;
  const task = mayBe(reference, TASKS) && (await findTask(client, name, { ignoreForbidden: !resource }));
  if (task) {
    const own = { object: task, diagnosis: diagnose({ workload: task }, client.now()) };
    return { task, run: runOfObject(own, attemptsOfTask(task, [])) };
  }
  const pod = mayBe(reference, PODS) && (await client.find(PODS, { namespace, name }));
  if (pod) return { pod, run: runOfAttempts([attemptOfPod(pod, diagnose({ pod }, client.now()), {})]) };

  const [snapshot, records = []] = await Promise.all([
    snapshotOfCluster(client, scopeOf(namespace, [reference])),
    listPostMortems(client, { namespace }).catch(ignore(403, 404)),
  ]);
  const [object] = findObjects(snapshot, reference, { namespace });
  const owner: KubeObject = object ?? { kind: resource?.kind ?? TASKS.kind, metadata: { namespace, name } };
  const named = recordsNamed(object ? { ...reference, word: object.kind?.toLowerCase() } : reference, records);
  // A record's or a pod's own name means that one attempt, and not the run's last.
  const [exact] = named.filter((record) => !object && (record.name === name || record.pod === name));
  if (exact) return { run: runOfAttempts([attemptOfRecord(exact)]) };

  const parts = new Set([
    ...podsOf(owner, snapshot).map(({ metadata }) => metadata?.uid),
    ...named.map(({ podUID }) => podUID),
  ]);
  const runs = runsIn({ snapshot, diagnosed: overview(snapshot, { namespace }, client.now()), records });
  const own = runs.find((run) => object && run.name.uid === object.metadata?.uid);
  // A CronJob's latest Job may have no pod yet, as behind a quota.
  const jobs = owner.kind === CRON_JOBS.kind ? childrenOf(owner, snapshot) : [];
  const created = new Map(jobs.map(({ metadata }) => [metadata?.uid, parseTime(metadata?.creationTimestamp)]));
  const began = ({ name, attempts: [first] }: Run): number => created.get(name.uid) ?? (first ? beganAt(first) : 0);
  const under = runs
    .filter(({ name, attempts }) => created.has(name.uid) || attempts.some(({ podUID }) => parts.has(podUID)))
    .sort((a, b) => began(a) - began(b));
  // A CronJob's runs follow one another. Those of any other owner are its parts, of which a failed one matters most.
  const latest = (owner.kind === CRON_JOBS.kind ? undefined : under.findLast(isProblem)) ?? under.at(-1);
  const run = own?.attempts.length || own?.name.kind === "Job" ? own : (latest ?? own);
  return run && { run };
}

export interface FoundRecord {
  record: PostMortem;
  /** The earlier records that the name also matches, latest first. */
  others: PostMortemSummary[];
  /** Set when the failure has no record of its own, and is only this line of `record`. */
  line?: RepeatLine | undefined;
}

/** The latest post-mortem that a name matches, whether or not its object is still there. */
export async function findRecord(
  client: KubeClient,
  reference: Reference,
  namespace = client.namespace,
): Promise<FoundRecord | undefined> {
  const all = (await listPostMortems(client, { namespace }).catch(ignore(404))) ?? [];
  const matches = recordsNamed(reference, all);
  for (const [at, match] of matches.entries()) {
    const record = await readPostMortem(client, match);
    if (record) return { record, others: matches.slice(at + 1) };
  }
  const folded = await findFoldedRepeat(client, all, reference.name, (line) => isLineOf(reference, line));
  return folded && { ...folded, others: [] };
}

/** As `findRecord`, for a name as it was typed. Its kind may have been uninstalled since, and its records still count. */
export async function findRecordAsTyped(client: KubeClient, typed: Reference): Promise<FoundRecord | undefined> {
  return findRecord(client, await resolveKind(client, typed).catch(() => typed));
}

function isLineOf(reference: Reference, { pod, postMortem, run }: RepeatLine): boolean {
  const [kind, ...name] = run?.split("/") ?? [];
  return (
    (mayBe(reference, PODS) && pod === reference.name) ||
    (mayBe(reference, POST_MORTEMS) && postMortem === reference.name) ||
    (mayBe(reference, { kind }) && name.join("/") === reference.name)
  );
}

/** Says so when a record is not quite what was asked for: another pod's, or an earlier attempt's. */
export function captionOf({ record, line }: Pick<FoundRecord, "record" | "line">): string | undefined {
  const { pod, runResult } = record.spec;
  if (line) {
    const failure = `Pod ${line.pod} failed with ${line.reason} at ${line.finishedAt}, and only that line is kept.`;
    return `${failure} It was folded into post-mortem ${record.metadata?.name}, which is of its workload's first failure of that kind.`;
  }
  return (
    runResult &&
    `Pod ${pod.name} was an earlier attempt: its run ${runResult === "Cancelled" ? "was then cancelled" : "then succeeded"}.`
  );
}

/** Says so when a name now stands for another run than the record's, as a CronJob's or a reused one does. */
export function captionOfEarlierRun({ spec }: PostMortem, latest: Run | undefined): string | undefined {
  if (!latest || latest.isGone || latest.time < Date.parse(spec.finishedAt)) return undefined;
  if (latest.attempts.some(({ podUID = "" }) => podUID === (spec.pod.uid ?? ""))) return undefined;
  const { name, diagnosis } = latest;
  return `Pod ${spec.pod.name} belongs to an earlier run. The latest is ${name.kind} ${name.name} (${diagnosis.reason}).`;
}

export function nothingNamed(client: KubeClient, reference: Reference): InputError {
  return new InputError(
    `found no ${describeReference(reference)} in namespace ${client.namespace}, and no post-mortem of one; check the name and -n`,
  );
}
