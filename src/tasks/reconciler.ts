import { controllerOf, keyOf, nameOf, type Pod, toKey } from "../api/kubernetes.ts";
import { LOCK_LABEL, RESULT_FINALIZER, TASK_LABEL } from "../api/names.ts";
import { postMortemNameFor } from "../api/postmortem-name.ts";
import { PODS, TASKS } from "../api/resources.ts";
import { isTaskFinished, TASK_DEFAULTS, type WardenTask } from "../api/task.ts";
import type { AttemptFeed, Watch } from "../controller/attempt-feed.ts";
import { type ClusterCache, clusterCache, isReady } from "../controller/cluster-cache.ts";
import type { ControllerContext } from "../controller/context.ts";
import { readFreshSurroundings } from "../controller/fresh-surroundings.ts";
import type { WorkQueue } from "../controller/work-queue.ts";
import { METADATA_ONLY } from "../kube/client.ts";
import { ignore } from "../kube/errors.ts";
import { removePodFinalizer } from "../kube/finalizers.ts";
import type { Informer } from "../kube/informer.ts";
import { type Stopwatch, startStopwatch } from "../kube/stopwatch.ts";
import type { Lookup } from "../kube/store.ts";
import { deletionBegan, isFinished } from "../pods/state.ts";
import { Admission } from "./admission.ts";
import { type Announce, createAnnouncer, publishResultOf, recallRunOf } from "./announce.ts";
import { belongsTo, holdsResult, podNameOf } from "./build-pod.ts";
import { driveTask, type TaskEffects } from "./drive.ts";
import { ErrorWaits } from "./error-waits.ts";
import type { TaskFacts } from "./facts.ts";
import { LockCache } from "./lock-cache.ts";
import { PodCreator } from "./pod-creator.ts";
import { stopPod } from "./pod-effects.ts";
import { isUneventful, mainRunOf } from "./pod-fate.ts";
import { priorityOf } from "./priority.ts";
import { closedAttempts } from "./status.ts";
import { taskCache } from "./task-cache.ts";

/** A short task's pod changes several times within this, and only the last change is worth a pass. */
const ROUTINE_DELAY = 500;

interface Pass {
  /** How far behind the caches could be when this pass read them. */
  cacheAge: Stopwatch | undefined;
  askedForPod: boolean;
}

/** Runs WardenTasks: connects `decide` to the caches and the API server. */
export class TaskReconciler {
  readonly #cluster: ClusterCache;
  readonly #tasks: Informer<WardenTask>;
  readonly #podsOfTask: Lookup<Pod>;
  readonly #queue: WorkQueue;
  readonly #admission: Admission;
  readonly #creator: PodCreator;
  readonly #locks: LockCache;
  readonly #announce: Announce;
  readonly #errors: ErrorWaits;
  /** By the task's UID. */
  readonly #lastKnownPods = new Map<string, TaskFacts["lastKnownPod"]>();
  /** By the pod's UID. Noted as each change arrives, because a reconcile sees only the latest. */
  readonly #interruptions = new Map<string | undefined, string | undefined>();

