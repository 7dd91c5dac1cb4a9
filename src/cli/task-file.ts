import * as z from "zod";
import { InputError } from "../api/errors.ts";
import { LAST_APPLIED, type ObjectMeta } from "../api/kubernetes.ts";
import { SUBMISSION_ANNOTATION } from "../api/names.ts";
import { JOBS, PODS, TASKS } from "../api/resources.ts";
import { taskSpecSchema } from "../api/schemas/task.ts";
import { withoutNulls } from "../client/build-task.ts";
import { borrowLabels } from "../client/labels.ts";
import type { TaskRequest } from "../client/types.ts";
import { checkSpec, parse, refuseUnknownFields } from "../client/validate.ts";
import { readDocuments } from "../files/read-documents.ts";
import { nameOfSource } from "../files/read-objects.ts";
import { kindOf, naming, objectsIn } from "./documents.ts";
import type { Io } from "./io.ts";
import { type Conversion, jobSpecSchema, specOfJob, specOfPod } from "./run/manifests.ts";

/** What `kubectl get` adds, which belongs to the task that was saved and not to a new one. */
const STORED_ONLY = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "ownerReferences",
  "finalizers",
  "selfLink",
];

const texts = z.record(z.string(), z.string());
const envelope = z.strictObject({
  kind: z.string(),
  metadata: z
    .strictObject({
      ...Object.fromEntries(STORED_ONLY.map((field) => [field, z.unknown()])),
      name: z.string(),
      generateName: z.string(),
      namespace: z.string(),
      labels: texts,
      annotations: texts,
    })
    .partial()
    .optional(),
  spec: z.looseObject({}),
  status: z.looseObject({}).optional(),
});

export interface TaskInFile {
  request: TaskRequest;
  namespace?: string | undefined;
  /** How the task differs from what the manifest would have done. */
  remarks?: string[] | undefined;
}

interface Reader {
  resource: { apiVersion: string; kind: string };
  specSchema: z.ZodType;
  /** Absent for a task's own manifest. */
  convert?(metadata: ObjectMeta, spec: unknown): Conversion;
}

const READERS: Reader[] = [
  { resource: TASKS, specSchema: taskSpecSchema },
  { resource: JOBS, specSchema: jobSpecSchema, convert: specOfJob },
  { resource: PODS, specSchema: z.unknown(), convert: specOfPod },
];
const KINDS = "one WardenTask, Job or Pod";

/** The one WardenTask, Job or pod in a file, or on standard input for `-`. */
export async function readTaskFile(path: string, io: Io): Promise<TaskInFile> {
  const source = nameOfSource(path);
  const documents = await readDocuments(path, { io, advice: `give ${KINDS}, and nothing else` });
  const objects = naming(source, () => documents.flatMap(objectsIn));
  const [object] = objects;
  const reader = READERS.find(({ resource }) => resource.kind === kindOf(object));
  if (objects.length !== 1 || !reader) {
    const found = objects.length === 1 ? `a ${kindOf(object) ?? "document with no kind"}` : `${objects.length} objects`;
    throw new InputError(`${source} holds ${found}; give ${KINDS}, such as \`run --dry-run\` prints`);
  }
  return naming(source, () => taskIn(object, reader));
}

function taskIn(object: unknown, { resource: { apiVersion }, specSchema, convert }: Reader): TaskInFile {
  const schema = envelope.extend({ apiVersion: z.literal(apiVersion, `must be ${apiVersion}`) });
  // This comes before nulls are dropped, because a stray line that ends in a colon reads as a field with no value.
  refuseUnknownFields(schema.extend({ spec: specSchema }), object, []);
  const { metadata = {}, spec: written } = parse(schema, withoutNulls(object), []);
  const { name, generateName, namespace, labels } = metadata;
  const { [LAST_APPLIED]: _applied, [SUBMISSION_ANNOTATION]: _submission, ...kept } = metadata.annotations ?? {};
  const annotations = Object.keys(kept).length > 0 ? kept : undefined;
  const { spec = written, remarks } = convert?.({ ...metadata, annotations }, written) ?? {};
  checkSpec(spec);
  // Another kind's annotations are for its own tools, such as Helm's hooks.
  const own = convert ? { labels: labels && borrowLabels(labels) } : { labels, annotations };
  return { request: { name, generateName, spec, ...own }, namespace, remarks };
}
