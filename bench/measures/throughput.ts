import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { EVENTS, PODS } from "../../src/api/resources.ts";
import { readAuditedWrites } from "../../test/support/audit.ts";
import type { FakeNode } from "../../test/support/fake-node.ts";
import { type Arena, inArena, inParallel, whenSeen } from "../arena.ts";
import { alternate, type Figures, type Settings } from "../figures.ts";
import { JOB_SIDE, numbered, type Side, TASK_SIDE } from "../sides.ts";

/** A controller runs for weeks, so each side first opens its connections and compiles its hot code. */
const WARM_UP = 150;

interface Turn {
  side: Side;
  count: number;
  namespace: string;
  node: FakeNode;
}

/** All but the rate are for each success, and include the clean-up that follows it. */
interface Cost {
  perSecond: number;
  writes: number;
  serverMs: number;
}

/** The time runs from the first submission to the last success. */
async function take(arena: Arena, { side, count, namespace, node }: Turn): Promise<Cost> {
  const work = await arena.watch(side.resource, namespace);
  const cpuBefore = await serverCpuMs(arena);
  const began = performance.now();
  const [ended] = await Promise.all([
    whenSeen(work, count, side.hasSucceeded),
    inParallel(count, (index) =>
      arena.client.create(side.resource, side.build(namespace, numbered(index), { nodeName: node.name })),
    ),
  ]);
  work.stop();
  await settle(arena, namespace);
  const serverMs = (await serverCpuMs(arena)) - cpuBefore;

  const writes = await readAuditedWrites(arena.sandbox.auditLog, { namespace, userAgent: side.userAgent });
  const own = writes.filter(({ verb, resource }) => verb !== "create" || resource !== side.resource.plural);
  return { perSecond: count / ((ended - began) / 1000), writes: own.length / count, serverMs: serverMs / count };
}

/**
 * What a side does after its last success counts among its writes, and must not slow the other side. Both remove their
 * finalizers, and the Job controller is by then hundreds of Events behind.
 */
async function settle(arena: Arena, namespace: string): Promise<void> {
  const pods = await arena.watch(PODS, namespace, { metadataOnly: true });
  await whenSeen(pods, pods.list().length, ({ metadata }) => !metadata?.finalizers?.length);
  pods.stop();
  const events = await arena.watch(EVENTS, namespace, { metadataOnly: true });
  // It drops Events when too many wait, so there is no number to wait for.
  for (let seen = -1; seen < events.list().length; await sleep(500)) seen = events.list().length;
  events.stop();
}

async function serverCpuMs({ client }: Arena): Promise<number> {
  const metrics = await text(await client.transport.stream({ path: "/metrics", accept: "text/plain" }));
  return 1000 * Number(/^process_cpu_seconds_total (.*)/m.exec(metrics)?.[1]);
}

/** A machine's speed drifts within a minute, so each sandbox runs several `pairs` and a ratio is always of one pair. */
export function throughput(size: number, pairs: number): (figures: Figures, settings: Settings) => Promise<void> {
  return async (figures, { rounds, scale, sandbox }) => {
    const count = Math.ceil(size * scale);
    for (let round = 0; round < rounds; round++) {
      await inArena({ sandbox }, async (arena) => {
        const node = await arena.fakeNode(["Running", "Succeeded"]);
        // Ours watches only its own namespaces, or it would take CPU from the Jobs to watch their pods.
        const ours = await Promise.all(Array.from({ length: pairs + 1 }, arena.namespace));
        await arena.innerController(ours);
        const run = async (side: Side, count: number): Promise<Cost> => {
          const namespace = (side === TASK_SIDE ? ours.pop() : undefined) ?? (await arena.namespace());
          return take(arena, { side, count, namespace, node });
        };

        for (const side of [TASK_SIDE, JOB_SIDE]) await run(side, Math.ceil(WARM_UP * scale));
        for (let pair = 0; pair < pairs; pair++) {
          const rates = new Map<Side, number>();
          for (const side of alternate([TASK_SIDE, JOB_SIDE], round + pair)) {
            const { perSecond, writes, serverMs } = await run(side, count);
            figures.add(`Finished, of ${count}: ${side.name}`, "per s", perSecond);
            figures.add(`Writes per success, of ${count}: ${side.name}`, "", writes);
            figures.add(`API server's CPU per success, of ${count}: ${side.name}`, "ms", serverMs);
            rates.set(side, perSecond);
          }
          const ratio = (rates.get(TASK_SIDE) ?? 0) / (rates.get(JOB_SIDE) ?? 0);
          figures.add(`Finished, of ${count}: taskwarden ÷ Job`, "×", ratio);
        }
      });
    }
  };
}

/** One round: the rate limiter makes it slow, and always the same. */
export async function throttledJobs(figures: Figures, { scale, sandbox }: Settings): Promise<void> {
  const count = Math.ceil(400 * scale);
  const measure = async (arena: Arena): Promise<void> => {
    const [namespace, node] = await Promise.all([arena.namespace(), arena.fakeNode(["Running", "Succeeded"])]);
    const { perSecond } = await take(arena, { side: JOB_SIDE, count, namespace, node });
    figures.add(`Finished, of ${count}: Job at its default rate limits`, "per s", perSecond);
  };
  await inArena({ sandbox, liftRateLimits: false }, measure);
}
