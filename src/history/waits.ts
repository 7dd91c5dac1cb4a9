/** Turns what is seen of a waiting pod into phases that a backtest can replay. Pure. */

import { isDeepStrictEqual } from "node:util";
import type { Diagnosis } from "../api/diagnosis.ts";
import type { RecordedWait, WaitEnding, WaitPhase } from "../api/history.ts";
import { controllerOf, type Event, type KubeObject, type Pod } from "../api/kubernetes.ts";
import { containerStatusOf } from "../api/pod.ts";
import { formatTime, parseTime, SECOND } from "../api/time.ts";
import { clip } from "../api/wording.ts";
import { ownerOf } from "../pods/owners/index.ts";
import { isFinished, nodeClockLag } from "../pods/state.ts";
import { placeOf } from "../runs/attempt.ts";
import { standingOf } from "../runs/give-up.ts";
import { signatureOf } from "../runs/signature.ts";
import { hasWorkBegun, isWaitingToStart, mayBeRunningUnreported, workContainersOf } from "../runs/work.ts";
import { beginningOf } from "./merge.ts";
import { runIdOf } from "./notes.ts";

/** A pod at one moment. */
export interface WaitingPod {
  pod: Pod;
  job: KubeObject | undefined;
  diagnosis: Diagnosis;
  events: readonly Event[] | undefined;
  /** Its failure could end its Job while other pods are at work. */
  isJobAtWork?: boolean | undefined;
  pullsPausedUntil?: number | undefined;
}

/** A pod that starts within this time with no fault is not recorded, so that healthy pods cost nothing. */
export const SHORTEST_RECORDED = 30 * SECOND;
const MOST_PHASES = 24;
const LONGEST_CAUSE = 400;

/** Undefined while the pod's work has yet to begin. */
export function endingOf(pod: Pod, job: KubeObject | undefined): WaitEnding | undefined {
  if (hasWorkBegun(pod, job)) return "Started";
  if (pod.metadata?.deletionTimestamp) return "Deleted";
  return isFinished(pod) ? "Failed" : undefined;
}

/** The same object if nothing has changed that could give the pod up. */
export function withCurrentPhase(wait: RecordedWait | undefined, seen: WaitingPod, now: number): RecordedWait {
  const phase = phaseOf(seen, now);
  if (!wait) return { ...identityOf(seen), phases: [phase] };
  if (isSame(wait.phases.at(-1), phase)) return wait;
  const phases = [...wait.phases, phase];
  return { ...wait, phases: phases.length > MOST_PHASES ? withoutShortest(phases) : phases };
}

/** A pull that keeps failing is tried again and again, and the briefest of its phases matters least. */
function withoutShortest(phases: readonly WaitPhase[]): WaitPhase[] {
  const lengths = phases.slice(2).map(({ from }, at) => Date.parse(from) - Date.parse(phases[at + 1]?.from ?? from));
  const shortest = lengths.indexOf(Math.min(...lengths)) + 1;
  return phases.toSpliced(shortest, isSame(phases[shortest - 1], phases[shortest + 1]) ? 2 : 1);
}

function isSame(a: WaitPhase | undefined, b: WaitPhase | undefined): boolean {
  return a !== undefined && b !== undefined && isDeepStrictEqual(gistOf(a), gistOf(b));
}

/** When the pod's work began, by our clock. A busy kubelet reports that long afterwards. */
export function workBeganAt(pod: Pod, job: KubeObject | undefined): number {
  const starts = workContainersOf(pod, job).map((name) => {
    const { state, lastState } = containerStatusOf(pod, name) ?? {};
    return parseTime((lastState?.terminated ?? state?.running ?? state?.terminated)?.startedAt) ?? Infinity;
  });
  // A Tekton pod's containers start early and idle until its work begins.
  return ownerOf(pod, job)?.workContainers ? Infinity : Math.min(...starts) + nodeClockLag(pod);
}

export function isWorthRecording(wait: RecordedWait, now: number): boolean {
  const hasFault = wait.phases.some(({ outlook }) => outlook !== "healthy");
  return hasFault || now - Date.parse(beginningOf(wait)) >= SHORTEST_RECORDED;
}

function phaseOf(
  { pod, job, diagnosis, events, isJobAtWork, pullsPausedUntil = 0 }: WaitingPod,
  now: number,
): WaitPhase {
  const { reason, outlook, since, cause, message, kubernetesReason, container, provisionalUntil, underWay, refines } =
    diagnosis;
  const isSpared =
    !isWaitingToStart(pod, job) || reason === "NodeLost" || isJobAtWork || mayBeRunningUnreported(pod, job, events);
  return {
    from: formatTime(now),
    reason,
    outlook,
    since,
    container: container ?? undefined,
    provisionalUntil,
    underWay,
    refines,
    // A pull alternates between these two, and `failAfter` treats them alike.
    kubernetesReason: kubernetesReason === "ImagePullBackOff" ? "ErrImagePull" : kubernetesReason,
    ...(cause === undefined
      ? { message: outlook === "healthy" ? undefined : clip(message, LONGEST_CAUSE) }
      : { cause: clip(cause, LONGEST_CAUSE) }),
    standing: standingOf(pod),
    isSpared: isSpared || undefined,
    pausedUntil: pullsPausedUntil > now ? formatTime(pullsPausedUntil) : undefined,
  };
}

/** Ages and free capacity in a cause change all the time. */
function gistOf({ from: _from, message: _message, cause, ...phase }: WaitPhase): unknown {
  return { ...phase, cause: cause && signatureOf({ reason: phase.reason, cause, exitCode: null }) };
}

function identityOf({ pod, job }: WaitingPod): Omit<RecordedWait, "phases"> {
  const kindOf = (object: KubeObject | undefined): RecordedWait["controller"] => {
    const controller = object && controllerOf(object);
    return controller && { apiVersion: controller.apiVersion ?? "", kind: controller.kind };
  };
  const { name = "", uid = "", labels = {} } = pod.metadata ?? {};
  // Nobody selects by a UID, and a Job's pod has two.
  const selectable = Object.entries(labels).filter(([key]) => !key.endsWith("controller-uid"));
  return {
    pod: name,
    podUID: uid,
    runId: runIdOf(placeOf(pod, job).run),
    labels: Object.fromEntries(selectable),

    controller: kindOf(pod),
    jobController: kindOf(job),
  };
}
