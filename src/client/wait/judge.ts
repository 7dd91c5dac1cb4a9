import type { Diagnosis } from "../../api/diagnosis.ts";
import type { KubeObject, Pod } from "../../api/kubernetes.ts";
import { JOBS, PODS } from "../../api/resources.ts";
import type { RunResult } from "../../api/run.ts";
import { parseTime } from "../../api/time.ts";
import { describeReason, wasStoppedShort } from "../../diagnosis/reasons.ts";
import type { KubeClient } from "../../kube/client.ts";
import { ignore } from "../../kube/errors.ts";
import { jobOf } from "../../pods/lookup.ts";
import { ownerOfRun } from "../../pods/owners/index.ts";
import { isFinished } from "../../pods/state.ts";
import { listPostMortems } from "../../postmortems/lookup.ts";
import { type Explained, Explainer } from "../../queries/explainer.ts";
import { snapshotOfCluster } from "../../queries/from-cluster.ts";
import { LogErrors } from "../../queries/log-errors.ts";
import { ruleAfresh } from "../../queries/rule-afresh.ts";
import { runsIn } from "../../queries/runs.ts";
import type { Snapshot } from "../../queries/snapshot.ts";
import { deadlineOfRefusal, LOOK_AGAIN_AFTER, ruleOnWait, type Wait } from "../../runs/give-up.ts";
import { limitsOf } from "../../runs/limits.ts";
import { NEVER_RAN, resultFor } from "./endings.ts";
import type { WatchedSubject } from "./subject.ts";
import type { WaitResult } from "./types.ts";

export interface Standing {
  snapshot: Snapshot;
  own: Explained;
  /** Oldest first. */
  pods: Explained[];
  /** When it may differ by the clock alone. */
  changesAt: number;
}

/** The same patience that a task has by default. */
const LIMITS = limitsOf({});
const LOGS_AT_A_TIME = { most: 5, isThorough: true };

/** Says how one subject stands, whether it can still start, and in the end why it failed. It only reads. */
export class Judge {
  readonly #explainer = new Explainer();
  readonly #errors: LogErrors;
  /** The last error that each exit code came with, for when the log of the final failure goes too soon to be read. */
  readonly #earlierErrors = new Map<number | null, Diagnosis["error"]>();
  #confirmNotBefore = 0;

  constructor(
    private readonly client: KubeClient,
    private readonly subject: WatchedSubject,
  ) {
    this.#errors = new LogErrors(client);
  }

