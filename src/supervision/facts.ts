/** What `decide` knows about a pod, and what it may ask for. */
import type { Diagnosis } from "../api/diagnosis.ts";
import type { Event, Job, Pod, StatefulSet } from "../api/kubernetes.ts";
import type { Mode, PodRules } from "../api/policy.ts";
import type { Owner } from "../pods/owners/index.ts";
import type { Governing } from "../policies/precedence.ts";
import type { Attempt } from "../runs/attempt.ts";
import type { FreshSurroundings } from "../runs/give-up.ts";
import type { Memory } from "./memory.ts";
import type { Lane } from "./pacer.ts";

/** What is costly to find is a function, called only when it matters. */
export interface Facts {
  pod: Pod;
  /** The pod no longer exists, and `pod` is the last that was seen of it. */
  isGone: boolean;
  owner: Owner | undefined;
  /** Its controller, or its Job's, is of a kind that we do not know and that the policy does not name. */
  hasUnknownController: boolean;
  /** Undefined, like `rules`, when no policy governs the pod. */
  governing: Governing<"pods"> | undefined;
  rules: PodRules | undefined;
  mode: Mode;
  /** The watch of policies is failing, so the policy may since have been changed or withdrawn. */
  isPolicyStale: boolean;
  diagnosis: Diagnosis;
  /** The pod as an attempt that has ended in this way. */
  attempt(diagnosis: Diagnosis): Attempt;
  /** When the clock alone may change the diagnosis. */
  diagnosisChangesAt: number;
  /** Set when the pod, its Job and what surrounds them have just been read past the caches. */
  fresh: FreshSurroundings | undefined;
  memory: Memory;
  isNamespaceTerminating: boolean;
  /** The pod's Job, or `"missing"` if it has one that we cannot see. */
  job: Job | "missing" | undefined;
  podsOfJob(): readonly Pod[];
  events(): readonly Event[] | undefined;
  /** Of another pod of its Job. Undefined where they are not known. */
  eventsOfSibling(pod: Pod): readonly Event[] | undefined;
  statefulSet: StatefulSet | undefined;
  /** A sentence about the retained volume that waits for one of its claims, if there is or may be one. */
  waitingVolume(): string | undefined;
  /** The kubelet is, or may be, pulling one of its images. */
  isPulling(): boolean;
  /** From when on the owner will not mistake a write to this pod, once it has ended. Infinity while another try lives. */
  writableAt(): number;
  /** Until when giving up on this pod's failed pull is paused. */
  pullsPausedUntil: number;
}

export interface JobEnding {
  job: Job;
  backoffLimit: number;
}

/** What a policy does to a pod under `Enforce`, and only reports under `Observe`. */
export type Intervention =
  | { type: "HoldPod"; until: number; ifUnchanged: boolean }
  | { type: "FailPod"; diagnosis: Diagnosis; ending: JobEnding | undefined }
  | { type: "RecreatePod"; diagnosis: Diagnosis; set: StatefulSet }
  | { type: "DeletePod"; keep: "failedPod" | "succeededPod" };

/** What `decide` wants done. */
export type Action =
  | Intervention
  /** An Event on the pod and on its owners. `remark` says why nothing is being done. */
  | { type: "Explain"; diagnosis: Diagnosis; remark?: string | undefined }
  | { type: "Record"; diagnosis: Diagnosis; isGivenUp?: boolean }
  | { type: "Amend"; note: string }
  | { type: "ReleasePod" }
  /** Completes a failure that was cut short between the status and the deadline. */
  | { type: "SetDeadline" }
  /** Takes back the first steps of a failure that is no longer due. */
  | { type: "Retract" };

/** An action, or something that must come before an intervention. */
export type Step =
  | Action
  | { type: "Observe" | "Announce"; intervention: Intervention }
  | { type: "BookTurn" | "TakeTurn"; lane: Lane }
  | { type: "ReadAfresh" }
  /** A dry run. A deadline moves a pod into another quota's scope, which can refuse it. */
  | { type: "TryDeadline" };

export interface Decision<Item = Action> {
  actions: Item[];
  /** Infinity when only a change can matter. */
  wakeAt: number;
}

export const NOTHING: Decision<never> = { actions: [], wakeAt: Infinity };

export function act<const Item extends Step>(...actions: Item[]): Decision<Item> {
  return { actions, wakeAt: Infinity };
}

export function waitUntil(wakeAt: number): Decision<never> {
  return { actions: [], wakeAt };
}

export function combine<Item>(decisions: readonly Decision<Item>[]): Decision<Item> {
  return {
    actions: decisions.flatMap(({ actions }) => actions),
    wakeAt: Math.min(...decisions.map(({ wakeAt }) => wakeAt)),
  };
}

export interface StuckDecision extends Decision {
  /** Why a pod that is due is left alone. */
  remark?: string | undefined;
}
