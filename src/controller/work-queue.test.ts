import { setImmediate as turn } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { manualClock } from "../../test/support/manual-clock.ts";
import { DAY } from "../api/time.ts";
import { clusterClock } from "./clock.ts";
import { WorkQueue } from "./work-queue.ts";

/** A running queue whose reconciles end, and whose clock moves, only when the test says. */
function manualQueue(concurrency = 4) {
  const clock = manualClock();
  const running = new Map<string, (result: number | undefined | Promise<never>) => void>();
  const started: string[] = [];
  const failures: number[] = [];
  const queue = new WorkQueue(
    (key) =>
      new Promise((resolve) => {
        started.push(key);
        running.set(key, resolve);
      }),
    {
      concurrency,
      onError: (_key, _error, count) => failures.push(count),
      clock,
    },
  );
  queue.resume();
  const settle = () => turn().then(() => turn());
  return {
    queue,
    started,
    failures,
    wakeTimes: clock.wakeTimes,
    add(keys: string, priority?: "low") {
      for (const key of keys) queue.add(key, priority);
      return settle();
    },
    finish(key: string, result?: number | Error) {
      running.get(key)?.(result instanceof Error ? Promise.reject(result) : result);
      return settle();
    },
    advanceTo(time: number) {
      clock.advanceTo(time);
      return settle();
    },
  };
}

it("runs a key once at a time, and once more however often it was added meanwhile", async () => {
  const { add, finish, started } = manualQueue();
  await add("aaa");
  await add("aaa");
  expect(started).toEqual(["a"]);
  await finish("a");
  await finish("a");
  expect(started).toEqual(["a", "a"]);
});

it("runs a key that can wait at the earliest time given, or not at all if it ran meanwhile", async () => {
  const { queue, add, finish, advanceTo, started, wakeTimes } = manualQueue();
  for (const time of [70, 50, 60]) queue.addBy("a", time);
  queue.addBy("b", 50);
  await add("b");
  await finish("b");
  await advanceTo(49);
  expect([started, wakeTimes()]).toEqual([["b"], [50]]);
  await advanceTo(50);
  expect(started).toEqual(["b", "a"]);
});

it.each([
  [undefined, 50],
  [Infinity, 50],
  [80, 50],
  [20, 20],
])("keeps a change that can wait and came during a run, which asks for %s", async (asked, woken) => {
  const { queue, add, finish, wakeTimes } = manualQueue();
  await add("a");
  queue.addBy("a", 50);
  await finish("a", asked);
  expect(wakeTimes()).toEqual([woken]);
});

it("wakes a key when it asked, unless a later reconcile has changed its mind", async () => {
  const { add, finish, advanceTo, started, wakeTimes } = manualQueue();
  await add("a");
  await finish("a", 100);
  await advanceTo(99);
  expect(started).toHaveLength(1);
  await advanceTo(100);
  await finish("a", 500);
  await add("a");
  await finish("a", Infinity);
  expect(started).toHaveLength(3);
  expect(wakeTimes()).toEqual([]);
});

it("backs a failing key off to half a minute without holding up others, and forgives a success", async () => {
  const { add, finish, advanceTo, started, failures, wakeTimes } = manualQueue(1);
  await add("ab");
  await finish("a", new Error("bad"));
  expect(started).toEqual(["a", "b"]);
  await finish("b");
  const pauses: number[] = [];
  for (let now = 0; pauses.length < 12; ) {
    const [next = 0] = wakeTimes();
    pauses.push(next - now);
    now = next;
    await advanceTo(now);
    await finish("a", pauses.length < 12 ? new Error("bad") : undefined);
  }
  expect(pauses[0]).toBeLessThanOrEqual(100);
  expect(pauses[11]).toBeGreaterThan(20_000);
  expect(pauses[11]).toBeLessThanOrEqual(30_000);
  await add("a");
  await finish("a", new Error("bad"));
  expect(failures.slice(-2)).toEqual([12, 1]);
});

it("gives bulk work at most half of the workers, and at least one", async () => {
  const idle = manualQueue();
  await idle.add("wxyz", "low");
  await idle.add("abc");
  expect(idle.started.join("")).toBe("wxab");
  expect(idle.queue.depth).toBe(3);

  const busy = manualQueue();
  await busy.add("abcdef");
  await busy.add("x", "low");
  await busy.finish("a");
  expect(busy.started.join("")).toBe("abcdx");
});

it("collects keys while paused, and reports when what was running has ended", async () => {
  const { queue, add, finish, advanceTo, started } = manualQueue();
  await add("a");
  const onIdle = vi.fn();
  void queue.pause().then(onIdle);
  await add("b");
  await advanceTo(700);
  expect([queue.longestRunning, onIdle.mock.calls.length]).toEqual([700, 0]);
  await finish("a");
  expect([queue.longestRunning, onIdle.mock.calls.length, started]).toEqual([0, 1, ["a"]]);
  queue.resume();
  await add("");
  expect(started).toEqual(["a", "b"]);
});

it("forgets a key, whether it is ready or due later, and keeps the others in order", async () => {
  const { queue, add, finish, started, wakeTimes } = manualQueue(1);
  await add("abcd");
  queue.addBy("e", 50);
  for (const key of "bde") queue.forget(key);
  await add("fb");
  for (const key of "acfb") await finish(key);
  expect([started.join(""), wakeTimes(), queue.depth]).toEqual(["acfb", [], 0]);
});

it("has a clock that can wait longer than Node's timers can", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const callback = vi.fn();
  clusterClock({ now: () => Date.now() }).at(Date.now() + 30 * DAY, callback);
  vi.advanceTimersByTime(30 * DAY - 1);
  expect(callback).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(callback).toHaveBeenCalledOnce();
});
