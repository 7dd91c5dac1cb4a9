import { type Diagnosis, subjectOf } from "../api/diagnosis.ts";
import { type Event, keyOf, type Pod } from "../api/kubernetes.ts";
import { statusesOf } from "../api/pod.ts";
import type { PodRules } from "../api/policy.ts";
import { formatTime } from "../api/time.ts";
import type { AttemptFeed, Watch } from "../controller/attempt-feed.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { ProblemFeed, ProblemPublisher } from "../controller/problem-feed.ts";
import type { Priority, WorkQueue } from "../controller/work-queue.ts";
import { isPullWait } from "../pods/images.ts";
import { isFinished, trueCondition } from "../pods/state.ts";
import { type Effects, type SupervisedPod, supervisePod } from "./drive.ts";
import { eventRelay } from "./event-relay.ts";
import { Executor } from "./executor.ts";
import { type Caches, gatherFacts, ownershipOf } from "./gather.ts";
import type { Memory } from "./memory.ts";
import { Pacer } from "./pacer.ts";
import { isCondemned, isHeld, isPlainlyRunning } from "./pod-life.ts";
import type { PullStorms } from "./pull-storms.ts";
import { isRoutineToDelete } from "./report.ts";
import { publishIfStuck } from "./stuck-pods.ts";
import type { SupervisedObjects } from "./supervised-objects.ts";
import { Tries } from "./tries.ts";
import { WaitWatcher } from "./wait-watcher.ts";

export interface SupervisorOptions {
  feed: AttemptFeed;
  problems: ProblemFeed;
  /** Of failing and deleting. */
  actionsPerSecond: number;
}

/** Watches every pod, and reconciles the few that are in trouble. */
export class Supervisor {
  /** By UID. A healthy pod that has started has no entry. */
  readonly #memories = new Map<string | undefined, Memory>();
  readonly #queue: WorkQueue;
  readonly #executor: Executor;
  readonly #caches: Caches;
  readonly #feed: AttemptFeed;
  readonly #problems: ProblemPublisher;
  readonly #waits: WaitWatcher;
  readonly #watch: Watch = { rulesFor: (pod) => this.objects.governing(pod)?.rules.errors };

