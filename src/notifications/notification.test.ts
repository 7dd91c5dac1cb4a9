import { expect, it } from "vitest";
import { notificationOfProblem } from "./notification.ts";

it("redacts the labels of work that is stuck, as it does a failure's", () => {
  const diagnosis = { subject: { kind: "Pod", namespace: "etl", name: "load" }, reason: "InsufficientResources" };
  const problem = { kind: "stuck", owner: "Job", labels: { team: "data", "db-password": "opensesame" }, diagnosis };
  expect(notificationOfProblem(problem, { logLines: 0 }).labels).toEqual({ team: "data", "db-password": "REDACTED" });
  expect(problem.labels["db-password"]).toBe("opensesame");
});
