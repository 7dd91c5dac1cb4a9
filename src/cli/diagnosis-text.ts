/** A Diagnosis as people read it in a terminal. */

import wrapAnsi from "wrap-ansi";
import type { Clue, Diagnosis, Outlook, Subject } from "../api/diagnosis.ts";
import type { HistoryBrief } from "../api/history.ts";
import type { LogError } from "../api/log-error.ts";
import { shellQuote } from "../api/text.ts";
import { formatDuration, formatTime, parseTime } from "../api/time.ts";
import { describeReason } from "../diagnosis/reasons.ts";
import { describeBlindSpots, describeChanges, describePattern } from "../history/wording.ts";
import type { Io, Output } from "./io.ts";
import { harmless, oneLine, type Paint, painterFor } from "./terminal.ts";

export interface TextStyle {
  paint: Paint;
  width: number;
}

export function styleFor(stream: Output, env: NodeJS.ProcessEnv): TextStyle {
  // Prose takes the terminal's width within readable bounds, and 80 columns in a pipe.
  return { paint: painterFor(stream, env), width: Math.min(100, Math.max(40, stream.columns || 80)) };
}

const OUTLOOKS = {
  healthy: { colour: "green", meaning: "no fault was found" },
  waiting: { colour: "yellow", meaning: "this may clear by itself" },
  retryable: { colour: "cyan", meaning: "not its own fault; another try may succeed" },
  fatal: { colour: "red", meaning: "neither waiting nor an identical retry will help" },
} as const;

const LABEL_WIDTH = 13;
const REPEAT_LENGTH = 120;

/** As it can be typed back: `pod/load-1`. */
export function subjectName({ kind, name }: Subject): string {
  return oneLine(`${kind.toLowerCase()}/${name}`);
}

export function paintByOutlook({ paint }: TextStyle, outlook: Outlook, text: string): string {
  return paint(OUTLOOKS[outlook]?.colour ?? "yellow", text);
}

/** `fatal: neither waiting nor...` */
export function describeOutlook(diagnosis: Diagnosis): string {
  const { outlook } = diagnosis;
  return Object.hasOwn(OUTLOOKS, outlook) ? `${outlook}: ${meaningOf(diagnosis)}` : oneLine(outlook);
}

function meaningOf({ outlook, reason, needsPerson, exitCode }: Diagnosis): string {
  if (reason === "Cancelled") return "it was stopped on request";
  if (outlook === "waiting" && needsPerson) return "do not expect this to clear until someone acts";
  if (outlook === "retryable" && needsPerson) return "another try needs someone to act first";
  // Nothing says that a program which failed once would fail again.
  const isProgramsOwn =
    typeof exitCode === "number" || reason === "Unknown" || describeReason(reason)?.area === "Exits";
  return outlook === "fatal" && isProgramsOwn ? "waiting will not help" : OUTLOOKS[outlook].meaning;
}

/** Harmless, wrapped and indented, with a newline at its end. */
export function paragraph(text: string, { width }: TextStyle, indent = 0): string {
  const lines = harmless(text).replaceAll("\t", "  ").trimEnd().split("\n");
  return lines
    .flatMap((line) => {
      // The library would drop a line's own indentation, which a traceback needs.
      const margin = indent + Math.min(line.length - line.trimStart().length, Math.floor((width - indent) / 2));
      const rows = wrapAnsi(line.trim(), width - margin, { hard: true }).split("\n");
      return rows.map((row) => `${`${" ".repeat(margin)}${row}`.trimEnd()}\n`);
    })
    .join("");
}

/** Caveats go to stderr, so that they stay out of a table or JSON that is piped on. */
export function printNotes({ stderr, env }: Io, notes: readonly string[]): void {
  for (const note of notes) stderr.write(paragraph(note, styleFor(stderr, env)));
}

/** A labelled row that lines up with those of `formatDiagnosis`. Nothing for an empty text. */
export function labelled(label: string, text: string | undefined, style: TextStyle): string {
  if (!text?.trim()) return "";
  return withLabel(label, paragraph(text.trim(), style, LABEL_WIDTH).trimStart(), style);
}

/** Broken only where a shell lets it be, and never between a flag and its value, so that it can be pasted. */
export function formatCommand(words: readonly string[], { width }: TextStyle, indent: number): string {
  const phrases: string[] = [];
  for (const [at, word] of words.entries()) {
    const isValue = words[at - 1]?.startsWith("-") && !word.startsWith("-");
    phrases.push(`${isValue ? `${phrases.pop()} ` : ""}${oneLine(shellQuote(word))}`);
  }
  const margin = " ".repeat(indent);
  const lines = [`${margin}${phrases.shift()}`];
  for (const phrase of phrases) {
    const fits = `${lines.at(-1)} ${phrase} \\`.length <= width;
    lines.push(fits ? `${lines.pop()} ${phrase}` : `${margin}  ${phrase}`);
  }
  return `${lines.join(" \\\n")}\n`;
}

