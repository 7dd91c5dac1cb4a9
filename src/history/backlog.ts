/** The news that waits to be written, and whose turn it is. Pure. */
import type { History, RecordedWait } from "../api/history.ts";
import { formatTime, LAST_YEAR, parseTime, SECOND } from "../api/time.ts";
import { fitHistory } from "./fit.ts";
import { beginningOf, emptyHistory, withNews } from "./merge.ts";
import type { RunNote } from "./notes.ts";

/** Where news belongs, and for how many milliseconds it is to be kept. */
export interface Address {
  namespace: string;
  workload: string;
  owner: string;
  keep: number;
}

export interface Batch extends Address {
  dueAt: number;
  runs: RunNote[];
  /** By the pod's UID. Each is the whole of the wait so far. */
  waits: Map<string, RecordedWait>;
}

/** How long news waits for more of its workload's. */
const BATCH_TIME = 15 * SECOND;
/** With this, a hundred runs a second cost under 0.2 writes each, however many workloads they belong to. */
export const WRITES_PER_SECOND = 15;
/** Beyond this much unwritten news, more is dropped. */
const MOST_WAITING = 100_000;
/** How many of a batch's latest runs keep their spec. Working out the pattern looks at fewer than this. */
const SPECS_KEPT = 40;

export class Backlog {
  /** In the order in which they are due. */
  readonly #batches = new Map<string, Batch>();
  #size = 0;

  /** False if it had to be dropped. */
  add(address: Address, news: { run: RunNote } | { wait: RecordedWait }, now: number): boolean {
    if (this.#size >= MOST_WAITING) return false;
    const batch: Batch = this.find(address) ?? { ...address, dueAt: now + BATCH_TIME, runs: [], waits: new Map() };
    this.#size -= sizeOf(batch);
    batch.keep = Math.max(batch.keep, address.keep);
    if ("wait" in news) batch.waits.set(news.wait.podUID, news.wait);
    else {
      batch.runs.push(news.run);
      dropOldSpec(batch.runs);
    }
    this.#size += sizeOf(batch);
    this.#batches.set(keyOf(address), batch);
    return true;
  }

  find(address: Pick<Address, "namespace" | "workload">): Batch | undefined {
    return this.#batches.get(keyOf(address));
  }

  get next(): Batch | undefined {
    return this.#batches.values().next().value;
  }

  /** Lets the others go first, so that one history which cannot be written does not hold up the rest. */
  sendToBack(address: Address): void {
    const batch = this.find(address);
    if (batch && this.#batches.delete(keyOf(batch))) this.#batches.set(keyOf(batch), batch);
  }

  /** Takes off the news that `written` was a copy of. What has come since then waits for its own turn. */
  settle(written: Batch, now: number): void {
    const batch = this.find(written);
    if (!batch) return;
    this.#size -= sizeOf(batch);
    this.#batches.delete(keyOf(batch));
    const waits = new Map([...batch.waits].filter(([uid, wait]) => written.waits.get(uid) !== wait));
    const rest = { ...batch, runs: batch.runs.slice(written.runs.length), waits, dueAt: now + BATCH_TIME };
    this.#size += sizeOf(rest);
    if (sizeOf(rest) > 0) this.#batches.set(keyOf(rest), rest);
  }
}

export function copyOf(batch: Batch): Batch {
  return { ...batch, runs: [...batch.runs], waits: new Map(batch.waits) };
}

/** The history as it is to be stored. */
export function withBatch(before: History | undefined, batch: Batch, now: number): History {
  const start = before ?? emptyHistory(batch.workload, batch.owner, formatTime(now));
  const history = withNews(start, { runs: batch.runs, waits: [...batch.waits.values()] });
  const times = [history.runs.at(-1)?.finishedAt, ...history.waits.map((wait) => wait.ended?.at ?? beginningOf(wait))];
  const expiry = Math.max(...times.map((time) => parseTime(time) ?? 0)) + batch.keep;
  return { ...fitHistory(history, now - batch.keep), expiresAt: expiry < LAST_YEAR ? formatTime(expiry) : undefined };
}

/** Only a storm fills a batch, and its specs would be most of the memory. A recalled run's costs none. */
function dropOldSpec(runs: readonly RunNote[]): void {
  const old = runs.at(-1 - SPECS_KEPT);
  if (old?.isSurelyNew && runs.slice(-SPECS_KEPT).some(({ result }) => result === old.result)) old.spec = undefined;
}

function sizeOf({ runs, waits }: Batch): number {
  return runs.length + waits.size;
}

function keyOf({ namespace, workload }: Pick<Address, "namespace" | "workload">): string {
  return `${namespace}/${workload}`;
}
