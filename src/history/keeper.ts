import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { Counter } from "prom-client";
import { messageOf } from "../api/errors.ts";
import {
  DEFAULT_KEEP_HISTORY,
  type History,
  type HistoryBrief,
  NO_WORKLOAD,
  type RecordedWait,
} from "../api/history.ts";
import type { Pod } from "../api/kubernetes.ts";
import { MINUTE, parseDuration, parseTime, SECOND } from "../api/time.ts";
import type { HistoryKeeper, Remembered } from "../controller/attempt-feed.ts";
import { type ClusterCache, clusterCache } from "../controller/cluster-cache.ts";
import type { ControllerContext } from "../controller/context.ts";
import { registerGauge } from "../controller/gauge.ts";
import type { WorkQueue } from "../controller/work-queue.ts";
import { hasCode, isTransient } from "../kube/errors.ts";
import { type Address, Backlog, type Batch, copyOf, WRITES_PER_SECOND, withBatch } from "./backlog.ts";
import { briefOfHistory } from "./brief.ts";
import { detached, historyKeyOf, noteOf } from "./notes.ts";
import { type Allowance, HistoryStore } from "./store.ts";

/** How long a post-mortem waits for one read of its workload's history. Its own write goes to the same server. */
const PATIENCE = 5 * SECOND;
const SWEEP_EVERY = MINUTE;
/** A new leader may see a run end that the last one has already counted. */
const HANDOVER = 5 * SECOND;

/** Keeps each workload's history, in batches. It is a convenience, so nothing waits for it and no failure leaves it. */
export class Historian implements HistoryKeeper {
  readonly #cluster: ClusterCache;
  readonly #store: HistoryStore;
  readonly #queue: WorkQueue;
  readonly #writes: Counter<"outcome">;
  /** Each batch's history as it will be written, and how many of the batch's runs have been added to that so far. */
  readonly #previews = new LRUCache<Batch, { history: History; runs: number }>({ max: 100 });
  readonly #listeners: ((remembered: Remembered) => void)[] = [];
  #backlog = new Backlog();
  #termBegan = 0;
  #restUntil = 0;

