/** What the checks of a CronJob's schedule share. */
import { InputError } from "../../../api/errors.ts";
import { controllerOf, type PodCondition } from "../../../api/kubernetes.ts";
import { MINUTE, parseTime } from "../../../api/time.ts";
import { count } from "../../../api/wording.ts";
import { countRuns } from "../../../cron/run-times.ts";
import { parseSchedule, type Schedule } from "../../../cron/schedule.ts";
import { eventsOf, type PodEvent } from "../../../pods/events.ts";
import { trueCondition } from "../../../pods/state.ts";
import type { TrimmedOwner } from "../../../pods/trim.ts";
import type { WorkloadFacts } from "../../workload-facts.ts";

export interface ScheduleFacts extends WorkloadFacts {
  name: string;
  /** Undefined when the CronJob shows none, or one that cannot be read. */
  schedule: Schedule | undefined;
  /** Why it cannot be read. */
  scheduleFault: string | undefined;
  /** The time for which its last Job was made. A Job that someone made by hand does not count. */
  lastRunAt: number | undefined;
  /** Runs that were due later than this have had no Job. Undefined for a manifest that was never applied. */
  servedUntil: number | undefined;
  /** The CronJob's own, oldest first. */
  ownEvents: PodEvent[];
}

/** Counting takes time, and nobody needs a greater number. */
const MOST_COUNTED = 10_000;

export function gatherScheduleFacts(facts: WorkloadFacts): ScheduleFacts {
  const { workload, children, pods, around } = facts;
  const name = workload.metadata?.name ?? "";
  // The CronJob's status is written after its Job is made, so a Job's name may be the later news.
  const jobNames = [...children.map(({ metadata }) => metadata?.name), ...pods.map((pod) => controllerOf(pod)?.name)];
  const lastRunAt = jobNames.reduce(
    (last: number, job) => Math.max(last, scheduledTimeOf(name, job, facts.clock.now)),
    parseTime(workload.status?.lastScheduleTime) ?? 0,
  );
  return {
    ...facts,
    ...readSchedule(workload),
    name,
    lastRunAt: lastRunAt || undefined,
    servedUntil: lastRunAt || parseTime(workload.metadata?.creationTimestamp),
    ownEvents: eventsOf(around, "CronJob", workload.metadata),
  };
}

/** A Job is named after its minute. One that was named by hand, as in `export-20260115`, may read as any time. */
function scheduledTimeOf(cronJob: string, job: string | undefined, now: number): number {
  const minute = job?.startsWith(`${cronJob}-`) ? /^-(2[6-9]\d{6}|3\d{7})$/.exec(job.slice(cronJob.length)) : undefined;
  const time = Number(minute?.[1] ?? 0) * MINUTE;
  return time <= now + MINUTE ? time : 0;
}

function readSchedule({ spec }: TrimmedOwner): Pick<ScheduleFacts, "schedule" | "scheduleFault"> {
  try {
    const schedule = spec?.schedule === undefined ? undefined : parseSchedule(spec.schedule, spec.timeZone);
    return { schedule, scheduleFault: undefined };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { schedule: undefined, scheduleFault: error.message };
  }
}

/**
 * The latest time at which any of these fields of the spec can have been set. The API server dates only each writer's
 * last change, so this is exact only for a writer that has set nothing else, as `kubectl patch` often has.
 */
export function lastEditOf(
  { metadata }: TrimmedOwner,
  ...names: string[]
): { at: number; isExact: boolean } | undefined {
  const edits = (metadata?.managedFields ?? []).flatMap(({ time, fieldsV1 }) => {
    const owned = Object.keys((fieldsV1 as { "f:spec"?: object } | undefined)?.["f:spec"] ?? {});
    const isNamed = (key: string): boolean => names.includes(key.replace(/^f:/, ""));
    const at = parseTime(time);
    return at && owned.some(isNamed) ? { at, isExact: owned.every(isNamed) } : [];
  });
  return edits.sort((a, b) => a.at - b.at).at(-1);
}

/** A Job whose result is settled still counts as active until its pods have ended, which only these conditions show. */
export function finalConditionOf(job: TrimmedOwner): PodCondition | undefined {
  return trueCondition(job, "Complete") ?? trueCondition(job, "Failed");
}

/** The runs that were due from `first` until now, as in `3 runs`. */
export function describeRunsSince(schedule: Schedule, first: number, now: number): string {
  const runs = 1 + countRuns(schedule, first, now, MOST_COUNTED);
  return runs > MOST_COUNTED ? `more than ${MOST_COUNTED} runs` : count(runs, "run");
}
