/** How each workload is doing: its history, its errors by frequency, and what it is doing now. */
import { compareText, groupBy } from "../api/collections.ts";
import { NO_WORKLOAD, type RunLine } from "../api/history.ts";
import { TASK_LABEL } from "../api/names.ts";
import { CRON_JOBS, JOBS, TASKS } from "../api/resources.ts";
import { formatTime } from "../api/time.ts";
import { signatureOfLine } from "../history/fit.ts";
import { emptyHistory } from "../history/merge.ts";
import { historyKeyOf } from "../history/notes.ts";
import { placeOf } from "../runs/attempt.ts";
import { isProblem, type Run } from "../runs/run.ts";
import { historyKeyOfRun, type KnownHistory, keyOfKnown, withRuns } from "./history.ts";
import { type HistoryReport, reportOf } from "./history-report.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Workload extends Omit<HistoryReport, "runs"> {
  owner: string;
  /** Oldest first. */
  runs: RunLine[];
  /** The commonest first. */
  errors: ErrorCount[];
  /** Its runs that have yet to end, after its schedule if that is in trouble. */
  current: Run[];
}

/** The recent failures of one signature. */
interface ErrorCount {
  count: number;
  firstAt: string;
  latest: RunLine;
}

/** As `namespace/workload`. A CronJob, and a run that has had no pod yet, have no attempt to tell it by. */
export function workloadKeyOf(run: Run): string | undefined {
  const { kind, namespace, name } = run.subject;
  if (kind === CRON_JOBS.kind) return `${namespace}/cronjob/${name}`;
  if (run.attempts.length > 0 || (kind !== TASKS.kind && kind !== JOBS.kind)) return historyKeyOfRun(run);
  const { apiVersion } = kind === TASKS.kind ? TASKS : JOBS;
  const labels = { ...run.labels, ...(kind === TASKS.kind && { [TASK_LABEL]: name }) };
  const ownerReferences = [{ apiVersion, kind, name, uid: "", controller: true }];
  return `${namespace}/${historyKeyOf(placeOf({ metadata: { namespace, labels, ownerReferences } }))}`;
}

/** The name of a run's workload within its namespace, such as `cronjob/export`. */
export function workloadNameOf(run: Run): string | undefined {
  const name = workloadKeyOf(run)?.slice(run.subject.namespace.length + 1);
  // The pods of a Deployment or a StatefulSet never succeed, so no history is kept of them.
  return name === NO_WORKLOAD || /^(replicaset|statefulset|daemonset)\//.test(name ?? "") ? undefined : name;
}

/** Those in trouble first. A CronJob that has never run is among them. */
export function workloadsIn(
  stored: readonly KnownHistory[],
  runs: readonly Run[],
  snapshot: Snapshot,
  now: number,
): Workload[] {
  const known = new Map(withRuns(stored, runs, snapshot, now).map((one) => [keyOfKnown(one), one]));
  const unended = groupBy(runs, (run) => (!run.result && workloadNameOf(run) ? [workloadKeyOf(run) ?? ""] : []));
  for (const [key, [run]] of unended) {
    const history = run && emptyHistory(workloadNameOf(run) ?? "", run.owner, formatTime(now));
    if (history && !known.has(key)) known.set(key, { namespace: run.subject.namespace, history });
  }
  const isSchedule = ({ subject }: Run): number => Number(subject.kind === CRON_JOBS.kind);
  return [...known]
    .filter(([key, { history }]) => history.runs.length + history.days.length > 0 || unended.has(key))
    .map(([key, one]): Workload => {
      const { owner, runs: lines } = one.history;
      const current = (unended.get(key) ?? [])
        .filter((run) => isProblem(run) || !isSchedule(run))
        .sort(
          (a, b) => isSchedule(b) - isSchedule(a) || Number(isProblem(b)) - Number(isProblem(a)) || b.time - a.time,
        );
      return { ...reportOf(one), owner, runs: lines, errors: errorsOf(lines), current };
    })
    .sort(
      (a, b) => rankOf(a) - rankOf(b) || compareText(a.namespace, b.namespace) || compareText(a.workload, b.workload),
    );
}

/** Its latest run failed, or a run or its schedule is in trouble now. */
export function isInTrouble(workload: Workload): boolean {
  return rankOf(workload) < 2;
}

function rankOf({ workload, current, failedInARow, pattern }: Workload): number {
  if (workload === NO_WORKLOAD) return 4;
  if (current.some(isProblem)) return 0;
  return failedInARow > 0 ? 1 : pattern ? 2 : 3;
}

function errorsOf(lines: readonly RunLine[]): ErrorCount[] {
  const alike = groupBy(lines, (line) => (line.result === "Failed" ? [signatureOfLine(line)] : []));
  return [...alike.values()]
    .flatMap(([first, ...later]) =>
      first ? { count: later.length + 1, firstAt: first.finishedAt, latest: later.at(-1) ?? first } : [],
    )
    .sort((a, b) => b.count - a.count || compareText(b.latest.finishedAt, a.latest.finishedAt));
}
