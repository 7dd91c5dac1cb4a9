import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { MAX_HISTORY_BYTES } from "../api/history.ts";
import { serialisedBytes } from "../api/size.ts";
import { DAY, formatTime, MINUTE } from "../api/time.ts";
import { withBatch } from "./backlog.ts";
import { briefOfHistory } from "./brief.ts";
import { historyKeyOf } from "./notes.ts";
import { summarizeSpec } from "./spec-summary.ts";
import { historyNameFor, openHistory, toObject } from "./stored.ts";
import { describeBlindSpots, describeChanges } from "./wording.ts";

const T0 = Date.parse("2026-01-15T00:00:00Z");
const at = (minutes) => formatTime(T0 + minutes * MINUTE);

/** `.` succeeds, `-` is cancelled, and a letter fails with that signature. */
function run(index, mark, fields = {}) {
  const result = { ".": "Succeeded", "-": "Cancelled" }[mark] ?? "Failed";
  const failure = result === "Failed" && { reason: "NonZeroExit", signature: mark };
  const line = { id: `${index}`, run: `Job/export-${index}`, result, finishedAt: at(index), attempts: [`a${index}`] };
  const { spec } = { spec: { image: "etl:1" }, ...fields };
  return { ...line, ...failure, isSurelyNew: true, ...fields, spec: () => spec };
}

function add(history, runs, { waits = [], keep = 30 * DAY, now = T0 + DAY } = {}) {
  const batch = {
    namespace: "etl",
    workload: "cronjob/export",
    owner: "Job",
    keep,
    runs,
    waits: new Map(waits.map((wait) => [wait.podUID, wait])),
  };
  return JSON.parse(JSON.stringify(withBatch(history, batch, now)));
}

const historyOf = (strip, fieldsOf = () => ({})) =>
  [...strip].reduce((history, mark, index) => add(history, [run(index, mark, fieldsOf(index))]), undefined);

describe("the pattern", () => {
  it.each([
    [`${".".repeat(40)}a`, "New", "The first failure in 41 runs."],
    [`${".".repeat(140)}a`, "New", "The first failure in 141 runs."],
    ["a", "New", "Its first known run has failed."],
    ["..aab", "New", `The first failure of its kind, and the latest of 3 failures in a row since ${at(2)}.`],
    [`.${"a".repeat(9)}`, "Repeating", `9 failures in a row since ${at(1)}.`],
    [`.${"a".repeat(130)}`, "Repeating", `130 failures in a row since ${at(1)}.`],
    [".a-a", "Repeating", `2 failures in a row since ${at(1)}.`],
    [
      `.a${".".repeat(120)}a`,
      "Repeating",
      "It has failed in this way before. 120 runs succeeded since its last failure.",
    ],
    ["......a.....a....a......", "Flaky", "3 of the last 20 runs failed, with the same spec."],
    [".a..a", "Flaky", "2 of the last 5 runs failed, with the same spec."],
    [".a..aaaa", "Repeating", `4 failures in a row since ${at(4)}.`],
    ["...", undefined, "The last 3 runs succeeded."],
  ])("of %s is %s", (strip, pattern, summary) => {
    const brief = briefOfHistory(historyOf(strip));
    expect([brief.pattern, brief.summary]).toEqual([pattern, summary]);
  });

  it("is not Flaky when a change broke it and another mended it", () => {
    const history = historyOf("..aa.", (index) => ({ spec: { image: [2, 3].includes(index) ? "etl:2" : "etl:1" } }));
    expect(briefOfHistory(history).pattern).toBeUndefined();
  });

  it("is not Flaky when several specs were tried within one batch", () => {
    const images = ["etl:2", "etl:1", "etl:3"];
    const tries = [..."aa."].map((mark, index) => run(index + 1, mark, { spec: { image: images[index] } }));
    const history = add(historyOf("."), tries);
    expect(briefOfHistory(history).pattern).toBeUndefined();
    expect(history.runs.map(({ revision }) => revision)).toEqual([1, 2, 1, 3]);
  });

  it("is not New only because an earlier log was not read", () => {
    expect(briefOfHistory(historyOf(".aa", (index) => (index === 1 ? { signature: undefined } : {}))).pattern).toBe(
      "Repeating",
    );
  });
});

