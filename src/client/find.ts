import { InputError } from "../api/errors.ts";
import { TASKS } from "../api/resources.ts";
import { TASK_PHASES, type WardenTask } from "../api/task.ts";
import type { KubeClient } from "../kube/client.ts";
import { ignore } from "../kube/errors.ts";
import { findTask, keepForbidden } from "../queries/find-task.ts";
import { TaskNotFoundError } from "./errors.ts";
import { listPlainTasks } from "./plain.ts";
import type { CallOptions, ListOptions } from "./types.ts";

export async function getTask(client: KubeClient, name: string, options: CallOptions = {}): Promise<WardenTask> {
  const bare = String(name).replace(/^((warden)?tasks?|wt)(\.taskwarden\.dev)?\//i, "");
  const task = await findTask(client, bare, { signal: options.signal });
  if (!task) throw new TaskNotFoundError({ namespace: client.namespace, name: bare });
  return task;
}

export async function listTasks(client: KubeClient, options: ListOptions = {}): Promise<WardenTask[]> {
  const { allNamespaces, selector, signal } = options;
  const isInPhase = phaseFilter(options);
  const selection = { namespace: allNamespaces ? undefined : client.namespace, labelSelector: selector, signal };
  const stored = await client.list(TASKS, selection).catch(ignore(404)).catch(keepForbidden);
  const plain = await listPlainTasks(client, selection).catch(keepForbidden);
  if (plain instanceof Error && !Array.isArray(stored)) throw stored ?? plain;
  // "No tasks" would be a guess.
  if (stored instanceof Error && Array.isArray(plain) && plain.length === 0) throw stored;
  return oldestFirst([stored, plain].flatMap((tasks) => (Array.isArray(tasks) ? tasks : [])).filter(isInPhase));
}

export function oldestFirst(tasks: WardenTask[]): WardenTask[] {
  const created = (task: WardenTask): string => task.metadata?.creationTimestamp ?? "";
  return tasks.sort((a, b) => created(a).localeCompare(created(b)));
}

export function phaseFilter({ phase = TASK_PHASES }: ListOptions): (task: WardenTask) => boolean {
  const phases = [phase].flat();
  const bad = phases.findIndex((one) => !TASK_PHASES.includes(one));
  if (bad >= 0) throw new InputError(`"${phases[bad]}" is not a phase; choose from ${TASK_PHASES.join(", ")}`);
  return ({ status }) => phases.includes(status?.phase ?? "Pending");
}
