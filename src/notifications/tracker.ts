/** Keeps the incidents up to date from the controller's feeds, and finds the standing failures again in each term. */
import { messageOf } from "../api/errors.ts";
import type { History } from "../api/history.ts";
import { PODS } from "../api/resources.ts";
import { HOUR, parseDuration, parseTime, SECOND } from "../api/time.ts";
import type { EndedAttempt, Remembered } from "../controller/attempt-feed.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { ProblemEnding, RaisedProblem } from "../controller/problem-feed.ts";
import type { WorkQueue } from "../controller/work-queue.ts";
import { briefOfHistory } from "../history/brief.ts";
import type { Historian } from "../history/keeper.ts";
import { specOf } from "../history/notes.ts";
import { type Attempt, repeatKeyOf } from "../runs/attempt.ts";
import { type Incident, type IncidentListener, Incidents, type Topic } from "./incidents.ts";
import { pickLabels } from "./labels.ts";
import { type Contents, type Notification, notificationOf, notificationOfProblem } from "./notification.ts";
import { lastSuccessIn, readUnresolvedFailures } from "./recall.ts";
import { type Caches, fateOf, labelsAround } from "./whereabouts.ts";

export interface TrackerOptions {
  caches: Caches;
  historian: Pick<Historian, "read">;
  contents: Contents;
  listener: IncidentListener & {
    /** A failure from before this term still stands. An earlier leader has told of it. */
    onRecalled?(topic: Topic, notification: Notification): void;
  };
}

/** Only the caches are read for it, and only while some failure stands. */
const REVIEW_EVERY = 10 * SECOND;
/** For a failure whose post-mortem is kept for less, or not at all. */
const SHORTEST_MEMORY = HOUR;

export class Tracker {
  readonly incidents: Incidents;
  readonly #queue: WorkQueue;
  /** The incidents that are not announced until their workload's history has been read, by their key in the queue. */
  readonly #unbriefed = new Map<string, Incident>();

  constructor(
    private readonly context: ControllerContext,
    private readonly options: TrackerOptions,
  ) {
    this.incidents = new Incidents(options.listener);
    this.#queue = context.queue("incidents", (key) => this.#reconcile(key), { concurrency: 4 });
    context.onLeading(() => {
      this.incidents.forgetAll();
      this.#unbriefed.clear();
    });
  }

  /** Reads the failures that stand from their post-mortems, in the background. */
  recall(): void {
    this.#queue.add("recall", "low");
  }

  /** The message for a failure, with the labels that the operator lists. */
  describe({ attempt, evidence, failure }: EndedAttempt): Notification {
    const told = notificationOf(attempt, { ...evidence, willRetry: failure?.willRetry }, this.options.contents);
    return this.#labelled(told, attempt);
  }

  addFailure({ attempt, failure }: EndedAttempt, notification: Notification): void {
    if (!failure || attempt.diagnosis.reason === "Cancelled") return;
    const { finishedAt, keep } = failure;
    this.#addFailure(attempt, finishedAt, finishedAt + parseDuration(keep), notification);
  }

  addRun({ attempt }: Remembered): void {
    const { run, diagnosis, milestones } = attempt;
    if (diagnosis.reason === "Cancelled") this.incidents.dismiss(topicOf(attempt), run);
    const endedAt = parseTime(milestones.ended);
    if (diagnosis.reason !== "Succeeded" || endedAt === undefined) return;
    this.incidents.addSuccess(topicOf(attempt), { run, startedAt: parseTime(milestones.started) ?? endedAt, endedAt });
  }

  addProblem(problem: RaisedProblem, ending: ProblemEnding | undefined): void {
    const { subject, since } = problem.diagnosis;
    const workload = problem.workload ?? `${subject.kind.toLowerCase()}/${subject.name}`;
    const topic = { namespace: subject.namespace, workload, signature: problem.signature };
    if (ending) {
      this.incidents.clear(topic, problem.key, ending);
      return;
    }
    const told = this.#labelled(notificationOfProblem(problem, this.options.contents), topic);
    const opened = this.incidents.raise(topic, problem.key, told, parseTime(since) ?? 0);
    if (!opened) return;
    this.#unbriefed.set(problem.key, opened);
    this.#queue.add(problem.key);
  }

  #addFailure(attempt: Attempt, endedAt: number, keptUntil: number, told: Notification): void {
    const { namespace, pod, podUID, run, workload, labels } = attempt;
    const place = { namespace, pod, podUID, run, workload, labels };
    const expiresAt = Math.max(keptUntil, endedAt + SHORTEST_MEMORY);
    this.incidents.addFailure(topicOf(attempt), { place, endedAt, expiresAt }, told);
    this.#queue.addBy("review", this.context.clock.now() + REVIEW_EVERY);
  }

  #labelled(told: Notification, place: Parameters<typeof labelsAround>[1]): Notification {
    const { caches, contents } = this.options;
    const listed = pickLabels(contents.labels ?? [], [told.labels, ...labelsAround(caches, place)]);
    return { ...told, labels: { ...told.labels, ...listed } };
  }

  async #reconcile(key: string): Promise<number | undefined> {
    if (key === "review") return this.#review();
    await (key === "recall" ? this.#recall() : this.#brief(key));
    return undefined;
  }

  #review(): number | undefined {
    const now = this.context.clock.now();
    const isAnyLeft = this.incidents.review(
      ({ place, endedAt }) => fateOf(this.options.caches, place, endedAt, now),
      now,
    );
    return isAnyLeft ? now + REVIEW_EVERY : undefined;
  }

  async #brief(key: string): Promise<void> {
    const incident = this.#unbriefed.get(key);
    if (!incident) return;
    this.#unbriefed.delete(key);
    try {
      const history = await this.options.historian.read(incident.namespace, incident.workload);
      const { namespace, pod: name } = incident.standing.get(key) ?? {};
      // The cache leaves out most of what a pod runs.
      const pod = history?.lastSuccess && name ? await this.context.client.find(PODS, { namespace, name }) : undefined;
      incident.history = history && briefOfHistory(history, pod && specOf(pod, pod));
    } catch (error) {
      this.context.log.debug({ subject: key, error: messageOf(error) }, "a problem is told without its history");
    }
    this.options.listener.onStanding?.(incident);
  }

  async #recall(): Promise<void> {
    const { context, options, incidents } = this;
    for (const failures of await readUnresolvedFailures(context)) {
      let history: Promise<History | undefined> | undefined;
      for (const { attempt, endedAt, expiresAt } of failures) {
        if (context.signal.aborted || !context.isLeading()) return;
        if (fateOf(options.caches, attempt, endedAt, context.clock.now()) !== "stands") continue;
        const topic = topicOf(attempt);
        history ??= options.historian.read(topic.namespace, topic.workload);
        const read = await history;
        if (read && lastSuccessIn(read) > endedAt) continue;
        const told = this.describe({ attempt });
        this.#addFailure(attempt, endedAt, expiresAt, told);
        const incident = incidents.find(topic);
        if (!incident) continue;
        incident.history ??= read && briefOfHistory(read);
        options.listener.onRecalled?.(topic, told);
      }
    }
  }
}

export function topicOf(attempt: Attempt): Topic {
  return { namespace: attempt.namespace, workload: repeatKeyOf(attempt), signature: attempt.signature };
}
