/** What cluster-autoscaler and Karpenter have said about a pending pod. */
import { MINUTE } from "../../../api/time.ts";
import { clip } from "../../../api/wording.ts";
import type { PodEvent } from "../../../pods/events.ts";
import { type Advice, type AdviceTable, adviceFor, mayPass, mustAct, willPass } from "../../advice.ts";
import { gist } from "../../gist.ts";
import type { PodFacts } from "../../pod-facts.ts";

/** cluster-autoscaler's default for giving up on a new node, and Karpenter's. */
const PROVISIONING_TIME = 15 * MINUTE;
const NODE_START_TIME = 5 * MINUTE;

/** Limits and back-offs pass, so a refusal that names one is not final. */
const PASSING_OBSTACLE = /max (node group size|cluster|total)|limit reached|backoff|not ready|quota/i;

export interface AutoscalerAnswer {
  event: PodEvent;
  verdict: "adding" | "noNodeWouldFit" | "notNow";
}

export function isFromKarpenter({ reporter, message }: PodEvent): boolean {
  return reporter.includes("karpenter") || message.startsWith("Failed to schedule pod");
}

function isAdding({ reason }: PodEvent): boolean {
  return reason === "TriggeredScaleUp" || reason === "Nominated";
}

function isDeclining(event: PodEvent): boolean {
  if (event.reason === "FailedScheduling") return isFromKarpenter(event);
  return event.reason === "NotTriggerScaleUp" || event.reason === "FailedScaleUp";
}

/** Karpenter also nominates nodes that exist, and goes on doing so when it is wrong about their room. */
function believedUntil({ message, first, last }: PodEvent): number {
  return /schedule on:? node\/[^,]*$/.test(message) ? first + NODE_START_TIME : last + PROVISIONING_TIME;
}

export function autoscalerAnswer({ events, clock }: PodFacts): AutoscalerAnswer | undefined {
  const event = events.findLast((one) => isAdding(one) || isDeclining(one));
  if (!event) return undefined;
  if (isAdding(event)) return clock.hasPassed(believedUntil(event)) ? undefined : { event, verdict: "adding" };
  // Karpenter's refusals prove nothing: it drops the machine types that would breach a pool's limit before it says
  // that none is large enough.
  const isTooLarge = event.reason === "NotTriggerScaleUp" && /Insufficient \w/.test(event.message);
  const isFinal = isTooLarge && !PASSING_OBSTACLE.test(event.message);
  return { event, verdict: isFinal ? "noNodeWouldFit" : "notNow" };
}

/** A pool that would do but for a passing obstacle matters more than the pools that never would. */
const SHORTAGES: AdviceTable = [
  [
    /quota|VcpuLimitExceeded/i,
    mustAct("Raise the cloud account's quota for this machine type or accelerator in that region."),
  ],
  [
    /IP space exhausted|InsufficientFreeAddresses|SubnetIsFull/i,
    mustAct("Give the nodes' subnet or pod range more addresses."),
  ],
  [
    /out of resources|stockout|POOL_EXHAUSTED|Insufficient(Instance)?Capacity|AllocationFailed|SkuNotAvailable|, had a required offering|has the required offering/i,
    willPass(
      "The cloud has no such machine to offer just now. Wait, or allow more machine types, zones or capacity types.",
    ),
  ],
  [
    /exceed limits|limits? (have been )?(reached|exceeded|exhausted)|max (node group size|cluster|total)/i,
    willPass("The node pool is at its limit. Wait for other pods to finish, or raise the limit."),
  ],
  [
    /backoff|not ready for scale-up|timed out/i,
    willPass("A new node failed to come up, and the autoscaler will try again. If this lasts, read its log."),
  ],
  [
    /type (has|had) enough resources|had the required resources|Insufficient \w|satisfied resources/,
    mayPass("Allow a larger machine type in the node pool, raise the pool's limit if it is near it, or ask for less."),
  ],
];

/** No pool makes the kind of node that the pod asks for. */
const MISMATCHES: AdviceTable = [
  [/volume node affinity|volume zone/, mustAct("Add a node pool in the zone of the pod's volume.")],
  [
    /topology|anti-affinity/,
    mayPass("Let a node pool use more zones, or relax the pod's spread and anti-affinity rules."),
  ],
  [
    /incompatible requirements|known values|node affinity|node selector|(scheduling|all) requirements|requirements filtered out/,
    mustAct(
      "No node pool makes nodes with the labels that the pod asks for. Correct the pod's nodeSelector or affinity, or add such a pool.",
    ),
  ],
  [/tolerate/, mustAct("Add a toleration for the node pool's taint, or add a pool without it.")],
  [
    /no (dynamic )?nodepools found|NodeClass/i,
    mustAct("Check that a NodePool exists, and that it and its NodeClass are ready."),
  ],
];

const REFUSALS = [...SHORTAGES, ...MISMATCHES];

/** Karpenter gives one objection for each pool, padded with all the requirements and resources that it added up. */
function objectionsIn({ message }: PodEvent): string[] {
  return clip(message)
    .replace(/^pod didn't trigger scale-up[^:]*: ?|^Failed to schedule pod, /i, "")
    .split("; ")
    .map((objection) =>
      objection
        .replace(/,? (daemonset overhead|resources)=\{[^}]*\}|,? requirements=.*/g, "")
        .replace(/no instance type satisfied resources .*\((no instance type[^()]*)\)$/, "$1"),
    );
}

/** Why no node is being added, in the one objection that is worth acting on. */
export function explainNoScaleUp({ event }: AutoscalerAnswer): Advice & { message: string; isMismatch: boolean } {
  const objections = objectionsIn(event);
  const [telling = objections[0] ?? ""] = REFUSALS.flatMap(([wording]) =>
    objections.filter((one) => wording.test(one)),
  );
  return {
    ...adviceFor(REFUSALS, telling),
    isMismatch: !adviceFor(SHORTAGES, telling),
    message: `The autoscaler is adding no node: ${gist(telling || "it gave no reason")}`,
  };
}
