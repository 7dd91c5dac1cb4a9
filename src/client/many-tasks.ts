import type { WardenTask } from "../api/task.ts";
import { connect } from "../kube/connect.ts";
import { cancelEach } from "./cancel-tasks.ts";
import type { CallOptions, ClientOptions, ListOptions, TaskChanges, TaskSelection } from "./types.ts";
import { changesOfTasks } from "./watch-tasks.ts";
import { withClient } from "./with-client.ts";

/**
 * Asks for several tasks to be stopped, and does not wait for that. If one of the names is unknown, none is stopped.
 * @example
 * const tasks = await cancelTasks({ selector: "sweep=42" }, { namespace: "etl" });
 */
export function cancelTasks(
  selection: TaskSelection,
  options: ClientOptions & CallOptions = {},
): Promise<WardenTask[]> {
  return withClient(options, async (client) => {
    const tasks: WardenTask[] = [];
    for await (const task of cancelEach(client, selection, { signal: options.signal })) tasks.push(task);
    return tasks;
  });
}

/**
 * The tasks, and then each change to them, until the loop is left or `signal` aborts.
 * @example
 * for await (const { items } of watchTasks({ phase: "Failed" })) {
 *   for (const task of items) console.log(task.metadata?.name, task.status?.reason);
 * }
 */
export async function* watchTasks(options: ClientOptions & ListOptions = {}): AsyncIterable<TaskChanges> {
  const client = await connect(options);
  try {
    yield* changesOfTasks(client, options);
  } finally {
    client.close();
  }
}
