import { messageOf } from "../api/errors.ts";
import { MINUTE, SECOND } from "../api/time.ts";
import type { Clock } from "../controller/clock.ts";
import { backoff } from "../kube/backoff.ts";
import { type Delivery, isWorthResending, USUAL_TRIES } from "./webhook.ts";

export interface OutboxOptions extends Delivery {
  clock: Clock;
  /** The least time between one answer and the next request. */
  pace?: number;
}

export interface SendingRules {
  /** Asked before each try. False once the message is no longer true. */
  isWanted?: (() => boolean) | undefined;
  /** True while what it tells of is still wrong, so that it is never given up. */
  mustArrive?: (() => boolean) | undefined;
  onSent?: (() => void) | undefined;
}

interface Queued extends SendingRules {
  body: object;
  tries: number;
}

const CAPACITY = 200;

/** Delivers in order, one at a time, in the background. A receiver that is down costs only this much memory. */
export class Outbox {
  readonly #waiting: Queued[] = [];
  #draining: Promise<void> | undefined;
  #rested: Promise<void> | undefined;

  constructor(private readonly options: OutboxOptions) {}

  add(body: object, rules: SendingRules = {}): void {
    this.#enqueue({ ...rules, body, tries: 0 });
    this.#draining ??= this.#drain();
  }

  /** Resolves when nothing is left to send. */
  async flush(): Promise<void> {
    await this.#draining;
  }

  #enqueue(queued: Queued): void {
    if (this.#waiting.push(queued) <= CAPACITY) return;
    // The oldest that can be spared goes: when the receiver is back, the others say most about what is wrong now.
    const spare = this.#waiting.findIndex(({ mustArrive }) => !mustArrive?.());
    this.#waiting.splice(Math.max(0, spare), 1);
    this.options.onDropped("too many are waiting");
  }

  async #drain(): Promise<void> {
    for (let queued = this.#waiting.shift(); queued; queued = this.#waiting.shift()) await this.#deliver(queued);
    this.#draining = undefined;
  }

  async #deliver(queued: Queued): Promise<void> {
    const { clock, onSent, onRetry, onDropped } = this.options;
    for (;;) {
      await this.#rested;
      if (queued.isWanted?.() === false) return;
      try {
        await this.#post(queued.body);
        queued.onSent?.();
        return onSent();
      } catch (error) {
        const isSpent = ++queued.tries >= USUAL_TRIES;
        if (!isWorthResending(error) || (isSpent && !queued.mustArrive?.())) return onDropped(messageOf(error));
        onRetry(messageOf(error), queued.tries);
        const pause = backoff(queued.tries, error, { first: SECOND, max: MINUTE });
        await new Promise<void>((resolve) => clock.at(clock.now() + pause, resolve));
        // The receiver may choke on this message alone, so the others get their turn.
        if (isSpent) return this.#enqueue(queued);
      }
    }
  }

  async #post(body: object): Promise<void> {
    const { post, pace } = this.options;
    try {
      await post(body);
    } finally {
      // Not by the cluster's clock, which jumps when it is corrected.
      if (pace) this.#rested = new Promise((resolve) => setTimeout(resolve, pace));
    }
  }
}
