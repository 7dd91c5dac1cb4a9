import type { Logger } from "pino";
import { messageOf } from "../api/errors.ts";
import { type KubeObject, keyOf, nameOf, type Pod } from "../api/kubernetes.ts";
import { HOLD_FINALIZER } from "../api/names.ts";
import { POLICY_DEFAULTS } from "../api/policy.ts";
import { PODS, STATEFUL_SETS } from "../api/resources.ts";
import type { AttemptFeed } from "../controller/attempt-feed.ts";
import type { EventRecorder, Notice } from "../controller/event-recorder.ts";
import type { KubeClient } from "../kube/client.ts";
import { hasCode, isNotFound } from "../kube/errors.ts";
import { isAnotherObject, removePodFinalizer } from "../kube/finalizers.ts";
import { isFinished, nodeClockLag } from "../pods/state.ts";
import { describePolicy, type Governing } from "../policies/precedence.ts";
import type { StatusReporter } from "../policies/status-reporter.ts";
import { isProgramFailure } from "../runs/log-error.ts";
import type { Effects } from "./drive.ts";
import type { Relay } from "./event-relay.ts";
import type { Facts, Intervention, Step } from "./facts.ts";
import { failPod, retract, setDeadline } from "./failing.ts";
import type { Result } from "./memory.ts";
import { announcement, explanation, ownerObjectOf, withReport } from "./notices.ts";
import type { Pacer } from "./pacer.ts";
import { endedAt } from "./pod-life.ts";
import { readAfresh } from "./read-afresh.ts";
import { recreationAnnotation } from "./recreations.ts";
import { willRetry } from "./retry.ts";

export interface ExecutorOptions {
  client: KubeClient;
  now(): number;
  log: Pick<Logger, "info" | "warn">;
  events: Pick<EventRecorder, "record">;
  relay: Relay;
  feed: AttemptFeed;
  status: Pick<StatusReporter, "acted">;
  pacer: Pacer;
  /** We have written over this pod, so the cache's copy is out of date. */
  wrote(pod: Pod, written: Pod | undefined): void;
  /** Has the pod looked at again. */
  wake(pod: Pod): void;
}

type Of<Type extends Step["type"]> = Extract<Step, { type: Type }>;

const DONE: Result = { type: "done" };

/** Carries out one step at a time. It decides nothing, and remembers nothing. */
export class Executor implements Effects {
  constructor(private readonly options: ExecutorOptions) {}

  async apply(step: Step, facts: Facts): Promise<Result> {
    try {
      return (await this.#apply(step, facts)) ?? DONE;
    } catch (error) {
      if (isNotFound(error) || isAnotherObject(error)) return { type: "gone" };
      throw error;
    }
  }

  async #apply(step: Step, facts: Facts): Promise<Result | undefined> {
    const { pod, owner, governing } = facts;
    const { client, now, pacer, feed, wrote } = this.options;
    const job = typeof facts.job === "object" ? facts.job : undefined;
    switch (step.type) {
      case "Explain":
        return void this.#explain(step, facts);
      case "Announce":
        return void (governing && (await this.#tell(pod, announcement(step.intervention, governing))));
      case "Observe":
        return governing && this.#observe(step.intervention, pod, governing);
      case "Record":
        return this.#record(facts, step) ? DONE : { type: "pending" };
      case "Amend":
        return void (await feed.keeper.amend(pod, step.note));
      case "BookTurn":
      case "TakeTurn":
        if (step.type === "TakeTurn" && pacer.take(now())) return DONE;
        return { type: "booked", turnAt: pacer.book(step.lane, now()) };
      case "ReadAfresh": {
        const fresh = await readAfresh(client, facts);
        return fresh ? { type: "read", fresh } : { type: "gone" };
      }
      case "TryDeadline":
        return this.#tryDeadline(pod);
      case "HoldPod":
        return this.#hold(step, facts);
      case "ReleasePod":
        return this.#release(step, facts);
      case "FailPod":
        wrote(pod, await failPod(client, { ...step, pod, owner }, now()));
        return this.#countIntervention(step, pod, governing);
      case "SetDeadline":
        return void wrote(pod, await setDeadline(client, pod));
      case "Retract":
        return void wrote(pod, await retract(client, pod, job, now()));
      case "RecreatePod": {
        const metadata = { uid: step.set.metadata?.uid, annotations: recreationAnnotation(pod, step.set, now()) };
        await client.patch(STATEFUL_SETS, nameOf(step.set), { metadata });
        return this.#delete(step, facts);
      }
      case "DeletePod":
        return this.#delete(step, facts);
    }
  }

  /** Nothing waits for this, so a slow log delays only its own Event. */
  async #explain({ diagnosis, remark }: Of<"Explain">, { pod, rules }: Facts): Promise<void> {
    const { keeper } = this.options.feed;
    const report = isProgramFailure(diagnosis) ? await keeper.readError(pod, diagnosis, rules?.errors) : undefined;
    await this.#tell(pod, explanation(withReport(diagnosis, report), remark), { canWait: true });
  }

  #observe(intervention: Intervention, pod: Pod, governing: Governing<"pods">): undefined {
    const notice = announcement(intervention, governing);
    if ("diagnosis" in intervention) void this.#tell(pod, notice, { canWait: true });
    // A pod that succeeded is healthy, so it is only counted.
    else if (intervention.type === "HoldPod" || intervention.keep === "failedPod") {
      void this.options.events.record(pod, { ...notice, canWait: true });
    }
    this.#countIntervention(intervention, pod, governing);
  }

