import { messageOf } from "../api/errors.ts";
import { MINUTE, SECOND } from "../api/time.ts";
import type { Clock } from "../controller/clock.ts";
import { backoff } from "../kube/backoff.ts";
import type { Alert } from "./alert.ts";
import { type Delivery, isWorthResending } from "./webhook.ts";

export interface AlertSenderOptions extends Delivery {
  clock: Clock;
  /** Undefined while this replica does not lead. */
  firing(): Alert[] | undefined;
}

interface Entry {
  alert: Alert;
  resolvedAt?: number;
  isSent: boolean;
}

/** Alertmanager forgets its alerts when it restarts, so it is told all of them this often. */
const RESEND_EVERY = 30 * SECOND;
/** An alert that is not sent again ends after this long, which is ample for a new leader to take it over. */
const LIFETIME = 5 * MINUTE;
/** Changes come in bursts, and a stuck pod that fails is one alert before and after. */
const GATHERING_TIME = SECOND;
/** Alertmanager ignores an end that is still ahead by its own clock. */
const CLOCK_MARGIN = 2 * SECOND;
const BATCH = 200;

/** Keeps Alertmanager's alerts equal to ours. It sends how things stand, so an outage leaves no queue behind. */
export class AlertSender {
  /** By their labels. */
  readonly #entries = new Map<string, Entry>();
  #timer: { time: number; cancel(): void } | undefined;
  #round: Promise<void> | undefined;
  #hasChanged = false;
  #resendAt = 0;
  #failures = 0;

  constructor(private readonly options: AlertSenderOptions) {}

  noteChange(): void {
    this.#hasChanged = true;
    if (!this.#round && this.#failures === 0) this.#wakeBy(this.options.clock.now() + GATHERING_TIME);
  }

  /** For a new term. What another leader may have sent since is not ours to resolve. */
  forgetAll(): void {
    this.#entries.clear();
  }

  /** Sends what has changed, without waiting for more. */
  async flush(): Promise<void> {
    await this.#round;
    if (this.#hasChanged) await this.#begin();
  }

  #wakeBy(time: number): void {
    if (time >= (this.#timer?.time ?? Infinity)) return;
    this.#timer?.cancel();
    this.#timer = { time, cancel: this.options.clock.at(time, () => void this.#begin()) };
  }

  #begin(): Promise<void> {
    this.#timer?.cancel();
    this.#timer = undefined;
    this.#round ??= this.#send().then((wakeAt) => {
      this.#round = undefined;
      this.#wakeBy(wakeAt);
      if (this.#hasChanged) this.noteChange();
    });
    return this.#round;
  }

  /** Returns when to do so again. */
  async #send(): Promise<number> {
    const { clock, firing, post, onSent, onRetry, onDropped } = this.options;
    this.#hasChanged = false;
    const alerts = firing();
    if (!alerts) {
      this.#failures = 0;
      return Infinity;
    }
    const due = this.#takeStock(alerts, clock.now());
    for (let at = 0; at < due.length; at += BATCH) {
      const batch = due.slice(at, at + BATCH);
      try {
        await post(batch.map((entry) => toPosted(entry, clock.now())));
        onSent();
      } catch (error) {
        if (isWorthResending(error)) {
          onRetry(messageOf(error), ++this.#failures);
          return clock.now() + backoff(this.#failures, error, { first: SECOND, max: RESEND_EVERY });
        }
        onDropped(messageOf(error));
      }
      for (const entry of batch) entry.isSent = true;
    }
    this.#failures = 0;
    return this.#entries.size > 0 ? this.#resendAt : Infinity;
  }

  /** Returns the entries that are to be sent, with the news first. */
  #takeStock(alerts: Alert[], now: number): Entry[] {
    const firing = new Map(alerts.map((alert) => [JSON.stringify(alert.labels), alert]));
    for (const [key, entry] of this.#entries) {
      if (firing.has(key)) continue;
      if (entry.resolvedAt === undefined) this.#entries.set(key, { ...entry, resolvedAt: now, isSent: false });
      // Its end is repeated until it would have lapsed anyway, in case Alertmanager missed that.
      else if (now >= entry.resolvedAt + LIFETIME) this.#entries.delete(key);
    }
    for (const [key, alert] of firing) {
      const known = this.#entries.get(key);
      this.#entries.set(key, { alert, isSent: known?.isSent === true && known.resolvedAt === undefined });
    }
    const entries = [...this.#entries.values()];
    const news = entries.filter(({ isSent }) => !isSent);
    if (now < this.#resendAt) return news;
    this.#resendAt = now + RESEND_EVERY;
    const repeats = entries.filter(({ isSent }) => isSent);
    for (const entry of repeats) entry.isSent = false;
    return [...news, ...repeats];
  }
}

function toPosted({ alert: { labels, annotations, since }, resolvedAt }: Entry, now: number): object {
  const end = resolvedAt === undefined ? now + LIFETIME : resolvedAt - CLOCK_MARGIN;
  // A node's clock may be ahead, and an alert that starts after its end is refused.
  const start = Math.min(since, now, end);
  return { labels, annotations, startsAt: new Date(start).toISOString(), endsAt: new Date(end).toISOString() };
}
