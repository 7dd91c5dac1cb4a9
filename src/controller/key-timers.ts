import { MINUTE } from "../api/time.ts";
import type { Clock } from "./clock.ts";

/** A timer takes more memory than a finished task, so a key gets its own only when its time is this near. */
const NEAR = 10 * MINUTE;

interface Timer {
  time: number;
  cancel(): void;
}

/** Wakes each key at most once, at the earliest time that it was given. */
export class KeyTimers {
  readonly #near = new Map<string, Timer>();
  readonly #far = new Map<string, number>();
  /** Due no later than the first of the far keys. */
  #review: Timer | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly wake: (key: string) => void,
  ) {}

  /** Sets the key's time, unless it has an earlier one. Infinity is never. */
  setBy(key: string, time: number): void {
    if (!(time < (this.#near.get(key)?.time ?? this.#far.get(key) ?? Infinity))) return;
    this.cancel(key);
    this.#place(key, time);
  }

  cancel(key: string): void {
    this.#near.get(key)?.cancel();
    this.#near.delete(key);
    this.#far.delete(key);
  }

  #place(key: string, time: number): void {
    if (time <= this.clock.now() + NEAR) {
      this.#near.set(
        key,
        this.#timer(time, () => this.wake(key)),
      );
      return;
    }
    this.#far.set(key, time);
    if (this.#review && this.#review.time <= time) return;
    this.#review?.cancel();
    this.#review = this.#timer(time, () => this.#placeFarOnes());
  }

  #placeFarOnes(): void {
    const far = [...this.#far];
    this.#far.clear();
    this.#review = undefined;
    for (const [key, time] of far) this.#place(key, time);
  }

  #timer(time: number, callback: () => void): Timer {
    return { time, cancel: this.clock.at(time, callback) };
  }
}
