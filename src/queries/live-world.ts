/** A cluster as it stands, for a reader that stays open and asks many questions. */
import type { Subject } from "../api/diagnosis.ts";
import { HISTORIES, type WorkloadHistory } from "../api/history.ts";
import type { KubeObject } from "../api/kubernetes.ts";
import { CLUSTER_POLICIES, POLICIES, type Policy } from "../api/policy.ts";
import { POST_MORTEMS } from "../api/postmortem.ts";
import { CLAIMS, NAMESPACES, PODS } from "../api/resources.ts";
import { MINUTE, SECOND } from "../api/time.ts";
import type { KubeClient } from "../kube/client.ts";
import { ApiError, hasCode } from "../kube/errors.ts";
import { Informer } from "../kube/informer.ts";
import { Reachability } from "../kube/reachability.ts";
import { claimNamed } from "../pods/lookup.ts";
import { isFinished } from "../pods/state.ts";
import { readSummary } from "../postmortems/summary.ts";
import type { Run } from "../runs/run.ts";
import type { BacktestSources } from "./backtest-facts.ts";
import { type ListedRecord, ownTieOf, type Tie, tieTo } from "./families.ts";
import { type StoredHistories, storedOf, withoutStored } from "./history.ts";
import { Judgements } from "./judgements.ts";
import { LastWords } from "./last-words.ts";
import { LiveSnapshot } from "./live-snapshot.ts";
import { LogErrors } from "./log-errors.ts";
import { countedRuns } from "./problems.ts";
import type { World } from "./runs.ts";
import type { Snapshot } from "./snapshot.ts";
import { type TrackRecordFinder, trackRecordFinder } from "./track-record.ts";

const SHORTEST_PAUSE = 250;
const LONGEST_PAUSE = 3 * SECOND;
/** So that a large, busy cluster is not judged without rest. */
const PAUSE_PER_WORK = 10;
const LOGS_AT_ONCE = 50;
const LONGEST_FAILING_READ = 15 * SECOND;

/** Some of a cluster's families, with their errors and runs. */
export interface View extends World {
  runs: Run[];
  trackRecordOf: TrackRecordFinder;
}

