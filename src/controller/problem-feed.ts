/** The problems that last and make no failed pod. Watchers raise and clear them here, and notifications subscribe. */

import type { Diagnosis, Subject } from "../api/diagnosis.ts";
import { describeReason } from "../diagnosis/reasons.ts";
import { signatureOf } from "../runs/signature.ts";
import type { Clock } from "./clock.ts";
import type { ControllerContext } from "./context.ts";
import { Subscribers } from "./subscribers.ts";

export interface StandingProblem {
  /** `missed` is work that was due and never began. `stuck` is work that exists and does not get on. */
  kind: "stuck" | "missed";
  /** As an attempt names it, such as `cronjob/export`. Undefined for something that does not run again. */
  workload: string | undefined;
  /** The system that launches the work, such as `Airflow` or `CronJob`. */
  owner: string;
  /** Those by which a team may be told apart: of the subject, and of the pods that it makes. */
  labels: Record<string, string>;
  /** Its `subject` is what has the problem, and its `since` must be the same for every leader. */
  diagnosis: Diagnosis;
}

export interface RaisedProblem extends StandingProblem {
  /** Names the watcher and the subject, which between them have one problem at a time. */
  key: string;
  signature: string;
}

/** `gone` is every end but a recovery: the subject was deleted, has failed, or is no longer under a policy. */
export type ProblemEnding = "recovered" | "gone";

/** `ending` is undefined for a problem that has been raised or updated. */
type News = [problem: RaisedProblem, ending: ProblemEnding | undefined];

/** Nothing is stored, so each term starts empty, and a watcher raises again whatever it finds when it begins to lead. */
export class ProblemFeed {
  readonly #problems = new Map<string, RaisedProblem>();
  readonly #subscribers: Subscribers<News>;

  constructor(private readonly context: Pick<ControllerContext, "clock" | "log" | "onLeading">) {
    this.#subscribers = new Subscribers("problems", context.log);
    context.onLeading(() => this.#problems.clear());
  }

  subscribe(listener: (...news: News) => void): void {
    this.#subscribers.add(listener);
  }

  list(): StandingProblem[] {
    return [...this.#problems.values()];
  }

  publisherFor(watcher: string): ProblemPublisher {
    return new ProblemPublisher(watcher, this.#problems, this.#subscribers, this.context.clock);
  }
}

/**
 * One watcher's problems, at most one for each subject. Only that watcher ends them, since a pod that overruns looks
 * healthy to every other. Each call is cheap, and safe to repeat on every reconcile.
 */
export class ProblemPublisher {
  constructor(
    private readonly watcher: string,
    private readonly problems: Map<string, RaisedProblem>,
    private readonly subscribers: Subscribers<News>,
    private readonly clock: Clock,
  ) {}

  /** Replaces any problem that this watcher has raised for the same subject. */
  raise(problem: StandingProblem): void {
    const key = this.#keyOf(problem.diagnosis.subject);
    const before = this.problems.get(key);
    const raised = { ...problem, key, signature: signatureOf(problem.diagnosis) };
    const isAnother = before?.signature !== raised.signature || before.workload !== raised.workload;
    if (before && isAnother) this.subscribers.tell(before, "gone");
    this.problems.set(key, raised);
    this.subscribers.tell(raised, undefined);
  }

  /** Raises, keeps or clears the problem of something that counts as stuck from `stuckAt`. Returns when to ask again. */
  judge(diagnosis: Diagnosis, stuckAt: number, place: () => Omit<StandingProblem, "kind" | "diagnosis">): number {
    if (this.clock.now() >= stuckAt) {
      this.raise({ kind: "stuck", diagnosis, ...place() });
      return Infinity;
    }
    const known = this.problems.get(this.#keyOf(diagnosis.subject));
    if (known && !isSameFault(known.diagnosis, diagnosis)) {
      this.clear(diagnosis.subject, diagnosis.outlook === "healthy" ? "recovered" : "gone");
    }
    return stuckAt;
  }

  /** Does nothing for a subject that has no problem. */
  clear(subject: Subject, ending: ProblemEnding): void {
    const problem = this.problems.get(this.#keyOf(subject));
    if (!problem) return;
    this.problems.delete(problem.key);
    this.subscribers.tell(problem, ending);
  }

  #keyOf({ kind, namespace, name }: Subject): string {
    return `${this.watcher} ${kind}/${namespace}/${name}`;
  }
}

/** While the kubelet tries again a fault looks as if it might pass, and one pull of a missing image may be throttled. */
function isSameFault(a: Diagnosis, b: Diagnosis): boolean {
  return a.reason === b.reason || [a, b].every(({ reason }) => describeReason(reason)?.area === "Images");
}
