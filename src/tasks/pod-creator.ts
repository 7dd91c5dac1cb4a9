import { keyOf, nameOf, type Pod } from "../api/kubernetes.ts";
import { PODS, TASKS } from "../api/resources.ts";
import type { WardenTask } from "../api/task.ts";
import type { ControllerContext } from "../controller/context.ts";
import { METADATA_ONLY } from "../kube/client.ts";
import { type Stopwatch, startStopwatch } from "../kube/stopwatch.ts";
import type { Store } from "../kube/store.ts";
import { createOnce } from "./create-once.ts";
import { Echoes } from "./echoes.ts";
import { createPod } from "./pod-effects.ts";

/** Connects `createOnce` to the API server and the caches. */
export class PodCreator {
  readonly #podEchoes = new Echoes();
  readonly #taskEchoes = new Echoes();

  constructor(
    private readonly context: ControllerContext,
    private readonly caches: { tasks: Store<WardenTask>; pods: Store<Pod> },
  ) {}

  /** How far behind the caches can be for this task. Ask at the moment of reading them. */
  cacheAge(task: WardenTask): Stopwatch | undefined {
    const [pods, tasks] = [this.#podEchoes, this.#taskEchoes].map((echoes) => echoes.ageOf(this.#watchOf(task)));
    return pods && tasks && (() => Math.max(pods(), tasks()));
  }

  /** `age` must have been started before the status was sent. */
  noteStatusWrite(task: WardenTask, written: WardenTask, age: Stopwatch): void {
    const version = written.metadata?.resourceVersion;
    // A write that changed nothing is in the cache already, and so proves nothing.
    if (version === task.metadata?.resourceVersion) return;
    const isInCache = (): boolean => this.caches.tasks.get(keyOf(task))?.metadata?.resourceVersion === version;
    this.#taskEchoes.expect({ watch: this.#watchOf(task), age, isInCache });
  }

  create(task: WardenTask, pod: Pod, cacheAge: Stopwatch | undefined): ReturnType<typeof createPod> {
    const { client } = this.context;
    const brief = { accept: METADATA_ONLY };
    return createOnce({
      cacheAge,
      startStopwatch,
      podExists: async () => (await client.find(PODS, nameOf(pod), brief)) !== undefined,
      isTaskUnchanged: async () =>
        (await client.find(TASKS, nameOf(task), brief))?.metadata?.resourceVersion === task.metadata?.resourceVersion,
      create: async (lastCheck) => {
        const age = startStopwatch();
        const result = await createPod(client.guarded(lastCheck), pod, METADATA_ONLY);
        const uid = result.pod?.metadata?.uid;
        const isInCache = (): boolean => this.caches.pods.get(keyOf(pod))?.metadata?.uid === uid;
        if (uid) this.#podEchoes.expect({ watch: this.#watchOf(task), age, isInCache });
        return result;
      },
    });
  }

  /** A controller that is limited to some namespaces has a watch for each. */
  #watchOf({ metadata }: WardenTask): string {
    return this.context.namespaces ? (metadata?.namespace ?? "") : "";
  }
}