describe("what changed", () => {
  const changesOf = (strip, fieldsOf) => describeChanges(briefOfHistory(historyOf(strip, fieldsOf)));
  const specOf = (container = {}, { imageID = "etl@sha256:aaaaaaaaaaaaaaaa", ...pod } = {}) =>
    summarizeSpec(
      {
        spec: { containers: [{ name: "main", image: "etl:1", ...container }], ...pod },
        status: { containerStatuses: [{ name: "main", imageID }] },
      },
      "main",
    );
  const env = (fields) => ({ env: [{ name: "DB", ...fields }] });
  const mounted = [
    { volumeMounts: [{ name: "data", mountPath: "/data" }] },
    { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "new" } }] },
  ];

  it.each([
    [[{ image: "etl:2" }, { imageID: "etl@sha256:bbbbbbbbbbbbbbbb" }], "image: etl:1 -> etl:2"],
    [[{}, { imageID: "etl@sha256:bbbbbbbbbbbbbbbb" }], "digest: sha256:aaaaaaaaaaaa -> sha256:bbbbbbbbbbbb"],
    [[{ command: ["load"], args: ["two words"] }], "command: (not set) -> load 'two words'"],
    [[env({ value: "" })], 'env DB: (not set) -> ""'],
    [[env({ valueFrom: { secretKeyRef: { name: "db", key: "url" } } })], "env DB: (not set) -> from secret/db:url"],
    [[{ envFrom: [{ configMapRef: { name: "settings" } }] }], "envFrom: (not set) -> configmap/settings"],
    [[{ resources: { limits: { memory: "1Gi" } } }], "memory limit: (not set) -> 1Gi"],
    [[{}, { serviceAccountName: "etl" }], "serviceAccount: (not set) -> etl"],
    [[{}, { initContainers: [{ name: "setup", image: "git:1" }] }], "setup: image: (not set) -> git:1"],
    [mounted, "volume /data: (not set) -> pvc/new"],
    [[{}, { imageID: "" }], "Nothing that we can see has changed."],
  ])("is named for %j", (changed, line) => {
    expect(changesOf(".a", (index) => ({ spec: index === 0 ? specOf() : specOf(...changed) }))).toEqual([line]);
  });

  it("leaves out what differs in every run, but not what changed once before", () => {
    const spec = (index) =>
      specOf({
        image: `etl:${index}`,
        command: ["load", `--day=${index}`],
        env: [
          { name: "RUN", value: `r${index}` },
          { name: "BUCKET", value: ["a", "a", "b", "c"][index] },
        ],
      });
    expect(changesOf("...a", (index) => ({ spec: spec(index) }))).toEqual([
      "image: etl:2 -> etl:3",
      "env BUCKET: b -> c",
    ]);
  });

  it("neither stores nor compares a secret, and says so", () => {
    const spec = (index) =>
      specOf({
        args: [`--token=planted-${index}`],
        env: [
          { name: "DB_PASSWORD", value: `planted-${index}x` },
          { name: "URL", value: `postgres://etl:planted-${index}y@db` },
        ],
      });
    const history = historyOf(".a", (index) => ({ spec: spec(index) }));
    expect(JSON.stringify(history)).not.toContain("planted");
    expect(briefOfHistory(history).changes).toEqual([]);
    expect(describeBlindSpots(briefOfHistory(history))).toMatch(
      /not compared: command, env DB_PASSWORD and env URL\. The contents of Secrets/,
    );
  });

  it("sees a change at the end of a long value, or of a long spec", () => {
    const long = (index) => specOf(env({ value: `${"x".repeat(5000)}${index}` }));
    const many = (index) =>
      specOf({
        env: Array.from({ length: 900 }, (_, at) => ({ name: `V${at}`, value: at === 899 ? `${index}` : "x" })),
      });
    for (const spec of [long, many]) {
      expect(briefOfHistory(historyOf(".a", (index) => ({ spec: spec(index) }))).changes).toHaveLength(1);
      expect(serialisedBytes(spec(0))).toBeLessThan(4500);
    }
  });

  it.each([
    ["..aa", "ABCC", ["node: B -> C"]],
    ["...a", "ABAC", []],
    ["..aa", "ABCD", []],
    ["..aa", "CBCC", []],
  ])("names the node of %s on %s only if the failures are confined to it", (strip, nodes, expected) => {
    expect(changesOf(strip, (index) => ({ node: nodes[index], spec: undefined }))).toEqual(expected);
    expect(changesOf(strip, (index) => ({ kubelet: nodes[index], spec: undefined }))).toHaveLength(expected.length);
  });
});

