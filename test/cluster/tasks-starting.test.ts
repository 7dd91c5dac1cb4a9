import { beforeAll, describe, it } from "vitest";
import { PODS, QUOTAS } from "../../src/api/resources.ts";
import {
  apply,
  auditedWrites,
  client,
  consistently,
  eventually,
  fakeNode,
  faultProxy,
  freshNamespace,
  kubectl,
  registry,
  startController,
} from "../support/index.ts";
import { fillQuota } from "../support/run.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

let namespace = "";
let limited = "";
let queued = "";
let restricted = "";

beforeAll(async () => {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  [namespace, limited, queued, restricted] = await Promise.all(
    [{}, {}, {}, { labels }].map((each) => freshNamespace(each)),
  );
  await startController({ namespaces: [namespace, limited, queued, restricted] });
});

const withImage = (name, image, spec) =>
  submitTask(namespace, taskRunning(name, "true", { container: { image }, ...spec }));

async function podCreates(namespace) {
  const writes = await auditedWrites({ userAgent: "taskwarden", namespace });
  return writes.filter(({ verb, resource }) => verb === "create" && resource === "pods");
}

const admittedTask = ({ code, name }) => (code === 201 ? [name.split("-")[0]] : []);

async function limitPods(namespace, pods) {
  await apply(
    { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "few" }, spec: { hard: { pods } } },
    { namespace },
  );
  await eventually(async () => (await client.get(QUOTAS, { namespace, name: "few" })).status?.hard?.pods === pods);
}

describe.concurrent("a task whose image cannot be had", () => {
  it.for([
    ["invalid", () => "localhost/Not Valid", "InvalidImageName"],
    ["absent", () => registry.answer(`${namespace}/absent`, 404), "ImageNotFound"],
  ])("fails at once when it is %s, and its pod is deleted", async ([name, image, reason], { expect }) => {
    const task = await withImage(name, await image(), { retry: { onFailure: 2, onDisruption: 2 } });
    const status = await task.finished();
    expect(status).toMatchObject({ phase: "Failed", reason, attempts: [{ outcome: "CannotStart", reason }] });
    expect(Object.fromEntries(status.conditions.map(({ type, status }) => [type, status]))).toEqual({
      Succeeded: "False",
      Finished: "True",
      Reconciling: "False",
      Stalled: "True",
    });
    await eventually(async () => expect(await task.pods()).toEqual([]));
    expect(await task.eventReasons()).toContain(reason);
  });

  it("waits out a 429, and runs once the image is served", async ({ expect }) => {
    const task = await withImage("throttled", await registry.answer(`${namespace}/throttled`, 429));
    const { phase, waiting } = await task.reaches("ImagePullThrottled");
    expect(phase).toBe("Pending");
    await consistently(async () => expect((await task.status()).waiting?.since).toBe(waiting.since), 3000);
    await registry.answer(`${namespace}/throttled`, "serve");
    expect(await task.finished()).toMatchObject({ phase: "Succeeded", exitCode: 0 });
  });

  it("is failed for a 429 when failAfter says so", async ({ expect }) => {
    const failAfter = [{ reason: "ImagePullThrottled", after: "0s" }];
    const task = await withImage("impatient", await registry.answer(`${namespace}/impatient`, 429), { failAfter });
    expect(await task.finished()).toMatchObject({ phase: "Failed", reason: "ImagePullThrottled" });
  });

  it("waits out a 404 when failAfter says so", async ({ expect }) => {
    const failAfter = [{ reason: "ImageNotFound", after: "never" }];
    const task = await withImage("patient", await registry.answer(`${namespace}/patient`, 404), { failAfter });
    expect(await task.reaches("ImageNotFound")).toMatchObject({ phase: "Pending" });
    await registry.answer(`${namespace}/patient`, "serve");
    expect(await task.finished()).toMatchObject({ phase: "Succeeded" });
  });
});

