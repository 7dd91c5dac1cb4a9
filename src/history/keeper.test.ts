import { expect, it } from "vitest";
import { keeperWith, T0 } from "../../test/unit/history-keeper.ts";
import { MAX_POST_MORTEM_BYTES } from "../api/postmortem.ts";
import { SECOND } from "../api/time.ts";
import { DEFAULT_BUDGET } from "../postmortems/settings.ts";

it("shows a thousand runs of one workload within 30 s, for a few writes", async () => {
  const { state, runUntil, play, counted } = keeperWith(DEFAULT_BUDGET);
  await play(1000, 1);
  await runUntil(T0 + 30 * SECOND);
  expect([counted(), state.writes]).toEqual([1000, 1]);
});

it("leaves room for every namespace's last post-mortem, and gives up its idlest histories instead", async () => {
  const total = 8 * MAX_POST_MORTEM_BYTES;
  const records = new Map(Array.from({ length: 6 }, (_, at) => [`team-${at}`, MAX_POST_MORTEM_BYTES]));
  const { state, stored, budget, runUntil, play } = keeperWith(total, records);
  await play(500, 500);
  await runUntil(state.now + 3600 * SECOND);
  expect(budget.total).toBeGreaterThanOrEqual(7 * MAX_POST_MORTEM_BYTES);
  const workloads = [...stored.values()].map(({ spec }) => spec.workload);
  expect([workloads.includes("cronjob/job-499"), workloads.includes("cronjob/job-0")]).toEqual([true, false]);
});

it("writes the other histories while one keeps failing, and that one once it can", async () => {
  const { state, runUntil, play, counted } = keeperWith(DEFAULT_BUDGET);
  state.failsIn = "team-0";
  await play(3, 3);
  await runUntil(T0 + 30 * SECOND);
  expect(counted()).toBe(2);
  state.failsIn = undefined;
  await runUntil(T0 + 60 * SECOND);
  expect(counted()).toBe(3);
});