export class LiveWorld {
  readonly policies: readonly Informer<Policy>[];
  readonly lastWords: LastWords;
  readonly #live: LiveSnapshot;
  readonly #records: Informer<KubeObject>;
  readonly #histories: Informer<WorkloadHistory>;
  readonly #namespaces: Informer<KubeObject>;
  readonly #reachability: Reachability;
  readonly #errors: LogErrors;
  readonly #judgements: Judgements;
  readonly #listeners = new Set<() => void>();
  readonly #costlyViews = new Map<string, { view: View; changes: number }>();
  #troubled: View | undefined;
  #troubledAt = 0;
  #changes = 0;
  #revision = 0;
  #isReadingErrors = false;
  #wasCutOff = false;
  #restUntil = 0;
  #announcement: NodeJS.Timeout | undefined;
  #alarm: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: KubeClient,
    /** Undefined for every namespace. */
    readonly namespace: string | undefined,
  ) {
    const onChange = (current: KubeObject | undefined, previous: KubeObject | undefined): void => {
      this.#judgements.update(current, previous);
      this.#changes++;
      this.#announce();
    };
    const options = { namespaces: namespace === undefined ? undefined : [namespace], optional: true };
    this.#judgements = new Judgements(namespace);
    this.#live = new LiveSnapshot(client, { namespace }, { onChange, onError: () => this.#noteConnection() });
    this.#records = new Informer<KubeObject>(client, POST_MORTEMS, { ...options, metadataOnly: true, trim: asListed });
    this.#records.subscribe(onChange);
    this.#histories = new Informer(client, HISTORIES, { ...options, pageSize: 200 });
    this.#histories.subscribe((current, previous) => {
      onChange(current, previous);
      this.#troubled = undefined;
    });
    this.#namespaces = new Informer<KubeObject>(client, NAMESPACES, { optional: true, metadataOnly: true });
    this.policies = [POLICIES, CLUSTER_POLICIES].map((resource) => new Informer(client, resource, options));
    for (const informer of this.policies) informer.subscribe(() => this.#announce());
    this.#reachability = new Reachability(client.transport);
    this.#errors = new LogErrors(client);
    this.lastWords = new LastWords(client, () => this.#announce());
  }

  /** Rejects if pods cannot be listed. */
  async start(): Promise<void> {
    await this.#live.start();
    await Promise.all(this.#informers.map((informer) => informer.start()));
    void this.#reachability.start(() => this.#noteConnection());
    this.#refresh();
  }

  stop(): void {
    for (const source of [this.#live, this.#reachability, ...this.#informers]) source.stop();
    clearTimeout(this.#announcement);
    clearTimeout(this.#alarm);
  }

  /** Grows whenever an answer may have changed. */
  get revision(): number {
    return this.#revision;
  }

  /** Why the answers are not being kept up to date right now, if they are not. */
  get error(): unknown {
    return this.#reachability.error ?? this.#live.error;
  }

  /** The resources whose absence leaves causes or failures out. */
  get unreadable(): string[] {
    const records = hasCode(this.#records.error, 403) ? [POST_MORTEMS.plural] : [];
    return [...this.#snapshot.gaps.map(({ resource }) => resource), ...records];
  }

  get stored(): StoredHistories {
    const { available, error } = this.#histories;
    return !available && error instanceof ApiError ? withoutStored(error) : storedOf(this.#histories.list());
  }

  /** Every problem, with the other runs of its workload. */
  troubled(): View {
    this.#refresh();
    const began = performance.now();
    // A log that could not be read is tried again only when the view is made anew.
    if (this.#troubled && began < this.#troubledAt + MINUTE) return this.#troubled;
    this.#troubledAt = began;
    const world = this.#judgements.notable(this.#snapshot, this.client.now());
    void this.#readErrors(world);
    this.#troubled = this.#viewOf(world);
    this.#restAfter(began);
    return this.#troubled;
  }

  /** The families of these ties, or else all. */
  about(ties?: Iterable<Tie>): View {
    this.#refresh();
    const world = this.#judgements.about(this.#snapshot, this.client.now(), ties);
    void this.#readErrors(world);
    return this.#viewOf(world);
  }

  /** The family of a pod, or of its post-mortem. */
  aboutPod(uid: string): View {
    const pod = this.#snapshot.pods?.find(({ metadata }) => metadata?.uid === uid);
    const found = pod ?? this.#records.list().find((record) => (record as ListedRecord).summary?.podUID === uid);
    return this.about(found ? [ownTieOf(found)] : []);
  }

  /** What is healthy too. On a large cluster this is costly, and so may be some seconds old. */
  everything(): View {
    return this.#paced("everything", () => this.about());
  }

  /** The families that can have a history: not Deployments and the like, nor bare pods that have yet to end. It may be some seconds old, like `everything`. */
  workloads(): View {
    return this.#paced("workloads", () => {
      const { pods = [], workloads = [] } = this.#snapshot;
      const batch = workloads.filter(({ apiVersion }) => apiVersion !== "apps/v1");
      return this.about([...batch, ...pods.filter(isFinished), ...this.#records.list()].map(ownTieOf));
    });
  }

  backtestSources(): BacktestSources {
    this.#refresh();
    const { stored } = this;
    const waited = stored.histories.flatMap(({ namespace, history }) =>
      history.waits.flatMap(({ pod, ended }) => (ended ? [] : tieTo(namespace, PODS.kind, pod))),
    );
    return {
      stored,
      world: this.#judgements.notable(this.#snapshot, this.client.now(), waited),
      policies: this.policies.flatMap((informer) => informer.list()),
      namespaces: this.#namespaces.available ? this.#namespaces.list() : undefined,
    };
  }

  /** A pod, workload or claim that exists now. */
  find({ namespace, kind, name }: Subject): KubeObject | undefined {
    if (kind === CLAIMS.kind) return claimNamed(this.#snapshot, namespace, name);
    return this.#judgements.named(tieTo(namespace, kind, name));
  }

  /** Calls back soon after a change, and once for a burst of them. Returns how to unsubscribe. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  get #snapshot(): Snapshot {
    return { ...this.#live.current(), histories: this.#histories.list() };
  }

  get #informers(): Pick<Informer<KubeObject>, "start" | "stop">[] {
    return [this.#records, this.#histories, this.#namespaces, ...this.policies];
  }

  #refresh(): void {
    const [began, now] = [performance.now(), this.client.now()];
    if (this.#judgements.refresh(this.#snapshot, now)) this.#troubled = undefined;
    this.#restAfter(began);
    // Periods and the chart move with the clock too. With no reader, this is what keeps changes from piling up.
    const wait = Math.min(this.#judgements.dueAt - now, MINUTE);
    clearTimeout(this.#alarm);
    this.#alarm = setTimeout(
      () => {
        this.#refresh();
        this.#announce();
      },
      Math.max(wait, SHORTEST_PAUSE),
    ).unref();
  }

  #restAfter(began: number): void {
    const now = performance.now();
    this.#restUntil = Math.min(Math.max(now, this.#restUntil) + PAUSE_PER_WORK * (now - began), now + LONGEST_PAUSE);
  }

  #viewOf(bare: World): View {
    const world = { ...bare, diagnosed: this.#errors.attach(bare) };
    const runs = countedRuns(world);
    const trackRecordOf = trackRecordFinder(this.stored.histories, runs, world.snapshot, this.client.now());
    return { ...world, runs, trackRecordOf };
  }

  #paced(name: string, make: () => View): View {
    const last = this.#costlyViews.get(name);
    if (last) return last.view;
    const began = performance.now();
    const entry = { view: make(), changes: this.#changes };
    this.#costlyViews.set(name, entry);
    const expire = (): void => {
      this.#costlyViews.delete(name);
      if (entry.changes !== this.#changes) this.#announce();
    };
    setTimeout(expire, PAUSE_PER_WORK * (performance.now() - began)).unref();
    return entry.view;
  }

  #announce(): void {
    this.#announcement ??= setTimeout(
      () => {
        this.#announcement = undefined;
        this.#revision++;
        for (const listener of this.#listeners) listener();
      },
      Math.max(SHORTEST_PAUSE, this.#restUntil - performance.now()),
    ).unref();
  }

  #noteConnection(): void {
    const isCutOff = this.error !== undefined;
    if (isCutOff === this.#wasCutOff) return;
    this.#wasCutOff = isCutOff;
    this.#outdate();
    if (isCutOff) return;
    const tryLogsAgain = (): void => {
      for (const reader of [this.#errors, this.lastWords]) reader.forgetTroubles();
      this.#outdate();
    };
    tryLogsAgain();
    // A read that began during the outage has yet to fail.
    setTimeout(tryLogsAgain, LONGEST_FAILING_READ).unref();
  }

  /** In the background, so that a lost node never holds up an answer. Each batch brings a new view, and so the next batch. */
  async #readErrors(world: World): Promise<void> {
    if (this.#isReadingErrors) return;
    this.#isReadingErrors = true;
    const before = this.#errors.reads;
    await this.#errors.read(world, { most: LOGS_AT_ONCE }).catch(() => {});
    this.#isReadingErrors = false;
    if (this.#errors.reads > before) this.#outdate();
  }

  #outdate(): void {
    this.#changes++;
    this.#troubled = undefined;
    this.#announce();
  }
}

function asListed(record: KubeObject): ListedRecord {
  const { namespace, name, uid, resourceVersion } = record.metadata ?? {};
  return { kind: POST_MORTEMS.kind, metadata: { namespace, name, uid, resourceVersion }, summary: readSummary(record) };
}
