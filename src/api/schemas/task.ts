import * as z from "zod";
import { FILLED_LABEL_VALUE } from "../name-patterns.ts";
import { TASKS } from "../resources.ts";
import { TASK_DEFAULTS } from "../task.ts";
import { AGE_COLUMN, type CrdOptions } from "./crd.ts";
import {
  conditions,
  duration,
  errorRule,
  errorsOf,
  failAfter,
  pendingTimeout,
  retention,
  rules,
  text,
  timestamp,
} from "./fields.ts";

const { keep, retry, growthFactor, lockLimit } = TASK_DEFAULTS;
const MEMORY = /^[0-9]+(\.[0-9]+)?([KMGTP]i|[kMGTP])?$/;
const retries = z.int().min(0).max(100);

// The pod API validates the rest, so that a new pod field needs no new release.
const template = z
  .strictObject({
    metadata: z
      .looseObject({
        labels: z.record(z.string(), z.string()).optional(),
        annotations: z.record(z.string(), z.string()).optional(),
      })
      .optional(),
    spec: z.looseObject({
      containers: z
        .array(z.looseObject({ name: z.string().min(1).max(63), image: z.string().min(1) }))
        .min(1)
        .max(100),
      restartPolicy: z
        .string()
        .max(16)
        .refine((policy) => policy === "Never", "must be Never; set spec.retry to run the command again")
        .meta(rules({ rule: "self == 'Never'", message: "must be Never; set spec.retry to run the command again" }))
        .default("Never"),
    }),
  })
  .meta({
    description: "The pod to run. Immutable.",
    ...rules({ rule: "self == oldSelf", message: "template is immutable; create a new task" }),
  });

export const taskSpecSchema = z
  .strictObject({
    template,
    mainContainer: z
      .string()
      .max(63)
      .optional()
      .describe("The container whose exit decides the task; the others are then stopped. Default: the first."),
    timeout: duration.optional().describe("Running time of one attempt, from the main container's start."),
    pendingTimeout: pendingTimeout.optional(),
    failAfter: failAfter.optional(),
    errors: errorsOf(errorRule).optional(),
    retry: z
      .strictObject({
        onFailure: retries.default(retry.onFailure).describe("Retries after a bad exit, a kill or a timeout."),
        onlyIfTransient: z
          .boolean()
          .optional()
          .describe("Withholds an `onFailure` retry from a program whose log names no transient error."),
        onDisruption: retries
          .default(retry.onDisruption)
          .describe("Retries after an eviction, a lost node or a fault that outlasted its limit."),
        backoff: duration
          .default(retry.backoff)
          .describe("The pause before the first retry. It doubles each time, up to 5 minutes."),
        growMemory: z
          .strictObject({
            factor: z.number().gt(1).max(16).default(growthFactor).describe("What the memory is multiplied by."),
            max: z.union([z.int(), z.string().regex(MEMORY)]).meta({
              description: "The most memory to grow to.",
              "x-kubernetes-int-or-string": true,
              pattern: MEMORY.source,
            }),
          })
          .optional()
          .describe("Gives a container that ran out of memory more on its `onFailure` retry."),
      })
      .prefault({}),
    lock: z
      .strictObject({
        // The task's pods carry it as a label.
        name: z
          .string()
          .max(63)
          .regex(FILLED_LABEL_VALUE, "must be at most 63 letters, digits, dashes, underscores and dots, like db-schema")
          .describe("Tasks of one namespace that give the same name share the lock."),
        limit: z.int().min(1).max(1000).default(lockLimit).describe("How many of them may run at a time."),
      })
      .optional()
      .describe("Makes tasks take turns, oldest first. Immutable."),
    keep: z
      .strictObject({
        failedPod: retention.default(keep.failedPod).describe("How long a failed attempt's pod stays."),
        succeededPod: retention.default(keep.succeededPod).describe("How long a successful pod stays."),
        postMortem: retention.default(keep.postMortem).describe("How long a post-mortem stays."),
        task: retention
          .default(keep.task)
          .describe("How long the task stays. A GitOps tool would run an expired task again."),
      })
      .prefault({})
      .describe("Each counts from the finish."),
    evictable: z.boolean().default(false).describe("Lets autoscalers evict the pod to remove its node."),
    cancel: z.boolean().default(false).describe("Stops the task. Cannot be unset."),
  })
  .meta(
    rules(
      {
        rule: "!has(self.mainContainer) || self.template.spec.containers.exists(c, c.name == self.mainContainer)",
        message: "mainContainer must name one of the template's containers",
      },
      {
        rule: "has(self.mainContainer) ? has(oldSelf.mainContainer) && self.mainContainer == oldSelf.mainContainer : !has(oldSelf.mainContainer)",
        message: "mainContainer is immutable",
      },
      {
        rule: "has(self.lock) ? has(oldSelf.lock) && self.lock == oldSelf.lock : !has(oldSelf.lock)",
        message: "lock is immutable",
      },
      { rule: "self.cancel || !oldSelf.cancel", message: "cancel cannot be unset; use `taskwarden rerun`" },
    ),
  );

