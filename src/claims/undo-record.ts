/** What we write on volumes: all that it takes to bring a claim back. */
import * as z from "zod";
import {
  type KubeObject,
  LAST_APPLIED,
  type ObjectName,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from "../api/kubernetes.ts";
import { GROUP } from "../api/names.ts";
import { CLAIMS } from "../api/resources.ts";
import { instant, MARK_KEYS, type Orphaning, orphaning, toInstant } from "./marks.ts";
import { defineAnnotation } from "./stored.ts";

const texts = z.record(z.string(), z.string());

const undoRecord = z.looseObject({
  version: z.literal(1),
  /** The volume's. */
  uid: z.string(),
  /** The volume's, before we set `Retain`. */
  reclaimPolicy: z.enum(["Delete", "Recycle", "Retain"]),
  claim: z.looseObject({
    namespace: z.string().min(1),
    name: z.string().min(1),
    uid: z.string().min(1),
    labels: texts,
    annotations: texts,
    accessModes: z.array(z.string()),
    storage: z.string().optional(),
  }),
  /** Absent for a claim that no StatefulSet explains. */
  by: orphaning.optional(),
  /** The `since` of the mark that this record was written for. */
  markedAt: instant.optional(),
  /**
   * The same for a reclaim by hand, in place of `markedAt`. That makes the record unreadable to version 0.1.0, which would
   * miss the claim's mark, and so take `Retain` off the volume just as the claim is deleted.
   */
  askedAt: instant.optional(),
  retainedAt: instant,
  /** When the claim was seen to have gone. The undo window counts from here. */
  deletedAt: instant.optional(),
  /** Why the volume is never to be purged. */
  held: z.string().optional(),
  /** The name of the claim that a restore has begun to create. */
  restoreAs: z.string().optional(),
});
export type UndoRecord = z.infer<typeof undoRecord>;

export const UNDO = defineAnnotation(
  `${GROUP}/undo`,
  undoRecord.refine(({ askedAt, markedAt, by }) => Boolean(askedAt ?? (markedAt && by))),
);

/** The mark on the claim that a record is written for. */
export interface Origin {
  since: string;
  by?: Orphaning | undefined;
  isByHand?: boolean;
}

/** These describe the old binding. A new claim that carried `bind-completed` would become Lost. */
const BINDING_ANNOTATION = /^(pv|volume|volume\.beta)\.kubernetes\.io\//;

export function createUndoRecord(
  claim: PersistentVolumeClaim,
  volume: PersistentVolume,
  mark: Origin,
  now: number,
): UndoRecord {
  const { namespace = "", name = "", uid = "", labels = {}, annotations = {} } = claim.metadata ?? {};
  const worthKeeping = Object.entries(annotations).filter(
    ([key]) => !BINDING_ANNOTATION.test(key) && key !== LAST_APPLIED && !MARK_KEYS.includes(key),
  );
  const current = undoRecord.shape.reclaimPolicy.safeParse(volume.spec?.persistentVolumeReclaimPolicy).data;
  return {
    version: 1,
    uid: volume.metadata?.uid ?? "",
    // On a second try, the Retain is our own.
    reclaimPolicy: UNDO.read(volume).value?.reclaimPolicy ?? current ?? "Retain",
    claim: {
      namespace,
      name,
      uid,
      labels,
      annotations: Object.fromEntries(worthKeeping),
      accessModes: claim.spec?.accessModes ?? [],
      storage: claim.spec?.resources?.requests?.storage,
    },
    by: mark.by,
    [timeFieldOf(mark)]: mark.since,
    retainedAt: toInstant(now),
  };
}

export function isWrittenFor(record: UndoRecord | undefined, mark: Origin): boolean {
  return record?.[timeFieldOf(mark)] === mark.since;
}

function timeFieldOf({ isByHand }: Origin): "askedAt" | "markedAt" {
  return isByHand ? "askedAt" : "markedAt";
}

export function hasUndoRecord(volume: PersistentVolume): boolean {
  return UNDO.read(volume).state !== "absent";
}

/** The claim that a volume was, or is, for. Without a readable record, the volume's own reference says. */
export function formerClaimOf(volume: PersistentVolume): ObjectName | undefined {
  const { namespace, name } = UNDO.read(volume).value?.claim ?? volume.spec?.claimRef ?? {};
  return name ? { namespace, name } : undefined;
}

/** Enough of a claim that may have gone to leave an Event about it, or to match a selector against. */
export function recordedClaim({ claim: { namespace, name, uid, labels } }: UndoRecord): KubeObject {
  return { apiVersion: CLAIMS.apiVersion, kind: CLAIMS.kind, metadata: { namespace, name, uid, labels } };
}

export function restoreCommand({ namespace, name }: ObjectName): string {
  return `taskwarden claims restore ${name} -n ${namespace}`;
}
