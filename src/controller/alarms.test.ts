import { expect, it } from "vitest";
import { seeded } from "../../test/support/seeded.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../api/time.ts";
import { Alarms } from "./alarms.ts";

function manualAlarms() {
  const timers = new Set<{ time: number; callback(): void }>();
  const rung = [];
  let now = 0;
  const clock = {
    now: () => now,
    at(time, callback) {
      const timer = { time, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  const alarms = new Alarms(clock, (key) => {
    rung.push([key, now]);
    alarms.cancel(key);
  });
  function advanceTo(time) {
    for (;;) {
      const [first] = [...timers].filter((timer) => timer.time <= time).sort((a, b) => a.time - b.time);
      now = first?.time ?? time;
      if (!first) return;
      timers.delete(first);
      first.callback();
    }
  }
  return { alarms, clock, timers, rung, advanceTo };
}

it.each([1, 2, 3, 4, 5])("rings each key once, at the earliest time that it was given (seed %i)", (seed) => {
  const random = seeded(seed);
  const { alarms, clock, rung, advanceTo } = manualAlarms();
  const wanted = new Map();
  const span = () => random.between(1, random.pick([SECOND, 11 * MINUTE, HOUR, DAY]));
  for (let step = 0; step < 2000; step++) {
    const key = `key-${random.between(1, 30)}`;
    if (random.chance(0.1)) {
      alarms.cancel(key);
      wanted.delete(key);
    } else if (random.chance(0.8)) {
      const time = random.chance(0.05) ? Infinity : clock.now() + span();
      alarms.setBy(key, time);
      wanted.set(key, Math.min(time, wanted.get(key) ?? Infinity));
    } else {
      advanceTo(clock.now() + span());
      const due = [...wanted].filter(([, time]) => time <= clock.now());
      expect(rung.splice(0).sort()).toEqual(due.sort());
      for (const [done] of due) wanted.delete(done);
    }
  }
});

it("keeps one timer for any number of far alarms", () => {
  const { alarms, timers, rung, advanceTo } = manualAlarms();
  for (let hours = 1000; hours > 0; hours--) alarms.setBy(`in ${hours}`, hours * HOUR);
  expect(timers.size).toBe(1);
  advanceTo(2 * HOUR);
  expect([rung.map(([key]) => key), timers.size]).toEqual([["in 1", "in 2"], 1]);
});
