/** Publishes the Jobs and StatefulSets that are stuck because their pods are refused. It makes no request. */
import { type Subject, subjectOf } from "../api/diagnosis.ts";
import { controllerOf, type Job, type KubeObject, type StatefulSet } from "../api/kubernetes.ts";
import { formatTime, MINUTE } from "../api/time.ts";
import { sentences } from "../api/wording.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { ProblemPublisher } from "../controller/problem-feed.ts";
import { resultOf } from "../pods/owners/index.ts";
import { isFinished } from "../pods/state.ts";
import { placeOf } from "../runs/attempt.ts";
import { stuckFrom } from "../runs/stuck.ts";
import { onRefusal, refusalOf, workloadAt, workloadKeyOf } from "./refused.ts";
import type { SupervisedObjects } from "./supervised-objects.ts";
import { wouldBePodOf } from "./would-be-pod.ts";

/** A full quota may be a queue that moves. But a Job that it holds back has no pod to say so, and may wait for ever. */
const PATIENCE_WITH_A_QUEUE = MINUTE;

export function publishStuckWorkloads(
  context: ControllerContext,
  objects: SupervisedObjects,
  problems: ProblemPublisher,
): void {
  const queue = context.queue("stuck-workloads", async (key) => reconcile(key), { concurrency: 1 });
  /** Those that were refused when last seen, by key. */
  const watched = new Map<string, Subject>();

  function reconcile(key: string): number | undefined {
    const [workload, now] = [workloadAt(key, objects), context.clock.now()];
    const refused = workload && refusalOf(workload, objects, now);
    if (!refused) {
      const subject = watched.get(key);
      if (subject) problems.clear(subject, workload && isAtWork(workload) ? "recovered" : "gone");
      watched.delete(key);
      return undefined;
    }
    const { kind = "", metadata } = workload;
    watched.set(key, subjectOf(kind, workload));
    const job = kind === "Job" ? workload : undefined;
    // A quota that lets only some of a Job's pods run at once slows it down, and no more.
    if (job && isAtWork(job)) return void problems.clear(subjectOf(kind, job), "recovered");
    const message = sentences(`The ${kind} cannot create its pod.`, refused.diagnosis.message);
    const diagnosis = { ...refused.diagnosis, message, since: formatTime(refused.began) };
    const stuckAt = Math.min(stuckFrom(diagnosis, false), refused.began + PATIENCE_WITH_A_QUEUE);
    return problems.judge(diagnosis, stuckAt, () => {
      const place = placeOf(wouldBePodOf(workload), job);
      return { workload: place.workload, owner: place.owner, labels: { ...metadata?.labels, ...place.labels } };
    });
  }

  function isAtWork(workload: Job | StatefulSet): boolean {
    if (workload.metadata?.deletionTimestamp) return false;
    return resultOf(workload) === "Succeeded" || objects.podsOf(workload).some((pod) => !isFinished(pod));
  }

  function lookAgain(key: string): void {
    if (watched.has(key)) queue.add(key);
  }

  context.onLeading(() => watched.clear());
  onRefusal(context, objects, (key) => queue.add(key));
  for (const cache of [objects.jobs, objects.statefulSets]) {
    cache.subscribe((current: KubeObject | undefined, previous: KubeObject | undefined) =>
      lookAgain(workloadKeyOf(cache.resource.kind, (current ?? previous)?.metadata)),
    );
  }
  objects.cluster.pods.subscribe((pod) => {
    if (!pod || watched.size === 0) return;
    const { kind, name } = controllerOf(pod) ?? {};
    lookAgain(workloadKeyOf(kind, { namespace: pod.metadata?.namespace, name }));
  });
  objects.policies.onChange(() => [...watched.keys()].forEach(lookAgain));
}
