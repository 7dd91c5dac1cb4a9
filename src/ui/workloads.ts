import { NO_WORKLOAD } from "../api/history.ts";
import { describeBlindSpots } from "../history/wording.ts";
import { tieTo } from "../queries/families.ts";
import type { StoredHistories } from "../queries/history.ts";
import type { LiveWorld, View } from "../queries/live-world.ts";
import { isInTrouble, type Workload, workloadsIn } from "../queries/workloads.ts";
import { isProblem } from "../runs/run.ts";
import { offsetOf, PAGE_SIZE } from "./paging.ts";
import type { Phrasing } from "./phrasing.ts";
import { urgencyOf } from "./urgency.ts";
import type { WorkloadPage, Workloads, WorkloadView } from "./views.ts";

/** As many as fit in a row of the list. */
const RUNS_IN_LIST = 24;
const MOST_CURRENT = 20;

export function workloadsOf(
  { runs, snapshot }: View,
  { histories, notes }: StoredHistories,
  { namespace, name = "", page }: Partial<Record<"namespace" | "name" | "page", string>>,
  now: number,
): Workloads {
  const all = workloadsIn(histories, runs, snapshot, now);
  const part = name.trim().toLowerCase();
  const matching = all.filter(
    (one) => (!namespace || one.namespace === namespace) && one.workload.toLowerCase().includes(part),
  );
  const offset = offsetOf(page, matching.length);
  return {
    workloads: matching
      .slice(offset, offset + PAGE_SIZE)
      .map((one) => ({ ...viewOf(one, () => []), runs: one.runs.slice(-RUNS_IN_LIST) })),
    total: matching.length,
    troubled: matching.filter(isInTrouble).length,
    page: { offset, size: PAGE_SIZE },
    namespaces: [...new Set(all.map((one) => one.namespace))].sort(),
    notes,
  };
}

export function workloadPageOf(
  world: LiveWorld,
  { namespace, workload }: { namespace: string; workload: string },
  { commandLine, mentionsIn }: Phrasing,
  now: number,
): WorkloadPage | undefined {
  const { histories, notes } = world.stored;
  const { runs, snapshot } = workload === NO_WORKLOAD ? world.workloads() : world.about([tieTo(namespace, workload)]);
  const isWanted = (one: string | undefined, name: string): boolean => one === namespace && name === workload;
  const stored = histories.filter((known) => isWanted(known.namespace, known.history.workload));
  const found = workloadsIn(stored, runs, snapshot, now).find((one) => isWanted(one.namespace, one.workload));
  if (!found) return undefined;
  const commands =
    found.runs.length > 0 ? [{ purpose: "List its runs", line: commandLine(["history", workload], namespace) }] : [];
  return { ...viewOf(found, mentionsIn), blindSpots: describeBlindSpots(found), notes, commands };
}

function viewOf(workload: Workload, mentionsIn: Phrasing["mentionsIn"]): WorkloadView {
  const current = workload.current.slice(0, MOST_CURRENT).map((run) => {
    const { subject, time, diagnosis } = run;
    const { reason, message } = diagnosis;
    const urgency = isProblem(run) ? urgencyOf(diagnosis) : "fine";
    return { subject, time, reason, message, urgency, mentions: mentionsIn(message, subject.namespace) };
  });
  return { ...workload, current };
}
