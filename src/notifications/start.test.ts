/** Everything between the controller's feeds and the wire, with a fake clock. test/long has the same on a cluster. */
import fc from "fast-check";
import { Registry } from "prom-client";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { formatTime, HOUR, MINUTE, SECOND } from "../api/time.ts";
import { clusterClock } from "../controller/clock.ts";
import { ProblemFeed } from "../controller/problem-feed.ts";
import { WorkQueue } from "../controller/work-queue.ts";
import { ConnectionError } from "../kube/errors.ts";
import { startNotifications } from "./start.ts";

import * as webhook from "./webhook.ts";

const wire = { post: async (_body) => {} };

beforeEach(() => {
  vi.useFakeTimers({ now: Date.parse("2026-01-15T12:00:00Z") });
  vi.spyOn(webhook, "webhookAt").mockImplementation(() => wire.post);
});
afterEach(() => void vi.useRealTimers().restoreAllMocks());

const ALL = ["failure", "stuck", "missed", "recovered"];
const pass = (time) => vi.advanceTimersByTimeAsync(time);
const ago = (time) => formatTime(Date.now() - time);

function diagnosis(kind, name, reason, fields = {}) {
  const { namespace = "etl", ...rest } = fields;
  const words = { message: "It is broken.", hint: "Mend it.", outlook: "fatal", container: null, exitCode: null };
  return { subject: { kind, namespace, name }, reason, ...words, since: ago(0), evidence: [], ...rest };
}

/** A leader, a minute into its term. */
async function leader(settings = {}) {
  const clock = clusterClock({ now: () => Date.now() });
  const [onLeading, listeners, received] = [[], {}, []];
  const state = { isLeading: true, isDown: false };
  wire.post = async (body) => {
    if (state.isDown) throw new ConnectionError("down");
    received.push(body);
  };
  const context = {
    clock,
    log: { debug() {}, warn() {} },
    metrics: new Registry(),
    client: { list: async () => [] },
    signal: new AbortController().signal,
    isLeading: () => state.isLeading,
    onLeading: (callback) => onLeading.push(callback),
    onStopping() {},
    queue(_name, reconcile) {
      const queue = new WorkQueue(reconcile, { clock, concurrency: 4, onError: (_key, error) => received.push(error) });
      queue.resume();
      return queue;
    },
  };
  /** By `kind/name`. */
  const objects = new Map([["cronJobs/export", { metadata: { labels: { team: "data" } } }]]);
  const kinds = ["pods", "jobs", "tasks", "cronJobs", "namespaces"];
  const caches = Object.fromEntries(kinds.map((kind) => [kind, { get: ({ name }) => objects.get(`${kind}/${name}`) }]));
  objects.set("namespaces/etl", { metadata: {} });
  caches.namespaces.available = true;
  const feedOf = (name) => ({ subscribe: (listener) => Object.assign(listeners, { [name]: listener }) });
  const feed = new ProblemFeed(context);
  const problems = feed.publisherFor("test");
  const historian = { ...feedOf("runs"), read: async () => undefined };
  startNotifications(
    context,
    { attempts: feedOf("attempts"), problems: feed, historian, caches },
    { url: "http://127.0.0.1", format: "json", on: ALL, window: 5 * MINUTE, logLines: 0, ...settings },
  );
  const beginTerm = () => onLeading.map((callback) => callback());
  beginTerm();
  await pass(MINUTE);

  const attempt = (name, reason, fields) => ({
    ...{ namespace: "etl", pod: name, podUID: name, owner: "Job", labels: {}, signature: reason },
    ...{ run: { kind: "Job", name }, workload: "cronjob/export", milestones: { started: ago(0), ended: ago(0) } },
    diagnosis: diagnosis("Pod", name, reason),
    ...fields,
  });
  /** As Alertmanager has them: the last word on each set of labels, until its end. */
  const firing = () =>
    [...new Map(received.flat().map((alert) => [JSON.stringify(alert.labels), alert])).values()].filter(
      ({ endsAt }) => Date.parse(endsAt) > Date.now(),
    );
  return {
    ...{ state, objects, received, problems, beginTerm, firing },
    told: () => received.splice(0).map(({ type, count, subject }) => `${type} ${count} ${subject.name}`),
    reasons: () => firing().map(({ labels }) => labels.reason),
    fail(name, reason = "NonZeroExit", fields = {}) {
      const failed = attempt(name, reason, fields);
      const failure = { finishedAt: Date.parse(failed.milestones.ended), keep: "8h", willRetry: false };
      listeners.attempts({ attempt: failed, evidence: {}, failure });
    },
    end: (name, reason = "Succeeded", fields = {}) => listeners.runs({ attempt: attempt(name, reason, fields) }),
    raise(
      name,
      { kind = "stuck", workload = "cronjob/export", labels = {}, reason = "ImageNotFound", ...fields } = {},
    ) {
      const told = diagnosis("Pod", name, reason, fields);
      problems.raise({ kind, workload, owner: "Job", labels, diagnosis: told });
      return (ending) => problems.clear(told.subject, ending);
    },
  };
}

