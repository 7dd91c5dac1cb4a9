/** Is it new, and what changed? A history answers that of its latest run, and this answers it of any. */
import { groupBy } from "../api/collections.ts";
import type { History, HistoryBrief } from "../api/history.ts";
import { briefOfHistory } from "../history/brief.ts";
import { runIdOf } from "../history/notes.ts";
import type { Run } from "../runs/run.ts";
import { type KnownHistory, keyOfKnown, withRuns } from "./history.ts";
import type { Snapshot } from "./snapshot.ts";
import { workloadKeyOf, workloadNameOf } from "./workloads.ts";

/** A workload as it stood when one of its runs failed. */
export interface TrackRecord extends Omit<HistoryBrief, "succeeded" | "failed"> {
  namespace: string;
  /** When the workload last succeeded, if that was after this run. */
  succeededSince: string | undefined;
}

/** Undefined for a run that has not failed, or that belongs to no workload. */
export type TrackRecordFinder = (run: Run) => TrackRecord | undefined;

/** `runs` must have every run of the workloads that are asked about. Each history is worked out once, when it is needed. */
export function trackRecordFinder(
  stored: readonly KnownHistory[],
  runs: readonly Run[],
  snapshot: Snapshot,
  now: number,
): TrackRecordFinder {
  const storedByKey = groupBy(stored, (known) => [keyOfKnown(known)]);
  const siblings = groupBy(runs, (run) => [workloadKeyOf(run) ?? []].flat());
  const histories = new Map<string, History | undefined>();
  return (run) => {
    const key = run.result === "Failed" && workloadNameOf(run) && workloadKeyOf(run);
    if (!key) return undefined;
    if (!histories.has(key)) {
      histories.set(key, withRuns(storedByKey.get(key) ?? [], siblings.get(key) ?? [], snapshot, now)[0]?.history);
    }
    const history = histories.get(key);
    return history && asOf(run, history);
  };
}

function asOf(run: Run, history: History): TrackRecord | undefined {
  const id = runIdOf(run.blamed?.run ?? run.name);
  const at = history.runs.findIndex((line) => line.id === id);
  if (at < 0) return undefined;
  const succeededSince = history.runs.slice(at + 1).findLast(({ result }) => result === "Succeeded")?.finishedAt;
  // Only the last success's spec is kept, and one that came afterwards cannot show what led to this failure.
  const lastSuccess = succeededSince ? undefined : history.lastSuccess;
  const {
    succeeded: _,
    failed: __,
    ...brief
  } = briefOfHistory({ ...history, lastSuccess, runs: history.runs.slice(0, at + 1) });
  return { ...brief, namespace: run.subject.namespace, succeededSince };
}

/** A cause is new only if it is new to every workload that has it. */
const LONGEST_STANDING_FIRST = ["Repeating", "Flaky", "New", undefined];

const MOST_TIED = 20;

/** For runs that failed alike, latest first: what the workload that has had the trouble longest says of its latest. */
export function trackRecordOfGroup(group: readonly Run[], trackRecordOf: TrackRecordFinder): TrackRecord | undefined {
  const byWorkload = groupBy(group, (run) => (run.result === "Failed" ? [workloadKeyOf(run) ?? []].flat() : []));
  const rank = ({ pattern, succeededSince }: TrackRecord): number =>
    2 * LONGEST_STANDING_FIRST.indexOf(pattern) + Number(succeededSince !== undefined);
  return (
    [...byWorkload.values()]
      // Times have whole seconds, so several may be the latest.
      .flatMap((runs) => runs.filter(({ time }) => time === runs[0]?.time).slice(0, MOST_TIED))
      .flatMap((run) => trackRecordOf(run) ?? [])
      .sort((a, b) => rank(a) - rank(b) || b.failedInARow - a.failedInARow)[0]
  );
}
