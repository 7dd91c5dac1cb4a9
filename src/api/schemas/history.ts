import * as z from "zod";
import { HISTORIES } from "../history.ts";
import { AGE_COLUMN, type CrdOptions } from "./crd.ts";
import { flag, text } from "./fields.ts";

const moment = z.iso.datetime({ offset: true });
const count = z.int().min(0);

const runLine = z.strictObject({
  id: z.string(),
  run: z.string(),
  workload: text,
  result: z.enum(["Succeeded", "Failed", "Cancelled"]),

  finishedAt: moment,
  seconds: count.optional(),
  attempts: z.array(z.string()),
  revision: count.optional(),

  node: text,
  kubelet: text,
  reason: text,
  exitCode: z.int().optional(),
  signature: text,
  error: z.strictObject({ kind: z.string(), text: z.string() }).optional(),
});

const example = z.strictObject({
  id: z.string(),
  finishedAt: moment,
  revision: count,
  spec: z.record(z.string(), z.string()),
});
const milliseconds = z.number().optional();
const controller = z.strictObject({ apiVersion: z.string(), kind: z.string() }).optional();

const phase = z.strictObject({
  from: moment,
  reason: z.string(),
  outlook: z.enum(["healthy", "waiting", "fatal", "retryable"]),
  since: z.string(),

  cause: text,
  message: text,
  kubernetesReason: text,
  container: text,
  provisionalUntil: text,

  underWay: z.literal(true).optional(),
  refines: text,
  isSpared: flag,
  pausedUntil: text,
  standing: z.strictObject({
    lag: z.number(),
    countedFrom: milliseconds,
    initEndedAt: milliseconds,

    isAtSidecar: flag,
    isRetryingInit: flag,
  }),
});

const wait = z.strictObject({
  pod: z.string(),
  podUID: z.string(),
  runId: z.string(),
  labels: z.record(z.string(), z.string()),

  controller,
  jobController: controller,
  phases: z.array(phase).min(1),
  ended: z.strictObject({ how: z.enum(["Started", "GivenUp", "Deleted", "Failed"]), at: moment }).optional(),
});

/** What readers check a history against. The API server checks only its outline. */
export const historySchema = z.strictObject({
  format: z.int(),
  workload: z.string(),
  owner: z.string(),
  since: moment,
  expiresAt: moment.optional(),
  days: z.array(z.strictObject({ day: z.iso.date(), succeeded: count, failed: count })),
  runs: z.array(runLine),
  earlier: z
    .strictObject({
      through: moment,
      streak: z.strictObject({ result: z.string(), count, since: moment }),
      signatures: z.array(z.string()),
    })
    .optional(),

  lastSuccess: example.optional(),
  lastFailure: example.optional(),

  varying: z.array(z.string()).optional(),
  lastVaried: z.array(z.string()).optional(),
  waits: z.array(wait),
  waitsSince: moment.optional(),
});

const anything = z.looseObject({});
const list = z.array(anything).optional();

const outline = z
  .looseObject({
    format: z.int().optional().describe("A controller leaves a history of a higher format than its own alone."),
    workload: text.describe("Such as cronjob/export. The history that one-off runs share has (none)."),
    owner: text.describe("The system that launches its pods."),
    since: text.describe("When its first known run or wait was."),
    expiresAt: text.describe("When the controller deletes it, unless the workload runs again. Absent for never."),
    days: list.describe("How many runs succeeded and failed on each day, in UTC."),
    runs: list.describe("A line for each recent run, oldest first."),
    lastSuccess: anything.optional().describe("A redacted summary of what the last successful run ran."),
    lastFailure: anything.optional().describe("The same for the last failed run."),
    waits: list.describe("Recent waits to start, with their causes and how each ended."),
  })
  // Otherwise managedFields would list every field a second time.
  .meta({ "x-kubernetes-map-type": "atomic" });

export const historyCrd: CrdOptions = {
  resource: HISTORIES,
  shortNames: ["wh"],
  schema: z
    .object({ apiVersion: text, kind: text, spec: outline })
    .describe("The recent runs and waits of one workload. Written by the controller."),
  columns: [
    { name: "Workload", type: "string", jsonPath: ".spec.workload" },
    { name: "Owner", type: "string", jsonPath: ".spec.owner" },
    { name: "Last success", type: "date", jsonPath: ".spec.lastSuccess.finishedAt" },
    AGE_COLUMN,
  ],
};
