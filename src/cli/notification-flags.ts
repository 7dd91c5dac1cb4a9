import { type Command, InvalidArgumentError, Option } from "commander";
import { parseLabelKeys } from "../notifications/labels.ts";
import { OCCASIONS, type Occasion } from "../notifications/notification.ts";
import type { NotificationSettings } from "../notifications/start.ts";
import { URL_VARIABLE } from "../notifications/webhook.ts";
import { countFlag, durationOption, flagParser } from "./options.ts";

interface Flags {
  notifyFormat: NotificationSettings["format"];
  notifyOn: Occasion[];
  notifyLabels?: string[];
  notifyLogLines: number;
  notifyWindow: number;
  notifyClusterName?: string;
  quoteErrors?: boolean;
}

export function withNotificationFlags(command: Command): Command {
  return command
    .addOption(
      new Option("--notify-format <format>", `how messages are sent to the webhook in $${URL_VARIABLE}`)
        .choices(["json", "slack", "alertmanager"])
        .default("json"),
    )
    .addOption(
      new Option("--notify-on <occasions>", `what to tell of, from ${OCCASIONS.join(",")}`)
        .argParser(occasionsFlag)
        .default(["failure"], "failure"),
    )
    .option(
      "--notify-labels <keys>",
      "the labels that alerts and messages carry, such as team,app",
      flagParser(parseLabelKeys),
    )
    .option("--notify-log-lines <count>", "how much of the end of the redacted log to send", countFlag, 0)
    .addOption(durationOption("--notify-window <duration>", "send the repeats within this time as one message", "5m"))
    .option("--notify-cluster-name <name>", "what messages call this cluster");
}

/** The URL is no flag, because anyone who can list pods or processes can read those. */
export function notificationSettingsOf(command: Command, env: NodeJS.ProcessEnv = process.env): NotificationSettings {
  const flags = command.opts<Flags>();
  return {
    url: env[URL_VARIABLE]?.trim(),
    format: flags.notifyFormat,
    on: flags.notifyOn,
    labels: flags.notifyLabels,
    logLines: flags.notifyLogLines,
    window: flags.notifyWindow,
    clusterName: flags.notifyClusterName,
    quoteErrors: flags.quoteErrors,
  };
}

function occasionsFlag(text: string): Occasion[] {
  return text.split(",").map((word) => {
    const occasion = OCCASIONS.find((known) => known === word.trim());
    if (!occasion) throw new InvalidArgumentError(`"${word}" is not one of ${OCCASIONS.join(", ")}`);
    return occasion;
  });
}
