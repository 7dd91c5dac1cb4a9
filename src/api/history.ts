/** What is remembered of a workload's runs and waits. The fields are described in schemas/history.ts. */
import type { Diagnosis } from "./diagnosis.ts";
import type { KubeObject } from "./kubernetes.ts";
import { API_VERSION } from "./names.ts";
import { defineResource } from "./resources.ts";
import type { RunResult } from "./run.ts";

export interface WorkloadHistory extends KubeObject {
  spec: History;
}

export const HISTORIES = defineResource<WorkloadHistory>(API_VERSION, "WorkloadHistory", {
  plural: "workloadhistories",
});

export const MAX_HISTORY_BYTES = 32 * 1024;
/** A controller leaves a history of a higher format alone. */
export const HISTORY_FORMAT = 1;
export const DEFAULT_KEEP_HISTORY = "30d";
/** Stands for the workload in the history that a namespace's one-off runs share. */
export const NO_WORKLOAD = "(none)";

export interface History {
  format: number;
  workload: string;
  owner: string;
  since: string;
  expiresAt?: string | undefined;
  days: DayCount[];
  /** Oldest first. */
  runs: RunLine[];
  earlier?: EarlierRuns | undefined;
  lastSuccess?: Example | undefined;
  lastFailure?: Example | undefined;
  /** The parts of the spec that differed between the last two successes, and between the two before those. */
  varying?: string[] | undefined;
  lastVaried?: string[] | undefined;
  /** Oldest first. */
  waits: RecordedWait[];
  /** Waits that began before this may have been dropped for lack of room. */
  waitsSince?: string | undefined;
}

export interface DayCount {
  /** In UTC. */
  day: string;
  succeeded: number;
  failed: number;
}

export interface RunLine {
  id: string;
  /** As `Job/export-29470020`. */
  run: string;
  /** Only where runs share a history: what the run would be called as a workload. */
  workload?: string | undefined;
  result: RunResult;
  finishedAt: string;
  seconds?: number | undefined;
  /** A short hash for each attempt, by which none is counted twice. */
  attempts: string[];
  /** Equal for neighbouring runs of the same spec. Absent when the spec is not known. */
  revision?: number | undefined;
  node?: string | undefined;
  kubelet?: string | undefined;
  reason?: string | undefined;
  exitCode?: number | undefined;
  signature?: string | undefined;
  error?: { kind: string; text: string } | undefined;
}

/** What is left of the runs whose lines have had to go. */
interface EarlierRuns {
  through: string;
  /** How the last of them ended, how many in a row ended so, and when the first of those did. */
  streak: { result: string; count: number; since: string };
  signatures: string[];
}

/** What a pod ran, part by part, such as `image` or `env BUCKET`. Secret-looking values are redacted. */
export type SpecSummary = Record<string, string>;

interface Example {
  id: string;
  finishedAt: string;
  revision: number;
  spec: SpecSummary;
}

/** What a pod's own status adds to the clocks of its wait. Times are in milliseconds. */
export interface Standing {
  /** How far its node's clock is known to be behind. */
  lag: number;
  /** When `pendingTimeout` counts from, with the init containers' time left out. Absent if the pod does not show it. */
  countedFrom?: number | undefined;
  /** When the last init container let the pod go on, by the node's clock. */
  initEndedAt?: number | undefined;
  isAtSidecar?: boolean | undefined;
  isRetryingInit?: boolean | undefined;
}

/** As much of a diagnosis as decides when a wait is given up. */
export type WaitCause = Pick<
  Diagnosis,
  "reason" | "outlook" | "since" | "cause" | "kubernetesReason" | "provisionalUntil" | "underWay" | "refines"
> & { container?: string | null | undefined; message?: string | undefined };

/** A stretch of a wait in which nothing changed that could give it up. It lasts until the next. */
export interface WaitPhase extends WaitCause {
  from: string;
  standing: Standing;
  /** No policy could have given the pod up meanwhile, as when one of its containers may have been running. */
  isSpared?: boolean | undefined;
  /** Until when its registry was suspect, so that only `pendingTimeout` applied. */
  pausedUntil?: string | undefined;
}

export type WaitEnding = "Started" | "GivenUp" | "Deleted" | "Failed";

export interface RecordedWait {
  pod: string;
  podUID: string;
  /** The id of its run's line. */
  runId: string;
  /** What a policy selects it by. */
  labels: Record<string, string>;
  controller?: { apiVersion: string; kind: string } | undefined;
  jobController?: { apiVersion: string; kind: string } | undefined;
  phases: WaitPhase[];
  /** Absent while it goes on. */
  ended?: { how: WaitEnding; at: string } | undefined;
}

export interface Change {
  /** Such as `image`, `env BUCKET` or `node`. */
  what: string;
  /** Null for something that was not there. */
  from: string | null;
  to: string | null;
}

/** How a workload stands. `explain`, post-mortems and notifications all carry this. */
export interface HistoryBrief {
  workload: string;
  /** Absent for a workload that is doing well. */
  pattern?: "New" | "Repeating" | "Flaky" | undefined;
  /** The pattern with its numbers, as a sentence. */
  summary: string;
  succeeded: number;
  failed: number;
  failedInARow: number;
  lastSuccess?: string | undefined;
  /** Since the last success. */
  changes: Change[];
  /** False when there was nothing to compare, so that no changes does not mean that nothing changed. */
  wasCompared: boolean;
  /** The parts whose values look secret, and so are not compared. */
  notCompared?: string[] | undefined;
}
