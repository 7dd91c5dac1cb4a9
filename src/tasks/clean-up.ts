/** Decisions for attempts whose end has been recorded: stop, record, release and expire, in that order. */

import type { Pod } from "../api/kubernetes.ts";
import { isTaskFinished, type Stopping, TASK_DEFAULTS, type TaskAttempt } from "../api/task.ts";
import { HOUR, parseTime, SECOND } from "../api/time.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import { type Attempt, attemptOfPod, attemptOfTask } from "../runs/attempt.ts";
import { holdsResult, podNameOf } from "./build-pod.ts";
import { RECENT } from "./create-once.ts";
import { act, combine, type Decision, type TaskFacts, waitUntil } from "./facts.ts";
import { holdsLock, isOver } from "./lock-line.ts";
import { fromNodeTime } from "./node-time.ts";
import { fateOf, mainRunOf } from "./pod-fate.ts";
import { endOfPeriod } from "./retries.ts";
import { standInPod } from "./stand-in-pod.ts";
import { amend, CANCELLED, closedAttempts, MAY_STILL_RUN } from "./status.ts";
import { decideStop, MAIN_EXITED } from "./stop-pod.ts";

const STARTED_LATE = "The command started just as the pod was given up, and was stopped.";

/** With no pod there is no finalizer to show that a record is still owed, so it is offered for this long. */
const PODLESS_RECORD_WINDOW = HOUR;

export function cleanUp(facts: TaskFacts, now: number): Decision {
  const { task, pods } = facts;
  const attempts = closedAttempts(task);
  const known = new Set(attempts.map(({ podUID }) => podUID));
  const current = isTaskFinished(task) ? undefined : podNameOf(task, attempts.length);
  const strays = pods.filter(({ metadata }) => !known.has(metadata?.uid) && metadata?.name !== current);
  const decision = combine(
    ...attempts.map((attempt, index) => cleanUpAttempt(facts, attempt, index, now)),
    ...strays.map((pod) => handleStray(facts, pod, now)),
  );
  const owesWork = decision.actions.length > 0 || pods.some(holdsResult) || attempts.some(({ stopping }) => stopping);
  // Only the status says that a lost pod has been freed of the lock, so the task must outlast that pod.
  const servesLock = holdsLock(task) || (task.spec.lock !== undefined && !pods.every(isOver));
  if (!isTaskFinished(task) || owesWork || servesLock) return decision;
  const expiresAt = endOfPeriod(task.spec.keep?.task, task.status?.finishedAt);
  return now >= expiresAt ? act({ type: "deleteTask" }) : combine(decision, waitUntil(expiresAt));
}

function cleanUpAttempt(facts: TaskFacts, attempt: TaskAttempt, index: number, now: number): Decision {
  const pod = facts.pods.find(({ metadata }) => metadata?.uid === attempt.podUID);
  if (!pod) return withoutPod(facts, attempt, index, now);
  if (attempt.stopping) return followStop(facts, pod, { ...attempt, stopping: attempt.stopping }, index, now);

  const record = holdsResult(pod) && recordFailure(facts, pod, attempt, now);
  if (record) return record;
  // A pod that never ran can be over at once, and `createOnce` relies on its name staying taken for a moment.
  const nameIsFreeAt = attempt.startedAt ? 0 : (parseTime(attempt.createdAt) ?? 0) + SECOND + RECENT;
  if (holdsResult(pod) && now < nameIsFreeAt) return waitUntil(nameIsFreeAt);
  const release = holdsResult(pod) ? act({ type: "releasePod", pod }) : act();
  if (pod.metadata?.deletionTimestamp) return release;
  const keep = { ...TASK_DEFAULTS.keep, ...facts.task.spec.keep };
  const expiresAt = endOfPeriod(
    attempt.outcome === "Succeeded" ? keep.succeededPod : keep.failedPod,
    attempt.finishedAt,
  );
  const isDue = now >= expiresAt || attempt.outcome === "Replaced";
  return combine(release, isDue ? act({ type: "deletePod", pod }) : waitUntil(expiresAt));
}

