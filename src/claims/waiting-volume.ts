import { nameOf, type PersistentVolume, type PersistentVolumeClaim, type Pod } from "../api/kubernetes.ts";
import { claimNamesIn, isFirmlyBound, isRetained } from "./binding.ts";
import { formerClaimOf, hasUndoRecord, restoreCommand } from "./undo-record.ts";

/** Undefined stands for "could not be read". */
export interface Storage {
  readonly claims?: readonly PersistentVolumeClaim[] | undefined;
  readonly volumes?: readonly PersistentVolume[] | undefined;
}

/**
 * Says so if a retained volume waits, or may wait, for one of this pod's claims. A StatefulSet's pod must not be
 * recreated then: its set would make a new, empty claim, and the pod would start on that without complaint.
 */
export function volumeWaitingFor(pod: Pod, storage: Storage): string | undefined {
  const namespace = pod.metadata?.namespace;
  for (const name of claimNamesIn(pod.spec)) {
    const { claims, volumes } = storage;
    if (!claims || !volumes) {
      return `${claims ? "Volumes" : "Claims"} cannot be read, so a retained volume may be waiting for claim ${name}.`;
    }
    const claim = claims.find(({ metadata }) => metadata?.namespace === namespace && metadata?.name === name);
    const waiting = volumes.find((volume) => {
      const former = formerClaimOf(volume);
      if (former?.name !== name || former.namespace !== namespace) return false;
      if (hasUndoRecord(volume)) return !(claim && isFirmlyBound(claim, volume));
      // Someone else deleted the claim, and the data has outlived it all the same.
      return isRetained(volume) && (!claim || claim.metadata?.deletionTimestamp !== undefined);
    });
    if (!waiting) continue;

    const remedy = hasUndoRecord(waiting)
      ? `To bring it back: ${restoreCommand({ namespace, name })}`
      : "Bind a claim of that name to it, or delete the pod yourself to start on an empty volume.";
    return `Retained volume ${nameOf(waiting).name} holds the data of claim ${name}. ${remedy}`;
  }
  return undefined;
}
