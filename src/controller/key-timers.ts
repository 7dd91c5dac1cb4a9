import { MINUTE } from "../api/time.ts";
import type { Clock } from "./clock.ts";

/** A timer takes more memory than a finished task, so a key gets its own only when its time is this near. */
const NEAR = MINUTE;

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
    if (time <= this.clock.now() + NEAR) this.#giveTimer(key, time);
    else {
      this.#far.set(key, time);
      this.#reviewBy(time);
    }
  }

  cancel(key: string): void {
    this.#near.get(key)?.cancel();
    this.#near.delete(key);
    this.#far.delete(key);
  }

  #promoteNearOnes(): void {
    const horizon = this.clock.now() + NEAR;
    let next = Infinity;
    this.#far.forEach((time, key) => {
      if (time > horizon) next = Math.min(next, time);
      else this.#giveTimer(key, time);
    });
    this.#review = undefined;
    this.#reviewBy(next);
  }

  #giveTimer(key: string, time: number): void {
    const timer = this.#timer(time, () => this.wake(key));
    this.#far.delete(key);
    this.#near.set(key, timer);
  }

  #reviewBy(time: number): void {
    if (time >= (this.#review?.time ?? Infinity)) return;
    this.#review?.cancel();
    this.#review = this.#timer(time, () => this.#promoteNearOnes());
  }

  #timer(time: number, callback: () => void): Timer {
    return { time, cancel: this.clock.at(time, callback) };
  }
}
