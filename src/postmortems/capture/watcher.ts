import { LRUCache } from "lru-cache";
import type { Diagnosis } from "../../api/diagnosis.ts";
import { keyOf, type Pod } from "../../api/kubernetes.ts";
import { MINUTE, parseTime } from "../../api/time.ts";
import type { TeamRules, Watch } from "../../controller/attempt-feed.ts";
import { type ClusterCache, clusterCache } from "../../controller/cluster-cache.ts";
import type { ControllerContext } from "../../controller/context.ts";
import { conditionOf } from "../../pods/state.ts";
import { Capture, type CaptureTools, isStandIn } from "./capture.ts";
import type { FoundError } from "./found-error.ts";
import { LogReader } from "./log-reader.ts";
import { RunningLogs } from "./running-logs.ts";
import { DISRUPTION_EVENTS, hasJustFailed, isDisrupted } from "./signs.ts";

/** How long a capture waits to be claimed after its pod's last change, and after its pod has gone. */
const UNCLAIMED_FOR = 10 * MINUTE;
const UNCLAIMED_ONCE_GONE = 2 * MINUTE;
const MAX_UNCLAIMED = 2000;

const uidOf = (pod: Pod): string => pod.metadata?.uid ?? "";

/** Starts a capture at the first sign that a pod is failing, and keeps it up to date until a record claims it. */
export class Watcher {
  readonly #cluster: ClusterCache;
  readonly #tools: CaptureTools;
  /** The cached pods that would deserve a record. Each new version of a pod has to be noticed afresh. */
  readonly #noticed = new WeakMap<Pod, Watch>();
  readonly #runningLogs: RunningLogs;
  readonly #captures = new Map<string, Capture>();
  /** The way to cancel each unclaimed capture's expiry. When there are too many, the least recently changed goes. */
  readonly #unclaimed = new LRUCache<string, () => void>({
    max: MAX_UNCLAIMED,
    dispose: (cancelExpiry, uid, reason) => {
      cancelExpiry();
      if (reason === "evict") this.#discard(uid);
    },
  });

  constructor(
    private readonly context: ControllerContext,
    storeLogs: boolean,
    private readonly isRecorded: (pod: Pod) => boolean,
  ) {
    this.#cluster = context.shared(clusterCache);
    const { pods, events, nodes } = this.#cluster;
    this.#runningLogs = new RunningLogs(context);
    this.#tools = {
      runningLogs: this.#runningLogs,
      reader: new LogReader(context.client),
      memory: { held: 0 },
      storeLogs,
      isReplaced: (pod) => uidOf(pods.get(keyOf(pod)) ?? pod) !== uidOf(pod),
      isOnLostNode: ({ spec }) => conditionOf(nodes.get(spec?.nodeName ?? "") ?? {}, "Ready")?.status === "Unknown",
    };
    pods.subscribe((pod, previous) => {
      if (pod && this.#captures.has(uidOf(pod))) this.#examine(pod);
      if (!pod && previous && this.#unclaimed.has(uidOf(previous))) this.#expireIn(previous, UNCLAIMED_ONCE_GONE);
    });
    events.subscribe((event) => {
      if (!event || !DISRUPTION_EVENTS.has(event.reason ?? "")) return;
      const { namespace, name = "" } = event.involvedObject;
      const pod = pods.get({ namespace, name });
      if (pod && (this.#noticed.has(pod) || this.#captures.has(uidOf(pod)))) this.#examine(pod);
    });
    context.onLeading(() => {
      for (const pod of pods.list()) if (this.#noticed.has(pod)) this.#examine(pod);
    });
  }

  notice(pod: Pod, watch: Watch): void {
    this.#noticed.set(pod, watch);
    if (!this.#captures.has(uidOf(pod))) this.#examine(pod);
  }

  /** The pod has gone, and nothing of it was captured. */
  hasMissed(pod: Pod): boolean {
    const isThere = isStandIn(pod) || this.#cluster.pods.get(keyOf(pod))?.metadata?.uid === uidOf(pod);
    return !isThere && !this.#captures.has(uidOf(pod));
  }

  /** The pod's capture, begun now if need be. It stays until it is released. */
  claim(pod: Pod, rules?: TeamRules): Capture {
    this.#unclaimed.delete(uidOf(pod));
    return this.#open(pod, rules);
  }

  /** Unlike a claim, this leaves the capture to expire if no record is asked for. */
  async findError(pod: Pod, diagnosis: Diagnosis, rules: TeamRules): Promise<FoundError> {
    if (!this.#captures.has(uidOf(pod))) this.#expireIn(pod, UNCLAIMED_ONCE_GONE);
    const finding = await this.#open(pod, rules).findError(diagnosis);
    if (this.#unclaimed.has(uidOf(pod)) && this.isRecorded(pod)) this.release(pod);
    return finding;
  }

  #open(pod: Pod, rules: TeamRules): Capture {
    const uid = uidOf(pod);
    const capture = this.#captures.get(uid) ?? new Capture(pod, this.#tools, rules);
    this.#captures.set(uid, capture);
    const cached = this.#cluster.pods.get(keyOf(pod));
    const latest = cached && uidOf(cached) === uid ? cached : isStandIn(pod) ? capture.pod : pod;
    capture.observe(latest, this.#isDisrupted(latest));
    return capture;
  }

  release(pod: Pod): void {
    this.#unclaimed.delete(uidOf(pod));
    this.#discard(uidOf(pod));
  }

  /** Stops waiting for last words. */
  hurry(): void {
    for (const capture of this.#captures.values()) capture.hurry();
  }

  #isDisrupted(pod: Pod): boolean {
    return isDisrupted(pod, this.#cluster.eventsAbout(pod), this.context.clock.now());
  }

  #examine(pod: Pod): void {
    if (!this.context.isLeading()) return;
    const uid = uidOf(pod);
    const now = this.context.clock.now();
    const disrupted = this.#isDisrupted(pod);
    const known = this.#captures.get(uid);
    const watch = this.#noticed.get(pod);
    if (watch?.followsLog && this.#tools.storeLogs) this.#runningLogs.follow(pod);
    if (!known && (!(disrupted || hasJustFailed(pod, now)) || this.isRecorded(pod))) return;
    const capture = known ?? new Capture(pod, this.#tools, watch?.rulesFor(pod));
    this.#captures.set(uid, capture);
    capture.observe(pod, disrupted);
    if (known && !this.#unclaimed.has(uid)) return;
    const grace = Math.max(0, (parseTime(pod.metadata?.deletionTimestamp) ?? now) - now);
    this.#expireIn(pod, grace + UNCLAIMED_FOR);
  }

  #discard(uid: string): void {
    this.#captures.get(uid)?.discard();
    this.#captures.delete(uid);
  }

  #expireIn(pod: Pod, delay: number): void {
    const { clock } = this.context;
    this.#unclaimed.set(
      uidOf(pod),
      clock.at(clock.now() + delay, () => this.release(pod)),
    );
  }
}
