/** What is known of one attempt beyond its diagnosis: whether it ran, why it waited, and how much memory it had. */
import type { Container, Event, KubeObject, Pod } from "../api/kubernetes.ts";
import { statusesOf } from "../api/pod.ts";
import type { PostMortem } from "../api/postmortem.ts";
import { PODS } from "../api/resources.ts";
import type { Milestones } from "../api/run.ts";
import type { WardenTask } from "../api/task.ts";
import { parseTime } from "../api/time.ts";
import { clip } from "../api/wording.ts";
import { hasRun, isStartError } from "../pods/containers.ts";
import { eventsOf } from "../pods/events.ts";
import { mainContainerOf } from "../pods/state.ts";
import type { Attempt } from "../runs/attempt.ts";
import { milestonesOfRecord } from "../runs/stored.ts";
import { buildPod } from "../tasks/build-pod.ts";
import type { KnownHistory } from "./history.ts";
import { type ContainerLog, logsOfPod, logsOfRecord } from "./log-sources.ts";
import type { Snapshot } from "./snapshot.ts";

/** An attempt, with whatever is left of it. */
export interface Remains {
  attempt: Attempt;
  pod?: Pod | undefined;
  record?: PostMortem | undefined;
  /** Whole, if the attempt is a task's. */
  task?: WardenTask | undefined;
}

/** One reason why an attempt did not start. */
export interface Wait {
  from: number;
  reason: string;
  message: string;
}

const LONGEST_MESSAGE = 400;
const MOST_WAITS = 5;

export function logsOf({ attempt, pod, record }: Remains): ContainerLog[] {
  if (pod) return logsOfPod(pod, attempt.diagnosis.container, attempt.postMortem);
  return record ? logsOfRecord(record) : [];
}

/** Whether any of its containers ever ran, init containers included. */
export function didRun(remains: Remains): boolean {
  const { attempt, pod, task } = remains;
  if (pod) return statusesOf(pod).some(hasRun);
  const entry = task?.status?.attempts?.find(({ podUID }) => podUID === attempt.podUID);
  // With nothing to go by, it is not said to have never started.
  if (!entry && !remains.record) return true;
  return attempt.milestones.started !== undefined || logsOf(remains).length > 0 || entry?.outcome === "Failed";
}

/** Whether a copy of its pod could start. A copy runs a command of its own, so a bad command is no obstacle. */
export function canBeCopied(remains: Remains): boolean {
  const { pod, record } = remains;
  const hasBadCommand = statusesOf(pod ?? {}).some(({ state, lastState }) =>
    isStartError((state?.terminated ? state : lastState)?.terminated),
  );
  return (pod ?? record?.spec.pod.spec) !== undefined && (didRun(remains) || hasBadCommand);
}

export function milestonesOf({ attempt, record }: Remains): Milestones {
  const known = Object.entries(attempt.milestones).filter(([, value]) => value);
  return { ...(record && milestonesOfRecord(record.spec)), ...Object.fromEntries(known) };
}

/** The container to blame, or else the main one, as the attempt had it. */
export function containerOf({ attempt, pod, record, task }: Remains): Container | undefined {
  const attempts = task?.status?.attempts ?? [];
  const at = attempts.findIndex(({ podUID }) => podUID === attempt.podUID);
  const earlier = attempts.slice(0, Math.max(0, at));
  const spec = pod?.spec ?? record?.spec.pod.spec ?? (task && buildPod(task, earlier).spec);
  const main = task?.spec.mainContainer ?? record?.spec.pod.mainContainer ?? mainContainerOf(pod ?? { spec });
  const name = attempt.diagnosis.container ?? main;
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].find((container) => container.name === name);
}

/** Oldest first: from its workload's history if that recorded the wait, and else from its Warnings and its diagnosis. */
export function waitsOf(remains: Remains, snapshot: Snapshot, histories: readonly KnownHistory[]): Wait[] {
  const { attempt, pod, record } = remains;
  const { created, started, ended } = milestonesOf(remains);
  const phases = histories
    .flatMap(({ namespace, history }) => (namespace === attempt.namespace ? history.waits : []))
    .find(({ podUID }) => podUID === attempt.podUID)?.phases;
  const recorded = (phases ?? []).flatMap(({ outlook, since, reason, cause, message = "" }) =>
    outlook === "healthy" ? [] : { from: Date.parse(since), reason, message: cause ?? message },
  );
  const { outlook, since, reason, message } = attempt.diagnosis;
  const own = outlook !== "healthy" && !didRun(remains) ? [{ from: Date.parse(since), reason, message }] : [];
  if (recorded.length + own.length > 0) return distinct([...recorded, ...own]);

  const metadata = pod?.metadata ?? { namespace: attempt.namespace, name: attempt.pod, uid: attempt.podUID };
  const live = eventsOf(snapshot, PODS.kind, metadata).filter(({ warning }) => warning);
  const kept = (record?.spec.events ?? []).filter(({ type }) => type === "Warning");
  const warnings = [
    ...live.map(({ first, reason, message }) => ({ from: first, reason, message })),
    ...kept.map(({ time, reason, message }) => ({ from: Date.parse(time), reason, message })),
  ];
  const [from, to] = [parseTime(created) ?? 0, parseTime(started ?? ended) ?? Infinity];
  return distinct(warnings.filter((wait) => wait.from >= from && wait.from < to).sort((a, b) => a.from - b.from));
}

/** Why a run's object had no pod between two times, as its Warnings say. A task's are our own, which diagnosis leaves out. */
export function waitsBeforePod({ metadata }: KubeObject, { events = [] }: Snapshot, from: number, to: number): Wait[] {
  const waitOf = ({ firstTimestamp, eventTime, reason = "", message = "" }: Event): Wait => ({
    from: parseTime(firstTimestamp ?? eventTime) ?? 0,
    reason,
    message,
  });
  const own = events.filter(({ type, involvedObject }) => type === "Warning" && involvedObject.uid === metadata?.uid);
  return distinct(own.map(waitOf).filter((wait) => wait.from >= from && wait.from < to));
}

/** Each reason once, from when it was first given and in its latest words. */
function distinct(waits: readonly Wait[]): Wait[] {
  const byReason = new Map<string, Wait>();
  for (const { from, reason, message } of waits) {
    byReason.set(reason, { from: byReason.get(reason)?.from ?? from, reason, message: clip(message, LONGEST_MESSAGE) });
  }
  return [...byReason.values()].slice(-MOST_WAITS);
}
