import { expect, it } from "vitest";
import { manualClock } from "../../test/support/manual-clock.ts";
import { seeded } from "../../test/support/seeded.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../api/time.ts";
import { KeyTimers } from "./key-timers.ts";

function manualTimers() {
  const clock = manualClock();
  const woken = [];
  const timers = new KeyTimers(clock, (key) => {
    woken.push([key, clock.now()]);
    timers.cancel(key);
  });
  return { timers, clock, woken };
}

it.each([1, 2, 3, 4, 5])("wakes each key once, at the earliest time that it was given (seed %i)", (seed) => {
  const random = seeded(seed);
  const { timers, clock, woken } = manualTimers();
  const wanted = new Map();
  const span = () => random.between(1, random.pick([SECOND, 2 * MINUTE, HOUR, DAY]));
  for (let step = 0; step < 2000; step++) {
    const key = `key-${random.between(1, 30)}`;
    if (random.chance(0.1)) {
      timers.cancel(key);
      wanted.delete(key);
    } else if (random.chance(0.8)) {
      const time = random.chance(0.05) ? Infinity : clock.now() + span();
      timers.setBy(key, time);
      wanted.set(key, Math.min(time, wanted.get(key) ?? Infinity));
    } else {
      clock.advanceTo(clock.now() + span());
      const due = [...wanted].filter(([, time]) => time <= clock.now());
      expect(woken.splice(0).sort()).toEqual(due.sort());
      for (const [done] of due) wanted.delete(done);
    }
  }
});

it("keeps one timer for any number of far keys", () => {
  const { timers, clock, woken } = manualTimers();
  for (let hours = 1000; hours > 0; hours--) timers.setBy(`in ${hours}`, hours * HOUR);
  expect(clock.wakeTimes().length).toBe(1);
  clock.advanceTo(2 * HOUR);
  expect([woken.map(([key]) => key), clock.wakeTimes().length]).toEqual([["in 1", "in 2"], 1]);
});
