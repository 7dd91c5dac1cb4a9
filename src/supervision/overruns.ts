/** Tells of the running tasks and supervised pods that take far longer than usual. It changes nothing, in any mode. */
import { type Subject, subjectOf } from "../api/diagnosis.ts";
import { NO_WORKLOAD } from "../api/history.ts";
import { keyOf, type Pod } from "../api/kubernetes.ts";
import { TASK_LABEL } from "../api/names.ts";
import { PODS } from "../api/resources.ts";
import { parseTime } from "../api/time.ts";
import type { HistoryKeeper } from "../controller/attempt-feed.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { ProblemPublisher } from "../controller/problem-feed.ts";
import { diagnoseUntil } from "../diagnosis/diagnose.ts";
import { LEAST_OVERRUN } from "../diagnosis/usual-duration.ts";
import { historyKeyOf } from "../history/notes.ts";
import { placeOf } from "../runs/attempt.ts";
import { explanation } from "./notices.ts";
import type { SupervisedObjects } from "./supervised-objects.ts";

export function watchOverruns(
  context: ControllerContext,
  objects: SupervisedObjects,
  history: Pick<HistoryKeeper, "read">,
  problems: ProblemPublisher,
): void {
  const { cluster, policies } = objects;
  const queue = context.queue("overruns", reconcile, { concurrency: 1 });
  /** The pods that have been reported as overrunning, by key. */
  const told = new Map<string, { uid: string | undefined; subject: Subject }>();

  /** Most pods end before they can be overrunning, and until then cost only a timer. */
  function look(pod: Pod | undefined, previous?: Pod): void {
    const key = keyOf(pod ?? previous ?? {});
    if (!context.isLeading()) return;
    const isRunning = pod !== undefined && isRunningOnce(pod);
    const isYoung = isRunning && context.clock.now() < earliestOverrunOf(pod);
    if (isYoung && !told.has(key)) queue.addBy(key, earliestOverrunOf(pod));
    else if (isRunning || told.has(key) || (previous && isRunningOnce(previous))) queue.add(key);
  }

  async function reconcile(key: string): Promise<number | undefined> {
    const pod = cluster.pods.get(key);
    const isSamePod = pod?.metadata?.uid === told.get(key)?.uid;
    const isWatched = pod && isRunningOnce(pod) && (pod.metadata?.labels?.[TASK_LABEL] || objects.governing(pod));
    if (!isSamePod || !isWatched) clear(key, isSamePod && pod?.status?.phase === "Succeeded" ? "recovered" : "gone");
    if (!isWatched) return undefined;
    if (context.clock.now() < earliestOverrunOf(pod)) return earliestOverrunOf(pod);

    const job = objects.jobOf(pod);
    const place = placeOf(pod, job);
    const stored =
      historyKeyOf(place) === NO_WORKLOAD ? undefined : await history.read(place.namespace, historyKeyOf(place));
    if (!stored) return undefined;
    const evidence = cluster.evidence(pod, {
      pod,
      workloads: job && [job],
      histories: [{ metadata: { namespace: place.namespace }, spec: stored }],
    });
    const { diagnosis, changesAt } = diagnoseUntil(evidence, context.clock.now());
    // An overrun that was told stays until the pod ends, since its container finishes a moment before the pod says so.
    if (diagnosis.reason !== "Overrunning") return changesAt;
    if (!told.has(key)) void context.events.record(pod, explanation(diagnosis));
    told.set(key, { uid: pod.metadata?.uid, subject: subjectOf(PODS.kind, pod) });
    const labels = { ...job?.metadata?.labels, ...place.labels };
    problems.raise({ kind: "stuck", workload: place.workload, owner: place.owner, labels, diagnosis });
    return changesAt;
  }

  function clear(key: string, ending: "recovered" | "gone"): void {
    const subject = told.get(key)?.subject;
    if (subject) problems.clear(subject, ending);
    told.delete(key);
  }

  cluster.pods.subscribe(look);
  policies.onChange((namespace) => {
    for (const pod of objects.podsIn(namespace)) look(pod);
  });
  context.onLeading(() => {
    told.clear();
    for (const pod of cluster.pods.list()) look(pod);
  });
}

/** A pod that is meant to run for ever has no usual duration. */
function isRunningOnce({ metadata, spec, status }: Pod): boolean {
  return status?.phase === "Running" && spec?.restartPolicy !== "Always" && !metadata?.deletionTimestamp;
}

function earliestOverrunOf({ status }: Pod): number {
  return (parseTime(status?.startTime) ?? 0) + LEAST_OVERRUN;
}
