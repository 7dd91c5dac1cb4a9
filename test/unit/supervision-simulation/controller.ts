/** The real decisions and the real executor, over caches that lag or fail, requests that go wrong, and crashes. */

import { SECOND } from "../../../src/api/time.ts";
import { ApiError } from "../../../src/kube/errors.ts";
import { ServerClock } from "../../../src/kube/server-clock.ts";
import { policiesIn } from "../../../src/policies/precedence.ts";
import { supervisePod } from "../../../src/supervision/drive.ts";
import { Executor } from "../../../src/supervision/executor.ts";
import { Pacer } from "../../../src/supervision/pacer.ts";
import { WaitWatcher } from "../../../src/supervision/wait-watcher.ts";

const INTERRUPTED = new Error("the request or its reply was lost");
const CONFLICT = new ApiError(409, "the object has been modified", {});
const NOT_FOUND = new ApiError(404, "not found", {});
const FORBIDDEN = new ApiError(403, "forbidden", {});

const NODES = [{ metadata: { name: "node" }, status: { allocatable: { cpu: "16" } } }];
const CLAIMS = [{ metadata: { namespace: "etl", name: "data", uid: "claim" }, status: { phase: "Pending" } }];
const STATEFUL_SET = { metadata: { namespace: "etl", name: "db" } };

export class SimulatedController {
  faulty = true;
  /** Reads of Events are refused, and their cache stands still. */
  areEventsDown;
  /** The watch of policies is failing, and their cache stands still. */
  arePoliciesDown = false;
  #memory;
  #clock;
  #cursors = { pod: 0, job: 0, sibling: 0, events: 0 };
  #policies;
  #ranked;

