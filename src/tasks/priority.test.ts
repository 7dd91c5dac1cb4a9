import { expect, it } from "vitest";
import { priorityOf } from "./priority.ts";

const aTask = (status, spec = {}, generation = 1) => ({ metadata: { generation }, spec, status });
const running = aTask({ phase: "Running" });
const queued = { phase: "Pending", queuedAt: "2026-01-15T12:00:00Z" };

it.each([
  ["a new task", aTask({}), undefined, "low"],
  ["a task that has joined a line", aTask(queued), running, "low"],
  ["a success", aTask({ phase: "Succeeded", attempts: [{}] }), running, "low"],
  ["a success that holds a lock", aTask({ phase: "Succeeded" }, { lock: { name: "db" } }), running, "normal"],
  ["a success whose sidecar runs on", aTask({ phase: "Succeeded", attempts: [{ stopping: {} }] }), running, "normal"],
  ["a failure, whose evidence may vanish", aTask({ phase: "Failed" }), running, "normal"],
  ["an edit, such as a cancellation", aTask(queued, { cancel: true }, 2), aTask(queued), "normal"],
  ["a deletion", undefined, running, "normal"],
])("gives %s its priority", (_, task, previous, priority) => {
  expect(priorityOf(task, previous)).toBe(priority);
});
