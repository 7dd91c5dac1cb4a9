import { setTimeout as sleep } from "node:timers/promises";
import { keyOf, type Pod } from "../../api/kubernetes.ts";
import { containerStatusOf } from "../../api/pod.ts";
import { MINUTE, SECOND } from "../../api/time.ts";
import { type ClusterCache, clusterCache } from "../../controller/cluster-cache.ts";
import type { ControllerContext } from "../../controller/context.ts";
import { followLog } from "../../kube/logs.ts";
import { mainContainerOf } from "../../pods/state.ts";
import type { Reading } from "./log-reader.ts";
import { LogTail, TAIL_LINES } from "./log-tail.ts";

interface Followed {
  container: string;
  tail: LogTail;
  /** Undefined until the pod has run for a moment. True if the log was followed to its end. */
  done?: Promise<boolean>;
  stop?: AbortController;
}

/** Most tasks that end sooner could not have filled a log, and cost no stream. */
const FOLLOW_AFTER = SECOND;
const MOST_FOLLOWED = 64;
const KEPT_BYTES = 32 * 1024;
/** Each byte passes through the API server, so a pod that prints more than this is left alone. */
const MOST_BYTES = 64 * 2 ** 20;
const LAST_WORDS = 5 * SECOND;
/** How long what was followed waits for a record to take it. */
const KEPT_FOR = 2 * MINUTE;

/** A node serves only a log's current file, which is empty just after a rotation. This keeps what came before. */
export class RunningLogs {
  readonly #pods: ClusterCache["pods"];
  /** By the pod's UID. */
  readonly #followed = new Map<string | undefined, Followed>();
  #streams = 0;

  constructor(private readonly context: ControllerContext) {
    this.#pods = context.shared(clusterCache).pods;
    this.#pods.subscribe((pod, previous) => {
      const uid = previous?.metadata?.uid;
      if (!this.#followed.has(uid)) return;
      const isSame = pod?.metadata?.uid === uid;
      if (isSame && pod?.status?.phase === "Succeeded") this.#forget(uid);
      else if (!isSame || pod?.status?.phase === "Failed") this.#after(KEPT_FOR, () => this.#forget(uid));
    });
  }

  /** It is safe to repeat. */
  follow(pod: Pod): void {
    const uid = pod.metadata?.uid;
    if (pod.status?.phase !== "Running" || this.#followed.has(uid) || !this.context.isLeading()) return;
    const container = mainContainerOf(pod) ?? "";
    if (!containerStatusOf(pod, container)?.state?.running) return;
    const followed: Followed = { container, tail: new LogTail(KEPT_BYTES) };
    this.#followed.set(uid, followed);
    this.#after(FOLLOW_AFTER, () => {
      const latest = this.#pods.get(keyOf(pod));
      const isRunning = latest?.metadata?.uid === uid && containerStatusOf(latest ?? {}, container)?.state?.running;
      if (isRunning && this.#streams < MOST_FOLLOWED) followed.done = this.#stream(pod, followed);
      else this.#followed.delete(uid);
    });
  }

  /** `reading` is what the node has now. If it has lost lines that were followed, those are given instead. */
  async restore(pod: Pod, container: string, reading: Reading): Promise<Reading> {
    const followed = this.#followed.get(pod.metadata?.uid);
    const { text: served = "" } = reading;
    if (!followed?.done || followed.container !== container || reading.truncated) return reading;
    if (served.includes(followed.tail.read().text)) return reading;
    const isWhole = await Promise.race([followed.done, sleep(LAST_WORDS, false, { ref: false })]);
    const { text, truncated } = followed.tail.read();
    if (served.includes(text) || !text.endsWith(served)) {
      const missing =
        served.length < KEPT_BYTES ? "The node had rotated the log, so its earlier lines are lost." : undefined;
      return { ...reading, truncated: true, missing };
    }
    const missing = isWhole ? undefined : "It was not followed to its end, so the container may have said more.";
    return { text, truncated: truncated || followed.tail.linesSeen >= TAIL_LINES, missing };
  }

  async #stream(pod: Pod, followed: Followed): Promise<boolean> {
    const { container, tail } = followed;
    followed.stop = new AbortController();
    this.#streams++;
    try {
      const options = { container, tailLines: TAIL_LINES, signal: followed.stop.signal };
      for await (const chunk of followLog(this.context.client, pod, options)) {
        tail.push(chunk);
        if (tail.bytesSeen > MOST_BYTES || !this.context.isLeading()) return false;
      }
      return true;
    } catch {
      // The log is read again when the pod fails, and the record then says why that did not work.
      return false;
    } finally {
      this.#streams--;
    }
  }

  #forget(uid: string | undefined): void {
    this.#followed.get(uid)?.stop?.abort();
    this.#followed.delete(uid);
  }

  #after(delay: number, act: () => void): void {
    this.context.clock.at(this.context.clock.now() + delay, act);
  }
}
