import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { InputError } from "../api/errors.ts";
import { FILLED_LABEL_VALUE } from "../api/name-patterns.ts";
import { parseQuantity } from "../api/quantity.ts";
import { duration, retention } from "../api/schemas/fields.ts";
import { taskSpecSchema } from "../api/schemas/task.ts";
import { unknownFieldIn } from "../api/schemas/unknown-field.ts";
import type { TaskSpec } from "../api/task.ts";
import { faultInRules } from "../errors/team-rules.ts";
import { failAfterProblem } from "../runs/limits.ts";
import { restartComplaint } from "../tasks/restart-settings.ts";
import type { Mode } from "./types.ts";

const word = z.string().min(1, "must not be empty");
const texts = z.record(z.string(), z.string());
const quantity = (example: string): z.ZodType =>
  z
    .string()
    .refine((text) => text === text.trim() && (parseQuantity(text) ?? -1) >= 0, `must be a quantity like ${example}`);

const requestSchema = z
  .strictObject({
    name: z.string(),
    again: z.enum(["never-started", "failed"]),
    generateName: z.string(),
    image: word,
    command: z.array(z.string()),
    from: word,
    container: word,
    env: texts,
    secretEnv: texts,
    envFrom: z.array(z.string()),
    files: z.array(
      z.strictObject({
        path: z.string(),
        content: z.union([z.string(), z.instanceof(Uint8Array)]),
        executable: z.boolean().optional(),
      }),
    ),
    cpu: quantity("500m or 2"),
    // `512m` is half a byte.
    memory: quantity("512Mi or 2Gi").refine(
      (text) => !/[num]$/.test(String(text)),
      "must be in bytes, like 512Mi or 2Gi",
    ),
    gpu: z.union([z.number(), z.string()]),
    serviceAccount: word,
    nodeSelector: texts,
    tolerations: z.array(z.string()),
    patch: z.looseObject({}),
    timeout: duration,
    retries: z.int().min(0).max(100),
    lock: z.string(),
    lockLimit: z.number(),
    keep: retention,
    workload: z.string().regex(FILLED_LABEL_VALUE, "must be at most 63 letters, digits, dashes, underscores and dots"),
    labels: texts,
    podLabels: texts,
    annotations: texts,
    spec: z.looseObject({}),
    mode: z.enum(["task", "pod"]),
  })
  .partial();

const objects = z.array(z.looseObject({}));
const named = z.array(z.looseObject({ name: z.string() }));
const containers = z.array(
  z
    .looseObject({
      command: z.array(z.string()),
      args: z.array(z.string()),
      env: z.array(z.looseObject({ name: z.string(), value: z.string().optional() })),
      envFrom: objects,
      ports: objects,
      volumeMounts: z.array(z.looseObject({ mountPath: z.string() })),
      resources: z.looseObject({ requests: z.looseObject({}), limits: z.looseObject({}) }).partial(),
      terminationMessagePath: z.string(),
    })
    .partial(),
);

/** The task's schema leaves a pod's fields to the pod API. These are the ones that the client reads or adds to. */
const podShape = z
  .looseObject({
    metadata: z.looseObject({ labels: texts, annotations: texts }).partial(),
    spec: z
      .looseObject({
        containers,
        initContainers: containers,
        volumes: named,
        tolerations: objects,
        nodeSelector: texts,
      })
      .partial(),
  })
  .partial();

export function checkPodShape(template: unknown, root: string[]): void {
  parse(podShape, template, root);
}

export function checkFields(request: unknown): void {
  parse(requestSchema, request, []);
}

/** Returns the spec with the defaults that the API server would fill in. */
export function checkSpec(spec: unknown): TaskSpec {
  const checked = parse(taskSpecSchema, spec, ["spec"]) as TaskSpec;
  checkPodShape(checked.template, ["spec", "template"]);
  return checked;
}

/** For a task that is about to be created. One that is stored already must still open, so `checkSpec` lets these pass. */
export function checkRunnable({ template, failAfter, errors = [], lock }: TaskSpec, mode?: Mode): void {
  if (lock && mode === "pod") {
    throw new InputError(
      "a plain pod cannot take a lock, which needs the controller; leave out --mode pod or the lock",
    );
  }
  const badRule = failAfterProblem(failAfter) ?? faultInRules(errors);
  if (badRule) throw new InputError(`spec.${badRule}`);
  const complaint = restartComplaint(template.spec);
  if (complaint) throw new InputError(`${complaint}; remove it, and set spec.retry to run the command again`);
}

export function parse<T>(schema: z.ZodType<T>, value: unknown, root: string[]): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  // A misspelt field is often why another is missing.
  refuseUnknownFields(schema, value, root);
  const [issue] = result.error.issues;
  const field = toDotPath([...root, ...(issue?.path ?? [])]) || "the request";
  if (issue?.input === undefined) throw new InputError(`${field} is missing; add it`);
  const given = typeof issue.input === "object" ? "" : ` ${JSON.stringify(issue.input)}`;
  const problem = issue.message.startsWith("must") ? issue.message : `is invalid (${issue.message})`;
  throw new InputError(`${field}${given} ${problem}`);
}

export function refuseUnknownFields(schema: z.ZodType, value: unknown, root: string[]): void {
  const field = unknownFieldIn(schema, value, root);
  if (field) throw new InputError(`unknown field "${field}"; check its spelling and place`);
}
