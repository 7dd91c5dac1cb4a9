/** Tekton deletes the pod of a run that it ends, and says why only on the TaskRun. */
import type { Clue } from "../../../api/diagnosis.ts";
import { MINUTE, parseTime } from "../../../api/time.ts";
import { clip, quote } from "../../../api/wording.ts";
import { eventClues, latest } from "../../../pods/events.ts";
import { workloadNamed } from "../../../pods/lookup.ts";
import { relatedEvents } from "../../../pods/related-events.ts";
import { conditionOf } from "../../../pods/state.ts";
import { type Finding, fatal } from "../../finding.ts";
import { conditionClues, type PodFacts } from "../../pod-facts.ts";

/** How far apart Tekton's verdict and the deletion that it caused can seem. */
const DELETION_LAG = 2 * MINUTE;

interface TaskRunFailure {
  message: string;
  at: number;
  evidence: Clue[];
}

/** How Tekton failed the try that this pod is for, from the TaskRun or from its Events. */
export function taskRunFailureOf({ pod, around, namespace }: PodFacts): TaskRunFailure | undefined {
  const name = pod.metadata?.labels?.["tekton.dev/taskRun"];
  if (!name) return undefined;
  // An earlier try can fail in the very second in which the next one's pod is made.
  const created = parseTime(pod.metadata?.creationTimestamp) ?? 0;
  const condition = conditionOf(workloadNamed(around, "TaskRun", namespace, name) ?? {}, "Succeeded");
  const at = parseTime(condition?.lastTransitionTime) ?? 0;
  if (condition?.status === "False" && at > created) {
    return { message: clip(condition.message), at, evidence: conditionClues(condition) };
  }
  const events = relatedEvents(around, pod, "TaskRun").filter(({ last }) => last > created);
  const event = latest(events, "Failed") ?? latest(events, "ToBeRetried");
  return event && { message: event.message, at: event.last, evidence: eventClues(event) };
}

/** Undefined unless the words are those of a time-out or a cancellation. A pipeline that times out cancels its runs. */
export function readTektonEnding(message: string): Finding | undefined {
  const said = `Tekton stopped the run: ${quote(message)}`;
  if (/failed to finish within|has timed out/.test(message)) {
    const owner = message.includes("PipelineRun") ? "PipelineRun" : "TaskRun";
    return fatal("DeadlineExceeded", { message: said, hint: `Raise the ${owner}'s timeout, or make the work faster.` });
  }
  return /was cancelled/.test(message) ? fatal("Cancelled", { message: said }) : undefined;
}

export function deletedByTekton(facts: PodFacts, deletedAt: number): Finding | undefined {
  const verdict = taskRunFailureOf(facts);
  const ending =
    verdict && Math.abs(verdict.at - deletedAt) <= DELETION_LAG ? readTektonEnding(verdict.message) : undefined;
  // A pod that timed out with no node was waiting for one, and that wait says more.
  const isWait = ending?.reason === "DeadlineExceeded" && !facts.pod.spec?.nodeName;
  return ending && !isWait ? { ...ending, evidence: verdict?.evidence ?? [] } : undefined;
}
