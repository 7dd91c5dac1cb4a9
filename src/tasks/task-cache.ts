import { TASKS } from "../api/resources.ts";
import type { WardenTask } from "../api/task.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { Informer } from "../kube/informer.ts";

/** Use it as `context.shared(taskCache)`. */
export function taskCache(context: Pick<ControllerContext, "watch">): Informer<WardenTask> {
  // The last leader's statuses must be in the cache, or each decision would be made only to meet a conflict.
  return context.watch(TASKS, { freshEachTerm: true, trim: trimTask, pageSize: 100 });
}

/**
 * Most of a task is its pod's spec and its conditions. The spec is read only to make a pod, or to stand in for one in
 * a post-mortem, and the conditions only to write the next status. A settled task does without both.
 */
export function trimTask(task: WardenTask): WardenTask {
  if (!isSettled(task)) return task;
  const { apiVersion, kind, metadata } = task;
  const spec = { ...task.spec, template: { metadata: task.spec.template?.metadata } };
  return { apiVersion, kind, metadata, spec, status: { ...task.status, conditions: undefined } };
}

/** Its status is final, and all that is left is to clean up. A cancelled task may yet have to adopt a late pod. */
function isSettled({ metadata, status = {} }: WardenTask): boolean {
  const { phase, observedGeneration, lock, attempts = [] } = status;
  return (
    (phase === "Succeeded" || phase === "Failed") &&
    observedGeneration === metadata?.generation &&
    lock?.state !== "Held" &&
    attempts.every(({ podName, podUID, stopping, unconfirmed }) => podName && podUID && !stopping && !unconfirmed)
  );
}
