import { join } from "node:path";
import { beforeAll, describe, it, vi } from "vitest";
import { PODS, TASKS } from "../../src/api/resources.ts";
import { connect } from "../../src/kube/connect.ts";
import { snapshotOfCluster } from "../../src/queries/from-cluster.ts";
import {
  apply,
  busyboxImage,
  client,
  consistently,
  eventually,
  fakeNode,
  freshNamespace,
  kubeconfig,
  kubectl,
  rest,
  serviceAccountKubeconfig,
  spawnTaskwarden,
  taskwarden,
  temporaryFolder,
} from "../support/index.ts";

const spec = (fields = {}, container = {}) => ({
  restartPolicy: "Never",
  containers: [{ name: "main", image: busyboxImage, command: ["true"], ...container }],
  ...fields,
});
const GATED = { schedulingGates: [{ name: "example.com/queue" }] };
const object = (apiVersion, kind, name, body) => ({ apiVersion, kind, metadata: { name }, spec: body });
const pod = (name, fields, container) => object("v1", "Pod", name, spec(fields, container));
const replicated = (kind, name) =>
  object("apps/v1", kind, name, {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: spec({ ...GATED, restartPolicy: "Always" }) },
  });

async function explain(namespace, ...args) {
  const { stdout, stderr, code } = await taskwarden(["explain", "-n", namespace, "-o", "json", ...args]);
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout).items;
}

const verdicts = (items) => items.map(({ subject, reason }) => `${subject.kind}/${subject.name} ${reason}`).sort();