  /** `oracle` is told of every write before it takes effect. */
  constructor(world, oracle, { watchesWaits = false } = {}) {
    Object.assign(this, { world, oracle, watchesWaits, random: world.random });
    this.areEventsDown = world.scenario.areEventsDown ?? false;
    this.crash();
    const executor = new Executor({
      client: this.#client,
      now: this.#now,
      // A hold that fails is only logged, which must not hide the oracle's objection to it.
      log: {
        info() {},
        warn({ error }) {
          if (error !== INTERRUPTED.message) throw new Error(error);
        },
      },
      // Events queue behind those of other pods.
      events: { record: async (_, { message }) => message.includes(" will ") && this.#takeTime([0, 0, 20]) },
      relay() {},
      feed: {
        publishFailure: () => !this.faulty || this.random.chance(0.7),
        keeper: { amend: async () => {}, readError: async () => ({ wasRead: false }) },
      },
      status: { acted: (_section, _policy, action) => oracle.beforeCounting(action) },
      pacer: new Pacer(10),
      wrote() {},
      wake() {},
    });
    const watcher = new WaitWatcher(
      { noteWait: (_, wait) => Object.assign(this, { recordedWait: wait }) },
      this.#client,
    );
    this.effects = {
      watch: this.watchesWaits ? (facts) => watcher.see(facts, this.#now()) : undefined,
      apply: (step, facts) => {
        oracle.beforeStep(step, { areEventsDown: this.areEventsDown });
        return executor.apply(step, facts);
      },
    };
  }

  #now = () => this.#clock.now();

  crash() {
    const { world } = this;
    this.#memory = undefined;
    this.oracle.afterCrash();
    const wall = () => world.now + world.scenario.controllerClock * SECOND;
    this.#clock = new ServerClock({ wall, monotonic: () => world.now });
    // A new process lists the pods before it decides anything.
    this.#clock.timeRequest()(new Date(world.now).toUTCString());
  }

  /** Returns when it wants to be called again, by the world's clock. */
  async reconcile() {
    const { world, random } = this;
    for (const [kind, at] of Object.entries(this.#cursors)) {
      const newest = Math.max(0, world.history[kind].length - 1);
      const isStalled = { events: this.areEventsDown, sibling: this.faulty && world.scenario.isSiblingStale }[kind];
      if (!isStalled) this.#cursors[kind] = this.faulty && random.chance(0.3) ? random.between(at, newest) : newest;
    }
    const pod = this.#cached("pod");
    if (!pod) return Infinity;
    const keep = (memory) => {
      this.#memory = memory;
    };
    try {
      const wakeAt = await supervisePod(
        { pod, isGone: false, memory: this.#memory ?? {}, keep },
        this.#caches,
        this.effects,
        this.#now,
      );
      return wakeAt - this.#now() + world.now;
    } catch (error) {
      if (error !== INTERRUPTED && error !== CONFLICT) throw error;
      if (random.chance(0.3)) this.crash();
      return world.now + SECOND;
    }
  }

  #cached(kind) {
    return this.world.history[kind][this.#cursors[kind]];
  }

  #caches = {
    // The cache of Events leaves out those that every healthy pod sends.
    evidence: (_, fields) => ({
      events: this.#cached("events").filter(({ reason }) => reason !== "Started"),
      nodes: NODES,
      claims: CLAIMS,
      volumes: [],
      ...fields,
    }),
    jobOf: () => this.#cached("job"),
    podsOf: () => [this.#cached("sibling") ?? []].flat(),
    statefulSetOf: () => (this.world.scenario.restartPolicy === "Always" ? STATEFUL_SET : undefined),
    policiesIn: () => {
      if (this.#policies !== this.world.policies && !(this.arePoliciesDown && this.#policies)) {
        this.#policies = this.world.policies;
        this.#ranked = policiesIn({ name: "etl", labels: {} }, this.#policies);
      }
      return this.#ranked;
    },
    arePoliciesStale: () => this.arePoliciesDown,
    isTerminating: () => false,
    writableAt: () => 0,
    pullsPausedUntil: () => 0,
  };

  #client = {
    find: async ({ kind }) => {
      this.#takeTime([0, 0, 0.3]);
      return kind === "PersistentVolumeClaim" ? CLAIMS[0] : this.world.history[kind.toLowerCase()].at(-1);
    },
    list: async ({ kind }, { fieldSelector } = {}) => {
      const { history } = this.world;
      if (kind !== "Event") return kind === "Pod" ? history.sibling.slice(-1) : [];
      if (this.areEventsDown) throw FORBIDDEN;
      return history.events.at(-1).filter(({ involvedObject }) => fieldSelector.endsWith(`=${involvedObject.uid}`));
    },
    patch: ({ kind }, _name, patch, { query } = {}) =>
      this.#write(() => {
        if (kind === "StatefulSet") return STATEFUL_SET;
        const current = this.#current(kind, patch.metadata?.resourceVersion);
        if (query?.dryRun) return current;
        return kind === "Job" ? this.#patchJob(current, patch) : this.#patchPod(patch);
      }),
    delete: (_, pod, { ifUnchanged }) =>
      this.#write(() => {
        this.#current("Pod", ifUnchanged && pod.metadata.resourceVersion);
        this.oracle.beforeDelete();
        this.world.put("pod", undefined);
        return true;
      }),
  };

  #current(kind, resourceVersion) {
    const current = this.world.history[kind.toLowerCase()].at(-1);
    if (!current) throw NOT_FOUND;
    if (resourceVersion && resourceVersion !== current.metadata.resourceVersion) throw CONFLICT;
    return current;
  }

  #patchJob(job, { metadata, spec }) {
    if (spec.backoffLimit < job.spec.backoffLimit) this.oracle.beforeEndingJob();
    return this.world.put("job", {
      ...job,
      metadata: { ...job.metadata, ...metadata },
      spec: { ...job.spec, ...spec },
    });
  }

  #patchPod({ metadata, spec, status }) {
    if (status?.phase || spec?.activeDeadlineSeconds) this.oracle.beforeFailing({ spec, status });
    if (metadata.finalizers) this.oracle.beforeHold();
    const changesFinalizers = metadata.finalizers || metadata["$deleteFromPrimitiveList/finalizers"];
    return this.world.updatePod({ metadata: changesFinalizers && { finalizers: metadata.finalizers }, spec, status });
  }

  #takeTime(choices) {
    if (this.faulty) this.world.runUntil(this.world.now + this.random.pick(choices) * SECOND);
  }

  async #write(effect) {
    const { world } = this;
    const versions = world.history.pod.length + this.random.between(0, 2);
    // The worst moment for a slow write to arrive is just after the pod has changed.
    if (this.faulty && this.random.chance(0.3))
      world.runUntil(world.now + 300 * SECOND, () => world.history.pod.length > versions);
    const fault = this.faulty && this.random.chance(0.12) && this.random.pick(["lost request", "lost reply"]);
    if (fault === "lost request") throw INTERRUPTED;
    const reply = effect();
    if (fault) throw INTERRUPTED;
    return reply;
  }
}
