import { expect, it } from "vitest";
import { MINUTE } from "../../../src/api/time.ts";
import { schedulesToPlay } from "../../support/simulation-size.ts";
import { Simulation, type Variant } from "./simulation.ts";

const RUNS = Number(process.env.SIMULATION_RUNS ?? schedulesToPlay({ first: 1000, whole: 10_000 }));
const TIMEOUT = 10 * MINUTE + RUNS * 120;

async function simulate(runs: number, variant?: () => Variant) {
  const violations: string[] = [];
  const runsThatSaw: Record<string, number> = {};
  for (let seed = 1; seed <= runs; seed++) {
    const { oracle, seen } = await new Simulation(seed, variant?.()).run();
    violations.push(...oracle.violations.map((violation) => `seed ${seed}: ${violation}`));
    for (const event of seen) runsThatSaw[event] = (runsThatSaw[event] ?? 0) + 1;
  }
  return { violations, runsThatSaw };
}

it(`loses nothing that was wanted in ${RUNS} interleavings`, { timeout: TIMEOUT }, async ({ annotate }) => {
  const { violations, runsThatSaw } = await simulate(RUNS);
  await annotate(JSON.stringify(runsThatSaw));
  expect(violations.slice(0, 10)).toEqual([]);

  // A reclaimer that never acted would lose nothing either.
  for (const step of ["Mark", "Unmark", "Retain", "Reclaim", "Hold", "Purge"]) {
    expect(runsThatSaw[step], step).toBeGreaterThan(RUNS / 10);
  }
  const rarer = ["Unretain", "RestoreStarted", "ClaimRestored", "FinishRestore", "second actor", "late write landed"];
  for (const event of [...rarer, "crash", "refused", "reply lost", "failed read", "node loss", "watch falls silent"]) {
    expect(runsThatSaw[event], event).toBeGreaterThan(RUNS / 100);
  }
});

/** Given every advantage: it waits as long as any policy here does, and then checks again by an uncached read. */
function noPodUsesIt(): Variant {
  const unusedSince = new Map();
  const isUsed = (pods, { metadata }) => pods.some((pod) => pod.metadata.name === metadata.name.replace("data-", ""));
  return {
    async reconcileClaim({ api, now, cachedFacts }, claim) {
      const { uid } = claim.metadata;
      if (isUsed(cachedFacts().pods, claim)) return void unusedSince.delete(uid);
      if (!unusedSince.has(uid)) unusedSince.set(uid, now());
      if (now() - unusedSince.get(uid) < 10 * MINUTE || isUsed(await api.list({ plural: "pods" }), claim)) return;
      await api.delete({ plural: "persistentvolumeclaims" }, claim, { ifUnchanged: true });
    },
  };
}

it('catches the rule "no pod uses it" destroying data that a set wants', async ({ annotate }) => {
  const { violations } = await simulate(1000, noPodUsesIt);
  const losses = violations.filter((violation) => violation.endsWith("destroyed while its set wanted it"));
  await annotate(`${new Set(losses.map((loss) => loss.split(":")[0])).size} of 1000 runs`);
  expect(losses.length).toBeGreaterThan(10);
});

it.for(["uncached reads", "preconditions"] as const)("catches the reclaimer going without %s", async (without) => {
  const { violations } = await simulate(500, () => ({ without }));
  expect(violations.filter((violation) => /destroyed|purged/.test(violation))).not.toEqual([]);
});
