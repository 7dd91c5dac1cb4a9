/** One pod's life as plain data, made from the pod, from what its task remembers of it, or from its post-mortem. */
import type { Diagnosis } from "../api/diagnosis.ts";
import type { KubeObject, Pod } from "../api/kubernetes.ts";
import { TASK_LABEL } from "../api/names.ts";
import { containerStatusOf } from "../api/pod.ts";
import type { PostMortemSummary } from "../api/postmortem.ts";
import type { Milestones, RunName, RunResult } from "../api/run.ts";
import { OUTCOME_OUTLOOKS, type TaskAttempt, type TaskSpec } from "../api/task.ts";
import { formatTime } from "../api/time.ts";
import { eventsOf, latest } from "../pods/events.ts";
import type { Surroundings } from "../pods/evidence.ts";
import { jobOf } from "../pods/lookup.ts";
import { ownerOf, workloadOf } from "../pods/owners/index.ts";
import { ownerNameOf } from "../pods/owners/unknown.ts";
import { isFinished, mainContainerOf, trueCondition } from "../pods/state.ts";
import { signatureOf } from "./signature.ts";
import { podOfSummary, storedDiagnosis } from "./stored.ts";

export interface Attempt {
  namespace: string;
  /** Undefined, like its UID, when the API server refused to create the pod. */
  pod: string | undefined;
  podUID: string | undefined;
  /** The system that launched it, such as `Airflow` or `Job`. */
  owner: string;
  labels: Record<string, string>;
  run: RunName;
  /** How its run is known to have ended, where the run's own object may no longer say. */
  runResult?: RunResult | undefined;
  /** Undefined for a pod that is not a part of anything that runs again. */
  workload: string | undefined;
  diagnosis: Diagnosis;
  signature: string;
  milestones: Milestones;
  isOver: boolean;
  /** How many later failures were folded into its record. */
  repeats?: number | undefined;
  /** Only its record is left. */
  isGone?: boolean;
  /** The name of its record. */
  postMortem?: string | undefined;
}

/** Where a pod belongs. This much is the same whichever way the pod is known. */
export function placeOf(
  pod: Pod,
  job?: KubeObject,
): Pick<Attempt, "namespace" | "pod" | "podUID" | "owner" | "labels" | "run" | "workload"> {
  const { namespace = "", name, uid, labels = {} } = pod.metadata ?? {};
  return {
    namespace,
    pod: name,
    podUID: uid,
    owner: ownerNameOf(pod, job),
    labels,
    run: ownerOf(pod, job)?.runOf?.(pod) ?? { kind: "Pod", name: name ?? "", uid },
    workload: workloadOf(pod, job),
  };
}

export function attemptOfPod(pod: Pod, diagnosis: Diagnosis, around: Surroundings): Attempt {
  const job = jobOf(pod, around);
  const events = eventsOf(around, "Pod", pod.metadata);
  const { running, terminated } = containerStatusOf(pod, diagnosis.container ?? mainContainerOf(pod, job))?.state ?? {};
  const killing = latest(events, "Killing");
  const isOver = isFinished(pod);
  const milestones = {
    created: pod.metadata?.creationTimestamp,
    scheduled: trueCondition(pod, "PodScheduled")?.lastTransitionTime,
    didPull: latest(events, "Pulling") !== undefined,
    started: (running ?? terminated)?.startedAt,
    killed: killing && formatTime(killing.last),
    ended: terminated?.finishedAt ?? (isOver ? diagnosis.since : undefined),
  };
  return { ...placeOf(pod, job), diagnosis, signature: signatureOf(diagnosis), milestones, isOver };
}

export function attemptOfRecord(summary: PostMortemSummary): Attempt {
  const { owner, runResult, finishedAt, name } = summary;
  const place = placeOf(podOfSummary(summary));
  const diagnosis = storedDiagnosis(summary, summary);
  return {
    ...place,
    owner,
    run: summary.run ?? place.run,
    runResult,
    workload: summary.workload ?? place.workload,
    diagnosis,
    signature: summary.signature ?? signatureOf(diagnosis),
    milestones: { ended: finishedAt },
    isOver: true,
    isGone: true,
    repeats: summary.repeats,
    postMortem: name,
  };
}

/**
 * `seen` is the same attempt as its pod or its record shows it. Once the attempt has ended, the task's own account wins,
 * since it outlasts the pod and knows why the pod was stopped.
 */
export function attemptOfTask(
  task: KubeObject & { spec?: Partial<TaskSpec> },
  entry: TaskAttempt,
  seen?: Attempt,
): Attempt {
  const { namespace = "", name = "", uid } = task.metadata ?? {};
  // Node.js 20 gives each `{ ...old, newField }` a hidden class of its own, and a new leader calls this for every task.
  const labels = Object.assign({}, task.metadata?.labels, task.spec?.template?.metadata?.labels, {
    [TASK_LABEL]: name,
  });
  const { podName, podUID, outcome, reason, startedAt, finishedAt } = entry;
  const base = seen ?? placeOf({ metadata: { namespace, labels } });
  const isAsSeen = seen && (!outcome || seen.diagnosis.reason === reason);
  const told = outcome
    ? { outlook: OUTCOME_OUTLOOKS[outcome], ...entry }
    : { reason: startedAt ? "Running" : "Starting", outlook: "healthy", message: "" };
  const diagnosis = isAsSeen ? seen.diagnosis : storedDiagnosis({ namespace, pod: podName ?? name, finishedAt }, told);
  return Object.assign({}, base, {
    pod: podName,
    podUID,
    run: { kind: base.run.kind, name: base.run.name, uid },
    diagnosis,
    // The status knows the error's fingerprint even when the log has not been read here.
    signature:
      isAsSeen && (diagnosis.error || !entry.error)
        ? seen.signature
        : signatureOf({ ...diagnosis, error: entry.error }),
    milestones: {
      ...seen?.milestones,
      created: entry.createdAt ?? seen?.milestones.created,
      started: startedAt ?? seen?.milestones.started,
      killed: entry.stopping?.since ?? seen?.milestones.killed,
      ended: finishedAt,
    },
    isOver: outcome !== undefined,
    postMortem: seen?.postMortem ?? entry.postMortem,
  });
}

/** Equal for the attempts that repeat one another within a namespace. A bare pod is repeated by one of the same name. */
export function repeatKeyOf({ workload, pod }: { workload?: string | undefined; pod: string | undefined }): string {
  return workload ?? `pod/${pod}`;
}
