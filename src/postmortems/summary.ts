/** What lists and the controller need of a record is repeated in its metadata, so that neither has to fetch logs. */

import { jsonAnnotation } from "../api/annotations.ts";
import { compareNames } from "../api/collections.ts";
import type { KubeObject } from "../api/kubernetes.ts";
import type { LogError } from "../api/log-error.ts";
import { GROUP } from "../api/names.ts";
import {
  MAX_POST_MORTEM_BYTES,
  type PostMortem,
  type PostMortemSummary,
  type StoredSummary,
  type Tally,
} from "../api/postmortem.ts";
import { serialisedBytes } from "../api/size.ts";
import { truncate } from "../api/text.ts";
import { parseTime } from "../api/time.ts";

export const SUMMARY_ANNOTATION = `${GROUP}/summary`;
/** The record's `foldKey`. */
export const FOLD_ANNOTATION = `${GROUP}/workload`;
/** The namespace's `Tally` when the record was last written. */
export const DROPPED_ANNOTATION = `${GROUP}/dropped`;

/** For what is added after we have measured: the UID, version, managedFields and a tally. */
const METADATA_ALLOWANCE = 1024;

/** A record that was read back already has what the allowance is for, and would otherwise seem to have grown. */
function withoutAdditions({ metadata = {}, spec }: PostMortem): PostMortem {
  const {
    uid: _uid,
    resourceVersion: _version,
    generation: _generation,
    creationTimestamp: _created,
    ...own
  } = metadata;
  const { [DROPPED_ANNOTATION]: _tally, ...annotations } = metadata.annotations ?? {};
  return { metadata: { ...own, annotations }, spec };
}

/** The record with its summary brought up to date, and the most that it will take up once stored. */
export function seal(record: PostMortem): { record: PostMortem; bytes: number } {
  const withSummary = (bytes: number): PostMortem => ({
    ...record,
    metadata: {
      ...record.metadata,
      managedFields: undefined,
      annotations: { ...record.metadata?.annotations, [SUMMARY_ANNOTATION]: JSON.stringify(condense(record, bytes)) },
    },
  });
  // managedFields names every label again.
  const labelKeys = Object.keys(record.metadata?.labels ?? {}).reduce((sum, key) => sum + key.length + 8, 0);
  const bytes = serialisedBytes(withoutAdditions(withSummary(MAX_POST_MORTEM_BYTES))) + labelKeys + METADATA_ALLOWANCE;
  return { record: withSummary(bytes), bytes };
}

function condense({ spec }: PostMortem, bytes: number): StoredSummary {
  return {
    pod: spec.pod.name,
    podUID: spec.pod.uid,
    owner: spec.owner,
    run: spec.run,
    runResult: spec.runResult,
    workload: spec.workload,
    signature: spec.signature,
    reason: spec.diagnosis.reason,
    outlook: spec.diagnosis.outlook,
    container: spec.diagnosis.container ?? undefined,
    exitCode: spec.diagnosis.exitCode ?? undefined,
    message: truncate(spec.diagnosis.message, 240),
    error: spec.diagnosis.error && withoutExcerpt(spec.diagnosis.error),
    finishedAt: spec.finishedAt,
    expiresAt: spec.expiresAt,
    repeats: spec.repeats?.count,
    lastRepeatAt: spec.repeats?.lines.at(-1)?.finishedAt,
    bytes,
  };
}

function withoutExcerpt({ excerpt: _, ...error }: LogError): StoredSummary["error"] {
  return error;
}

export function summarize(record: PostMortem): PostMortemSummary {
  return describe(record, condense(record, seal(record).bytes));
}

/** From metadata alone. Undefined for a record that the controller did not write. */
export function readSummary(object: KubeObject): PostMortemSummary | undefined {
  const stored = jsonAnnotation<StoredSummary>(object, SUMMARY_ANNOTATION);
  const texts = [stored?.pod, stored?.podUID, stored?.owner, stored?.reason, stored?.message];
  const isSound = texts.every((text) => typeof text === "string") && parseTime(stored?.finishedAt) !== undefined;
  return stored && isSound && Number.isSafeInteger(stored.bytes) && stored.bytes > 0
    ? describe(object, stored)
    : undefined;
}

function describe(object: KubeObject, stored: StoredSummary): PostMortemSummary {
  const { namespace = "", name = "", labels = {}, annotations } = object.metadata ?? {};
  const tally = jsonAnnotation<Tally>(object, DROPPED_ANNOTATION);
  const dropped = Number.isSafeInteger(tally?.count) && parseTime(tally?.through) ? tally : undefined;
  return { ...stored, namespace, name, labels, foldKey: annotations?.[FOLD_ANNOTATION], dropped };
}

/** A workload's first record is as recent as its last line. */
export function lastActivityOf({
  finishedAt,
  lastRepeatAt = "",
}: Pick<PostMortemSummary, "finishedAt" | "lastRepeatAt">): string {
  return lastRepeatAt > finishedAt ? lastRepeatAt : finishedAt;
}

/** Times have whole seconds, so names break ties, with attempt 10 after attempt 9. */
export function byFinish(a: Pick<PostMortemSummary, "finishedAt" | "name">, b: typeof a): number {
  return Date.parse(a.finishedAt) - Date.parse(b.finishedAt) || compareNames(a.name, b.name);
}
