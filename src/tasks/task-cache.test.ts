import { expect, it } from "vitest";
import { trimTask } from "./task-cache.ts";

const ENDED = { podName: "load-1", podUID: "pod", outcome: "Failed" };

function aTask(status) {
  return {
    metadata: { name: "load", generation: 1 },
    spec: { keep: { task: "1d" }, template: { metadata: { labels: { team: "etl" } }, spec: { containers: [] } } },
    status: {
      phase: "Failed",
      observedGeneration: 1,
      attempts: [ENDED],
      conditions: [{ type: "Finished" }],
      ...status,
    },
  };
}

it.each([{ phase: "Failed" }, { phase: "Succeeded" }, { lock: { state: "Released" } }])(
  "drops only the pod's spec and the conditions of a settled task: %j",
  (status) => {
    const task = aTask(status);
    expect(trimTask(task)).toEqual({
      metadata: task.metadata,
      spec: { keep: { task: "1d" }, template: { metadata: { labels: { team: "etl" } } } },
      status: { ...task.status, conditions: undefined },
    });
  },
);

it.each([
  ["is between attempts", { phase: "Pending" }],
  ["may get a late pod", { phase: "Cancelled" }],
  ["has an edit to acknowledge", { observedGeneration: 0 }],
  ["holds its lock", { lock: { state: "Held" } }],
  ["has a pod that is being stopped", { attempts: [{ ...ENDED, stopping: { reason: "StartTimeout" } }] }],
  ["lost a pod", { attempts: [{ ...ENDED, unconfirmed: true }, ENDED] }],
  ["needs a stand-in for the pod that it never had", { attempts: [{ outcome: "Failed" }] }],
])("keeps the whole of a task that %s", (_, status) => {
  const task = aTask(status);
  expect(trimTask(task)).toBe(task);
});
