import { controllerOf } from "../../../api/kubernetes.ts";
import { shellQuote } from "../../../api/text.ts";
import { formatDuration, formatTime, parseTime, SECOND } from "../../../api/time.ts";
import { sentences } from "../../../api/wording.ts";
import { nextRun } from "../../../cron/run-times.ts";
import { eventClues, latest } from "../../../pods/events.ts";
import { isFinished } from "../../../pods/state.ts";
import type { TrimmedOwner } from "../../../pods/trim.ts";
import { type Finding, healthy, waiting } from "../../finding.ts";
import { isCapacityWait, remedyFor } from "../../reasons.ts";
import { describeUsual, usualDurationOf } from "../../usual-duration.ts";
import { worstOf } from "../../workload-facts.ts";
import { describeRunsSince, finalConditionOf, type ScheduleFacts } from "./schedule-facts.ts";

/** Some CronJobs skip runs by design. One whose Job is well gets this many times its longest success, and a margin. */
const USUAL_FACTOR = 1.5;
const USUAL_MARGIN = 20 * SECOND;

/** The unfinished Job that keeps a CronJob from making another. */
export interface Blocker {
  name: string;
  /** Undefined when it is not at hand. */
  job: TrimmedOwner | undefined;
  finding: Finding | undefined;
  createdAt: number | undefined;
}

export function blockerOf(facts: ScheduleFacts): Blocker | undefined {
  const { workload, children, pods, ownEvents } = facts;
  const policy = workload.spec?.concurrencyPolicy ?? (latest(ownEvents, "JobAlreadyActive") && "Forbid");
  if (policy !== "Forbid") return undefined;
  // A Job that was made by hand blocks nothing, which only the CronJob's own list shows.
  const names = workload.status
    ? (workload.status.active ?? []).map(({ name }) => name)
    : [children.at(-1)?.metadata?.name ?? controllerOf(pods.at(-1) ?? {})?.name];
  for (const name of names.filter((one) => one !== undefined)) {
    const found = children.find(({ metadata }) => metadata?.name === name);
    const job = found && { ...found, kind: "Job" };
    const lastPod = pods.findLast((pod) => controllerOf(pod)?.name === name);
    if (job ? finalConditionOf(job) : lastPod && isFinished(lastPod)) continue;
    const finding = job ? facts.explainChild(job) : worstOf(facts, lastPod ? [lastPod] : []);
    return { name, job, finding, createdAt: parseTime((job ?? lastPod)?.metadata?.creationTimestamp) };
  }
  return undefined;
}

/** Undefined until a run has been skipped. */
export function scheduleBlocked(facts: ScheduleFacts, blocker: Blocker): Finding | undefined {
  const { schedule, servedUntil, ownEvents, namespace, clock, around } = facts;
  const { name, finding, createdAt = servedUntil ?? 0 } = blocker;
  const event = latest(ownEvents, "JobAlreadyActive");
  const told = event && event.last > createdAt ? event : undefined;
  const isComputed = schedule && servedUntil !== undefined;
  const since = isComputed ? nextRun(schedule, servedUntil) : told ? Math.max(told.first, createdAt) : Infinity;
  if (!clock.hasPassed(since)) return undefined;

  const hasSkippedTwo = schedule && clock.hasPassed(nextRun(schedule, since));
  // The count in the message changes when the next run is due, and asking the clock books a new look then.
  if (schedule) clock.hasPassed(nextRun(schedule, clock.now));

  const runs = isComputed ? `${describeRunsSince(schedule, since, clock.now)} since ${formatTime(since)}` : "runs";
  const skipped = `It has skipped ${runs}, because concurrencyPolicy is Forbid and Job ${name} has not ended.`;
  const evidence = [...eventClues(told), ...(finding?.evidence ?? [])];
  const details = { container: finding?.container, since, evidence };
  if (finding && finding.outlook !== "healthy") {
    return waiting("ScheduleBlocked", {
      ...details,
      message: `${skipped} ${finding.message}`,
      hint: sentences(finding.hint || remedyFor(finding.reason), howToClear(facts, name)),
      needsPerson: !isCapacityWait(finding.reason) || finding.needsPerson,
    });
  }

  const usual = usualDurationOf(around, namespace, `cronjob/${facts.name}`);
  const asUsual = usual && `The CronJob's ${describeUsual(usual)}.`;
  if (usual && !clock.hasPassed(createdAt + usual.longest * USUAL_FACTOR + USUAL_MARGIN)) {
    return healthy("Running", {
      message: sentences(skipped, asUsual, "That is no slower than usual."),
      since: createdAt,
    });
  }
  const age = `The Job is ${formatDuration(clock.now - createdAt)} old`;
  const state = finding ? `${age}, and shows no fault. ${finding.message}` : `${age}, and was not read.`;
  const hasDeadline = blocker.job?.spec?.activeDeadlineSeconds !== undefined;
  return waiting("ScheduleBlocked", {
    ...details,
    message: sentences(skipped, state, asUsual),
    hint: sentences(
      "Read its log to see whether it is getting on.",
      howToClear(facts, name),
      !hasDeadline && "To end a run that hangs, set activeDeadlineSeconds in the jobTemplate.",
    ),
    needsPerson: Boolean(hasSkippedTwo || usual),
  });
}

function howToClear({ namespace }: ScheduleFacts, job: string): string {
  const command = ["kubectl", "delete", "job", job, ...(namespace ? ["-n", namespace] : [])].map(shellQuote).join(" ");
  return `A change to the CronJob does not reach this Job. If it cannot go on, \`${command}\` stops it and lets the schedule resume.`;
}
