import type { Clock } from "../controller/clock.ts";
import type { Notification } from "./notification.ts";
import type { SendingRules } from "./outbox.ts";

export interface Message extends SendingRules {
  notification: Notification;
}

interface Allowance {
  left: number;
  held: Message[];
  cancelTimer(): void;
}

const PER_WINDOW = 10;
const MOST_NAMED = 20;

/** Passes the first few messages of each key on at once, and the rest as one at the end of the window. */
export class Limiter {
  readonly #allowances = new Map<string, Allowance>();

  constructor(
    private readonly clock: Clock,
    private readonly window: number,
    private readonly send: (message: Message) => void,
  ) {}

  add(key: string, message: Message): void {
    const allowance = this.#allowances.get(key) ?? {
      left: PER_WINDOW,
      held: [],
      cancelTimer: this.clock.at(this.clock.now() + this.window, () => this.#close(key)),
    };
    this.#allowances.set(key, allowance);
    if (allowance.left-- > 0) this.send(message);
    else allowance.held.push(message);
  }

  /** Sends everything that is held back, without waiting for its window. */
  flush(): void {
    for (const key of [...this.#allowances.keys()]) this.#close(key);
  }

  #close(key: string): void {
    const { held = [], cancelTimer } = this.#allowances.get(key) ?? {};
    cancelTimer?.();
    this.#allowances.delete(key);
    const summary = summaryOf(held.filter(({ isWanted }) => isWanted?.() ?? true));
    if (summary) this.send(summary);
  }
}

function summaryOf(messages: Message[]): Message | undefined {
  const latest = messages.at(-1)?.notification;
  if (!latest || messages.length === 1) return messages[0];
  const names = messages
    .slice(0, -1)
    .map(({ notification: { namespace, workload, subject } }) => `${namespace}/${workload ?? subject.name}`);
  return {
    notification: {
      ...latest,
      type: latest.type === "Failure" ? "Repeats" : latest.type,
      count: messages.reduce((sum, { notification }) => sum + notification.count, 0),
      others: [...new Set(names)].slice(-MOST_NAMED),
    },
    isWanted: () => messages.some(({ isWanted }) => isWanted?.() ?? true),
    mustArrive: () => messages.some(({ mustArrive }) => mustArrive?.()),
    onSent() {
      for (const { onSent } of messages) onSent?.();
    },
  };
}
