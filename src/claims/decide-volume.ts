/** A retained volume's way on: given back to its claim, held for good, or purged when the undo window ends. */
import { nameOf, type PersistentVolume, type PersistentVolumeClaim } from "../api/kubernetes.ts";
import { formatTime, HOUR } from "../api/time.ts";
import type { Notice } from "../controller/event-recorder.ts";
import { isExempt } from "../policies/precedence.ts";
import { isFirmlyBound, isRetained } from "./binding.ts";
import { type Decision, giveBack, normal, RETRY_READ_AFTER, warning, writeRecord } from "./decision.ts";
import { type Facts, named, termsFor } from "./facts.ts";
import { BY_HAND, hasAdvanced, isUnbroken, ORPHANED, toInstant } from "./marks.ts";
import { isWrittenFor, recordedClaim, restoreCommand, UNDO, type UndoRecord } from "./undo-record.ts";
import { describeUnreadable } from "./verdict.ts";
import { orphaningBy, wantOf } from "./wants.ts";

/** Fresh `facts` must have been read after `volume`. */
export function decideVolume(volume: PersistentVolume, facts: Facts, now: number): Decision {
  const { state, value: record } = UNDO.read(volume);
  if (state === "absent" || volume.metadata?.deletionTimestamp) return {};
  if (!record) {
    const message = `The annotation ${UNDO.key} on volume ${nameOf(volume).name} is ${state}, so the volume is kept.`;
    return { notice: warning("UnreadableUndoRecord", message) };
  }
  if (facts.unreadable.length > 0) {
    return { notice: warning("ReadFailed", describeUnreadable(facts)), wakeAt: now + RETRY_READ_AFTER };
  }
  const claim = facts.claims.find(({ metadata }) => metadata?.uid === volume.spec?.claimRef?.uid);
  const decision = claim ? whileClaimed(volume, record, claim, facts, now) : whileUnclaimed(volume, record, facts, now);
  return decision.write && !facts.isFresh ? { needsFreshFacts: true } : decision;
}

function whileClaimed(
  volume: PersistentVolume,
  record: UndoRecord,
  claim: PersistentVolumeClaim,
  facts: Facts,
  now: number,
): Decision {
  const { name } = nameOf(volume);
  const isOriginal = claim.metadata?.uid === record.claim.uid;
  if (isOriginal && claim.metadata?.deletionTimestamp) {
    if (record.held) return remind(volume, record, now);
    const want = wantOf(record.claim.name, facts);
    if (!want) return {};
    const danger = "A pod that has it mounted runs on, but that pod's replacement would get an empty volume.";
    return hold(volume, record, `The claim was wanted again just as it was deleted. ${want.message} ${danger}`);
  }
  if (!isFirmlyBound(claim, volume)) return {};
  if (isOriginal) {
    // While the mark stands, a delete may be in flight. Once it has gone, that delete's precondition must fail.
    const mark = ORPHANED.read(claim).value;
    if ((mark && isWrittenFor(record, mark)) || BY_HAND.read(claim).value) return {};
    const message = `The claim stays, so volume ${name} has its reclaim policy ${record.reclaimPolicy} back.`;
    return { write: giveBack("Unretain", volume, record), notice: normal("ReclaimCancelled", message) };
  }
  if (record.restoreAs === claim.metadata?.name) return finishRestore(volume, record);
  const message = `Volume ${name} was bound to claim ${nameOf(claim).name} by hand, and is left set to Retain.`;
  return { write: writeRecord("Forget", volume, null), notice: normal("VolumeRebound", message) };
}

/** Only for a volume that is firmly bound to the restored claim. */
export function finishRestore(
  volume: PersistentVolume,
  record: UndoRecord,
): Required<Pick<Decision, "write" | "notice">> {
  return {
    write: giveBack("FinishRestore", volume, record),
    notice: normal("ClaimRestored", `Claim ${record.restoreAs} is restored on volume ${nameOf(volume).name}.`),
  };
}

function whileUnclaimed(volume: PersistentVolume, record: UndoRecord, facts: Facts, now: number): Decision {
  if (!isAsWeLeftIt(volume, record)) return {};
  if (record.held) return remind(volume, record, now);
  const { name } = nameOf(volume);
  // Held for good: whoever deletes that new claim probably means to restore the old one.
  if (named(facts.claims, record.claim.name)) return hold(volume, record, "A new claim of the same name has appeared.");
  const want = wantOf(record.claim.name, facts);
  if (want) return hold(volume, record, `The claim is wanted again. ${want.message}`);

  const by = record.by && orphaningBy(record.by.set, facts.sets);
  const isSeamless = !record.by || !by || isUnbroken(record.by, by);
  if (by && !record.deletedAt && !isSeamless) {
    return hold(volume, record, `StatefulSet ${by.set} changed just as the claim was deleted, and may have used it.`);
  }
  if (record.deletedAt && record.reclaimPolicy === "Retain") return {};
  if (!record.deletedAt || !isSeamless) {
    const started = { ...record, by, deletedAt: toInstant(now) };
    const purgeAt = purgeTimeOf(volume, started, facts);
    const fate = purgeAt === undefined ? "is kept" : `is kept until ${formatTime(purgeAt)}`;
    return {
      write: writeRecord("StartUndoWindow", volume, started),
      notice: normal("UndoWindowStarted", `Volume ${name} ${fate}. To undo: ${restoreCommand(record.claim)}`),
    };
  }
  if (record.by && by && hasAdvanced(record.by, by)) return { write: writeRecord("Note", volume, { ...record, by }) };

  const purgeAt = purgeTimeOf(volume, record, facts);
  if (purgeAt === undefined || volume.status?.phase !== "Released") return {};
  if (now < purgeAt) return { wakeAt: purgeAt };
  const message = `The undo window has ended, and volume ${name} has its reclaim policy ${record.reclaimPolicy} back.`;
  return {
    write: giveBack("Purge", volume, record),
    notice: normal("VolumePurged", message),
    terms: termsFor(recordedClaim(record), facts),
  };
}

/** Undefined when, as things stand, the volume will not be purged. */
export function purgeTimeOf(
  volume: PersistentVolume,
  record: UndoRecord,
  facts: Pick<Facts, "policies">,
): number | undefined {
  const terms = termsFor(recordedClaim(record), facts);
  if (terms?.mode !== "Enforce" || !record.deletedAt || record.held || record.reclaimPolicy === "Retain")
    return undefined;
  return isAsWeLeftIt(volume, record) && !isExempt(volume)
    ? Date.parse(record.deletedAt) + terms.undoWindow
    : undefined;
}

/** No restore has begun, and nobody has taken the volume in hand. */
function isAsWeLeftIt(volume: PersistentVolume, record: UndoRecord): boolean {
  return record.restoreAs === undefined && volume.spec?.claimRef?.uid === record.claim.uid && isRetained(volume);
}

function hold(volume: PersistentVolume, record: UndoRecord, why: string): Decision {
  const held = { ...record, held: why };
  return { write: writeRecord("Hold", volume, held), notice: heldNotice(volume, held) };
}

/** Events expire, and this one asks for a person. */
function remind(volume: PersistentVolume, record: UndoRecord, now: number): Decision {
  return { notice: heldNotice(volume, record), wakeAt: now + HOUR };
}

function heldNotice(volume: PersistentVolume, { held, claim }: UndoRecord): Notice {
  const fate = `Volume ${nameOf(volume).name} keeps the data, and will never be purged.`;
  return warning("VolumeHeld", `${held} ${fate} See the choices with: ${restoreCommand(claim)}`);
}
