/** Follows a Job, a pod or any other owner to its end. It changes nothing. */
import type { Diagnosis } from "../../api/diagnosis.ts";
import type { KubeObject, Pod } from "../../api/kubernetes.ts";
import { checkContainer } from "../../api/pod.ts";
import { CRON_JOBS, PODS } from "../../api/resources.ts";
import type { RunResult } from "../../api/run.ts";
import { SECOND } from "../../api/time.ts";
import { Alarm } from "../../kube/alarm.ts";
import type { KubeClient } from "../../kube/client.ts";
import { isTransient } from "../../kube/errors.ts";
import { jobOf } from "../../pods/lookup.ts";
import { isFinished } from "../../pods/state.ts";
import { notice } from "../../queries/log.ts";
import type { LogOptions } from "../types.ts";
import { deletedResult, ownResultOf, reportsNothing } from "./endings.ts";
import { Judge, type Standing } from "./judge.ts";
import { LogQueue } from "./log-queue.ts";
import type { NamespaceWatch, Watcher } from "./namespace-watch.ts";
import { WatchedSubject } from "./subject.ts";
import type { ObjectTarget } from "./targets.ts";
import type { WaitEvent, WaitResult } from "./types.ts";

export interface ObjectOptions {
  signal?: AbortSignal | undefined;
  log: LogOptions | false;
}

/** A pod and its Events change together, and should be judged together. */
const SETTLE = 200;
const RETRY_READ_AFTER = 2 * SECOND;
/** How long an owner that reports nothing gets to make another pod. */
const PATIENCE_FOR_PODS = 10 * SECOND;
/** How long a log may say nothing once the result is in. Its node may be lost, or its pod may be left running. */
const PATIENCE_FOR_LOG = 10 * SECOND;

export class ObjectFollower implements Watcher {
  readonly #alarm = new Alarm();
  readonly #subject: WatchedSubject;
  readonly #judge: Judge;
  readonly #logs: LogQueue;
  /** These go before any log that is still being read. */
  readonly #news: WaitEvent[] = [];
  readonly #failuresTold = new Set<string | undefined>();
  #statusTold = "";
  #lookAt = 0;
  #podsEndedAt: number | undefined;

  constructor(
    private readonly client: KubeClient,
    private readonly watch: NamespaceWatch,
    private readonly target: ObjectTarget,
    private readonly options: ObjectOptions,
  ) {
    this.#subject = new WatchedSubject(target);
    this.#judge = new Judge(client, this.#subject);
    this.#logs = new LogQueue(client, options.log, this.#alarm.ring);
  }

  onChange(current: KubeObject | undefined, previous: KubeObject | undefined): void {
    this.#subject.hear(current, previous);
    this.#lookBy(this.client.now() + SETTLE);
  }

  onOutage(message: string): void {
    this.#news.push(notice("Disconnected", message));
    this.#alarm.ring();
  }

  async *events(): AsyncGenerator<WaitEvent> {
    try {
      yield* this.#follow();
    } finally {
      this.watch.leave(this);
      this.#logs.stop();
    }
  }

  async *#follow(): AsyncGenerator<WaitEvent> {
    const { client, target } = this;
    const { signal } = this.options;
    await this.watch.join(this);
    this.#subject.begin(this.watch.current(), client.namespace);
    if (!this.#subject.object) {
      const what = target.resource === CRON_JOBS ? "Job of CronJob" : target.resource.kind;
      yield notice("AwaitingNext", `Waiting for the next ${what} ${target.name} to be created.`);
    }
    let result: WaitResult | undefined;
    let quietSince = 0;
    for (;;) {
      signal?.throwIfAborted();
      if (!result && client.now() >= this.#lookAt) {
        result = await this.#lookPatiently();
        quietSince = client.now();
      }
      yield* this.#news.splice(0);
      const event = this.#logs.take();
      if (event) {
        yield event;
        quietSince = client.now();
      } else if (result && this.#logs.isEmpty) break;
      else if (result && client.now() >= quietSince + PATIENCE_FOR_LOG) {
        yield notice("LogGap", "A pod has not been seen to stop, so the log may lack its end.");
        break;
      } else await this.#alarm.sleep((result ? quietSince + PATIENCE_FOR_LOG : this.#lookAt) - client.now(), signal);
    }
    yield { type: "finished", ...result };
  }

