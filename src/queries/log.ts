/** The one way to read an attempt's log: from its pod while the node has it, and else from its post-mortem. */

import { stripVTControlCharacters } from "node:util";
import { messageOf, TaskwardenError } from "../api/errors.ts";
import type { Pod } from "../api/kubernetes.ts";
import { containerStatusOf } from "../api/pod.ts";
import { type PostMortem, recordedLogOf } from "../api/postmortem.ts";
import { postMortemNameFor } from "../api/postmortem-name.ts";
import { SECOND } from "../api/time.ts";
import { sentences } from "../api/wording.ts";
import type { KubeClient } from "../kube/client.ts";
import { hasCode, ignore } from "../kube/errors.ts";
import { type FollowOptions, findPodPatiently, followLog, openLog } from "../kube/logs.ts";
import { hasRun } from "../pods/containers.ts";
import { mainContainerOf } from "../pods/state.ts";
import { readPostMortem } from "../postmortems/lookup.ts";
import { captionOf, type FoundRecord, findRecord } from "./resolve.ts";

/** One container of one attempt. Names get reused, so the pod is matched by its UID. */
export interface LogSource {
  namespace: string;
  pod: string;
  podUID: string | undefined;
  /** Undefined for the pod's main container, or for whichever its post-mortem blames. */
  container: string | undefined;
  /** Of the container's run before its last restart. */
  previous?: boolean | undefined;
  postMortem?: string | undefined;
}

export interface ReadOptions extends Omit<FollowOptions, "onGap" | "container"> {
  follow?: boolean | undefined;
  retries?: number | undefined;
  /** How long the live log may take before the saved one is read instead. It replaces `signal`. */
  patience?: number | undefined;
  /** A log that breaks off is then an error, and not a notice. */
  throwsIfCut?: boolean;
  /** The pod, if it is at hand already. */
  pod?: Pod | undefined;
  /** Asked when the container has not run. True if it never will, so that there is no log to miss. */
  hasNothingToSay?(): boolean;
}

export type LogEvent =
  { type: "log"; bytes: Buffer; podName: string } | { type: "notice"; reason: string; message: string };

export function notice(reason: string, message: string): LogEvent {
  return { type: "notice", reason, message };
}

/** A log that cannot be had is a notice, and not an error. */
export async function* readLog(client: KubeClient, source: LogSource, options: ReadOptions): AsyncGenerator<LogEvent> {
  const { namespace, pod: name, podUID } = source;
  const live = options.patience ? { ...options, signal: AbortSignal.timeout(options.patience) } : options;
  let why = "the pod is gone";
  let [hasStarted, hasBegun] = [true, false];
  try {
    const pod = options.pod ?? (await findPodPatiently(client, { namespace, name }, live));
    if (pod && (podUID === undefined || pod.metadata?.uid === podUID)) {
      const container = source.container ?? mainContainerOf(pod) ?? "";
      hasStarted = hasRun(containerStatusOf(pod, container));
      if (!hasStarted && options.hasNothingToSay?.()) return;
      for await (const event of liveLog(client, pod, { ...live, container, previous: source.previous })) {
        hasBegun ||= event.type === "log";
        yield event;
      }
      return;
    }
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!(error instanceof TaskwardenError || live.signal?.aborted)) throw error;
    why = messageOf(error);
    if (hasBegun && options.throwsIfCut) throw error;
    if (hasCode(error, 403)) why += ". You may not read this log. Ask an administrator for get on pods/log";
    else if (!hasStarted) why += `; see why with \`taskwarden explain pod/${name}\``;
  }
  if (hasBegun) return yield notice("LogGap", `The log of pod ${name} lacks its end: ${why}.`);
  const found = await recordOf(client, source).catch(ignore(403));
  if (found && !found.line) return yield* savedLog(found.record, source, options.tailLines);
  yield notice(
    "LogUnavailable",
    `The log of pod ${name} cannot be read: ${why}. ${(found && captionOf(found)) ?? ""}`.trim(),
  );
}

async function* liveLog(
  client: KubeClient,
  pod: Pod,
  options: ReadOptions & { container: string; previous?: boolean | undefined },
): AsyncGenerator<LogEvent> {
  const { namespace, name: podName = "" } = pod.metadata ?? {};
  const gaps: LogEvent[] = [];
  const onGap = (): void => {
    gaps.push(notice("LogGap", `The node rotated or removed the log of pod ${podName}, so lines may be missing.`));
  };
  const chunks =
    options.follow && !options.previous
      ? followLog(client, pod, { ...options, onGap })
      : openLog(client, { namespace, name: podName }, options);
  for await (const bytes of chunks) {
    yield* gaps.splice(0);
    yield { type: "log", bytes, podName };
  }
  yield* gaps;
}

async function recordOf(
  client: KubeClient,
  { namespace, pod, podUID, postMortem }: LogSource,
): Promise<Omit<FoundRecord, "others"> | undefined> {
  const name = postMortem ?? (podUID && postMortemNameFor({ metadata: { name: pod, uid: podUID } }));
  const record = name && (await readPostMortem(client, { namespace, name }));
  if (record) return { record };
  const found = await findRecord(client, { name: pod, word: "pod" }, namespace);
  return found && (found.line || podUID === undefined || found.record.spec.pod.uid === podUID) ? found : undefined;
}

function* savedLog(record: PostMortem, { container, previous }: LogSource, tailLines = Infinity): Generator<LogEvent> {
  const last = recordedLogOf(record, container);
  const log = previous ? record.spec.logs.find((each) => each.previous && each.container === last?.container) : last;
  const origin = `post-mortem ${record.metadata?.name}`;
  if (log?.text === undefined) {
    const why =
      log?.missing ?? `it has only ${[...new Set(record.spec.logs.map((each) => each.container))].join(", ")}`;
    return yield notice("LogUnavailable", `The log is gone, and is not in ${origin}: ${why}`);
  }
  const provenance = `This log comes from ${origin}${log.truncated ? ", which has only its end" : ""}.`;
  yield notice("LogFromPostMortem", sentences(provenance, log.missing, captionOf({ record })));
  const lines = log.text.split(/(?<=\n)/);
  yield {
    type: "log",
    bytes: Buffer.from(lines.slice(Math.max(0, lines.length - tailLines)).join("")),
    podName: record.spec.pod.name,
  };
}

export interface LogEnd {
  text: string;
  /** Where it came from, or why there is none. */
  note: string | undefined;
  /** It could not be read, or not to its end. That may pass. */
  isMissing: boolean;
}

const MOST_BYTES = 1024 * 1024;
const PATIENCE = 15 * SECOND;

/** The end of a log as plain text, for a reader that cannot take a stream. */
export async function readLogEnd(client: KubeClient, source: LogSource, tailLines: number): Promise<LogEnd> {
  const notes: string[] = [];
  let [end, isMissing] = [Buffer.alloc(0), false];
  for await (const event of readLog(client, source, { tailLines, retries: 0, patience: PATIENCE })) {
    if (event.type === "log") end = Buffer.concat([end, event.bytes]).subarray(-MOST_BYTES);
    else {
      notes.push(event.message);
      isMissing ||= event.reason !== "LogFromPostMortem";
    }
  }
  const text = stripVTControlCharacters(end.toString());
  const isCut = end.length >= MOST_BYTES || text.split("\n").length > tailLines;
  return { text, note: notes.join(" ") || (isCut ? "This is only the end of the log." : undefined), isMissing };
}
