import { fingerprintOf } from "./fingerprint.ts";
import { Scanner } from "./scanner.ts";

const MOST_REMEMBERED = 100_000;

/** What looked like an error in the log of a good run. Write the whole log before using it. */
export class Baseline {
  readonly #fingerprints = new Set<string>();
  readonly #scanner = new Scanner({
    onSighting: ({ told }) => {
      if (this.#fingerprints.size < MOST_REMEMBERED) this.#fingerprints.add(fingerprintOf(told.text));
    },
  });

  write(text: string): void {
    this.#scanner.write(text);
  }

  has(text: string): boolean {
    this.#scanner.end();
    return this.#fingerprints.has(fingerprintOf(text));
  }
}
