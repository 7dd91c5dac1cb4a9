/**
 * The one rule for giving up a pod. Tasks, policies, plain pods and debug copies all ask it, and none decides for itself.
 *
 * A pod is given up only if none of its work has begun, its wait has outlasted its limit, and both still hold once the
 * pod and its Events have been read again from the API server.
 */

import type { Diagnosis } from "../api/diagnosis.ts";
import type { Standing, WaitCause } from "../api/history.ts";
import type { Event, KubeObject, PersistentVolumeClaim, Pod } from "../api/kubernetes.ts";
import { containerOf, statusesOf } from "../api/pod.ts";
import { formatTime, parseTime, SECOND } from "../api/time.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import { mayBeProgressing } from "../diagnosis/reasons.ts";
import { nodeClockLag } from "../pods/state.ts";
import { asTimedOut, type Limits, patienceFor, timeoutFor } from "./limits.ts";
import { initialisationOf, pendingSince } from "./waiting-time.ts";
import { isRetryingInit, isWaitingToStart, mayBeRunningUnreported } from "./work.ts";

/** No watch says when a doubt has cleared, so a pod that is left alone for one is looked at again after this long. */
export const LOOK_AGAIN_AFTER = 15 * SECOND;
/** The least time that a kubelet gets to start the next container, once an init container has ended. */
const HANDOVER_TIME = 15 * SECOND;

/** What an uncached read found around a pod: its Events and claims, or what could not be read. */
export type FreshSurroundings =
  | { events: readonly Event[]; claims?: readonly PersistentVolumeClaim[]; unreadable?: undefined }
  | { events?: undefined; claims?: undefined; unreadable: string };

export interface Wait {
  pod: Pod;
  job?: KubeObject | undefined;
  diagnosis: Diagnosis;
  limits: Limits;
  /** How long the work had waited before this pod existed, as behind a quota. */
  earlierWait?: number | undefined;
  /** Set only when `pod` was just read uncached too, and `diagnosis` was made from both. */
  fresh?: FreshSurroundings | undefined;
}

export interface Deadline {
  /** Infinity if the wait has no end. */
  at: number;
  /** What to report: the wait's own diagnosis, or PendingTimeout when that is what ends it. */
  diagnosis: Diagnosis;
}

export type Ruling =
  /** `remark` says why a pod that is past its limit is left all the same. */
  | { type: "leave"; until: number; remark?: string }
  /** It looks due. Read it afresh, and ask again. */
  | { type: "confirm"; diagnosis: Diagnosis }
  | { type: "giveUp"; diagnosis: Diagnosis };

export function ruleOnWait(wait: Wait, now: number): Ruling {
  const { pod, job, diagnosis, fresh } = wait;
  // A cache that was wrong once may have stalled, and would then never wake us.
  const leave = (until: number, remark?: string): Ruling => ({
    type: "leave",
    until: fresh ? Math.min(until, now + LOOK_AGAIN_AFTER) : until,
    ...(remark && { remark }),
  });
  if (!isWaitingToStart(pod, job)) return leave(Infinity);
  const deadline = deadlineOfPod(wait);
  if (now < deadline.at) return leave(deadline.at);
  if (diagnosis.reason === "NodeLost") {
    return leave(Infinity, "The pod is not given up, because its node may be running it without saying so.");
  }
  if (!fresh) return { type: "confirm", diagnosis: deadline.diagnosis };

  const confirmed = fresh.events ? deadline : deadlineOfPod({ ...wait, diagnosis: fromStatusAlone(wait, now) });
  if (now >= confirmed.at && !mayBeRunningUnreported(pod, job, fresh.events)) {
    return { type: "giveUp", diagnosis: confirmed.diagnosis };
  }
  const doubt = fresh.events
    ? "one of its containers may have started"
    : `its ${fresh.unreadable} cannot be read, so this may be out of date`;
  return leave(Infinity, `The pod is not given up, because ${doubt}.`);
}

/** The deadline of work whose pod the API server refuses to create. */
export function deadlineOfRefusal(diagnosis: Diagnosis, limits: Limits, refusedSince: number): Deadline {
  const faultAt = (parseTime(diagnosis.since) ?? Infinity) + patienceFor(diagnosis, limits);
  return earlierOf(faultAt, refusedSince + timeoutFor(diagnosis, limits), diagnosis, limits);
}

function deadlineOfPod({ pod, diagnosis, limits, earlierWait }: Wait): Deadline {
  const { faultAt, timeoutAt } = deadlinesOf(standingOf(pod, earlierWait), diagnosis, limits);
  return earlierOf(faultAt, timeoutAt, diagnosis, limits);
}

/** All that the rule needs of a pod's own status, so that a recorded wait can be judged like a live one. */
export function standingOf(pod: Pod, earlierWait = 0): Standing {
  const init = initialisationOf(pod);
  // A node's clock dates most faults, and one that is behind would make them look older than they are.
  const lag = nodeClockLag(pod);
  const began = pendingSince(pod);
  return {
    lag,
    countedFrom: Number.isFinite(began) ? began - earlierWait + init.duration : undefined,
    initEndedAt: Number.isFinite(init.endedAt) ? init.endedAt : undefined,
    isAtSidecar: init.isAtSidecar || undefined,
    isRetryingInit: isRetryingInit(pod) || undefined,
  };
}

/** When the wait's fault, and when `pendingTimeout`, would end it. Either may be Infinity. */
export function deadlinesOf(
  standing: Standing,
  diagnosis: WaitCause,
  limits: Limits,
): { faultAt: number; timeoutAt: number } {
  const { lag, initEndedAt = -Infinity } = standing;
  if (standing.isAtSidecar && mayBeProgressing(diagnosis)) return { faultAt: Infinity, timeoutAt: Infinity };
  // An init container's restarts are its owner's own retries, so only a rule that names the failure cuts them short.
  const allowed = standing.isRetryingInit ? { ...limits, hasDefaults: false, pendingTimeout: Infinity } : limits;
  const since = Math.max(parseTime(diagnosis.since) ?? Infinity, initEndedAt);
  const patience = patienceFor(diagnosis, allowed);
  return {
    faultAt: patience === 0 ? -Infinity : since + lag + patience,
    timeoutAt: Math.max(
      (standing.countedFrom ?? since) + timeoutFor(diagnosis, allowed),
      initEndedAt + lag + HANDOVER_TIME,
    ),
  };
}

function earlierOf(faultAt: number, timeoutAt: number, diagnosis: Diagnosis, limits: Limits): Deadline {
  return faultAt <= timeoutAt
    ? { at: faultAt, diagnosis }
    : { at: timeoutAt, diagnosis: asTimedOut(diagnosis, limits) };
}

/**
 * Only Events tell that a fault has cleared and a long pull has begun. So without them, the fault in the status is
 * judged as if it had just appeared, unless the kubelet has nothing left to pull.
 */
function fromStatusAlone({ pod, job, diagnosis }: Wait, now: number): Diagnosis {
  const evidence = { pod, workloads: job && [job] };
  const stuck = statusesOf(pod).find(({ state }) => state?.waiting?.reason?.startsWith("CreateContainer"));
  const container = containerOf(pod, stuck?.name);
  const hasItsImage = container !== undefined && container.imagePullPolicy !== "Always";
  return hasItsImage
    ? diagnose({ ...evidence, previous: diagnosis }, now)
    : { ...diagnose(evidence, now), since: formatTime(now) };
}
