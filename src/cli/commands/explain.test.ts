import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { loadCases } from "../../../test/support/diagnosis-cases.ts";
import { explain } from "../../../test/support/explain.ts";

const NOON = "2026-01-15T12:00:00Z";
const cases = loadCases("cases");
const itemsOf = (name) => structuredClone(cases.find(({ file }) => file === `${name}.json`).items);
const renamed = (name, to, metadata = {}) => {
  const items = JSON.parse(JSON.stringify(itemsOf(name)).replaceAll(itemsOf(name)[0].metadata.name, to));
  Object.assign(items[0].metadata, metadata);
  return items;
};

async function diagnoses(input, ...args) {
  const { stdout, stderr, code } = await explain(input, [...args, "-o", "json"]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout).items;
}

const names = (items) => items.map(({ subject }) => `${subject.kind}/${subject.name}`);
const owned = (kind, name) => ({ ownerReferences: [{ kind, name, controller: true }] });
const object = (kind, name, fields = {}) => ({ kind, metadata: { name, namespace: "demo" }, ...fields });
const quota = (used) => object("ResourceQuota", "team", { status: { hard: { pods: "2" }, used: { pods: used } } });

describe.each([
  ["cases", ["--at", NOON]],
  ["owners", []],
])("the %s", (folder, args) => {
  it.each(loadCases(folder))("$file", async ({ items, subject, reasons, outlooks, container }) => {
    const all = await diagnoses(items, ...args);
    const found = all[subject ? names(all).indexOf(subject) : 0];
    expect(reasons).toContain(found.reason);
    expect(outlooks).toContain(found.outlook);
    if (container) expect(found.container).toBe(container);
    expect(await diagnoses(stringify(items.toReversed()), names([found])[0], ...args)).toEqual([found]);

    const { stdout } = await explain(items, args);
    expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
  });
});

it("takes --since forever for no period at all", async () => {
  const items = ["web", "api"].map((name) => object("Deployment", name, { spec: { replicas: 0 } }));
  expect((await explain(items, ["--since", "forever"])).stdout).toMatch(/^Nothing is wrong\./);
});

describe("the time of judgement", () => {
  it("is the newest timestamp, unless --at is given", async () => {
    const items = itemsOf("mount-configmap-race");
    expect(await diagnoses(items)).toMatchObject([{ outlook: "waiting" }]);
    expect(await diagnoses(items, "--at", "2026-01-15 13:00+01:00")).toEqual(await diagnoses(items, "--at", NOON));
    expect((await explain(items, ["--at", "2026-01-17T12:00:00Z"])).stdout).toMatch(/\(2d ago\)/);
  });

  it("is not moved by times that lie ahead by design", async () => {
    const items = renamed("running-after-mount-warning", "a", {
      deletionTimestamp: "2026-01-15T13:00:00Z",
      deletionGracePeriodSeconds: 3600,
      annotations: { time: "2027-01-01T00:00:00Z" },
    });
    const certificate = object("Certificate", "c", { status: { notAfter: "2028-01-01T00:00:00Z" } });
    expect((await explain([...items, certificate])).stdout).toContain(`Judged at ${NOON}`);
  });
});

