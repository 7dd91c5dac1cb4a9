import { trimToOurMetadata } from "../../api/annotations.ts";
import { messageOf } from "../../api/errors.ts";
import type { ObjectName } from "../../api/kubernetes.ts";
import { MAX_POST_MORTEM_BYTES, POST_MORTEMS, type PostMortem } from "../../api/postmortem.ts";
import { formatBytes } from "../../api/quantity.ts";
import { MINUTE, SECOND } from "../../api/time.ts";
import type { ControllerContext } from "../../controller/context.ts";
import type { WorkQueue } from "../../controller/work-queue.ts";
import { ApiError } from "../../kube/errors.ts";
import type { Informer } from "../../kube/informer.ts";
import type { PostMortemMetrics } from "../metrics.ts";
import { FRESH_RECORD_BYTES, fitWithin, SMALLEST_LIMIT } from "../record/fit.ts";
import { lineOf, withRepeats } from "../record/repeats.ts";
import { seal } from "../summary.ts";
import { decide, type Entry, type Fold, type Plan } from "./decide.ts";
import { entryOf, type Ledger } from "./ledger.ts";
import { isRefusal, RecordWriter } from "./record-writer.ts";
import type { SharedBudget } from "./shared-budget.ts";

export type Placement =
  | { outcome: "stored" | "folded" }
  | { outcome: "dropped"; why: string }
  /** An earlier leader had dealt with it. */
  | { outcome: "known" };

interface Arrival {
  record: PostMortem;
  entry: Entry;
  /** A write of ours may have gone through without an answer. */
  wasTried?: boolean;
  refusedSince?: number;
  settle(placement: Placement): void;
}

interface Amendment {
  name: ObjectName;
  /** Given the size that the record may have. */
  change(record: PostMortem, limit: number): PostMortem;
  done(): void;
}

const BATCH = 64;
const WRITES_AT_ONCE = 8;
/** How long the API server may answer with errors before a record is given up. An outage has no limit. */
const GIVE_UP_AFTER = 2 * MINUTE;

/** Stores records within the budget, and removes them when their time is up. One plan is carried out at a time. */
export class Archive {
  readonly #cache: Informer<PostMortem>;
  readonly #writer: RecordWriter;
  readonly #queue: WorkQueue;
  readonly #arrivals = new Map<string, Map<Entry, Arrival>>();
  readonly #amendments = new Set<Amendment>();
  #lastRun = { namespace: "", at: 0 };

