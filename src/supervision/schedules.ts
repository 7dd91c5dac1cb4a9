/** Tells of the CronJobs under a policy that leave out runs. It changes nothing, in any mode. */
import type { Diagnosis } from "../api/diagnosis.ts";
import {
  type CronJob,
  controllerOf,
  type Job,
  type KubeObject,
  keyOf,
  nameOf,
  type Pod,
  toKey,
} from "../api/kubernetes.ts";
import { CRON_JOBS, PODS } from "../api/resources.ts";
import { HOUR } from "../api/time.ts";
import type { HistoryKeeper } from "../controller/attempt-feed.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { ProblemPublisher } from "../controller/problem-feed.ts";
import type { WorkQueue } from "../controller/work-queue.ts";
import { diagnoseUntil } from "../diagnosis/diagnose.ts";
import { hasLeftOutRuns } from "../diagnosis/reasons.ts";
import type { Informer } from "../kube/informer.ts";
import type { Lookup } from "../kube/store.ts";
import { governingPod } from "../policies/governing-pod.ts";
import { isExempt } from "../policies/precedence.ts";
import { cronJobCache, trimCronJob } from "./cron-job-cache.ts";
import { explanation } from "./notices.ts";
import type { SupervisedObjects } from "./supervised-objects.ts";
import { wouldBePodOf } from "./would-be-pod.ts";

/** The message changes with each run that is left out, but one Event in half of an Event's life is enough. */
const REPEAT_EVENT_AFTER = HOUR / 2;

interface Reported {
  uid: string | undefined;
  diagnosis: Diagnosis;
  eventAt: number;
  /** Its `lastScheduleTime` when it last left out a run, and each that it has had since. */
  scheduleTimes: Set<string | undefined>;
}

export class ScheduleWatcher {
  readonly #cronJobs: Informer<CronJob>;
  readonly #jobsOf: Lookup<Job>;
  readonly #queue: WorkQueue;
  readonly #told = new Map<string, Reported>();

  constructor(
    private readonly context: ControllerContext,
    private readonly objects: SupervisedObjects,
    private readonly history: Pick<HistoryKeeper, "read">,
    private readonly problems: ProblemPublisher,
  ) {
    const { jobs, cluster, policies } = objects;
    this.#cronJobs = context.shared(cronJobCache);
    this.#jobsOf = jobs.index((job) =>
      controllerOf(job)?.kind === CRON_JOBS.kind ? controllerOf(job)?.uid : undefined,
    );
    this.#queue = context.queue("schedules", (key) => this.#reconcile(key), { concurrency: 2 });

