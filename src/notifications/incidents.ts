/** What is wrong right now: one incident for each workload and signature. It does no input or output. */
import { LRUCache } from "lru-cache";
import type { HistoryBrief } from "../api/history.ts";
import type { RunName } from "../api/run.ts";
import { MINUTE } from "../api/time.ts";
import type { ProblemEnding } from "../controller/problem-feed.ts";
import type { Notification } from "./notification.ts";
import type { Place } from "./whereabouts.ts";

/** A workload within its namespace. Something that does not run again is a workload of its own. */
export interface Scope {
  namespace: string;
  workload: string;
}

export interface Topic extends Scope {
  signature: string;
}

export interface FailedRun {
  place: Place;
  endedAt: number;
  /** When its post-mortem goes. No later leader could know of it after that. */
  expiresAt: number;
}

export interface Success {
  /** Undefined when only a history remembers it. */
  run?: RunName | undefined;
  startedAt: number;
  endedAt: number;
}

export interface Incident extends Topic {
  since: number;
  /** The latest failure, and the last few runs that failed so. */
  failure?: Notification | undefined;
  runs: FailedRun[];
  /** What is stuck or was missed, by the key of its problem. */
  standing: Map<string, Notification>;
  history?: HistoryBrief | undefined;
}

export interface IncidentListener {
  /** An incident has opened or closed. */
  onChange?(): void;
  /** An incident has its first standing problem, and its history if there is one. */
  onStanding?(incident: Incident): void;
  /** The workload has succeeded or got going, and has no incident left. */
  onWell?(scope: Scope): void;
}

const MOST_RUNS = 5;
/** A program whose every error reads differently would otherwise open one for each run. */
const MOST_SIGNATURES = 10;
/** An owner may delete what failed within a second, and Alertmanager tells nobody of an alert that ends within 30. */
const SHORTEST_FAILURE = MINUTE;

export class Incidents {
  /** By scope, and then by signature. */
  readonly #open = new Map<string, Map<string, Incident>>();
  /** A failure is published once its evidence is safe, which can be after its retry has succeeded. */
  readonly #successes = new LRUCache<string, Success>({ max: 5000 });

  constructor(private readonly listener: IncidentListener) {}

