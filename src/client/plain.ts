/** The client's calls for a task that runs as a plain pod. */
import type { Pod } from "../api/kubernetes.ts";
import { parseSelector } from "../api/parse-selector.ts";
import { PODS } from "../api/resources.ts";
import { matchesSelector } from "../api/selector.ts";
import { isTaskFinished, type WardenTask } from "../api/task.ts";
import { formatTime } from "../api/time.ts";
import type { KubeClient, ListOptions } from "../kube/client.ts";
import { hasCode, isTransient } from "../kube/errors.ts";
import { notice } from "../queries/log.ts";
import { drivePlainPod, markStopping } from "../tasks/plain-pod.ts";
import { PLAIN_POD_SELECTOR, plainFacts, plainPodName, taskOfPlainPod } from "../tasks/plain-record.ts";
import { mainRunOf } from "../tasks/pod-fate.ts";
import { decideStop, MAIN_EXITED } from "../tasks/stop-pod.ts";
import { checkSameSpec } from "./same-spec.ts";
import type { Tracker } from "./tracker.ts";
import type { TaskEvent } from "./types.ts";

export async function listPlainTasks(client: KubeClient, selection: ListOptions<Pod>): Promise<WardenTask[]> {
  const selector = parseSelector(selection.labelSelector ?? "");
  const pods = await client.list(PODS, { ...selection, labelSelector: PLAIN_POD_SELECTOR });
  const tasks = pods.flatMap((pod) => taskOfPlainPod(pod, client.now()) ?? []);
  return tasks.filter(({ metadata }) => matchesSelector(selector, metadata?.labels));
}

export function plainPodNotice({ spec }: WardenTask, fallback: string | undefined): TaskEvent[] {
  if (fallback)
    return [notice("PlainPod", `${fallback}, so this runs as a plain pod, with no retries or post-mortem.`)];
  const wantsRetries = spec.retry?.onFailure || spec.retry?.onDisruption;
  return wantsRetries ? [notice("PlainPod", "A plain pod runs once: retries need a WardenTask.")] : [];
}

export function trackPlainTask(client: KubeClient, tracker: Tracker, cancel: AbortSignal | undefined): void {
  const { task: wanted, signal } = tracker;
  const attempt = wanted.status?.attempts?.[0];
  if (isTaskFinished(wanted) && !attempt?.stopping) return;
  // A finished task's sidecars still have to be stopped, so its end is told only once that has been done.
  if (isTaskFinished(wanted)) tracker.update({ task: { ...wanted, status: undefined } });
  drivePlainPod(client, wanted, {
    signal,
    cancel,
    onChange: (task, pod) =>
      tracker.update({ pods: pod ? [pod] : tracker.pods, ...(!isTaskFinished(task) && { task }) }),
    onAdopt: (existing) => checkSameSpec(wanted, existing, false),
    onError: tracker.disconnected,
  }).then((task) => tracker.update({ task }), tracker.fail);
}

export async function cancelPlainTask(client: KubeClient, task: WardenTask, signal?: AbortSignal): Promise<WardenTask> {
  const cancelled = { ...task, spec: { ...task.spec, cancel: true } };
  const pod = await findPod(client, task.metadata?.name ?? "", signal);
  if (!pod || pod.metadata?.uid !== task.status?.attempts?.[0]?.podUID) return cancelled;
  const stopping = { reason: "Cancelled", since: formatTime(client.now()) };
  const [action] = decideStop(plainFacts(task, pod, []), pod, stopping).actions;
  const hasStarted = mainRunOf(pod).startedAt !== undefined;
  const deadline = hasStarted && action?.type === "stopPod" ? action.deadline : undefined;
  const marked = await markStopping(client, pod, stopping, deadline);
  if (!marked || !hasStarted) await client.delete(PODS, pod, { signal });
  return cancelled;
}

/** Nothing else will ever remove the pod. It goes if nobody has a use for it, and otherwise the user is told. */
export async function* tidyPlainTask(
  client: KubeClient,
  task: WardenTask,
  isWanted: boolean,
): AsyncGenerator<TaskEvent> {
  const { name = "", namespace } = task.metadata ?? {};
  const attempt = task.status?.attempts?.[0];
  try {
    const pod = await findPod(client, name);
    if (pod && pod.metadata?.uid === attempt?.podUID && !pod.metadata?.deletionTimestamp) {
      if (!isWanted && task.status?.phase === "Succeeded") return void (await client.delete(PODS, pod));
      const isBusy =
        attempt?.stopping?.reason === MAIN_EXITED &&
        decideStop(plainFacts(task, pod, []), pod, attempt.stopping).actions.length > 0;
      const state = isBusy ? "still runs its other containers" : "is kept";
      const removal = `kubectl delete pod ${pod.metadata?.name} -n ${namespace}`;
      yield notice("PodKept", `The pod ${state}, as the record of this run. Remove it with: ${removal}`);
    } else if (isWanted && attempt?.startedAt) {
      yield notice("PodGone", `The pod was the only record of task ${name}, so that name would now run again.`);
    }
  } catch (error) {
    if (!isTransient(error) && !hasCode(error, 403)) throw error;
  }
}

function findPod(client: KubeClient, taskName: string, signal?: AbortSignal): Promise<Pod | undefined> {
  return client.find(PODS, { namespace: client.namespace, name: plainPodName(taskName) }, { signal });
}
