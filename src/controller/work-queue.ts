import { MINUTE } from "../api/time.ts";
import { backoff } from "../kube/backoff.ts";
import type { Clock } from "./clock.ts";
import { KeyTimers } from "./key-timers.ts";

/** Returns when to be called again even if nothing changes. Throwing retries with back-off. */
export type Reconcile = (key: string) => Promise<number | undefined>;

/** `low` is for bulk work, such as starting new tasks, which must not delay a verdict. */
export type Priority = "normal" | "low";

export interface WorkQueueOptions {
  clock: Clock;
  concurrency: number;
  onError(key: string, error: unknown, failures: number): void;
}

/** Runs each key at most once at a time, and once more if it was added meanwhile. It starts paused. */
export class WorkQueue {
  readonly #ready: Record<Priority, Set<string>> = { normal: new Set(), low: new Set() };
  readonly #running = new Map<string, { since: number; priority: Priority; again?: Priority; dueAt: number }>();
  readonly #timers: KeyTimers;
  readonly #failures = new Map<string, number>();
  #cursors: Partial<Record<Priority, Iterator<string> | undefined>> = {};
  #whenIdle: (() => void)[] = [];
  #paused = true;
  #scheduled = false;

  constructor(
    private readonly reconcile: Reconcile,
    private readonly options: WorkQueueOptions,
  ) {
    this.#timers = new KeyTimers(options.clock, (key) => this.add(key));
  }

  get depth(): number {
    return this.#ready.normal.size + this.#ready.low.size;
  }

  /** How long the oldest unfinished reconcile has taken so far. */
  get longestRunning(): number {
    const [oldest] = this.#running.values();
    return oldest ? this.options.clock.now() - oldest.since : 0;
  }

  add(key: string, priority: Priority = "normal"): void {
    const running = this.#running.get(key);
    if (running) {
      if (running.again !== "normal") running.again = priority;
      return;
    }
    if (priority === "normal") this.#ready.low.delete(key);
    if (!this.#ready.normal.has(key)) this.#ready[priority].add(key);
    this.#schedule();
  }

  /** Runs the key at `time`, unless something else runs it sooner. For changes that are likely to be overtaken. */
  addBy(key: string, time: number): void {
    const running = this.#running.get(key);
    if (running) running.dueAt = Math.min(running.dueAt, time);
    else this.#timers.setBy(key, time);
  }

  /** For a key with nothing left to reconcile. A standby never drains its queues, so they would only grow. */
  forget(key: string): void {
    for (const keys of Object.values(this.#ready)) keys.delete(key);
    this.#timers.cancel(key);
    this.#failures.delete(key);
  }

  resume(): void {
    this.#paused = false;
    this.#schedule();
  }

  /** Starts nothing more, though keys still collect. Resolves when all that was running has finished. */
  pause(): Promise<void> {
    this.#paused = true;
    this.#cursors = {};
    return this.#running.size === 0 ? Promise.resolve() : new Promise((resolve) => this.#whenIdle.push(resolve));
  }

  /** Waits for the rest of a batch of watch events, so that a reconcile sees the newest of them. */
  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    const { concurrency } = this.options;
    while (!this.#paused && this.#running.size < concurrency) {
      const priority = this.#nextPriority();
      if (!priority) return;
      void this.#run(this.#takeOldest(priority), priority);
    }
  }

  /** A fresh iterator would step over every key that was taken before, which is slow in a long queue. */
  #takeOldest(priority: Priority): string {
    const keys = this.#ready[priority];
    const cursor = this.#cursors[priority] ?? keys.values();
    const key = cursor.next().value as string;
    keys.delete(key);
    this.#cursors[priority] = keys.size > 0 ? cursor : undefined;
    return key;
  }

  /** Low-priority work gets at most half of the workers, and at least one, so neither kind starves the other. */
  #nextPriority(): Priority | undefined {
    const low = [...this.#running.values()].filter(({ priority }) => priority === "low").length;
    const lowWaits = this.#ready.low.size > 0;
    if (this.#ready.normal.size > 0 && !(lowWaits && low === 0 && this.#running.size > 0)) return "normal";
    return lowWaits && low < this.options.concurrency / 2 ? "low" : undefined;
  }

  async #run(key: string, priority: Priority): Promise<void> {
    const { clock, onError } = this.options;
    this.#running.set(key, { since: clock.now(), priority, dueAt: Infinity });
    this.#timers.cancel(key);
    let wakeAt: number | undefined;
    try {
      wakeAt = await this.reconcile(key);
      this.#failures.delete(key);
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      wakeAt = clock.now() + backoff(failures, error, { first: 100, max: MINUTE / 2 });
      onError(key, error, failures);
    }
    const { again, dueAt = Infinity } = this.#running.get(key) ?? {};
    this.#running.delete(key);
    if (again) this.add(key, again);
    else this.addBy(key, wakeAt !== undefined && wakeAt < dueAt ? wakeAt : dueAt);
    if (this.#running.size === 0) for (const resolve of this.#whenIdle.splice(0)) resolve();
    this.#schedule();
  }
}