describe("messages", () => {
  it.each([
    [["failure"], ["Failure 1 a"]],
    [["stuck"], ["Stuck 1 b"]],
    [
      ["missed", "recovered"],
      ["Missed 1 c", "Recovered 1 c"],
    ],
    [["recovered"], ["Recovered 1 c"]],
    [ALL, ["Failure 1 a", "Stuck 1 b", "Missed 1 c", "Recovered 1 c"]],
  ])("are only those of %j", async (on, messages) => {
    const { fail, raise, end, told } = await leader({ on });
    fail("a");
    const clears = [raise("b"), raise("c", { kind: "missed", reason: "ScheduleBlocked" })];
    await pass(MINUTE);
    for (const clear of clears) clear("gone");
    end("d");
    end("e");
    await pass(HOUR);
    expect(told()).toEqual(messages);
  });

  it("tell of a workload's problem once, and of its recovery only when nothing else is wrong", async () => {
    const { raise, told } = await leader();
    const [first, second] = [raise("a"), raise("b")];
    await pass(HOUR);
    raise("a");
    first("recovered");
    await pass(HOUR);
    expect(told()).toEqual(["Stuck 1 a"]);
    second("recovered");
    await pass(SECOND);
    expect(told()).toEqual(["Recovered 1 a"]);
  });

  it("call no deletion a recovery, and do not repeat themselves for each run that replaces a stuck one", async () => {
    const { raise, told } = await leader();
    for (let run = 0; run < 8; run++) {
      const clear = raise(`run-${run}`);
      await pass(MINUTE + SECOND);
      clear("gone");
    }
    expect(told()).toEqual(["Stuck 1 run-0", "Stuck 1 run-5"]);
  });

  it("put held repeats before the recovery", async () => {
    const { fail, end, told } = await leader();
    for (const name of ["a", "b", "c"]) fail(name);
    await pass(MINUTE);
    end("d");
    await pass(HOUR);
    expect(told()).toEqual(["Failure 1 a", "Repeats 2 c", "Recovered 1 c"]);
  });

  it("say what is still wrong when the receiver returns, and nothing of what was stuck only meanwhile", async () => {
    const { state, fail, raise, told } = await leader();
    state.isDown = true;
    fail("failed");
    raise("lasts", { workload: "job/lasts" });
    const clear = raise("passes", { workload: "job/passes" });
    await pass(HOUR);
    clear("recovered");
    await pass(HOUR);
    state.isDown = false;
    await pass(2 * MINUTE);
    expect(told().sort()).toEqual(["Failure 1 failed", "Stuck 1 lasts"]);
  });

  it("fold a thousand old problems, and old failures, and still tell of a new one at once", async () => {
    const { fail, raise, received, told } = await leader();
    const clears = Array.from({ length: 1000 }, (_, index) => {
      const [namespace, since] = [`team-${index}`, ago(2 * MINUTE)];
      if (index < 30) fail(`failed-${index}`, "NonZeroExit", { namespace, milestones: { ended: since } });
      return raise(`old-${index}`, { namespace, since, workload: "job/old" });
    });
    await pass(10 * SECOND);
    raise("new", { namespace: "team-1", workload: "job/new" });
    await pass(SECOND);
    expect(told().slice(19)).toEqual(["Stuck 1 old-9", "Stuck 1 new"]);
    await pass(5 * MINUTE);
    expect(received[1].others).toContain("team-998/job/old");
    expect(told()).toEqual(["Repeats 20 failed-29", "Stuck 990 old-999"]);
    for (const clear of clears) clear("recovered");
    await pass(6 * MINUTE);
    expect(told().slice(9)).toEqual(["Recovered 1 old-9", "Recovered 990 old-999"]);
  });
});

