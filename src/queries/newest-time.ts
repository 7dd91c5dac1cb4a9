import { isRecord } from "../api/collections.ts";
import { parseTime, SECOND } from "../api/time.ts";

/** Fields that say when something happened. Others, such as an expiry or a next run, lie ahead by design. */
const PAST = new Set([
  "completionTime",
  "creationTimestamp",
  "eventTime",
  "finishedAt",
  "firstTimestamp",
  "lastHeartbeatTime",
  "lastObservedTime",
  "lastProbeTime",
  "lastScheduleTime",
  "lastSuccessfulTime",
  "lastTimestamp",
  "lastTransitionTime",
  "lastUpdateTime",
  "renewTime",
  "startTime",
  "startedAt",
  "time",
  "timeAdded",
]);

/** Users' own keys, which may be named like anything. */
const OPAQUE = new Set(["annotations", "labels", "data", "fieldsV1", "containers", "initContainers", "template"]);

/** The last moment that an object shows to have been reached, or 0. */
export function newestTimeIn(value: unknown): number {
  let newest = 0;
  if (Array.isArray(value)) for (const item of value) newest = Math.max(newest, newestTimeIn(item));
  if (!isRecord(value)) return newest;
  for (const key in value) {
    const field = value[key];
    if (typeof field === "object") newest = OPAQUE.has(key) ? newest : Math.max(newest, newestTimeIn(field));
    else if (PAST.has(key)) newest = Math.max(newest, timeOf(field));
    else if (key === "deletionTimestamp") {
      // It marks the end of the grace period; the deletion was asked for at its start.
      const grace = Math.max(0, Number(value.deletionGracePeriodSeconds) || 0);
      newest = Math.max(newest, timeOf(field) - grace * SECOND);
    }
  }
  return newest;
}

/** Date.parse would also make a date of text such as "worker 2099". */
function timeOf(field: unknown): number {
  return (typeof field === "string" && /^\d{4}-\d\d-\d\d/.test(field) && parseTime(field)) || 0;
}