describe("a namespace in trouble", () => {
  let namespace: string;

  beforeAll(async () => {
    namespace = await freshNamespace();
    await apply(
      [
        pod("crash", {}, { command: ["sh", "-c", "exit 3"] }),
        replicated("Deployment", "web"),
        replicated("StatefulSet", "db"),
      ],
      { namespace },
    );
    await eventually(async () => {
      const pods = await client.list(PODS, { namespace });
      return pods.length === 3 && pods.some(({ status }) => status.phase === "Failed");
    });
    await apply(object("v1", "ResourceQuota", "team", { hard: { pods: "2" } }), { namespace });
    await eventually(async () => verdicts(await explain(namespace, "quota/team"))[0].endsWith("ResourceQuota"));
    await apply(object("batch/v1", "Job", "load", { template: { spec: spec() } }), { namespace });
    await eventually(async () => (await kubectl(["get", "events", "-n", namespace])).includes("exceeded quota"));
  }, 120_000);

  it.concurrent("lists each problem once, worst first", async ({ expect }) => {
    const { stdout } = await taskwarden(["explain", "-n", namespace, "-o", "name"]);
    expect(stdout).toMatch(/^pod\/crash\njob\/load\npod\/db-0\npod\/web-\S+\nresourcequota\/team\n$/);
  });

  it.concurrent("finds subjects as kubectl names them", async ({ expect }) => {
    expect(verdicts(await explain(namespace, "deploy/web", "statefulsets.apps/db", "job/load", "crash"))).toEqual([
      "Deployment/web SchedulingGated",
      "Job/load ExceededResourceQuota",
      "Pod/crash NonZeroExit",
      "StatefulSet/db SchedulingGated",
    ]);
  });

  it.concurrent("finds any other kind through discovery", async ({ expect }) => {
    await apply(object("coordination.k8s.io/v1", "Lease", "other", {}), { namespace });
    expect(verdicts(await explain(namespace, "leases/other"))).toEqual(["Lease/other ExceededResourceQuota"]);
    await expect(explain(namespace, "gadget/other")).rejects.toThrow(/has no kind "gadget"/);
  });

  it.concurrent("looks in every namespace", async ({ expect }) => {
    const subjects = (await explain("default", "-A", "-l", "app=db")).map(({ subject }) => subject);
    expect(subjects).toContainEqual({ kind: "Pod", namespace, name: "db-0" });
  });

  it.concurrent("gives the same verdicts from what kubectl saves", async ({ expect }) => {
    const live = verdicts(await explain(namespace));
    const kinds = "pods,jobs,deployments,replicasets,statefulsets,quota,events.events.k8s.io";
    const stdin = await kubectl(["get", kinds, "-n", namespace, "-o", "yaml", "--show-managed-fields"]);
    expect(
      verdicts(JSON.parse((await taskwarden(["explain", "-f", "-", "-o", "json"], { stdin })).stdout).items),
    ).toEqual(live);
  });

  it.concurrent.for(["json", "yaml"])("reads a cluster-info dump in %s", async (format, { expect }) => {
    const folder = join(await temporaryFolder(), "dump");
    const dump = ["cluster-info", "dump", "--namespaces", namespace, "-o", format];
    await kubectl([...dump, "--output-directory", folder]);
    const saved = verdicts(await explain(namespace, "-f", folder));
    expect(saved).toEqual(expect.arrayContaining(["Job/load ExceededResourceQuota", "Pod/crash NonZeroExit"]));
    const piped = await taskwarden(["explain", "-f", "-", "-o", "json"], { stdin: await kubectl(dump) });
    expect(verdicts(JSON.parse(piped.stdout).items)).toEqual(saved);
  });

  const pasted = async (...args) => {
    const stdin = await kubectl([...args, "-n", namespace]);
    const { stdout, stderr } = await taskwarden(["explain", "-f", "-", "-o", "json"], { stdin });
    return stderr || verdicts(JSON.parse(stdout).items);
  };

  it.concurrent("reads what kubectl describes", async ({ expect }) => {
    const found = await pasted("describe", "pods,jobs,deployments,replicasets,statefulsets,nodes,services,quota");
    // A description shows that a pod is not scheduled, but not its gates.
    const live = verdicts(await explain(namespace)).filter((verdict) => !verdict.startsWith("ResourceQuota/"));
    expect(found).toEqual(live.map((verdict) => verdict.replace("SchedulingGated", "Unschedulable")));
  });

  it.concurrent.for(["get events", "get events -o wide", "events"])("reads kubectl %s", async (command, { expect }) => {
    expect(await pasted(...command.split(" "))).toContain("Job/load ExceededResourceQuota");
  });

  it.concurrent("answers with the right to list pods alone, and says what was missing", async ({ expect }) => {
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["list"] }];
    const args = ["explain", "-n", namespace, "--kubeconfig", await serviceAccountKubeconfig({ namespace, rules })];
    const { stdout, code } = await taskwarden([...args, "crash"]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/NonZeroExit[\s\S]*Could not list events, nodes, resourcequotas/);
    const { unread } = JSON.parse((await taskwarden([...args, "-o", "json"])).stdout);
    expect(unread).toContainEqual({ resource: "events", why: "forbidden" });
  });

  it.concurrent("answers for one pod with the right to get it, and no more", async ({ expect }) => {
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
    const limited = ["--kubeconfig", await serviceAccountKubeconfig({ namespace, rules })];
    expect(verdicts(await explain(namespace, "pod/crash", ...limited))).toEqual(["Pod/crash NonZeroExit"]);
    await expect(explain(namespace, ...limited)).rejects.toThrow(/cannot list resource "pods"/);
  });

  it.concurrent("makes only lists, and no more of them than for an empty namespace", async ({ expect }) => {
    async function requestsFor(name) {
      const own = await connect({ kubeconfig });
      const json = vi.spyOn(own.transport, "json");
      await snapshotOfCluster(own, { namespace: name }).finally(() => own.close());
      return json.mock.calls.filter(([{ query }]) => !query.continue).map(([{ method = "GET" }]) => method);
    }
    expect(await requestsFor(namespace)).toEqual(Array(13).fill("GET"));
    expect(await requestsFor("no-such-namespace")).toHaveLength(13);
  });
});

it.concurrent("counts other namespaces' pods in the room that is left on a node", async ({ expect }) => {
  const [namespace, other, node] = await Promise.all([freshNamespace(), freshNamespace(), fakeNode()]);
  const wanting = (name) => pod(name, node.placement, { resources: { requests: { cpu: "1500m" } } });
  await apply(wanting("first"), { namespace: other });
  await node.report({ namespace: other, name: "first" }, "Running");
  await apply(wanting("second"), { namespace });
  await eventually(async () => {
    expect(await explain(namespace)).toMatchObject([{ message: expect.stringMatching(/1\.5 CPUs.* 0\.5/) }]);
  });
});

