/** The real `driveTask`, with caches that lag, replies that get lost, and a process that crashes. */

import { ServerClock } from "../../../src/kube/server-clock.ts";
import { belongsTo, podNameOf } from "../../../src/tasks/build-pod.ts";
import { createOnce, RECENT } from "../../../src/tasks/create-once.ts";
import { driveTask } from "../../../src/tasks/drive.ts";
import { closedAttempts } from "../../../src/tasks/status.ts";
import { trimTask } from "../../../src/tasks/task-cache.ts";
import { SimulatedLocks } from "./locks.ts";

class Interrupted extends Error {}

export class SimulatedController {
  faulty = true;
  /** How often its watches deliver nothing between two passes. */
  stalling = 0;
  /** While it is, the world goes on without it. */
  isPaused = false;
  #taskAt;
  #podsAt = 0;
  #lastKnownPods = new Map();
  #locks;
  /** When both caches were last current, which is the most that the echo of a write could show. */
  #currentAt;

  /** `without` takes one safeguard away. By default it starts just after the first task was stored. */
  constructor(cluster, { random, meanwhile, longPause, without, taskAt = 1 }) {
    Object.assign(this, { cluster, meanwhile, longPause, without, random });
    const skew = this.random.pick([0, -300_000, 120_000, 300_000]);
    this.clock = new ServerClock({ wall: () => cluster.now + skew, monotonic: () => cluster.now });
    // A controller lists its caches before it decides anything.
    this.#hearFromServer();
    this.#taskAt = taskAt;
    this.#locks = new SimulatedLocks(cluster, this.clock, without);
  }

  /** The task's cache is listed afresh for each term. The pods' cache may be a standby's, and as stale as can be. */
  crash() {
    this.#taskAt = this.cluster.taskHistory.length - 1;
    this.#podsAt = this.random.between(0, this.cluster.podHistory.length - 1);
    this.#lastKnownPods.clear();
    this.#currentAt = undefined;
    this.#locks = new SimulatedLocks(this.cluster, this.clock, this.without);
  }

  /** One pass over the task of this world. `promises` is told of every write before it happens. */
  async reconcile(world, promises) {
    if (!this.faulty || !this.random.chance(this.stalling)) this.#catchUp();
    const task = this.cluster.taskHistory[this.#taskAt].find(
      ({ metadata }) => metadata.uid === world.task.metadata.uid,
    );
    if (!task) return;
    const facts = {
      task: trimTask(task),
      pods: this.cluster.podHistory[this.#podsAt].filter((pod) => belongsTo(pod, task)),
      lastKnownPod: this.#lastKnownPods.get(task.metadata.uid),
      evidence: (_pod, fields) => ({ ...fields }),
      isNodeReady: (name) => !world.lostNodes.has(name),
      postMortemName: (pod) => pod.metadata.uid,
      ...(task.spec.lock && this.#locks.factsAt(this.#taskAt, this.#podsAt, task)),
    };
    await driveTask(facts, this.#effectsOn(task, world, promises), () => this.clock.now()).catch((error) => {
      if (!(error instanceof Interrupted)) throw error;
    });
  }

  #catchUp() {
    const { taskHistory, podHistory, now } = this.cluster;
    const advance = (at, { length }) =>
      this.faulty && this.random.chance(0.4) ? this.random.between(at, length - 1) : length - 1;
    const podsWereAt = this.#podsAt;
    this.#taskAt = advance(this.#taskAt, taskHistory);
    this.#podsAt = advance(this.#podsAt, podHistory);
    if (this.#taskAt === taskHistory.length - 1 && this.#podsAt === podHistory.length - 1) this.#currentAt = now;

    // As in the reconciler, a pod of the current attempt that the watch has shown going is remembered.
    const passed = podHistory.slice(podsWereAt, this.#podsAt).flat();
    for (const task of passed.length > 0 ? taskHistory[this.#taskAt] : []) {
      const name = podNameOf(task, closedAttempts(task).length);
      const isCurrent = ({ metadata }) => metadata.name === name;
      const seen = passed.find(isCurrent);
      if (seen && !podHistory[this.#podsAt].some(isCurrent))
        this.#lastKnownPods.set(task.metadata.uid, { name, uid: seen.metadata.uid });
    }
  }

  #effectsOn(task, world, promises) {
    const { records } = world;
    return {
      createPod: async (wanted) => {
        const { pod, ...result } = await this.#createOnce(task, wanted, world);
        if (pod) this.#lastKnownPods.set(task.metadata.uid, { name: pod.metadata.name, uid: pod.metadata.uid });
        return result;
      },
      readPod: (name) => this.#request(() => world.pods.find(({ metadata }) => metadata.name === name)),
      readSurroundings: () => this.#request(() => ({ events: world.events })),
      readLockPods: () => this.#request(() => this.#locks.listPods()),
      writeStatus: (status) =>
        this.#request(() => {
          if (trimTask(task) !== task) throw new Error("broken: no status is made from a trimmed task");
          if (task !== world.task || world.isDeleted) throw new Interrupted("conflict");
          promises.beforeStatus(status);
          world.setTask({ ...task, status: this.#locks.asWritten(status) });
        }),
      recordFailure: ({ pod }) => {
        if (!this.faulty || this.random.chance(0.5)) records.add(pod.metadata.uid);
        return records.has(pod.metadata.uid);
      },
      amendRecord: () => this.#request(() => {}),
      stopPod: (pod, activeDeadlineSeconds) =>
        this.#request(() => {
          promises.beforeStop(pod, activeDeadlineSeconds);
          world.update(pod, { spec: { activeDeadlineSeconds } });
        }),
      deletePod: (pod) =>
        this.#request(() => {
          promises.beforeDelete(pod, records);
          world.deletePod(pod);
        }),
      releasePod: (pod) => this.#request(() => world.update(pod, { metadata: { finalizers: [] } })),
      deleteTask: () => this.#request(() => promises.beforeExpiry()),
    };
  }

