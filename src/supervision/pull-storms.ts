import type { Diagnosis } from "../api/diagnosis.ts";
import type { Pod } from "../api/kubernetes.ts";
import { containerOf } from "../api/pod.ts";
import { formatTime, MINUTE, parseTime } from "../api/time.ts";
import { isPullWait, registryOf } from "../pods/images.ts";
import { FAULT_PATIENCE } from "../runs/limits.ts";

const IMAGES = 10;
const WITHIN = MINUTE;

interface Registry {
  /** When each image's pulls last turned fatal. */
  failures: Map<string, number>;
  pausedUntil: number;
}

/**
 * Many different images do not go missing together: their registry, or its credentials, is broken. Giving up on its
 * pulls is then paused for as long as any other fault is waited for.
 */
export class PullStorms {
  readonly #registries = new Map<string, Registry>();

  /** Returns a warning if this pod is the one that starts a pause. */
  note(pod: Pod, diagnosis: Diagnosis, now: number): string | undefined {
    const image = failingImage(pod, diagnosis);
    const since = parseTime(diagnosis.since) ?? now;
    if (image === undefined || diagnosis.outlook !== "fatal" || isStale(since, now)) return undefined;
    const host = registryOf(image);
    if (since <= (this.#registries.get(host)?.failures.get(image) ?? 0)) return undefined;
    this.#forget(now);
    const registry = this.#registries.get(host) ?? { failures: new Map<string, number>(), pausedUntil: 0 };
    this.#registries.set(host, registry);
    registry.failures.set(image, since);

    const wasPaused = now < registry.pausedUntil;
    const times = [...registry.failures.values()].sort((a, b) => a - b);
    const peak = times.findLast((time, at) => time - (times[at - IMAGES + 1] ?? -Infinity) <= WITHIN);
    if (peak !== undefined) registry.pausedUntil = Math.max(registry.pausedUntil, peak + FAULT_PATIENCE);
    return !wasPaused && now < registry.pausedUntil ? describe(host, registry) : undefined;
  }

  /** Until when this pod's failed pull is to be waited for. */
  pausedUntil(pod: Pod, diagnosis: Diagnosis): number {
    const image = failingImage(pod, diagnosis);
    return image === undefined ? 0 : (this.#registries.get(registryOf(image))?.pausedUntil ?? 0);
  }

  warnings(now: number): string[] {
    return [...this.#registries].flatMap(([host, registry]) =>
      now < registry.pausedUntil ? describe(host, registry) : [],
    );
  }

  #forget(now: number): void {
    for (const [host, { failures, pausedUntil }] of this.#registries) {
      for (const [image, since] of failures) if (isStale(since, now)) failures.delete(image);
      if (failures.size === 0 && now >= pausedUntil) this.#registries.delete(host);
    }
  }
}

function isStale(since: number, now: number): boolean {
  return now - since > FAULT_PATIENCE + WITHIN;
}

function describe(host: string, { pausedUntil }: Registry): string {
  return `Pulls of ${IMAGES} or more different images from ${host} failed within a minute. Check the registry and its credentials: giving up on its pulls is paused until ${formatTime(pausedUntil)}.`;
}

function failingImage(pod: Pod, { container, kubernetesReason = "" }: Diagnosis): string | undefined {
  return isPullWait(kubernetesReason) ? containerOf(pod, container)?.image : undefined;
}
