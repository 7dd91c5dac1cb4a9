import { InputError } from "../../api/errors.ts";
import { TASKS } from "../../api/resources.ts";
import type { WardenTask } from "../../api/task.ts";
import { diagnose } from "../../diagnosis/diagnose.ts";
import type { KubeClient } from "../../kube/client.ts";
import { notice } from "../../queries/log.ts";
import type { Run } from "../../runs/run.ts";
import { TaskDeletedError } from "../errors.ts";
import { logOf } from "../read-log.ts";
import { followTask } from "../task-client.ts";
import { deletedResult, resultFor } from "./endings.ts";
import { ObjectFollower, type ObjectOptions } from "./follow-object.ts";
import { NamespaceWatch } from "./namespace-watch.ts";
import type { Target } from "./targets.ts";
import type { WaitEvent, WaitResult } from "./types.ts";

/** Waits for all of them at once, since any may be deleted as soon as it ends. The results are in the targets' order. */
export async function followTargets(
  client: KubeClient,
  targets: readonly Target[],
  options: ObjectOptions,
  onEvent: (event: WaitEvent, target: Target) => unknown,
): Promise<WaitResult[]> {
  if (options.log && targets.length > 1) throw new InputError("the logs of several subjects would mingle; name one");
  const watch = new NamespaceWatch(
    client,
    targets.flatMap((target) => (target.type === "object" ? target.resource : [])),
  );
  const stop = new AbortController();
  const follow = async (target: Target): Promise<WaitResult> => {
    const own = { ...options, signal: AbortSignal.any([stop.signal, options.signal ?? []].flat()) };
    for await (const event of eventsOf(client, watch, target, own)) {
      await onEvent(event, target);
      if (event.type !== "finished") continue;
      const { type: _type, ...result } = event;
      return result;
    }
    throw new Error("the events ended without a result");
  };
  // The first lists are retried for as long as the server is away, and only stopping them ends that.
  const onAbort = (): void => watch.stop();
  options.signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.all(targets.map(follow));
  } catch (error) {
    options.signal?.throwIfAborted();
    throw error;
  } finally {
    options.signal?.removeEventListener("abort", onAbort);
    stop.abort();
    watch.stop();
  }
}

function eventsOf(
  client: KubeClient,
  watch: NamespaceWatch,
  target: Target,
  options: ObjectOptions,
): AsyncIterable<WaitEvent> {
  if (target.type === "task") return eventsOfTask(client, target.task, options);
  if (target.type === "record") return eventsOfRecord(client, target.run, options);
  return new ObjectFollower(client, watch, target, options).events();
}

async function* eventsOfTask(client: KubeClient, first: WardenTask, options: ObjectOptions): AsyncGenerator<WaitEvent> {
  try {
    for await (const event of followTask(client, first, options)) {
      if (event.type === "log" || event.type === "notice") yield event;
      else {
        const diagnosis = diagnose({ workload: { ...event.task, kind: TASKS.kind } }, client.now());
        if (event.type === "finished") yield { ...event, diagnosis };
        else if (!event.task.status?.finishedAt) yield { type: "status", diagnosis };
      }
    }
  } catch (error) {
    if (!(error instanceof TaskDeletedError)) throw error;
    yield { type: "finished", ...deletedResult({ ...first, kind: TASKS.kind }, client.now()) };
  }
}

async function* eventsOfRecord(client: KubeClient, run: Run, { log }: ObjectOptions): AsyncGenerator<WaitEvent> {
  const { subject, blamed, result, diagnosis } = run;
  yield notice("FromRecord", `${subject.kind} ${subject.name} has gone. This is what its post-mortem says.`);
  for await (const event of log ? logOf(client, { name: blamed?.postMortem ?? "", word: "pm" }, log) : []) {
    if (event.type === "log" || event.type === "notice") yield event;
  }
  yield { type: "finished", ...resultFor(result, { ...diagnosis, subject }) };
}
