/** Pods that have no node. */
import { MINUTE, parseTime } from "../../../api/time.ts";
import { clip, count, inWords, quote, sentences } from "../../../api/wording.ts";
import { eventClues, onset } from "../../../pods/events.ts";
import { conditionOf, isGated, mayHaveBeenGated } from "../../../pods/state.ts";
import { adviceFor } from "../../advice.ts";
import { type Finding, fatal, waiting } from "../../finding.ts";
import { gist } from "../../gist.ts";
import { type Check, conditionClues, type PodFacts } from "../../pod-facts.ts";
import { isCapacityWait } from "../../reasons.ts";
import { awaitingDeviceClaims, deviceClaimMissing } from "../start-up/devices.ts";
import { autoscalerAnswer, explainNoScaleUp, isFromKarpenter } from "./autoscalers.ts";
import {
  claimGone,
  claimMissing,
  claimUnbound,
  claimVolumesOf,
  provisioningFailed,
  volumeElsewhere,
} from "./claims.ts";
import { adviceOnRoom, deviceAmong, fitOf } from "./node-fit.ts";
import { OBSTACLES } from "./obstacles.ts";
import { heldByKueue, heldByScheduler, schedulersEvents } from "./queues.ts";

const SCHEDULER_PATIENCE = MINUTE;

type SchedulingCheck = (facts: PodFacts, said: string) => Finding | undefined;

/** Drops what the plugins that try to make room add, which answers a different question in the same words. */
function withoutPreemption(message: string): string {
  return message.split(/,? preemption: /)[0]?.replace(/ ?no new claims to deallocate,?|(?<=\.) not found$/, "") ?? "";
}

function shortResources(said: string): Map<string, number> {
  const clauses = said.matchAll(/(?:\b(\d{1,9}) )?(?:Insufficient ([\w./-]*\w)|Too many pods)/g);
  return new Map([...clauses].map(([, nodes, resource]) => [resource ?? "pods", Number(nodes ?? 0)]));
}

function nodeCountIn(said: string): number {
  return Number(/^0\/(\d{1,9}) nodes/.exec(said)?.[1] ?? 0);
}

/** The scheduler's reasons, each with its number of nodes. Old taint clauses have a comma of their own. */
function clausesIn(said: string): string[] {
  return said
    .replace(/^0\/\d+ nodes are (un)?available: /, "")
    .replace(/\.+$/, "")
    .split(/, (?=\d+ )/);
}

const scaleUpUnderWay: SchedulingCheck = (facts) => {
  const answer = autoscalerAnswer(facts);
  if (answer?.verdict !== "adding") return undefined;
  return waiting("AwaitingScaleUp", {
    message: `No node has room yet, and one is being added: ${quote(answer.event.message)}`,
    since: onset(facts.events.filter(({ reason }) => reason === answer.event.reason)),
  });
};

const nodesFull: SchedulingCheck = (facts, said) => {
  const short = shortResources(said);
  if (short.size === 0) {
    return said.includes("exceed max volume count")
      ? waiting("ExceededNodeResources", { message: "The nodes have as many volumes attached as they can take." })
      : undefined;
  }
  const fit = fitOf(facts, short, nodeCountIn(said));
  const answer = autoscalerAnswer(facts);
  // A node offers no device until its driver is up, and the autoscaler takes such a node as its pattern for new ones.
  if (fit.exceedsEveryNode && answer?.verdict === "noNodeWouldFit" && !deviceAmong(short)) {
    return fatal("ExceededNodeResources", {
      message: `${fit.message} The autoscaler says that no new node would fit it either.`,
      hint: "Lower the requests, or add a node pool with larger nodes.",
    });
  }
  const others = clausesIn(said).filter((clause) => !/Insufficient |Too many pods/.test(clause));
  const nominated = facts.pod.status?.nominatedNodeName;
  const refusal = answer && explainNoScaleUp(answer);
  // That no pool suits the pod does not keep it from a node that empties.
  const isUpToAutoscaler = refusal?.hint && (fit.exceedsEveryNode || !refusal.isMismatch);
  return waiting("ExceededNodeResources", {
    ...adviceOnRoom(fit, short),
    ...(isUpToAutoscaler && { hint: refusal.hint, needsPerson: refusal.needsPerson }),
    message: sentences(
      fit.message,
      others.length > 0 && `Also: ${quote(others.join(", "))}`,
      nominated && `Pods of lower priority are being removed from node ${nominated} for it.`,
      refusal?.message,
    ),
  });
};

function noNodeSuits(facts: PodFacts, said: string): Finding {
  const { pod } = facts;
  const answer = autoscalerAnswer(facts);
  const refusal = answer && explainNoScaleUp(answer);
  const nodes = nodeCountIn(said);
  const selector = Object.entries(pod.spec?.nodeSelector ?? {})
    .map(([key, value]) => `${key}=${value}`)
    .sort();
  const isUpToAutoscaler = refusal?.hint && (!refusal.isMismatch || nodes === 0);
  // Work that runs to an end takes turns at a port, a volume or a node.
  const isTakingTurns = pod.spec?.restartPolicy !== "Always" && /anti-affinity|spread|free ports|OncePod/.test(said);
  return waiting("Unschedulable", {
    ...(isTakingTurns && { needsPerson: false }),
    ...(isUpToAutoscaler ? { hint: refusal.hint, needsPerson: refusal.needsPerson } : adviceFor(OBSTACLES, said)),
    message: sentences(
      nodes > 0
        ? `The pod fits on none of ${count(nodes, "node")}: ${quote(clausesIn(said).join(", "))}`
        : `The pod cannot be scheduled${said ? `: ${gist(said)}` : "."}`,
      selector.length > 0 && /selector/.test(said) && `It selects ${inWords(selector)}.`,
      refusal?.message,
    ),
  });
}