  constructor(
    private readonly context: ControllerContext,
    allowance: Allowance,
  ) {
    this.#cluster = context.shared(clusterCache);
    this.#store = new HistoryStore(context, allowance);
    this.#queue = context.queue("history", (key) => (key === "expiry" ? this.#expire() : this.#writeNext()), {
      concurrency: 1,
    });

    registerGauge(
      context.metrics,
      "taskwarden_history_bytes",
      "What the stored histories count for in the post-mortems' budget.",
      () => this.#store.usage.bytes,
    );
    this.#writes = new Counter({
      name: "taskwarden_history_updates_total",
      help: "Batches of news for a workload's history, by what became of them: written, skipped or dropped.",
      labelNames: ["outcome"],
      registers: [context.metrics],
    });
    for (const outcome of ["written", "skipped", "dropped"]) this.#writes.inc({ outcome }, 0);
    context.onLeading(() => {
      this.#termBegan = context.clock.now();
      this.#backlog = new Backlog();
      this.#queue.add("expiry");
      const { trouble } = this.#store;
      if (trouble)
        context.log.warn(
          { why: messageOf(trouble) },
          "history and backtest are off until the WorkloadHistory CRD can be read",
        );
    });
    context.onStopping(async () => {
      while (context.isLeading() && this.#backlog.next) await this.#write(this.#backlog.next).catch(() => sleep(100));
    });
  }

  /** Calls back with every run that is noted, even where no history is kept. The same run may come more than once. */
  subscribe(listener: (remembered: Remembered) => void): void {
    this.#listeners.push(listener);
  }

  read(namespace: string, workload: string): Promise<History | undefined> {
    const batch = this.#backlog.find({ namespace, workload });
    return batch ? this.#preview(batch) : this.#store.read({ namespace, workload });
  }

  noteRun(remembered: Remembered, whole?: Pod): void {
    try {
      this.#noteRun(remembered, whole);
      for (const listener of this.#listeners) listener(remembered);
    } catch (error) {
      this.context.log.warn(
        { pod: remembered.attempt.pod, error: messageOf(error) },
        "cannot add a run to its history",
      );
    }
  }

  #noteRun(remembered: Remembered, whole: Pod | undefined): void {
    const { attempt, isRecalled } = remembered;
    const address = this.#addressOf(remembered);
    if (!address) return;
    const { pods, nodes } = this.#cluster;
    const cached = remembered.pod ?? pods.get({ namespace: attempt.namespace, name: attempt.pod ?? "" });
    const pod = cached?.metadata?.uid === attempt.podUID ? cached : undefined;
    const run = noteOf(attempt, { pod, whole, node: nodes.get(pod?.spec?.nodeName ?? "") });
    const finishedAt = parseTime(run?.finishedAt) ?? 0;
    if (!run || finishedAt + address.keep <= this.context.clock.now()) return;
    this.#add(address, {
      run: isRecalled ? run : { ...detached(run), isSurelyNew: finishedAt > this.#termBegan + HANDOVER },
    });
  }

  noteWait(remembered: Pick<Remembered, "attempt" | "keep">, wait: RecordedWait): void {
    const address = this.#addressOf(remembered);
    if (address) this.#add(address, { wait });
  }

  async briefOn(remembered: Remembered): Promise<HistoryBrief | undefined> {
    const address = this.#addressOf(remembered);
    if (!address || address.workload === NO_WORKLOAD) return undefined;
    const batch = this.#backlog.find(address);
    const brief = batch && this.#preview(batch).then((history) => briefOfHistory(history));
    return Promise.race([brief?.catch(() => undefined), sleep(PATIENCE, undefined, { ref: false })]);
  }

  /** The history as it will be. Each run is added once, so a storm of failures costs no more than its size. */
  async #preview(batch: Batch): Promise<History> {
    const stored = this.#previews.has(batch) ? undefined : await this.#store.read(batch);
    const { history: before = stored, runs = 0 } = this.#previews.get(batch) ?? {};
    const history = withBatch(before, { ...batch, runs: batch.runs.slice(runs) }, this.context.clock.now());
    this.#previews.set(batch, { history, runs: batch.runs.length });
    return history;
  }

  #addressOf({ attempt, keep = DEFAULT_KEEP_HISTORY }: Pick<Remembered, "attempt" | "keep">): Address | undefined {
    const address = {
      namespace: attempt.namespace,
      workload: historyKeyOf(attempt),
      owner: attempt.owner,
      keep: parseDuration(keep),
    };
    return address.keep > 0 && !this.#store.trouble ? address : undefined;
  }

  #add(address: Address, news: Parameters<Backlog["add"]>[1]): void {
    if (!this.#backlog.add(address, news, this.context.clock.now())) this.#writes.inc({ outcome: "dropped" });
    this.#queue.addBy("write", this.#nextTurn() ?? Infinity);
  }

  #nextTurn(): number | undefined {
    const { next } = this.#backlog;
    return next && Math.max(next.dueAt, this.#restUntil);
  }

  async #writeNext(): Promise<number | undefined> {
    const { next } = this.#backlog;
    if (next && this.context.clock.now() >= (this.#nextTurn() ?? Infinity)) await this.#write(next);
    return this.#nextTurn();
  }

  async #write(unwritten: Batch): Promise<void> {
    const { clock, log } = this.context;
    const [backlog, batch, began] = [this.#backlog, copyOf(unwritten), clock.now()];
    try {
      const wasWritten = await this.#store.update(batch, (history) => withBatch(history, batch, clock.now()));
      if (wasWritten) this.#restUntil = began + SECOND / WRITES_PER_SECOND;
      this.#writes.inc({ outcome: wasWritten ? "written" : "skipped" });
    } catch (error) {
      if (isTransient(error) || hasCode(error, 409)) {
        // The write may have gone through, so its runs may have been counted.
        if (!hasCode(error, 409)) for (const run of batch.runs) run.isSurelyNew = false;
        this.#restUntil = clock.now() + SECOND;
        backlog.sendToBack(batch);
        throw error;
      }
      // Trying again would not help, as when the namespace is being deleted, so the batch is dropped.
      log.debug(
        { namespace: batch.namespace, workload: batch.workload, error: messageOf(error) },
        "cannot write a history",
      );
      this.#writes.inc({ outcome: "dropped" });
    }
    backlog.settle(batch, clock.now());
  }

  async #expire(): Promise<number> {
    const { clock } = this.context;
    await this.#store.remove(this.#store.usage.expired(clock.now()));
    return clock.now() + SWEEP_EVERY;
  }
}
