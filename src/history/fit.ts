/** Cuts a history down to its time and its size. What the counts and the pattern need of a line outlives it. Pure. */
import { type History, MAX_HISTORY_BYTES, type RunLine } from "../api/history.ts";
import { serialisedBytes } from "../api/size.ts";
import { formatTime } from "../api/time.ts";
import { beginningOf } from "./merge.ts";

/** For the name, the annotation, and what the API server adds. */
export const METADATA_ALLOWANCE = 1024;

const MOST_LINES = 100;
/** How many of the latest runs are looked at to work out the pattern. */
export const RECENT_RUNS = 20;
const MOST_SIGNATURES = 20;
const MOST_DAYS = 90;

/** Leaves out what had ended by `earliest`. */
export function fitHistory(whole: History, earliest: number): History {
  const history = structuredClone(whole);
  const from = formatTime(Math.max(0, earliest));
  history.days = history.days.filter(({ day }) => day >= from.slice(0, 10)).slice(-MOST_DAYS);
  history.waits = history.waits.filter((wait) => !wait.ended || wait.ended.at >= from);
  if (history.since < from) history.since = from;
  while (history.runs.length > MOST_LINES || (history.runs[0]?.finishedAt ?? from) < from) dropLine(history);

  let [runs, waits] = [serialisedBytes(history.runs), serialisedBytes(history.waits)];
  // The summary of earlier runs grows as lines go, so it gets a margin.
  const room = MAX_HISTORY_BYTES - 2 * METADATA_ALLOWANCE - serialisedBytes({ ...history, runs: [], waits: [] });
  while (runs + waits > room && history.runs.length + history.waits.length > 0) {
    // Only a recorded wait can show a wrong kill, so waits get the larger share.
    const dropsLine = history.waits.length === 0 || (history.runs.length > RECENT_RUNS && 2 * runs > waits);
    if (dropsLine) runs -= serialisedBytes(dropLine(history)) + 1;
    else {
      const [oldest, next] = [history.waits.shift(), history.waits[0]];
      waits -= serialisedBytes(oldest) + 1;
      history.waitsSince = next ? beginningOf(next) : oldest && (oldest.ended?.at ?? beginningOf(oldest));
    }
  }
  return history;
}

function dropLine(history: History): RunLine | undefined {
  const line = history.runs.shift();
  if (!line) return undefined;
  const { result, finishedAt } = line;
  const {
    through = finishedAt,
    streak = { result, count: 0, since: finishedAt },
    signatures = [],
  } = history.earlier ?? {};
  const longer =
    streak.result === result ? { ...streak, count: streak.count + 1 } : { result, count: 1, since: finishedAt };
  history.earlier = {
    through: [through, finishedAt].sort()[1] ?? finishedAt,
    streak: result === "Cancelled" ? streak : longer,
    signatures:
      result === "Failed" ? [...new Set([signatureOfLine(line), ...signatures])].slice(0, MOST_SIGNATURES) : signatures,
  };
  return line;
}

export function signatureOfLine({ reason, signature = "" }: RunLine): string {
  return `${reason} ${signature}`;
}
