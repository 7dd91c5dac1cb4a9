import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Diagnosis } from "../../api/diagnosis.ts";
import type { Pod } from "../../api/kubernetes.ts";
import { containerStatusOf } from "../../api/pod.ts";
import { EMPTY_LOG, type RecordedLog } from "../../api/postmortem.ts";
import { MINUTE, parseTime, SECOND } from "../../api/time.ts";
import type { TeamRules } from "../../controller/attempt-feed.ts";
import type { FindErrorOptions } from "../../errors/find-error.ts";
import { usableRules } from "../../errors/team-rules.ts";
import { secretsIn } from "../../pods/redaction/redact-pod.ts";
import { createRedactor } from "../../pods/redaction/redact-text.ts";
import { secretsOf } from "../../pods/secrets.ts";
import { errorIn, type FoundError } from "./found-error.ts";
import { describeLoss, type LogReader, POD_GONE, type Reading, type ReadRequest } from "./log-reader.ts";
import type { RunningLogs } from "./running-logs.ts";
import { type ContainerRun, runsOf } from "./signs.ts";

export interface CaptureTools {
  reader: Pick<LogReader, "wholePod" | "read" | "follow" | "survey">;
  runningLogs: Pick<RunningLogs, "restore">;
  /** Bytes of log that all captures hold between them. */
  memory: { held: number };
  storeLogs: boolean;
  /** Its name now belongs to another pod, whose log is not ours to read. */
  isReplaced(pod: Pod): boolean;
  isOnLostNode(pod: Pod): boolean;
}

export interface Captured {
  /** Undefined if the pod could not be fetched. */
  whole: Pod | undefined;
  /** Not yet redacted. */
  logs: RecordedLog[];
}

interface Saved {
  run: ContainerRun;
  reading?: Promise<Reading>;
  following?: Promise<Reading>;
  ended: AbortController;
  bytes: number;
}

const FULL_TAIL = 100 * 1024;
const SHORT_TAIL = 6 * 1024;
/** Beyond this, only short tails are kept. */
const MEMORY_ALLOWANCE = 24 * 2 ** 20;
/** How long a followed container has to say its last words, once it should be over. */
const LAST_WORDS = 5 * SECOND;
const LONGEST_GRACE = 2 * MINUTE;
const LONGEST_READ = MINUTE;

/** The evidence of one pod that may vanish, gathered from the first sign of trouble until its record is written. */
export class Capture {
  readonly #saved = new Map<string, Saved>();
  readonly #stop = new AbortController();
  readonly #stopFollowing = new AbortController();
  #whole: Promise<Pod | undefined> | undefined;

