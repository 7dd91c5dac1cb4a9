import { keyOf, type Pod, type ResourceQuota } from "../api/kubernetes.ts";
import { QUOTAS } from "../api/resources.ts";
import type { WardenTask } from "../api/task.ts";
import { parseTime } from "../api/time.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { Store } from "../kube/store.ts";
import type { createPod } from "./pod-effects.ts";
import { demandOf } from "./quota-fit.ts";
import { QuotaLine, type QuotaLineOptions } from "./quota-line.ts";

/** Creates tasks' pods: at once where there is no quota, and otherwise in turn. */
export class Admission {
  readonly #lines = new Map<string, QuotaLine>();

  constructor(
    private readonly context: ControllerContext,
    private readonly quotas: Store<ResourceQuota>,
    private readonly wake: QuotaLineOptions["wake"],
  ) {
    quotas.subscribe((quota, previous) => {
      const namespace = (quota ?? previous)?.metadata?.namespace ?? "";
      this.#lines.get(namespace)?.onQuotas(quotas.inNamespace(namespace));
    });
  }

  /** `send` makes the request, once it is the task's turn. */
  async create(task: WardenTask, pod: Pod, send: () => ReturnType<typeof createPod>): ReturnType<typeof createPod> {
    const { namespace = "", creationTimestamp } = task.metadata ?? {};
    if (namespace === this.context.ownNamespace) {
      // Such a pod could use the controller's ServiceAccount.
      const message = `Tasks cannot run in ${namespace}, the controller's own namespace. Use another.`;
      return { type: "refused", refusal: { isFinal: true, message } };
    }
    const key = keyOf(task);
    const join = (): ReturnType<QuotaLine["request"]> =>
      this.#lineOf(namespace).request(key, parseTime(creationTimestamp) ?? 0, demandOf(pod));
    const hasLine = this.#lines.has(namespace) || this.quotas.inNamespace(namespace).some(limitsPods);
    const turn = hasLine ? join() : undefined;
    if (turn?.type === "queued") return turn;
    if (turn?.type === "blocked") return { type: "refused", refusal: turn.refusal };

    let keepsPlace = false;
    try {
      const result = await send();
      const message = result.type === "refused" && "message" in result.refusal ? result.refusal.message : "";
      if (/exceeded quota|status unknown for quota/.test(message)) {
        keepsPlace = true;
        // The quota may be too new for the cache.
        if (!turn) join();
        this.#lineOf(namespace).refused(key, message);
      }
      return result;
    } catch (error) {
      keepsPlace = true;
      this.#lines.get(namespace)?.failed(key, error);
      throw error;
    } finally {
      if (!keepsPlace) this.leave(namespace, key);
    }
  }

  /** The task no longer wants a pod. */
  leave(namespace: string, key: string): void {
    const line = this.#lines.get(namespace);
    line?.leave(key);
    if (line?.size === 0) this.#lines.delete(namespace);
  }

  #lineOf(namespace: string): QuotaLine {
    const { client, clock } = this.context;
    const readQuotas = (): Promise<ResourceQuota[]> =>
      client.list(QUOTAS, { namespace }).catch(() => this.quotas.inNamespace(namespace));
    const line = this.#lines.get(namespace) ?? new QuotaLine({ clock, readQuotas, wake: this.wake });
    this.#lines.set(namespace, line);
    return line;
  }
}

function limitsPods({ spec }: ResourceQuota): boolean {
  return Object.keys(spec?.hard ?? {}).some((name) =>
    /^(pods|count\/pods|cpu|memory|ephemeral-storage|hugepages-.*|limits\..*|requests\.(?!storage$).*)$/.test(name),
  );
}
