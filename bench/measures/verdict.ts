import { strictEqual } from "node:assert";
import type { KubeObject } from "../../src/api/kubernetes.ts";
import { TASK_LABEL } from "../../src/api/names.ts";
import { defineResource, PODS, TASKS } from "../../src/api/resources.ts";
import { isTaskFinished } from "../../src/api/task.ts";
import { type Arena, inArena, inParallel, whenSeen } from "../arena.ts";
import { type Figures, median, type Settings } from "../figures.ts";
import { buildTask, limitPods, numbered } from "../sides.ts";

const CONFIG_MAPS = defineResource<KubeObject>("v1", "ConfigMap");

/** From a fatal cause showing on the pod to the task being Failed, both as a watch sees them. */
async function timeVerdicts(arena: Arena, figures: Figures, setting: string, samples: number): Promise<void> {
  const { client } = arena;
  const namespace = await arena.namespace();
  const [pods, tasks] = await Promise.all([arena.watch(PODS, namespace), arena.watch(TASKS, namespace)]);
  const verdicts: number[] = [];
  const writes: number[] = [];
  for (let index = 0; index < samples; index++) {
    const name = numbered(index);
    const began = performance.now();
    await client.create(CONFIG_MAPS, { metadata: { namespace, name } });
    writes.push(performance.now() - began);

    const [shown, failed] = await Promise.all([
      whenSeen(
        pods,
        1,
        ({ metadata, status }) =>
          metadata?.labels?.[TASK_LABEL] === name &&
          status?.containerStatuses?.[0]?.state?.waiting?.reason === "InvalidImageName",
      ),
      whenSeen(tasks, 1, (task) => task.metadata?.name === name && isTaskFinished(task)),
      client.create(
        TASKS,
        buildTask(namespace, name, { containers: [{ name: "main", image: "localhost/Not Valid" }] }),
      ),
    ]);
    strictEqual(tasks.get({ namespace, name })?.status?.reason, "InvalidImageName");
    verdicts.push(failed - shown);
    await whenSeen(tasks, 1, ({ metadata, status }) => metadata?.name === name && !status?.attempts?.[0]?.stopping);
  }
  figures.add(`Time to a verdict, ${setting}`, "ms", ...verdicts);
  figures.add(`A plain write, ${setting}`, "ms", ...writes);
  figures.add(`Time to a verdict, ${setting}, in plain writes`, "×", median(verdicts) / median(writes));
}

export function verdict(figures: Figures, { rounds, scale, sandbox }: Settings): Promise<void> {
  return inArena({ sandbox }, async (arena) => {
    await arena.controller();
    await timeVerdicts(arena, figures, "alone", 4 * rounds);

    const count = Math.ceil(1000 * scale);
    const namespace = await arena.namespace();
    const node = await arena.fakeNode(["Running"]);
    await limitPods(arena, namespace, 1);
    const queued = await arena.watch(TASKS, namespace);
    await inParallel(count + 1, (index) =>
      arena.client.create(TASKS, buildTask(namespace, numbered(index), { nodeName: node.name })),
    );
    await whenSeen(queued, count, ({ status }) => status?.reason === "ExceededResourceQuota");
    await timeVerdicts(arena, figures, `beside ${count} queued tasks`, 4 * rounds);
  });
}
