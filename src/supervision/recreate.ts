import { hasOrdinal } from "../api/kubernetes.ts";
import { parseDuration } from "../api/time.ts";
import { LOOK_AGAIN_AFTER, ruleOnWait } from "../runs/give-up.ts";
import { onlyTimeout } from "../runs/limits.ts";
import { act, type Facts, NOTHING, type StuckDecision, waitUntil } from "./facts.ts";
import { ordinalOf, patienceAfter, recreationsBefore } from "./recreations.ts";

/** Deletes a StatefulSet's pod that is Pending past `pendingTimeout`, unless that would lose progress or data. */
export function decideRecreate(facts: Facts, now: number): StuckDecision {
  const { pod, rules, diagnosis, statefulSet: set, fresh } = facts;
  if (rules?.pendingTimeout === undefined || pod.status?.phase !== "Pending") return NOTHING;
  // Otherwise the set would not replace it.
  if (!set || set.metadata?.deletionTimestamp || !hasOrdinal(set, ordinalOf(pod))) return NOTHING;

  const patience = patienceAfter(recreationsBefore(pod, set), parseDuration(rules.pendingTimeout));
  const ruling = ruleOnWait({ pod, diagnosis, limits: onlyTimeout(patience), fresh }, now);
  if (ruling.type === "leave") return { ...waitUntil(ruling.until), remark: ruling.remark };
  const objection = objectionTo(facts);
  if (!objection) return act({ type: "RecreatePod", diagnosis: ruling.diagnosis, set });
  const remark = `The pod is past pendingTimeout, but is not recreated. ${objection}`;
  return { ...waitUntil(fresh ? now + LOOK_AGAIN_AFTER : Infinity), remark };
}

function objectionTo({ pod, diagnosis, isPulling, waitingVolume, fresh }: Facts): string | undefined {
  if (fresh?.unreadable) return `Its ${fresh.unreadable} cannot be read, so it may be getting on.`;
  if ((diagnosis.refines ?? diagnosis.reason) === "AwaitingScaleUp") return "A node is being added for it.";
  if (!pod.spec?.nodeName && pod.status?.nominatedNodeName) return "Room is being made for it.";
  if (isPulling()) return "Its image is still being pulled, as far as the kubelet has said.";
  return waitingVolume();
}
