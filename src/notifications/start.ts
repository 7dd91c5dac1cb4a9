import { Counter } from "prom-client";
import { InputError } from "../api/errors.ts";
import type { AttemptFeed } from "../controller/attempt-feed.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { ProblemFeed } from "../controller/problem-feed.ts";
import type { Historian } from "../history/keeper.ts";
import { alertOf, alertsPathOf } from "./alert.ts";
import { AlertSender } from "./alert-sender.ts";
import type { Incidents, Topic } from "./incidents.ts";
import { Messenger } from "./messenger.ts";
import type { Contents, Notification, Occasion } from "./notification.ts";
import { Outbox } from "./outbox.ts";
import { SLACK_PACE, toSlack } from "./slack.ts";
import { Tracker, type TrackerOptions, topicOf } from "./tracker.ts";
import { type Delivery, type Post, USUAL_TRIES, webhookAt } from "./webhook.ts";
import type { Caches } from "./whereabouts.ts";

export interface NotificationSettings extends Contents {
  /** Undefined to send nothing. */
  url: string | undefined;
  format: "json" | "slack" | "alertmanager";
  on: readonly Occasion[];
  window: number;
}

export interface Sources {
  attempts: Pick<AttemptFeed, "subscribe">;
  problems: Pick<ProblemFeed, "subscribe">;
  historian: Pick<Historian, "subscribe" | "read">;
  caches: Caches;
}

type Destination = TrackerOptions["listener"] & {
  onFailure?(topic: Topic, notification: Notification): void;
};

/** Tells the webhook, if there is one, of what the operator asks for. Start it before the features that it hears from. */
export function startNotifications(context: ControllerContext, sources: Sources, settings: NotificationSettings): void {
  const { url, format, on } = settings;
  const outcomes = countDeliveries(context);
  if (!url) return;
  const isAlerting = format === "alertmanager";
  const wantsOnlyRecoveries = on.every((occasion) => occasion === "recovered");
  if (isAlerting && wantsOnlyRecoveries) {
    throw new InputError("--notify-on recovered alone gives Alertmanager no alert; add failure, stuck or missed");
  }

  const post: Post = webhookAt(url, isAlerting ? { pathOf: alertsPathOf } : {});
  const connect = isAlerting ? alertmanager : chat;
  const destination = connect(context, settings, { post, ...outcomes }, () =>
    context.isLeading() ? tracker.incidents : undefined,
  );
  const tracker: Tracker = new Tracker(context, {
    historian: sources.historian,
    caches: sources.caches,
    contents: settings,
    listener: destination,
  });

  const follows = (occasion: Occasion): boolean => wantsOnlyRecoveries || on.includes(occasion);
  sources.attempts.subscribe((ended) => {
    if (!ended.evidence || !follows("failure")) return;
    const notification = tracker.describe(ended);
    destination.onFailure?.(topicOf(ended.attempt), notification);
    tracker.addFailure(ended, notification);
  });
  sources.problems.subscribe((problem, ending) => {
    if (follows(problem.kind)) tracker.addProblem(problem, ending);
  });
  sources.historian.subscribe((remembered) => tracker.addRun(remembered));
  if (follows("failure") && (isAlerting || on.includes("recovered"))) context.onLeading(() => tracker.recall());
}

type Connect = (
  context: ControllerContext,
  settings: NotificationSettings,
  delivery: Delivery,
  /** Undefined while this replica does not lead. */
  incidents: () => Incidents | undefined,
) => Destination;

const alertmanager: Connect = (context, { labels = [] }, delivery, incidents) => {
  const sender = new AlertSender({
    ...delivery,
    clock: context.clock,
    firing: () =>
      incidents()
        ?.list()
        .flatMap((incident) => alertOf(incident, labels) ?? []),
  });
  context.onLeading(() => sender.forgetAll());
  context.onStopping(() => sender.flush());
  return { onChange: () => sender.noteChange() };
};

const chat: Connect = (context, { format, on, window, labels }, delivery, incidents) => {
  const { clock } = context;
  const outbox = new Outbox({ ...delivery, clock, pace: format === "slack" ? SLACK_PACE : 0 });
  const messenger = new Messenger({
    clock,
    window,
    on,
    find: (topic) => incidents()?.find(topic),
    send: ({ notification, ...rules }) =>
      outbox.add(format === "slack" ? toSlack(notification, labels) : notification, rules),
  });
  context.onLeading(() => messenger.beginTerm());
  context.onStopping(() => {
    messenger.flush();
    return outbox.flush();
  });
  return messenger;
};

function countDeliveries({ metrics, log }: ControllerContext): Omit<Delivery, "post"> {
  const deliveries = new Counter({
    name: "taskwarden_notifications_total",
    help: "Tries to notify the webhook, by what came of them: sent, retried or dropped.",
    labelNames: ["outcome"],
    registers: [metrics],
  });
  for (const outcome of ["sent", "retried", "dropped"]) deliveries.inc({ outcome }, 0);
  return {
    onSent: () => deliveries.inc({ outcome: "sent" }),
    onRetry(cause, tries) {
      deliveries.inc({ outcome: "retried" });
      log[tries % USUAL_TRIES === 0 ? "warn" : "debug"]({ cause, tries }, "a notification will be sent again");
    },
    onDropped(cause) {
      deliveries.inc({ outcome: "dropped" });
      log.warn({ cause }, "dropped a notification");
    },
  };
}
