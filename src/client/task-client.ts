import { TaskwardenError } from "../api/errors.ts";
import { isTaskFinished, type WardenTask } from "../api/task.ts";
import type { KubeClient } from "../kube/client.ts";
import { getTask, listTasks } from "./find.ts";
import { run } from "./run.ts";
import { cancelTask, track } from "./track.ts";
import { Tracker } from "./tracker.ts";
import type { FollowOptions, RunResult, Submission, TaskClient, TaskEvent, TaskResult } from "./types.ts";

export function taskClientOf(kube: KubeClient): TaskClient {
  const client: TaskClient = {
    namespace: kube.namespace,
    async submit(request, { signal } = {}) {
      for await (const event of run(kube, request, { signal, log: false })) {
        if (event.type === "submitted") return { task: event.task, mode: event.mode, created: event.created };
        if (event.type === "finished") return { task: event.task, mode: "pod", created: true };
      }
      throw new TaskwardenError("the task was not submitted");
    },
    run: (request, options = {}) => run(kube, request, options),
    get: (name, options) => getTask(kube, name, options),
    list: (options) => listTasks(kube, options),
    wait: (name, { signal } = {}) => resultFrom(client.follow(name, { signal, log: false })),
    async *follow(name, options = {}) {
      yield* followTask(kube, await getTask(kube, name, options), options);
    },
    cancel: async (name, options = {}) => cancelTask(kube, await getTask(kube, name, options), options.signal),
    close: () => kube.close(),
  };
  return client;
}

export async function resultFrom(
  events: AsyncIterable<TaskEvent>,
  onEvent?: (event: TaskEvent) => unknown,
): Promise<TaskResult> {
  for await (const event of events) {
    await onEvent?.(event);
    if (event.type === "finished") return { task: event.task, succeeded: event.succeeded, exitCode: event.exitCode };
  }
  throw new TaskwardenError("the task's events ended without a result");
}

/** A plain pod that was refused is this call's own work too, although nothing was submitted. */
export function originOf(submission: Submission | undefined): Pick<RunResult, "ran" | "replayed"> {
  const ran = submission?.created ?? true;
  return { ran, replayed: !ran && submission !== undefined && isTaskFinished(submission.task) };
}

export function followTask(kube: KubeClient, task: WardenTask, options: FollowOptions): AsyncGenerator<TaskEvent> {
  return track(kube, new Tracker(task), options);
}