    this.#cronJobs.subscribe((cronJob, previous) => this.#enqueue(cronJob ?? previous));
    jobs.subscribe((job, previous) => this.#enqueue(job ?? previous));
    cluster.pods.subscribe((pod, previous) => this.#enqueue(pod ?? previous));
    cluster.events.subscribe((event) => {
      const { kind, namespace, name = "" } = event?.involvedObject ?? {};
      const cache = [this.#cronJobs, jobs, cluster.pods].find(({ resource }) => resource.kind === kind);
      this.#enqueue(cache?.get({ namespace, name }));
    });
    const sweep = (namespace?: string): void => {
      const cronJobs = namespace === undefined ? this.#cronJobs.list() : this.#cronJobs.inNamespace(namespace);
      for (const cronJob of cronJobs) this.#enqueue(cronJob);
    };
    policies.onChange(sweep);
    context.onLeading(() => {
      this.#told.clear();
      sweep();
    });
  }

  /** For a CronJob, or for the one that this Job or pod belongs to. */
  #enqueue(object: KubeObject | undefined): void {
    if (!object || !this.context.isLeading()) return;
    const owner = controllerOf(object);
    if (object.kind === CRON_JOBS.kind) this.#queue.add(keyOf(object));
    else if (object.kind === PODS.kind) this.#enqueue(this.objects.jobOf(object as Pod));
    else if (owner?.kind === CRON_JOBS.kind) this.#queue.add(toKey({ ...nameOf(object), name: owner.name }));
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const cached = this.#cronJobs.get(key);
    const isWatched = cached && this.#isUnderPolicy(cached);
    if (!isWatched || cached.metadata?.uid !== this.#told.get(key)?.uid) this.#clear(key, "gone");
    if (!isWatched) return undefined;

    let [cronJob, judged] = [cached, await this.#judge(cached)];
    if (judged.diagnosis.reason === "ScheduleMissed" && this.#told.get(key)?.diagnosis.reason !== "ScheduleMissed") {
      // A watch that has stalled looks just like a CronJob that makes nothing.
      const fresh = await this.context.client.find(CRON_JOBS, nameOf(cached));
      if (!fresh) return undefined;
      cronJob = trimCronJob(fresh);
      judged = await this.#judge(cronJob);
    }
    const { diagnosis, changesAt } = judged;
    if (hasLeftOutRuns(diagnosis)) return Math.min(changesAt, this.#raise(key, cronJob, diagnosis));
    // The run that follows has still to show that the trouble is over. Where runs overlap, some Job is always active
    // and the newest has never succeeded, so there a second run shows it.
    const { active, lastScheduleTime } = cronJob.status ?? {};
    const runsSince = (this.#told.get(key)?.scheduleTimes.add(lastScheduleTime).size ?? 1) - 1;
    if (!active?.length || diagnosis.reason === "Succeeded" || runsSince > 1) {
      this.#clear(key, diagnosis.outlook === "healthy" ? "recovered" : "gone");
    }
    return changesAt;
  }

  #isUnderPolicy(cronJob: CronJob): boolean {
    const job = wouldBeJobOf(cronJob);
    const policies = this.objects.policies.inNamespace(cronJob.metadata?.namespace ?? "");
    return !isExempt(cronJob) && governingPod(wouldBePodOf(job), job, policies) !== undefined;
  }

  async #judge(cronJob: CronJob): Promise<{ diagnosis: Diagnosis; changesAt: number }> {
    const { cluster } = this.objects;
    const { namespace = "", name, uid = "" } = cronJob.metadata ?? {};
    const mayBeBlocked = cronJob.spec?.concurrencyPolicy === "Forbid" && Boolean(cronJob.status?.active?.length);
    const history = mayBeBlocked ? await this.history.read(namespace, `cronjob/${name}`) : undefined;
    const jobs = this.#jobsOf(uid);
    const pods = jobs.flatMap((job) => this.objects.podsOf(job));
    const evidence = cluster.evidence(cronJob, {
      workload: cronJob,
      workloads: jobs,
      pods,
      podsArePartial: true,
      events: [cronJob, ...jobs, ...pods].flatMap((object) => cluster.evidence(object, {}).events ?? []),
      histories: history && [{ metadata: { namespace }, spec: history }],
    });
    return diagnoseUntil(evidence, this.context.clock.now());
  }

  /** Returns when its Event is due again. */
  #raise(key: string, cronJob: CronJob, diagnosis: Diagnosis): number {
    const now = this.context.clock.now();
    const last = this.#told.get(key);
    const isTold = last?.diagnosis.reason === diagnosis.reason && now < last.eventAt + REPEAT_EVENT_AFTER;
    // Whoever suspended it knows that, and many are suspended for good.
    if (!isTold && diagnosis.reason !== "Suspended") void this.context.events.record(cronJob, explanation(diagnosis));
    const eventAt = isTold ? last.eventAt : now;
    const scheduleTimes = new Set([cronJob.status?.lastScheduleTime]);
    this.#told.set(key, { uid: cronJob.metadata?.uid, diagnosis, eventAt, scheduleTimes });
    const job = wouldBeJobOf(cronJob);
    const labels = { ...cronJob.metadata?.labels, ...job.metadata?.labels, ...job.spec?.template.metadata?.labels };
    const workload = `cronjob/${diagnosis.subject.name}`;
    // The cause is part of the signature. It is known only while its Event lasts, and the alert must outlast that.
    const lasting = { ...diagnosis, cause: undefined };
    this.problems.raise({ kind: "missed", workload, owner: CRON_JOBS.kind, labels, diagnosis: lasting });
    return eventAt + REPEAT_EVENT_AFTER;
  }

  #clear(key: string, ending: "recovered" | "gone"): void {
    const subject = this.#told.get(key)?.diagnosis.subject;
    if (subject) this.problems.clear(subject, ending);
    this.#told.delete(key);
  }
}

/** The Job that it would create, as far as a policy looks at it. */
function wouldBeJobOf({ metadata, spec }: CronJob): Job {
  const { namespace, name = "", uid = "" } = metadata ?? {};
  const ownerReferences = [{ apiVersion: CRON_JOBS.apiVersion, kind: CRON_JOBS.kind, name, uid, controller: true }];
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { ...spec?.jobTemplate.metadata, namespace, name, ownerReferences },
    spec: spec?.jobTemplate.spec,
  };
}