  standingIn(snapshot: Snapshot, object: KubeObject): Standing {
    const now = this.client.now();
    const pods = this.subject.podsIn(snapshot);
    const diagnosed = this.#explainer.explain([object, ...pods], snapshot, now);
    const [own, ...ofPods] = diagnosed as [Explained, ...Explained[]];
    return { snapshot, own, pods: ofPods, changesAt: this.#explainer.nextChange(diagnosed, snapshot, now) };
  }

  /** A Job whose containers restart in place deletes its pod as it fails, so each error is read as soon as it shows. */
  async noteErrors({ snapshot, pods }: Standing): Promise<void> {
    const diagnosed = pods.filter(({ object }) => (object as Pod).spec?.restartPolicy !== "Never");
    const world = { snapshot, diagnosed, records: [] };
    await this.#errors.read(world, LOGS_AT_A_TIME);
    for (const { diagnosis } of this.#errors.attach(world)) {
      if (diagnosis.error) this.#earlierErrors.set(diagnosis.exitCode, diagnosis.error);
    }
  }

  /** A result if it can never start, and otherwise when to ask again. */
  async neverStarts(standing: Standing): Promise<WaitResult | number> {
    const now = this.client.now();
    const dueAt = Math.max(this.#dueTimeOf(standing, now), this.#confirmNotBefore);
    if (now < dueAt) return dueAt;
    const diagnosis = await this.#confirm(standing);
    if (diagnosis) return { succeeded: false, exitCode: NEVER_RAN, diagnosis, isStuck: true };
    this.#confirmNotBefore = now + LOOK_AGAIN_AFTER;
    return this.#confirmNotBefore;
  }

  /** The watches of the subject, its pods and their Events can each be behind the others, so a failure is read afresh. */
  async conclude(cached: Standing, result: RunResult, isThorough: boolean): Promise<Standing & { result: WaitResult }> {
    const { object } = cached.own;
    const isPlainSuccess = result === "Succeeded" && !wasStoppedShort(cached.own.diagnosis);
    const snapshot = isPlainSuccess && !isThorough ? cached.snapshot : await this.#readAfresh();
    const standing = this.standingIn(this.subject.withFailedPods(snapshot, cached.snapshot), object);
    const { own, pods } = standing;
    const wasCutShort =
      wasStoppedShort(own.diagnosis) || (object.kind === PODS.kind && own.diagnosis.outlook !== "healthy");
    if (result === "Succeeded" && !wasCutShort) {
      return { ...standing, result: resultFor(result, asSuccess(own.diagnosis)) };
    }

    const { namespace } = this.client;
    const records = (await listPostMortems(this.client, { namespace }).catch(ignore(403, 404))) ?? [];
    const world = { snapshot: standing.snapshot, diagnosed: [own, ...pods], records };
    await this.#errors.read(world, LOGS_AT_A_TIME);
    const diagnosed = this.#errors.attach(world);
    const run =
      ownerOfRun(object) && runsIn({ ...world, diagnosed }).find(({ name }) => name.uid === object.metadata?.uid);
    const { diagnosis } = run || diagnosed[0] || own;
    const error = diagnosis.error ?? diagnosed[0]?.diagnosis.error ?? this.#earlierErrors.get(diagnosis.exitCode);
    const ending = result === "Cancelled" ? result : "Failed";
    return { ...standing, result: resultFor(ending, { ...diagnosis, ...(error && { error }) }) };
  }

  #dueTimeOf(standing: Standing, now: number): number {
    const rulings = standing.pods.map((explained) => ruleOnWait(waitOf(explained, standing.snapshot), now));
    return rulings.reduce(
      (due, ruling) => Math.min(due, ruling.type === "leave" ? ruling.until : 0),
      refusedUntil(standing),
    );
  }

  async #confirm({ snapshot, own, pods }: Standing): Promise<Diagnosis | undefined> {
    for (const explained of pods) {
      const ruling = await ruleAfresh(this.client, waitOf(explained, snapshot), snapshot);
      if (ruling.type === "giveUp") return { ...ruling.diagnosis, subject: own.diagnosis.subject };
    }
    if (refusedUntil({ own, pods }) > this.client.now()) return undefined;
    const latest = this.standingIn(await this.#readAfresh(), own.object);
    return refusedUntil(latest) > this.client.now() ? undefined : latest.own.diagnosis;
  }

  #readAfresh(): Promise<Snapshot> {
    const isPod = this.subject.object?.kind === PODS.kind;
    return snapshotOfCluster(this.client, { namespace: this.client.namespace, subjects: [isPod ? PODS : JOBS] });
  }
}

function waitOf({ object, diagnosis }: Explained, snapshot: Snapshot): Wait {
  const pod = object as Pod;
  return { pod, job: jobOf(pod, snapshot), diagnosis, limits: LIMITS };
}

/** How long to bear with an owner whose pods the API server refuses. Infinity if it does not. */
function refusedUntil({ own: { diagnosis }, pods }: Pick<Standing, "own" | "pods">): number {
  const { reason, since } = diagnosis;
  const isRefused = describeReason(reason)?.area === "Admission" || reason === "ExceededResourceQuota";
  if (!isRefused || pods.some(({ object }) => !isFinished(object as Pod))) return Infinity;
  return deadlineOfRefusal(diagnosis, LIMITS, parseTime(since) ?? 0).at;
}

/** An owner that only its pods speak for, or whose word for success no check knows, would read as still waiting. */
function asSuccess(diagnosis: Diagnosis): Diagnosis {
  if (diagnosis.reason === "Succeeded") return diagnosis;
  const { subject, since } = diagnosis;
  const words = { message: `The ${subject.kind} succeeded.`, hint: "", evidence: [] };
  return { subject, since, reason: "Succeeded", outlook: "healthy", container: null, exitCode: null, ...words };
}