  constructor(
    private readonly context: ControllerContext,
    private readonly objects: SupervisedObjects,
    private readonly storms: PullStorms,
    { feed, problems, actionsPerSecond }: SupervisorOptions,
  ) {
    const { cluster, policies, jobs, statefulSets } = objects;
    const look = (pod: Pod): void => this.#look(pod);
    this.#feed = feed;
    this.#problems = problems.publisherFor("pods");
    this.#waits = new WaitWatcher(feed.history, context.client);
    this.#queue = context.queue("pods", (key) => this.#reconcile(key), { concurrency: 16 });
    const { client, log, events } = context;
    const now = (): number => context.clock.now();
    this.#executor = new Executor({
      client,
      now,
      log,
      events,
      relay: context.shared(eventRelay),
      feed,
      status: policies.status,
      pacer: new Pacer(actionsPerSecond),
      wrote: (pod, written) => this.#markOutdated(pod, written),
      wake: (pod) => this.#queue.add(keyOf(pod)),
    });
    const tries = new Tries(cluster.pods, now, look);
    this.#caches = {
      evidence: cluster.evidence,
      jobOf: (pod) => objects.jobOf(pod),
      podsOf: (job) => objects.podsOf(job),
      statefulSetOf: (pod) => objects.statefulSetOf(pod),
      policiesIn: policies.inNamespace,
      arePoliciesStale: policies.isStale,
      isTerminating: (namespace) => objects.isTerminating(namespace),
      writableAt: (pod) => tries.writableAt(pod),
      pullsPausedUntil: (pod, diagnosis) => this.#notePull(pod, diagnosis),
    };

    cluster.pods.subscribe((pod, previous) => {
      if (pod) look(pod);
      else if (previous) this.#onDeleted(previous);
    });
    cluster.onSurroundingsChange(look);
    jobs.subscribe((job, previous) => {
      if (!previous) objects.podsOf(job).forEach(look);
    });
    statefulSets.subscribe((set, previous) => {
      if (set?.metadata?.generation !== previous?.metadata?.generation) objects.podsOf(set).forEach(look);
    });
    cluster.volumes.subscribe((volume, previous) => {
      const { namespace, name } = (previous ?? volume)?.spec?.claimRef ?? {};
      cluster.podsUsingClaim(`${namespace}/${name}`).forEach(look);
    });
    policies.onChange((namespace) => this.#sweep(namespace));
    context.onLeading(() => {
      this.#memories.clear();
      this.#waits.forgetAll();
      this.#sweep(undefined);
    });
  }

  #sweep(namespace: string | undefined): void {
    if (!this.context.isLeading()) return;
    for (const pod of this.objects.podsIn(namespace)) {
      // A storm that is already under way must be seen whole before its first pod is judged.
      if (isPullFailing(pod)) gatherFacts(this.#caches, this.#subjectOf(pod), this.context.clock.now());
      this.#look(pod, isFinished(pod) ? "low" : "normal");
    }
  }

  /** Runs for every change of every pod, so it must be cheap for a healthy one. */
  #look(pod: Pod, priority?: Priority): void {
    if (!this.context.isLeading()) return;
    const rules = this.objects.governing(pod)?.rules;
    if (rules && !this.#isRoutineDeletion(pod)) this.#feed.keeper.notice(pod, this.#watch);
    if (this.#deservesALook(pod, rules)) this.#queue.add(keyOf(pod), priority);
  }

  #deservesALook(pod: Pod, rules: PodRules | undefined): boolean {
    if (isHeld(pod) || this.#memories.has(pod.metadata?.uid) || isCondemned(pod)) return true;
    if (!rules) return false;
    if (isPlainlyRunning(pod)) return rules.holdFrom === "Start" && pod.spec?.restartPolicy !== "Always";
    return (
      pod.status?.phase !== "Succeeded" ||
      this.#mayHaveBeenStopped(pod) ||
      (rules.keep?.succeededPod ?? "forever") !== "forever"
    );
  }

  /** A command that traps SIGTERM exits 0 when the kubelet stops it, and its pod then says that it succeeded. */
  #mayHaveBeenStopped(pod: Pod): boolean {
    if (pod.metadata?.deletionTimestamp) return false;
    const isStop = ({ reason = "" }: Event): boolean => ["Evicted", "Preempting", "Unhealthy"].includes(reason);
    return trueCondition(pod, "DisruptionTarget") !== undefined || this.objects.cluster.eventsAbout(pod).some(isStop);
  }

  #isRoutineDeletion(pod: Pod): boolean {
    if (!pod.metadata?.deletionTimestamp) return false;
    const ownership = ownershipOf(pod, this.objects.jobOf(pod));
    return this.objects.isTerminating(pod.metadata.namespace) || isRoutineToDelete({ pod, ...ownership });
  }

  /** An owner can delete a failed pod before its turn in the queue comes, so its last state is judged here. */
  #onDeleted(last: Pod): void {
    const { context } = this;
    const memory = this.#memories.get(last.metadata?.uid);
    this.#memories.delete(last.metadata?.uid);
    if (!context.isLeading()) return;
    this.#waits.seeGone(last, context.clock.now());
    this.#problems.clear(subjectOf("Pod", last), "gone");
    // Running its key once more cancels the timer that the pod has left in the queue.
    if (memory) this.#queue.add(keyOf(last));
    if (last.status?.phase === "Succeeded" || memory?.isRecorded || !this.objects.governing(last)) return;
    const now = context.clock.now();
    const pod = { ...last, metadata: { deletionTimestamp: formatTime(now), ...last.metadata } };
    this.#supervise({ pod, isGone: true, memory: memory ?? {}, keep: () => {} }).catch((error: unknown) => {
      context.log.warn({ pod: keyOf(pod), error: String(error) }, "cannot report on a deleted pod");
    });
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const { pods } = this.objects.cluster;
    const pod = pods.get(key);
    if (!pod || pods.isOutdated(pod)) return undefined;
    return this.#supervise(this.#subjectOf(pod));
  }

  #supervise(subject: SupervisedPod): Promise<number> {
    const now = (): number => this.context.clock.now();
    const effects: Effects = {
      apply: (step, facts) => this.#executor.apply(step, facts),
      watch: (facts) => Math.min(this.#waits.see(facts, now()), publishIfStuck(this.#problems, facts, now())),
    };
    return supervisePod(subject, this.#caches, effects, now);
  }

  #subjectOf(pod: Pod): SupervisedPod {
    const { uid } = pod.metadata ?? {};
    const keep = (memory: Memory | undefined): void => {
      // The pod can go while a step is under way, and nothing would then remove its entry.
      const isThere = this.objects.cluster.pods.get(keyOf(pod))?.metadata?.uid === uid;
      if (memory && isThere) this.#memories.set(uid, memory);
      else this.#memories.delete(uid);
    };
    return { pod, isGone: false, memory: this.#memories.get(uid) ?? {}, keep };
  }

  /** `pod` may have been read past the cache, so the cache's own copy is found by its version. */
  #markOutdated(pod: Pod, written: Pod | undefined): void {
    const { pods } = this.objects.cluster;
    const cached = pods.get(keyOf(pod));
    if (cached && cached.metadata?.resourceVersion === pod.metadata?.resourceVersion)
      pods.markOutdated(cached, written);
  }

  /** Counts a failed pull towards its registry's storm, and returns until when such pulls are waited for. */
  #notePull(pod: Pod, diagnosis: Diagnosis): number {
    const { clock, events, log } = this.context;
    const message = this.storms.note(pod, diagnosis, clock.now());
    const policy = message && this.objects.governing(pod)?.policy;
    if (policy) {
      log.warn(message);
      void events.record(policy, { type: "Warning", reason: "PullsPaused", message });
      this.objects.policies.status.recount(undefined);
    }
    return this.storms.pausedUntil(pod, diagnosis);
  }
}

function isPullFailing({ status }: Pod): boolean {
  if (status?.phase !== "Pending") return false;
  return statusesOf({ status }).some(({ state }) => isPullWait(state?.waiting?.reason ?? ""));
}
