import type { Command } from "commander";
import { formatDuration, SECOND } from "../../api/time.ts";
import { count } from "../../api/wording.ts";
import { type HistoryReport, type ReportedRun, reportHistories } from "../../queries/history-report.ts";
import { formatHistory, paragraph, printNotes, styleFor, type TextStyle } from "../diagnosis-text.ts";
import type { Io } from "../io.ts";
import { connectFor, type ListingFlags, onByDefaultOption, outputOption, selectionOf } from "../options.ts";
import { ageOf, type Column, formatTable, printListing } from "../output.ts";
import { oneLine } from "../terminal.ts";

const MARKS = { Succeeded: ".", Failed: "X", Cancelled: "-" };
const STRIP_LENGTH = 20;

const EXAMPLES = `
Examples:
  taskwarden history                     a row for each workload
  taskwarden history cj/export           its runs, their errors, and what changed
  taskwarden history airflow/sales/load  one task of an Airflow DAG`;

export function define(command: Command, io: Io): void {
  command
    .description("Say how each workload has been doing, whether a failure is new, and what changed")
    .argument("[workload...]", "as NAME, KIND/NAME or KIND NAME, or one of its runs (default: all)")
    .option("-A, --all-namespaces", "look in every namespace")
    .addOption(onByDefaultOption("--logs <boolean>", "read the logs of failed runs whose errors are not known"))
    .addOption(outputOption())
    .addHelpText("after", EXAMPLES)
    .action(async (words: string[], flags: ListingFlags & { logs: string }) => {
      const client = await connectFor(command);
      const { namespace } = selectionOf(client, flags);
      const name = words.length > 0 ? words.join("/") : undefined;
      const { reports, notes } = await reportHistories(client, { namespace, name, readsLogs: flags.logs === "true" });
      if (name !== undefined && (flags.output ?? "wide") === "wide") {
        io.stdout.write(reports.map((report) => formatReport(report, styleFor(io.stdout, io.env), flags)).join("\n"));
      } else {
        await printListing(io, reports, flags, {
          columns: columnsAt(client.now()),
          nameOf: ({ workload }) => workload,
          namespaceOf: (report) => report.namespace,
          empty: `No run is known to have ended${namespace === undefined ? "" : ` in namespace ${namespace}`}.`,
        });
      }
      printNotes(io, notes);
    });
}

const durationOf = (seconds: number | undefined): string | undefined =>
  seconds === undefined ? undefined : formatDuration(seconds * SECOND);

function columnsAt(now: number): Column<HistoryReport>[] {
  const rate = ({ succeeded, failed }: HistoryReport): string =>
    `${failed}/${succeeded + failed} (${Math.round((100 * failed) / Math.max(1, succeeded + failed))}%)`;
  return [
    { title: "WORKLOAD", value: ({ workload }) => workload },
    {
      title: "RECENT",
      value: ({ runs }) =>
        runs
          .slice(-STRIP_LENGTH)
          .map(({ result }) => MARKS[result])
          .join(""),
    },
    { title: "FAILED", value: rate },
    { title: "USUALLY", value: ({ usualSeconds }) => durationOf(usualSeconds) },
    { title: "LAST SUCCESS", value: ({ lastSuccess }) => lastSuccess && `${ageOf(lastSuccess, now)} ago` },
    { title: "PATTERN", value: ({ pattern }) => pattern },
    { title: "SUMMARY", value: ({ summary }) => summary, wide: true },
  ];
}

function formatReport(report: HistoryReport, style: TextStyle, { output }: ListingFlags): string {
  const { workload, namespace, succeeded, failed, since, runs } = report;
  const columns: Column<ReportedRun>[] = [
    { title: "RUN", value: ({ run }) => run.replace(/^[^/]+/, (kind) => kind.toLowerCase()) },
    { title: "FINISHED", value: ({ finishedAt }) => finishedAt },
    { title: "TOOK", value: ({ seconds }) => durationOf(seconds) },
    { title: "TRIES", value: ({ attempts }) => attempts },
    ...(output ? [{ title: "NODE", value: ({ node }: ReportedRun) => node }] : []),
    { title: "RESULT", value: ({ result, reason }) => reason ?? result },
    { title: "ERROR", value: ({ error }) => error?.text },
  ];
  const title = style.paint("bold", oneLine(`${workload} in ${namespace}:`));
  const counts = `${count(succeeded + failed, "run")} since ${oneLine(since)}, of which ${failed} failed`;
  const shown = output ? runs : runs.slice(-STRIP_LENGTH);
  const rest =
    shown.length < runs.length
      ? paragraph(`And ${runs.length - shown.length} earlier ones; -o wide lists them.`, style)
      : "";
  return `${title} ${counts}\n\n${formatHistory(report, style)}\n${formatTable(shown.toReversed(), columns)}${rest}`;
}
