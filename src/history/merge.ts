/** Adds runs and waits to a history. Adding the same one again changes nothing. Pure. */
import { compareText } from "../api/collections.ts";
import { HISTORY_FORMAT, type History, type RecordedWait, type RunLine, type SpecSummary } from "../api/history.ts";
import { changesBetween, variedBetween } from "../runs/changes.ts";
import type { RunNote } from "./notes.ts";

export interface News {
  runs: readonly RunNote[];
  waits: readonly RecordedWait[];
}

const MOST_ATTEMPTS = 20;

const byFinish = (a: RunLine, b: RunLine): number => compareText(a.finishedAt, b.finishedAt);
export const beginningOf = ({ phases }: RecordedWait): string => phases[0]?.from ?? "";

export function emptyHistory(workload: string, owner: string, since: string): History {
  return { format: HISTORY_FORMAT, workload, owner, since, days: [], runs: [], waits: [] };
}

export function withNews(before: History, { runs, waits }: News): History {
  const history = structuredClone(before);
  const lines = new Map(history.runs.map((line) => [line.id, line]));
  for (const note of runs.toSorted(byFinish)) addRun(history, lines, note);
  history.runs = [...lines.values()].sort(byFinish);
  history.days = history.days
    .filter(({ succeeded, failed }) => succeeded + failed > 0)
    .sort((a, b) => compareText(a.day, b.day));
  for (const wait of waits) addWait(history, wait);
  history.waits.sort((a, b) => compareText(beginningOf(a), beginningOf(b)));
  const firsts = [history.since, history.runs[0]?.finishedAt, history.waits[0] && beginningOf(history.waits[0])];
  history.since = firsts.filter((time) => time !== undefined).sort()[0] ?? history.since;
  return history;
}

function addRun(history: History, lines: Map<string, RunLine>, { spec, isSurelyNew, ...fresh }: RunNote): void {
  const known = lines.get(fresh.id);
  // Its line may have been here and gone. In doubt it is left out, so that nothing is counted twice.
  if (!known && !isSurelyNew && fresh.finishedAt <= (history.earlier?.through ?? "")) return;
  const attempts = [...new Set([...(known?.attempts ?? []), ...fresh.attempts])].slice(0, MOST_ATTEMPTS);
  if (known && !supersedes(fresh, known)) return void lines.set(known.id, { ...known, attempts });
  if (known) count(history, known, -1);
  count(history, fresh, 1);
  const ran = fresh.result === "Cancelled" ? undefined : spec?.();
  const revision = ran ? remember(history, lines, fresh, ran) : known?.revision;
  lines.set(fresh.id, { ...fresh, attempts, revision });
}

/** A run stands as its latest attempt does. News of an attempt that is known counts only if it adds the error. */
function supersedes(fresh: RunLine, known: RunLine): boolean {
  const [attempt] = fresh.attempts;
  // What a Job says of itself adds nothing to the failure of its pod.
  if (attempt === undefined && fresh.result === known.result) return false;
  if (attempt && known.attempts.includes(attempt) && fresh.result === known.result) {
    return fresh.finishedAt >= known.finishedAt && fresh.error !== undefined && known.error === undefined;
  }
  return fresh.finishedAt > known.finishedAt || (fresh.finishedAt === known.finishedAt && known.result === "Failed");
}

function count({ days }: History, { result, finishedAt }: RunLine, change: number): void {
  if (result === "Cancelled") return;
  const day = finishedAt.slice(0, 10);
  const counts = days.find((one) => one.day === day) ?? { day, succeeded: 0, failed: 0 };
  if (!days.includes(counts)) days.push(counts);
  const column = result === "Succeeded" ? "succeeded" : "failed";
  counts[column] = Math.max(0, counts[column] + change);
}

/** Keeps the spec if it is the latest of its result, and returns its revision. */
function remember(
  history: History,
  lines: Map<string, RunLine>,
  { id, result, finishedAt }: RunLine,
  spec: SpecSummary,
): number {
  const { lastSuccess, lastFailure } = history;
  const slot = result === "Succeeded" ? "lastSuccess" : "lastFailure";
  const isLatest = finishedAt >= (history[slot]?.finishedAt ?? "");
  if (result === "Succeeded" && isLatest && lastSuccess && lastSuccess.id !== id) {
    // Something that changed once between two successes was a change. A run's date or id changes every time.
    const varied = variedBetween(lastSuccess.spec, spec);
    history.varying = varied.filter((what) => history.lastVaried?.includes(what) ?? true);
    history.lastVaried = varied;
  }
  const examples = [lastSuccess, lastFailure].filter((example) => example !== undefined);
  const same = examples.find((example) => changesBetween(example.spec, spec, history.varying).length === 0);
  const revision =
    same?.revision ?? Math.max(0, ...[...examples, ...lines.values()].map((one) => one.revision ?? 0)) + 1;
  if (isLatest) history[slot] = { id, finishedAt, revision, spec };
  return revision;
}

/** A new leader knows a wait only from when it took over, so the phases before that are kept. */
function addWait(history: History, wait: RecordedWait): void {
  const known = history.waits.find(({ podUID }) => podUID === wait.podUID);
  if (!known) history.waits.push(wait);
  else if (!known.ended) {
    const phases = [...known.phases.filter(({ from }) => from < beginningOf(wait)), ...wait.phases];
    Object.assign(known, wait, { phases });
  }
}
