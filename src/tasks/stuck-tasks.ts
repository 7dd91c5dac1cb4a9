/** Publishes the tasks that wait and need a person. It makes no request, and decides nothing about a task. */
import { type Diagnosis, subjectOf } from "../api/diagnosis.ts";
import { keyOf, type Pod } from "../api/kubernetes.ts";
import { TASK_LABEL } from "../api/names.ts";
import { TASKS } from "../api/resources.ts";
import { isTaskFinished, type WardenTask } from "../api/task.ts";
import { parseTime } from "../api/time.ts";
import { clusterCache } from "../controller/cluster-cache.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { ProblemPublisher } from "../controller/problem-feed.ts";
import { diagnoseUntil } from "../diagnosis/diagnose.ts";
import { LASTING_FAULT } from "../diagnosis/finding.ts";
import { isCapacityWait } from "../diagnosis/reasons.ts";
import { placeOf } from "../runs/attempt.ts";
import { storedDiagnosis } from "../runs/stored.ts";
import { stuckFrom } from "../runs/stuck.ts";
import { taskCache } from "./task-cache.ts";

export function publishStuckTasks(context: ControllerContext, problems: ProblemPublisher): void {
  const [tasks, cluster] = [context.shared(taskCache), context.shared(clusterCache)];
  const queue = context.queue("stuck-tasks", async (key) => reconcile(tasks.get(key)), { concurrency: 1 });

  function reconcile(task: WardenTask | undefined): number | undefined {
    if (!task || !isWaiting(task)) return undefined;
    const { namespace, name = "" } = task.metadata ?? {};
    const { podName = "", outcome } = task.status?.attempts?.at(-1) ?? {};
    const pod = outcome ? undefined : cluster.pods.get({ namespace, name: podName });
    const { diagnosis, changesAt } = pod ? diagnoseWaitingPod(task, pod) : waitWithoutPod(task, context.clock.now());
    const ofTask = { ...diagnosis, subject: subjectOf(TASKS.kind, task) };
    const labels = { ...task.metadata?.labels, ...task.spec.template?.metadata?.labels, [TASK_LABEL]: name };
    const stuckAt = problems.judge(ofTask, stuckFrom(diagnosis, diagnosis.outlook === "fatal"), () => {
      const { workload, owner } = placeOf({ metadata: { namespace, labels } });
      return { workload, owner, labels };
    });
    return Math.min(stuckAt, changesAt);
  }

  function diagnoseWaitingPod(task: WardenTask, pod: Pod): { diagnosis: Diagnosis; changesAt: number } {
    return diagnoseUntil(cluster.evidence(pod, { pod, previous: task.status?.waiting }), context.clock.now());
  }

  tasks.subscribe((task, previous) => {
    if (!context.isLeading()) return;
    if (task && isWaiting(task)) queue.add(keyOf(task));
    else if (previous) {
      problems.clear(subjectOf(TASKS.kind, previous), task?.status?.outlook === "healthy" ? "recovered" : "gone");
    }
  });
  context.onLeading(() => {
    for (const task of tasks.list().filter(isWaiting)) queue.add(keyOf(task));
  });
}

function isWaiting(task: WardenTask): boolean {
  return task.status?.waiting !== undefined && !isTaskFinished(task) && !task.metadata?.deletionTimestamp;
}

/** The API server refuses its pod, or it waits for its turn. A queue needs nobody, however long it is. */
function waitWithoutPod({ metadata, status }: WardenTask, now: number): { diagnosis: Diagnosis; changesAt: number } {
  const { reason = "", since, cause } = status?.waiting ?? {};
  const { message, hint, outlook } = status ?? {};
  const lastsFrom = isCapacityWait(reason) ? Infinity : (parseTime(since) ?? now) + LASTING_FAULT;
  const needsPerson = outlook === "fatal" || status?.lock?.needsPerson === true || now >= lastsFrom;
  const about = { namespace: metadata?.namespace ?? "", pod: "" };
  return {
    diagnosis: storedDiagnosis(about, { reason, since, cause, message, hint, outlook, needsPerson }),
    changesAt: needsPerson ? Infinity : lastsFrom,
  };
}