  async #tryDeadline(pod: Pod): Promise<Result | undefined> {
    try {
      return void (await setDeadline(this.options.client, pod, { dryRun: true }));
    } catch (error) {
      if (!hasCode(error, 400, 403, 422) || isAnotherObject(error)) throw error;
      return { type: "refused", message: error.message };
    }
  }

  async #hold(step: Of<"HoldPod">, { pod, governing }: Facts): Promise<Result | undefined> {
    const { client, log, wrote } = this.options;
    const { uid, resourceVersion } = pod.metadata ?? {};
    const metadata = { uid, finalizers: [HOLD_FINALIZER], ...(step.ifUnchanged && { resourceVersion }) };
    try {
      wrote(pod, await client.patch(PODS, nameOf(pod), { metadata }, { type: "strategic" }));
      return this.#countIntervention(step, pod, governing);
    } catch (error) {
      // A hold is best effort, and must not cost the post-mortem. With a 404 or a 422, the owner was quicker.
      if (!hasCode(error, 404, 409, 422)) log.warn({ pod: keyOf(pod), error: messageOf(error) }, "cannot hold a pod");
      return { type: "skipped" };
    }
  }

  async #release(step: Of<"ReleasePod">, { pod, governing, mode, memory }: Facts): Promise<undefined> {
    await removePodFinalizer(this.options.client, pod, HOLD_FINALIZER);
    this.options.wrote(pod, undefined);
    // The cache can still show a hold that we took off. Writing again is harmless, but it is not another release.
    if (mode === "Enforce" && memory.wasHeld !== false) this.#count(governing, step.type, pod);
  }

  async #delete(step: Intervention, { pod, governing }: Facts): Promise<undefined> {
    if (!(await this.options.client.delete(PODS, pod, { ifUnchanged: true }))) return;
    this.options.wrote(pod, undefined);
    this.#countIntervention(step, pod, governing);
  }

  #record(facts: Facts, { diagnosis, isGivenUp = false }: Of<"Record">): boolean {
    const { pod, rules, memory, attempt } = facts;
    const { now, feed, wake } = this.options;
    const keep = rules?.keep?.postMortem ?? POLICY_DEFAULTS.keep.postMortem;
    const finishedAt = isFinished(pod) ? endedAt(pod) + nodeClockLag(pod) : now();
    return (
      memory.isRecorded ||
      feed.publishFailure(
        {
          pod,
          attempt: attempt(diagnosis),
          keep,
          finishedAt,
          rules: rules?.errors,
          keepHistory: rules?.keep?.history,
          willRetry: willRetry(facts, isGivenUp, now()),
        },
        () => wake(pod),
      )
    );
  }

  async #tell(pod: Pod, notice: Notice, pace?: Pick<Notice, "canWait">): Promise<void> {
    const { events, relay } = this.options;
    const owner = ownerObjectOf(pod);
    if (owner) relay(owner, notice);
    // Without the pod's name, the same cause in many pods is one Event on their owner.
    const paced = { ...notice, ...pace };
    await Promise.all([events.record(pod, paced), owner && events.record(owner, paced)]);
  }

  #countIntervention(step: Intervention, pod: Pod, governing: Facts["governing"]): undefined {
    const reason = "diagnosis" in step ? step.diagnosis.reason : undefined;
    this.#count(governing, step.type, pod, reason);
    if (step.type === "FailPod" && step.ending) this.#count(governing, "EndJob", step.ending.job, reason);
  }

  #count(governing: Facts["governing"], action: string, object: KubeObject, reason?: string): undefined {
    if (!governing) return;
    const { policy, mode } = governing;
    this.options.status.acted("pods", governing, action, object, reason);
    this.options.log.info(
      { action, mode, object: keyOf(object), reason, policy: describePolicy(policy) },
      "a policy applied",
    );
  }
}
