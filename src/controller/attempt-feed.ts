/** Tasks and supervision publish each attempt that ends here. Storage, metrics and notifications subscribe. */

import type { Diagnosis } from "../api/diagnosis.ts";
import type { History, HistoryBrief, RecordedWait } from "../api/history.ts";
import type { Pod } from "../api/kubernetes.ts";
import type { ErrorBrief, ErrorRule } from "../api/log-error.ts";
import type { RunName, RunResult } from "../api/run.ts";
import type { Attempt } from "../runs/attempt.ts";
import type { ControllerContext } from "./context.ts";
import { Subscribers } from "./subscribers.ts";

/** The `errors` of a task or a policy. */
export type TeamRules = readonly ErrorRule[] | undefined;

/** What a failed program's log says, as far as that may be told to those who cannot read the log. */
export interface ErrorReport {
  error?: ErrorBrief | undefined;
  hint?: string | undefined;
  /** False when the log could not be read, or not in time. */
  wasRead: boolean;
}

export interface Watch {
  /** Asked only once the pod is in trouble. */
  rulesFor(pod: Pod): TeamRules;
  /** Has the main container's log followed while it runs, so that a rotation cannot lose its end. */
  followsLog?: boolean;
}

export interface Failure {
  attempt: Attempt;
  /** As cached, so trimmed. */
  pod: Pod;
  finishedAt: number;
  /** `keep.postMortem`: a duration, or `forever`. */
  keep: string;
  rules: TeamRules;
  /** `keep.history`. */
  keepHistory?: string | undefined;
  /** Something other than a record shows that no earlier leader has published it. */
  isSurelyNew?: boolean;
  /** Whether another attempt follows. Undefined where only its owner knows. */
  willRetry?: boolean | undefined;
}

export interface EndedAttempt {
  attempt: Attempt;
  /** Set for a failure. Every text here and in its attempt is then redacted. */
  evidence?: {
    /** What became of its post-mortem. `unkept` is what `keep.postMortem` asked for. */
    record: "stored" | "folded" | "dropped" | "unkept";
    /** The end of the blamed container's log, at most 4 KiB. Undefined when there is none, or logs are not stored. */
    logEnd: string | undefined;
    /** Where the team's own log store has the whole log. */
    logUrl?: string | undefined;
  };
  /** Set with `evidence`. */
  failure?: Pick<Failure, "finishedAt" | "keep" | "willRetry">;
}

/** The subscriber that hears of a failure first, since the others pass on what it finds. None of it blocks. */
export interface EvidenceKeeper {
  /**
   * Called on every change of a pod that would deserve a record if it failed. At the first sign of a bad exit or a
   * disruption it saves or follows the logs. For a healthy pod it costs nothing.
   */
  notice(pod: Pod, watch: Watch): void;
  /** For a program's own failure. It never rejects, and takes at most a minute. */
  readError(pod: Pod, diagnosis: Diagnosis, rules: TeamRules): Promise<ErrorReport>;
  /** Both the result and what it resolves to are undefined for a failure that was published before. It never rejects. */
  keep(failure: Failure): Promise<EndedAttempt | undefined> | undefined;
  /** Adds a line to the timeline of the pod's record, such as that it started just as it was given up. */
  amend(pod: Pod, note: string): Promise<void>;
  /** The records of this run's attempts until `at` are no longer those of a problem. */
  noteResult(namespace: string, run: RunName, result: RunResult, at: number): void;
}

export interface Remembered {
  attempt: Attempt;
  /** `keep.history`: a duration, or `forever`. */
  keep?: string | undefined;
  /** As cached, for a pod that may have left the cache. */
  pod?: Pod | undefined;
  /** It ended before this term, or at an unknown time, so it may have been counted. */
  isRecalled?: boolean | undefined;
}

/** Keeps each workload's runs and waits. It is safe to tell it anything twice, and none of it blocks or fails. */
export interface HistoryKeeper {
  /** For an attempt that decides how its run stands. `whole` is its pod untrimmed, if that was read. */
  noteRun(remembered: Remembered, whole?: Pod): void;
  noteWait(remembered: Pick<Remembered, "attempt" | "keep">, wait: RecordedWait): void;
  /** How the workload of a run that has just been noted stands. Undefined if that cannot be had at once. */
  briefOn(remembered: Remembered): Promise<HistoryBrief | undefined>;
  /** A workload's history, with the news that has yet to be written. Unlike the rest, this may make a request and fail. */
  read(namespace: string, workload: string): Promise<History | undefined>;
}

export class AttemptFeed {
  readonly #subscribers: Subscribers<[EndedAttempt]>;
  /** By the pod's UID. */
  readonly #waiting = new Map<string | undefined, () => void>();

  constructor(
    log: ControllerContext["log"],
    readonly keeper: EvidenceKeeper,
    readonly history: HistoryKeeper,
  ) {
    this.#subscribers = new Subscribers("attempts", log);
  }

  subscribe(listener: (ended: EndedAttempt) => void): void {
    this.#subscribers.add(listener);
  }

  /** For an attempt that ended without failing, and so leaves no evidence to keep. */
  publish(attempt: Attempt): void {
    this.#subscribers.tell({ attempt });
  }

  /**
   * Subscribers hear of a failure once, however often this is called, and also across restarts. True when its evidence
   * is safe or has been given up: only then may the pod be removed. Otherwise `onSettled` is called when that is so.
   */
  publishFailure(failure: Failure, onSettled: () => void): boolean {
    const { uid } = failure.pod.metadata ?? {};
    if (!this.#waiting.has(uid)) {
      const keeping = this.keeper.keep(failure);
      if (!keeping) return true;
      const { finishedAt, keep, willRetry } = failure;
      void keeping.then((ended) => {
        if (ended) this.#subscribers.tell({ ...ended, failure: { finishedAt, keep, willRetry } });
        const settled = this.#waiting.get(uid);
        this.#waiting.delete(uid);
        settled?.();
      });
    }
    this.#waiting.set(uid, onSettled);
    return false;
  }

  /** It is safe to repeat. `at` is when the run ended, which matters for one that has no UID and so can be run again. */
  publishResult(namespace: string, run: RunName, result: RunResult | undefined, at = Infinity): void {
    if (result === "Succeeded" || result === "Cancelled") this.keeper.noteResult(namespace, run, result, at);
  }
}
