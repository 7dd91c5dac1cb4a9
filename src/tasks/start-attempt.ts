/** Decisions for an attempt that has no pod yet. */
import { type Diagnosis, subjectOf } from "../api/diagnosis.ts";
import { TASKS } from "../api/resources.ts";
import { formatTime, parseTime, SECOND } from "../api/time.ts";
import { diagnoseRefusal, refusalNextChange } from "../diagnosis/diagnose-refusal.ts";
import type { Refusal } from "../pods/evidence.ts";
import { deadlineOfRefusal } from "../runs/give-up.ts";
import { limitsOf } from "../runs/limits.ts";
import { buildPod, podNameOf } from "./build-pod.ts";
import { closeAttempt } from "./close-attempt.ts";
import { conclusionOnWait } from "./conclusion.ts";
import { act, combine, type Decision, type TaskFacts, waitUntil } from "./facts.ts";
import { nextStart } from "./retries.ts";
import { cancelWithoutPod, closedAttempts, progress } from "./status.ts";
import { takeLock } from "./take-lock.ts";

export function startAttempt(facts: TaskFacts, now: number): Decision {
  const { task, refusal } = facts;
  const earlier = closedAttempts(task);
  const name = podNameOf(task, earlier.length);
  // A create whose reply was lost may have worked, and a refusal does not rule that out: quotas are checked before names.
  const onceSureOfNoPod = (decide: () => Decision): Decision =>
    facts.freshPods?.includes(name) ? decide() : act({ type: "readPod", name });

  if (task.spec.cancel) return onceSureOfNoPod(() => cancelWithoutPod(task, now));
  if (earlier.some(({ stopping }) => stopping)) return act();
  const startAt = nextStart(task.spec, earlier);
  if (now < startAt) return waitUntil(startAt);
  const lockWait = takeLock(facts, now);
  if (lockWait) return lockWait;
  if (!refusal) return act({ type: "createPod", pod: buildPod(task, earlier) });
  if (refusal.isFinal) {
    const denial = { reason: "AdmissionDenied", message: refusal.message, finishedAt: formatTime(now) };
    return closeAttempt(facts, { attempt: {}, conclusion: { outcome: "CannotStart", ...denial } }, now);
  }

  const diagnosis = diagnoseWait(facts, refusal, now);
  const queuedAt = task.status?.queuedAt ?? formatTime(now);
  const deadline = deadlineOfRefusal(diagnosis, limitsOf(task.spec), parseTime(queuedAt) ?? now);
  if (now >= deadline.at) {
    return onceSureOfNoPod(() =>
      closeAttempt(facts, { attempt: {}, conclusion: conclusionOnWait(deadline.diagnosis, now) }, now),
    );
  }
  // The quota's own change wakes a task that it blocks. Nothing announces that a webhook is back.
  const waited = now - (parseTime(diagnosis.since) ?? now);
  const retryAt = now + Math.min(Math.max(waited / 2, SECOND), 30 * SECOND);
  return combine(
    progress(task, diagnosis, { queuedAt, attempts: earlier.length > 0 ? earlier : undefined }, now),
    waitUntil(
      deadline.at,
      refusalNextChange(refusal, diagnosis, now),
      diagnosis.reason === "ExceededResourceQuota" ? undefined : retryAt,
    ),
  );
}

function diagnoseWait(facts: TaskFacts, refusal: Refusal, now: number): Diagnosis {
  const { status } = facts.task;
  const subject = subjectOf(TASKS.kind, facts.task);
  const from = (since: string): Diagnosis =>
    diagnoseRefusal(subject, { ...refusal, since }, facts.evidence(undefined, {}), now);
  const waiting = status?.waiting;
  const continued = waiting && from(waiting.since);
  if (!continued || continued.reason !== waiting.reason) return from(formatTime(now));
  // Each refusal is worded a little differently, and a write for each would cause the next.
  return { ...continued, cause: continued.outlook === status?.outlook ? waiting.cause : continued.cause };
}
