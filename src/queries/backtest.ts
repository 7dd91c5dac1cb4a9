/** What Enforce would have done to the waits that were recorded, and to those that go on now. */

import type { Diagnosis, FailAfterRule } from "../api/diagnosis.ts";
import type { RecordedWait, WaitEnding } from "../api/history.ts";
import type { Job, Pod } from "../api/kubernetes.ts";
import type { Policy } from "../api/policy.ts";
import { PODS } from "../api/resources.ts";
import type { RunResult } from "../api/run.ts";
import { formatTime, HOUR, parseTime } from "../api/time.ts";
import { beginningOf } from "../history/merge.ts";
import { type Kill, replay, standInsFor, suggestionsFor } from "../history/replay.ts";
import { endingOf, withCurrentPhase, workBeganAt } from "../history/waits.ts";
import { jobOf } from "../pods/lookup.ts";
import { ownerOf } from "../pods/owners/index.ts";
import { governingPod } from "../policies/governing-pod.ts";
import { isExempt } from "../policies/precedence.ts";
import { placeOf } from "../runs/attempt.ts";
import { type Limits, limitsOf } from "../runs/limits.ts";
import { runsToCompletion } from "../runs/work.ts";
import type { KnownHistory } from "./history.ts";
import type { World } from "./runs.ts";

export interface BacktestFacts {
  histories: readonly KnownHistory[];
  world: World;
  /** The policies to replay under, and those that are in force, as they rank in a namespace. */
  tried(namespace: string): readonly Policy[];
  inForce(namespace: string): readonly Policy[];
  /** Waits that had ended by then are left out. */
  earliest: number;
}

export interface BacktestItem {
  namespace: string;
  pod: string;
  workload: string | undefined;
  /** What the pod would have been failed for. */
  reason: string;
  cause: string | undefined;
  waitingSince: string;
  wouldFailAt: string;
  /** `Waiting` for a wait that goes on, and `Unknown` for one whose end nobody saw. */
  outcome: WaitEnding | "Waiting" | "Unknown";
  endedAt: string | undefined;
  startedAnyway: boolean;
  /** How its run went on to end, if that is known. */
  runResult: RunResult | undefined;
}

/** The JSON format. Fields are added to it, but never changed or removed. */
export interface Backtest {
  wouldFail: number;
  startedAnyway: number;
  /** The waiting that would have been cut short, by the pods that never started. */
  hoursSaved: number;
  /** The pods that would have been failed, those that started anyway first. */
  items: BacktestItem[];
  /** `failAfter` lines that would have spared those, to go in front of the policy's own. */
  suggestions: FailAfterRule[];
  /** Set when it is `pendingTimeout` that would have to be longer. */
  suggestedPendingTimeout: string | undefined;
  /** How many selected waits were replayed. */
  waits: number;
  /** What the records cover. `from` is absent when nothing has been recorded. */
  period: { from: string | undefined; to: string };
  /** Workloads whose earlier waits were dropped for lack of room, as `namespace/workload`. */
  incomplete: string[];
  /** What the policy selects now, but no policy in force does, so that its earlier waits were never recorded. */
  unrecorded: string[];
}

interface Candidate extends Pick<BacktestItem, "namespace" | "workload" | "outcome" | "runResult"> {
  wait: RecordedWait;
  end: number;
}

export function backtest(facts: BacktestFacts, now: number): Backtest {
  const selected = candidatesOf(facts, now).flatMap((candidate): (Candidate & { limits: Limits })[] => {
    const { pod, job } = standInsFor(candidate.namespace, candidate.wait);
    const rules = governingPod(pod, job, facts.tried(candidate.namespace))?.rules;
    return rules && candidate.end >= facts.earliest ? [{ ...candidate, limits: limitsOf(rules) }] : [];
  });
  const kills = selected.flatMap((candidate) => {
    // A pod that Enforce did give up ended at its very deadline.
    const kill = replay(candidate.wait, candidate.limits, candidate.end + (candidate.outcome === "GivenUp" ? 1000 : 0));
    return kill ? [{ ...candidate, kill }] : [];
  });
  const wrong = kills.filter(({ outcome }) => outcome === "Started");
  const right = kills.filter(({ outcome }) => outcome !== "Started");
  const saved = right.reduce((sum, { end, kill }) => sum + Math.max(0, end - kill.at), 0);
  const { failAfter, pendingTimeout } = suggestionsFor(wrong);
  const [first] = facts.histories.map(({ history }) => Date.parse(history.since)).sort((a, b) => a - b);
  return {
    wouldFail: kills.length,
    startedAnyway: wrong.length,
    hoursSaved: Math.round((1000 * saved) / HOUR) / 1000,
    items: [...wrong, ...right].map(itemOf),
    suggestions: failAfter,
    suggestedPendingTimeout: pendingTimeout,
    waits: selected.length,
    period: {
      from: first === undefined ? undefined : formatTime(Math.max(first, facts.earliest)),
      to: formatTime(now),
    },
    incomplete: facts.histories.flatMap(({ namespace, history }) =>
      (parseTime(history.waitsSince) ?? -Infinity) > facts.earliest ? `${namespace}/${history.workload}` : [],
    ),
    unrecorded: unrecordedIn(facts),
  };
}