it.concurrent("follows changes until it is interrupted", async ({ expect }) => {
  const namespace = await freshNamespace();
  const everything = spawnTaskwarden(["explain", "-n", namespace, "-w"]);
  await eventually(() => everything.stdout.includes("no pods or workloads"));
  await apply(pod("a", GATED), { namespace });
  await eventually(() => everything.stdout.includes("pod/a: SchedulingGated"));
  const one = spawnTaskwarden(["explain", "pod/a", "-n", namespace, "-w", "-o", "json"]);
  await eventually(() => one.stdout.includes("SchedulingGated"));

  await client.patch(PODS, { namespace, name: "a" }, { spec: { schedulingGates: null } });
  await eventually(() => /pod\/a: (Starting|Running|Succeeded)/.test(everything.stdout));
  await eventually(() => one.stdout.includes('"reason": "Succeeded"'));
  await kubectl(["delete", "pod", "a", "-n", namespace]);
  await eventually(() => one.stdout.includes('"gone"'));
  for (const command of [everything, one]) {
    await command.kill("SIGINT");
    expect(await command.result).toMatchObject({ code: 0, stderr: "" });
  }
  expect(everything.stdout.match(/example.com\/queue/g)).toHaveLength(1);
});

it.concurrent("follows a Job that its user may get but not list", async ({ expect }) => {
  const namespace = await freshNamespace();
  await apply(object("batch/v1", "Job", "load", { template: { spec: spec(GATED) } }), { namespace });
  const rules = [
    { apiGroups: [""], resources: ["pods"], verbs: ["list", "watch"] },
    { apiGroups: ["batch"], resources: ["jobs"], verbs: ["get"] },
  ];
  const limited = ["--kubeconfig", await serviceAccountKubeconfig({ namespace, rules })];
  const watching = spawnTaskwarden(["explain", "job/load", "-n", namespace, "-w", ...limited]);
  await eventually(() => watching.stdout.includes("SchedulingGated"));
  const [{ metadata }] = await client.list(PODS, { namespace });
  await client.patch(PODS, { namespace, name: metadata.name }, { spec: { schedulingGates: null } });
  await eventually(() => /Succeeded|is gone/.test(watching.stdout));
  expect(watching.stdout).not.toContain("is gone");
});

it.concurrent("falls back to the post-mortem once the pod, and then the task, is gone", async ({ expect }) => {
  const namespace = await freshNamespace();
  await apply(object(TASKS.apiVersion, TASKS.kind, "load", { template: { spec: spec() } }), { namespace });
  const now = new Date().toISOString();
  const status = { phase: "Failed", reason: "NonZeroExit", exitCode: 3, attempts: [{ podName: "load-1" }] };
  await client.patch(TASKS, { namespace, name: "load" }, { status }, { subresource: "status" });
  const subject = { kind: "Pod", namespace, name: "load-1" };
  const verdict = { reason: "NonZeroExit", container: "main", exitCode: 3 };
  await rest.send("POST", `/apis/${TASKS.apiVersion}/namespaces/${namespace}/postmortems`, {
    apiVersion: TASKS.apiVersion,
    kind: "PostMortem",
    metadata: { name: "load-1-abc", labels: { "taskwarden.dev/task": "load" } },
    spec: {
      pod: { name: "load-1", uid: "1" },
      owner: "WardenTask",
      diagnosis: { subject, ...verdict, outlook: "fatal", message: "It failed.", hint: "", since: now, evidence: [] },
      finishedAt: now,
      timeline: [],
      events: [],
      logs: [{ container: "main", text: "KeyError\n" }],
    },
  });
  const recorded = { ...verdict, postMortem: "load-1-abc", evidence: [{ text: "KeyError" }] };
  expect(await explain(namespace, "load")).toMatchObject([{ ...recorded, subject: { kind: "WardenTask" } }]);
  // What the record told must not be taken back as if it were a change.
  const watching = spawnTaskwarden(["explain", "load", "-n", namespace, "-w", "-o", "json"]);
  await eventually(() => watching.stdout.includes("KeyError"));
  await consistently(() => expect(watching.stdout.match(/"items"/g)).toHaveLength(1), 1000);
  await kubectl(["delete", "wardentask", "load", "-n", namespace]);
  await eventually(() => watching.stdout.includes('"gone"'));
  expect(await explain(namespace, "load", "pod/load-1", "pm/load-1-abc")).toMatchObject(
    Array(3).fill({ ...recorded, subject }),
  );
  await expect(explain(namespace, "absent")).rejects.toThrow(/there is no task or pod "absent" in namespace/);
});
