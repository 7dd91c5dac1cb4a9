import type { HistoryBrief } from "../api/history.ts";
import { briefOf, type ErrorBrief } from "../api/log-error.ts";
import { TASK_LABEL } from "../api/names.ts";
import type { EndedAttempt } from "../controller/attempt-feed.ts";
import type { StandingProblem } from "../controller/problem-feed.ts";
import { redactPod } from "../pods/redaction/redact-pod.ts";
import type { Attempt } from "../runs/attempt.ts";

/** What `--notify-on` can name. */
export const OCCASIONS = ["failure", "stuck", "missed", "recovered"] as const;
export type Occasion = (typeof OCCASIONS)[number];

/** The JSON format, as it is sent. Fields are added to it, but never changed or removed. */
export interface Notification {
  /** `Repeats` stands for `count` failures that were held back, and describes the latest of them. */
  type: "Failure" | "Repeats" | "Stuck" | "Missed" | "Recovered";
  count: number;
  /** Where one message stands for several workloads, some of those that it does not describe. */
  others: string[];
  cluster: string | null;
  namespace: string;
  workload: string | null;
  subject: { kind: string; name: string };
  /** Empty when the subject is not a pod. */
  pod: string;
  task: string | null;
  owner: string;
  labels: Record<string, string>;
  reason: string;
  outlook: string;
  container: string | null;
  exitCode: number | null;
  message: string;
  hint: string;
  /** It has `text` and `where` only under `--quote-errors`. */
  error: ErrorBrief | null;
  /** Null for a run that belongs to no workload, and where no history is kept. */
  history: HistoryBrief | null;
  /** Null where only its owner knows, and for anything but a failure. */
  willRetry: boolean | null;
  since: string;
  /** Empty for what is stuck or was missed. */
  finishedAt: string;
  /** Null when the failure has no record of its own. */
  postMortem: string | null;
  log: string | null;
  logUrl: string | null;
}

export interface Contents {
  clusterName?: string | undefined;
  logLines: number;
  quoteErrors?: boolean | undefined;
  /** The keys of the labels that tell teams apart. */
  labels?: readonly string[] | undefined;
}

export function notificationOf(
  failure: Attempt,
  { logEnd, logUrl, willRetry }: Partial<NonNullable<EndedAttempt["evidence"] & EndedAttempt["failure"]>>,
  contents: Contents,
): Notification {
  const { logLines } = contents;
  return {
    ...describe("Failure", failure, contents),
    namespace: failure.namespace,
    pod: failure.pod ?? "",
    willRetry: willRetry ?? null,
    finishedAt: failure.milestones.ended ?? "",
    postMortem: failure.postMortem ?? null,
    log: logEnd && logLines > 0 ? logEnd.trimEnd().split("\n").slice(-logLines).join("\n") : null,
    logUrl: logUrl ?? null,
  };
}

export function notificationOfProblem(problem: StandingProblem, contents: Contents): Notification {
  // A failure's labels come from its record, and so are redacted already.
  const { labels } = redactPod({ metadata: { labels: problem.labels } });
  return describe(problem.kind === "missed" ? "Missed" : "Stuck", { ...problem, labels }, contents);
}

/** It keeps the subject and the reason of the last trouble, so that a receiver can tell what has ended. */
export function recoveryFrom(trouble: Notification, at: string): Notification {
  const message = `It has recovered from ${trouble.reason}.`;
  const words = { outlook: "healthy", container: null, exitCode: null, message, hint: "", error: null, history: null };
  return { ...trouble, ...words, ...NO_ENDING, type: "Recovered", finishedAt: at };
}

const NO_ENDING = { willRetry: null, finishedAt: "", postMortem: null, log: null, logUrl: null };

function describe(
  type: Notification["type"],
  { workload, owner, labels, diagnosis }: Omit<StandingProblem, "kind">,
  { clusterName, quoteErrors = false }: Contents,
): Notification {
  const { subject, reason, outlook, container, exitCode, message, hint, error, history, since } = diagnosis;
  return {
    type,
    count: 1,
    others: [],
    cluster: clusterName || null,
    namespace: subject.namespace,
    workload: workload ?? null,
    subject: { kind: subject.kind, name: subject.name },
    pod: subject.kind === "Pod" ? subject.name : "",
    task: labels[TASK_LABEL] ?? null,
    owner,
    labels,
    reason,
    outlook,
    container,
    exitCode,
    message,
    hint,
    error: error ? briefOf(error, quoteErrors) : null,
    history: history ?? null,
    since,
    ...NO_ENDING,
  };
}