describe("counting", () => {
  it("takes a run that succeeded on a retry for one success, in whichever order the news comes", () => {
    const tries = [run(0, "a"), run(1, ".", { id: "0" })];
    for (const order of [tries, tries.toReversed()]) {
      const history = order.reduce((sum, note) => add(sum, [note]), undefined);
      expect(briefOfHistory(history)).toMatchObject({ succeeded: 1, failed: 0, failedInARow: 0 });
      expect(history.runs).toMatchObject([{ attempts: [expect.any(String), expect.any(String)] }]);
    }
  });

  it("counts nothing twice, however often and whenever a new leader recalls it", () => {
    const marks = fc.array(fc.constantFrom(".", "a", "b"), { minLength: 1, maxLength: 260, size: "max" });
    const property = fc.property(marks, fc.array(fc.nat(260), { maxLength: 4 }), (strip, failovers) => {
      const runs = strip.map((mark, index) => run(index, mark, { finishedAt: at(index >> 3) }));
      let [history, done] = [undefined, 0];
      for (const end of [...failovers, runs.length].map((one) => Math.min(one, runs.length)).sort((a, b) => a - b)) {
        history = add(history, runs.slice(done, end));
        history = add(
          history,
          runs.slice(0, end).map((note) => ({ ...note, isSurelyNew: false })),
        );
        done = end;
      }
      const { succeeded, failed } = briefOfHistory(history);
      expect([succeeded, succeeded + failed]).toEqual([strip.filter((mark) => mark === ".").length, strip.length]);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it("forgets what is older than keep.history, and expires from the last run", () => {
    const history = add(undefined, [run(0, "a"), run(3 * 1440, ".")], { keep: 2 * DAY, now: T0 + 4 * DAY });
    expect(history).toMatchObject({
      runs: [{ result: "Succeeded" }],
      days: [{ day: "2026-01-18" }],
      expiresAt: at(5 * 1440),
    });
    expect(add(undefined, [run(0, ".")], { keep: Infinity })).not.toHaveProperty("expiresAt");
  });

  it.each([
    ["cronjob/export", "export-29470020", {}, "cronjob/export"],
    ["job/load", "load", {}, "(none)"],
    ["task/load", "load", {}, "(none)"],
    ["task/load", "load", { "taskwarden.dev/workload": "load" }, "task/load"],
    ["pod/driver", "executor-1", {}, "(none)"],
    [undefined, "bare", {}, "(none)"],
  ])("puts a run of %s in the right history", (workload, name, labels, key) => {
    expect(historyKeyOf({ workload, run: { name }, labels })).toBe(key);
  });
});

describe("the stored object", () => {
  it("stays within 32 KiB, opens again, and says when waits were dropped", () => {
    const bulk = "<😀".repeat(60);
    const runs = Array.from({ length: 300 }, (_, index) =>
      run(index, "a", { run: `Job/${"n".repeat(200)}`, error: { kind: "Crash", text: bulk } }),
    );
    const phase = (index) => ({
      from: at(index),
      reason: "MissingConfig",
      outlook: "fatal",
      since: at(index),
      cause: bulk,
      standing: { lag: 0 },
    });
    const waits = runs.map((_, index) => ({
      pod: "p",
      podUID: `${index}`,
      runId: "",
      labels: {},
      phases: [phase(index), phase(index)],
    }));
    const object = toObject("etl", add(undefined, runs, { waits }), at(0));
    expect(serialisedBytes(object)).toBeLessThan(MAX_HISTORY_BYTES - 500);
    expect(openHistory(object)).toMatchObject({
      state: "sound",
      history: { waitsSince: object.spec.waits[0].phases[0].from },
    });
    expect(briefOfHistory(object.spec)).toMatchObject({ failed: 300, failedInARow: 300 });
  });

  it.each([
    [{ runs: "many" }, "damaged"],
    [{ since: "yesterday" }, "damaged"],
    [{ format: 2, runs: "many" }, "later"],
    [{ costs: [] }, "later"],
  ])("with %j is %s", (fields, state) => {
    expect(openHistory({ spec: { ...historyOf(".a"), ...fields } }).state).toBe(state);
  });

  it("has a valid name of its own for any workload", () => {
    const names = ["airflow/a_b/c", "airflow/a/b_c", "(none)", `tekton/${"É".repeat(400)}`].map(historyNameFor);
    expect(new Set(names).size).toBe(4);
    for (const name of names) expect(name).toMatch(/^[a-z0-9][a-z0-9-]{0,120}[a-z0-9]$/);
  });
});
