/** Every status that a task can have is made here. */

import { isDeepStrictEqual } from "node:util";
import { dateConditions } from "../api/conditions.ts";
import type { Diagnosis } from "../api/diagnosis.ts";
import { asStored } from "../api/json.ts";
import {
  type LockStatus,
  OUTCOME_OUTLOOKS,
  type TaskAttempt,
  type TaskPhase,
  type TaskStatus,
  type WardenTask,
} from "../api/task.ts";
import { truncate } from "../api/text.ts";
import { formatTime } from "../api/time.ts";
import { sentences } from "../api/wording.ts";
import { act, type Decision } from "./facts.ts";
import { lostAttemptOf } from "./lock-line.ts";
import { howToFree } from "./lock-words.ts";
import { hasRetryLeft, isRetryWithheld } from "./retries.ts";
import { laterField } from "./spec-faults.ts";

const MAX_MESSAGE = 2048;
const NOT_RETRIED = "It was not retried, because its log names no transient error and retry.onlyIfTransient is set.";

export const CANCELLED = { reason: "Cancelled", message: "The task was cancelled." } as const;
export const MAY_STILL_RUN = "No kubelet reported the pod over, so the command may have run, or may still be running.";

/** The attempts that have ended. Only the last of all can be open. */
export function closedAttempts({ status }: WardenTask): TaskAttempt[] {
  return (status?.attempts ?? []).filter(({ outcome }) => outcome !== undefined);
}

/** The task is under way, or waiting. `remark` says why a pod that is past its limit is not given up. */
export function progress(
  task: WardenTask,
  diagnosis: Diagnosis,
  extra: TaskStatus,
  now: number,
  remark = "",
): Decision {
  const { startedAt, stopping, outcome } = extra.attempts?.at(-1) ?? {};
  const phase = startedAt && !outcome ? "Running" : "Pending";
  // The kubelet puts our stop down to a time limit. Any other trouble, such as a lost node, is still news.
  const isExpected = diagnosis.outlook === "healthy" || ["DeadlineExceeded", "Cancelled"].includes(diagnosis.reason);
  if (stopping?.reason === "Cancelled" && !outcome && isExpected) {
    const message = "The task was cancelled, and its pod is being stopped.";
    return write(
      task,
      { phase, reason: CANCELLED.reason, message, outlook: OUTCOME_OUTLOOKS.Cancelled, ...extra },
      now,
    );
  }
  const { reason, outlook, since, container } = diagnosis;
  const cause = diagnosis.cause && truncate(diagnosis.cause, MAX_MESSAGE);
  const old = task.status ?? {};
  const waiting = outlook === "healthy" ? undefined : { reason, since, cause, container: container ?? undefined };
  // Ages and free capacity in a message change all the time, and are not worth a write.
  const isSame = old.reason === reason && old.outlook === outlook && old.waiting?.cause === waiting?.cause;
  const isSameAttempt = old.phase === phase && old.attempts?.length === extra.attempts?.length;
  const keepsWords = isSame && isSameAttempt && (old.message ?? "").endsWith(remark);
  const message = keepsWords ? old.message : sentences(diagnosis.message, remark);
  // A field that was added after the pod was created can no longer be refused, but it is not ignored in silence.
  const { hint } = laterField(task.spec) ?? (keepsWords && waiting ? old : diagnosis);
  return write(
    task,
    { phase, reason, message, hint, outlook, waiting: keepsWords ? old.waiting : waiting, ...extra },
    now,
  );
}

/** The current attempt has ended, and so has the task unless a retry is left. */
export function conclude(task: WardenTask, attempt: TaskAttempt, extra: TaskStatus, now: number): Decision {
  const attempts = [...closedAttempts(task), { ...attempt, message: truncate(attempt.message ?? "", MAX_MESSAGE) }];
  const { outcome = "Failed", reason, message, exitCode, error, finishedAt } = attempt;
  const isWithheld = isRetryWithheld(task.spec, attempts);
  if (hasRetryLeft(task.spec, attempts) && !isWithheld && !task.spec.cancel) {
    const retrying = `Attempt ${attempts.length} ended, and another will follow. ${message}`;
    return write(task, { phase: "Pending", reason, message: retrying, outlook: "waiting", attempts }, now);
  }
  const phase = outcome === "Succeeded" || outcome === "Cancelled" ? outcome : "Failed";
  const words = { reason, message: isWithheld ? sentences(message, NOT_RETRIED) : message, error };
  return write(
    task,
    { phase, ...words, outlook: OUTCOME_OUTLOOKS[outcome], exitCode, finishedAt, attempts, ...extra },
    now,
  );
}

