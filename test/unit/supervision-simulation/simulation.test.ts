import { describe, expect, it } from "vitest";
import { IS_WHOLE_SIMULATION, schedulesToPlay } from "../../support/simulation-size.ts";
import { buildSimulation } from "./build.ts";
import { GUARDS } from "./guards.ts";

const SCHEDULES = schedulesToPlay({ first: 2000, whole: 10_000 });
/** Some guards are missed only after thousands of schedules. */
const GUARDS_TO_REMOVE = IS_WHOLE_SIMULATION ? Object.keys(GUARDS) : [];

describe("supervision, under stale caches, skewed clocks, crashes and broken policies", { timeout: 600_000 }, () => {
  it(`holds rules 1 to 5 over ${SCHEDULES} schedules`, async () => {
    const { play } = await buildSimulation();
    const { seen, seed, error } = await play(0, SCHEDULES);
    expect(error && `Seed ${seed}: ${error.message}\n${error.cause}`).toBeUndefined();
    // The schedules must reach every deed and every doubt, or they prove little.
    expect([...seen]).toEqual(
      expect.arrayContaining([
        ...["ImageNotFound", "ImagePullThrottled", "MissingConfig", "PendingTimeout"].map((one) => `failed for ${one}`),
        ...["held", "deleted", "ended a Job"].flatMap((deed) => [deed, `${deed} on request`]),
        ...["recreated for PendingTimeout", "Retract", "Observe", "ReleasePod", "Amend"],
        ...["Events cannot", "may have started", "at work"],
      ]),
    );
  });

  it("has a backtest that gives Enforce's verdict at the same time, and suggests lines that undo it", async () => {
    const { tally, mismatches } = await (await buildSimulation()).compareBacktests(0, 600);
    expect(mismatches).toEqual([]);
    expect(Math.min(tally.failed, tally.spared, tally.startedAnyway)).toBeGreaterThan(20);
  });

  it.each(GUARDS_TO_REMOVE)("breaks a rule without the guard that %s", async (guard) => {
    const { play } = await buildSimulation(GUARDS[guard]);
    expect((await play(0, SCHEDULES)).error?.message).toMatch(/^broken: /);
  });
});
