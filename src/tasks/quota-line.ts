import type { ResourceQuota } from "../api/kubernetes.ts";
import { MINUTE, SECOND } from "../api/time.ts";
import type { Clock } from "../controller/clock.ts";
import { parseQuotaRefusal } from "../diagnosis/diagnose-refusal.ts";
import { backoff } from "../kube/backoff.ts";
import type { QuotaShortage, Refusal } from "../pods/evidence.ts";
import { applies, type Demand, neverFits, shortageIn, type Usage } from "./quota-fit.ts";

export type Turn = { type: "go" } | { type: "queued" } | { type: "blocked"; refusal: Refusal };

export interface QuotaLineOptions {
  clock: Clock;
  /** Uncached: the cache lags behind the pod that was created a moment ago. */
  readQuotas(): Promise<readonly ResourceQuota[]>;
  wake(key: string, turn: Turn["type"]): void;
}

/** The line stands still for this many of a task's pauses, 1.5 s in all. Then the fault may well be the task's own. */
const SETBACKS_WAITED_FOR = 4;
/** For this long after a turn, news from the watch may be older than the pod that was created in it. */
const WATCH_LAG = 5 * SECOND;

interface Place {
  key: string;
  createdAt: number;
  demand: Demand;
  /** What the API server said that the pod needs, by quota. It outranks our estimate. */
  charged: Map<string, Usage>;
  /** How often it has had its turn in vain. */
  setbacks: number;
  notBefore: number;
  /** Why it cannot go now. */
  blockedBy?: Refusal | undefined;
}

/**
 * The tasks of one namespace that wait to create a pod under its quotas. One at a time, the oldest that fits goes, so a
 * large task never holds up those that could run. It lives in memory only: each task rejoins when it is reconciled.
 */
export class QuotaLine {
  readonly #places = new Map<string, Place>();
  /** Only a quota that has really refused a pod is trusted to refuse the next. */
  readonly #proven = new Set<string>();
  #holder: string | undefined;
  #lastTurnEnded = -Infinity;
  #changed = false;
  #advancing = false;
  #cancelTimer: (() => void) | undefined;

  constructor(private readonly options: QuotaLineOptions) {}

  get size(): number {
    return this.#places.size;
  }

  /** After `go`, the caller must call `refused`, `failed` or `leave`. After anything else, it is woken when that changes. */
  request(key: string, createdAt: number, demand: Demand): Turn {
    const place = this.#places.get(key);
    if (this.#holder === key) return { type: "go" };
    if (place) return place.blockedBy ? { type: "blocked", refusal: place.blockedBy } : { type: "queued" };
    this.#places.set(key, { key, createdAt, demand, charged: new Map(), setbacks: 0, notBefore: 0 });
    if (this.#places.size > 1) {
      this.#advance();
      return { type: "queued" };
    }
    this.#holder = key;
    return { type: "go" };
  }

  /** The API server refused the pod for a quota. The task keeps its place. */
  refused(key: string, message: string): void {
    const place = this.#places.get(key);
    if (!place) return;
    const refusal = parseQuotaRefusal(message);
    if (refusal) {
      this.#proven.add(refusal.quota);
      place.charged.set(refusal.quota, {
        ...place.demand.usage,
        ...place.charged.get(refusal.quota),
        ...refusal.requested,
      });
    }
    place.blockedBy = { code: 403, message };
    // Matters only where the quota seems to have room: it is of a kind that we cannot read, or the server's view lags.
    this.failed(key);
  }

  /** The request came to nothing, as when it collides with the quota's own update. The task keeps its place. */
  failed(key: string, error?: unknown): void {
    const place = this.#places.get(key);
    if (!place) return;
    place.notBefore = this.options.clock.now() + backoff(++place.setbacks, error, { first: 100, max: MINUTE });
    this.#endTurn(key);
  }

  leave(key: string): void {
    if (this.#places.delete(key)) this.#endTurn(key);
  }

  /** Call it with the cache's quotas when one has changed. A line that has stood still acts on them at once. */
  onQuotas(cached: readonly ResourceQuota[]): void {
    const isStill = this.#holder === undefined && !this.#advancing;
    if (isStill && this.options.clock.now() >= this.#lastTurnEnded + WATCH_LAG) this.#callNext(cached);
    else this.#advance();
  }

  #advance(): void {
    this.#changed = true;
    if (!this.#advancing) void this.#advanceWhileChanging();
  }

  #endTurn(key: string): void {
    if (this.#holder !== key) return;
    this.#holder = undefined;
    this.#lastTurnEnded = this.options.clock.now();
    this.#advance();
  }

  async #advanceWhileChanging(): Promise<void> {
    this.#advancing = true;
    while (this.#changed && this.#holder === undefined && this.#places.size > 0) {
      this.#changed = false;
      const quotas = await this.options.readQuotas();
      if (this.#holder === undefined) this.#callNext(quotas);
    }
    this.#advancing = false;
  }

  #callNext(quotas: readonly ResourceQuota[]): void {
    const { clock, wake } = this.options;
    this.#cancelTimer?.();
    let retryAt = Infinity;
    // The sort is stable, so tasks of the same second go in the order in which they came.
    for (const place of [...this.#places.values()].sort((a, b) => a.createdAt - b.createdAt)) {
      const shortage = this.#shortageFor(place, quotas);
      if (shortage) {
        if (place.blockedBy) continue;
        place.blockedBy = { shortage };
        wake(place.key, "blocked");
      } else if (clock.now() < place.notBefore) {
        retryAt = Math.min(retryAt, place.notBefore);
        if (isWorthWaitingFor(place, quotas)) break;
      } else {
        this.#holder = place.key;
        wake(place.key, "go");
        return;
      }
    }
    if (retryAt < Infinity) this.#cancelTimer = clock.at(retryAt, () => this.#advance());
  }

  #shortageFor({ demand, charged }: Place, quotas: readonly ResourceQuota[]): QuotaShortage | undefined {
    for (const quota of quotas) {
      const name = quota.metadata?.name ?? "";
      const usage = charged.get(name) ?? (this.#proven.has(name) && applies(quota, demand) ? demand.usage : undefined);
      const shortage = usage && shortageIn(quota, usage);
      // A task is failed as too large only on the server's word.
      if (shortage && (charged.has(name) || !neverFits(shortage))) return shortage;
    }
    return undefined;
  }
}

/** A quota that we cannot read may be full for this task and not for the next. */
function isWorthWaitingFor({ setbacks, charged }: Place, quotas: readonly ResourceQuota[]): boolean {
  const isRead = (name: string): boolean => quotas.some(({ metadata }) => metadata?.name === name);
  return setbacks <= SETBACKS_WAITED_FOR && [...charged.keys()].every(isRead);
}
