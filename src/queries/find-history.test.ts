import { expect, it } from "vitest";
import { historiesNamed } from "./find-history.ts";

const known = (workload, run) => ({ namespace: "demo", history: { workload, runs: [{ run }] } });
const all = [known("cronjob/export", "Job/export-1"), known("task/load", "WardenTask/load-7")];

it.for([
  ["cronjob/export", ["cronjob/export"]],
  ["cj/export", ["cronjob/export"]],
  ["export", ["cronjob/export"]],
  ["job/export-1", ["cronjob/export"]],
  ["wt/load-7", ["task/load"]],
  ["job/export", []],
  // This is also how a plural ends.
  ["es", []],
])("takes %s for %j", ([typed, workloads]) => {
  expect(historiesNamed(all, typed).map(({ history }) => history.workload)).toEqual(workloads);
});