const error = z
  .strictObject({
    kind: z.string().describe("Such as Network or DiskFull. An open set."),
    transient: z.boolean().describe("Whether such an error often passes by itself."),
    fingerprint: z.string().describe("Equal for errors that are the same."),
    runbook: text.describe("The link that a team's own rule gives."),
    text: text.describe("The log's own line, redacted. Only a controller with --quote-errors writes it."),
    where: text.describe("The place in the program. Only a controller with --quote-errors writes it."),
  })
  .meta({ "x-kubernetes-map-type": "atomic" })
  .optional();

const attempt = z.strictObject({
  podName: text.describe("Absent when the API server refused the pod."),
  podUID: text.describe("The pod's UID."),
  outcome: text.describe("Succeeded, Failed, TimedOut, CannotStart, Disrupted, Replaced or Cancelled."),
  reason: text.describe("Why it ended."),
  message: text.describe("The same, in words."),
  container: text.describe("The container to blame."),
  exitCode: z.int().optional().describe("Absent when no container really exited."),
  error: error.describe("The error that the container's log names."),
  lasting: z.boolean().optional().describe("The program's log was read, and names no transient error."),
  createdAt: timestamp.optional().describe("When the pod was created."),
  startedAt: timestamp.optional().describe("When the main container started."),
  finishedAt: timestamp.optional().describe("When it ended, or was given up."),
  postMortem: text.describe("The name of its PostMortem."),
  memoryLimit: text.describe("The limit at which the container ran out of memory."),
  stopping: z
    .strictObject({
      reason: z.string().describe("Why the pod is being stopped."),
      since: timestamp.describe("When that was decided."),
    })
    .optional(),
  unconfirmed: z.boolean().optional().describe("No kubelet reported the pod over: it may have run, or may still."),
  lockFreed: z.boolean().optional().describe("This unconfirmed pod no longer holds the task's lock."),
});

const status = z.strictObject({
  observedGeneration: z.int().default(-1).describe("The generation of the spec that this status is about."),
  phase: z
    .enum(["Pending", "Running", "Succeeded", "Failed", "Cancelled"])
    .default("Pending")
    .describe("The last three are final."),
  reason: text.describe("Why it waits, or how it ended."),
  message: text.describe("The same, in words."),
  hint: text.describe("What to do next."),
  outlook: text.describe("Whether waiting helps: healthy, waiting, fatal or retryable."),
  exitCode: z.int().optional().describe("The last attempt's."),
  error: error.describe("The last attempt's."),
  result: text.describe("The main container's termination message. Redacted unless the task succeeded."),
  startedAt: timestamp.optional().describe("When the main container first started."),
  finishedAt: timestamp.optional().describe("When the task finished."),
  queuedAt: timestamp
    .optional()
    .describe("When the current attempt began to wait for its lock, or the API server first refused its pod."),
  waiting: z
    .strictObject({
      reason: z.string().describe("What the task is waiting on."),
      since: timestamp.describe("When that began. `failAfter` counts from it."),
      cause: text.describe("The raw text behind it, which `messageContains` is matched against."),
      container: text.describe("The container that waits."),
    })
    .optional(),
  lock: z
    .strictObject({
      state: z.string().describe("Waiting, Claimed, Held or Released. A claim lasts only until it has been checked."),
      ticket: z.int().optional().describe("Orders the tasks that were created in the same second."),
      needsPerson: z.boolean().optional().describe("True while the task waits for a lock that someone must free."),
    })
    .optional(),
  attempts: z.array(attempt).optional().describe("Each pod that was tried, oldest first."),
  conditions: conditions.optional().describe("Succeeded, Finished, Reconciling and Stalled."),
});

export const taskCrd: CrdOptions = {
  resource: TASKS,
  shortNames: ["wt"],
  schema: z
    .object({
      apiVersion: text,
      kind: text,
      // The name becomes a label's value.
      metadata: z.strictObject({ name: z.string().max(63).optional() }).optional(),
      spec: taskSpecSchema,
      status: status.prefault({}),
    })
    .describe("One-off work that runs to completion in a pod."),
  columns: [
    { name: "Phase", type: "string", jsonPath: ".status.phase" },
    { name: "Reason", type: "string", jsonPath: ".status.reason" },
    { name: "Exit", type: "integer", jsonPath: ".status.exitCode" },
    AGE_COLUMN,
    { name: "Error", type: "string", jsonPath: ".status.error.kind", priority: 1 },
    { name: "Message", type: "string", jsonPath: ".status.message", priority: 1 },
  ],
};
