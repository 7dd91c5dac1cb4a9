/** What `taskwarden history` says. */
import { InputError } from "../api/errors.ts";
import { type DayCount, type HistoryBrief, NO_WORKLOAD, type RunLine } from "../api/history.ts";
import { briefOfHistory } from "../history/brief.ts";
import type { KubeClient } from "../kube/client.ts";
import { overview } from "./answer.ts";
import { historiesNamed } from "./find-history.ts";
import { snapshotOfCluster } from "./from-cluster.ts";
import { type KnownHistory, listHistories, withRuns } from "./history.ts";
import { LogErrors } from "./log-errors.ts";
import { runsIn } from "./runs.ts";

export type ReportedRun = Omit<RunLine, "id" | "attempts" | "signature" | "revision"> & { attempts: number };

/** The JSON format. Fields are added to it, but never changed or removed. */
export interface HistoryReport extends HistoryBrief {
  namespace: string;
  /** When its first known run or wait was. */
  since: string;
  /** The median running time of its recent successes. */
  usualSeconds: number | undefined;
  days: DayCount[];
  /** Oldest first. */
  runs: ReportedRun[];
}

const MOST_LOGS = 50;

export async function reportHistories(
  client: KubeClient,
  { namespace, name, readsLogs }: { namespace: string | undefined; name: string | undefined; readsLogs: boolean },
): Promise<{ reports: HistoryReport[]; notes: string[] }> {
  const [stored, snapshot] = await Promise.all([
    listHistories(client, namespace),
    snapshotOfCluster(client, { namespace }),
  ]);
  const now = client.now();
  const world = { snapshot, diagnosed: overview(snapshot, { namespace }, now), records: [] };
  const chosen = (runs: ReturnType<typeof runsIn>): KnownHistory[] => {
    const all = withRuns(stored.histories, runs, snapshot, now).filter(
      ({ history }) => history.runs.length + history.days.length > 0,
    );
    return name === undefined ? all : historiesNamed(all, name);
  };

  // A stored line has its error already, so logs are read only for the runs that have none.
  const bare = runsIn(world);
  const unnamed = new Set(
    chosen(bare).flatMap(({ history }) =>
      history.runs.flatMap(({ run, result, error }) => (result === "Failed" && !error ? run : [])),
    ),
  );
  const pods = new Set(
    bare.flatMap((run) => (unnamed.has(`${run.name.kind}/${run.name.name}`) ? (run.blamed?.podUID ?? []) : [])),
  );
  const errors = new LogErrors(client);
  const failed = world.diagnosed.filter(({ object }) => readsLogs && pods.has(object.metadata?.uid ?? ""));
  await errors.read({ ...world, diagnosed: failed }, { most: MOST_LOGS });
  const found = chosen(runsIn({ ...world, diagnosed: errors.attach(world) }));
  if (name !== undefined && found.length === 0) {
    const place = namespace === undefined ? "any namespace" : `namespace ${namespace}`;
    throw new InputError(
      `no run of "${name}" is known to have ended in ${place}; \`taskwarden history\` lists the workloads`,
    );
  }
  return { reports: found.map(reportOf), notes: stored.notes };
}

export function reportOf({ namespace, history }: KnownHistory): HistoryReport {
  const { workload, since, days, runs } = history;
  const brief = briefOfHistory(history);
  const durations = runs
    .flatMap(({ result, seconds }) => (result === "Succeeded" ? (seconds ?? []) : []))
    .sort((a, b) => a - b);
  // Runs that have nothing to do with one another follow no pattern.
  const unrelated = workload === NO_WORKLOAD && {
    pattern: undefined,
    summary: "These runs belong to no workload.",
    changes: [],
  };
  return {
    ...{ ...brief, ...unrelated, namespace, since, days },
    usualSeconds: unrelated ? undefined : durations[durations.length >> 1],
    runs: runs.map(({ id: _id, signature: _signature, revision: _revision, attempts, ...line }) => ({
      ...line,
      attempts: attempts.length,
    })),
  };
}
