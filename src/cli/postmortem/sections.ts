/** What `postmortem show` says, whichever way it is laid out. Nothing here is yet safe to print. */

import { stripVTControlCharacters } from "node:util";
import { containersOf } from "../../api/pod.ts";
import { EMPTY_LOG, type PostMortem, type RecordedLog } from "../../api/postmortem.ts";
import type { Column } from "../output.ts";

export interface Table {
  title: string;
  headings: string[];
  rows: string[][];
}

export interface LogSection {
  title: string;
  /** Without its last newline. */
  text: string | undefined;
  remark: string | undefined;
}

const REPEATS_SHOWN = 20;

export function factsOf({ metadata, spec }: PostMortem): [label: string, text: string][] {
  const { pod, diagnosis } = spec;
  const containers = containersOf(pod.spec);
  const image = containers.find(({ name }) => name === (diagnosis.container ?? pod.mainContainer))?.image;
  const facts = {
    Record: metadata?.name,
    Owner: spec.owner,
    Node: pod.node,
    Image: image,
    Labels: Object.entries(metadata?.labels ?? {})
      .map(([key, value]) => `${key}=${value}`)
      .join(", "),
    Finished: spec.finishedAt,
    Expires: spec.expiresAt ?? "never",
    "Whole log": spec.logUrl,
    Redacted: spec.redacted?.join("; "),
    Omitted: spec.omitted?.join("; "),
  };
  return Object.entries(facts).flatMap(([label, text]) => (text ? [[label, text]] : []));
}

export function tablesOf({ spec: { timeline, events, repeats } }: PostMortem): Table[] {
  const lines = repeats?.lines.slice(-REPEATS_SHOWN) ?? [];
  const rest = (repeats?.count ?? 0) > lines.length ? `, the latest ${lines.length} of them` : "";
  return [
    table("Timeline", timeline, [
      { title: "Time", value: ({ time }) => time },
      { title: "What happened", value: ({ text }) => text },
    ]),
    table("Events", events, [
      { title: "Last seen", value: ({ time }) => time },
      { title: "Reason", value: ({ reason, count }) => (count > 1 ? `${reason} (${count} times)` : reason) },
      { title: "Message", value: ({ message }) => message },
    ]),
    table(`Other failures of this workload: ${repeats?.count}${rest}`, lines, [
      { title: "Finished", value: ({ finishedAt }) => finishedAt },
      { title: "Pod", value: ({ pod }) => pod },
      { title: "Reason", value: ({ reason }) => reason },
      { title: "Exit", value: ({ exitCode }) => exitCode },
    ]),
  ].filter(({ rows }) => rows.length > 0);
}

function table<T>(title: string, items: readonly T[], columns: Column<T>[]): Table {
  const rows = items.map((item) => columns.map(({ value }) => String(value(item) ?? "")));
  return { title, headings: columns.map((column) => column.title), rows };
}

function extract(title: string, text: string): LogSection {
  return { title, text: stripVTControlCharacters(text).replace(/\n$/, ""), remark: undefined };
}

/** The blamed container comes last, so that its end is what stays on the screen. */
export function logsOf({ spec }: PostMortem, tail: number): LogSection[] {
  const isBlamed = ({ container }: RecordedLog): number =>
    Number(container === (spec.diagnosis.container ?? spec.pod.mainContainer));
  return spec.logs
    .toSorted((a, b) => isBlamed(a) - isBlamed(b))
    .flatMap((log) => {
      const { container, init, previous, exitCode, text, truncated, missing, head } = log;
      const lines = text ? stripVTControlCharacters(text).replace(/\n$/, "").split("\n") : [];
      const shown = lines.slice(Math.max(0, lines.length - tail));
      const details = [
        init && "init container",
        previous && "previous run",
        exitCode !== undefined && `exit code ${exitCode}`,
        (truncated || shown.length < lines.length) && "the end only",
      ].filter(Boolean);
      const end = {
        title: `Log of ${container}${details.length > 0 ? ` (${details.join(", ")})` : ""}`,
        text: shown.length > 0 ? shown.join("\n") : undefined,
        remark: missing ?? (text ? undefined : EMPTY_LOG),
      };
      const error = isBlamed(log) && exitCode === spec.diagnosis.exitCode ? spec.diagnosis.error : undefined;
      const isOutOfSight = error && (truncated || shown.length < lines.length) && !end.text?.includes(error.text);
      return [
        ...(head && tail === Infinity ? [extract(`First lines that the node had of ${container}`, head)] : []),
        ...(isOutOfSight && error.excerpt ? [extract(`Around the error in ${container}`, error.excerpt)] : []),
        end,
      ];
    });
}
