/**
 * A pod's name keeps an attempt from running twice only while that pod exists. Another controller may have run it,
 * recorded it and deleted it while our caches were behind or our process was paused. So a pod is created only on recent
 * knowledge that it has never existed, where recent means less time than any pod needs to run and be recorded.
 */
import { SECOND } from "../api/time.ts";
import type { Stopwatch } from "../kube/stopwatch.ts";
import type { CreateResult } from "./drive.ts";

export const RECENT = SECOND;

export interface CreationSteps<Result> {
  /** Runs from the last moment at which the caches are known to have been current, if there is one. */
  cacheAge: Stopwatch | undefined;
  startStopwatch(): Stopwatch;
  /** Uncached. */
  podExists(): Promise<boolean>;
  /** Uncached. False too if the task has gone. */
  isTaskUnchanged(): Promise<boolean>;
  /** Must call `lastCheck` just before each time that it sends the request, and let what that throws through. */
  create(lastCheck: () => void): Promise<Result>;
}

class KnowledgeTooOld extends Error {}

export async function createOnce<Result>(steps: CreationSteps<Result>): Promise<Result | CreateResult> {
  const createWithin = (limit: number, age: Stopwatch): Promise<Result | undefined> =>
    steps
      .create(() => {
        if (age() > limit) throw new KnowledgeTooOld();
      })
      .catch((error: unknown) => {
        if (!(error instanceof KnowledgeTooOld)) throw error;
        return undefined;
      });

  let result = steps.cacheAge && (await createWithin(RECENT, steps.cacheAge));
  // The limit grows, because otherwise no task could start while the API server is slow to answer.
  for (let limit = RECENT; !result; limit *= 2) {
    const age = steps.startStopwatch();
    // The order matters. A pod goes only after its task has recorded it, so the second read explains the first.
    if (await steps.podExists()) return { type: "exists" };
    // The change is on its way through the watch, and will wake the task.
    if (!(await steps.isTaskUnchanged())) return { type: "queued" };
    result = await createWithin(limit, age);
  }
  return result;
}
