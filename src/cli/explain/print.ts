/** Prints an answer in the form that `-o` asks for. */

import type { Diagnosis } from "../../api/diagnosis.ts";
import { formatDuration } from "../../api/time.ts";
import { sentences } from "../../api/wording.ts";
import type { Answer, Question } from "../../queries/answer.ts";
import type { Explained } from "../../queries/explainer.ts";
import {
  groupBySignature,
  objectsAskedFor,
  objectsInTrouble,
  problemsAskedFor,
  runsAskedFor,
  worstFirst,
} from "../../queries/problems.ts";
import type { Explanation } from "../../queries/recorded.ts";
import { describeGaps } from "../../queries/snapshot.ts";
import { isTrace } from "../../queries/subjects.ts";
import { withError } from "../../runs/log-error.ts";
import { isProblem, type Run } from "../../runs/run.ts";
import {
  formatCommand,
  formatDiagnosis,
  labelled,
  labelledCommand,
  paragraph,
  printNotes,
  styleFor,
  subjectName,
  type TextStyle,
} from "../diagnosis-text.ts";
import type { Io } from "../io.ts";
import type { ClusterFlags, ListingFlags } from "../options.ts";
import { ageOf, type Listing, printData, printListing } from "../output.ts";
import { explainCommand, logCommand } from "./next-steps.ts";
import { formatGroup, tally } from "./overview-text.ts";

export interface ExplainFlags extends ListingFlags, ClusterFlags {
  filename?: string[];
  at?: number;
  watch?: boolean;
  since?: number;
  exitCode?: boolean;
  logs?: string;
  log?: string;
  baseline?: string;
}

/** People count runs. Programs get objects. */
export function countsRuns({ output }: ExplainFlags): boolean {
  return output === undefined || output === "wide";
}

/** What is listed when no subject is named. */
export function problemsShown(answer: Answer, question: Question, flags: ExplainFlags): Diagnosis[] {
  if (!countsRuns(flags)) return objectsInTrouble(objectsAskedFor(answer, question), answer.snapshot);
  return problemsAskedFor(answer, question);
}

export async function printAnswer(io: Io, answer: Answer, question: Question, flags: ExplainFlags): Promise<void> {
  const { snapshot, now } = answer;
  const { output } = flags;
  const notes = [...answer.notes, ...describeGaps(snapshot.gaps)];
  const isOverview = question.references.length === 0;
  const diagnosed = isOverview ? objectsAskedFor(answer, question) : answer.diagnosed;
  const all = diagnosed.map(({ diagnosis }) => diagnosis);
  if (flags.exitCode) {
    const isWrong = ({ outlook, reason }: Diagnosis): boolean => outlook !== "healthy" && reason !== "Cancelled";
    if (isOverview ? runsAskedFor(answer, question).some(isProblem) : all.some(isWrong)) io.setExitCode(1);
  }
  if (output === "json" || output === "yaml") {
    const unread = snapshot.gaps.length > 0 ? snapshot.gaps : undefined;
    await printData(io, { items: isOverview ? worstFirst(all) : all, unread }, output);
  } else if (output) {
    const rows = isOverview ? problemsShown(answer, question, flags) : all;
    const allNamespaces = flags.allNamespaces || spansNamespaces(rows);
    const empty = rows.length > 0 ? "" : nothingWrong(runsAskedFor(answer, question), question);
    await printListing(io, rows, { output, allNamespaces }, listingAt(now, empty));
  } else {
    const style = styleFor(io.stdout, io.env);
    const isOnePod = answer.diagnosed.length === 1 && diagnosed.length === 1 && flags.filename !== undefined;
    const blocks =
      isOverview && !isOnePod
        ? overviewBlocks(answer, question, flags, style)
        : diagnosed.map((explained) => formatExplained(explained, answer, flags, style));
    const footer = notes.map((note) => `${style.paint("dim", paragraph(note, style).trimEnd())}\n`).join("");
    return void io.stdout.write([...blocks, footer].filter(Boolean).join("\n"));
  }
  printNotes(io, notes);
}

