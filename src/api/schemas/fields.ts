/** Schema parts that several resources share. */
import * as z from "zod";
import { DURATION_PATTERN } from "../time.ts";

function durationOr(word?: string): z.ZodString {
  const pattern = new RegExp(`^(${DURATION_PATTERN}${word ? `|${word}` : ""})$`);
  return z
    .string()
    .max(64)
    .regex(pattern, `must be a duration like 90s, 1h30m or 7d${word ? `, or "${word}"` : ""}`);
}

export const text = z.string().optional();
export const flag = z.boolean().optional();
export const duration = durationOr();
export const retention = durationOr("forever");
export const timestamp = z.string().meta({ format: "date-time" });

export interface ValidationRule {
  rule: string;
  message: string;
}

/** CEL rules for `.meta()`. The API server never sees a `.refine()`. */
export function rules(...validations: ValidationRule[]): Record<string, unknown> {
  return { "x-kubernetes-validations": validations };
}

export const failAfterRule = z.strictObject({
  reason: z.string().min(1).max(128).describe("One of taskwarden's reasons, or Kubernetes' own waiting reason."),
  messageContains: z.string().max(1024).optional().describe("Plain text that the raw cause must contain."),
  after: durationOr("never").describe("How long after the problem began to give up, or `never`."),
});

export function failAfterOf<Rule extends z.ZodType>(rule: Rule): z.ZodArray<Rule> {
  return z
    .array(rule)
    .max(100)
    .describe("When to give up a pod that has not started. The first matching entry wins, then the defaults.");
}

export const failAfter = failAfterOf(failAfterRule);

export const errorRule = z.strictObject({
  kind: z.string().min(1).max(63).describe("What to call the error, such as LedgerLocked."),
  logContains: z.string().min(1).max(1024).optional().describe("Plain text that a line of the log must contain."),
  logMatches: z.string().min(1).max(1000).optional().describe("A pattern in RE2's syntax that a line must match."),
  exitCodes: z.array(z.int()).min(1).max(256).optional().describe("The container must have exited with one of these."),
  hint: z.string().max(512).optional().describe("What to do about it."),
  runbook: z.string().max(1024).optional().describe("An http or https link to the team's own page about it."),
  transient: z.boolean().optional().describe("Whether it often passes by itself. Default: false."),
});

export function errorsOf<Rule extends z.ZodType>(rule: Rule): z.ZodArray<Rule> {
  return z
    .array(rule)
    .max(50)
    .describe("A team's own rules for naming the error in a log. They are tried in order, before the built-in ones.");
}

export const pendingTimeout = duration.describe("Bounds every wait to start, except time spent gated or suspended.");

export const conditions = z
  .array(
    z
      .strictObject({
        type: z.string(),
        status: z.enum(["True", "False", "Unknown"]),
        reason: z.string(),
        message: z.string(),
        lastTransitionTime: timestamp,
        observedGeneration: z.int().optional(),
      })
      // A condition is written whole, and tracking who owns each of its fields makes every write dearer.
      .meta({ "x-kubernetes-map-type": "atomic" }),
  )
  .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] });