describe("alerts", () => {
  const alerting = (settings = {}) => leader({ format: "alertmanager", labels: ["team"], ...settings });

  it("are one for each workload and signature, and fire until a later run succeeds", async () => {
    const { fail, raise, end, firing, reasons } = await alerting({ clusterName: "prod" });
    for (const name of ["a", "b"]) fail(name);
    const clear = raise("c");
    await pass(SECOND + 1);
    fail("c", "ImageNotFound");
    clear("gone");
    await pass(6 * HOUR);
    expect(reasons()).toEqual(["NonZeroExit", "ImageNotFound"]);
    expect(firing()[0]).toMatchObject({
      labels: { cluster: "prod", namespace: "etl", workload: "cronjob/export", team: "data" },
      annotations: { summary: "Job etl/b in prod failed", retry: "No other attempt follows." },
    });
    end("beside", "Succeeded", { milestones: { started: ago(7 * HOUR), ended: ago(0) } });
    await pass(MINUTE);
    expect(reasons()).toHaveLength(2);
    end("later");
    await pass(2 * SECOND);
    expect(reasons()).toEqual([]);
  });

  const AIRFLOW = { run: { kind: "AirflowTask", name: "etl/load/1" }, workload: "airflow/etl/load" };
  it.each([
    ["a CronJob's, whose Job has gone", {}, "cronJobs/export"],
    ["a Job's", { workload: "job/a" }, "jobs/a"],
    ["a task's", { run: { kind: "WardenTask", name: "a" }, workload: "task/a" }, "tasks/a"],
    ["that of Airflow's namespace", AIRFLOW, "namespaces/etl"],
    ["a bare pod's", { run: { kind: "Pod", name: "a" }, workload: undefined }, "pods/a"],
  ])("end with a deletion: %s", async (_, place, key) => {
    const { objects, fail, reasons } = await alerting();
    objects.set(key, { metadata: { uid: "a" } });
    fail("a", "OOMKilled", place);
    await pass(HOUR);
    expect(reasons()).toEqual(["OOMKilled"]);
    objects.delete(key);
    await pass(15 * SECOND);
    expect(reasons()).toEqual([]);
  });

  it("outlast Alertmanager's group_wait when what failed is deleted at once, and last for Airflow as its record does", async () => {
    const { fail, reasons } = await alerting();
    fail("a", "OOMKilled", { workload: "job/a" });
    fail("b", "NonZeroExit", AIRFLOW);
    await pass(55 * SECOND);
    expect(reasons()).toEqual(["OOMKilled", "NonZeroExit"]);
    await pass(8 * HOUR - MINUTE);
    expect(reasons()).toEqual(["NonZeroExit"]);
    await pass(MINUTE);
    expect(reasons()).toEqual([]);
  });

  it("end when the run is cancelled, and never begin for a failure whose retry has already succeeded", async () => {
    const { fail, end, reasons } = await alerting();
    end("a");
    fail("a", "OOMKilled", { milestones: { ended: ago(SECOND) } });
    fail("b");
    await pass(MINUTE);
    expect(reasons()).toEqual(["NonZeroExit"]);
    end("b", "Cancelled");
    await pass(MINUTE);
    expect(reasons()).toEqual([]);
  });

  it("take a crash loop and its failure for one problem, which ends when the pod has stayed ready", async () => {
    const { objects, fail, raise, reasons } = await alerting();
    const place = { run: { kind: "Pod", name: "web" }, workload: "deployment/web" };
    objects.set("pods/web", { metadata: { uid: "web" } });
    fail("web", "CrashLoop", { ...place, signature: "CrashLoop: 9f2c" });
    const clear = raise("web", { workload: place.workload, reason: "CrashLoop" });
    await pass(HOUR);
    expect(reasons()).toEqual(["CrashLoop"]);
    clear("recovered");
    objects.get("pods/web").status = { conditions: [{ type: "Ready", status: "True", lastTransitionTime: ago(0) }] };
    await pass(9 * MINUTE);
    expect(reasons()).toEqual(["CrashLoop"]);
    await pass(2 * MINUTE);
    expect(reasons()).toEqual([]);
  });

  it("are few for a workload whose every error differs, and for a thousand problems take few requests", async () => {
    const { fail, raise, received, firing } = await alerting();
    for (let index = 0; index < 1000; index++) {
      fail(`run-${index}`, "NonZeroExit", { signature: `NonZeroExit: ${index}` });
      raise(`pod-${index}`, { workload: `job/${index}` });
    }
    await pass(10 * SECOND);
    expect([firing().length, received.length]).toEqual([1010, 6]);
  });

  it("move to another team with the label", async () => {
    const { raise, firing } = await alerting();
    raise("a", { labels: { team: "old" } });
    await pass(MINUTE);
    raise("a", { labels: { team: "new" } });
    await pass(MINUTE);
    expect(firing().map(({ labels }) => labels.team)).toEqual(["new"]);
  });

  it("are neither sent nor resolved by a replica that has lost the lease, even when it wins it back", async () => {
    const { state, raise, received, beginTerm } = await alerting();
    raise("a");
    await pass(MINUTE);
    state.isLeading = false;
    received.length = 0;
    await pass(2 * MINUTE);
    state.isLeading = true;
    beginTerm();
    raise("b", { workload: "job/b" });
    await pass(MINUTE);
    expect(new Set(received.flat().map(({ labels }) => labels.workload))).toEqual(new Set(["job/b"]));
  });

  it("come to equal what is wrong, whatever happens and whenever Alertmanager is down or forgets", async () => {
    const step = fc.record({
      deed: fc.constantFrom("raise", "raise", "clear", "down", "up", "forget"),
      name: fc.constantFrom("a", "b", "c"),
      reason: fc.constantFrom("ImageNotFound", "MissingConfig"),
      pause: fc.constantFrom(0, 700, 20 * SECOND, 7 * MINUTE),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 25 }), async (steps) => {
      vi.clearAllTimers();
      const { state, raise, problems, received, firing } = await alerting();
      const wrong = new Map();
      for (const { deed, name, reason, pause } of steps) {
        if (deed === "raise") raise(name, { workload: `job/${name}`, reason });
        if (deed === "raise") wrong.set(name, `job/${name} ${reason}`);
        if (deed === "clear") problems.clear({ kind: "Pod", namespace: "etl", name }, "gone");
        if (deed === "clear") wrong.delete(name);
        if (deed === "down" || deed === "up") state.isDown = deed === "down";
        if (deed === "forget") received.length = 0;
        await pass(pause);
      }
      state.isDown = false;
      await pass(MINUTE + 2 * SECOND);
      const alerts = firing().map(({ labels }) => `${labels.workload} ${labels.reason}`);
      expect(alerts.sort()).toEqual([...wrong.values()].sort());
      expect(received.flat().filter(({ startsAt, endsAt }) => startsAt > endsAt)).toEqual([]);
    });
    await fc.assert(property, { seed: 18, numRuns: 200 });
  });

  it("are refused when nothing would ever fire", async () => {
    await expect(alerting({ on: ["recovered"] })).rejects.toThrow(/recovered alone gives Alertmanager no alert/);
  });
});
