import * as z from "zod";
import { POST_MORTEMS } from "../postmortem.ts";
import type { CrdOptions } from "./crd.ts";
import { flag, text, timestamp } from "./fields.ts";

const pod = z.strictObject({
  name: z.string(),
  uid: z.string(),
  node: text,
  mainContainer: text,
  annotations: z.record(z.string(), z.string()).optional(),
  ownerReferences: z.array(z.looseObject({})).optional(),
  spec: z.looseObject({}).optional().describe("The pod's spec, with secret-looking values replaced by [REDACTED]."),
});

const diagnosis = z.looseObject({
  reason: z.string(),
  outlook: z.string(),
  container: z.string().nullable().optional(),
  exitCode: z.int().nullable().optional(),
  message: z.string(),
  hint: text,
});

const moment = timestamp.optional();
const milestones = z.strictObject({
  created: moment,
  scheduled: moment,
  didPull: flag,
  started: moment,
  killed: moment,
  ended: moment,
});

const event = z.strictObject({
  type: z.string(),
  reason: z.string(),
  message: z.string(),
  count: z.int(),
  time: timestamp.describe("When it was last seen."),
});

const log = z.strictObject({
  container: z.string(),
  init: flag,
  previous: flag.describe("Of the run before the container's last."),
  exitCode: z.int().optional(),
  imageID: text,
  text: text.describe("The end of the log, redacted."),
  truncated: flag.describe("The beginning was cut off."),
  head: text.describe("The first lines that the node had of a log whose beginning was cut off, redacted."),
  missing: text.describe("Why there is no text, or why it may stop short."),
});

const repeats = z.strictObject({
  count: z.int().describe("More than there are lines, once the oldest lines have had to go."),
  lines: z.array(
    z.strictObject({
      pod: z.string(),
      postMortem: z.string().describe("What the pod's own record was, or would have been, called."),
      run: text.describe("Its run, as Job/load."),
      finishedAt: timestamp,
      reason: z.string(),
      exitCode: z.int().optional(),
    }),
  ),
});

export const postMortemSpecSchema = z
  .strictObject({
    pod: pod.describe("The pod that failed. Its labels are this record's own."),
    owner: z.string().describe("The system that launched the pod, such as WardenTask, Airflow or Job."),
    run: z
      .strictObject({ kind: z.string(), name: z.string(), uid: text })
      .optional()
      .describe("The run that the pod was an attempt of."),
    runResult: text.describe("Succeeded or Cancelled, if that is how the run went on to end."),
    workload: text.describe("What runs again and again, such as cronjob/export."),
    signature: text.describe("Equal for failures that are the same."),
    milestones: milestones.optional().describe("When each thing happened to the pod."),
    diagnosis: diagnosis.describe("Why it failed, as `taskwarden explain -o json` prints it."),
    finishedAt: timestamp,
    expiresAt: timestamp.optional().describe("When the controller deletes this record. Absent for never."),
    timeline: z.array(z.strictObject({ time: timestamp, text: z.string() })).default([]),
    events: z.array(event).default([]),
    logs: z.array(log).default([]),
    logUrl: text.describe("Where the team's own log store has the whole log."),
    redacted: z.array(z.string()).optional().describe("Where values were taken out of the pod."),
    omitted: z.array(z.string()).optional().describe("What was left out to stay within the size limit."),
    repeats: repeats.optional().describe("Later failures of the same workload and signature, kept as a line each."),
  })
  // Otherwise managedFields would list every field a second time.
  .meta({ "x-kubernetes-map-type": "atomic" });

export const postMortemCrd: CrdOptions = {
  resource: POST_MORTEMS,
  shortNames: ["pm"],
  schema: z
    .object({ apiVersion: text, kind: text, spec: postMortemSpecSchema })
    .describe("The evidence of one failed pod. Written by the controller."),
  columns: [
    { name: "Owner", type: "string", jsonPath: ".spec.owner" },
    { name: "Reason", type: "string", jsonPath: ".spec.diagnosis.reason" },
    { name: "Exit", type: "integer", jsonPath: ".spec.diagnosis.exitCode" },
    { name: "Repeats", type: "integer", jsonPath: ".spec.repeats.count" },
    { name: "Finished", type: "date", jsonPath: ".spec.finishedAt" },
    { name: "Error", type: "string", jsonPath: ".spec.diagnosis.error.text", priority: 1 },
    { name: "Pod", type: "string", jsonPath: ".spec.pod.name", priority: 1 },
    { name: "Message", type: "string", jsonPath: ".spec.diagnosis.message", priority: 1 },
  ],
};
