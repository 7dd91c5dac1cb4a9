import type { Pod } from "../api/kubernetes.ts";
import type { Outcome, TaskAttempt } from "../api/task.ts";
import { mainContainerOf } from "../pods/state.ts";
import { trimPod } from "../pods/trim.ts";
import { terminationMessage } from "../pods/words.ts";
import type { Conclusion } from "./conclusion.ts";
import type { Decision, TaskFacts } from "./facts.ts";
import { mainRunOf } from "./pod-fate.ts";
import { standInPod } from "./stand-in-pod.ts";
import { closedAttempts, conclude } from "./status.ts";

/** Records the current attempt's end. */
export function closeAttempt(
  facts: TaskFacts,
  { attempt, pod, conclusion }: { attempt: TaskAttempt; pod?: Pod; conclusion: Conclusion },
  now: number,
): Decision {
  const { hint, ...ending } = conclusion;
  const deservesRecord = !["Succeeded", "Cancelled", "Replaced"].includes(ending.outcome);
  const subject = (): Pod => pod ?? standInPod(facts.task, closedAttempts(facts.task).length, attempt);
  const postMortem = deservesRecord ? facts.postMortemName?.(subject()) : undefined;
  const closed = { ...attempt, stopping: undefined, ...ending, postMortem };
  return conclude(facts.task, closed, { hint, result: pod && resultOf(pod, ending.outcome) }, now);
}

/** A success's termination message is its deliberate output. Any other is an account of a failure, and is redacted. */
function resultOf(pod: Pod, outcome: Outcome): string | undefined {
  const { message, exitCode = 0 } = mainRunOf(pod);
  if (outcome === "Succeeded" || !message) return message;
  const end = { message, exitCode };
  return terminationMessage(trimPod(pod), mainContainerOf(pod), end, { withholdLogText: true }) || undefined;
}
