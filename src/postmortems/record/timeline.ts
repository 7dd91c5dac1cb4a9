import type { Diagnosis } from "../../api/diagnosis.ts";
import type { ContainerStatus, Pod } from "../../api/kubernetes.ts";
import { statusesOf } from "../../api/pod.ts";
import type { RecordedEvent, TimelineEntry } from "../../api/postmortem.ts";
import { formatTime, parseTime } from "../../api/time.ts";
import { deletionBegan, trueCondition } from "../../pods/state.ts";

type ContainerState = NonNullable<ContainerStatus["state"]>;
type Moment = [time: number | undefined, text: string];

/** The pod's life from its own timestamps, with its warnings and the verdict in their places. */
export function timelineOf(
  pod: Pod,
  events: readonly RecordedEvent[],
  diagnosis: Diagnosis,
  finishedAt: number,
): TimelineEntry[] {
  const { metadata = {}, spec } = pod;
  const disruption = trueCondition(pod, "DisruptionTarget");
  const moments: Moment[] = [
    [parseTime(metadata.creationTimestamp), "The pod was created."],
    [parseTime(trueCondition(pod, "PodScheduled")?.lastTransitionTime), `It was scheduled to ${spec?.nodeName}.`],
    ...statusesOf(pod).flatMap(({ name, state, lastState }) => [lastState, state].map((it) => startOf(name, it))),
    ...events
      .filter(({ type }) => type === "Warning")
      .map(
        ({ time, reason, count }): Moment => [
          parseTime(time),
          `Warning ${reason}${count > 1 ? `, ${count} times` : ""}.`,
        ],
      ),
    [parseTime(disruption?.lastTransitionTime), `A disruption was announced (${disruption?.reason}).`],
    [parseTime(deletionBegan(pod)), "The pod was deleted."],
    ...statusesOf(pod).flatMap(({ name, state, lastState }) => [lastState, state].map((it) => endOf(name, it))),
    [finishedAt, `It failed with ${diagnosis.reason}.`],
  ];
  return moments
    .flatMap(([time, text]) => (time === undefined ? [] : { time: formatTime(time), text }))
    .sort((a, b) => a.time.localeCompare(b.time));
}

function startOf(container: string, state: ContainerState | undefined): Moment {
  return [parseTime((state?.running ?? state?.terminated)?.startedAt), `Container ${container} started.`];
}

function endOf(container: string, state: ContainerState | undefined): Moment {
  const { finishedAt, exitCode, reason } = state?.terminated ?? {};
  return [parseTime(finishedAt), `Container ${container} exited with code ${exitCode}${reason ? ` (${reason})` : ""}.`];
}