  list(): Incident[] {
    return [...this.#open.values()].flatMap((incidents) => [...incidents.values()]);
  }

  find(topic: Topic): Incident | undefined {
    return this.#open.get(scopeKeyOf(topic))?.get(topic.signature);
  }

  forgetAll(): void {
    this.#open.clear();
  }

  addFailure(topic: Topic, run: FailedRun, notification: Notification): void {
    const success = this.#successes.get(scopeKeyOf(topic));
    if (success && overcomes(success, run)) {
      this.#tellIfWell(topic);
      return;
    }
    const incident = this.#opened(topic, run.endedAt);
    if (run.endedAt >= lastFailureOf(incident)) incident.failure = notification;
    incident.runs = [...incident.runs, run].sort((a, b) => a.endedAt - b.endedAt).slice(-MOST_RUNS);
    const failing = this.#within(topic).filter(({ runs }) => runs.length > 0);
    const surplus = failing.sort((a, b) => lastFailureOf(b) - lastFailureOf(a)).slice(MOST_SIGNATURES);
    for (const oldest of surplus) this.#dropRuns(oldest, () => true);
  }

  addSuccess(scope: Scope, success: Success): void {
    const known = this.#successes.get(scopeKeyOf(scope));
    if (success.startedAt >= (known?.startedAt ?? 0)) this.#successes.set(scopeKeyOf(scope), success);
    for (const incident of this.#within(scope)) this.#dropRuns(incident, (run) => overcomes(success, run));
    this.#tellIfWell(scope);
  }

  /** Someone has cancelled the run, so its failed attempts are no longer a problem. */
  dismiss(scope: Scope, name: RunName): void {
    for (const incident of this.#within(scope)) this.#dropRuns(incident, ({ place }) => isSameRun(place.run, name));
  }

  /** Ends the failures whose work has been deleted or has steadied, and those that have expired. True if any is left. */
  review(fateOf: (run: FailedRun) => "stands" | ProblemEnding, now: number): boolean {
    const failing = this.list().filter(({ runs }) => runs.length > 0);
    for (const incident of failing) {
      let hasRecovered = false;
      this.#dropRuns(incident, (run) => {
        if (now < run.endedAt + SHORTEST_FAILURE) return false;
        const fate = fateOf(run);
        hasRecovered ||= fate === "recovered";
        return fate !== "stands" || now >= run.expiresAt;
      });
      if (hasRecovered) this.#tellIfWell(incident);
    }
    return failing.some(({ runs }) => runs.length > 0);
  }

  /** Returns the incident if this is its first standing problem. */
  raise(topic: Topic, key: string, notification: Notification, since: number): Incident | undefined {
    const siblings = this.#within(topic);
    // A container that keeps crashing is one problem, though only its failure's signature has the error from its log.
    const isItsFailure = ({ runs, failure }: Incident): boolean =>
      failure?.reason === notification.reason && runs.some(({ place }) => place.pod === notification.pod);
    const incident =
      siblings.find(({ standing }) => standing.has(key)) ?? siblings.find(isItsFailure) ?? this.#opened(topic, since);
    const isFirst = incident.standing.size === 0;
    incident.standing.set(key, notification);
    return isFirst ? incident : undefined;
  }

  clear(scope: Scope, key: string, ending: ProblemEnding): void {
    for (const incident of this.#within(scope)) if (incident.standing.delete(key)) this.#closeIfEmpty(incident);
    if (ending === "recovered") this.#tellIfWell(scope);
  }

  #within(scope: Scope): Incident[] {
    return [...(this.#open.get(scopeKeyOf(scope))?.values() ?? [])];
  }

  #opened(topic: Topic, since: number): Incident {
    const known = this.find(topic);
    const incident: Incident = known ?? { ...topic, since, runs: [], standing: new Map() };
    incident.since = Math.min(incident.since, since);
    if (known) return known;
    const incidents = this.#open.get(scopeKeyOf(topic)) ?? new Map<string, Incident>();
    this.#open.set(scopeKeyOf(topic), incidents.set(topic.signature, incident));
    this.listener.onChange?.();
    return incident;
  }

  #dropRuns(incident: Incident, isOver: (run: FailedRun) => boolean): void {
    incident.runs = incident.runs.filter((run) => !isOver(run));
    if (incident.runs.length === 0) incident.failure = undefined;
    this.#closeIfEmpty(incident);
  }

  #closeIfEmpty(incident: Incident): void {
    if (incident.runs.length + incident.standing.size > 0) return;
    const incidents = this.#open.get(scopeKeyOf(incident));
    incidents?.delete(incident.signature);
    if (incidents?.size === 0) this.#open.delete(scopeKeyOf(incident));
    this.listener.onChange?.();
  }

  #tellIfWell(scope: Scope): void {
    if (!this.#open.has(scopeKeyOf(scope))) this.listener.onWell?.(scope);
  }
}

/** What is wrong now comes before what has failed. Of several subjects the first speaks, so that the words stay put. */
export function describeIncident({ standing, failure, history }: Incident): Notification | undefined {
  const told = standing.values().next().value ?? failure;
  return told && { ...told, history: told.history ?? history ?? null };
}

export function scopeKeyOf({ namespace, workload }: Scope): string {
  return `${namespace}/${workload}`;
}

/** A success that ran beside a failure, as one of Airflow's mapped tasks does, says nothing about it. */
function overcomes({ run, startedAt, endedAt }: Success, failed: FailedRun): boolean {
  return run && isSameRun(run, failed.place.run) ? endedAt >= failed.endedAt : startedAt > failed.endedAt;
}

function isSameRun(a: RunName, b: RunName): boolean {
  return a.kind === b.kind && a.name === b.name && a.uid === b.uid;
}

function lastFailureOf({ runs }: Incident): number {
  return runs.at(-1)?.endedAt ?? 0;
}
