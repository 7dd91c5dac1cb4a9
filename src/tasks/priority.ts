import type { WardenTask } from "../api/task.ts";
import type { Priority } from "../controller/work-queue.ts";

/** How soon a change to a task must be looked at. What comes in bulk must not delay another task's result. */
export function priorityOf(task: WardenTask | undefined, previous: WardenTask | undefined): Priority {
  if (!previous) return "low";
  if (!task || task.metadata?.generation !== previous.metadata?.generation) return "normal";
  const { phase, queuedAt, attempts } = task.status ?? {};
  // Nobody waits for the tidying after a success, unless it frees a lock or stops a sidecar.
  const isOnlyTidying = phase === "Succeeded" && !task.spec.lock && !attempts?.at(-1)?.stopping;
  return queuedAt || isOnlyTidying ? "low" : "normal";
}