export function labelledCommand(label: string, words: readonly string[], style: TextStyle): string {
  return withLabel(label, formatCommand(words, style, LABEL_WIDTH).trimStart(), style);
}

function withLabel(label: string, body: string, style: TextStyle): string {
  return `  ${label && style.paint("bold", label)}${" ".repeat(Math.max(1, LABEL_WIDTH - 2 - label.length))}${body}`;
}

/** The whole verdict: subject, reason, message, outlook, evidence and what to do next. */
export function formatDiagnosis(diagnosis: Diagnosis, style: TextStyle, now: number): string {
  const { subject, outlook, container, exitCode, message, hint, evidence } = diagnosis;
  const code = typeof exitCode === "number" && outlook !== "healthy" ? `${exitCode}` : undefined;
  const since = parseTime(diagnosis.since);
  const age = since !== undefined && now > since ? ` (${formatDuration(now - since)} ago)` : "";
  const place = subject.namespace ? ` in ${oneLine(subject.namespace)}` : "";
  return [
    heading(`${subjectName(subject)}${place}`, diagnosis, style),
    "\n",
    paragraph(message, style, 2),
    "\n",
    formatError(diagnosis.error, style),
    labelled("Outlook", describeOutlook(diagnosis), style),
    container
      ? labelled("Container", code ? `${container}, exit code ${code}` : container, style)
      : labelled("Exit code", code, style),
    labelled("Since", since === undefined ? undefined : `${formatTime(since)}${age}`, style),
    formatHistory(diagnosis.history, style),
    ...withoutRepeats(evidence).map((clue, at) => formatClue(at === 0 ? "Evidence" : "", clue, style)),
    outlook === "healthy" ? "" : labelled("Next", hint, style),
    labelled("Runbook", diagnosis.error?.runbook, style),
  ].join("");
}

/** The error that a log names, and where it was found. */
export function formatError(error: LogError | undefined, style: TextStyle): string {
  if (!error) return "";
  const facts = [error.kind, error.where && `at ${error.where}`, error.line && `line ${error.line} of the log`];
  return labelled("Error", error.text, style) + labelled("", facts.filter(Boolean).join(", "), style);
}

/** Is it new, and what changed? */
export function formatHistory(history: HistoryBrief | undefined, style: TextStyle): string {
  if (!history) return "";
  const changes = [...describeChanges(history), describeBlindSpots(history)];
  return (
    labelled("History", describePattern(history), style) +
    changes.map((line, at) => labelled(at === 0 ? "Changed" : "", line, style)).join("")
  );
}

/** For a stream of changes: the reason, the message and, if something is wrong, the hint. */
export function formatBrief(
  title: string,
  diagnosis: Pick<Diagnosis, "reason" | "outlook" | "message" | "hint" | "error">,
  style: TextStyle,
): string {
  const { outlook, message, hint } = diagnosis;
  const next = outlook === "healthy" || !hint ? "" : paragraph(`Next: ${hint}`, style, 2);
  const error = diagnosis.error ? paragraph(`Error: ${diagnosis.error.text}`, style, 2) : "";
  return heading(oneLine(title), diagnosis, style) + paragraph(message, style, 2) + error + next;
}

function heading(title: string, { reason, outlook }: Pick<Diagnosis, "reason" | "outlook">, style: TextStyle): string {
  const verdict = oneLine(reason);
  const gap = title.length + 2 + verdict.length > style.width ? "\n" : " ";
  const name = paragraph(`${title}:`, style).trimEnd();
  return `${style.paint("bold", name)}${gap}${style.paint("bold", paintByOutlook(style, outlook, verdict))}\n`;
}

/** A container's status and its Event often quote the same long error, each with its own words in front. */
function withoutRepeats(evidence: readonly Clue[]): Clue[] {
  return evidence.filter(
    ({ text }, at) =>
      text.length < REPEAT_LENGTH ||
      !evidence.slice(0, at).some((earlier) => earlier.text.endsWith(text.slice(-REPEAT_LENGTH))),
  );
}

/** A hanging indent shows where one clue ends and the next begins. */
function formatClue(label: string, { source, text }: Clue, style: TextStyle): string {
  const whole = text.trim().includes("\n") ? `${source}:\n${text}` : `${source}: ${text}`;
  return withLabel(label, paragraph(whole, style, LABEL_WIDTH + 2).trimStart(), style);
}
