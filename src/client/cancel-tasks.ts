import { InputError } from "../api/errors.ts";
import { nameOf } from "../api/kubernetes.ts";
import { isTaskFinished, type WardenTask } from "../api/task.ts";
import type { KubeClient } from "../kube/client.ts";
import { holdsLock } from "../tasks/lock-line.ts";
import { TaskNotFoundError } from "./errors.ts";
import { getTask, listTasks } from "./find.ts";
import { cancelTask } from "./track.ts";
import type { CallOptions, TaskSelection } from "./types.ts";

/** An unset variable in a script must not select everything. */
export function checkSelector(selector: string): void {
  if (!selector?.trim()) throw new InputError("the selector is empty; give labels, such as app=etl");
}

/** Gives each task once it has been asked to stop. A selector passes over those that have finished. */
export async function* cancelEach(
  client: KubeClient,
  selection: TaskSelection,
  options: CallOptions = {},
): AsyncGenerator<WardenTask> {
  const isSelected = "selector" in selection;
  if (isSelected) checkSelector(selection.selector);
  // A mistyped name stops nothing, instead of some.
  const tasks = isSelected
    ? (await listTasks(client, { ...options, selector: selection.selector })).filter((task) => !isTaskFinished(task))
    : await Promise.all(selection.map((name) => getTask(client, name, options)));
  // A holder that went first would let a task that waits for its lock start, only to be stopped.
  const isAhead = (task: WardenTask): number => Number(task.spec.lock !== undefined && holdsLock(task));
  for (const task of tasks.sort((a, b) => isAhead(a) - isAhead(b))) {
    try {
      // It may have finished while the others were being cancelled.
      yield await cancelTask(client, await getTask(client, nameOf(task).name, options), options.signal);
    } catch (error) {
      if (!(isSelected && error instanceof TaskNotFoundError)) throw error;
    }
  }
}