  #lookBy(time: number): void {
    if (time >= this.#lookAt) return;
    this.#lookAt = time;
    this.#alarm.ring();
  }

  /** An outage must not end a wait. */
  async #lookPatiently(): Promise<WaitResult | undefined> {
    this.#lookAt = Infinity;
    try {
      return await this.#look();
    } catch (error) {
      if (!isTransient(error)) throw error;
      this.#lookBy(this.client.now() + RETRY_READ_AFTER);
      return undefined;
    }
  }

  async #look(): Promise<WaitResult | undefined> {
    const { object, isGone, wasInterrupted } = this.#subject;
    if (!object) return undefined;
    const standing = this.#judge.standingIn(this.watch.current(), object);
    const ending = ownResultOf(object) ?? this.#resultByPods(standing);
    if (ending) {
      const { result, ...last } = await this.#judge.conclude(standing, ending, this.options.log !== false);
      for (const { object: pod } of last.pods) this.#queueLogs(pod as Pod, last);
      return wasInterrupted && result.succeeded ? deletedResult(object, this.client.now()) : result;
    }
    if (isGone) return deletedResult(object, this.client.now());

    this.#tell(standing);
    await this.#judge.noteErrors(standing);
    const verdict = await this.#judge.neverStarts(standing);
    if (typeof verdict === "number") return void this.#lookBy(Math.min(verdict, standing.changesAt));
    const left = `The ${object.kind} is left as it is, and may still start if the cause is mended.`;
    this.#logs.addNotice(notice("LeftAsItIs", left));
    return verdict;
  }

  #resultByPods({ own, pods }: Standing): RunResult | undefined {
    const now = this.client.now();
    const haveEnded = pods.length > 0 && pods.every(({ object }) => isFinished(object as Pod));
    this.#podsEndedAt = haveEnded && reportsNothing(own.object) ? (this.#podsEndedAt ?? now) : undefined;
    if (this.#podsEndedAt === undefined) return undefined;
    if (now < this.#podsEndedAt + PATIENCE_FOR_PODS) return void this.#lookBy(this.#podsEndedAt + PATIENCE_FOR_PODS);
    this.#news.push(notice("JudgedByPods", `The ${own.object.kind} reports no result, so its pods decide.`));
    return own.diagnosis.reason === "Succeeded" ? "Succeeded" : "Failed";
  }

  #tell(standing: Standing): void {
    const { own, pods } = standing;
    for (const { object, diagnosis } of pods) {
      const { uid, name } = object.metadata ?? {};
      this.#queueLogs(object as Pod, standing);
      const hasFailed = (object as Pod).status?.phase === "Failed" && own.object.kind !== PODS.kind;
      if (!hasFailed || this.#failuresTold.has(uid)) continue;
      this.#failuresTold.add(uid);
      this.#logs.addNotice(notice("AttemptFailed", `Pod ${name} failed (${diagnosis.reason}): ${diagnosis.message}`));
    }
    const { diagnosis } = own;
    // A pod's end is no wait, and is told as a failed attempt or as the result.
    const hasExited = diagnosis.outlook === "fatal" && diagnosis.exitCode !== null && diagnosis.reason !== "CrashLoop";
    if (hasExited || diagnosis.outlook === "retryable") return;
    const gist = gistOf(diagnosis);
    if (gist !== this.#statusTold) this.#news.push({ type: "status", diagnosis });
    this.#statusTold = gist;
  }

  #queueLogs(pod: Pod, { snapshot }: Standing): void {
    const { container } = this.options.log || {};
    if (container !== undefined) checkContainer(pod.spec, container);
    this.#logs.addRunsOf(pod, jobOf(pod, snapshot));
  }
}

/** Ages and free capacity in a message change all the time, and are no news. */
function gistOf({ reason, outlook, message }: Diagnosis): string {
  return outlook === "healthy" ? reason : `${reason} ${outlook} ${message.replace(/\d[\d.hms]*/g, "")}`;
}