/** The recorded waits, brought up to date by the pods that are still there, and the waits that nothing has recorded. */
function candidatesOf({ histories, world }: BacktestFacts, now: number): Candidate[] {
  const live = new Map(supervisablePods(world).map((one) => [one.pod.metadata?.uid, one]));
  const recorded = histories.flatMap(({ namespace, history }) =>
    history.waits.map((wait): Candidate => {
      const { pod, job } = live.get(wait.podUID) ?? {};
      live.delete(wait.podUID);
      const runResult = history.runs.find(({ id }) => id === wait.runId)?.result;
      return { namespace, workload: history.workload, wait, runResult, ...endOf(wait, pod, job, now) };
    }),
  );
  const unrecorded = [...live.values()].flatMap(({ pod, job, diagnosis }): Candidate[] => {
    if (endingOf(pod, job)) return [];
    const seen = withCurrentPhase(
      undefined,
      { pod, job, diagnosis, events: world.snapshot.events },
      parseTime(diagnosis.since) ?? now,
    );
    const { namespace, workload } = placeOf(pod, job);
    return [{ namespace, workload, wait: seen, runResult: undefined, outcome: "Waiting", end: now }];
  });
  return [...recorded, ...unrecorded];
}

function endOf(
  wait: RecordedWait,
  pod: Pod | undefined,
  job: Job | undefined,
  now: number,
): Pick<Candidate, "outcome" | "end"> {
  if (wait.ended) return { outcome: wait.ended.how, end: Date.parse(wait.ended.at) };
  const ending = pod && endingOf(pod, job);
  if (pod && !ending) return { outcome: "Waiting", end: now };
  // It has ended since the controller's last batch, or while there was no controller.
  const lastSeen = parseTime(wait.phases.at(-1)?.from) ?? now;
  const isStarted = pod && ending === "Started";
  return { outcome: ending ?? "Unknown", end: isStarted ? Math.min(now, workBeganAt(pod, job)) : lastSeen };
}

function supervisablePods({ diagnosed, snapshot }: World): { pod: Pod; job: Job | undefined; diagnosis: Diagnosis }[] {
  return diagnosed.flatMap(({ object, diagnosis }) => {
    if (object.kind !== PODS.kind) return [];
    const pod = object as Pod;
    const job = jobOf(pod, snapshot) as Job | undefined;
    return runsToCompletion(pod, ownerOf(pod, job)) && !isExempt(pod) ? { pod, job, diagnosis } : [];
  });
}

function unrecordedIn({ world, tried, inForce }: BacktestFacts): string[] {
  const names = supervisablePods(world).flatMap(({ pod, job }) => {
    const { namespace, workload } = placeOf(pod, job);
    const isNew = governingPod(pod, job, tried(namespace)) && !governingPod(pod, job, inForce(namespace));
    return isNew ? `${namespace}/${workload ?? `pod/${pod.metadata?.name}`}` : [];
  });
  return [...new Set(names)].sort();
}

function itemOf(candidate: Candidate & { kill: Kill }): BacktestItem {
  const { namespace, workload, wait, outcome, end, runResult, kill } = candidate;
  return {
    namespace,
    pod: wait.pod,
    workload,
    reason: kill.isByTimeout ? "PendingTimeout" : kill.phase.reason,
    cause: kill.phase.cause ?? kill.phase.message,
    waitingSince: beginningOf(wait),
    wouldFailAt: formatTime(kill.at),
    outcome,
    endedAt: outcome === "Waiting" || outcome === "Unknown" ? undefined : formatTime(end),
    startedAnyway: outcome === "Started",
    runResult,
  };
}
