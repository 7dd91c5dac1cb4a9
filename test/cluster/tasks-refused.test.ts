import { beforeAll, describe, it } from "vitest";
import { POST_MORTEMS } from "../../src/api/postmortem.ts";
import { PODS, TASKS } from "../../src/api/resources.ts";
import { taskClientOf } from "../../src/client/task-client.ts";
import { connect } from "../../src/kube/connect.ts";
import {
  apply,
  busyboxImage,
  cleanUp,
  client,
  eventually,
  faultProxy,
  freshNamespace,
  kubeconfig,
  startController,
  taskwarden,
} from "../support/index.ts";
import { IDLE } from "../support/run.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

let namespace = "";
let unwatched = "";

beforeAll(async () => {
  [namespace, unwatched] = await Promise.all([freshNamespace(), freshNamespace()]);
  // The CRD is shared with other tests, so the field of a later release is added on its way to the controller.
  const proxy = await faultProxy();
  proxy.editWatches((line) => {
    const { type, object } = JSON.parse(line);
    if (object.kind === TASKS.kind && object.metadata.labels?.release === "later") object.spec.retry.onlyAtNight = true;
    return JSON.stringify({ type, object });
  });
  await startController({ namespaces: [namespace], kubeconfig: proxy.kubeconfig });
});

describe.concurrent("a field that is not known", () => {
  const labels = { release: "later" };

  it("fails the task before it has a pod, when the controller is older than the CRD", async ({ expect }) => {
    const task = await submitTask(namespace, { ...taskRunning("newer", "true"), metadata: { name: "newer", labels } });
    expect(await task.finished()).toMatchObject({
      phase: "Failed",
      reason: "InvalidTemplate",
      message: expect.stringContaining("spec.retry.onlyAtNight"),
      hint: expect.stringContaining("Upgrade the controller"),
    });
    expect(await task.pods()).toEqual([]);
  });

  it("is reported when it is added to a running task, which runs on and can be cancelled", async ({ expect }) => {
    const task = await submitTask(namespace, taskRunning("edited", IDLE));
    await task.reaches("Running");
    await client.patch(TASKS, task, { metadata: { labels } });
    const status = await task.until(({ status }) => status.hint?.includes("spec.retry.onlyAtNight"), 30_000);
    expect(status.phase).toBe("Running");
    await task.edit({ cancel: true });
    expect((await task.finished()).phase).toBe("Cancelled");
  });

  it("fails a task that has one in its template's metadata, which the CRD leaves open", async ({ expect }) => {
    const wanted = taskRunning("lables", "true");
    wanted.spec.template.metadata = { lables: { team: "etl" } };
    expect(await (await submitTask(namespace, wanted)).finished()).toMatchObject({
      reason: "InvalidTemplate",
      message: expect.stringContaining("spec.template.metadata.lables"),
    });
  });

  it("includes a misspelt reason in failAfter, for the controller and for run", async ({ expect }) => {
    const wanted = (name) => taskRunning(name, "true", { failAfter: [{ reason: "ImageNotFond", after: "never" }] });
    const words = expect.stringContaining("may mean ImageNotFound");
    const task = await submitTask(namespace, wanted("applied"));
    expect(await task.finished()).toMatchObject({ reason: "InvalidTemplate", message: words });
    const stdin = JSON.stringify(wanted("typed"));
    expect(await taskwarden(["run", "-n", namespace, "-f", "-"], { stdin })).toMatchObject({ code: 2, stderr: words });
  });

  it("is refused by a client that is newer than the CRD, which runs no plain pod instead", async ({ expect }) => {
    const kube = await connect({ kubeconfig, namespace: unwatched });
    cleanUp(() => kube.close());
    const create = kube.create.bind(kube);
    kube.create = (resource, object, options) =>
      create(resource, resource === TASKS ? { ...object, spec: { ...object.spec, later: 1 } } : object, options);
    await expect(taskClientOf(kube).submit({ name: "later", image: busyboxImage })).rejects.toThrow(
      /CRD .* does not know the field "spec.later"; upgrade/,
    );
    expect(await client.find(TASKS, { namespace: unwatched, name: "later" })).toBeUndefined();
    expect(await client.list(PODS, { namespace: unwatched })).toEqual([]);
  });
});

describe.concurrent("a template with a field of the wrong type", () => {
  it.for([
    ["command", { container: { command: "echo hunter2-planted" } }],
    ["env", { container: { env: { DB_PASSWORD: "hunter2-planted" } } }],
    ["env-list", { container: { env: ["DB_PASSWORD=hunter2-planted"] } }],
    ["init", { pod: { initContainers: { name: "prepare", args: ["--password", "hunter2-planted"] } } }],
    ["volumes", { pod: { volumes: { name: "data" } } }],
  ])("fails its task and leaves a post-mortem: %s", async ([name, { container, pod }], { expect }) => {
    const wanted = taskRunning(`mistyped-${name}`, "true", { container });
    Object.assign(wanted.spec.template.spec, pod);
    const { reason, attempts } = await (await submitTask(namespace, wanted)).finished();
    expect(reason).toBe("InvalidTemplate");
    const record = await eventually(() => client.get(POST_MORTEMS, { namespace, name: attempts[0].postMortem }));
    expect(record.spec.diagnosis.reason).toBe("InvalidTemplate");
    expect(JSON.stringify(record)).not.toContain("hunter2-planted");
  });
});

describe.concurrent("a container that would be restarted", () => {
  const restartPolicyRules = [{ action: "Restart", exitCodes: { operator: "In", values: [42] } }];
  const restarting = (name) => taskRunning(name, "true", { container: { restartPolicyRules } });

  it("fails its task before it has a pod", async ({ expect }) => {
    const task = await submitTask(namespace, restarting("again"));
    expect(await task.finished()).toMatchObject({
      reason: "InvalidTemplate",
      message: expect.stringContaining("containers[0].restartPolicyRules"),
    });
    expect(await task.pods()).toEqual([]);
  });

  it.for([["--mode=task"], ["--mode=pod"], ["--dry-run"]])("is refused by run %s", async ([flag], { expect }) => {
    const name = `typed-${flag.slice(-3)}`;
    const stdin = JSON.stringify(restarting(name));
    const { code, stderr } = await taskwarden(["run", "-n", namespace, "-f", "-", flag], { stdin });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("containers[0].restartPolicyRules") });
    expect(await client.find(TASKS, { namespace, name })).toBeUndefined();
  });

  it("does not keep a stored task from being opened, cancelled or deleted", async ({ expect }) => {
    const here = (...args) => taskwarden([...args, "-n", unwatched], { stdin: JSON.stringify(restarting("stored")) });
    await apply(restarting("stored"), { namespace: unwatched });
    expect(await here("run", "-f", "-", "--detach")).toMatchObject({ code: 0, stdout: "stored\n" });
    expect((await here("list")).stdout).toMatch(/^stored +Pending/m);
    expect((await here("cancel", "stored")).code).toBe(0);
    const task = await client.get(TASKS, { namespace: unwatched, name: "stored" });
    expect(task.spec.cancel).toBe(true);
    expect(await client.delete(TASKS, task)).toBe(true);
  });
});
