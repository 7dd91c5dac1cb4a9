import * as z from "zod";
import { LABEL_KEY, LABEL_VALUE } from "../name-patterns.ts";
import { CLUSTER_POLICIES, POLICIES, POLICY_DEFAULTS, RECLAIM_TRIGGERS } from "../policy.ts";
import type { Resource } from "../resources.ts";
import { SELECTOR_OPERATORS } from "../selector.ts";
import { AGE_COLUMN, type CrdOptions } from "./crd.ts";
import {
  conditions,
  duration,
  errorRule,
  errorsOf,
  failAfterOf,
  failAfterRule,
  pendingTimeout,
  retention,
  rules,
  text,
  timestamp,
} from "./fields.ts";

// The API server drops unknown fields unless its client asks it not to, and a misspelt selector that was dropped would
// match everything. So the objects that narrow a match are loose, and the controller rejects what it does not know.

const { mode, keep, claims } = POLICY_DEFAULTS;
const labelValue = z.string().regex(LABEL_VALUE);

const selector = z.looseObject({
  matchLabels: z.record(z.string(), labelValue).optional(),
  matchExpressions: z
    .array(
      z
        .strictObject({
          key: z.string().max(317).regex(LABEL_KEY),
          operator: z.enum(SELECTOR_OPERATORS),
          values: z.array(labelValue).optional(),
        })
        .meta(
          rules({
            rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
            message: "In and NotIn need values; Exists and DoesNotExist take none",
          }),
        ),
    )
    .max(100)
    .optional(),
});

const podRules = z.looseObject({
  selector: selector.optional().describe("Which pods. Default: all."),
  owners: z
    .array(z.string().min(1).max(317))
    .min(1)
    .max(100)
    .optional()
    .describe(
      "Such as Airflow, Tekton, Argo, Korifi, Spark, Job or StatefulSet, or another controller's kind, such as EtlRun or EtlRun.example.com. Default: any, and pods with no owner.",
    ),
  failAfter: failAfterOf(failAfterRule.loose()).optional(),
  pendingTimeout: pendingTimeout.optional(),
  errors: errorsOf(errorRule.loose()).optional(),
  holdFrom: z
    .enum(["Failure", "Start"])
    .optional()
    .describe("When the hold goes on. From Start, no deletion can beat it. Default: Failure."),
  holdFailed: duration.optional().describe("Keeps a failed pod readable for this long although its owner deletes it."),
  keep: z
    .looseObject({
      failedPod: retention.default(keep.failedPod).describe("When a failed pod that its owner left is deleted."),
      succeededPod: retention.default(keep.succeededPod).describe("The same for a successful pod."),
      postMortem: retention.default(keep.postMortem).describe("How long a post-mortem stays."),
      history: retention.optional().describe("How long a run stays in its workload's history. Default: 30d."),
    })
    .prefault({})
    .describe("Each counts from the finish."),
});

const claimRules = z.looseObject({
  selector: selector.optional().describe("Which claims. Default: all."),
  when: z
    .array(z.enum(RECLAIM_TRIGGERS))
    .max(10)
    .default([...claims.when])
    .describe("What must have happened to a claim's StatefulSet for the claim to be reclaimed."),
  after: duration.default(claims.after).describe("How long a claim must stay unwanted."),
  undoWindow: duration.default(claims.undoWindow).describe("How long a reclaimed claim can be restored."),
  maxPerHour: z.int().min(0).default(claims.maxPerHour).describe("The most claims to delete in any hour."),
});

const spec = z.looseObject({
  mode: z
    .enum(["Observe", "Enforce"])
    .default(mode)
    .describe("Observe writes only Events, post-mortems and histories, and says what Enforce would do."),
  pods: podRules.optional().describe("Supervises pods. Off when absent."),
  claims: claimRules.optional().describe("Reclaims StatefulSets' orphaned claims. Off when absent."),
});

const counts = z.record(z.string(), z.int()).optional();

const sectionStatus = z
  .strictObject({
    matched: z.int().optional().describe("How many objects this section governs now."),
    done: counts.describe("How often each action was carried out."),
    wouldHaveDone: counts.describe("How often Enforce would have carried each out."),
    recent: z
      .array(
        z.strictObject({ time: timestamp, action: z.string(), mode: z.string(), object: z.string(), reason: text }),
      )
      .optional()
      .describe("The latest actions, newest first."),
    leftAlone: z
      .array(z.string())
      .optional()
      .describe(
        "Unknown kinds of controller, whose pods are not held, deleted or ended early until `owners` names them.",
      ),
    warning: text,
  })
  .optional();

const status = z.strictObject({
  observedGeneration: z.int().optional(),
  updatedAt: timestamp.optional(),
  conditions: conditions.optional(),
  pods: sectionStatus,
  claims: sectionStatus,
});

function policyCrdOf(resource: Resource, shortName: string, fields: z.ZodObject): CrdOptions {
  const ready = '.status.conditions[?(@.type=="Ready")]';
  return {
    resource,
    shortNames: [shortName],
    schema: z
      .object({
        apiVersion: text,
        kind: text,
        metadata: z.strictObject({}).optional(),
        spec: fields,
        status: status.optional(),
      })
      .describe("Says how to look after the pods and claims of other systems."),
    columns: [
      { name: "Mode", type: "string", jsonPath: ".spec.mode" },
      { name: "Ready", type: "string", jsonPath: `${ready}.status` },
      { name: "Pods", type: "integer", jsonPath: ".status.pods.matched" },
      { name: "Claims", type: "integer", jsonPath: ".status.claims.matched" },
      AGE_COLUMN,
      { name: "Message", type: "string", jsonPath: `${ready}.message`, priority: 1 },
    ],
  };
}

export const clusterPolicySpecSchema = spec.extend({
  namespaceSelector: selector
    .optional()
    .describe("Which namespaces. Default: all but the system's and taskwarden's own, which must be named."),
});

export const policyCrd: CrdOptions = policyCrdOf(POLICIES, "wp", spec);
export const clusterPolicyCrd: CrdOptions = policyCrdOf(CLUSTER_POLICIES, "cwp", clusterPolicySpecSchema);
