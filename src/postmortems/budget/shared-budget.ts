import { MAX_POST_MORTEM_BYTES } from "../../api/postmortem.ts";
import type { Budget } from "./decide.ts";
import type { Ledger } from "./ledger.ts";

const HISTORY_SHARE = 1 / 3;

/** The one budget of post-mortems and histories. Post-mortems have all that histories do not use. */
export class SharedBudget implements Budget {
  #historyBytes = 0;

  constructor(
    readonly whole: Budget,
    private readonly ledger: Pick<Ledger, "usage" | "totalBytes">,
    /** Post-mortems have to give up some room. */
    private readonly onSqueezed: (namespace: string) => void,
  ) {}

  get total(): number {
    return this.whole.total - this.#historyBytes;
  }

  get perNamespace(): number {
    return this.whole.perNamespace;
  }

  /** Histories leave room for every namespace's last record, and for one more namespace's first. */
  limit(): number {
    const lastRecords = [...this.ledger.usage.values()].reduce(
      (sum, bytes) => sum + Math.min(bytes, MAX_POST_MORTEM_BYTES),
      0,
    );
    return Math.min(this.whole.total * HISTORY_SHARE, this.whole.total - lastRecords - MAX_POST_MORTEM_BYTES);
  }

  use(bytes: number, namespace: string): void {
    this.#historyBytes = bytes;
    if (this.ledger.totalBytes > this.total) this.onSqueezed(namespace);
  }
}
