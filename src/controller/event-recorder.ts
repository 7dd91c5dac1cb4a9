import { LRUCache } from "lru-cache";
import { shortHash, stemOf } from "../api/hash.ts";
import { type Event, type KubeObject, nameOf } from "../api/kubernetes.ts";
import { EVENTS } from "../api/resources.ts";
import { truncate } from "../api/text.ts";
import { formatTime, HOUR } from "../api/time.ts";
import type { KubeClient } from "../kube/client.ts";
import { isAlreadyExists } from "../kube/errors.ts";
import type { Clock } from "./clock.ts";
import { EventLine } from "./event-line.ts";

export const EVENT_SOURCE = "taskwarden";

export interface Notice {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  /** It tells of the subject's end, so there is no repeat to guard against. */
  isLast?: boolean;
  /** One of a possible flood that nothing waits for. These are paced in a line of their own, which is far longer. */
  canWait?: boolean;
}

const REMEMBERED = 10_000;

/** Writes Events on change only. They are a courtesy: a failure or a flood drops them, and never stops the work. */
export class EventRecorder {
  readonly #written = new LRUCache<string, number>({ max: REMEMBERED });
  readonly #prompt = new EventLine({ longest: 2000, perSecond: Infinity });
  readonly #paced = new EventLine({ longest: 50_000, perSecond: 100 });

  constructor(
    private readonly client: KubeClient,
    private readonly clock: Clock,
    private readonly onDropped: (error: unknown) => void,
  ) {}

  /** Never rejects. Await it only if the Event must come before something else. `subject` needs its kind and UID. */
  record(subject: KubeObject, { isLast, canWait, ...notice }: Notice): Promise<void> {
    const event = toEvent(subject, notice, this.clock.now());
    const name = event.metadata.name ?? "";
    const line = canWait ? this.#paced : this.#prompt;
    // The server keeps an Event for an hour, so a repeat within half of that adds nothing.
    if (this.clock.now() - (this.#written.get(name) ?? -Infinity) < HOUR / 2) return Promise.resolve();
    if (line.isFull) return Promise.resolve(this.drop("too many Events are waiting"));
    if (!isLast) this.#written.set(name, this.clock.now());
    return line.join(() =>
      this.#write(event).catch((error: unknown) => {
        this.#written.delete(name);
        this.onDropped(error);
      }),
    );
  }

  /** Counts an Event that will not be written. */
  drop(why: string): void {
    this.onDropped(new Error(why));
  }

  async flush(): Promise<void> {
    await Promise.all([this.#prompt.drained(), this.#paced.drained()]);
  }

  async #write(event: Event): Promise<void> {
    try {
      await this.client.create(EVENTS, event);
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      await this.client.patch(EVENTS, nameOf(event), { lastTimestamp: event.lastTimestamp });
    }
  }
}

function toEvent({ apiVersion, kind, metadata = {} }: KubeObject, notice: Notice, now: number): Event {
  const { name = "", namespace, uid } = metadata;
  // Named after its content, so that a repeat merges even across a restart.
  const digest = shortHash(JSON.stringify([uid, name, notice.reason, notice.message]), 16);
  return {
    metadata: { name: `${stemOf(name, 200)}.${digest}`, namespace: namespace ?? "default" },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    ...notice,
    message: truncate(notice.message, 1024),
    source: { component: EVENT_SOURCE },
    reportingComponent: EVENT_SOURCE,
    firstTimestamp: formatTime(now),
    lastTimestamp: formatTime(now),
    count: 1,
  };
}
