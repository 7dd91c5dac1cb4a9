import type { Diagnosis } from "../../api/diagnosis.ts";
import { shortHash } from "../../api/hash.ts";
import type { Event } from "../../api/kubernetes.ts";
import type { LogError } from "../../api/log-error.ts";
import type { PostMortem, RecordedEvent, RecordedLog, TimelineEntry } from "../../api/postmortem.ts";
import { postMortemNameFor } from "../../api/postmortem-name.ts";
import { truncate } from "../../api/text.ts";
import { formatTime, LAST_YEAR, parseDuration, SECOND } from "../../api/time.ts";
import type { Failure } from "../../controller/attempt-feed.ts";
import { redactPod } from "../../pods/redaction/redact-pod.ts";
import { secretsOf } from "../../pods/secrets.ts";
import { mainContainerOf } from "../../pods/state.ts";
import { type Attempt, repeatKeyOf } from "../../runs/attempt.ts";
import { withError } from "../../runs/log-error.ts";
import { signatureOf } from "../../runs/signature.ts";
import { type Captured, isStandIn } from "../capture/capture.ts";
import { lastSeen } from "../capture/signs.ts";
import { FOLD_ANNOTATION } from "../summary.ts";
import { logUrlOf } from "./log-url.ts";
import { timelineOf } from "./timeline.ts";

export interface Ingredients extends Failure, Captured {
  events: readonly Event[];
  /** Redacted. */
  error?: LogError | undefined;
  logUrlTemplate?: string | undefined;
}

type Redact = (text: string) => string;

/** The record has its pod's labels, by which Argo CD would take it for a stray part of the application. */
const NOT_PART_OF_THE_APPLICATION = {
  "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
  "argocd.argoproj.io/sync-options": "Prune=false",
};

const MAX_EVENTS = 50;

function foldKeyOf(attempt: Attempt): string {
  return shortHash(`${repeatKeyOf(attempt)} ${attempt.signature}`, 16);
}

/** A redacted record of any size. */
export function composePostMortem(ingredients: Ingredients): PostMortem {
  const { pod, whole, attempt, finishedAt, keep, logUrlTemplate } = ingredients;
  const { labels, annotations, spec, places, redact } = redactPod(whole ?? pod, secretsOf(pod));
  const { name = "", namespace, uid = "", ownerReferences } = pod.metadata ?? {};
  const mainContainer = mainContainerOf(pod);
  const diagnosis = withError(redactDiagnosis(attempt.diagnosis, redact), ingredients.error);
  const foldKey = foldKeyOf({ ...attempt, signature: signatureOf({ ...attempt.diagnosis, error: diagnosis.error }) });
  const events = recordEvents(ingredients.events, finishedAt, redact);
  const expiry = Math.ceil((finishedAt + parseDuration(keep)) / SECOND) * SECOND;
  const record: PostMortem = {
    metadata: {
      name: postMortemNameFor(pod),
      namespace,
      labels,
      annotations: { ...NOT_PART_OF_THE_APPLICATION, [FOLD_ANNOTATION]: foldKey },
    },
    spec: {
      pod: { name, uid, node: pod.spec?.nodeName, mainContainer, annotations, ownerReferences, spec },
      owner: attempt.owner,
      run: attempt.run,
      workload: attempt.workload,
      signature: signatureOf(diagnosis),
      milestones: { ...attempt.milestones, ended: formatTime(finishedAt) },
      diagnosis,
      finishedAt: formatTime(finishedAt),
      expiresAt: expiry < LAST_YEAR ? formatTime(expiry) : undefined,
      timeline: timelineOf(pod, events, diagnosis, finishedAt),
      events,
      logs: redactLogs(ingredients.logs, redact),
      redacted: places.length > 0 ? places : undefined,
      omitted: whole ? undefined : ["much of the pod's spec, because the pod had gone before it could be read"],
    },
  };
  if (logUrlTemplate && !isStandIn(pod)) record.spec.logUrl = logUrlOf(logUrlTemplate, record);
  return record;
}

/** Adds a line to the timeline, once, and takes the logs of containers that had none. */
export function amended(record: PostMortem, entry: TimelineEntry, fresh: readonly RecordedLog[]): PostMortem {
  const { timeline, logs } = record.spec;
  if (timeline.some(({ text }) => text === entry.text)) return record;
  const better = (log: RecordedLog): RecordedLog | undefined =>
    log.text || log.previous ? undefined : fresh.findLast(({ container }) => container === log.container);
  return {
    ...record,
    spec: { ...record.spec, timeline: [...timeline, entry], logs: logs.map((log) => better(log) ?? log) },
  };
}

export function redactLogs(logs: readonly RecordedLog[], redact: Redact): RecordedLog[] {
  return logs.map((log) => ({
    ...log,
    text: log.text && redact(log.text),
    head: log.head && redact(log.head),
    missing: log.missing && truncate(redact(log.missing), 400),
  }));
}

/** A diagnosis quotes termination messages and the kubelet, and either may quote a command line. */
function redactDiagnosis(diagnosis: Diagnosis, redact: Redact): Diagnosis {
  const clean = (text: string): string => truncate(redact(text), 4096);
  return {
    ...diagnosis,
    message: clean(diagnosis.message),
    hint: clean(diagnosis.hint),
    cause: diagnosis.cause && clean(diagnosis.cause),
    evidence: diagnosis.evidence.map(({ source, text }) => ({ source, text: clean(text) })),
  };
}

function recordEvents(events: readonly Event[], fallbackTime: number, redact: Redact): RecordedEvent[] {
  return events
    .map((event) => ({ event, time: lastSeen(event) ?? fallbackTime }))
    .sort((a, b) => a.time - b.time)
    .slice(-MAX_EVENTS)
    .map(({ event: { type = "Normal", reason = "", message = "", series, count }, time }) => ({
      type,
      reason: truncate(reason, 128),
      message: truncate(redact(message), 1024),
      count: series?.count ?? count ?? 1,
      time: formatTime(time),
    }));
}
