/** Each workload's history: what the controller has stored, and the runs that are still there to be seen. */
import { compareText, groupBy } from "../api/collections.ts";
import { HISTORIES, type History, NO_WORKLOAD, type WorkloadHistory } from "../api/history.ts";
import { nameOf } from "../api/kubernetes.ts";
import { formatTime } from "../api/time.ts";
import { emptyHistory, withNews } from "../history/merge.ts";
import { historyKeyOf, noteOf, type RunNote } from "../history/notes.ts";
import { historyNameFor, type Opened, openHistory } from "../history/stored.ts";
import type { KubeClient } from "../kube/client.ts";
import { ApiError } from "../kube/errors.ts";
import type { Attempt } from "../runs/attempt.ts";
import type { Run } from "../runs/run.ts";
import type { Snapshot } from "./snapshot.ts";

export interface KnownHistory {
  namespace: string;
  history: History;
}

export function keyOfKnown({ namespace, history }: KnownHistory): string {
  return `${namespace}/${history.workload}`;
}

export interface StoredHistories {
  histories: KnownHistory[];
  /** Caveats, as whole sentences. */
  notes: string[];
  /** False when histories are not installed, or may not be read. */
  isAvailable: boolean;
}

export function listHistories(client: KubeClient, namespace: string | undefined): Promise<StoredHistories> {
  return opened(client.list(HISTORIES, { namespace, pageSize: 200 }));
}

export function getHistories(
  client: KubeClient,
  names: readonly { namespace: string; workload: string }[],
): Promise<StoredHistories> {
  const reads = names.map(({ namespace, workload }) =>
    client.find(HISTORIES, { namespace, name: historyNameFor(workload) }),
  );
  return opened(Promise.all(reads).then((found) => found.filter((one) => one !== undefined)));
}

async function opened(reading: Promise<WorkloadHistory[]>): Promise<StoredHistories> {
  return reading.then(storedOf, (error: unknown) => {
    if (!(error instanceof ApiError) || error.code === 401) throw error;
    return withoutStored(error);
  });
}

export function withoutStored({ code, message }: ApiError): StoredHistories {
  const why = { 403: "You may not read workloadhistories", 404: "The WorkloadHistory CRD is not installed" }[code];
  const note = `${why ?? `Histories could not be read (${message})`}, so only what remains in the cluster is counted.`;
  return { histories: [], notes: [note], isAvailable: false };
}

/** A cache hands over mostly the same objects each time, and checking one is costly. */
const openedObjects = new WeakMap<WorkloadHistory, Opened>();

export function storedOf(objects: readonly WorkloadHistory[]): StoredHistories {
  const stored: StoredHistories = { histories: [], notes: [], isAvailable: true };
  for (const object of objects) {
    const { namespace = "", name } = nameOf(object);
    const result = openedObjects.get(object) ?? openHistory(object);
    openedObjects.set(object, result);
    if (result.state === "sound") stored.histories.push({ namespace, history: result.history });
    else {
      const why = result.state === "later" ? "was written by a later release" : `is damaged (${result.why})`;
      stored.notes.push(`History ${name} in ${namespace} ${why}, and is left out.`);
    }
  }
  return stored;
}

/** The attempt that stands for the run in its history. A Job that never had a pod has none. */
function decidingAttemptOf({ result, blamed, attempts }: Run): Attempt | undefined {
  return (
    (result === "Succeeded" ? attempts.findLast(({ diagnosis }) => diagnosis.reason === result) : undefined) ?? blamed
  );
}

export function historyKeyOfRun(run: Run): string | undefined {
  const attempt = decidingAttemptOf(run);
  return attempt && `${attempt.namespace}/${historyKeyOf(attempt)}`;
}

/** The stored histories with these runs added, so that no answer waits for the controller's next batch. */
export function withRuns(
  stored: readonly KnownHistory[],
  runs: readonly Run[],
  snapshot: Snapshot,
  now: number,
): KnownHistory[] {
  const pods = new Map(snapshot.pods?.map((pod) => [pod.metadata?.uid, pod]));
  const nodes = new Map(snapshot.nodes?.map((node) => [node.metadata?.name, node]));
  const notesOf = (run: Run): RunNote[] => {
    const attempt = decidingAttemptOf(run);
    const pod = pods.get(attempt?.podUID);
    if (!attempt || !run.result) return [];
    const diagnosis = run.result === "Failed" ? run.diagnosis : { ...run.diagnosis, reason: run.result };
    const milestones = { ...attempt.milestones, ended: attempt.milestones.ended ?? formatTime(run.time) };
    const note = noteOf({ ...attempt, diagnosis, milestones }, { pod, node: nodes.get(pod?.spec?.nodeName) });
    const earlier = run.attempts.flatMap((one) => (one === attempt ? [] : (noteOf(one, {})?.attempts ?? [])));
    return note ? [{ ...note, attempts: [...note.attempts, ...earlier] }] : [];
  };
  const known = new Map(stored.map((one) => [keyOfKnown(one), one]));
  for (const [key, alike] of groupBy(runs, (run) => [historyKeyOfRun(run) ?? []].flat())) {
    const [attempt, notes] = [alike[0] && decidingAttemptOf(alike[0]), alike.flatMap(notesOf)];
    if (!attempt || notes.length === 0) continue;
    const before = known.get(key)?.history ?? emptyHistory(historyKeyOf(attempt), attempt.owner, formatTime(now));
    known.set(key, { namespace: attempt.namespace, history: withNews(before, { runs: notes, waits: [] }) });
  }
  const order = ({ namespace, history }: KnownHistory): string =>
    `${namespace} ${history.workload === NO_WORKLOAD} ${history.workload}`;
  return [...known.values()].sort((a, b) => compareText(order(a), order(b)));
}
