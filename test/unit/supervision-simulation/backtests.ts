// Each story is told twice: under Observe with another policy, which records the wait, and under Enforce.
import { SECOND } from "../../../src/api/time.ts";
import { replay, standInsFor, suggestionsFor } from "../../../src/history/replay.ts";
import { governingPod } from "../../../src/policies/governing-pod.ts";
import { limitsOf } from "../../../src/runs/limits.ts";
import { seeded } from "../../support/seeded.ts";
import { SimulatedController } from "./controller.ts";
import { Node } from "./node.ts";
import { randomPolicies, randomScenario } from "./scenario.ts";
import { BEGINNING, World } from "./world.ts";

const END = BEGINNING + 1300 * SECOND;

async function tell(seed, policy) {
  const random = seeded(seed);
  const world = new World(randomScenario(random), random);
  world.policies = [policy];
  new Node(world);
  let failedAt: number | undefined;
  const ignore = () => {};
  const onlooker = {
    ...{ beforeHold: ignore, beforeEndingJob: ignore, beforeDelete: ignore, beforeFailing: ignore },
    ...{ beforeCounting: ignore, afterCrash: ignore },
    beforeStep({ type }) {
      if (type === "FailPod") failedAt ??= world.now;
    },
  };
  const controller = new SimulatedController(world, onlooker, { watchesWaits: true });
  // With dice of its own, what the controller does cannot change the world's story.
  Object.assign(controller, { faulty: false, areEventsDown: false, random: seeded(seed) });
  const changes = () => Object.values(world.history).reduce((sum, { length }) => sum + length, 0);
  while (world.now < END && failedAt === undefined && world.pod) {
    const wakeAt = await controller.reconcile();
    const before = changes();
    world.runUntil(Math.min(Math.max(wakeAt, world.now + 100), END), () => changes() > before);
  }
  // The end of a wait may be recorded only after a read.
  await new Promise(setImmediate);
  return { failedAt, scenario: world.scenario, wait: controller.recordedWait };
}

export async function compareBacktests(from, to) {
  const tally = { failed: 0, spared: 0, startedAnyway: 0 };
  const mismatches = [];
  for (let seed = from; seed < to; seed++) {
    const { keep: _, ...pods } = randomPolicies(seeded(-1 - seed)).at(-1).spec.pods;
    const draft = { metadata: { name: "all" }, spec: { mode: "Enforce", pods } };
    const { wait, scenario } = await tell(seed, { metadata: { name: "all" }, spec: { mode: "Observe", pods: {} } });
    const { failedAt } = await tell(seed, draft);
    const end = wait?.ended ? Date.parse(wait.ended.at) : END;
    const { pod, job } = wait ? standInsFor("etl", wait) : {};
    const kill = wait && governingPod(pod, job, [draft]) ? replay(wait, limitsOf(pods), end) : undefined;
    // Recorded times are cut to whole seconds, and an Event, which Enforce reads afresh, is up to 4 s late.
    const agrees = kill && failedAt ? Math.abs(kill.at - failedAt) <= 5 * SECOND : !kill === !failedAt;
    if (!agrees)
      mismatches.push({
        seed,
        backtest: kill && (kill.at - BEGINNING) / SECOND,
        enforce: failedAt && (failedAt - BEGINNING) / SECOND,
        pods,
        wait,
        scenario,
      });
    tally[kill ? "failed" : "spared"]++;
    if (!kill || wait.ended?.how !== "Started") continue;

    tally.startedAnyway++;
    const { failAfter, pendingTimeout = pods.pendingTimeout } = suggestionsFor([{ wait, limits: limitsOf(pods), end }]);
    const amended = { ...pods, failAfter: [...failAfter, ...(pods.failAfter ?? [])], pendingTimeout };
    const after = await tell(seed, { ...draft, spec: { mode: "Enforce", pods: amended } });
    if (after.failedAt) mismatches.push({ seed, stillFailedUnder: amended });
  }
  return { tally, mismatches };
}
