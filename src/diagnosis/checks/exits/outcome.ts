/** How a pod's work ended: by itself, or because something stopped it. */
import { DIAGNOSIS_CONDITION, GROUP } from "../../../api/names.ts";
import { latestOf, MINUTE, parseTime, SECOND } from "../../../api/time.ts";
import { clip, inWords, quote, sentences } from "../../../api/wording.ts";
import { eventClues, latest } from "../../../pods/events.ts";
import { wardenTask } from "../../../pods/owners/warden-task.ts";
import { nodeClockLag, trueCondition } from "../../../pods/state.ts";
import { asFinal, type Finding, fatal, firstFinding, healthy, retryable, waiting } from "../../finding.ts";
import {
  type Check,
  type ContainerFacts,
  conditionClues,
  exitClues,
  type PodFacts,
  type Stop,
  statusClues,
} from "../../pod-facts.ts";
import { finalOutlook, remedyFor } from "../../reasons.ts";
import { nodeLabel, outageOf } from "../disruption/node-health.ts";
import { stopsOf } from "../disruption/stops.ts";
import { deviceNotPrepared } from "../start-up/devices.ts";
import { mountFailed, sandboxFailed } from "../start-up/pod-setup.ts";
import { containerCannotStart, couldNotStart } from "../start-up/start-up.ts";
import { firstFailure, isDuring, isSignalled, wasKilledForOwnFault } from "./exits.ts";
import { containerKeepsFailing } from "./restarts.ts";

const TERMINATION_PATIENCE = 2 * MINUTE;
/** How long after a container's exit the kubelet may record the stop that caused it. */
const RECORDING_LAG = 5 * SECOND;

function isTold({ events, exit }: ContainerFacts): boolean {
  return events.some((event) => event.reason === "Killing" && (!exit || isDuring(event, exit)));
}

/** A stopped container can exit with any code, 0 included, so this goes by times and by the `Killing` Event. */
function wasCutShort(
  facts: PodFacts,
  container: ContainerFacts,
  { at, timing, finding, isByNodeClock }: Stop,
): boolean {
  const { exit } = container;
  if (!exit || (container.restarts && exit.code !== 0)) return true;
  if (at === Infinity) return false;
  const others = facts.containers.filter((other) => other !== container && other.role === "regular");
  const isOwnKill = exit.reason === "OOMKilled" || wasKilledForOwnFault(facts, container, exit);
  if (at === undefined || exit.finishedAt === undefined) {
    if (isOwnKill || container.role === "init") return !isOwnKill && isSignalled(exit);
    if (isTold(container) || isSignalled(exit)) return true;
    // With nothing else left running, this container must be what the stop was for.
    return others.every((other) => other.exit && !isTold(other) && !isSignalled(other.exit));
  }
  const lag = isByNodeClock || timing === "afterwards" ? 0 : nodeClockLag(facts.pod);
  const lead = at - lag - exit.finishedAt;
  if (lead < 0) return true;
  if (isOwnKill) return false;
  // A lag is only the least by which the node is behind, so it leaves the times too rough to outweigh the Event.
  if (isTold(container)) return timing !== "exact" || lead <= SECOND || lag > 0;
  if (container.role === "init" && exit.code === 0) return false;
  if (timing === "afterwards") return isSignalled(exit) || lead <= RECORDING_LAG;
  if (timing === "rewritten") return isSignalled(exit) && lead <= 2 * SECOND;
  // A task's other containers are stopped by a deadline as soon as its main one exits, often within the second.
  const isTidyingUp = finding.reason === "DeadlineExceeded" && facts.owner === wardenTask && others.length > 0;
  return lead === 0 && (isSignalled(exit) || !(isTidyingUp || facts.containers.some(isTold)));
}

/** What had kept a pod from starting before it was stopped. */
export const earlierWait: Check = (facts) =>
  facts.started
    ? undefined
    : firstFinding([containerCannotStart, couldNotStart, mountFailed, sandboxFailed, deviceNotPrepared], facts);

const heldInLoop: Check = (facts) =>
  facts.containers.some(({ waiting }) => waiting?.reason === "CrashLoopBackOff")
    ? containerKeepsFailing(facts)
    : undefined;

function explainStop(facts: PodFacts, { finding, at, isOwnersTimeout }: Stop): Finding {
  const since = at !== undefined && Number.isFinite(at) ? at : (facts.main?.exit?.finishedAt ?? lastChange(facts));
  const wait = earlierWait(facts);
  // Owners delete a pod that is stuck, so that is the cause. For a task, a deletion is an event of its own.
  const isByOwner = (finding.reason === "PodDeleted" && facts.owner !== wardenTask) || isOwnersTimeout;
  const stuck = isByOwner ? (wait ?? heldInLoop(facts)) : undefined;
  // A pod that its owner deletes as a matter of course can be caught in any short wait, which says nothing against it.
  const isSurplus = isByOwner && facts.owner?.deletesRunning?.(facts.pod) && stuck?.outlook !== "fatal";
  if (stuck && !isSurplus) return { ...asFinal(stuck), message: `${stuck.message} The pod was then deleted.` };
  const blamed = facts.containers.find(({ name }) => name === finding.container) ?? facts.main;
  return {
    ...finding,
    since,
    exitCode: facts.started && blamed?.exit?.reason !== "StartError" ? blamed?.exit?.code : undefined,
    message: sentences(finding.message, wait && `It had not started: ${wait.message}`),
    hint: isSurplus
      ? "Nothing to do, if its owner no longer needed it."
      : (finding.reason === "DeadlineExceeded" && wait && (wait.hint ?? remedyFor(wait.reason))) || finding.hint,
    evidence: [...(finding.evidence ?? []), ...(wait?.evidence ?? [])],
  };
}

