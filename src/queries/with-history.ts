/** Gives the diagnoses of `explain` their workloads' histories. */
import { groupBy } from "../api/collections.ts";
import { type History, NO_WORKLOAD } from "../api/history.ts";
import { CRON_JOBS } from "../api/resources.ts";
import { briefOfHistory } from "../history/brief.ts";
import type { KubeClient } from "../kube/client.ts";
import { isProblem, type Run } from "../runs/run.ts";
import { storedDiagnosis } from "../runs/stored.ts";
import type { Answer } from "./answer.ts";
import type { Explained } from "./explainer.ts";
import { getHistories, historyKeyOfRun, keyOfKnown, withRuns } from "./history.ts";
import { isRecorded } from "./recorded.ts";

const MOST_READ = 50;

/** The keys of the histories that these subjects belong to, each as `namespace/workload`. */
export function historyKeyFinder(runs: readonly Run[]): (subject: Explained) => string | undefined {
  const byUid = groupBy(runs, (run) =>
    [run.name.uid, ...run.attempts.map(({ podUID }) => podUID)].filter((uid) => uid !== undefined),
  );
  return ({ object }) => {
    const { namespace, name, uid = "" } = object.metadata ?? {};
    if (isRecorded(object)) return undefined;
    if (object.kind === CRON_JOBS.kind) return `${namespace}/cronjob/${name}`;
    const [run] = byUid.get(uid) ?? [];
    const key = run && historyKeyOfRun(run);
    return key?.endsWith(`/${NO_WORKLOAD}`) ? undefined : key;
  };
}

/** `wanted` are the subjects whose histories are worth a request. Any other of the same workload gets it too. */
export async function withHistories(
  client: KubeClient,
  { diagnosed: subjects, snapshot, now }: Answer,
  wanted: readonly Explained[],
  runs: readonly Run[],
): Promise<Explained[]> {
  const keyOf = historyKeyFinder(runs);
  const keys = new Set([...new Set(wanted.flatMap((subject) => keyOf(subject) ?? []))].slice(0, MOST_READ));
  if (keys.size === 0) return [...subjects];
  const names = [...keys].map((key) => ({
    namespace: key.slice(0, key.indexOf("/")),
    workload: key.slice(key.indexOf("/") + 1),
  }));
  const { histories } = await getHistories(client, names);
  const ours = runs.filter((run) => keys.has(historyKeyOfRun(run) ?? ""));
  const known = new Map(
    withRuns(histories, ours, snapshot, now).map((one) => [
      keyOfKnown(one),
      { ...one, brief: briefOfHistory(one.history) },
    ]),
  );
  const present = new Set(ours.filter((run) => !run.isGone && (isProblem(run) || !run.result)).map(historyKeyOfRun));
  return subjects.map((subject) => {
    const key = keyOf(subject);
    const { history, brief } = known.get(key ?? "") ?? {};
    if (!history?.runs.length) return subject;
    const standsForGoneRun =
      subject.object.kind === CRON_JOBS.kind && subject.diagnosis.outlook === "healthy" && !present.has(key);
    const diagnosis = (standsForGoneRun && ofLastRun(subject, history)) || subject.diagnosis;
    return { ...subject, diagnosis: { ...diagnosis, history: brief } };
  });
}

/** A CronJob whose failed Jobs have been deleted is not healthy for that. */
function ofLastRun({ diagnosis: { subject } }: Explained, { runs }: History): Explained["diagnosis"] | undefined {
  const { run, result, reason, exitCode, error, signature, finishedAt } = runs.at(-1) ?? {};
  if (result !== "Failed") return undefined;
  const message = `Its last run, ${run?.replace("/", " ")}, failed, and has been deleted.`;
  const hint = `Read what was kept of it with \`taskwarden postmortem show cronjob/${subject.name}\`.`;
  const told = { subject, reason, exitCode, message, hint, error: error && { ...error, fingerprint: signature } };
  return storedDiagnosis({ namespace: subject.namespace, pod: "", finishedAt }, told);
}
