/**
 * A task takes its lock in two writes to its own status, and needs no other object:
 *
 *     Waiting  →  Claimed   when its turn seems to have come
 *     Claimed  →  Held      if a view that shows the claim also shows room, and otherwise back to Waiting
 *
 * A watch delivers changes in order, so that view shows every earlier claim. Of any tasks that claim at once, the last
 * sees all the others, however stale the caches are and however many controllers there are.
 */
import { type Diagnosis, subjectOf } from "../api/diagnosis.ts";
import { TASKS } from "../api/resources.ts";
import type { LockStatus, WardenTask } from "../api/task.ts";
import { formatTime, parseTime, SECOND } from "../api/time.ts";
import { deadlineOfRefusal } from "../runs/give-up.ts";
import { limitsOf } from "../runs/limits.ts";
import { closeAttempt } from "./close-attempt.ts";
import { conclusionOnWait } from "./conclusion.ts";
import { act, combine, type Decision, type TaskFacts, waitUntil } from "./facts.ts";
import { type Holder, holdersOf, type LockView, lockLimitOf, lostAttemptOf, waitersOf } from "./lock-line.ts";
import { type LockWords, wordsOnOwnPod, wordsOnWait } from "./lock-words.ts";
import { closedAttempts, moveLock, progress } from "./status.ts";

/** The cache may never show a pod that only a fresh list has found, and then nothing announces its end. */
const LOOK_AGAIN = 5 * SECOND;

/** Undefined once the task may create its pod. */
export function takeLock(facts: TaskFacts, now: number): Decision | undefined {
  const { task, lock: cached, freshLockPods } = facts;
  if (!task.spec.lock) return undefined;
  if (!cached) return act();
  const { state, ticket = cached.ticketOf(task) } = task.status?.lock ?? {};
  if (state === "Held") {
    const lost = lostAttemptOf(task);
    return lost && awaitTurn(facts, wordsOnOwnPod(task, lost), { state, ticket }, now);
  }

  const { holders, ahead, limit } = placeInLine(task, { ...cached, pods: freshLockPods ?? cached.pods }, now);
  if (holders.length + ahead.length < limit) {
    // The pod of a deleted task may be too new for the pods' cache, which follows a watch of its own.
    if (!freshLockPods) return act({ type: "readLockPods" });
    return moveLock(task, { state: state === "Claimed" ? "Held" : "Claimed", ticket });
  }
  // Those whose turn has come hold the lock within a moment, and saying so now saves each waiting task a write.
  const taking = ahead.slice(0, Math.max(0, limit - holders.length));
  const named = [...holders, ...taking.map((one) => ({ name: one.metadata?.name ?? "", task: one }))];
  const words = wordsOnWait(task, named, ahead.length - taking.length, limit);
  return combine(
    awaitTurn(facts, words, { state: "Waiting", ticket }, now),
    waitUntil(...holders.map(({ until }) => until), freshLockPods && now + LOOK_AGAIN),
  );
}

function placeInLine(
  task: WardenTask,
  view: LockView,
  now: number,
): { holders: Holder[]; ahead: WardenTask[]; limit: number } {
  const { uid = "" } = task.metadata ?? {};
  const holders = holdersOf(view, now);
  holders.delete(uid);
  const line = waitersOf(view);
  // A task that has claimed the lock is no longer in the line.
  const place = line.findIndex(({ metadata }) => metadata?.uid === uid);
  const ahead = line.slice(0, Math.max(0, place));
  // Where tasks disagree about the limit, none of them gets more company than it asked for.
  const company = [task, ...ahead, ...[...holders.values()].flatMap((holder) => holder.task ?? [])];
  const limit = company.reduce((least, one) => Math.min(least, lockLimitOf(one)), Infinity);
  return { holders: [...holders.values()], ahead, limit };
}

function awaitTurn(facts: TaskFacts, words: LockWords, lock: LockStatus, now: number): Decision {
  const { task } = facts;
  const { waiting, queuedAt = formatTime(now) } = task.status ?? {};
  const diagnosis: Diagnosis = {
    subject: subjectOf(TASKS.kind, task),
    reason: "AwaitingLock",
    outlook: "waiting",
    container: null,
    exitCode: null,
    ...words,
    cause: words.message,
    since: waiting?.reason === "AwaitingLock" ? waiting.since : formatTime(now),
    evidence: [],
  };
  const deadline = deadlineOfRefusal(diagnosis, limitsOf(task.spec), parseTime(queuedAt) ?? now);
  if (now >= deadline.at) {
    return closeAttempt(facts, { attempt: {}, conclusion: conclusionOnWait(deadline.diagnosis, now) }, now);
  }
  return combine(
    progress(
      task,
      diagnosis,
      { queuedAt, lock: words.needsPerson ? { ...lock, needsPerson: true } : lock, attempts: closedAttempts(task) },
      now,
    ),
    waitUntil(deadline.at),
  );
}
