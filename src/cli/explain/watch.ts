/** `explain -w`: the answer, and then each change to it, until interrupted. */
import type { Diagnosis, Subject } from "../../api/diagnosis.ts";
import { formatTime } from "../../api/time.ts";
import type { KubeClient } from "../../kube/client.ts";
import type { Question } from "../../queries/answer.ts";
import { type Changes, changesBetween } from "../../queries/changes.ts";
import { objectsAskedFor } from "../../queries/problems.ts";
import { watchCluster } from "../../queries/watch-cluster.ts";
import { describeError } from "../describe-error.ts";
import { formatBrief, paragraph, styleFor, subjectName } from "../diagnosis-text.ts";
import type { Io } from "../io.ts";
import { formatTable, printData } from "../output.ts";
import { type ExplainFlags, listingAt, printAnswer, problemsShown } from "./print.ts";

export async function printUntilInterrupted(
  client: KubeClient,
  question: Question,
  flags: ExplainFlags & { readsLogs: boolean },
  io: Io,
): Promise<void> {
  const interrupted = new AbortController();
  const stop = (): void => interrupted.abort();
  const onOutage = (error: unknown): void => {
    io.stderr.write(`taskwarden: changes may be late, and the watch keeps trying: ${describeError(error)}\n`);
  };
  const answers = watchCluster(client, question, { readsLogs: flags.readsLogs, signal: interrupted.signal, onOutage });
  // For people, an overview tells only of trouble and of its end.
  const isSelective = question.references.length === 0 && flags.output !== "json" && flags.output !== "yaml";
  let shown: Diagnosis[] | undefined;
  try {
    for await (const answer of answers) {
      const wanted = isSelective
        ? problemsShown(answer, question, flags)
        : objectsAskedFor(answer, question).map(({ diagnosis }) => diagnosis);
      if (shown) {
        const all = answer.diagnosed.map(({ diagnosis }) => diagnosis);
        await printChanges(io, changesBetween(shown, wanted, all), answer.now, question, flags);
      } else {
        process.once("SIGINT", stop).once("SIGTERM", stop);
        await printAnswer(io, answer, question, flags);
      }
      shown = wanted;
    }
  } finally {
    process.off("SIGINT", stop).off("SIGTERM", stop);
  }
}

async function printChanges(
  io: Io,
  { items, gone }: Changes,
  now: number,
  { namespace }: Question,
  { output }: ExplainFlags,
): Promise<void> {
  if (items.length + gone.length === 0) return;
  if (output === "json" || output === "yaml") {
    if (output === "yaml") io.stdout.write("---\n");
    return printData(io, { items, gone: gone.length > 0 ? gone : undefined }, output);
  }
  const style = styleFor(io.stdout, io.env);
  const { columns, nameOf, namespaceOf } = listingAt(now, "");
  const title = (subject: Subject): string =>
    `${formatTime(now).slice(11)} ${subjectName(subject)}${namespace === undefined ? ` in ${subject.namespace}` : ""}`;
  if (output === "name") {
    for (const item of items) if (item.outlook !== "healthy") io.stdout.write(`${nameOf(item)}\n`);
  } else if (output === "wide") {
    const place = namespace === undefined ? [{ title: "NAMESPACE", value: namespaceOf }] : [];
    io.stdout.write(formatTable(items, [...place, ...columns]).replace(/^.*\n/, ""));
  } else {
    for (const item of items) io.stdout.write(`\n${formatBrief(title(item.subject), item, style)}`);
    for (const subject of gone) io.stdout.write(`\n${paragraph(`${title(subject)} is gone.`, style)}`);
  }
}
