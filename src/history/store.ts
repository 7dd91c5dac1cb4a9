import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { trimToOurMetadata } from "../api/annotations.ts";
import { HISTORIES, type History, type WorkloadHistory } from "../api/history.ts";
import { asStored } from "../api/json.ts";
import { type KubeObject, toKey } from "../api/kubernetes.ts";
import { formatTime } from "../api/time.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { Informer } from "../kube/informer.ts";
import { historyNameFor, openHistory, sizeOf, toObject } from "./stored.ts";
import { Usage } from "./usage.ts";

/** The part of the post-mortems' budget that histories live in. */
export interface Allowance {
  /** The most bytes that they may take now. */
  limit(): number;
  /** Told of what they take, so that post-mortems can make room. */
  use(bytes: number, namespace: string): void;
}

export interface HistoryName {
  namespace: string;
  workload: string;
}

const CACHED = 200;

/** Reads and writes histories within their allowance. It watches only their metadata. */
export class HistoryStore {
  readonly usage = new Usage();
  readonly #cache: Informer<WorkloadHistory>;
  /** The latest that we wrote or read, so that a busy workload costs no read. */
  readonly #wholes = new LRUCache<string, WorkloadHistory>({ max: CACHED });

  constructor(
    private readonly context: ControllerContext,
    private readonly allowance: Allowance,
  ) {
    this.#cache = context.watch(HISTORIES, {
      metadataOnly: true,
      optional: true,
      freshEachTerm: true,
      trim: trimToOurMetadata,
    });
    this.#cache.subscribe((current, previous) => {
      if (current) this.usage.put(current);
      else if (previous) this.usage.remove(previous);
      allowance.use(this.usage.bytes, (current ?? previous)?.metadata?.namespace ?? "");
    });
  }

  /** Why histories cannot be kept, if they cannot. */
  get trouble(): unknown {
    return this.#cache.available ? undefined : (this.#cache.error ?? "it has not been listed");
  }

  /** Undefined if there is none that this release can read. */
  async read(name: HistoryName): Promise<History | undefined> {
    const stored = await this.#find(name);
    const opened = stored && openHistory(stored);
    return opened?.state === "sound" ? opened.history : undefined;
  }

  /** `change` gets nothing for a history that is to be begun. True if something was written. Throws on a conflict. */
  async update(name: HistoryName, change: (history: History | undefined) => History): Promise<boolean> {
    const { client, clock, log, events } = this.context;
    const stored = await this.#find(name);
    const opened = stored && openHistory(stored);
    if (opened?.state === "later") return false;
    const before = opened?.state === "sound" ? opened.history : undefined;
    const history = asStored(change(before));
    if (isDeepStrictEqual(history, before)) return false;

    const object = toObject(name.namespace, history, formatTime(clock.now()), stored);
    const victims = this.usage.victimsFor(keyFor(name), sizeOf(object).bytes, this.allowance.limit());
    if (!victims) return false;
    await this.remove(victims);
    this.#wholes.delete(keyFor(name));
    const written = await (stored ? client.replace(HISTORIES, object) : client.create(HISTORIES, object));
    this.#wholes.set(keyFor(name), written);
    this.usage.put(written);
    this.allowance.use(this.usage.bytes, name.namespace);
    if (opened?.state === "damaged") {
      log.warn({ ...name, why: opened.why }, "began a damaged history afresh");
      const message = `The history of ${name.workload} was damaged, and has been begun afresh (${opened.why}).`;
      void events.record(written, { type: "Warning", reason: "HistoryReset", message });
    }
    return true;
  }

  async remove(objects: readonly KubeObject[]): Promise<void> {
    for (const object of objects) {
      await this.context.client.delete(HISTORIES, object);
      this.usage.remove(object);
    }
  }

  async #find(name: HistoryName): Promise<WorkloadHistory | undefined> {
    const key = keyFor(name);
    const version = this.usage.get(key)?.object.metadata?.resourceVersion;
    if (version === undefined) return undefined;
    const cached = this.#wholes.get(key);
    if (cached?.metadata?.resourceVersion === version) return cached;
    const found = await this.context.client.find(HISTORIES, {
      namespace: name.namespace,
      name: historyNameFor(name.workload),
    });
    if (found) this.#wholes.set(key, found);
    return found;
  }
}

function keyFor({ namespace, workload }: HistoryName): string {
  return toKey({ namespace, name: historyNameFor(workload) });
}
