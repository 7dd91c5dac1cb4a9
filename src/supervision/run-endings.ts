import type { Job, Pod } from "../api/kubernetes.ts";
import { formatTime } from "../api/time.ts";
import type { AttemptFeed } from "../controller/attempt-feed.ts";
import type { ControllerContext } from "../controller/context.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import { resultOf } from "../pods/owners/index.ts";
import { isFinished, nodeClockLag } from "../pods/state.ts";
import { type Attempt, attemptOfPod, placeOf } from "../runs/attempt.ts";
import { storedDiagnosis } from "../runs/stored.ts";
import { endedAt } from "./pod-life.ts";
import type { SupervisedObjects } from "./supervised-objects.ts";
import { wouldBePodOf } from "./would-be-pod.ts";

/**
 * Publishes the ends of supervised pods and Jobs that leave no post-mortem. It makes no request, so a healthy pod still
 * costs none. An end `isRecalled` if it was not seen to happen, and so an earlier leader may have counted it.
 */
export function publishRunEndings(context: ControllerContext, objects: SupervisedObjects, feed: AttemptFeed): void {
  const { cluster, jobs } = objects;

  function addToHistory(pod: Pod, attempt: Attempt, isRecalled: boolean): void {
    const governing = objects.governing(pod);
    if (governing) feed.history.noteRun({ attempt, pod, keep: governing.rules.keep?.history, isRecalled });
  }

  function endPod(pod: Pod, isRecalled: boolean): void {
    if (!isFinished(pod) || !objects.governing(pod)) return;
    const job = objects.jobOf(pod);
    const evidence = cluster.evidence(pod, { pod, workloads: job && [job] });
    const attempt = attemptOfPod(pod, diagnose(evidence, context.clock.now()), evidence);
    attempt.milestones.ended = formatTime(endedAt(pod) + nodeClockLag(pod));
    // A pod's phase is not enough: Tekton's can fail after its task succeeded, and an evicted one can exit 0.
    if (attempt.diagnosis.reason !== "Succeeded") {
      // A failure that is seen to happen reaches its history with its error, by way of its post-mortem.
      if (isRecalled && !pod.metadata?.deletionTimestamp) addToHistory(pod, attempt, isRecalled);
      return;
    }
    const { namespace, run } = attempt;
    if (!isRecalled) feed.publish(attempt);
    // A Job may need several pods to succeed, so only the Job itself can say.
    if (run.kind !== "Job") feed.publishResult(namespace, run, "Succeeded", run.uid ? Infinity : endedAt(pod));
    if (!needsSeveralPods(job)) addToHistory(pod, attempt, isRecalled);
  }

  function publishResultOf(job: Job): void {
    const { namespace = "", name = "", uid } = job.metadata ?? {};
    feed.publishResult(namespace, { kind: "Job", name, uid }, resultOf(job));
  }

  /** A Job speaks for itself when one pod's success is not its own, and when it has failed with no pod to show for it. */
  function endJob(job: Job, isRecalled: boolean): void {
    const result = resultOf(job);
    const pods = objects.podsOf(job);
    if (!result || (pods.length > 0 && !(result === "Succeeded" && needsSeveralPods(job)))) return;
    const pod = pods.findLast(({ status }) => status?.phase === "Succeeded") ?? wouldBePodOf(job);
    const { reason, lastTransitionTime: ended } =
      job.status?.conditions?.findLast(({ status }) => status === "True") ?? {};
    const place = placeOf(pod, job);
    const told = { reason: result === "Succeeded" ? result : reason };
    const diagnosis = storedDiagnosis({ namespace: place.namespace, pod: "", finishedAt: ended }, told);
    const milestones = { started: job.status?.startTime, ended };
    addToHistory(pod, { ...place, diagnosis, signature: diagnosis.reason, milestones, isOver: true }, isRecalled);
  }

  cluster.pods.subscribe((pod, previous) => {
    if (pod && context.isLeading() && !(previous && isFinished(previous))) endPod(pod, previous === undefined);
  });
  jobs.subscribe((job, previous) => {
    if (!job || !context.isLeading()) return;
    publishResultOf(job);
    if (!(previous && resultOf(previous))) endJob(job, previous === undefined);
  });
  // A run may have ended while nobody led.
  context.onLeading(() => {
    for (const pod of cluster.pods.list()) endPod(pod, true);
    for (const job of jobs.list()) {
      publishResultOf(job);
      endJob(job, true);
    }
  });
}

function needsSeveralPods(job: Job | undefined): boolean {
  return (job?.spec?.completions ?? job?.spec?.parallelism ?? 1) > 1;
}