function formatExplained(
  explained: Explained,
  { snapshot, now }: Answer,
  flags: ExplainFlags,
  style: TextStyle,
): string {
  const { object, diagnosis } = explained;
  const command = logCommand(explained, snapshot, flags);
  const remains = object.kind === "Pod" ? "Its Events" : "Its pods and Events";
  const source = isTrace(object)
    ? `${remains} alone: the ${object.kind} itself is gone or was not read.`
    : diagnosis.postMortem && `Post-mortem ${diagnosis.postMortem}.`;
  return [
    formatDiagnosis(diagnosis, style, now),
    labelled("Source", source, style),
    command ? labelledCommand("Log", command, style) : "",
  ].join("");
}

function overviewBlocks(answer: Answer, question: Question, flags: ExplainFlags, style: TextStyle): string[] {
  const runs = runsAskedFor(answer, question);
  const groups = groupBySignature(runs.filter(isProblem));
  const problems = groups.flat();
  const [worst] = problems;
  if (!worst) return [paragraph(nothingWrong(runs, question), style)];

  const rest = tallyOfTheRest(runs);
  const counts = sentences(`In trouble: ${tally(problems)}.`, rest);
  const only = problems.length === 1 && answer.diagnosed.find(({ diagnosis }) => diagnosis.subject === worst.subject);
  // An owner whose pods have gone knows less than their records do.
  if (only && only.diagnosis.reason === worst.diagnosis.reason) {
    const diagnosis = withError(only.diagnosis, only.diagnosis.error ?? worst.diagnosis.error);
    return [formatExplained({ ...only, diagnosis }, answer, flags, style), rest && paragraph(counts, style)];
  }
  const showNamespaces = Boolean(flags.allNamespaces) || spansNamespaces(runs);
  return [
    ...groups.map((group) => formatGroup(group, { ...style, now: answer.now, showNamespaces })),
    paragraph(`${counts} For the evidence, name one:`, style) +
      formatCommand(explainCommand(worst.subject, flags), style, 2),
  ];
}

function tallyOfTheRest(runs: readonly Run[]): string {
  const present = runs.filter((run) => !isProblem(run) && !run.isGone);
  const healthy = present.filter(({ result }) => result !== "Cancelled");
  const cancelled = present.filter(({ result }) => result === "Cancelled");
  return sentences(
    healthy.length > 0 && `Healthy: ${tally(healthy)}.`,
    cancelled.length > 0 && `Cancelled: ${tally(cancelled)}.`,
  );
}

function spansNamespaces(diagnoses: readonly Pick<Run, "subject">[]): boolean {
  return diagnoses.some(({ subject }) => subject.namespace !== diagnoses[0]?.subject.namespace);
}

function nothingWrong(runs: readonly Run[], { namespace, selector, since = Infinity }: Question): string {
  const place = namespace === undefined ? "" : ` in namespace ${namespace}`;
  const rest = tallyOfTheRest(runs);
  if (since < Infinity)
    return sentences(`Nothing is stuck${place}, and nothing has failed in the last ${formatDuration(since)}.`, rest);
  // The only evidence that a running pod's diagnosis carries is its Warnings.
  const warned = runs.find(({ diagnosis }) => diagnosis.reason === "Running" && diagnosis.evidence.length > 0);
  if (warned) return `No fault was found${place}, but ${subjectName(warned.subject)} has a Warning. ${rest}`;
  if (rest) return `Nothing is wrong${place}. ${rest}`;
  const advice = namespace === undefined ? "" : " Check -n, or look everywhere with -A.";
  return `There are no pods or workloads${selector ? " with those labels" : ""}${place}.${advice}`;
}

export function listingAt(now: number, empty: string): Listing<Explanation> {
  return {
    columns: [
      { title: "SUBJECT", value: ({ subject }) => subjectName(subject) },
      { title: "REASON", value: ({ reason }) => reason },
      { title: "OUTLOOK", value: ({ outlook }) => outlook },
      { title: "CONTAINER", value: ({ container }) => container ?? undefined },
      { title: "EXIT", value: ({ exitCode }) => exitCode ?? undefined },
      { title: "FOR", value: ({ since }) => ageOf(since, now) },
      { title: "MESSAGE", value: ({ message, error }) => sentences(message, error && `Error: ${error.text}`) },
    ],
    nameOf: ({ subject }) => subjectName(subject),
    namespaceOf: ({ subject }) => subject.namespace,
    empty,
  };
}