describe("subjects", () => {
  const web = [
    object("Deployment", "web", { apiVersion: "apps/v1", spec: { replicas: 1 } }),
    { kind: "ReplicaSet", metadata: { name: "web-1", namespace: "demo", ...owned("Deployment", "web") } },
    ...renamed("crash-loop", "web-1-a", owned("ReplicaSet", "web-1")),
  ];

  it.each([["deploy/web"], ["Deployments.apps/web"], ["deployment", "web"], ["web"]])("finds %s", async (...args) => {
    expect(await diagnoses(web, ...args)).toMatchObject([{ subject: { kind: "Deployment" }, reason: "CrashLoop" }]);
  });

  it("takes a bare name for a task before a pod", async () => {
    const items = [...renamed("oom-main", "a"), object("WardenTask", "a")];
    expect(names(await diagnoses(items, "a"))).toEqual(["WardenTask/a"]);
  });

  it("explains an owner that is not in the file by its pods", async () => {
    const items = renamed("oom-main", "a", owned("TaskRun", "build"));
    expect(await diagnoses(items, "tr/build")).toMatchObject([{ subject: { kind: "TaskRun" }, reason: "OOMKilled" }]);
  });

  it("explains an owner with no pod by the quota that is full", async () => {
    const found = await diagnoses([object("TaskRun", "build"), quota("2")], "taskrun/build");
    expect(found).toMatchObject([{ reason: "ExceededResourceQuota" }]);
  });

  it("explains a failed Job whose pod is gone", async () => {
    const items = itemsOf("storage-limit-exceeded-grace").filter(({ kind }) => kind !== "Pod");
    expect(await diagnoses(items)).toMatchObject([{ subject: { kind: "Job" }, reason: "StorageLimitExceeded" }]);
  });

  it.each(["job-quota-in-use", "secret-missing"])("answers from the Events of %s alone", async (name) => {
    const [whole] = await diagnoses(itemsOf(name));
    expect(await diagnoses(itemsOf(name).slice(1))).toMatchObject([{ subject: whole.subject, reason: whole.reason }]);
  });

  it("lists healthy pods and workloads in JSON, and a quota only when it is full", async () => {
    const items = [...web, ...renamed("running-after-mount-warning", "fine"), object("Service", "web")];
    expect(names(await diagnoses([...items, quota("1")]))).toEqual(["Deployment/web", "Pod/web-1-a", "Pod/fine"]);
    expect((await explain([...items, quota("2")], ["-o", "name"])).stdout).toBe("pod/web-1-a\nresourcequota/team\n");
  });

  it("narrows by -n and -l", async () => {
    const items = [
      ...renamed("oom-main", "a", { namespace: "x" }),
      ...renamed("oom-main", "b", { labels: { k: "v" } }),
    ];
    expect(names(await diagnoses(items, "-n", "x"))).toEqual(["Pod/a"]);
    expect(names(await diagnoses(items, "-l", "k in (v)"))).toEqual(["Pod/b"]);
    expect((await explain(items, ["-o", "wide"])).stdout).toMatch(/^NAMESPACE +SUBJECT.*\ndemo +pod\/b +OOMKilled/);
  });

  it("keeps the newer of two sightings, in either order", async () => {
    const old = renamed("running-after-mount-warning", "a", { resourceVersion: "9" })[0];
    const recent = renamed("oom-main", "a", { resourceVersion: "10" })[0];
    expect(await diagnoses([old, recent])).toMatchObject([{ reason: "OOMKilled" }]);
    expect(await diagnoses([recent, old])).toMatchObject([{ reason: "OOMKilled" }]);
  });

  it.each([[[]], [["a"]], [["pod/a"]], [["pm/a-123"]]])("reads a saved post-mortem for %j", async (args) => {
    const [diagnosis] = await diagnoses(renamed("plain-exit-1", "a"));
    const logs = [{ container: diagnosis.container, text: "starting\nKeyError: 'x'\n" }];
    const record = object("PostMortem", "a-123", { spec: { pod: { name: "a" }, diagnosis, logs } });
    const lastWords = { source: expect.stringContaining("log"), text: "starting\nKeyError: 'x'" };
    expect(await diagnoses([record], ...args)).toEqual([
      { ...diagnosis, evidence: [...diagnosis.evidence, lastWords], postMortem: "a-123" },
    ]);
  });
});

