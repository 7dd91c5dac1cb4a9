/** The reclaimer's share of `taskwarden release`. */

import { nameOf, type ObjectName, type PersistentVolume } from "../api/kubernetes.ts";
import { CLAIMS, VOLUMES } from "../api/resources.ts";
import type { KubeClient } from "../kube/client.ts";
import { type RemovalOptions, removeAnnotations } from "../kube/remove-annotations.ts";
import { MARK_KEYS } from "./marks.ts";
import { formerClaimOf, hasUndoRecord, UNDO } from "./undo-record.ts";

export interface RetainedVolume {
  name: string;
  claim: ObjectName | undefined;
  capacity: string | undefined;
  /** What it had before we set `Retain`. Undefined if its undo record is unreadable. */
  originalReclaimPolicy: string | undefined;
}

/** Removes our marks, and returns the claims that had any. Volumes and their undo records are never touched. */
export function removeClaimMarks(client: KubeClient, options: RemovalOptions): Promise<ObjectName[]> {
  return removeAnnotations(client, CLAIMS, (key) => MARK_KEYS.includes(key), options);
}

/** The volumes that we set to `Retain`. With the controller gone, nothing will purge them. */
export async function listRetainedVolumes(
  client: KubeClient,
  { namespace }: { namespace?: string | undefined } = {},
): Promise<RetainedVolume[]> {
  const retained = (await client.list(VOLUMES)).filter(hasUndoRecord).map(describe);
  return retained.filter(({ claim }) => namespace === undefined || claim?.namespace === namespace);
}

function describe(volume: PersistentVolume): RetainedVolume {
  return {
    name: nameOf(volume).name,
    claim: formerClaimOf(volume),
    capacity: volume.spec?.capacity?.storage,
    originalReclaimPolicy: UNDO.read(volume).value?.reclaimPolicy,
  };
}
