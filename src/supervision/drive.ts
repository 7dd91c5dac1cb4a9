import type { Pod } from "../api/kubernetes.ts";
import { isFinished } from "../pods/state.ts";
import type { Facts, Step } from "./facts.ts";
import { type Caches, gatherFacts } from "./gather.ts";
import { type Memory, type Result, remember } from "./memory.ts";
import { isHeld } from "./pod-life.ts";
import { planSteps } from "./steps.ts";

/** One pod, as the cache has it, and where its memory is kept. */
export interface SupervisedPod {
  pod: Pod;
  isGone: boolean;
  memory: Memory;
  /** Called after every step, so that nothing is forgotten if the next one throws. Undefined means "forget it". */
  keep(memory: Memory | undefined): void;
}

export interface Effects {
  apply(step: Step, facts: Facts): Promise<Result>;
  /** Lets those who only observe the pod see the facts of each pass. Returns when they want another pass. */
  watch?(facts: Facts): number;
}

/** Only these can come twice in a pass. */
const REPEATABLE: readonly Step["type"][] = ["ReadAfresh", "BookTurn", "TakeTurn"];

/** Gathers facts, decides and acts until nothing more can be done. Returns when to do so again. */
export async function supervisePod(
  subject: SupervisedPod,
  caches: Caches,
  effects: Effects,
  now: () => number,
): Promise<number> {
  const { isGone, keep } = subject;
  let facts = gatherFacts(caches, subject, now());
  const watchAgainAt = effects.watch?.(facts) ?? Infinity;
  const done = new Set<string>();
  const note = (memory: Memory): void => {
    facts = { ...facts, memory };
    keep(memory);
  };

  for (;;) {
    const { actions, wakeAt, isInLine } = planSteps(facts, now());
    // A deletion hides the wait that it ended, so the diagnosis from before it is kept.
    const previous = isFinished(facts.pod) ? undefined : facts.diagnosis;
    const isDeleted = facts.pod.metadata?.deletionTimestamp !== undefined;
    note({ ...facts.memory, ...(!isDeleted && { previous }), ...(!isInLine && { turnAt: undefined }) });

    let hasNews = false;
    for (const step of actions) {
      const identity = "intervention" in step ? `${step.type} ${step.intervention.type}` : step.type;
      if (done.has(identity)) continue;
      if (!REPEATABLE.includes(step.type)) done.add(identity);
      const result = await effects.apply(step, facts);
      note(remember(facts.memory, step, result, now()));
      if (result.type === "gone") return Infinity;
      if (result.type === "pending") return wakeAt;
      if (result.type === "read") {
        facts = gatherFacts(caches, { pod: result.fresh.pod, isGone, memory: facts.memory }, now(), result.fresh);
      }
      if (step.type === "Announce") facts = { ...facts, fresh: undefined };
      hasNews = step.type === "Announce" || ["read", "booked", "refused"].includes(result.type);
      // A hold may have been waiting for this record.
      hasNews ||= step.type === "Record" && isHeld(facts.pod);
      if (hasNews) break;
    }
    if (hasNews) continue;

    const next = Math.min(wakeAt, watchAgainAt, facts.rules ? facts.diagnosisChangesAt : Infinity);
    const isWell = !facts.rules || ["Running", "Succeeded"].includes(facts.diagnosis.reason);
    const { isRecorded, wasHeld } = facts.memory;
    if (isWell && next === Infinity && actions.length === 0 && !isRecorded && !wasHeld) keep(undefined);
    return next;
  }
}
