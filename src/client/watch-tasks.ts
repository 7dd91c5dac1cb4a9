import type { Pod } from "../api/kubernetes.ts";
import { parseSelector } from "../api/parse-selector.ts";
import { PODS, TASKS } from "../api/resources.ts";
import { matchesSelector } from "../api/selector.ts";
import type { WardenTask } from "../api/task.ts";
import { Alarm } from "../kube/alarm.ts";
import type { KubeClient } from "../kube/client.ts";
import { Informer } from "../kube/informer.ts";
import { PLAIN_POD_SELECTOR, taskOfPlainPod } from "../tasks/plain-record.ts";
import { listTasks, oldestFirst, phaseFilter } from "./find.ts";
import type { ListOptions, TaskChanges } from "./types.ts";

/** A slow reader is given only the latest state of each task. */
export async function* changesOfTasks(client: KubeClient, options: ListOptions): AsyncGenerator<TaskChanges> {
  const { allNamespaces, selector, signal } = options;
  // A watch keeps trying for ever, so it is this list that reports a refusal or a bad selector.
  await listTasks(client, options);
  const [isInPhase, labels] = [phaseFilter(options), parseSelector(selector ?? "")];
  const scope = { namespaces: allNamespaces ? undefined : [client.namespace], optional: true };
  const stored = new Informer(client, TASKS, { ...scope, labelSelector: selector });
  const plain = new Informer(client, PODS, { ...scope, labelSelector: PLAIN_POD_SELECTOR });
  const plainTasks = new WeakMap<Pod, WardenTask | undefined>();
  const taskOf = (pod: Pod): WardenTask | [] => {
    if (!plainTasks.has(pod)) plainTasks.set(pod, taskOfPlainPod(pod, client.now()));
    const task = plainTasks.get(pod);
    return task && matchesSelector(labels, task.metadata?.labels) ? task : [];
  };
  const alarm = new Alarm();
  const stop = (): void => {
    for (const informer of [stored, plain]) informer.stop();
    alarm.ring();
  };
  signal?.addEventListener("abort", stop);
  try {
    signal?.throwIfAborted();
    for (const informer of [stored, plain]) informer.subscribe(alarm.ring);
    await Promise.all([stored.start(), plain.start()]);
    for (let told: Map<string, WardenTask> | undefined; ; await alarm.sleep()) {
      signal?.throwIfAborted();
      const all = oldestFirst([...stored.list(), ...plain.list().flatMap(taskOf)]);
      const present = new Set(all.map(identityOf));
      const items = all.filter((task) => {
        const before = told?.get(identityOf(task));
        return task !== before && (before !== undefined || isInPhase(task));
      });
      const deleted = [...(told?.values() ?? [])].filter((task) => !present.has(identityOf(task)));
      if (!told || items.length + deleted.length > 0) yield { items, deleted };
      told = new Map(all.filter(isInPhase).map((task) => [identityOf(task), task]));
    }
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
  }
}

export function identityOf({ metadata }: WardenTask): string {
  return `${metadata?.namespace}/${metadata?.name}/${metadata?.uid}`;
}
