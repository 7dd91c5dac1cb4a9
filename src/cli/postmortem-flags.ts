import { type Command, InvalidArgumentError, Option } from "commander";
import { bytesToQuantity, parseQuantity } from "../api/quantity.ts";
import { DEFAULT_BUDGET, type PostMortemSettings } from "../postmortems/settings.ts";
import { onByDefaultOption } from "./options.ts";

interface Flags {
  postmortemBudget: number;
  postmortemNamespaceShare?: number;
  postmortemLogs: string;
}

/** The flags of `taskwarden controller` that govern post-mortems. */
export function withPostMortemFlags(command: Command): Command {
  return command
    .addOption(
      new Option("--postmortem-budget <bytes>", "the most that all post-mortems may take up in etcd")
        .default(DEFAULT_BUDGET, bytesToQuantity(DEFAULT_BUDGET))
        .argParser(bytesFlag),
    )
    .option(
      "--postmortem-namespace-share <bytes>",
      "the most that one namespace's may take up (default: a quarter of the budget)",
      bytesFlag,
    )
    .addOption(onByDefaultOption("--postmortem-logs <boolean>", "false stores no log text"));
}

export function postMortemSettingsOf(command: Command): PostMortemSettings {
  const { postmortemBudget, postmortemNamespaceShare, postmortemLogs } = command.opts<Flags>();
  return { budget: postmortemBudget, namespaceShare: postmortemNamespaceShare, storeLogs: postmortemLogs === "true" };
}

function bytesFlag(text: string): number {
  const bytes = parseQuantity(text);
  if (bytes === undefined) throw new InvalidArgumentError("write a size like 64Mi");
  return Math.floor(bytes);
}