/** A node that is merely full would otherwise do, so nodesFull outranks what rules out the other nodes. */
const SCHEDULING_CHECKS: readonly SchedulingCheck[] = [
  claimMissing,
  (facts, said) => (/^0\/\d+ nodes.*Insufficient/.test(said) ? undefined : claimUnbound(facts, said)),
  scaleUpUnderWay,
  nodesFull,
  volumeElsewhere,
  deviceClaimMissing,
  // A gang scheduler that lists the nodes' objections has let the pod out of its queue.
  (facts, said) =>
    nodeCountIn(said) > 0 ? undefined : heldByScheduler(facts.pod, schedulersEvents(facts), facts.around, said),
];

function readScheduler(facts: PodFacts, message: string): Finding {
  const said = withoutPreemption(message);
  for (const check of SCHEDULING_CHECKS) {
    const finding = check(facts, said);
    if (finding) return finding;
  }
  return noNodeSuits(facts, said);
}

export const gated: Check = ({ pod, events, around }) => {
  if (!isGated(pod)) return undefined;
  const gates = (pod.spec?.schedulingGates ?? []).flatMap(({ name }) => name ?? []);
  const kueue = heldByKueue(pod, events, around);
  return waiting("SchedulingGated", {
    ...kueue,
    message: sentences(
      gates.length > 0 ? `Held back by scheduling gate ${inWords(gates)}.` : "Held back by a scheduling gate.",
      kueue?.message,
    ),
    since: parseTime(pod.metadata?.creationTimestamp),
    kubernetesReason: "SchedulingGated",
    evidence: [...conditionClues(conditionOf(pod, "PodScheduled")), ...(kueue?.evidence ?? [])],
  });
};

function unheardOf(facts: PodFacts): Finding | undefined {
  const { pod, clock } = facts;
  const since = (parseTime(pod.metadata?.creationTimestamp) ?? Infinity) + SCHEDULER_PATIENCE;
  const hasClaims = claimVolumesOf(pod).length > 0;
  const scheduler = pod.spec?.schedulerName ?? "default-scheduler";
  if ((hasClaims && scheduler === "default-scheduler") || pod.status?.phase !== "Pending" || !clock.hasPassed(since)) {
    return undefined;
  }
  const answer = autoscalerAnswer(facts);
  const finding =
    heldByScheduler(pod, schedulersEvents(facts), facts.around) ??
    awaitingDeviceClaims(facts) ??
    (answer && answer.verdict !== "adding"
      ? waiting("Unschedulable", { ...explainNoScaleUp(answer), evidence: eventClues(answer.event) })
      : waiting("Unschedulable", {
          message: `Scheduler ${scheduler} has said nothing about the pod.`,
          hint: "Check that a scheduler of this name is running.",
          needsPerson: scheduler !== "default-scheduler",
        }));
  return { ...finding, since };
}

export const notScheduled: Check = (facts) => {
  const { pod, events, previous } = facts;
  const condition = conditionOf(pod, "PodScheduled");
  if (pod.spec?.nodeName || condition?.status === "True") return undefined;
  const attempts = events.filter((event) => event.reason === "FailedScheduling" && !isFromKarpenter(event));
  const cause = clip(condition?.message) || attempts.at(-1)?.message;
  if (cause === undefined && !condition)
    return provisioningFailed(facts) ?? deviceClaimMissing(facts, "") ?? unheardOf(facts);

  const finding = readScheduler(facts, cause ?? "");
  const broadly = ({ reason, refines }: Finding): string => refines ?? reason;
  const lastOther = attempts.findLastIndex(
    ({ message }) => broadly(readScheduler(facts, message)) !== broadly(finding),
  );
  const alike = attempts.slice(lastOther + 1);
  // The condition's time is that of the first refusal of any kind, or of a gate, so it can predate this problem.
  const isOnlyWait = lastOther < 0 && !previous && !mayHaveBeenGated(pod) && isCapacityWait(finding.reason);
  const refusedAt = onset(alike) ?? (isOnlyWait ? parseTime(condition?.lastTransitionTime) : undefined);
  const refused = {
    ...finding,
    since: finding.since === undefined ? refusedAt : Math.max(finding.since, refusedAt ?? 0),
    cause,
    kubernetesReason: condition?.reason ?? "Unschedulable",
    evidence: [
      ...(condition?.message ? conditionClues(condition) : eventClues(attempts.at(-1))),
      ...(finding.evidence ?? []),
      ...eventClues(autoscalerAnswer(facts)?.event),
    ],
  };
  return claimGone(facts, refused) ?? refused;
};
