import { InputError } from "../../api/errors.ts";
import {
  type ContainerStatus,
  controllerOf,
  groupOf,
  isKind,
  type KubeObject,
  type Pod,
} from "../../api/kubernetes.ts";
import { CRON_JOBS, JOBS, PODS, type Resource } from "../../api/resources.ts";
import { isFinished } from "../../pods/state.ts";
import { podsOf } from "../../pods/workload-pods.ts";
import { type Snapshot, trimObject } from "../../queries/snapshot.ts";
import { mainRunOf } from "../../tasks/pod-fate.ts";
import { ownResultOf, showsFailure } from "./endings.ts";
import type { ObjectTarget } from "./targets.ts";

/**
 * The object that is waited for, and its pods. It hears of every change, because Helm and `ttlSecondsAfterFinished`
 * delete a Job the moment that it ends, and a Job whose containers restart in place deletes its pod as it fails.
 */
export class WatchedSubject {
  /** Its last known state. Undefined until the next one appears. */
  object: KubeObject | undefined;
  isGone = false;
  /** It is a pod, and was deleted before its work was over. A command that traps SIGTERM then exits 0. */
  wasInterrupted = false;
  /** By UID: each failed pod as it was before its deletion began. */
  readonly #failedPods = new Map<string | undefined, Pod>();
  readonly #resource: Resource;
  #workloads: Snapshot["workloads"];
  #hasListed = false;

  constructor(private readonly target: ObjectTarget) {
    this.object = target.object && trimObject(target.object);
    this.#resource = target.resource === CRON_JOBS ? JOBS : target.resource;
  }

  /** Call it once, with the first snapshot. */
  begin(snapshot: Snapshot, namespace: string): void {
    const { kind, plural } = this.#resource;
    const gap = snapshot.gaps.find(({ resource }) => resource === plural);
    if (gap) throw new InputError(`cannot list and watch ${plural} in namespace ${namespace} (${gap.why})`);
    const all = (kind === PODS.kind ? snapshot.pods : snapshot.workloads) ?? [];
    const present = all.filter((one) => this.#isMeant(one));
    const live = this.object ? present[0] : present.find((one) => !ownResultOf(one) && !isLeaving(one));
    this.isGone = this.object !== undefined && !live;
    this.object = live ?? this.object;
    this.#noteInterruption();
    this.#hasListed = true;
  }

  hear(current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const changed = current ?? previous;
    if (!changed || !this.#hasListed) return;
    if (this.#isMeant(changed) && (this.object || !previous)) {
      this.object = changed;
      this.isGone = !current;
      this.#noteInterruption();
    }
    const pod = previous?.kind === PODS.kind && !isLeaving(previous) ? (previous as Pod) : undefined;
    if (!pod || (current && !isLeaving(current)) || !showsFailure(pod)) return;
    if (this.podsIn({ pods: [pod], workloads: this.#workloads }).length > 0)
      this.#failedPods.set(pod.metadata?.uid, atLastExit(pod));
  }

  /** Oldest first. */
  podsIn({ pods, workloads }: Pick<Snapshot, "pods" | "workloads">): Pod[] {
    this.#workloads = workloads;
    if (!this.object) return [];
    return this.object.kind === PODS.kind ? [this.object as Pod] : podsOf(this.object, { pods, workloads });
  }

  /** A fresh snapshot, with the failed pods as they were before they were deleted. */
  withFailedPods(snapshot: Snapshot, watched: Snapshot): Snapshot {
    const staying = new Set(snapshot.pods?.filter((pod) => !isLeaving(pod)).map(({ metadata }) => metadata?.uid));
    // The watch may not have told of a deletion yet.
    for (const pod of this.podsIn(watched)) {
      const { uid } = pod.metadata ?? {};
      if (showsFailure(pod) && !isLeaving(pod) && !staying.has(uid)) this.#failedPods.set(uid, atLastExit(pod));
    }
    const others = (snapshot.pods ?? []).filter(({ metadata }) => !this.#failedPods.has(metadata?.uid));
    return { ...snapshot, pods: [...others, ...this.#failedPods.values()] };
  }

  #noteInterruption(): void {
    const pod = this.object?.kind === PODS.kind ? (this.object as Pod) : undefined;
    if (pod && isLeaving(pod) && !isFinished(pod) && mainRunOf(pod).exitCode === undefined) this.wasInterrupted = true;
  }

  #isMeant(candidate: KubeObject): boolean {
    if (this.object) return candidate.metadata?.uid === this.object.metadata?.uid;
    if (!isKind(candidate, this.#resource.kind, groupOf(this.#resource.apiVersion))) return false;
    const { resource, name } = this.target;
    if (resource !== CRON_JOBS) return candidate.metadata?.name === name;
    const owner = controllerOf(candidate);
    return owner?.kind === CRON_JOBS.kind && owner.name === name;
  }
}

/** A Job counts a restart as a failure only once the next run has begun, so the pod that it deletes may look well. */
function atLastExit(pod: Pod): Pod {
  const rewind = (status: ContainerStatus): ContainerStatus =>
    status.state?.running && status.lastState?.terminated?.exitCode
      ? { ...status, state: status.lastState, lastState: {}, restartCount: status.restartCount - 1, ready: false }
      : status;
  const { containerStatuses, initContainerStatuses } = pod.status ?? {};
  const rewound = {
    containerStatuses: containerStatuses?.map(rewind),
    initContainerStatuses: initContainerStatuses?.map(rewind),
  };
  return { ...pod, status: { ...pod.status, ...rewound } };
}

function isLeaving({ metadata }: KubeObject): boolean {
  return metadata?.deletionTimestamp !== undefined;
}
