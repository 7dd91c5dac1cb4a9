import type { Logger } from "pino";
import { messageOf } from "../api/errors.ts";

/** The listeners of one feed. One that throws is logged, and disturbs neither the publisher nor the others. */
export class Subscribers<News extends unknown[]> {
  readonly #listeners: ((...news: News) => void)[] = [];

  constructor(
    private readonly feed: string,
    private readonly log: Pick<Logger, "warn">,
  ) {}

  add(listener: (...news: News) => void): void {
    this.#listeners.push(listener);
  }

  tell(...news: News): void {
    for (const listener of this.#listeners) {
      try {
        listener(...news);
      } catch (error) {
        this.log.warn({ error: messageOf(error) }, `a subscriber to ${this.feed} threw`);
      }
    }
  }
}
