import type { RecordedWait, WaitEnding } from "../api/history.ts";
import type { KubeObject, Pod } from "../api/kubernetes.ts";
import { formatTime, SECOND } from "../api/time.ts";
import type { HistoryKeeper, Remembered } from "../controller/attempt-feed.ts";
import { readFreshSurroundings } from "../controller/fresh-surroundings.ts";
import { beginningOf } from "../history/merge.ts";
import { endingOf, isWorthRecording, SHORTEST_RECORDED, withCurrentPhase, workBeganAt } from "../history/waits.ts";
import type { KubeClient } from "../kube/client.ts";
import { mayBeRunningUnreported, runsToCompletion } from "../runs/work.ts";
import type { Facts } from "./facts.ts";
import { isGivenUp } from "./give-up.ts";
import { wouldEndWorkingJob } from "./jobs.ts";

interface Open {
  wait: RecordedWait;
  about: Pick<Remembered, "attempt" | "keep">;
  /** The version of the wait that its history was last told of. */
  told?: RecordedWait | undefined;
  /** The pod as it was last seen waiting. */
  last: Pick<Facts, "pod"> & { job: KubeObject | undefined };
}

/** How long an Event may take to reach the API server. */
const EVENT_DELAY = 5 * SECOND;

/** Follows each supervised pod's wait to start, for `backtest`. It only looks on, and changes nothing that is decided. */
export class WaitWatcher {
  /** By the pod's UID. */
  readonly #open = new Map<string | undefined, Open>();

  constructor(
    private readonly history: Pick<HistoryKeeper, "noteWait">,
    private readonly client: Pick<KubeClient, "find" | "list">,
  ) {}

  /** Returns when it wants to see the pod again although nothing has changed. */
  see(facts: Facts, now: number): number {
    const { pod, rules, diagnosis, pullsPausedUntil } = facts;
    const job = facts.job === "missing" ? undefined : facts.job;
    const uid = pod.metadata?.uid;
    const known = this.#open.get(uid);
    const ending = isGivenUp(facts, now) ? "GivenUp" : endingOf(pod, job);
    if (ending || !rules) this.#open.delete(uid);
    if (known && ending === "Started") void this.#endAsStarted(known, workBeganAt(pod, job), now);
    else if (known && ending) this.#end(known, ending, now);
    if (ending || !rules || facts.job === "missing" || !runsToCompletion(pod, facts.owner)) return Infinity;

    const isJobAtWork = job && wouldEndWorkingJob(job, facts);
    const wait = withCurrentPhase(
      known?.wait,
      { pod, job, diagnosis, events: facts.events(), isJobAtWork, pullsPausedUntil },
      now,
    );
    const about = { attempt: known?.about.attempt ?? facts.attempt(diagnosis), keep: rules.keep?.history };
    const isWorthIt = isWorthRecording(wait, now);
    if (isWorthIt && known?.told !== wait) this.history.noteWait(about, wait);
    this.#open.set(uid, { wait, about, told: isWorthIt ? wait : undefined, last: { pod, job } });
    return isWorthIt ? Infinity : Date.parse(beginningOf(wait)) + SHORTEST_RECORDED;
  }

  /** The pod no longer exists. */
  seeGone(last: Pod, now: number): void {
    const known = this.#open.get(last.metadata?.uid);
    this.#open.delete(last.metadata?.uid);
    if (known) this.#end(known, endingOf(last, undefined) ?? "Deleted", now);
  }

  forgetAll(): void {
    this.#open.clear();
  }

  /**
   * A busy kubelet reports a start long afterwards. Until it does, only a Started Event keeps Enforce from acting, and
   * the caches leave those out. So a late report costs one read, to learn when Enforce would have known.
   */
  async #endAsStarted(known: Open, beganAt: number, now: number): Promise<void> {
    const heardAt = beganAt + EVENT_DELAY;
    if (!known.told || heardAt >= now) return this.#end(known, "Started", now);
    const { pod, job } = known.last;
    const { events } = await readFreshSurroundings(this.client, pod);
    this.#end(known, "Started", events && mayBeRunningUnreported(pod, job, events) ? heardAt : now);
  }

  #end({ wait, about, told }: Open, how: WaitEnding, at: number): void {
    if (told || isWorthRecording(wait, at))
      this.history.noteWait(about, { ...wait, ended: { how, at: formatTime(at) } });
  }
}
