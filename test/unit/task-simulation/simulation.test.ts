import { describe, expect, it } from "vitest";
import { seeded } from "../../support/seeded.ts";
import { schedulesToPlay } from "../../support/simulation-size.ts";
import { Promises } from "./promises.ts";
import { advanceCalmly, breakPromise, disturb, randomSpec, runUntilQuiet, runWithFaults } from "./schedule.ts";
import { World } from "./world.ts";

const ALL_SCHEDULES = 10_000;
const SCHEDULES = schedulesToPlay({ first: 1000, whole: ALL_SCHEDULES });

async function simulate(seed, without) {
  const random = seeded(seed);
  const world = new World(randomSpec(random), random);
  const promises = new Promises(world);
  const reconcile = (controller) => controller.reconcile(world, promises);
  const meanwhile = () => disturb(world);
  const controller = await runWithFaults(world.cluster, { random, without, meanwhile, reconcile, steps: [10, 70] });
  await runUntilQuiet(world.cluster, async () => {
    await reconcile(controller);
    advanceCalmly(world);
  });
  promises.atRest();
  return world.task.status;
}

describe("decide, under stale caches, lost replies, crashes, wrong clocks and a second leader", {
  timeout: 900_000,
}, () => {
  it(`holds the five promises over ${SCHEDULES} schedules`, async () => {
    const seen = new Set();
    for (let seed = 0; seed < SCHEDULES; seed++) {
      const { attempts = [] } = await simulate(seed).catch((cause) => {
        throw new Error(`seed ${seed}: ${cause.message}`, { cause });
      });
      for (const { outcome, unconfirmed, startedAt } of attempts) {
        seen.add(outcome);
        if (unconfirmed) seen.add("unconfirmed");
        if (outcome === "CannotStart" && startedAt) seen.add("started late");
      }
    }
    // The schedules must reach every ending, or they prove little.
    const outcomes = ["Succeeded", "Failed", "TimedOut", "CannotStart", "Disrupted", "Replaced", "Cancelled"];
    expect(seen).toEqual(new Set([...outcomes, "unconfirmed", "started late"]));
  });

  const RUNS_TWICE = "broken: 1: the command runs no more often than was asked";
  it.each([
    ["the finalizer", RUNS_TWICE],
    ["deterministic names", RUNS_TWICE],
    ["looking before a create", RUNS_TWICE],
    ["the last check before a create", RUNS_TWICE],
    ["the server's clock", "broken: 4, 5: a pod that ran is kept from its finish"],
  ])("without %s is %s", async (without, expected) => {
    expect(await breakPromise((seed) => simulate(seed, without), ALL_SCHEDULES, expected)).toBe(expected);
  });
});
