import { setTimeout as sleep } from "node:timers/promises";
import type { Pod } from "../../src/api/kubernetes.ts";
import { PODS, QUOTAS, TASKS } from "../../src/api/resources.ts";
import { readAuditedWrites } from "../../test/support/audit.ts";
import type { FakeNode } from "../../test/support/fake-node.ts";
import { type Arena, inArena, inParallel, whenSeen } from "../arena.ts";
import { type Figures, median, type Settings } from "../figures.ts";
import { buildTask, JOB_SIDE, limitPods, numbered, TASK_SIDE } from "../sides.ts";

const SIDES = [TASK_SIDE, JOB_SIDE];

/** Fills a quota with pods that run until they are told to end. */
async function fillQuota(arena: Arena, node: FakeNode, room: number): Promise<{ namespace: string; blockers: Pod[] }> {
  const namespace = await arena.namespace();
  await limitPods(arena, namespace, room);
  const blockers: Pod[] = [];
  for (let index = 0; index < room; index++) {
    const { metadata, spec } = buildTask(namespace, `blocker-${index}`, { nodeName: node.name });
    blockers.push(await arena.client.create(PODS, { metadata, spec: spec.template.spec }));
  }
  return { namespace, blockers };
}

function blockersKeepRunning({ metadata }: Pod): ("Running" | "Succeeded")[] {
  return metadata?.name?.startsWith("blocker") ? ["Running"] : ["Running", "Succeeded"];
}

/** From the quota showing room to the pod existing, for a task and a Job under the same quota. */
export function quotaResume(figures: Figures, { rounds, scale, sandbox }: Settings): Promise<void> {
  return inArena({ sandbox }, async (arena) => {
    const node = await arena.fakeNode(blockersKeepRunning);
    await arena.controller();
    const trial = async (round: number): Promise<number[]> => {
      await sleep(round * 2000);
      const { namespace } = await fillQuota(arena, node, 1);
      const pods = await arena.watch(PODS, namespace);
      const work = await Promise.all(SIDES.map((side) => arena.watch(side.resource, namespace)));
      for (const side of SIDES)
        await arena.client.create(side.resource, side.build(namespace, "work", { nodeName: node.name }));
      // Where a Job's back-off stands decides its delay, so the trials end at different points of it.
      await sleep((30_000 + round * 2000) * scale);
      const created = SIDES.map((side) =>
        whenSeen(pods, 1, (pod) => pod.metadata?.ownerReferences?.[0]?.kind === side.resource.kind),
      );
      const freed = performance.now();
      await arena.client.patch(QUOTAS, { namespace, name: "room" }, { spec: { hard: { pods: "3" } } });
      await Promise.all(work.map((informer, at) => whenSeen(informer, 1, (object) => SIDES[at]?.hasSucceeded(object))));
      return (await Promise.all(created)).map((time) => time - freed);
    };
    const trials = await Promise.all(Array.from({ length: 2 * rounds - 1 }, (_, round) => trial(round)));
    const [tasks = [], jobs = []] = SIDES.map((_, at) => trials.map((times) => times[at] ?? Number.NaN));
    figures.add("Resuming after a quota frees: taskwarden", "ms", ...tasks);
    figures.add("Resuming after a quota frees: Job", "ms", ...jobs);
    figures.add("Resuming after a quota frees: sooner than a Job", "×", median(jobs) / median(tasks));
  });
}

/** Several rounds, since only about one create in a thousand collides with the quota's own update. */
export async function quotaQueue(figures: Figures, settings: Settings): Promise<void> {
  for (let round = 0; round < settings.rounds; round++) await drainQueue(figures, settings);
}

function drainQueue(figures: Figures, { scale, sandbox }: Settings): Promise<void> {
  return inArena({ sandbox }, async (arena) => {
    const count = Math.ceil(1000 * scale);
    const node = await arena.fakeNode(blockersKeepRunning);
    const { namespace, blockers } = await fillQuota(arena, node, 10);
    await arena.controller();
    const tasks = await arena.watch(TASKS, namespace);
    // One after the other, and named against the alphabet, so that only their age can explain their order.
    const names = Array.from({ length: count }, (_, index) => numbered(count - index));
    await inParallel(
      count,
      (index) => arena.client.create(TASKS, buildTask(namespace, names[index] ?? "", { nodeName: node.name })),
      1,
    );
    await whenSeen(tasks, count, ({ status }) => status?.reason === "ExceededResourceQuota");
    const began = performance.now();
    for (const blocker of blockers) await node.report(blocker, "Succeeded");
    const ended = await whenSeen(tasks, count, TASK_SIDE.hasSucceeded);

    const writes = await readAuditedWrites(arena.sandbox.auditLog, { namespace, userAgent: TASK_SIDE.userAgent });
    const creates = writes.filter(
      ({ verb, resource, name }) => verb === "create" && resource === "pods" && !name?.startsWith("blocker"),
    );
    const admitted = creates.filter(({ code }) => code === 201);
    const label = `A queue of ${count} with room for 10`;
    figures.add(
      `${label}: started out of order`,
      "tasks",
      admitted.filter(({ name }, at) => !name?.startsWith(names[at] ?? "")).length,
    );
    figures.add(`${label}: refused creates`, "per task", (creates.length - admitted.length) / count);
    figures.add(`${label}: finished`, "per s", count / ((ended - began) / 1000));
  });
}