describe.concurrent("a task with no room", () => {
  it("says that it is larger than any node, and runs when a larger one joins", async ({ expect }) => {
    const container = { resources: { requests: { cpu: "900" } } };
    const pod = { tolerations: [{ operator: "Exists", effect: "NoSchedule" }] };
    const task = await submitTask(namespace, taskRunning("large", "true", { container, pod }));
    const status = await task.reaches("ExceededNodeResources");
    expect(status).toMatchObject({ phase: "Pending", message: expect.stringContaining("900 CPUs") });
    await eventually(async () => expect(await task.eventReasons()).toContain("ExceededNodeResources"));
    await fakeNode({ capacity: { cpu: "901" }, reports: ["Running", "Succeeded"] });
    expect(await task.finished()).toMatchObject({ phase: "Succeeded" });
  });

  it("is given up after its pendingTimeout", async ({ expect }) => {
    const pod = { nodeSelector: { absent: "label" } };
    const task = await submitTask(namespace, taskRunning("bounded", "true", { pod, pendingTimeout: "3s" }));
    expect(await task.finished()).toMatchObject({ reason: "PendingTimeout", attempts: [{ outcome: "CannotStart" }] });
    await eventually(async () => expect(await task.pods()).toEqual([]));
  });

  it("says that a quota is full, and is woken by the quota alone", async ({ expect }) => {
    await limitPods(limited, "1");
    const first = await submitTask(limited, taskRunning("first", "sleep 600"));
    await first.reaches("Running");
    const [second, hasty, unwanted] = await Promise.all([
      submitTask(limited, taskRunning("second", "true")),
      submitTask(
        limited,
        taskRunning("hasty", "true", { failAfter: [{ reason: "ExceededResourceQuota", after: "0s" }] }),
      ),
      submitTask(limited, taskRunning("unwanted", "true")),
    ]);
    expect(await second.reaches("ExceededResourceQuota")).toMatchObject({
      phase: "Pending",
      message: expect.stringContaining("few"),
    });
    await eventually(async () => expect(await second.eventReasons()).toEqual(["ExceededResourceQuota"]));
    expect(await hasty.finished()).toMatchObject({ phase: "Failed", reason: "ExceededResourceQuota" });
    await unwanted.edit({ cancel: true });
    expect(await unwanted.finished()).toMatchObject({ phase: "Cancelled" });

    const creates = async () => (await podCreates(limited)).length;
    const before = await creates();
    await consistently(async () => expect(await creates()).toBe(before), 4000);
    await first.edit({ cancel: true });
    expect(await second.finished()).toMatchObject({ phase: "Succeeded" });
    expect(await unwanted.pods()).toEqual([]);
  });

  it("queues behind a quota oldest first, without asking again and again", async ({ expect }) => {
    const node = await fakeNode({
      reports: (pod) => (pod.metadata.name.startsWith("blocker") ? ["Running"] : ["Succeeded"]),
    });
    await limitPods(queued, "1");
    const submit = (name) => submitTask(queued, taskRunning(name, "true", { pod: node.placement }));
    const blocker = await submit("blocker");
    await blocker.reaches("Running");
    const names = ["f", "e", "d", "c", "b", "a"];
    const tasks = [];
    for (const name of names) {
      tasks.push(await submit(name));
      await tasks.at(-1).reaches("ExceededResourceQuota");
    }
    await node.report((await blocker.pods())[0], "Succeeded");
    await Promise.all(tasks.map((task) => task.reaches("Succeeded")));
    const creates = await podCreates(queued);
    expect(creates.flatMap(admittedTask)).toEqual(["blocker", ...names]);
    expect(creates.filter(({ code }) => code === 403).length).toBeLessThan(names.length);
  });

  it("keeps a task's place in the queue when its create conflicts or is cut off", async ({ expect }) => {
    const [namespace, proxy, node] = await Promise.all([
      freshNamespace(),
      faultProxy(),
      fakeNode({ reports: ["Succeeded"] }),
    ]);
    await startController({ namespaces: [namespace], kubeconfig: proxy.kubeconfig });
    await fillQuota(namespace);
    const names = ["c", "b", "a"];
    const tasks = [];
    for (const name of names) {
      tasks.push(await submitTask(namespace, taskRunning(name, "true", { pod: node.placement })));
      await tasks.at(-1).reaches("ExceededResourceQuota");
    }
    const faults = [409, "reset"].map((fault) => proxy.inject(fault, { when: /^POST .*\/pods\?/, times: 1 }));
    await client.patch(QUOTAS, { namespace, name: "quota" }, { spec: { hard: { pods: "10" } } });
    await Promise.all(tasks.map((task) => task.reaches("Succeeded")));
    expect(faults.map(({ hits }) => hits)).toEqual([1, 1]);
    expect((await podCreates(namespace)).flatMap(admittedTask)).toEqual(names);
  });

  it("replaces a pod that the kubelet refuses, without counting it", async ({ expect }) => {
    const [{ metadata }] = JSON.parse(
      await kubectl(["get", "nodes", "-l", "!topology.kubernetes.io/zone", "-o", "json"]),
    ).items;
    const container = { resources: { requests: { cpu: "900" } } };
    const task = await submitTask(
      namespace,
      taskRunning("refused", "true", { container, pod: { nodeName: metadata.name } }),
    );
    const { attempts } = await task.until(({ status }) => status.attempts?.[1]?.outcome);
    expect(attempts.slice(0, 2)).toMatchObject(Array(2).fill({ outcome: "Replaced", reason: "NodeRejected" }));
  });

  it("replaces a pod that is deleted before it reaches a node", async ({ expect }) => {
    const task = await submitTask(
      namespace,
      taskRunning("unbound", "true", { pod: { nodeSelector: { absent: "label" } } }),
    );
    await task.reaches("Unschedulable");
    await client.delete(PODS, (await task.pods())[0]);
    const { attempts } = await task.until(({ status }) => status.attempts.length === 2);
    expect(attempts[0]).toMatchObject({ outcome: "Replaced", reason: "PodDeleted" });
  });
});

