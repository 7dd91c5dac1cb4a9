/** A pod that has not started, for no cause that another check knows. Nothing here ends a wait by default. */
import { formatTime, latestOf, MINUTE, parseTime, SECOND } from "../../../api/time.ts";
import { eventClues, latest, onset, type PodEvent } from "../../../pods/events.ts";
import { waiting } from "../../finding.ts";
import { gist } from "../../gist.ts";
import type { Check, ContainerFacts, PodFacts } from "../../pod-facts.ts";
import { taskRunFailureOf } from "../disruption/tekton-runs.ts";
import { unexplainedWarnings } from "./warnings.ts";

const LONG_STEP = 15 * MINUTE;
/** A container's status shows a `Failed` Event's fault within moments, and another check then names it. */
const STATUS_LAG = 30 * SECOND;

export function isPulling({ waiting, events }: ContainerFacts): boolean {
  return waiting !== undefined && latest(events, "Pulling", "Pulled")?.reason === "Pulling";
}

/** The last time that the pod is known to have got one step further. */
function lastProgress({ pod, containers, events }: PodFacts): number | undefined {
  return latestOf([
    parseTime(pod.status?.startTime ?? pod.metadata?.creationTimestamp),
    latest(events, "Scheduled", "Pulled", "Started")?.last,
    ...containers.map(({ exit, status }) => exit?.finishedAt ?? parseTime(status?.state?.running?.startedAt)),
  ]);
}

function isPreparing({ role, status, spec }: ContainerFacts): boolean {
  const holdsUpTheRest = role === "init" || (role === "sidecar" && spec?.startupProbe && !status?.started);
  return Boolean(holdsUpTheRest && status?.state?.running);
}

/** Tekton's steps idle until it releases them, and it never does once it has failed the run. */
export const abandoned: Check = (facts) => {
  const verdict = facts.started || facts.finished ? undefined : taskRunFailureOf(facts);
  if (!verdict) return undefined;
  return waiting("SlowStart", {
    message: `Its TaskRun has already failed, so its steps will never run: ${gist(verdict.message)}`,
    hint: "Delete the pod, which holds its resources until its deadline, and start the run again.",
    needsPerson: true,
    since: verdict.at,
    evidence: verdict.evidence,
  });
};

export const unknownWarning: Check = (facts) => {
  if (facts.started || facts.finished) return undefined;
  const overtakenAt = Math.max(lastProgress(facts) ?? 0, latest(facts.events, "Pulling")?.last ?? 0);
  const stands = ({ reason, first, last }: PodEvent): boolean =>
    reason === "Failed" ? last > overtakenAt && facts.clock.hasPassed(first + STATUS_LAG) : last >= overtakenAt;
  const warnings = unexplainedWarnings(facts).filter(stands);
  const event = warnings.at(-1);
  if (!event) return undefined;
  return waiting("SlowStart", {
    message: `The pod has not started, and has the Warning ${event.reason}: ${gist(event.message || "it gives no detail")}`,
    hint:
      event.reporter && event.reporter !== "kubelet"
        ? `Follow the Warning, or read the log of ${event.reporter}, which sent it.`
        : undefined,
    container: event.container,
    since: onset(warnings.filter(({ reason }) => reason === event.reason)),
    cause: event.message,
    evidence: eventClues(event),
  });
};

export const longStep: Check = (facts) => {
  const { pod, containers, clock } = facts;
  const isUnreported = containers.every(({ status }) => !status) && pod.status?.phase !== "Pending";
  if (facts.started || facts.finished || isUnreported || containers.some(isPulling)) return undefined;
  const preparing = containers.find(isPreparing);
  const since = parseTime(preparing?.status?.state?.running?.startedAt) ?? lastProgress(facts);
  if (since === undefined || !clock.hasPassed(since + LONG_STEP)) return undefined;
  const state = `${preparing ? "Running" : (pod.status?.phase ?? "Pending")} since ${formatTime(since)}`;
  const details = {
    since,
    evidence: [{ source: preparing ? `Container ${preparing.name}` : "Pod status", text: state }],
  };
  if (preparing) {
    const { name, role } = preparing;
    return waiting("SlowStart", {
      ...details,
      message:
        role === "init"
          ? `Init container ${name} has run for over 15 minutes, and the pod's work waits for it.`
          : `Sidecar ${name} has not passed its startup probe in 15 minutes, and the pod's work waits for it.`,
      hint: `Read the log of ${name}, which says what it is doing or waiting for.`,
      container: name,
      // It may be copying a large data set, as it is meant to.
      needsPerson: pod.spec?.restartPolicy === "Always" || clock.hasPassed(since + 4 * LONG_STEP),
    });
  }
  const [message, hint] = stalledStep(facts);
  return waiting("SlowStart", { ...details, message: `For over 15 minutes, ${message}`, hint });
};

function stalledStep({ pod, containers }: PodFacts): [message: string, hint: string] {
  if (!pod.spec?.nodeName) {
    return [
      "the pod has had no node, and the scheduler has not said why.",
      "Check the pod's claims, and read the scheduler's log.",
    ];
  }
  if (containers.some(({ role, status }) => role === "regular" && status?.state?.running)) {
    return [
      "some of its containers have run, but its work has not begun.",
      "Check which container is not ready, and read its log.",
    ];
  }
  return [
    `the pod has been starting on node ${pod.spec.nodeName}, and nothing on record says what it waits for.`,
    "Read the kubelet's log on the node. It may be a long pull, mount or postStart hook whose Event has expired.",
  ];
}
