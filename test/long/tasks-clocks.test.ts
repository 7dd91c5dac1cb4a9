import { resolve } from "node:path";
import { beforeAll, describe, it } from "vitest";
import { eventually, freshNamespace, spawnTaskwarden, startController, taskwarden } from "../support/index.ts";
import { IDLE, onceStarted, script } from "../support/run.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

describe.each([
  ["fast", 280],
  ["slow", -280],
])("with a clock that is %s", (_way, seconds) => {
  const env = { NODE_OPTIONS: `--require ${resolve("test/support/skewed-clock.cjs")}`, SKEW_SECONDS: String(seconds) };
  let namespace = "";

  beforeAll(async () => {
    namespace = await freshNamespace();
    await startController({ namespaces: [namespace], env, args: ["--leader-elect", "--lease-name", namespace] });
  });

  it.concurrent("the controller stops a cancelled command", async ({ expect }) => {
    const task = await submitTask(namespace, taskRunning("cancelled", "trap 'exit 0' TERM; sleep 45 & wait"));
    await task.reaches("Running");
    await task.edit({ cancel: true });
    const { phase, startedAt, finishedAt } = await task.finished();
    expect(phase).toBe("Cancelled");
    expect(Date.parse(finishedAt) - Date.parse(startedAt)).toBeLessThan(45_000);
  });

  it.concurrent("the controller ends no limit early", async ({ expect }) => {
    const limits = { timeout: "4m", pendingTimeout: "4m", keep: { succeededPod: "4m", task: "4m" } };
    const task = await submitTask(namespace, taskRunning("patient", "sleep 3", limits));
    expect((await task.finished()).phase).toBe("Succeeded");
    await eventually(async () => !(await task.pods())[0]?.metadata.finalizers);
    expect(await task.pods()).toMatchObject([{ status: { phase: "Succeeded" } }]);
  });

  it.concurrent("the controller ends a timeout and a keep when they are due", async ({ expect }) => {
    const task = await submitTask(namespace, taskRunning("late", IDLE, { timeout: "2s", keep: { failedPod: "1s" } }));
    expect((await task.finished(60_000)).attempts).toMatchObject([{ outcome: "TimedOut" }]);
    await eventually(async () => (await task.pods()).length === 0);
  });

  const plain = (name, ...args) => ["run", name, "-n", namespace, "--mode", "pod", ...args];

  it.concurrent("a plain pod is given its time", async ({ expect }) => {
    const args = plain("given", "--timeout", "4m", "--pending-timeout", "4m", ...script("sleep 3"));
    expect((await taskwarden(args, { env })).code).toBe(0);
  });

  it.concurrent("a plain pod is stopped when it is cancelled", async ({ expect }) => {
    const run = spawnTaskwarden(plain("stopped", ...script("echo up; sleep 45 & wait")));
    await onceStarted(() => run.stdout === "up\n");
    await taskwarden(["cancel", "stopped", "-n", namespace], { env });
    expect((await run.result).code).toBe(130);
  });
});
