import { describe, expect, it } from "vitest";
import { FREE_LOCK_ANNOTATION } from "../../../src/api/names.ts";
import { isTaskFinished } from "../../../src/api/task.ts";
import { seeded } from "../../support/seeded.ts";
import { schedulesToPlay } from "../../support/simulation-size.ts";
import { SimulatedController } from "./controller.ts";
import { demand, Promises } from "./promises.ts";
import { advanceCalmly, breakPromise, disturb, randomSpec, runUntilQuiet, runWithFaults } from "./schedule.ts";
import { Cluster, World } from "./world.ts";

const ALL_SCHEDULES = 600;
const SCHEDULES = schedulesToPlay({ first: 150, whole: ALL_SCHEDULES });
const TASKS = 3;
const OVERLAP = "no more run at a time than the lock allows";

/** Deleting both a task and its pod leaves nothing that could hold a lock, so such a run is its user's own affair. */
function liveRunsOf(world) {
  const hasPod = (uid) => world.pods.some(({ metadata }) => metadata.uid === uid);
  return [...world.runs].filter(([uid, run]) => run.finishedAt === undefined && (!world.isDeleted || hasPod(uid)));
}

const isUnderWay = (world) => !world.isDeleted && !isTaskFinished(world.task);

function beforeRun(world, worlds) {
  const busy = worlds.filter((other) => liveRunsOf(other).length > 0);
  const limit = Math.min(
    world.task.spec.lock.limit,
    ...busy.filter(isUnderWay).map(({ task }) => task.spec.lock.limit),
  );
  demand(busy.flatMap(liveRunsOf).length < limit, OVERLAP);

  const { lock } = world.task.spec;
  const begun = worlds.filter((other) => other !== world && isUnderWay(other) && other.runs.size > 0);
  demand(!isUnderWay(world) || begun.length < lock.limit, "a lock is held across retries");
  const older = worlds
    .slice(0, worlds.indexOf(world))
    .filter(({ task }) => task.metadata.creationTimestamp < world.task.metadata.creationTimestamp)
    .filter((other) => isUnderWay(other) && !other.task.spec.cancel);
  demand(!isUnderWay(world) || older.length < lock.limit, "the oldest goes first");
}

/** Does what the hint says, and so nothing unless there is one. */
function followHint(world) {
  const podName = new RegExp(`${FREE_LOCK_ANNOTATION}=(\\S+)`).exec(world.task.status.hint ?? "")?.[1];
  const attempt = podName && world.task.status.attempts?.find((one) => one.podName === podName);
  if (!attempt) return;
  stopByHand(world, attempt.podUID);
  const annotations = { [FREE_LOCK_ANNOTATION]: podName };
  world.setTask({ ...world.task, metadata: { ...world.task.metadata, annotations } });
}

function stopByHand(world, uid) {
  const run = world.runs.get(uid);
  if (run && run.finishedAt === undefined)
    Object.assign(run, { finishedAt: world.now, exitCode: 137, wasKilled: true });
  world.lostNodes.add(`node-${uid}`);
}

function loseNodes(world) {
  for (const pod of world.pods.filter(({ spec }) => spec.nodeName)) {
    world.lostNodes.add(pod.spec.nodeName);
    world.deletePod(pod);
  }
}

function collectGarbage(world) {
  for (const pod of world.isDeleted ? world.pods : []) {
    if (pod.metadata.finalizers.length > 0) world.update(pod, { metadata: { finalizers: [] } });
    world.deletePod(pod);
  }
}

