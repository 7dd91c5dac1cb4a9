import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Diagnosis } from "../api/diagnosis.ts";
import { messageOf } from "../api/errors.ts";
import type { ObjectName, Pod } from "../api/kubernetes.ts";
import { briefOf } from "../api/log-error.ts";
import { type PostMortem, recordedLogOf } from "../api/postmortem.ts";
import { postMortemNameFor } from "../api/postmortem-name.ts";
import { PODS } from "../api/resources.ts";
import type { RunName, RunResult } from "../api/run.ts";
import { formatTime, parseDuration, SECOND } from "../api/time.ts";
import type {
  EndedAttempt,
  ErrorReport,
  EvidenceKeeper,
  Failure,
  HistoryKeeper,
  TeamRules,
  Watch,
} from "../controller/attempt-feed.ts";
import { type ClusterCache, clusterCache } from "../controller/cluster-cache.ts";
import type { ControllerContext } from "../controller/context.ts";
import { wasStoppedShort } from "../diagnosis/reasons.ts";
import { redactPod } from "../pods/redaction/redact-pod.ts";
import type { Attempt } from "../runs/attempt.ts";
import { isProgramFailure } from "../runs/log-error.ts";
import { Archive, type Placement } from "./budget/archive.ts";
import { EarlierLeaders } from "./budget/earlier-leaders.ts";
import { Ledger, runKeyOf } from "./budget/ledger.ts";
import { SharedBudget } from "./budget/shared-budget.ts";
import { Slots } from "./capture/slots.ts";
import { Watcher } from "./capture/watcher.ts";
import { type PostMortemMetrics, registerMetrics } from "./metrics.ts";
import { amended, composePostMortem, redactLogs } from "./record/compose.ts";
import { fitWithin, tailOf } from "./record/fit.ts";
import { budgetOf, type PostMortemSettings } from "./settings.ts";

type Found = Omit<NonNullable<EndedAttempt["evidence"]>, "record">;

/** No record shows whether an unkept failure was published, so one from longer before this term is taken to have been. */
const LEADERLESS_TIME = 30 * SECOND;
const LOG_END_BYTES = 4096;
/** How long an amendment may hold up its caller. It is finished afterwards all the same. */
const AMENDMENT_PATIENCE = 3 * SECOND;

/** Captures the evidence of failures, stores it within the budget, and removes it when its time is up. */
export class Recorder implements EvidenceKeeper {
  readonly budget: SharedBudget;
  readonly #cluster: ClusterCache;
  readonly #ledger: Ledger;
  readonly #metrics: PostMortemMetrics;
  readonly #archive: Archive;
  readonly #earlier: EarlierLeaders;
  readonly #watcher: Watcher;
  readonly #storeLogs: boolean;
  /** By the pod's UID. */
  readonly #writing = new Map<string | undefined, Promise<unknown>>();
  /** By run. A run can end while the record of an earlier attempt is still being written. */
  readonly #recentResults = new LRUCache<string, { result: RunResult; at: number }>({ max: 1000 });
  /** A second list can show that thousands of pods have vanished. Their logs have gone with them, so they can queue. */
  readonly #unhurried = new Slots({ perNode: 64, total: 64, guaranteed: 0 });
  #termBegan = 0;

