import type { Command } from "commander";
import { InputError } from "../../api/errors.ts";
import { formatDuration, HOUR } from "../../api/time.ts";
import { count, inWords } from "../../api/wording.ts";
import { type Backtest, type BacktestItem, backtest } from "../../queries/backtest.ts";
import { readBacktestFacts } from "../../queries/backtest-facts.ts";
import { paragraph, printNotes, styleFor, type TextStyle } from "../diagnosis-text.ts";
import type { Io } from "../io.ts";
import { type ClusterFlags, connectFor, durationOption, outputOption } from "../options.ts";
import { type Column, formatTable, printData } from "../output.ts";
import { readPolicyFile } from "../policy-file.ts";
import { oneLine } from "../terminal.ts";

interface Flags extends ClusterFlags {
  filename?: string;
  since: number;
  allNamespaces?: boolean;
  output?: "json" | "yaml";
}

const MOST_ROWS = 30;
/** Stands for the namespace of a WardenPolicy that names none, until the kubeconfig has been read. */
const UNNAMED = "(default)";

export function define(command: Command, io: Io): void {
  command
    .description("Replay recorded waits, to see which pods a policy would have failed under Enforce")
    .option("-f, --filename <path>", "a draft policy, or - for stdin (default: the policies in force)")
    .addOption(durationOption("--since <duration>", "how far back to look", "7d"))
    .option("-A, --all-namespaces", "look in every namespace")
    .addOption(outputOption(["json", "yaml"]))
    .action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      // A bad draft is refused before the cluster is needed.
      const read = flags.filename === undefined ? undefined : await readPolicyFile(flags.filename, UNNAMED, io);
      const client = await connectFor(command);
      const drafts = read?.map((draft) =>
        draft.metadata?.namespace === UNNAMED
          ? { ...draft, metadata: { ...draft.metadata, namespace: client.namespace } }
          : draft,
      );
      const reached = [...new Set(drafts?.map(({ metadata }) => metadata?.namespace) ?? [client.namespace])];
      if (flags.namespace !== undefined && reached.every((one) => one !== undefined && one !== flags.namespace)) {
        throw new InputError(
          `the draft is for namespace ${inWords(reached.map(String), 3)}, but -n says ${flags.namespace}`,
        );
      }
      const namespace = flags.allNamespaces
        ? undefined
        : (flags.namespace ?? (reached.length === 1 ? reached[0] : undefined));
      const facts = await readBacktestFacts(client, { namespace, drafts, since: flags.since });
      const result = backtest(facts, client.now());
      if (flags.output) await printData(io, result, flags.output);
      else io.stdout.write(formatBacktest(result, styleFor(io.stdout, io.env)));
      printNotes(io, facts.notes);
    });
}

function formatBacktest(result: Backtest, style: TextStyle): string {
  const { wouldFail, startedAnyway, hoursSaved, items, waits, period, incomplete, unrecorded } = result;
  const verdict =
    wouldFail === 0
      ? `Enforce would have failed no pod, in ${count(waits, "wait")}.`
      : `Enforce would have failed ${count(wouldFail, "pod")}, in ${count(waits, "wait")}, and saved ${formatDuration(hoursSaved * HOUR)} of waiting. ${startedAnyway === 0 ? "None of them has started." : `${startedAnyway} of them started anyway.`}`;
  const rest =
    items.length > MOST_ROWS ? paragraph(`And ${items.length - MOST_ROWS} more; -o json lists them.`, style) : "";
  const coverage = [
    period.from
      ? `The records cover ${period.from} to ${period.to}.`
      : "Nothing has been recorded, so only the pods that wait now were judged.",
    incomplete.length > 0 && `Earlier waits were dropped, for lack of room, from ${inWords(incomplete, 5)}.`,
    unrecorded.length > 0 &&
      `No policy in force selects ${inWords(unrecorded, 5)}, so those waits were never recorded. Apply the draft in mode Observe first.`,
  ];
  return [
    paragraph(verdict, style),
    items.length > 0 && formatTable(items.slice(0, MOST_ROWS), COLUMNS) + rest,
    formatSuggestions(result),
    paragraph(coverage.filter(Boolean).join(" "), style),
  ]
    .filter(Boolean)
    .join("\n");
}

const after = (start: string, end: string): string => formatDuration(Date.parse(end) - Date.parse(start));

function whatHappened({ outcome, waitingSince, endedAt = waitingSince, runResult }: BacktestItem): string {
  if (outcome === "Waiting" || outcome === "Unknown") return outcome === "Waiting" ? "still waits" : "has gone";
  const verb = { Started: "STARTED", GivenUp: "given up", Deleted: "deleted", Failed: "failed" }[outcome];
  return `${verb} after ${after(waitingSince, endedAt)}${outcome === "Started" && runResult === "Succeeded" ? ", and succeeded" : ""}`;
}

const COLUMNS: Column<BacktestItem>[] = [
  { title: "POD", value: ({ namespace, pod }) => `${namespace}/${pod}` },
  { title: "REASON", value: ({ reason }) => reason },
  { title: "FAILED AFTER", value: ({ waitingSince, wouldFailAt }) => after(waitingSince, wouldFailAt) },
  { title: "WHAT HAPPENED", value: whatHappened },
];

function formatSuggestions({ suggestions, suggestedPendingTimeout }: Backtest): string {
  const lines = [
    ...(suggestions.length > 0 ? ["  failAfter:"] : []),
    ...suggestions.map(({ reason, after }) => `    - { reason: ${oneLine(reason)}, after: ${after} }`),
    ...(suggestedPendingTimeout ? [`  pendingTimeout: ${suggestedPendingTimeout}`] : []),
  ];
  return lines.length > 0
    ? `To spare those that started, put this in spec.pods, ahead of any failAfter lines:\n${lines.join("\n")}\n`
    : "";
}
