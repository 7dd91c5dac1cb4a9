import { describe, it } from "vitest";
import { eventually, faultProxy, freshNamespace, startController } from "../support/index.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

const POD_CREATE = /^POST \S+\/pods(\?|$)/;
const keep = { succeededPod: "0s" };
const lines = (proxy) => proxy.requests.map(({ method, path }) => `${method} ${path}`);

async function runAndClear(task) {
  await task.finished();
  await eventually(async () => (await task.pods()).length === 0);
}

describe.concurrent("a second controller that also leads", () => {
  it("does not run a command again when its watches are behind", async ({ expect }) => {
    const namespace = await freshNamespace();
    const proxy = await faultProxy();
    // Once it is let through, each task's creation is all that this controller hears.
    proxy.editWatches((line) => {
      const { type, object } = JSON.parse(line);
      return type === "ADDED" && object.kind === "WardenTask" ? line : "";
    });
    const namespaces = [namespace];
    await startController({ namespaces, kubeconfig: proxy.kubeconfig });
    const release = proxy.holdWatches();
    const first = await startController({ namespaces });
    const done = await submitTask(namespace, taskRunning("done", "true", { keep }));
    await runAndClear(done);
    await first.stop();

    release();
    await eventually(() => lines(proxy).some((line) => POD_CREATE.test(line) || line.endsWith("/wardentasks/done")));
    const fresh = await submitTask(namespace, taskRunning("fresh", "true"));
    await eventually(async () => (await fresh.pods()).length === 1);
    expect(await done.pods()).toEqual([]);
    expect(lines(proxy).filter((line) => POD_CREATE.test(line))).toHaveLength(1);
  });

  it("does not run a command again when it was held up on the point of creating the pod", async ({ expect }) => {
    const namespace = await freshNamespace();
    const proxy = await faultProxy();
    const namespaces = [namespace];
    const second = await startController({
      namespaces,
      kubeconfig: proxy.kubeconfig,
    });
    const throttle = proxy.inject({ status: 429, retryAfter: 5 }, { when: POD_CREATE });
    const done = await submitTask(namespace, taskRunning("done", "true", { keep }));
    await eventually(() => throttle.hits > 0);
    process.kill(second.child.pid, "SIGSTOP");
    try {
      const first = await startController({ namespaces });
      await runAndClear(done);
      await first.stop();
      throttle.remove();
      proxy.requests.length = 0;
    } finally {
      process.kill(second.child.pid, "SIGCONT");
    }

    await eventually(() => lines(proxy).some((line) => POD_CREATE.test(line) || line.endsWith("/wardentasks/done")));
    expect(lines(proxy).filter((line) => POD_CREATE.test(line))).toEqual([]);
  });
});