describe.concurrent("a bad task", () => {
  const valid = () => taskRunning("bad", "true");

  it.for([
    ["no containers", { template: { spec: { containers: [] } } }, /at least 1 items/],
    ["no image", { template: { spec: { containers: [{ name: "main" }] } } }, /image: Required/],
    ["a restart policy", taskRunning("bad", "true", { pod: { restartPolicy: "Always" } }).spec, /must be Never/],
    ["an unknown main container", { mainContainer: "other" }, /mainContainer must name/],
    ["a bad duration", { timeout: "soon" }, /spec.timeout/],
    ["a misplaced word", { keep: { failedPod: "never" } }, /spec.keep.failedPod/],
    ["negative retries", { retry: { onFailure: -1 } }, /onFailure/],
    ["memory that shrinks", { retry: { growMemory: { factor: 0.5, max: "1Gi" } } }, /factor/],
    ["a bad quantity", { retry: { growMemory: { max: "lots" } } }, /max/],
  ])("is refused by the schema for %s", async ([, spec, words], { expect }) => {
    await expect(submitTask(namespace, { ...valid(), spec: { ...valid().spec, ...spec } })).rejects.toThrow(words);
  });

  it("is refused for a name that cannot be a label", async ({ expect }) => {
    await expect(submitTask(namespace, taskRunning("x".repeat(64), "true"))).rejects.toThrow(/63/);
  });

  it("cannot have its template changed or its cancellation undone", async ({ expect }) => {
    const task = await submitTask(namespace, taskRunning("fixed", "true", { cancel: true }));
    await expect(task.edit({ template: { spec: { hostname: "other" } } })).rejects.toThrow(/immutable/);
    await expect(task.edit({ mainContainer: "main" })).rejects.toThrow(/immutable/);
    await expect(task.edit({ cancel: null })).rejects.toThrow(/cannot be unset/);
    expect(await task.finished()).toMatchObject({ phase: "Cancelled" });
  });

  it.for([
    ["unknown-volume", { container: { volumeMounts: [{ name: "absent", mountPath: "/x" }] } }, /Not found: "absent"/],
    ["misspelt", { container: { comand: ["true"] } }, /unknown field .*comand/],
    ["mistyped", { pod: { initContainers: [null], volumes: "none" } }, /cannot unmarshal/],
  ])("ends as InvalidTemplate, in the server's words: %s", async ([name, options, words], { expect }) => {
    const task = await submitTask(namespace, taskRunning(name, "true", options));
    expect(await task.finished()).toMatchObject({ reason: "InvalidTemplate", message: expect.stringMatching(words) });
  });

  it("ends as AdmissionDenied when a policy refuses its pod", async ({ expect }) => {
    const task = await submitTask(restricted, valid());
    expect(await task.finished()).toMatchObject({
      reason: "AdmissionDenied",
      message: expect.stringContaining("PodSecurity"),
    });
  });
});
