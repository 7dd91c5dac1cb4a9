import { formatDuration, formatTime, HOUR, MINUTE, parseTime, SECOND } from "../../../api/time.ts";
import { quote, sentences } from "../../../api/wording.ts";
import { nextRun } from "../../../cron/run-times.ts";
import type { Schedule } from "../../../cron/schedule.ts";
import { eventClues, latest, type PodEvent } from "../../../pods/events.ts";
import { type Details, type Finding, waiting } from "../../finding.ts";
import { remedyFor } from "../../reasons.ts";
import { describeRunsSince, finalConditionOf, lastEditOf, type ScheduleFacts } from "./schedule-facts.ts";

/** The CronJob controller usually takes under a second, but it pauses while the control plane restarts. */
const PATIENCE = 2 * MINUTE;
/** Every offset from UTC that a zone may have, from -12 to +14 hours. */
const OFFSETS = Array.from({ length: 26 * 4 + 1 }, (_, quarter) => quarter * 15 * MINUTE - 12 * HOUR);

const SPEC_FAULTS = ["UnknownTimeZone", "UnparseableSchedule", "UnParseableCronJobSchedule"];
const WARNINGS = ["FailedCreate", "FailedGet", "FailedDelete", "MissSchedule", ...SPEC_FAULTS];

type Cause = Pick<Details, "message" | "hint" | "cause">;

/** For a CronJob that no Job is blocking. */
export function scheduleMissed(facts: ScheduleFacts): Finding | undefined {
  const { workload, schedule, ownEvents, clock } = facts;
  const editedAt = lastEditOf(workload, "schedule", "timeZone", "suspend")?.at ?? 0;
  const warning = latest(ownEvents, ...WARNINGS, "SuccessfulCreate");
  // A Job that was made since, or a schedule that was mended since, has overtaken the warning.
  const isCurrent =
    warning?.warning &&
    warning.last >= Math.max(lastScheduledJobAt(facts), SPEC_FAULTS.includes(warning.reason) ? editedAt : 0);
  const told = isCurrent ? warning : undefined;

  const { due, overdueAt } = firstUnserved(facts, editedAt);
  const isDue = schedule && clock.hasPassed(due);
  // An Event outlives its problem, so it speaks alone only where the schedule cannot.
  const isTold = told && (isDue || !schedule || SPEC_FAULTS.includes(told.reason));
  if (!isTold && !clock.hasPassed(overdueAt)) return undefined;
  // The count in the message changes when the next run is due, and asking the clock books a new look then.
  if (isDue) clock.hasPassed(nextRun(schedule, clock.now));

  const { message, ...cause } = told ? causeIn(told) : causeUntold(facts);
  const missed = isDue
    ? `It has made no Job for ${describeRunsSince(schedule, due, clock.now)} that ${
        nextRun(schedule, due) > clock.now ? "was due at" : "were due since"
      } ${formatTime(due)}.`
    : "It makes no Job.";
  return waiting("ScheduleMissed", {
    ...cause,
    message: sentences(missed, message),
    needsPerson: true,
    since: isDue ? due : told?.first,
    evidence: eventClues(told),
  });
}

function lastScheduledJobAt({ children, lastRunAt = 0, name }: ScheduleFacts): number {
  const job = children.find(({ metadata }) => metadata?.name === `${name}-${Math.floor(lastRunAt / MINUTE)}`);
  // A refusal in the same second as the Job's creation came before it.
  return (parseTime(job?.metadata?.creationTimestamp) ?? lastRunAt) + SECOND;
}