function lastChange({ pod }: PodFacts): number | undefined {
  const times = (pod.status?.conditions ?? []).map(({ lastTransitionTime }) => parseTime(lastTransitionTime));
  return latestOf(times) ?? parseTime(pod.status?.startTime);
}

function succeeded(facts: PodFacts, work: ContainerFacts[]): Finding {
  const last = work.findLast(({ exit }) => exit);
  return healthy("Succeeded", {
    message: last && work.length === 1 ? `Container ${last.name} exited with code 0.` : "The pod's work succeeded.",
    exitCode: last ? 0 : undefined,
    since: work.reduce((end, { exit }) => Math.max(end, exit?.finishedAt ?? 0), 0) || lastChange(facts),
    evidence: last?.exit ? exitClues(last.name, { ...last.exit, message: "" }) : [],
  });
}

/** A pod that a policy failed. The kubelet has since overwritten the cause with a deadline and a made-up exit. */
export const givenUp: Check = ({ pod, main }) => {
  const condition = trueCondition(pod, DIAGNOSIS_CONDITION);
  if (!condition?.reason || pod.status?.phase !== "Failed") return undefined;
  const ranAnyway = pod.spec?.nodeName && main?.exit?.startedAt !== undefined;
  if (ranAnyway && pod.status.reason !== "DeadlineExceeded") return undefined;
  return {
    reason: condition.reason,
    outlook: finalOutlook(condition.reason) === "retryable" ? "retryable" : "fatal",
    message: sentences(clip(condition.message), "The pod was given up."),
    since: parseTime(condition.lastTransitionTime),
    evidence: conditionClues(condition),
  };
};

export const workEnded: Check = (facts) => {
  const deciding = facts.containers.filter(({ decides }) => decides);
  const work = deciding.filter(({ role }) => role === "regular");
  const stops = stopsOf(facts);
  const isCutShort = (container: ContainerFacts): boolean => stops.some((stop) => wasCutShort(facts, container, stop));
  const failure = firstFailure(
    facts,
    deciding.filter((container) => !isCutShort(container)),
  );
  // Where only a helper has failed, what keeps the main container from starting matters more.
  if (failure) return (failure.underWay && containerCannotStart(facts)) || failure;

  const isMeantToEnd = facts.finished || facts.pod.spec?.restartPolicy !== "Always";
  const isDone = work.length > 0 && work.every((container) => container.exit?.code === 0 && !isCutShort(container));
  if (isDone && isMeantToEnd && (stops.length === 0 || facts.pod.spec?.restartPolicy !== "Always"))
    return succeeded(facts, work);

  const hasNoStatuses = facts.containers.every(({ status }) => !status);
  if (facts.pod.status?.phase === "Succeeded" && (hasNoStatuses || stops.length === 0)) return succeeded(facts, work);
  const stop = stops.find((one) => deciding.some((container) => wasCutShort(facts, container, one))) ?? stops[0];
  return stop && explainStop(facts, stop);
};

/** The pod is Failed, and neither a container nor the kubelet says why. */
export const failedUnexplained: Check = (facts) => {
  const { pod } = facts;
  if (pod.status?.phase !== "Failed") return undefined;
  const wait = earlierWait(facts) ?? heldInLoop(facts);
  if (wait) return asFinal(wait);
  const said = [pod.status.reason, pod.status.message].filter(Boolean).join(": ");
  return (facts.started ? fatal : retryable)("Unknown", {
    message: said ? `The pod failed: ${quote(said)}` : "The pod failed, and nothing on record says why.",
    since: lastChange(facts),
    cause: clip(pod.status.message),
    evidence: statusClues(pod),
  });
};

export const stuckTerminating: Check = (facts) => {
  const { pod, clock, finished } = facts;
  const due = parseTime(pod.metadata?.deletionTimestamp);
  if (due === undefined) return undefined;
  const finalizers = (pod.metadata?.finalizers ?? []).filter((name) => !name.startsWith(`${GROUP}/`)).sort();
  const isHeldByUs = finalizers.length === 0 && Boolean(pod.metadata?.finalizers?.length);
  const hasResult = facts.owner === wardenTask && (finished || facts.main?.exit);
  if (hasResult || (finished && isHeldByUs) || !clock.hasPassed(due + TERMINATION_PATIENCE)) return undefined;
  const wasLost = ["DeletionByPodGC", "DeletionByTaintManager"].includes(
    trueCondition(pod, "DisruptionTarget")?.reason ?? "",
  );
  if (!finished && (wasLost || outageOf(facts)?.silent)) return undefined;

  const since = due + TERMINATION_PATIENCE;
  const failure = latest(facts.events, "FailedKillPod", "FailedPreStopHook");
  // The kubelet's final delete sets the grace period to 0. After that only finalizers keep a pod.
  const isReleased = finished || !pod.spec?.nodeName || !pod.metadata?.deletionGracePeriodSeconds;
  if (finalizers.length > 0 && isReleased) {
    return (facts.started ? fatal : waiting)("StuckTerminating", {
      since,
      message: `The pod was deleted, but finalizer ${inWords(finalizers)} has not been removed.`,
      needsPerson: true,
      hint: "Check the controller that owns the finalizer. Remove it by hand only if that controller is gone for good.",
      evidence: [{ source: "Pod metadata", text: `finalizers: ${finalizers.join(", ")}` }],
    });
  }
  return waiting("StuckTerminating", {
    since,
    message: `${nodeLabel(facts)} has not finished stopping the deleted pod${failure ? `: ${quote(failure.message)}` : "."}`,
    hint: "Check the kubelet and the runtime on the node. A forced deletion does not stop the containers.",
    evidence: eventClues(failure),
  });
};