  constructor(
    private readonly context: ControllerContext,
    private readonly feed: AttemptFeed,
  ) {
    this.#cluster = context.shared(clusterCache);
    this.#tasks = context.shared(taskCache);
    this.#podsOfTask = this.#cluster.pods.index(taskKeyOf);
    this.#queue = context.queue("tasks", (key) => this.#reconcile(key), { concurrency: 16 });
    this.#creator = new PodCreator(context, { tasks: this.#tasks, pods: this.#cluster.pods });
    this.#locks = new LockCache({ tasks: this.#tasks, pods: this.#cluster.pods }, context.clock, (key) =>
      this.#queue.add(key),
    );
    this.#announce = createAnnouncer(context, feed);
    this.#errors = new ErrorWaits(feed.keeper, context.clock);
    this.#admission = new Admission(context, this.#cluster.quotas, (key, turn) =>
      this.#queue.add(key, turn === "go" ? "normal" : "low"),
    );

    this.#tasks.subscribe((task, previous) => this.#onTask(task, previous));
    // An earlier leader may have stopped between a task's last status and the note on its records.
    context.onLeading(() => {
      for (const task of this.#tasks.list()) {
        publishResultOf(feed, task);
        recallRunOf(feed, task);
      }
    });
    const watch: Watch = { followsLog: true, rulesFor: (pod) => this.#tasks.get(taskKeyOf(pod) ?? "")?.spec.errors };
    this.#cluster.pods.subscribe((pod, previous) => {
      if (pod && holdsResult(pod)) feed.keeper.notice(pod, watch);
      else if (previous) this.#errors.forget(previous);
      this.#noteInterruption(pod, previous);
      if (!pod && previous) this.#noteDeparture(previous);
      this.#onPod(pod ?? previous, pod !== undefined && isUneventful(pod));
    });
    this.#cluster.onSurroundingsChange((pod) => {
      if (!holdsResult(pod)) return;
      feed.keeper.notice(pod, watch);
      this.#onPod(pod);
    });
  }

  #onTask(task: WardenTask | undefined, previous: WardenTask | undefined): void {
    const subject = task ?? previous;
    if (!subject) return;
    if (!task || isTaskFinished(task)) this.#lastKnownPods.delete(subject.metadata?.uid ?? "");
    if (!task) this.#admission.leave(subject.metadata?.namespace ?? "", keyOf(subject));
    if (this.#hasGone(keyOf(subject))) this.#queue.forget(keyOf(subject));
    else this.#queue.add(keyOf(subject), priorityOf(task, previous));
  }

  /** A pod that outlasts its task may still carry our finalizer, so both must have gone. */
  #hasGone(key: string): boolean {
    return !this.#tasks.get(key) && this.#podsOfTask(key).length === 0;
  }

  #noteInterruption(pod: Pod | undefined, previous: Pod | undefined): void {
    if (!pod) this.#interruptions.delete(previous?.metadata?.uid);
    if (!pod?.metadata?.deletionTimestamp || previous?.metadata?.deletionTimestamp || !holdsResult(pod)) return;
    if (!isFinished(pod) && mainRunOf(pod).exitCode === undefined)
      this.#interruptions.set(pod.metadata.uid, deletionBegan(pod));
  }

  /** Another controller may have recorded and deleted this pod a moment before the task's cache hears of it. */
  #noteDeparture(pod: Pod): void {
    const task = this.#tasks.get(taskKeyOf(pod) ?? "");
    if (!task || isTaskFinished(task) || !belongsTo(pod, task)) return;
    const { name, uid = "" } = pod.metadata ?? {};
    if (name === podNameOf(task, closedAttempts(task).length))
      this.#lastKnownPods.set(task.metadata?.uid ?? "", { name, uid });
  }

  #onPod(pod: Pod | undefined, isRoutine = false): void {
    const key = pod && taskKeyOf(pod);
    if (!key) return;
    // A task that has reported nothing has nothing to correct, and would not report this yet.
    const canWait = isRoutine && !this.#tasks.get(key)?.status?.reason;
    if (this.#hasGone(key)) this.#queue.forget(key);
    else if (canWait) this.#queue.addBy(key, this.context.clock.now() + ROUTINE_DELAY);
    else this.#queue.add(key);
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const task = this.#tasks.get(key);
    const named = this.#podsOfTask(key);
    const cacheAge = task && !isTaskFinished(task) ? this.#creator.cacheAge(task) : undefined;
    // Our own last write is on its way back, and brings another pass.
    if ((task && this.#tasks.isOutdated(task)) || named.some((pod) => this.#cluster.pods.isOutdated(pod))) return;
    for (const pod of named) if (holdsResult(pod) && !(task && belongsTo(pod, task))) await this.#releaseOrphan(pod);
    if (!task) return;

    const pods = named.filter((pod) => belongsTo(pod, task));
    const pass: Pass = { cacheAge, askedForPod: false };
    try {
      return await driveTask(this.#factsOf(task, pods), this.#effectsOn(task, pass), () => this.context.clock.now());
    } finally {
      if (!pass.askedForPod) this.#admission.leave(task.metadata?.namespace ?? "", key);
    }
  }

  async #releaseOrphan(pod: Pod): Promise<void> {
    const owner = controllerOf(pod);
    const name = { namespace: pod.metadata?.namespace, name: owner?.name ?? "" };
    // Never on the cache's word alone: a task that it merely lacks would lose its result.
    const task = owner?.kind === TASKS.kind ? await this.context.client.find(TASKS, name) : undefined;
    if (!task || !belongsTo(pod, task)) await this.#release(pod);
  }

  async #release(pod: Pod): Promise<void> {
    // Nobody applies to a pod that has succeeded, and tracking its fields' owners doubles the cost of this write.
    const options = { clearManagedFields: pod.status?.phase === "Succeeded" };
    await removePodFinalizer(this.context.client, pod, RESULT_FINALIZER, options);
    this.#cluster.pods.markOutdated(pod);
  }

  #factsOf(task: WardenTask, pods: Pod[]): TaskFacts {
    const { nodes, evidence } = this.#cluster;
    return {
      task,
      pods,
      lastKnownPod: this.#lastKnownPods.get(task.metadata?.uid ?? ""),
      interruptedAt: (pod) => this.#interruptions.get(pod.metadata?.uid),
      evidence: (pod, fields) => evidence(pod ?? task, fields),
      isNodeReady: (name) => (nodes.available ? isReady(nodes.get(name)) : undefined),
      postMortemName: postMortemNameFor,
      canReadErrors: true,
      lock: this.#locks.viewFor(task),
    };
  }

  #effectsOn(task: WardenTask, pass: Pass): TaskEffects {
    const { client } = this.context;
    const { pods } = this.#cluster;
    const { namespace, uid = "" } = task.metadata ?? {};
    return {
      createPod: async (wanted) => {
        pass.askedForPod = true;
        const result = await this.#admission.create(task, wanted, () =>
          this.#creator.create(task, wanted, pass.cacheAge),
        );
        const { name = "", uid: podUID } = result.pod?.metadata ?? {};
        if (podUID && this.#tasks.get(keyOf(task))) this.#lastKnownPods.set(uid, { name, uid: podUID });
        return result;
      },
      readPod: async (name) => {
        const pod = await client.find(PODS, { namespace, name });
        return pod && belongsTo(pod, task) ? pod : undefined;
      },
      readSurroundings: (pod) => readFreshSurroundings(client, pod),
      readLockPods: () => client.list(PODS, { namespace, labelSelector: `${LOCK_LABEL}=${task.spec.lock?.name}` }),
      readError: (pod, diagnosis) =>
        this.#errors.reportOn(pod, diagnosis, task.spec, () => this.#queue.add(keyOf(task))),
      writeStatus: async (status) => {
        const age = startStopwatch();
        const written = await client
          .replace(TASKS, { ...task, status }, { subresource: "status", accept: METADATA_ONLY })
          .catch(ignore(404));
        this.#tasks.markOutdated(task, written);
        if (written) this.#creator.noteStatusWrite(task, written, age);
        if (written) this.#announce(task, status);
      },
      recordFailure: ({ pod, attempt, finishedAt }) => {
        const keep = task.spec.keep?.postMortem ?? TASK_DEFAULTS.keep.postMortem;
        // Our finalizer stays on a pod until its failure has been published. A stand-in for a pod has no version.
        const isSurelyNew = holdsResult(pod) && pod.metadata?.resourceVersion !== undefined;
        const willRetry = !isTaskFinished(task);
        const failure = { pod, attempt, finishedAt, keep, isSurelyNew, willRetry, rules: task.spec.errors };
        return this.feed.publishFailure(failure, () => this.#queue.add(keyOf(task)));
      },
      amendRecord: (pod, note) => this.feed.keeper.amend(pod, note),
      stopPod: async (pod, deadline, stopping) =>
        pods.markOutdated(pod, await stopPod(client, pod, deadline, stopping)),
      deletePod: async (pod) => {
        await client.delete(PODS, pod);
        pods.markOutdated(pod);
      },
      releasePod: (pod) => this.#release(pod),
      deleteTask: async () => {
        // Someone may have just extended `keep.task`.
        await client.delete(TASKS, task, { ifUnchanged: true, propagationPolicy: "Background" });
        this.#tasks.markOutdated(task);
      },
    };
  }
}

/** Also for a pod that has lost its owner reference, so that its finalizer still gets removed. */
function taskKeyOf(pod: Pod): string | undefined {
  const owner = controllerOf(pod);
  const { namespace, labels } = pod.metadata ?? {};
  if (owner?.kind === TASKS.kind) return toKey({ namespace, name: owner.name });
  return holdsResult(pod) ? toKey({ namespace, name: labels?.[TASK_LABEL] ?? nameOf(pod).name }) : undefined;
}
