/** `explain` against a cluster. It is loaded only then, so that explaining a file does not pay for the client. */

import type { Command } from "commander";
import type { Question } from "../../queries/answer.ts";
import { askCluster } from "../../queries/ask-cluster.ts";
import type { Io } from "../io.ts";
import { connectFor, selectionOf } from "../options.ts";
import { countsRuns, type ExplainFlags, printAnswer } from "./print.ts";
import { printUntilInterrupted } from "./watch.ts";

export async function explainCluster(command: Command, asked: Question, flags: ExplainFlags, io: Io): Promise<void> {
  const client = await connectFor(command);
  const question = { ...asked, namespace: selectionOf(client, flags).namespace };
  // Nothing is read that the output has no place for.
  const readsHistories = flags.output !== "name";
  const readsLogs = readsHistories && flags.logs !== "false";
  const readsRecords = countsRuns(flags) || Boolean(flags.exitCode);
  try {
    if (flags.watch) return await printUntilInterrupted(client, question, { ...flags, readsLogs }, io);
    const answer = await askCluster(client, question, { readsLogs, readsRecords, readsHistories, at: flags.at });
    await printAnswer(io, answer, question, flags);
  } finally {
    client.close();
  }
}