  #createOnce(task, wanted, world) {
    const { without } = this;
    const since = (began) => () => world.now - began;
    const create = async (lastCheck) => {
      if (this.faulty && this.random.chance(0.1)) await this.longPause(this);
      if (without !== "the last check before a create") lastCheck();
      return this.#request(() => this.#create(wanted, world));
    };
    // The name is what stops two controllers that both look at the same moment, so it is tried with no look at all.
    if (without === "looking before a create" || without === "deterministic names") return create(() => {});
    const isCacheRecent = this.#currentAt !== undefined && world.now - this.#currentAt <= RECENT;
    return createOnce({
      cacheAge: isCacheRecent ? since(this.#currentAt) : undefined,
      startStopwatch: () => since(world.now),
      podExists: () => this.#request(() => world.pods.some(({ metadata }) => metadata.name === wanted.metadata.name)),
      isTaskUnchanged: () => this.#request(() => task === world.task && !world.isDeleted),
      create,
    });
  }

  #create(wanted, world) {
    // As in the API server, a quota is checked before the name.
    if (this.faulty && this.random.chance(0.1)) {
      const message = "exceeded quota: q, requested: pods=1, used: pods=2, limited: pods=2";
      return { type: "refused", refusal: { code: 403, message } };
    }
    const isTaken = world.pods.some(({ metadata }) => metadata.name === wanted.metadata.name);
    // A generated name never clashes.
    if (isTaken && this.without !== "deterministic names") return { type: "exists" };
    const finalizers = this.without === "the finalizer" ? [] : wanted.metadata.finalizers;
    return { type: "created", pod: world.addPod({ ...wanted, metadata: { ...wanted.metadata, finalizers } }) };
  }

  #hearFromServer() {
    if (this.without !== "the server's clock") this.clock.timeRequest()(new Date(this.cluster.now).toUTCString());
  }

  async #request(effect) {
    this.#hearFromServer();
    if (!this.faulty) return effect();
    if (this.random.chance(0.3)) this.meanwhile();
    const fault = this.random.chance(0.25) && this.random.pick(["lost request", "lost reply", "crash"]);
    if (fault === "lost request") throw new Interrupted(fault);
    const reply = effect();
    if (fault === "crash") this.crash();
    if (fault) throw new Interrupted(fault);
    return reply;
  }
}