  constructor(
    /** The latest that was seen of it. */
    public pod: Pod,
    private readonly tools: CaptureTools,
    private readonly rules?: TeamRules,
  ) {
    // The logs of all its containers are read at once, and each request listens to these.
    setMaxListeners(0, this.#stop.signal, this.#stopFollowing.signal);
  }

  /** Saves the log of each run that is over and, in a disruption, follows each that is not. */
  observe(pod: Pod, isDisrupted: boolean): void {
    this.pod = pod;
    if (this.#stop.signal.aborted) return;
    this.#fetchWhole().catch(() => {});
    for (const run of runsOf(pod)) {
      const saved = this.#saved.get(run.id) ?? this.#add(run);
      const hasRestarted = run.previous && !saved.run.previous;
      saved.run = run;
      // The kubelet is ahead of the status that we saw, so the first read may have got the next run.
      if (hasRestarted && saved.reading) saved.reading = this.#readAgain(saved, saved.reading);
      if (!run.running) saved.ended.abort();
      if (!this.tools.storeLogs || saved.reading || saved.following) continue;
      if (!run.running) saved.reading = this.#read(saved);
      else if (isDisrupted && !this.tools.isOnLostNode(pod)) saved.following = this.#follow(saved);
    }
  }

  /** Waits a bounded time for what is under way, and reads the rest. Never rejects. */
  async finish(now: number): Promise<Captured> {
    const following = [...this.#saved.values()].flatMap((saved) => saved.following ?? []);
    if (following.length > 0) {
      const grace = (parseTime(this.pod.metadata?.deletionTimestamp) ?? now) - now;
      const patience = LAST_WORDS + Math.min(Math.max(0, grace), LONGEST_GRACE);
      const timeUp = sleep(patience, undefined, { signal: this.#stopFollowing.signal }).catch(() => {});
      await Promise.race([Promise.all(following), timeUp]);
    }
    this.hurry();
    const deadline = setTimeout(() => this.#stop.abort(), LONGEST_READ);
    const whole = await this.#fetchWhole().catch(() => undefined);
    const { initContainers = [], containers = [] } = (whole ?? this.pod).spec ?? {};
    const logs = await Promise.all([
      ...initContainers.map(({ name }) => this.#logsOf(name, true)),
      ...containers.map(({ name }) => this.#logsOf(name, undefined)),
    ]);
    clearTimeout(deadline);
    const imageOf = (container: string): string | undefined => containerStatusOf(whole ?? {}, container)?.imageID;
    return { whole, logs: logs.flat().map((log) => ({ ...log, imageID: imageOf(log.container) || undefined })) };
  }

  /** The error of the run that the diagnosis blames. Rules about exit codes need no log. Never rejects. */
  findError(diagnosis: Diagnosis): Promise<FoundError> {
    const { container, exitCode } = diagnosis;
    const saved = this.#runsOf(container ?? "").findLast(({ run }) => run.exitCode === exitCode);
    const [reading, search] = [saved && this.#bestReading(saved), this.#searchFor(exitCode ?? undefined)];
    return errorIn(reading, search, diagnosis);
  }

  /** Stops waiting for last words. */
  hurry(): void {
    this.#stopFollowing.abort();
  }

  discard(): void {
    this.hurry();
    this.#stop.abort();
    for (const saved of this.#saved.values()) this.#forget(saved);
  }

  /** Only a container's last two runs are recorded, however long it has been crashing. */
  #add(run: ContainerRun): Saved {
    for (const old of this.#runsOf(run.container).slice(0, -1)) this.#forget(old);
    const saved = { run, ended: new AbortController(), bytes: 0 };
    this.#saved.set(run.id, saved);
    return saved;
  }

  #runsOf(container: string): Saved[] {
    const runs = [...this.#saved.values()].filter(({ run }) => run.container === container);
    return runs.sort((a, b) => a.run.id.length - b.run.id.length || a.run.id.localeCompare(b.run.id));
  }

  #forget(saved: Saved): void {
    this.#hold(saved, 0);
    this.#saved.delete(saved.run.id);
  }

  #hold(saved: Saved, bytes: number): void {
    if (this.#saved.get(saved.run.id) !== saved) return;
    this.tools.memory.held += bytes - saved.bytes;
    saved.bytes = bytes;
  }

  #fetchWhole(): Promise<Pod | undefined> {
    if (isStandIn(this.pod)) return Promise.resolve(this.pod);
    this.#whole ??= this.tools.reader.wholePod(this.pod, this.#stop.signal).catch((error: unknown) => {
      this.#whole = undefined;
      throw error;
    });
    return this.#whole;
  }

  async #searchFor(exitCode: number | undefined): Promise<FindErrorOptions> {
    const whole = await this.#whole?.catch(() => undefined);
    return {
      rules: usableRules(this.rules),
      exitCode,
      redact: createRedactor([...secretsOf(this.pod), ...secretsIn(whole ?? {})]),
    };
  }

  async #read(saved: Saved): Promise<Reading> {
    const { reader, runningLogs } = this.tools;
    return this.#take(saved, this.#stop.signal, async (request) => {
      const { pod, run } = request;
      const reading = await reader.read(request);
      if (!reading.truncated) return runningLogs.restore(pod, run.container, reading);
      if (!run.exitCode || !reading.text) return reading;
      return { ...reading, survey: await reader.survey(request, reading.text, await this.#searchFor(run.exitCode)) };
    });
  }

  async #readAgain(saved: Saved, earlier: Promise<Reading>): Promise<Reading> {
    const fresh = await this.#read(saved);
    return fresh.text === undefined ? earlier : fresh;
  }

  #follow(saved: Saved): Promise<Reading> {
    const { pod } = this;
    const { reader } = this.tools;
    return this.#take(saved, this.#stopFollowing.signal, async (request) => {
      const followed = await reader.follow({ ...request, pod }, saved.ended.signal);
      // With too many logs followed already, what it has said so far is better than nothing.
      return followed ?? { ...(await reader.read(request)), missing: "It was read before the container had stopped." };
    });
  }

  /** A log is read only once the whole pod is at hand, for without the pod's secrets it could not be redacted. */
  async #take(saved: Saved, signal: AbortSignal, read: (request: ReadRequest) => Promise<Reading>): Promise<Reading> {
    try {
      if (!(await this.#fetchWhole()) || this.tools.isReplaced(this.pod)) return { missing: POD_GONE };
    } catch (error) {
      return { missing: describeLoss(error) };
    }
    const capacity = this.tools.memory.held < MEMORY_ALLOWANCE ? FULL_TAIL : SHORT_TAIL;
    this.#hold(saved, capacity);
    const reading = await read({ pod: this.pod, run: saved.run, capacity, signal });
    this.#hold(saved, reading.text?.length ?? 0);
    return reading;
  }

  async #logsOf(container: string, init: true | undefined): Promise<RecordedLog[]> {
    const runs = this.#runsOf(container);
    if (runs.length === 0) return [{ container, init, missing: whyNoRun(this.pod, container) }];
    return Promise.all(
      runs.map(async (saved, at) => {
        const { text, truncated, missing, survey } = await this.#bestReading(saved);
        const { exitCode } = saved.run;
        const previous = at < runs.length - 1 || undefined;
        const log = {
          container,
          init,
          previous,
          exitCode,
          text,
          truncated: truncated || undefined,
          head: survey?.head,
        };
        return { ...log, missing: missing ?? (text === "" && exitCode ? EMPTY_LOG : undefined) };
      }),
    );
  }

  async #bestReading(saved: Saved): Promise<Reading> {
    if (!this.tools.storeLogs) return { missing: "The controller is set to store no logs." };
    if (saved.reading) return saved.reading;
    const followed = await saved.following;
    if (followed?.text && !followed.missing) return followed;
    const fresh = await this.#read(saved);
    return followed?.text && !fresh.text ? followed : fresh;
  }
}

/** A task hands over what its pod would have been, when that was refused or has vanished. */
export function isStandIn(pod: Pod): boolean {
  return pod.metadata?.resourceVersion === undefined;
}

function whyNoRun(pod: Pod, container: string): string {
  if (isStandIn(pod)) return "There was no pod to read it from.";
  if (!pod.spec?.nodeName) return "The pod was never scheduled.";
  return containerStatusOf(pod, container)?.state?.terminated
    ? "The kubelet has no trace of the container: it never started, or it was removed with its log."
    : "The container was never seen to start.";
}