/** The first run that should have had a Job, and when its absence alone becomes news. */
function firstUnserved(facts: ScheduleFacts, editedAt: number): { due: number; overdueAt: number } {
  const { workload, schedule, servedUntil, around } = facts;
  if (!schedule || servedUntil === undefined) return { due: Infinity, overdueAt: Infinity };
  const freeSince = Math.max(editedAt, unblockedAt(facts));
  // Without a deadline, the latest run that was held up starts as soon as it can. With one, it is dropped by design.
  const dropsRuns = workload.spec?.startingDeadlineSeconds !== undefined;
  const from = dropsRuns ? Math.max(servedUntil, freeSince) : servedUntil;
  const due = nextRun(schedule, from);
  // Pasted text shows neither the time zone nor when it was copied.
  if (around.isFromText) return { due, overdueAt: Infinity };
  const dueForSure = facts.clock.hasPassed(due) ? dueInAnyZone(schedule, from, facts.lastRunAt) : due;
  return { due, overdueAt: Math.max(dueForSure, freeSince) + PATIENCE };
}

/** The last moment at which an earlier Job may have been in the way. */
function unblockedAt({ workload, children, ownEvents }: ScheduleFacts): number {
  if (workload.spec?.concurrencyPolicy !== "Forbid") return 0;
  const times = [
    workload.status?.lastSuccessfulTime,
    workload.metadata?.managedFields?.findLast(({ subresource }) => subresource === "status")?.time,
    ...children.map((job) => finalConditionOf(job)?.lastTransitionTime),
  ];
  const seen = latest(ownEvents, "SawCompletedJob", "MissingJob", "JobAlreadyActive")?.last ?? 0;
  return times.reduce((last: number, time) => Math.max(last, parseTime(time) ?? 0), seen);
}

/**
 * A schedule that names no zone is in that of kube-controller-manager. That is taken to be UTC once a run has been made
 * by UTC. Until then a run is surely due only when it is due in every zone, with an hour more for daylight saving.
 */
function dueInAnyZone(schedule: Schedule, from: number, lastRunAt: number | undefined): number {
  const due = nextRun(schedule, from);
  if ("every" in schedule || !schedule.isZoneAssumed) return due;
  if (lastRunAt !== undefined && nextRun(schedule, lastRunAt - SECOND) === lastRunAt) return due;
  const latestDue = Math.max(...OFFSETS.map((offset) => nextRun({ ...schedule, zone: () => offset }, from)));
  return schedule.hours.size < 24 ? latestDue + HOUR : latestDue;
}

function causeIn({ reason, message }: PodEvent): Cause {
  if (SPEC_FAULTS.includes(reason)) {
    const hint = "Correct the CronJob's schedule or timeZone.";
    return { message: `Kubernetes cannot read its schedule: ${quote(message)}`, hint, cause: reason };
  }
  if (reason === "MissSchedule") {
    const hint = "Raise startingDeadlineSeconds, or remove it.";
    return { message: "Kubernetes came to the run after startingDeadlineSeconds had passed.", hint, cause: reason };
  }
  if (reason !== "FailedCreate") {
    const hint = "Delete that Job, or let the CronJob controller do so.";
    return { message: `It could not replace its last Job: ${quote(message)}`, hint, cause: message };
  }
  const said = message.replace(/^Error creating job: (jobs\.batch "[^"]*" is forbidden: )?/, "");
  const hint = /exceeded quota/.test(said)
    ? "Delete finished Jobs, lower the history limits of the namespace's CronJobs, or raise the quota."
    : "Mend what the refusal names, in the jobTemplate or in the rule that refused it.";
  return { message: `Its Job was refused: ${quote(said)}`, hint, cause: said };
}

function causeUntold({ workload, schedule }: ScheduleFacts): Cause {
  const seconds = workload.spec?.startingDeadlineSeconds;
  const isZoneAssumed = schedule && "zone" in schedule && schedule.isZoneAssumed && schedule.hours.size < 24;
  return {
    message: sentences(
      "No Event says why.",
      seconds !== undefined &&
        `A run that cannot start within ${formatDuration(seconds * SECOND)} is dropped (startingDeadlineSeconds).`,
    ),
    hint: sentences(
      remedyFor("ScheduleMissed"),
      isZoneAssumed &&
        "The CronJob has no timeZone, so UTC is assumed. Set it if the control plane keeps another time.",
    ),
  };
}