  constructor(
    private readonly context: ControllerContext,
    private readonly ledger: Ledger,
    private readonly budget: SharedBudget,
    private readonly metrics: PostMortemMetrics,
  ) {
    this.#writer = new RecordWriter(context, ledger);
    this.#queue = context.queue("postmortems", (namespace) => this.#reconcile(namespace), { concurrency: 1 });
    this.#cache = context.watch(POST_MORTEMS, {
      metadataOnly: true,
      optional: true,
      freshEachTerm: true,
      trim: trimToOurMetadata,
    });
    this.#cache.subscribe((current, previous) => {
      if (current) ledger.put(current);
      // A cache that has lost its rights empties itself, though nothing has gone.
      else if (previous && this.#cache.available) ledger.retire(entryOf(previous));
      if (current) this.#queue.add(current.metadata?.namespace ?? "");
    });
  }

  /** Resolves once the record is stored, folded or given up. */
  submit(composed: PostMortem): Promise<Placement> {
    const { record } = seal(fitWithin(composed, this.#writer.isOverworked ? SMALLEST_LIMIT : FRESH_RECORD_BYTES));
    const entry = entryOf(record);
    const arrivals = this.#arrivals.get(entry.namespace) ?? new Map<Entry, Arrival>();
    this.#arrivals.set(entry.namespace, arrivals);
    this.#queue.add(entry.namespace);
    return new Promise((resolve) => {
      const settle = (placement: Placement): void => {
        if (!arrivals.delete(entry)) return;
        if (arrivals.size === 0) this.#arrivals.delete(entry.namespace);
        if (!this.ledger.get(entry)) this.ledger.retire(entry);
        resolve(placement);
      };
      arrivals.set(entry, { record, entry, settle });
    });
  }

  /** Looks at the budget again, which has shrunk. */
  makeRoom(namespace: string): void {
    this.#queue.add(namespace);
  }

  amend(name: ObjectName, change: Amendment["change"]): Promise<void> {
    this.#queue.add(name.namespace ?? "");
    return new Promise((done) => this.#amendments.add({ name, change, done }));
  }

  /** For shutdown: the queues have been paused, but this one goes on until `settled`. */
  async drain(settled: Promise<unknown>): Promise<void> {
    this.#queue.resume();
    await settled;
    await this.#queue.pause();
  }

  async #reconcile(namespace: string): Promise<number | undefined> {
    const { clock } = this.context;
    // Larger batches mean fewer rewrites of the records that hold the lines and the tally.
    const pauseUntil = this.#lastRun.at + SECOND;
    if (this.#writer.isOverworked && this.#lastRun.namespace === namespace && clock.now() < pauseUntil)
      return pauseUntil;
    this.#lastRun = { namespace, at: clock.now() };
    const wakeAt = await this.#work(namespace);
    return this.#arrivals.has(namespace) ? clock.now() : wakeAt;
  }

  async #work(namespace: string): Promise<number | undefined> {
    const { ledger, budget, context } = this;
    const waiting = (): Arrival[] => [...(this.#arrivals.get(namespace)?.values() ?? [])].slice(0, BATCH);
    for (const { entry, wasTried, settle } of waiting()) {
      if (ledger.knows(entry)) settle({ outcome: wasTried ? "stored" : "known" });
      else if (!this.#cache.available) settle({ outcome: "dropped", why: messageOf(this.#cache.error) });
    }
    try {
      const batch = waiting().filter(({ entry }) => !ledger.knows(entry));
      const arriving = batch.map(({ entry }) => entry);
      const storedIn = (name: string): Entry[] => ledger.storedIn(name);
      const plan = decide({ namespace, arriving, usage: ledger.usage, storedIn, budget }, context.clock.now());
      await this.#carryOut(plan, new Map(batch.map((arrival) => [arrival.entry, arrival])));
      await this.#applyAmendments(namespace);
      return plan.wakeAt;
    } catch (error) {
      for (const arrival of error instanceof ApiError ? waiting() : []) {
        arrival.refusedSince ??= context.clock.now();
        const isHopeless = context.clock.now() - arrival.refusedSince >= GIVE_UP_AFTER;
        if (isHopeless) arrival.settle({ outcome: "dropped", why: messageOf(error) });
      }
      throw error;
    }
  }

  /** Lines are written before their records go, and room is made before it is used. */
  async #carryOut({ folds, expire, drop, store }: Plan, batch: ReadonlyMap<Entry, Arrival>): Promise<void> {
    for (const namespace of new Set(drop.map((entry) => entry.namespace))) {
      const victims = drop.filter((entry) => entry.namespace === namespace);
      await this.#writer.tally(namespace, victims);
      this.#warnOfBudget(namespace);
    }
    await inGroups(drop, (entry) => this.#dismiss(entry, batch, "dropped"));
    for (const fold of folds) if (!(await this.#fold(fold, batch))) return this.#queue.add(fold.into.namespace);
    await inGroups(expire, async (entry) => {
      if (await this.#writer.remove(entry)) this.metrics.removed.inc({ cause: "expired" });
    });
    await inGroups(
      store.flatMap((entry) => batch.get(entry) ?? []),
      (arrival) => this.#store(arrival),
    );
  }

  /** False if the record that was to hold the lines has gone, so that the plan no longer stands. */
  async #fold({ into, repeats, inheritFrom, limit }: Fold, batch: ReadonlyMap<Entry, Arrival>): Promise<boolean> {
    const additions = repeats.map((entry) => ({ count: 1, lines: [lineOf(entry)] }));
    for (const entry of [...repeats, ...inheritFrom]) additions.push(...(await this.#writer.repeatsOf(entry)));
    if (!(await this.#writer.rewrite(into, (record) => withRepeats(record, additions, limit)))) return false;
    await inGroups(repeats, (entry) => this.#dismiss(entry, batch, "folded"));
    return true;
  }

  async #dismiss(entry: Entry, batch: ReadonlyMap<Entry, Arrival>, outcome: "folded" | "dropped"): Promise<void> {
    const arrival = batch.get(entry);
    if (arrival) arrival.settle(outcome === "folded" ? { outcome } : { outcome, why: "the budget is full" });
    else if (await this.#writer.remove(entry)) this.metrics.removed.inc({ cause: outcome });
  }

  async #store(arrival: Arrival): Promise<void> {
    const { record, entry, wasTried, settle } = arrival;
    arrival.wasTried = true;
    try {
      const isNew = await this.#writer.create(record, entry);
      settle({ outcome: isNew || wasTried ? "stored" : "known" });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      settle({ outcome: "dropped", why: messageOf(error) });
    }
  }

  async #applyAmendments(namespace: string): Promise<void> {
    const { ledger, budget } = this;
    for (const amendment of [...this.#amendments].filter(({ name }) => name.namespace === namespace)) {
      const entry = ledger.get(amendment.name);
      const room = Math.min(budget.total - ledger.totalBytes, budget.perNamespace - (ledger.usage.get(namespace) ?? 0));
      const limit = Math.min(MAX_POST_MORTEM_BYTES, Math.max(SMALLEST_LIMIT, (entry?.bytes ?? 0) + room));
      try {
        if (entry) await this.#writer.rewrite(entry, (record) => amendment.change(record, limit));
      } catch (error) {
        if (!isRefusal(error)) throw error;
        this.context.log.warn({ ...amendment.name, error: messageOf(error) }, "cannot amend a post-mortem");
      }
      this.#amendments.delete(amendment);
      amendment.done();
    }
  }

  /** The same words each time, so that a storm makes one Event. */
  #warnOfBudget(name: string): void {
    const limits = `${formatBytes(this.budget.perNamespace)} for a namespace, ${formatBytes(this.budget.whole.total)} in all`;
    void this.context.events.record(
      { apiVersion: "v1", kind: "Namespace", metadata: { name, namespace: name } },
      {
        type: "Warning",
        reason: "PostMortemBudgetFull",
        message: `The oldest post-mortems here are being dropped to stay within the budget (${limits}).`,
      },
    );
  }
}

/** Nothing is still under way when this rejects. */
async function inGroups<T>(items: readonly T[], act: (item: T) => Promise<void>): Promise<void> {
  for (let at = 0; at < items.length; at += WRITES_AT_ONCE) {
    const results = await Promise.allSettled(items.slice(at, at + WRITES_AT_ONCE).map(act));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}
