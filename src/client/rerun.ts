import { InputError } from "../api/errors.ts";
import { nameOf } from "../api/kubernetes.ts";
import { isTaskFinished, type WardenTask } from "../api/task.ts";
import { isPlain } from "../tasks/plain-record.ts";
import { withoutTrackingLabels } from "./labels.ts";
import type { TaskRequest } from "./types.ts";

const RERUN_ANNOTATION = "taskwarden.dev/rerun-of";

/** A request for a new task like a finished one. */
export function rerunRequest(task: WardenTask, name: string | undefined): TaskRequest {
  const original = nameOf(task).name;
  if (!isTaskFinished(task)) {
    throw new InputError(`task ${original} has not finished; wait for it or cancel it before running it again`);
  }
  if (name === original) throw new InputError(`a rerun is a new task; give it a name other than ${original}`);
  const { cancel: _cancel, keep: { task: _keepTask, ...keep } = {}, ...spec } = task.spec;
  const first = task.metadata?.annotations?.[RERUN_ANNOTATION] ?? original;
  return {
    name,
    generateName: first,
    labels: withoutTrackingLabels(task.metadata?.labels),
    annotations: { [RERUN_ANNOTATION]: first },
    spec: { ...spec, keep },
    mode: isPlain(task) ? "pod" : "task",
  };
}
