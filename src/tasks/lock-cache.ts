import { controllerOf, type KubeObject, keyOf, type Pod, toKey } from "../api/kubernetes.ts";
import { LOCK_LABEL } from "../api/names.ts";
import type { WardenTask } from "../api/task.ts";
import { formatTime } from "../api/time.ts";
import type { Clock } from "../controller/clock.ts";
import type { Lookup, Store } from "../kube/store.ts";
import {
  holdsLock,
  isOver,
  type LockView,
  lockLimitOf,
  lostAttemptOf,
  SETTLING_TIME,
  waitersOf,
  waitsForLock,
} from "./lock-line.ts";
import { PLACES_TOLD } from "./lock-words.ts";

/** Gives each task its view of its lock, and wakes the front of a line when that changes. It decides nothing. */
export class LockCache {
  readonly #tasksOf: Lookup<WardenTask>;
  readonly #podsOf: Lookup<Pod>;
  /** By the task's UID, until its status has the ticket. */
  readonly #tickets = new Map<string | undefined, number>();
  #lastTicket = 0;
  /** Holders that have just been deleted, each with the time of that as its `deletionTimestamp`. */
  readonly #departed = new Set<WardenTask>();
  /** By the task's UID. A node that comes back reports its lost pod over, and deletes it a moment later. */
  readonly #lostPodsReportedOver = new Map<string | undefined, Pod>();

  constructor(
    private readonly caches: { tasks: Store<WardenTask>; pods: Store<Pod> },
    private readonly clock: Clock,
    private readonly wake: (key: string) => void,
  ) {
    this.#tasksOf = caches.tasks.index(lockOfTask);
    this.#podsOf = caches.pods.index(lockOfPod);
    caches.tasks.subscribe((task, previous) => this.#onTask(task, previous));
    caches.pods.subscribe((pod, previous) => this.#onPod(pod, previous));
  }

  viewFor(task: WardenTask): LockView | undefined {
    const lock = lockOfTask(task);
    if (!lock) return undefined;
    const view = this.#viewOf(lock);
    const reportedOver = this.#lostPodsReportedOver.get(task.metadata?.uid);
    return reportedOver ? { ...view, pods: [...view.pods, reportedOver] } : view;
  }

  #viewOf(lock: string): LockView {
    return {
      tasks: [...this.#tasksOf(lock), ...[...this.#departed].filter((task) => lockOfTask(task) === lock)],
      pods: this.#podsOf(lock),
      ticketOf: ({ metadata }) => this.#tickets.get(metadata?.uid),
    };
  }

  #onTask(task: WardenTask | undefined, previous: WardenTask | undefined): void {
    const subject = task ?? previous;
    const lock = subject && lockOfTask(subject);
    if (!lock) return;
    const { uid } = subject.metadata ?? {};
    if (!task || task.status?.lock || !waitsForLock(task)) this.#tickets.delete(uid);
    else if (!this.#tickets.has(uid)) this.#tickets.set(uid, this.#nextTicket());
    if (!task || !lostAttemptOf(task)) this.#lostPodsReportedOver.delete(uid);
    if (!task && holdsLock(subject)) this.#noteDeparture(subject);
    if (lockStateOf(task) !== lockStateOf(previous)) this.#wakeFront(lock);
  }

  /** The time, so that the tickets of one controller follow those of the last. */
  #nextTicket(): number {
    this.#lastTicket = Math.max(this.#lastTicket + 1, Math.floor(this.clock.now()));
    return this.#lastTicket;
  }

  #noteDeparture(task: WardenTask): void {
    const now = this.clock.now();
    const departed = { ...task, metadata: { deletionTimestamp: formatTime(now), ...task.metadata } };
    this.#departed.add(departed);
    this.clock.at(now + SETTLING_TIME, () => this.#departed.delete(departed));
  }

  #onPod(pod: Pod | undefined, previous: Pod | undefined): void {
    const lock = previous && lockOfPod(previous);
    if (!lock || isOver(previous) || (pod && !isOver(pod))) return;
    const owner = controllerOf(previous);
    const task = owner && this.caches.tasks.get({ namespace: previous.metadata?.namespace, name: owner.name });
    if (pod && task && lostAttemptOf(task)?.podUID === pod.metadata?.uid)
      this.#lostPodsReportedOver.set(task.metadata?.uid, pod);
    this.#wakeFront(lock);
  }

  /** Nothing changes for the tasks further back. */
  #wakeFront(lock: string): void {
    for (const [place, task] of waitersOf(this.#viewOf(lock)).entries()) {
      if (place < lockLimitOf(task) + PLACES_TOLD) this.wake(keyOf(task));
    }
  }
}

/** All that the other tasks of a lock read of this one. */
function lockStateOf(task: WardenTask | undefined): string {
  if (!task) return "";
  const { metadata, status } = task;
  const isStopping = status?.attempts?.some(({ outcome, stopping }) => outcome && stopping) ?? false;
  const place = [holdsLock(task), waitsForLock(task), status?.lock?.ticket];
  return [...place, isStopping, metadata?.deletionTimestamp, lostAttemptOf(task)?.podName].join();
}

function lockOfTask(task: WardenTask): string | undefined {
  return lockKey(task, task.spec.lock?.name);
}

function lockOfPod(pod: Pod): string | undefined {
  return lockKey(pod, pod.metadata?.labels?.[LOCK_LABEL]);
}

function lockKey({ metadata }: KubeObject, name: string | undefined): string | undefined {
  return name && toKey({ namespace: metadata?.namespace, name });
}