/** The attempt has been concluded, but the pod may still run. */
function followStop(
  facts: TaskFacts,
  pod: Pod,
  attempt: TaskAttempt & { stopping: Stopping },
  index: number,
  now: number,
): Decision {
  const main = mainRunOf(pod);
  const wasStuck = attempt.stopping.reason !== MAIN_EXITED;
  const startedLate = wasStuck && main.startedAt !== undefined;
  const fate = fateOf(pod, facts, now);
  const record = recordFailure(facts, pod, attempt, now);
  if (fate.state === "live") {
    const stop = wasStuck && !startedLate ? deleteStuckPod(facts, pod) : decideStop(facts, pod, attempt.stopping);
    return combine(record && !startedLate ? record : stop, waitUntil(fate.unconfirmedAt));
  }
  if (record) return record;

  const settled = { ...attempt, stopping: undefined };
  if (startedLate) {
    const ran = { ...settled, startedAt: fromNodeTime(pod, main.startedAt, now), exitCode: main.exitCode };
    const unconfirmed = fate.state === "unconfirmed" || undefined;
    const note = attempt.postMortem ? act({ type: "amendRecord", pod, note: STARTED_LATE }) : act();
    return combine(note, amend(facts.task, index, { ...ran, unconfirmed }, STARTED_LATE, now));
  }
  return wasStuck && fate.state === "unconfirmed"
    ? amend(facts.task, index, { ...settled, unconfirmed: true }, MAY_STILL_RUN, now)
    : amend(facts.task, index, settled, "", now);
}

/** The pod may have started since the cache last heard, and a pod that ran is kept. */
function deleteStuckPod({ freshPods }: TaskFacts, pod: Pod): Decision {
  const { name = "", deletionTimestamp } = pod.metadata ?? {};
  if (deletionTimestamp) return act();
  return act(freshPods?.includes(name) ? { type: "deletePod", pod } : { type: "readPod", name });
}

function withoutPod(facts: TaskFacts, attempt: TaskAttempt, index: number, now: number): Decision {
  const { podName, stopping, unconfirmed, finishedAt } = attempt;
  if (stopping && podName) {
    if (!facts.freshPods?.includes(podName)) return act({ type: "readPod", name: podName });
    const settled = { ...attempt, stopping: undefined };
    return stopping.reason === MAIN_EXITED
      ? amend(facts.task, index, settled, "", now)
      : amend(facts.task, index, { ...settled, unconfirmed: true }, MAY_STILL_RUN, now);
  }
  const mayBeOwed = (!podName || unconfirmed) && now < (parseTime(finishedAt) ?? 0) + PODLESS_RECORD_WINDOW;
  return (mayBeOwed && recordFailure(facts, standInPod(facts.task, index, attempt), attempt, now)) || act();
}

/** A pod that no attempt accounts for: its create arrived after the attempt was over. */
function handleStray(facts: TaskFacts, pod: Pod, now: number): Decision {
  const { task } = facts;
  const attempts = closedAttempts(task);
  const candidates = isTaskFinished(task) ? attempts.length + 1 : attempts.length;
  const index = [...Array(candidates).keys()].find((at) => podNameOf(task, at) === pod.metadata?.name);
  // A later attempt's pod means only that the cached task is behind.
  if (index === undefined) return act();
  const attempt = attempts[index] ?? { outcome: "Cancelled", ...CANCELLED, finishedAt: task.status?.finishedAt };
  const { name, uid, creationTimestamp = "", deletionTimestamp } = pod.metadata ?? {};
  if (attempt.podUID || (!attempts[index] && task.status?.phase !== "Cancelled")) {
    return combine(
      deletionTimestamp ? act() : act({ type: "deletePod", pod }),
      holdsResult(pod) ? act({ type: "releasePod", pod }) : act(),
    );
  }
  const stopping = { reason: attempt.reason ?? "Unknown", since: creationTimestamp };
  const adopted = { ...attempt, podName: name, podUID: uid, createdAt: creationTimestamp, stopping };
  return amend(task, index, { ...adopted, postMortem: attempt.postMortem && facts.postMortemName?.(pod) }, "", now);
}

/** Undefined once nothing is owed. */
function recordFailure(facts: TaskFacts, pod: Pod, attempt: TaskAttempt, now: number): Decision | undefined {
  if (!attempt.postMortem || facts.recorded?.includes(pod.metadata?.uid ?? "")) return undefined;
  const finishedAt = parseTime(attempt.finishedAt) ?? now;
  return act({ type: "recordFailure", pod, attempt: endedAttempt(facts, pod, attempt, now), finishedAt });
}

/** The task's status has the last word, because stopping a pod changes what it shows. */
function endedAttempt({ task, evidence }: TaskFacts, pod: Pod, entry: TaskAttempt, now: number): Attempt {
  const around = evidence(pod, { pod });
  const seen = attemptOfPod(pod, diagnose(around, now), around);
  const attempt = attemptOfTask(task, { ...entry, podName: pod.metadata?.name, podUID: pod.metadata?.uid }, seen);
  const { reason, hint, message } = attempt.diagnosis;
  const words = {
    message: entry.message ?? message,
    hint: (task.status?.reason === reason && task.status.hint) || hint,
  };
  return { ...attempt, diagnosis: { ...attempt.diagnosis, ...words, evidence: seen.diagnosis.evidence } };
}