async function simulate(seed, without) {
  const random = seeded(seed);
  const cluster = new Cluster();
  const limits = random.pick([[1], [1], [2], [1, 2, 3]]);
  const promises = new Map();
  const worlds = [];
  const submit = () => {
    const spec = { ...randomSpec(random), lock: { name: "schema", limit: random.pick(limits) } };
    const name = `${random.pick(["a", "b", "c"])}-${worlds.length}`;
    const world = new World(spec, random, { cluster, name, delay: random.chance(0.7) ? 20_000 * worlds.length : 0 });
    promises.set(world, new Promises(world));
    const ownPromises = world.onRun;
    world.onRun = () => {
      beforeRun(world, worlds);
      if (!world.isDeleted) ownPromises();
    };
    worlds.push(world);
  };
  const meanwhile = () => {
    const world = random.pick(worlds);
    const running = worlds.find((one) => liveRunsOf(one).length > 0);
    const roll = random.between(0, 99);
    if (roll < 20 && worlds.length < TASKS) submit();
    else if (roll < 2) (running ?? world).deleteTask();
    else if (roll < 5 && running) loseNodes(running);
    else if (roll < 7) followHint(world);
    else if (roll < 15) collectGarbage(world);
    else if (roll < 45) for (const each of worlds) for (const pod of each.pods) each.advancePod(pod);
    else disturb(world);
  };
  // Taking a lock needs several passes, and each write brings the next.
  const reconcile = async (controller) => {
    const world = random.pick(worlds);
    for (let passes = random.between(1, 4); passes > 0; passes--)
      await controller.reconcile(world, promises.get(world));
  };

  for (let tasks = random.between(1, TASKS); tasks > 0; tasks--) submit();
  // Controllers that were last current at different moments can each find a different task at the front.
  for (const [at, world] of random.chance(0.2) ? worlds.entries() : []) {
    const rival = new SimulatedController(cluster, { random, meanwhile, longPause: () => {}, without, taskAt: at + 1 });
    await Object.assign(rival, { stalling: 1 }).reconcile(world, promises.get(world));
  }
  const controller = await runWithFaults(cluster, { random, without, meanwhile, reconcile, steps: [20, 90] });
  await runUntilQuiet(cluster, async (quiet) => {
    for (const world of worlds) await controller.reconcile(world, promises.get(world));
    for (const world of worlds) {
      collectGarbage(world);
      advanceCalmly(world);
      // People act only once nothing else happens.
      if (quiet < 3) continue;
      followHint(world);
      // The hint of the tasks that wait for such a pod says to do this.
      for (const pod of world.isDeleted ? world.pods : []) {
        if (world.lostNodes.has(pod.spec.nodeName)) world.deletePod(pod, { force: true });
      }
    }
  });
  for (const world of worlds.filter(({ isDeleted }) => !isDeleted)) {
    promises.get(world).atRest();
    demand((world.task.status.lock?.state ?? "Released") === "Released", "every lock is released");
  }
  return cluster.taskHistory;
}

describe("a lock, under stale caches, lost replies, crashes, lost nodes, deletions and a second leader", {
  timeout: 900_000,
}, () => {
  it(`holds over ${SCHEDULES} schedules`, async () => {
    const seen = new Set();
    for (let seed = 0; seed < SCHEDULES; seed++) {
      const history = await simulate(seed).catch((cause) => {
        throw new Error(`seed ${seed}: ${cause.message}`, { cause });
      });
      const claimed = new Set();
      for (const { metadata, status } of new Set(history.flat())) {
        if (status.lock?.state === "Claimed") claimed.add(metadata.uid);
        if (status.lock?.state === "Waiting" && claimed.has(metadata.uid)) seen.add("a claim withdrawn");
        if (status.attempts?.some(({ lockFreed }) => lockFreed)) seen.add("freed by hand");
        if (status.message?.includes("of a deleted task")) seen.add("held by a deleted task's pod");
        if (status.message?.startsWith("The retry waits")) seen.add("a retry held back");
        if (status.reason === "PendingTimeout" && status.message.includes("AwaitingLock")) seen.add("timed out");
      }
    }
    // The schedules must reach each of these, or they prove little.
    expect(seen).toEqual(
      new Set(["a claim withdrawn", "freed by hand", "held by a deleted task's pod", "a retry held back", "timed out"]),
    );
  });

  it.each(["checking a claim", "holding on after a lost node", "counting the pods of deleted tasks"])(
    "lets tasks overlap without %s",
    async (without) => {
      const expected = `broken: ${OVERLAP}`;
      expect(await breakPromise((seed) => simulate(seed, without), ALL_SCHEDULES, expected)).toBe(expected);
    },
  );
});
