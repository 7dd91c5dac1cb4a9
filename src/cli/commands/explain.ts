import { type Command, InvalidArgumentError, Option } from "commander";
import { InputError } from "../../api/errors.ts";
import { parseSelector } from "../../api/parse-selector.ts";
import { askFiles } from "../../queries/ask-files.ts";
import { parseReferences } from "../../queries/references.ts";
import { type ExplainFlags, printAnswer } from "../explain/print.ts";
import type { Io } from "../io.ts";
import { durationFlag, listFlag, onByDefaultOption, withListingFlags } from "../options.ts";

const EXAMPLES = `
Examples:
  taskwarden explain                  all that is wrong in the namespace
  taskwarden explain --since 12h      only what goes on, or ended in the night
  taskwarden explain job/load -w      one subject, and each change to it
  taskwarden explain -f pods.json     what kubectl saved or described; needs no cluster
  taskwarden explain --log build.log  the error in any log; needs no cluster`;

export function define(command: Command, io: Io): void {
  command
    .description("Say why pods are stuck or dead; read-only, with nothing installed")
    .argument("[subject...]", "KIND/NAME, or the NAME of a task or pod (default: all that is wrong)")
    .option("-f, --filename <path>", "read a file, a folder or - for stdin; may be repeated", listFlag)
    .option("--at <time>", "judge at this time (default: now, or a file's newest timestamp)", timeFlag)
    .option("--since <duration>", "leave out what ended longer ago than this, such as 12h", durationFlag)
    .addOption(new Option("--exit-code", "exit 1 if anything is wrong").conflicts("watch"))
    .addOption(new Option("-w, --watch", "keep running, and print each change").conflicts(["filename", "at"]))
    .addOption(onByDefaultOption("--logs <boolean>", "read failed containers' logs, to name their errors"))
    .addOption(
      new Option("--log <file>", "name the error in this log, or - for stdin").conflicts([
        "filename",
        "watch",
        "since",
        "selector",
      ]),
    )
    .option("--baseline <file>", "with --log: a good run's log, whose lines are passed over")
    .addHelpText("after", EXAMPLES);
  withListingFlags(command).action(async (args: string[]) => {
    const flags = command.optsWithGlobals<ExplainFlags>();
    if (flags.log !== undefined) {
      if (args.length > 0) throw new InputError("--log reads a file and no cluster; give either it or a name");
      const { explainLog } = await import("../explain/log.ts");
      return explainLog(flags.log, flags, io);
    }
    if (flags.baseline !== undefined) throw new InputError("--baseline is compared with a log; add --log FILE");
    const references = parseReferences(args);
    const selector = flags.selector === undefined ? undefined : parseSelector(flags.selector);
    if (selector && references.length > 0)
      throw new InputError("-l picks the subjects itself; give either it or a name");
    const { since } = flags;
    if (since !== undefined && references.length > 0)
      throw new InputError("--since narrows the list of all that is wrong; give either it or a name");
    if (!flags.filename) {
      const { explainCluster } = await import("../explain/cluster.ts");
      return explainCluster(command, { references, selector, since }, flags, io);
    }
    const namespace = flags.allNamespaces ? undefined : flags.namespace;
    const question = { references, selector, namespace, since };
    const answer = await askFiles(flags.filename, question, io, { at: flags.at, readsLogs: flags.logs !== "false" });
    // These notes are for people who read the text.
    return printAnswer(io, flags.output ? { ...answer, notes: [] } : answer, question, flags);
  });
}

function timeFlag(text: string): number {
  const [, day, clock, zone] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)$/i.exec(text.trim()) ?? [];
  const time = Date.parse(`${day}T${clock}${zone?.replace(/utc|z/i, "Z")}`);
  // Date.parse would carry 30 February over into March.
  if (Number.isNaN(time) || !new Date(`${day}`).toISOString().startsWith(`${day}`)) {
    throw new InvalidArgumentError("write a time with its zone, such as 2026-01-15T12:00:00Z");
  }
  return time;
}
