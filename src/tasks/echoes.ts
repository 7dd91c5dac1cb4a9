import type { Stopwatch } from "../kube/stopwatch.ts";
import { RECENT } from "./create-once.ts";

export interface SentWrite {
  /** Which watch it will come back through. */
  watch: string;
  /** Started before the write was sent. */
  age: Stopwatch;
  isInCache(): boolean;
}

/**
 * Tells how current a cache is, with no request. A watch delivers changes in order, so a cache that shows one of our own
 * writes also shows everything that happened before we sent it. A busy controller always has such a write.
 */
export class Echoes {
  readonly #writes: SentWrite[] = [];

  expect(write: SentWrite): void {
    while ((this.#writes[0]?.age() ?? 0) > RECENT) this.#writes.shift();
    this.#writes.push(write);
  }

  /** The age of the last write that has come back. Undefined if none of the recent ones has. */
  ageOf(watch: string): Stopwatch | undefined {
    return this.#writes.findLast((write) => write.watch === watch && write.isInCache())?.age;
  }
}
