/** Decisions for an attempt whose pod exists and whose end has not been recorded. */

import type { Diagnosis } from "../api/diagnosis.ts";
import type { Pod } from "../api/kubernetes.ts";
import type { TaskAttempt } from "../api/task.ts";
import { formatTime, parseTime, SECOND } from "../api/time.ts";
import { diagnose, nextChange } from "../diagnosis/diagnose.ts";
import { deletionBegan, isFinished } from "../pods/state.ts";
import { ruleOnWait } from "../runs/give-up.ts";
import { limitsOf } from "../runs/limits.ts";
import { isProgramFailure } from "../runs/log-error.ts";
import { isFailingByItself, isWaitingToStart } from "../runs/work.ts";
import { closeAttempt } from "./close-attempt.ts";
import { type Conclusion, conclusionOn, conclusionOnWait, type Ending } from "./conclusion.ts";
import { act, combine, type Decision, type TaskFacts, waitUntil } from "./facts.ts";
import { fromNodeTime } from "./node-time.ts";
import { fateOf, mainRunOf } from "./pod-fate.ts";
import { endOfPeriod } from "./retries.ts";
import { CANCELLED, closedAttempts, progress } from "./status.ts";
import { decideStop, MAIN_EXITED } from "./stop-pod.ts";

/** Progress is news only if it lasts: a task that is over sooner goes straight to its result. */
const QUIET_START = 5 * SECOND;
const QUIET_RUN = 1.5 * SECOND;

export function followAttempt(facts: TaskFacts, pod: Pod, open: TaskAttempt | undefined, now: number): Decision {
  const { task, freshSurroundings } = facts;
  const main = mainRunOf(pod);
  const since = facts.interruptedAt?.(pod);
  const attempt: TaskAttempt = {
    ...open,
    podName: pod.metadata?.name,
    podUID: pod.metadata?.uid,
    createdAt: pod.metadata?.creationTimestamp,
    startedAt: open?.startedAt ?? fromNodeTime(pod, main.startedAt, now),
    stopping: open?.stopping ?? (since ? { reason: "PodDeleted", since } : undefined),
  };
  const previous = open ? task.status?.waiting : undefined;
  const evidence = facts.evidence(pod, { pod, previous, ...freshSurroundings });
  const diagnosis = diagnose(evidence, now);
  const fate = fateOf(pod, facts, now);
  const state = { pod, fate, diagnosis, attempt };
  if (fate.state !== "live") return finish(facts, state, now);

  const silence = waitUntil(fate.unconfirmedAt);
  if (main.exitCode !== undefined) {
    // The kubelet says why it killed a pod only with the final phase, so wait for that if it is coming.
    const othersRun = pod.status?.containerStatuses?.some(({ state }) => !state?.terminated);
    return othersRun && !pod.metadata?.deletionTimestamp ? finish(facts, state, now) : silence;
  }
  // An init container has failed, and the phase that says so is on its way.
  if (isFailingByItself(pod) && !pod.metadata?.deletionTimestamp && !task.spec.cancel) return silence;
  const course = isWaitingToStart(pod) && !attempt.startedAt && !attempt.stopping ? awaitStart : watchRun;
  const decision = course(facts, state, now);
  // A task that is still quiet is looked at again within seconds anyway.
  const isQuiet = !task.status?.reason && diagnosis.outlook === "healthy";
  return combine(decision, silence, waitUntil(isQuiet ? undefined : nextChange(diagnosis, evidence, now)));
}

function finish(facts: TaskFacts, ending: Ending, now: number): Decision {
  const { pod, fate, attempt, diagnosis } = ending;
  const name = pod.metadata?.name ?? "";
  // Our watch may have stalled, so read the pod before calling its end unconfirmed. Read a pod that its node refused
  // too, because the cache drops the fields which show that it had run.
  const needsWholePod = fate.state === "unconfirmed" || diagnosis.reason === "NodeRejected";
  if (needsWholePod && !facts.freshPods?.includes(name)) return act({ type: "readPod", name });
  if (facts.canReadErrors && !facts.errorReport && isProgramFailure(diagnosis) && !attempt.stopping) {
    return act({ type: "readError", pod, diagnosis });
  }
  if (!facts.freshSurroundings && mayNeedEvents(ending)) return act({ type: "readSurroundings", pod });
  const stopping = fate.state === "live" ? { reason: MAIN_EXITED, since: formatTime(now) } : undefined;
  return closeAttempt(facts, { attempt, pod, conclusion: { ...conclusionOn(facts, ending, now), stopping } }, now);
}

