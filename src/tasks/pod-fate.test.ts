import { expect, it } from "vitest";
import { loadCases } from "../../test/support/diagnosis-cases.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import { isUneventful } from "./pod-fate.ts";

const containers = (...states: object[]) => states.map((state) => ({ name: "main", restartCount: 0, state }));
const RUNNING = { phase: "Running", containerStatuses: containers({ running: {} }) };

it.each([
  ["new", true, { phase: "Pending" }],
  ["being created", true, { containerStatuses: containers({ waiting: { reason: "ContainerCreating" } }) }],
  ["running", true, RUNNING],
  ["unschedulable", false, { conditions: [{ type: "PodScheduled", status: "False" }] }],
  ["unable to pull", false, { containerStatuses: containers({ waiting: { reason: "ErrImagePull" } }) }],
  ["stuck in init", false, { initContainerStatuses: containers({ waiting: { reason: "InvalidImageName" } }) }],
  ["over but for a sidecar", false, { containerStatuses: containers({ running: {} }, { terminated: {} }) }],
  ["restarted", false, { initContainerStatuses: [{ restartCount: 1, state: { running: {} } }] }],
  ["about to be evicted", false, { ...RUNNING, conditions: [{ type: "DisruptionTarget", status: "True" }] }],
  ["on a lost node", false, { ...RUNNING, reason: "NodeLost" }],
  ["failed with no container", false, { phase: "Failed" }],
  ["being deleted", false, RUNNING, { deletionTimestamp: "2026-01-15T12:00:00Z" }],
])("takes a pod that is %s for uneventful: %s", (_, expected, status, metadata = {}) => {
  expect(isUneventful({ metadata, status })).toBe(expected);
});

it("never puts off a pod that by itself shows a reason to end its task", () => {
  const putOff = ["cases", "owners"]
    .flatMap(loadCases)
    .flatMap(({ items, now }) =>
      items.filter((item) => item.kind === "Pod" && isUneventful(item)).map((pod) => diagnose({ pod }, now)),
    );
  expect(putOff.length).toBeGreaterThan(5);
  expect(putOff.filter(({ outlook }) => outlook === "fatal" || outlook === "retryable")).toEqual([]);
});
