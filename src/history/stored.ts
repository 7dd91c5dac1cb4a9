/** A history as an object of the API. */
import { jsonAnnotation } from "../api/annotations.ts";
import { shortHash } from "../api/hash.ts";
import { HISTORY_FORMAT, type History, MAX_HISTORY_BYTES, type WorkloadHistory } from "../api/history.ts";
import type { KubeObject } from "../api/kubernetes.ts";
import { GROUP } from "../api/names.ts";
import { historySchema } from "../api/schemas/history.ts";
import { serialisedBytes } from "../api/size.ts";
import { parseTime } from "../api/time.ts";
import { METADATA_ALLOWANCE } from "./fit.ts";

/** The controller watches only the metadata of histories, so what the budget needs is repeated there. */
const SIZE_ANNOTATION = `${GROUP}/size`;

export interface Size {
  format: number;
  bytes: number;
  writtenAt: string;
  expiresAt?: string | undefined;
}

export type Opened =
  | { state: "sound"; history: History }
  | { state: "damaged"; why: string }
  /** A later release wrote it. */
  | { state: "later" };

export function historyNameFor(workload: string): string {
  const stem = workload
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 100)
    .replace(/^-|-$/g, "");
  return `${stem || "workload"}-${shortHash(workload, 8)}`;
}

export function openHistory({ spec }: WorkloadHistory): Opened {
  if (spec?.format > HISTORY_FORMAT) return { state: "later" };
  const { data, error } = historySchema.safeParse(spec);
  if (data) return { state: "sound", history: data };
  // Rewriting it would drop the fields that we do not know.
  if (error.issues.every(({ code }) => code === "unrecognized_keys")) return { state: "later" };
  const [issue] = error.issues;
  return { state: "damaged", why: `spec.${issue?.path.join(".")}: ${issue?.message}` };
}

/** `stored` is the object that it replaces, if any. */
export function toObject(namespace: string, history: History, writtenAt: string, stored?: KubeObject): WorkloadHistory {
  const { format, workload, expiresAt } = history;
  const size: Size = { format, bytes: serialisedBytes(history) + METADATA_ALLOWANCE, writtenAt, expiresAt };
  const annotations = { ...stored?.metadata?.annotations, [SIZE_ANNOTATION]: JSON.stringify(size) };
  return { metadata: { ...stored?.metadata, namespace, name: historyNameFor(workload), annotations }, spec: history };
}

/** An object that does not say counts as the largest possible. */
export function sizeOf(object: KubeObject): Size {
  const size = jsonAnnotation<Size>(object, SIZE_ANNOTATION);
  const isSound = size && Number.isSafeInteger(size.bytes) && size.bytes > 0 && parseTime(size.writtenAt) !== undefined;
  return isSound
    ? size
    : { format: HISTORY_FORMAT, bytes: MAX_HISTORY_BYTES, writtenAt: object.metadata?.creationTimestamp ?? "" };
}
