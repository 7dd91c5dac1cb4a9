import { expect, it } from "vitest";
import { PODS, TASKS } from "../../src/api/resources.ts";
import { isTaskFinished } from "../../src/api/task.ts";
import { isFinished } from "../../src/pods/state.ts";
import { apply, busyboxImage, client, eventually, freshNamespace, kubectl, startController } from "../support/index.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

it("runs 20 tasks exactly once each, though the controller is killed again and again", {
  timeout: 400_000,
}, async () => {
  const namespace = await freshNamespace();
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } };
  const volumes = [{ name: "ledger", persistentVolumeClaim: { claimName: "ledger" } }];
  const volumeMounts = [{ name: "ledger", mountPath: "/ledger" }];
  const reader = { name: "reader", image: busyboxImage, command: ["sleep", "600"], volumeMounts };
  await apply(
    [
      { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "ledger" }, spec },
      {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: "reader" },
        spec: { containers: [reader], volumes, terminationGracePeriodSeconds: 0 },
      },
    ],
    { namespace },
  );
  await kubectl(["wait", "-n", namespace, "pod/reader", "--for=condition=Ready", "--timeout=120s"]);

  const names = Array.from({ length: 20 }, (_, at) => `task-${String(at).padStart(2, "0")}`);
  const unsubmitted = [...names];
  const listPods = () => client.list(PODS, { namespace, labelSelector: "taskwarden.dev/task" });
  const listTasks = () => client.list(TASKS, { namespace });
  const progress = async () =>
    (await listTasks()).filter(isTaskFinished).length +
    (await listPods()).filter((pod) => !isFinished(pod)).length * 100;
  let kills = 0;
  let deletedUnrecorded = 0;

  while (unsubmitted.length > 0 || !(await listTasks()).every(isTaskFinished)) {
    for (const name of unsubmitted.splice(0, 4)) {
      const options = { container: { volumeMounts }, pod: { volumes }, keep: { succeededPod: "0s" } };
      await submitTask(namespace, taskRunning(name, `echo ${name} >>/ledger/runs`, options));
    }
    // Killed as soon as it is seen to have done anything, so somewhere in the middle of its work.
    const before = await progress();
    const controller = await startController({ namespaces: [namespace] });
    await eventually(async () => (await progress()) !== before || (await listTasks()).every(isTaskFinished));
    await controller.kill("SIGKILL");
    kills++;

    await eventually(async () => (await listPods()).every(isFinished), { timeout: 120_000 });
    for (const pod of await listPods()) {
      if (pod.metadata.finalizers) deletedUnrecorded++;
      await client.delete(PODS, pod);
    }
  }

  await startController({ namespaces: [namespace] });
  await eventually(async () => expect(await listPods()).toEqual([]));
  const runs = await kubectl(["exec", "-n", namespace, "reader", "--", "sort", "/ledger/runs"]);
  expect(runs.trim().split("\n")).toEqual(names);
  expect((await listTasks()).map(({ status }) => `${status.phase} ${status.attempts.length}`)).toEqual(
    Array(20).fill("Succeeded 1"),
  );
  expect(kills).toBeGreaterThanOrEqual(5);
  expect(deletedUnrecorded).toBeGreaterThan(0);
});