describe("text", () => {
  it("groups by signature, live problems before finished ones and then the worst first, and shortens long lists", async () => {
    const throttled = Array.from({ length: 9 }, (_, n) => renamed("pull-qps", `slow-${n}`)).flat();
    const others = ["preempted", "insufficient-cpu-max-size", "oom-main", "running-after-mount-warning"];
    const { stdout } = await explain([...throttled, ...others.flatMap(itemsOf)]);
    expect(stdout.match(/^\w+(?= \()/gm)).toEqual([
      "ImagePullThrottled",
      "ExceededNodeResources",
      "OOMKilled",
      "Preempted",
    ]);
    expect(stdout).toMatch(/- pod\/slow-2 .*\n {4}- and 6 more\n/);
    expect(stdout).toContain("In trouble: 12 pods. Healthy: 1 pod.");
  });

  it("gives the command for the log of the run that failed", async () => {
    expect((await explain(renamed("crash-loop", "a"))).stdout).toContain("kubectl logs a -c main --previous -n demo");
  });

  it("quotes a long error once", async () => {
    const items = itemsOf("pull-429-containerd");
    const { message } = items.find((item) => item.message?.includes("toomanyrequests"));
    items[0].status.containerStatuses[0].state.waiting = { reason: "ErrImagePull", message };
    expect((await explain(items)).stdout.match(/toomanyrequests/g)).toHaveLength(1);
  });

  it("reads text whose spaces a web page made unbreakable", async () => {
    const pasted = stringify(itemsOf("secret-missing")).replaceAll(" ", "\u00a0");
    expect(await diagnoses(pasted)).toEqual(await diagnoses(itemsOf("secret-missing")));
  });

  it("says so when there is nothing to explain", async () => {
    expect(await explain([])).toMatchObject({ code: 0, stdout: "There are no pods or workloads.\n" });
  });

  it("is in colour only on a terminal without NO_COLOR", async () => {
    const terminal = { isTTY: true, columns: 50 };
    const plain = await explain(itemsOf("oom-main"), [], { terminal, env: { NO_COLOR: "1" } });
    expect((await explain(itemsOf("oom-main"), [], { terminal })).stdout).toContain("\x1b[31mOOMKilled");
    expect(plain.stdout + (await explain(itemsOf("oom-main"))).stdout).not.toContain("\x1b");
    expect(plain.stdout.split("\n").filter((line) => line.length > 50)).toEqual([]);
  });

  it.each([[[]], [["-o", "wide"]], [["-o", "name"]], [["pod/nope"]]])("lets no control through %j", async (args) => {
    const evil = "\x1b]0;x\x07\r\x9b2J\u202e";
    const pods = ["nope1", "nope2"].map((name) => renamed("plain-exit-1", name)[0]);
    for (const pod of pods) {
      Object.assign(pod.metadata, { name: pod.metadata.name + evil, namespace: evil });
      pod.status.containerStatuses[0].state.terminated.message = evil;
    }
    for (const items of [pods, pods.slice(1)]) {
      const { stdout, stderr } = await explain(items, args);
      expect(stdout + stderr).toContain("\\x1b");
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    }
  });
});

describe("bad input", () => {
  const pod = itemsOf("oom-main").slice(0, 1);
  const cut = stringify(pod[0]).replace(/ {2}phase:[\s\S]*/, "");

  it.each([
    ["", [], /standard input is empty; make one with `kubectl get/],
    ["Name:   a\nNamespace:  b\n", [], /kubectl describe.*kubectl get/],
    [cut, [], /cut short.*kubectl get/],
    [`${stringify(pod[0])}---\napiVersion: v1\ncount: 1\n`, [], /cut short/],
    [[object("ConfigMap", "a")], [], /holds no pod, workload or Event, only ConfigMap; make one/],
    [pod, ["task"], /no task or pod "task" in the input; did you mean pod\/task-/],
    [pod, ["pods.json"], /write -f pods.json/],
    [pod, ["pod/"], /write KIND\/NAME/],
    [pod, ["svc/a"], /not a pod or an owner of pods/],
    [pod, ["-l", "a b"], /the selector/],
    [pod, ["a", "-l", "a=b"], /either/],
    [pod, ["-w"], /cannot be used with/],
    [pod, ["--at", "noon"], /with its zone/],
    [pod, ["--at", "2026-01-15T12:00:00"], /with its zone/],
    [pod, ["--at", "2026-02-30T12:00:00Z"], /with its zone/],
  ])("exits 2 with one line: %#", async (input, args, expected) => {
    const { code, stdout, stderr } = await explain(input, args);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toMatch(expected);
    expect(stderr).toMatch(/^taskwarden: .*\n$/);
  });

  it("never crashes on a field that is missing or of an odd type", async () => {
    const [diagnosis] = await diagnoses(pod);
    const record = object("PostMortem", "a", { spec: { pod: { name: "a" }, diagnosis, logs: [{ text: "x" }] } });
    const whole = [...itemsOf("storage-limit-exceeded-grace").slice(0, 4), quota("2"), record];
    const odd = fc.constantFrom(undefined, null, 7, "x", true, [], {}, [null], { toString: 1 }, "__proto__");
    const slots = (value) =>
      Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, item]) => [
        [value, key],
        ...slots(item),
      ]);
    const edits = fc.array(fc.tuple(fc.nat(), odd), { minLength: 20, maxLength: 40 });
    const property = fc.asyncProperty(edits, fc.constantFrom([], ["-o", "wide"], ["a"]), async (changes, args) => {
      const items = structuredClone(whole);
      const places = slots(items);
      for (const [place, value] of changes) Reflect.set(...places[place % places.length], structuredClone(value));
      const { code, stderr } = await explain(items, args);
      expect(code === 1 ? stderr : "").toBe("");
    });
    await fc.assert(property, { seed: 3, numRuns: 500 });
  });
});
