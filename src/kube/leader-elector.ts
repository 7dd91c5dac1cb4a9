import { setTimeout as sleep } from "node:timers/promises";
import type { Lease, ObjectName } from "../api/kubernetes.ts";
import { LEASES } from "../api/resources.ts";
import { SECOND } from "../api/time.ts";
import type { KubeClient } from "./client.ts";
import { hasCode } from "./errors.ts";
import { type Stopwatch, startStopwatch } from "./stopwatch.ts";

export interface ElectionOptions {
  lease: ObjectName;
  identity: string;
  duration: number;
  /** Called with true at the start of each unbroken term, and false at its end. */
  onChange(leading: boolean): void;
  onError(error: unknown): void;
}

/** Holds or waits for a Lease. It trusts only time measured here, never another machine's clock. */
export class LeaderElector {
  #held: Lease | undefined;
  #sinceRenewal: Stopwatch = () => Infinity;
  #observed = { version: "", at: 0, heldFor: 0 };
  #inTerm = false;

  constructor(
    private readonly client: KubeClient,
    private readonly options: ElectionOptions,
  ) {}

  /** Ends a third of the lease before anyone else may take it, which leaves time for writes under way. */
  get isLeading(): boolean {
    return this.#inTerm && this.#sinceRenewal() < (this.options.duration * 2) / 3;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#tryToHold().catch((error: unknown) => {
        this.#held = undefined;
        if (!hasCode(error, 409)) this.options.onError(error);
      });
      if (!this.isLeading) this.#setTerm(false);
      const pause = this.#held ? this.options.duration / 5 : Math.min(SECOND, this.options.duration / 10);
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
    await this.#release().catch(this.options.onError);
  }

  async #tryToHold(): Promise<void> {
    const { identity, duration, lease: name } = this.options;
    const call = { timeout: duration / 3, retries: 0 };
    const sinceSending = startStopwatch();
    const lease = this.#held ?? (await this.client.find(LEASES, name, call));
    const isOurs = lease?.spec?.holderIdentity === identity;
    if (!isOurs) this.#setTerm(false);
    if (!isOurs && !this.#hasLapsed(lease)) return;

    // The API server wants exactly six fractional digits.
    const now = new Date(this.client.now()).toISOString().replace("Z", "000Z");
    const spec = {
      ...lease?.spec,
      ...(!isOurs && { acquireTime: now, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 }),
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(duration / SECOND),
      renewTime: now,
    };
    this.#held = lease
      ? await this.client.replace(LEASES, { ...lease, spec }, call)
      : await this.client.create(LEASES, { metadata: name, spec }, call);
    if (!this.isLeading) this.#setTerm(false);
    this.#sinceRenewal = sinceSending;
    this.#setTerm(true);
  }

  /** A Lease that was deleted is waited out too: its holder does not know yet. */
  #hasLapsed(lease: Lease | undefined): boolean {
    const version = lease?.metadata?.resourceVersion ?? "";
    if (version !== this.#observed.version) {
      const { holderIdentity, leaseDurationSeconds = 0 } = lease?.spec ?? {};
      const heldFor = holderIdentity ? leaseDurationSeconds * SECOND : 0;
      this.#observed = { version, at: performance.now(), heldFor: lease ? heldFor : this.#observed.heldFor };
    }
    return performance.now() - this.#observed.at >= this.#observed.heldFor;
  }

  /** Lets a successor in at once. */
  async #release(): Promise<void> {
    this.#setTerm(false);
    const call = { timeout: 3 * SECOND, retries: 0 };
    // The reply to the last renewal may have been lost.
    const lease = this.#held ?? (await this.client.find(LEASES, this.options.lease, call));
    if (lease?.spec?.holderIdentity !== this.options.identity) return;
    await this.client.replace(LEASES, { ...lease, spec: { ...lease.spec, holderIdentity: "" } }, call);
  }

  #setTerm(inTerm: boolean): void {
    if (this.#inTerm === inTerm) return;
    this.#inTerm = inTerm;
    this.options.onChange(inTerm);
  }
}
