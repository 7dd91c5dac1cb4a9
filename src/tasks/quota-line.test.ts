import { setImmediate as settle } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { applies, demandOf, neverFits, shortageIn } from "./quota-fit.ts";
import { QuotaLine } from "./quota-line.ts";

const demand = (cpu, spec) =>
  demandOf({ spec: { containers: [{ name: "main", resources: { requests: { cpu } } }], ...spec } });
const quota = (used, hard = "4") => ({ metadata: { name: "q" }, status: { hard: { cpu: hard }, used: { cpu: used } } });
const REFUSED = "exceeded quota: q, requested: cpu=3, used: cpu=4, limited: cpu=4";

/** A line whose first task, "large", needs 3 of a full quota's 4 CPUs. */
async function blockedLine() {
  const state = { now: 0, quota: quota("4"), called: [] };
  const line = new QuotaLine({
    clock: { now: () => state.now, at: () => () => {} },
    readQuotas: async () => [state.quota],
    wake: (key, turn) => turn === "go" && state.called.push(key),
  });
  line.request("large", 1, demand("3"));
  line.refused("large", REFUSED);
  const pass = async (ms) => {
    state.now += ms;
    line.onQuotas([state.quota]);
    await settle();
    return state.called.splice(0);
  };
  const change = (used) => {
    state.quota = quota(used);
    return pass(1000);
  };
  return { line, change, pass, state };
}

describe("a quota's line", () => {
  it("calls the oldest task that fits, one at a time", async () => {
    const { line, change } = await blockedLine();
    line.request("young", 3, demand("1"));
    line.request("old", 2, demand("1"));
    expect(await change("4")).toEqual([]);
    expect(await change("2")).toEqual(["old"]);
    expect(await change("0")).toEqual([]);
    line.leave("old");
    expect(await change("0")).toEqual(["large"]);
  });

  it.each([
    ["reads the quotas afresh just after a turn", 1000, []],
    ["believes the watch once it has stood still", 5000, ["large"]],
  ])("%s", async (_, stoodFor, called) => {
    const { line, state } = await blockedLine();
    await settle();
    state.now = stoodFor;
    line.onQuotas([quota("0")]);
    await settle();
    expect(state.called).toEqual(called);
  });

  it("tells a follower why it waits without asking the server", async () => {
    const { line, change } = await blockedLine();
    expect(line.request("next", 2, demand("500m"))).toEqual({ type: "queued" });
    await change("4");
    expect(line.request("next", 2, demand("500m"))).toEqual({
      type: "blocked",
      refusal: { shortage: { quota: "q", requested: { cpu: 0.5 }, used: { cpu: "4" }, hard: { cpu: "4" } } },
    });
  });

  it("lets the server judge a task that seems too large for the whole quota", async () => {
    const { line, change } = await blockedLine();
    line.request("huge", 2, demand("9"));
    expect(await change("4")).toEqual(["huge"]);
  });

  it("believes the server over its own estimate", async () => {
    const { line, change } = await blockedLine();
    line.request("defaulted", 2, demand("1"));
    expect(await change("2")).toEqual(["defaulted"]);
    line.refused("defaulted", REFUSED);
    expect(await change("2")).toEqual([]);
  });

  it.each([
    ["a request that failed", (line) => line.failed("large")],
    ["a refusal from a server whose view lags", (line) => line.refused("large", REFUSED)],
  ])("waits for the oldest task after %s, but not for long", async (_, setBack) => {
    const { line, change, pass } = await blockedLine();
    line.request("same second", 1, demand("3"));
    expect(await change("0")).toEqual(["large"]);
    for (let tries = 0; tries < 3; tries++) {
      setBack(line);
      expect(await pass(0)).toEqual([]);
      expect(await pass(1000)).toEqual(["large"]);
    }
    setBack(line);
    expect(await pass(0)).toEqual(["same second"]);
    line.leave("same second");
    expect(await pass(60_000)).toEqual(["large"]);
  });

  it("does not wait for a task that is refused by a quota that it cannot read", async () => {
    const { line, change, pass } = await blockedLine();
    line.request("next", 2, demand("1"));
    expect(await change("0")).toEqual(["large"]);
    line.refused("large", REFUSED.replace("quota: q", "quota: hidden"));
    expect(await pass(0)).toEqual(["next"]);
  });
});

it("adds fractions as the API server does", () => {
  expect(shortageIn(quota("100m", "300m"), demand("200m").usage)).toBeUndefined();
  expect(neverFits(shortageIn(quota("101m", "300m"), demand("200m").usage))).toBe(false);
});

it.each([
  [{ scopes: ["NotTerminating", "NotBestEffort"] }, {}, true],
  [{ scopes: ["Terminating"] }, {}, false],
  [{ scopes: ["Terminating"] }, { activeDeadlineSeconds: 5 }, true],
  [{ scopes: ["FromTheFuture"] }, {}, false],
  [
    { scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values: ["high"] }] } },
    { priorityClassName: "high" },
    true,
  ],
  [
    { scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator: "NotIn", values: ["high"] }] } },
    {},
    false,
  ],
])("knows whether the scope %j certainly covers a pod with %j", (spec, pod, expected) => {
  expect(applies({ spec }, demand("1", pod))).toBe(expected);
});
