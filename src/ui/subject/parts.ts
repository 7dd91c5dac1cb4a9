/** What the pages of runs, pods and post-mortems are made of. */
import { type Diagnosis, type Subject, subjectOf } from "../../api/diagnosis.ts";
import type { KubeObject } from "../../api/kubernetes.ts";
import { POST_MORTEMS } from "../../api/postmortem.ts";
import { TASKS } from "../../api/resources.ts";
import { canBeCopied, didRun, logsOf, type Remains } from "../../queries/attempt-details.ts";
import type { KnownHistory } from "../../queries/history.ts";
import type { View } from "../../queries/live-world.ts";
import type { Run } from "../../runs/run.ts";
import type { LogChoice, SubjectPage } from "../views.ts";

/** What is known around a subject. */
export interface Setting extends View {
  histories: readonly KnownHistory[];
}

type Optional = "related" | "lanes" | "logs" | "missingLogs" | "logUrl" | "caption" | "workload";

/** What differs by kind. */
export interface Parts extends Partial<Pick<SubjectPage, Optional>> {
  diagnosis: Diagnosis;
  /** The run that the subject is, or is a part of. */
  run?: Run | undefined;
  facts: Record<string, string | number | null | undefined>;
  /** Their arguments alone. One that would not work is false. */
  commands: Record<string, string[] | false>;
}

export function liveSubject(object: KubeObject): Subject {
  return subjectOf(object.kind ?? "", object);
}

export function recordSubject(namespace: string, name: string): Subject {
  return { kind: POST_MORTEMS.kind, namespace, name };
}

export function runOf(podUID: string | undefined, runs: readonly Run[]): Run | undefined {
  return runs.find(({ attempts }) => attempts.some((attempt) => attempt.podUID === podUID));
}

/** What a container that never ran is said to have exited with is made up. */
export function exitOf(remains: Remains | undefined, { container, exitCode }: Diagnosis): Parts["facts"] {
  return { Container: container, "Exit code": remains && !didRun(remains) ? undefined : exitCode };
}

export function logChoicesOf(remains: Remains, prefix = "", caption?: string): LogChoice[] {
  const { attempt, record } = remains;
  const { container, error = record?.spec.diagnosis.error } = attempt.diagnosis;
  // The log to blame comes first.
  return logsOf(remains).map((source, at) => ({
    label: `${prefix}${source.container}${source.previous ? " (previous run)" : ""}`,
    source,
    caption,
    error: error && at === 0 && source.container === container ? { text: error.text, line: error.line } : undefined,
  }));
}

/** Undefined if it has a log. `name` begins the sentence. */
export function whyNoLog(remains: Remains, name: string): string | undefined {
  const { isOver, diagnosis } = remains.attempt;
  if (logsOf(remains).length > 0) return undefined;
  if (!didRun(remains)) {
    return isOver
      ? `${name} was never seen to start, so it has no log.`
      : `${name} has not started, so it has no log yet.`;
  }
  return diagnosis.reason === "Succeeded"
    ? `${name} succeeded, and its log went with its pod.`
    : `${name} has no log left: its pod has gone, and no post-mortem kept it.`;
}

/** `subject` always has its kind, since a task and a pod may share a name. */
export function debugOf(subject: string, remains: Remains | undefined): string[] | false {
  return remains !== undefined && canBeCopied(remains) && ["debug", subject];
}

export function logsCommandOf(subject: string, remains: Remains | undefined): string[] | false {
  const hasLog = remains?.pod
    ? logsOf(remains).length > 0
    : remains?.record?.spec.logs.some(({ text }) => text !== undefined);
  return hasLog === true && ["logs", subject];
}

export function rerunOf(run: Run | undefined): string[] | false {
  return run?.subject.kind === TASKS.kind && !run.isGone && run.result !== undefined && ["rerun", run.name.name];
}
