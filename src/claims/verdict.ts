import { nameOf, type PersistentVolume, type PersistentVolumeClaim } from "../api/kubernetes.ts";
import { IGNORE_ANNOTATION } from "../api/names.ts";
import { POLICY_DEFAULTS, type ReclaimTrigger } from "../api/policy.ts";
import { VOLUMES } from "../api/resources.ts";
import { isExempt } from "../policies/precedence.ts";
import { isFirmlyBound } from "./binding.ts";
import { type Facts, named } from "./facts.ts";
import { MEMBERSHIP, ORPHANED, type Orphaning, RESTORED } from "./marks.ts";
import { UNDO } from "./undo-record.ts";
import { describeOrphaning, foreignLabelOf, orphaningBy, type Slot, slotsOf, wantOf } from "./wants.ts";

export interface Grounds {
  reason: string;
  message: string;
  /** Something is wrong that a person should look at. */
  isWarning?: boolean;
}

/**
 * - `InUse`: a pod names it.
 * - `Wanted`: no pod does, but a workload means to.
 * - `Orphaned`: its StatefulSet has left it behind, and nothing speaks against reclaiming it.
 * - `Kept`: left behind, but something does.
 * - `Unused`: nothing wants it, and no StatefulSet explains it. Only a person can have it reclaimed.
 * - `Unknown`: a read failed.
 */
export type Verdict = Grounds &
  (
    | { verdict: "InUse" | "Wanted" | "Kept" | "Unused" | "Deleting" | "Unknown" }
    | { verdict: "Orphaned"; by: Orphaning; volume: PersistentVolume }
  );

export function judgeClaim(
  claim: PersistentVolumeClaim,
  facts: Facts,
  when: readonly ReclaimTrigger[] = POLICY_DEFAULTS.claims.when,
): Verdict {
  const { name } = nameOf(claim);
  const want = wantOf(name, facts);
  if (claim.metadata?.deletionTimestamp) {
    return { verdict: "Deleting", reason: "Deleting", message: `It is being deleted. ${want?.message ?? ""}`.trim() };
  }
  if (want) return { verdict: want.kind === "Pod" ? "InUse" : "Wanted", reason: want.kind, message: want.message };
  if (facts.unreadable.some((what) => what !== VOLUMES.plural)) return unknown(facts);

  const slots = slotsOf(name, facts.sets);
  const ambiguity = ambiguityOf(claim, slots);
  if (ambiguity) return { verdict: "Kept", reason: "AmbiguousName", message: ambiguity, isWarning: true };
  const by = orphaningOf(claim, slots, facts);
  if (!by) {
    return { verdict: "Unused", reason: "NoStatefulSet", message: "Nothing wants it, and no StatefulSet explains it." };
  }

  const cause = describeOrphaning(by);
  const kept = (grounds: Grounds): Verdict => ({
    verdict: "Kept",
    ...grounds,
    message: `${cause}, but ${grounds.message}.`,
  });
  if (!when.includes(by.cause)) return kept({ reason: by.cause, message: `claims.when does not list ${by.cause}` });
  const objection = objectionToClaim(claim);
  if (objection) return kept(objection);
  if (facts.unreadable.length > 0) return unknown(facts, `${cause}. `);
  const volume = named(facts.volumes, claim.spec?.volumeName);
  if (!volume) return kept({ reason: "NotBound", message: "it has no volume to undo from" });
  const volumeObjection = objectionToVolume(claim, volume);
  if (volumeObjection) return kept(volumeObjection);
  return { verdict: "Orphaned", reason: by.cause, message: `${cause}.`, by, volume };
}

export function describeUnreadable({ unreadable }: Facts): string {
  return `Cannot read ${unreadable.join(", ")}, so it is kept.`;
}

function unknown(facts: Facts, known = ""): Verdict {
  return { verdict: "Unknown", reason: "ReadFailed", message: known + describeUnreadable(facts), isWarning: true };
}

/** The other set that a name fits may be absent just now, so the claim's own traces of it count too. */
function ambiguityOf(claim: PersistentVolumeClaim, slots: readonly Slot[]): string | undefined {
  const [slot] = slots;
  if (!slot) return undefined;
  const sets = new Set([...slots.map(({ set }) => nameOf(set).name), MEMBERSHIP.read(claim).value?.set ?? []].flat());
  if (sets.size > 1) return `Its name fits more than one StatefulSet: ${[...sets].join(", ")}.`;
  const key = foreignLabelOf(claim, slot.set);
  return key && `Its name fits StatefulSet ${nameOf(slot.set).name}, but its label ${key} belongs to another.`;
}

function orphaningOf(claim: PersistentVolumeClaim, [slot]: readonly Slot[], { sets }: Facts): Orphaning | undefined {
  if (slot) return orphaningBy(nameOf(slot.set).name, sets);
  const former = MEMBERSHIP.read(claim).value?.set;
  return former === undefined || named(sets, former) ? undefined : orphaningBy(former, sets);
}

export function objectionToClaim(claim: PersistentVolumeClaim): Grounds | undefined {
  const [owner] = claim.metadata?.ownerReferences ?? [];
  const finalizer = claim.metadata?.finalizers?.find((it) => it !== "kubernetes.io/pvc-protection");
  const garbled = [ORPHANED, MEMBERSHIP, RESTORED].find((mark) => mark.read(claim).state === "unreadable");
  if (isExempt(claim)) return { reason: "Exempt", message: `it is annotated ${IGNORE_ANNOTATION}` };
  if (garbled) {
    const message = `its annotation ${garbled.key} is unreadable; remove that to start afresh`;
    return { reason: "UnreadableMark", message, isWarning: true };
  }
  if (RESTORED.read(claim).value)
    return { reason: "Restored", message: "it was restored, and has not been used since" };
  if (owner) return { reason: "Owned", message: `${owner.kind} ${owner.name} owns it` };
  return finalizer ? { reason: "Finalizer", message: `it has the finalizer ${finalizer}` } : undefined;
}

export function objectionToVolume(claim: PersistentVolumeClaim, volume: PersistentVolume): Grounds | undefined {
  const { name } = nameOf(volume);
  const record = UNDO.read(volume);
  if (volume.metadata?.deletionTimestamp) {
    // Such a volume goes with its claim, whatever its reclaim policy.
    return { reason: "VolumeDeleting", message: `its volume ${name} is being deleted, so there could be no undo` };
  }
  if (!isFirmlyBound(claim, volume)) return { reason: "NotBound", message: `it is not bound to volume ${name}` };
  if (record.state === "unreadable" || record.state === "copied") {
    const message = `the annotation ${UNDO.key} on its volume ${name} is ${record.state}`;
    return { reason: "UnreadableUndoRecord", message, isWarning: true };
  }
  const isAnothers = record.value && record.value.claim.uid !== claim.metadata?.uid;
  return isAnothers ? { reason: "Restored", message: "its restore has not finished" } : undefined;
}