  constructor(
    private readonly context: ControllerContext,
    private readonly settings: PostMortemSettings,
    private readonly history: () => HistoryKeeper,
  ) {
    this.#storeLogs = settings.storeLogs ?? true;
    this.#cluster = context.shared(clusterCache);
    this.#ledger = new Ledger({
      now: () => context.clock.now(),
      podExists: (key, uid) => this.#cluster.pods.get(key)?.metadata?.uid === uid,
    });
    this.budget = new SharedBudget(budgetOf(settings), this.#ledger, (namespace) => this.#archive.makeRoom(namespace));
    this.#metrics = registerMetrics(context.metrics, this.#ledger, this.budget.whole);
    this.#archive = new Archive(context, this.#ledger, this.budget, this.#metrics);
    this.#earlier = new EarlierLeaders(context, this.#ledger);
    this.#watcher = new Watcher(context, this.#storeLogs, (pod) => this.#ledger.knows(recordOf(pod)));
    context.onLeading(() => {
      this.#termBegan = context.clock.now();
    });
    context.onStopping(() => this.#finishUp());
  }

  notice(pod: Pod, watch: Watch): void {
    this.#watcher.notice(pod, watch);
  }

  async readError(pod: Pod, diagnosis: Diagnosis, rules: TeamRules): Promise<ErrorReport> {
    const { error, wasRead } = await this.#watcher.findError(pod, diagnosis, rules);
    return { error: error && briefOf(error, this.settings.quoteErrors ?? false), hint: error?.hint, wasRead };
  }

  keep(failure: Failure): Promise<EndedAttempt | undefined> | undefined {
    const { pod, attempt, finishedAt, keep, isSurelyNew } = failure;
    const { name = "", namespace = "", uid = "" } = pod.metadata ?? {};
    const isUnkept = finishedAt + parseDuration(keep) <= this.context.clock.now();
    const isOldNews = isUnkept
      ? !isSurelyNew && finishedAt < this.#termBegan - LEADERLESS_TIME
      : this.#earlier.wasDropped(namespace, formatTime(finishedAt));
    if (isOldNews || this.#ledger.knows(recordOf(pod))) return undefined;
    const writing = this.#write(failure, isUnkept)
      .catch((error: unknown) => this.#warn(pod, messageOf(error)))
      .finally(() => {
        if (!this.#ledger.get(recordOf(pod))) this.#ledger.retire({ ...recordOf(pod), pod: name, podUID: uid });
        this.#watcher.release(pod);
        this.#writing.delete(uid);
        const ended = this.#recentResults.get(runKeyOf(namespace, attempt.run));
        if (ended) this.noteResult(namespace, attempt.run, ended.result, ended.at);
      });
    this.#writing.set(uid, writing);
    return writing;
  }

  noteResult(namespace: string, run: RunName, result: RunResult, at: number): void {
    this.#recentResults.set(runKeyOf(namespace, run), { result, at });
    // Airflow runs a task that is cleared again under the same name, and an earlier success says nothing of that.
    const earlier = this.#ledger.ofRun(namespace, run).filter(({ finishedAt }) => Date.parse(finishedAt) <= at);
    // A pod that was evicted and exited 0 is itself what its Job took for a success. One that was replaced has gone.
    const isTheSuccess = (entry: (typeof earlier)[number]): boolean =>
      wasStoppedShort(entry) && this.#cluster.pods.get({ namespace, name: entry.pod })?.status?.phase === "Succeeded";
    for (const entry of earlier.filter((one) => !one.runResult && !isTheSuccess(one))) {
      void this.#archive.amend(entry, (record) =>
        record.spec.runResult ? record : { ...record, spec: { ...record.spec, runResult: result } },
      );
    }
  }

  async amend(pod: Pod, note: string): Promise<void> {
    const amendment = this.#amend(pod, note).catch((error: unknown) => {
      this.context.log.warn({ ...recordOf(pod), error: messageOf(error) }, "cannot amend a post-mortem");
    });
    await Promise.race([amendment, sleep(AMENDMENT_PATIENCE, undefined, { ref: false })]);
  }

  async #write(failure: Failure, isUnkept: boolean): Promise<EndedAttempt | undefined> {
    const { pod, finishedAt } = failure;
    const identity = { ...recordOf(pod), finishedAt: formatTime(finishedAt) };
    if (!isUnkept && (await this.#earlier.wasFolded(identity, failure.attempt))) return undefined;
    const compose = (): Promise<PostMortem> => this.#compose(failure);
    const record = await (this.#watcher.hasMissed(pod) ? this.#unhurried.run("", compose) : compose());
    const { diagnosis, signature = "", milestones = {} } = record.spec;
    const attempt = { ...failure.attempt, labels: record.metadata?.labels ?? {}, diagnosis, signature, milestones };
    const log = recordedLogOf(record);
    const logEnd = log?.text ? tailOf(log.text, LOG_END_BYTES) : undefined;
    if (this.#storeLogs && log?.exitCode !== undefined && log.text === undefined) this.#metrics.missingLogs.inc();
    const found = { logEnd, logUrl: record.spec.logUrl };
    if (isUnkept) return { attempt: { ...attempt, postMortem: undefined }, evidence: { record: "unkept", ...found } };
    // Not awaited here, so that the record as it was before it was cut to size can be freed.
    return this.#archive.submit(record).then((placement) => this.#account(pod, placement, attempt, found));
  }

  async #compose(failure: Failure): Promise<PostMortem> {
    const { diagnosis } = failure.attempt;
    const capture = this.#watcher.claim(failure.pod, failure.rules);
    const captured = await capture.finish(this.context.clock.now());
    const events = this.#cluster.eventsAbout(failure.pod);
    const error = isProgramFailure(diagnosis) ? (await capture.findError(diagnosis)).error : undefined;
    const logUrlTemplate = this.settings.logUrl;
    const record = composePostMortem({ ...failure, ...captured, pod: capture.pod, events, error, logUrlTemplate });
    // A history hears of a failure only now, with its error, and the record then carries what the history says.
    const { diagnosis: told, signature = "", milestones = {} } = record.spec;
    const attempt = { ...failure.attempt, diagnosis: told, signature, milestones };
    const remembered = { attempt, pod: capture.pod, keep: failure.keepHistory };
    this.history().noteRun(remembered, captured.whole);
    told.history = await this.history().briefOn(remembered);
    return record;
  }

  #account(pod: Pod, placement: Placement, attempt: Attempt, found: Found): EndedAttempt | undefined {
    const { outcome } = placement;
    if (outcome === "known") return undefined;
    if (placement.outcome === "dropped") this.#warn(pod, placement.why);
    this.#metrics.settled.inc({ outcome });
    this.context.log.debug({ ...recordOf(pod), outcome }, "recorded a failure");
    const postMortem = outcome === "stored" ? recordOf(pod).name : undefined;
    return { attempt: { ...attempt, postMortem }, evidence: { record: outcome, ...found } };
  }

  #warn(pod: Pod, why: string): undefined {
    this.context.log.warn({ ...recordOf(pod), why }, "gave up a post-mortem");
    void this.context.events.record(
      { apiVersion: PODS.apiVersion, kind: PODS.kind, metadata: pod.metadata },
      { type: "Warning", reason: "PostMortemDropped", message: `No post-mortem was stored for this pod: ${why}` },
    );
  }

  /** A pod that started after all has a log after all. */
  async #amend(pod: Pod, note: string): Promise<void> {
    await this.#writing.get(pod.metadata?.uid);
    if (!this.#ledger.get(recordOf(pod))) return;
    const now = this.context.clock.now();
    const { whole, logs } = await this.#watcher.claim(pod).finish(now);
    this.#watcher.release(pod);
    const fresh = whole ? redactLogs(logs, redactPod(whole).redact) : [];
    await this.#archive.amend(recordOf(pod), (record, limit) =>
      fitWithin(amended(record, { time: formatTime(now), text: note }, fresh), limit),
    );
  }

  /** The next leader could not capture a pod that has gone by then. */
  async #finishUp(): Promise<void> {
    this.#watcher.hurry();
    if (this.context.isLeading()) await this.#archive.drain(Promise.all(this.#writing.values()));
  }
}

function recordOf(pod: Pod): ObjectName & { namespace: string } {
  return { namespace: pod.metadata?.namespace ?? "", name: postMortemNameFor(pod) };
}
