import { HOUR } from "../api/time.ts";
import { abortable } from "./abortable.ts";

/** Lets one reader sleep until it is rung, or a time has passed. A ring while it is awake ends its next sleep at once. */
export class Alarm {
  #hasRung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#hasRung = true;
    this.#wake?.();
  };

  /** It may end early, so look again before acting on the time. It rejects with the signal's reason. */
  async sleep(longest = Infinity, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (!this.#hasRung) {
      const timer = setTimeout(this.ring, Math.min(Math.max(0, longest), HOUR));
      const rung = new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      await abortable(rung, signal).finally(() => clearTimeout(timer));
    }
    this.#hasRung = false;
  }
}
