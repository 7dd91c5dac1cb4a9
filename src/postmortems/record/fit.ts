/** Cuts a record down to a size. The end of the log that matters is the last thing to go. */
import { TASK_LABEL } from "../../api/names.ts";
import { type PostMortem, type RecordedLog, recordedLogOf } from "../../api/postmortem.ts";
import { serialisedBytes } from "../../api/size.ts";
import { truncate } from "../../api/text.ts";
import { seal } from "../summary.ts";

/** The size of a new record. The rest of the 128 KiB is for the lines of its repeats. */
export const FRESH_RECORD_BYTES = 96 * 1024;
/** Any record can be cut down to this. */
export const SMALLEST_LIMIT = 16 * 1024;

/** The log that `logs` would print gets this many shares of the room, and every other one share. */
const BLAMED_SHARES = 4;
const HEAD_LENGTH = 4096;

/** In order. Each changes the record that it is given. */
const SACRIFICES: Record<string, (record: PostMortem) => void> = {
  "long annotations": ({ spec: { pod } }) => {
    pod.annotations &&= Object.fromEntries(Object.entries(pod.annotations).filter(([, text]) => text.length <= 1024));
  },
  "older Events": ({ spec }) => {
    spec.events = spec.events.slice(-5);
  },
  "the beginning of the log": ({ spec }) => {
    for (const log of spec.logs) log.head = undefined;
  },
  "the pod's spec and annotations": ({ spec }) => {
    spec.pod = { ...spec.pod, spec: undefined, annotations: undefined, ownerReferences: undefined };
    spec.redacted = undefined;
  },
  "the evidence, the Events and most of the timeline": ({ spec }) => {
    const { message, hint, error } = spec.diagnosis;
    const brief = {
      message: truncate(message, 400),
      hint: truncate(hint, 200),
      cause: undefined,
      evidence: [],
      history: undefined,
    };
    const excerpt = error && { error: { ...error, excerpt: truncate(error.excerpt, 400) } };
    spec.diagnosis = { ...spec.diagnosis, ...brief, ...excerpt };
    spec.events = [];
    spec.timeline = spec.timeline.slice(-4);
  },
  "some labels": ({ metadata = {} }) => {
    const rank = ([key, value]: [string, string]): number => (key === TASK_LABEL ? 0 : key.length + value.length);
    const labels = Object.entries(metadata.labels ?? {}).sort((a, b) => rank(a) - rank(b));
    metadata.labels = Object.fromEntries(labels.filter((label) => rank(label) <= 128).slice(0, 12));
  },
  "the other containers' logs": (record) => {
    record.spec.logs = [recordedLogOf(record) ?? []].flat();
  },
};

export function fitWithin(original: PostMortem, limit: number): PostMortem {
  if (seal(original).bytes <= limit) return original;
  const record = structuredClone(original);
  const { spec } = record;
  const texts = new Map(spec.logs.flatMap((log) => (log.text ? [[log, log.text] as const] : [])));
  const wasTruncated = new Set(spec.logs.filter(({ truncated }) => truncated));
  const blamed = recordedLogOf(record);
  if (blamed?.text && !blamed.truncated) blamed.head = headOf(blamed.text);
  for (const log of texts.keys()) Object.assign(log, { text: "", truncated: true });

  const wanted = [...texts.values()].reduce((sum, text) => sum + serialisedBytes(text), 0);
  for (const [what, sacrifice] of Object.entries(SACRIFICES)) {
    const before = seal(record).bytes;
    if (before + Math.min(wanted, limit / 4) <= limit) break;
    sacrifice(record);
    if (seal(record).bytes < before) spec.omitted = [...(spec.omitted ?? []), what];
  }

  // Short logs first, so that what they leave of their shares goes to the long ones.
  const sharesOf = (log: RecordedLog): number => (log === blamed ? BLAMED_SHARES : 1);
  const claims = [...texts].filter(([log]) => spec.logs.includes(log));
  claims.sort(([a, first], [b, second]) => first.length / sharesOf(a) - second.length / sharesOf(b));
  let room = limit - seal(record).bytes;
  let shares = claims.reduce((sum, [log]) => sum + sharesOf(log), 0);
  for (const [log, text] of claims) {
    log.text = tailOf(text, (room * sharesOf(log)) / shares);
    log.truncated = wasTruncated.has(log) || log.text.length < text.length || undefined;
    if (!wasTruncated.has(log)) log.head &&= headOf(log.head.slice(0, text.length - log.text.length));
    room -= serialisedBytes(log.text) - 2;
    shares -= sharesOf(log);
  }
  return record;
}

/** The first whole lines. A cut inside a line could leave a part of a secret that no rule would know. */
export function headOf(text: string): string | undefined {
  return text.slice(0, text.lastIndexOf("\n", HEAD_LENGTH - 1) + 1) || undefined;
}

/** The longest end of `text` that serialises to at most `bytes`, starting at a line if one starts nearby. */
export function tailOf(text: string, bytes: number): string {
  const fits = (start: number): boolean => serialisedBytes(text.slice(start)) - 2 <= bytes;
  if (fits(0)) return text;
  let [low, high] = [Math.max(0, text.length - Math.floor(Math.max(0, bytes))), text.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (fits(middle)) high = middle;
    else low = middle + 1;
  }
  const end = text.slice(high).replace(/^[\udc00-\udfff]/, "");
  const lineEnd = end.indexOf("\n");
  return lineEnd >= 0 && lineEnd < Math.min(512, end.length / 2) ? end.slice(lineEnd + 1) : end;
}
