import { EventEmitter, once } from "node:events";
import { nameOf, type Pod } from "../api/kubernetes.ts";
import { TASK_LABEL } from "../api/names.ts";
import { PODS, TASKS } from "../api/resources.ts";
import { isTaskFinished, type WardenTask } from "../api/task.ts";
import { SECOND } from "../api/time.ts";
import { Alarm } from "../kube/alarm.ts";
import type { KubeClient } from "../kube/client.ts";
import { isTransient } from "../kube/errors.ts";
import { Informer } from "../kube/informer.ts";
import { watchObject } from "../kube/watch-object.ts";
import { notice } from "../queries/log.ts";
import { TaskDeletedError } from "./errors.ts";
import type { TaskEvent } from "./types.ts";

const PICK_UP_TIME = 10 * SECOND;
const QUIET_BETWEEN_OUTAGES = 30 * SECOND;

/** The latest that is known of one task. Watches write to it, and one reader waits on it. */
export class Tracker {
  pods: readonly Pod[] = [];
  readonly notices: TaskEvent[] = [];
  failure: { error: unknown } | undefined;
  readonly #stop = new AbortController();
  readonly #changes = new EventEmitter();
  readonly #alarm = new Alarm();
  #lastOutage = 0;

  constructor(public task: WardenTask) {}

  /** Ends the watches. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  stop(): void {
    this.#stop.abort();
  }

  update(change: Partial<Pick<Tracker, "task" | "pods">> = {}): void {
    Object.assign(this, change);
    this.#alarm.ring();
    this.#changes.emit("change");
  }

  /** For work beside the reader's: resolves with the first thing that `find` gives, and rejects once tracking stops. */
  async until<T>(find: () => T | undefined): Promise<T> {
    for (;;) {
      const found = find();
      if (found !== undefined) return found;
      await once(this.#changes, "change", { signal: this.signal });
    }
  }

  tell(reason: string, message: string): void {
    this.notices.push(notice(reason, message));
    this.update();
  }

  readonly fail = (error: unknown): void => {
    this.failure ??= { error };
    this.update();
  };

  /** Says so once for a whole run of failures. */
  readonly disconnected = (error: unknown): void => {
    if (!isTransient(error)) return;
    const isNew = Date.now() - this.#lastOutage > QUIET_BETWEEN_OUTAGES;
    this.#lastOutage = Date.now();
    if (isNew) this.tell("Disconnected", `Reconnecting: ${(error as Error).message}`);
  };

  /** Resolves once anything has changed since it last did. */
  changed(): Promise<void> {
    return this.#alarm.sleep();
  }
}

/** Keeps the tracker up to date with a stored task and its pods. */
export function trackStoredTask(client: KubeClient, tracker: Tracker): void {
  if (isTaskFinished(tracker.task)) return;
  const { signal, fail, disconnected } = tracker;
  const name = nameOf(tracker.task);
  const uid = tracker.task.metadata?.uid;
  watchObject(client, TASKS, name, {
    signal,
    onError: disconnected,
    onChange(task) {
      if (task && task.metadata?.uid === uid) tracker.update({ task });
      else if (!isTaskFinished(tracker.task)) fail(new TaskDeletedError(name.name));
    },
  }).catch(fail);

  // A prompt task's pod shows its start before the task's status does.
  const pods = new Informer(client, PODS, {
    namespaces: [name.namespace ?? client.namespace],
    labelSelector: `${TASK_LABEL}=${name.name}`,
    optional: true,
  });
  const isOurs = (pod: Pod): boolean => pod.metadata?.ownerReferences?.some((owner) => owner.uid === uid) ?? false;
  pods.subscribe(() => tracker.update({ pods: pods.list().filter(isOurs) }));
  pods.start().catch(fail);

  const unnoticed = setTimeout(() => {
    if ((tracker.task.status?.observedGeneration ?? -1) >= 0 || tracker.pods.length > 0) return;
    tracker.tell(
      "NoController",
      `No controller has picked up task ${name.name}. It starts when one does: check that \`taskwarden controller\` runs and covers namespace ${name.namespace}. To do without one, cancel it and run with --mode pod.`,
    );
  }, PICK_UP_TIME);
  signal.addEventListener("abort", () => {
    clearTimeout(unnoticed);
    pods.stop();
  });
}
