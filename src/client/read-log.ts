/** What `taskwarden logs` prints: the log of the attempt and the container to blame, with a word on which they are. */
import { InputError } from "../api/errors.ts";
import type { Pod } from "../api/kubernetes.ts";
import { checkContainer, containerStatusOf } from "../api/pod.ts";
import { PODS } from "../api/resources.ts";
import { isTaskFinished, mainContainerName } from "../api/task.ts";
import type { KubeClient } from "../kube/client.ts";
import { ignore } from "../kube/errors.ts";
import { hasRun } from "../pods/containers.ts";
import { mainContainerOf } from "../pods/state.ts";
import { notice, readLog } from "../queries/log.ts";
import type { Reference } from "../queries/references.ts";
import { captionOf, type FoundRun, findRecord, findRun, nothingNamed } from "../queries/resolve.ts";
import type { Attempt } from "../runs/attempt.ts";
import { type Run, wasRetried } from "../runs/run.ts";
import { followTask } from "./task-client.ts";
import type { LogOptions, TaskEvent } from "./types.ts";

export interface SubjectLogOptions extends LogOptions {
  follow?: boolean | undefined;
  previous?: boolean | undefined;
  /** Counts from 1. Default: the one to blame; for a task under `follow`, each in turn. */
  attempt?: number | undefined;
}

export async function* logOf(
  client: KubeClient,
  reference: Reference,
  options: SubjectLogOptions,
): AsyncGenerator<TaskEvent> {
  const found = await findRun(client, reference);
  if (!found) {
    const folded = await findRecord(client, reference).catch(ignore(403));
    if (!folded) throw nothingNamed(client, reference);
    return yield notice("LogUnavailable", `The log is gone. ${captionOf(folded) ?? ""}`.trim());
  }
  const { run, task } = found;
  if (task) {
    checkContainer(task.spec.template.spec, options.container ?? mainContainerName(task.spec));
    if (options.previous) throw new InputError("a task's container never restarts; use --attempt for an earlier try");
    const failedInInit =
      isTaskFinished(task) && run.blamed && !run.blamed.milestones.started && ranAnyContainer(run.blamed);
    if (options.follow && options.attempt === undefined && !failedInInit)
      return yield* followTask(client, task, { log: options });
  }
  const attempt = pickAttempt(found, options.attempt);
  if (!attempt?.pod) return yield notStarted(run);
  const { namespace, pod: name, podUID, postMortem } = attempt;
  const whole = found.pod ?? (await client.find(PODS, { namespace, name }).catch(ignore(403)));
  const pod = whole?.metadata?.uid === podUID ? whole : undefined;
  const container = options.container ?? containerToShow(attempt, pod) ?? (task && mainContainerName(task.spec));
  if (pod && container) checkContainer(pod.spec, container);
  // A task's status can be a few seconds behind its pod.
  const isUnstartedMain =
    task &&
    container === mainContainerName(task.spec) &&
    container !== attempt.diagnosis.container &&
    !attempt.milestones.started;
  const hasLog = (ranAnyContainer(attempt) && !isUnstartedMain) || hasRun(containerStatusOf(pod ?? {}, container));
  if (task && !hasLog && (attempt.isOver || !options.follow)) return yield notStarted(run, attempt.isOver && !pod);
  const caption = describeChoice(found, attempt, pod, options.container ? undefined : container);
  if (caption) yield notice("LogChosen", caption);
  yield* readLog(
    client,
    { namespace, pod: name, podUID, postMortem, container, previous: options.previous },
    { ...options, pod, throwsIfCut: !task },
  );
}

/** An init container that failed has a log, although the main one never started. */
function ranAnyContainer({ milestones, diagnosis }: Attempt): boolean {
  return milestones.started !== undefined || diagnosis.exitCode !== null;
}

function pickAttempt({ run, pod }: FoundRun, number: number | undefined): Attempt | undefined {
  const { attempts, blamed, subject } = run;
  if (number === undefined)
    return blamed && ranAnyContainer(blamed) ? blamed : (attempts.findLast(ranAnyContainer) ?? blamed);
  if (pod) throw new InputError(`pod ${subject.name} is a single attempt; name its task or Job to pick another`);
  const attempt = attempts[number - 1];
  if (!attempt)
    throw new InputError(`${titleOf(run).toLowerCase()} has no attempt ${number}; it has had ${attempts.length}`);
  return attempt;
}

/** The container to blame, unless that one never ran. */
function containerToShow({ diagnosis }: Attempt, pod: Pod | undefined): string | undefined {
  const blamed = diagnosis.outlook === "healthy" ? undefined : (diagnosis.container ?? undefined);
  if (!pod) return diagnosis.exitCode === null ? undefined : blamed;
  const isOfUse = diagnosis.reason !== "SidecarStillRunning" && hasRun(containerStatusOf(pod, blamed));
  return isOfUse ? blamed : mainContainerOf(pod);
}

/** Nothing where there was no choice to make. */
function describeChoice(
  { run, task, pod: named }: FoundRun,
  attempt: Attempt,
  pod: Pod | undefined,
  container: string | undefined,
): string | undefined {
  const spec = pod?.spec ?? task?.spec.template.spec;
  const isOnlyContainer = !container || (spec && spec.containers.length + (spec.initContainers?.length ?? 0) === 1);
  if ((task || named) && run.attempts.length === 1 && isOnlyContainer) return undefined;
  const { reason, outlook, container: blamed } = attempt.diagnosis;
  const blame = outlook !== "healthy" && blamed === container ? `, which is to blame (${reason})` : "";
  const what = `This is the log of ${container ? `container ${container} of ` : ""}pod ${attempt.pod}${blame}.`;
  const number = run.attempts.indexOf(attempt) + 1;
  // A pod that succeeded leaves no record, so the last attempt that is known may not be the last that there was.
  if (run.result === "Succeeded" && outlook !== "healthy" && (pod || !attempt.runResult))
    return `${what} It was an earlier attempt: ${titleOf(run)} then succeeded.`;
  if (run.attempts.length === 1) return what;
  // Only a task lists its attempts. Another run's are known by their pods and records, and a folded one has neither.
  const isPartial = !task && run.attempts.some(({ isGone }) => isGone);
  const total = isPartial ? `the ${run.attempts.length} that have a pod or a record of their own` : run.attempts.length;
  return `${what} It is ${wasRetried(run, attempt) ? "an earlier attempt: " : ""}attempt ${number} of ${total}.`;
}

/** Scripts tell a pod that has gone from one that waits by the notice's reason, which sets the exit code. */
function notStarted(run: Run, isPodGone = false): TaskEvent {
  const { reason, message } = run.diagnosis;
  if (run.result && run.attempts.length === 0 && run.name.kind !== "WardenTask") {
    return notice("LogUnavailable", `${titleOf(run)} has no pod left, and no post-mortem has its log (${reason}).`);
  }
  return notice(
    isPodGone ? "LogUnavailable" : "NotStarted",
    `${titleOf(run)} ${run.result ? "never started" : "has not started"} (${reason}). ${message}`,
  );
}

function titleOf({ name }: Run): string {
  return `${name.kind === "WardenTask" ? "Task" : name.kind} ${name.name}`;
}