/** A conclusion is final, so where only an Event tells a kill from an exit, they are read afresh if they can be. */
function mayNeedEvents({ pod, diagnosis }: Ending): boolean {
  if (!pod.spec?.nodeName) return false;
  const canBeKilled = pod.spec.containers.some((each) => each.livenessProbe || each.startupProbe || each.lifecycle);
  const isDeleted = pod.metadata?.deletionTimestamp !== undefined;
  return canBeKilled || isDeleted || !isFinished(pod) || diagnosis.reason === "NodeRejected";
}

function awaitStart(facts: TaskFacts, state: Ending, now: number): Decision {
  const { task } = facts;
  const { pod, diagnosis, attempt } = state;
  const name = pod.metadata?.name ?? "";
  const fresh = facts.freshPods?.includes(name) ? facts.freshSurroundings : undefined;
  // The pod is read last, so that it is the newest of the facts.
  const readAfresh = act(facts.freshSurroundings ? { type: "readPod", name } : { type: "readSurroundings", pod });
  const giveUp = (conclusion: Conclusion): Decision => {
    const stopping = { reason: diagnosis.reason, since: formatTime(now) };
    return closeAttempt(facts, { attempt, pod, conclusion: { ...conclusion, stopping } }, now);
  };
  if (task.spec.cancel) {
    if (!facts.freshPods?.includes(name)) return act({ type: "readPod", name });
    return giveUp({ outcome: "Cancelled", ...CANCELLED, finishedAt: formatTime(now) });
  }

  const createdAt = parseTime(attempt.createdAt) ?? now;
  const earlierWait = Math.max(0, createdAt - (parseTime(task.status?.queuedAt) ?? createdAt));
  const ruling = ruleOnWait({ pod, diagnosis, limits: limitsOf(task.spec), earlierWait, fresh }, now);
  if (ruling.type === "confirm") return readAfresh;
  if (ruling.type === "giveUp") return giveUp(conclusionOnWait(ruling.diagnosis, now));
  return combine(report(facts, diagnosis, attempt, now, ruling.remark), waitUntil(ruling.until));
}

function watchRun(facts: TaskFacts, { pod, diagnosis, attempt }: Ending, now: number): Decision {
  const { spec } = facts.task;
  if (attempt.stopping)
    return combine(report(facts, diagnosis, attempt, now), decideStop(facts, pod, attempt.stopping));

  const deletedAt = deletionBegan(pod);
  const timeoutAt = endOfPeriod(spec.timeout, attempt.startedAt);
  const stopFor = (reason: string, since = formatTime(now)): Decision =>
    report(facts, diagnosis, { ...attempt, stopping: { reason, since } }, now);
  if (spec.cancel) return stopFor("Cancelled");
  if (deletedAt) return stopFor("PodDeleted", deletedAt);
  if (now >= timeoutAt) return stopFor("DeadlineExceeded");
  return combine(report(facts, diagnosis, attempt, now), waitUntil(timeoutAt));
}

function report(
  { task }: TaskFacts,
  diagnosis: Diagnosis,
  attempt: TaskAttempt,
  now: number,
  remark?: string,
): Decision {
  const newsAt = Math.min(
    (parseTime(attempt.createdAt) ?? 0) + QUIET_START,
    (parseTime(attempt.startedAt) ?? Infinity) + QUIET_RUN,
  );
  const isRoutine = !task.status?.reason && diagnosis.outlook === "healthy" && !attempt.stopping;
  if (isRoutine && now < newsAt) return waitUntil(newsAt);
  return progress(
    task,
    diagnosis,
    { queuedAt: task.status?.queuedAt, attempts: [...closedAttempts(task), attempt] },
    now,
    remark,
  );
}