export function cancelWithoutPod(task: WardenTask, now: number): Decision {
  const ending = { ...CANCELLED, outlook: OUTCOME_OUTLOOKS.Cancelled, finishedAt: formatTime(now) };
  return write(task, { phase: "Cancelled", ...ending, attempts: closedAttempts(task) }, now);
}

/** Corrects what is known of one attempt, and adds `note` to its message. The task's conclusion stays. */
export function amend(task: WardenTask, index: number, attempt: TaskAttempt, note: string, now: number): Decision {
  const noted = (message = ""): string => (note && !message.includes(note) ? `${message} ${note}` : message);
  const attempts = [...(task.status?.attempts ?? [])];
  attempts[index] = { ...attempt, message: noted(attempt.message) };
  const message = index === attempts.length - 1 ? noted(task.status?.message) : task.status?.message;
  return write(task, { ...task.status, message, attempts }, now);
}

/** Changes nothing else, so that a task which finds its lock free stays as quiet as one that has none. */
export function moveLock({ status }: WardenTask, lock: LockStatus): Decision {
  return act({ type: "writeStatus", status: { ...status, lock } });
}

/** The pod that no kubelet reported over is now known to be, so the advice on freeing its lock goes. */
export function freeLostAttempt(task: WardenTask, lost: TaskAttempt, now: number): Decision {
  const attempts = task.status?.attempts?.map((attempt) => (attempt === lost ? { ...lost, lockFreed: true } : attempt));
  return write(task, { ...task.status, hint: undefined, attempts }, now);
}

/** Keeps the status, but acknowledges an edited spec. */
export function acknowledge(task: WardenTask, now: number): Decision {
  const { status, metadata } = task;
  return status?.reason && status.observedGeneration !== metadata?.generation ? write(task, status, now) : act();
}

function write(task: WardenTask, wanted: TaskStatus, now: number): Decision {
  const { phase = "Pending", reason = "Unknown" } = wanted;
  const message = truncate(wanted.message ?? "", 2 * MAX_MESSAGE);
  const observedGeneration = task.metadata?.generation ?? 1;
  const conditions = Object.entries(conditionStates(phase)).map(([type, status]) => ({
    type,
    status,
    reason,
    // Said once, except where a tool shows the message of the condition that it reads.
    message: type === "Succeeded" || status === "True" ? message : "",
    observedGeneration,
  }));
  const lock = lockIn(phase, wanted.lock ?? task.status?.lock);
  const lost = lostAttemptOf({ status: { ...wanted, lock } });
  const complete: TaskStatus = {
    ...wanted,
    lock,
    observedGeneration,
    message,
    hint: lost ? howToFree(task, lost) : wanted.hint || undefined,
    startedAt: wanted.attempts?.find(({ startedAt }) => startedAt)?.startedAt,
    attempts: wanted.attempts?.length ? wanted.attempts : undefined,
    conditions: dateConditions(conditions, task.status?.conditions, now),
  };
  const status = asStored(complete);
  return isDeepStrictEqual(status, task.status) ? act() : act({ type: "writeStatus", status });
}

/** A task that finishes without ever having held its lock has nothing to wait for before it leaves the line. */
function lockIn(phase: TaskPhase, lock: LockStatus | undefined): LockStatus | undefined {
  return !lock || lock.state === "Held" || isUnderWay(phase) ? lock : { ...lock, state: "Released" };
}

function isUnderWay(phase: TaskPhase): boolean {
  return phase === "Pending" || phase === "Running";
}

function conditionStates(phase: TaskPhase): Record<string, string> {
  const isActive = isUnderWay(phase);
  const truth = (holds: boolean): string => (holds ? "True" : "False");
  return {
    Succeeded: isActive ? "Unknown" : truth(phase === "Succeeded"),
    Finished: truth(!isActive),
    Reconciling: truth(isActive),
    Stalled: truth(!isActive && phase !== "Succeeded"),
  };
}
