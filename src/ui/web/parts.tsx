/** The small pieces that every page is made of. */
import { type ComponentChildren, Fragment, type JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { SECOND } from "../../api/time.ts";
import type { SubjectPage, Urgency } from "../views.ts";
import type { Failure } from "./api.ts";
import { addressWith, Link } from "./router.tsx";

export const URGENCY_NAMES: Record<Urgency, string> = {
  act: "Needs you",
  stuck: "Stuck",
  queued: "Queued",
  retry: "Disrupted",
  fine: "Nothing to do",
};

const KIND_NAMES: Record<string, string> = { WardenTask: "Task", PostMortem: "Post-mortem" };

export function kindName(kind: string): string {
  return Object.hasOwn(KIND_NAMES, kind) ? (KIND_NAMES[kind] ?? kind) : kind;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · taskwarden`;
  }, [title]);
}

export function Badge({ tone, children }: { tone: Urgency; children?: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children ?? URGENCY_NAMES[tone]}</span>;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Footnotes({ notes }: { notes: readonly string[] }): JSX.Element[] {
  return notes.map((note) => (
    <p key={note} class="footnote">
      {note}
    </p>
  ));
}

const FAILURE_TITLES: Record<number, string> = {
  400: "That filter cannot be used",
  403: "You may not see this",
  404: "Not found",
};

/** What stands in for data that has not come. */
export function Absent({ failure }: { failure: Failure | undefined }): JSX.Element {
  if (!failure) return <p class="loading">Loading…</p>;
  return <Empty title={FAILURE_TITLES[failure.code] ?? "This cannot be read right now"}>{failure.message}</Empty>;
}

export function Copyable({ line }: { line: string }): JSX.Element {
  const [said, say] = useState("Copy");
  const copy = async (): Promise<void> => {
    say(
      await navigator.clipboard.writeText(line).then(
        () => "Copied",
        () => "Select it",
      ),
    );
    setTimeout(() => say("Copy"), 2 * SECOND);
  };
  return (
    <div class="copyable">
      <code>{line.split(/(?<! -n| --[a-z]+) /).map((word) => [<span>{word}</span>, " "])}</code>
      <button type="button" aria-label={`${said}: ${line}`} aria-live="polite" onClick={copy}>
        {said}
      </button>
    </div>
  );
}

export function Commands({ commands }: Pick<SubjectPage, "commands">): JSX.Element | null {
  if (commands.length === 0) return null;
  return (
    <section class="card" aria-label="Commands">
      <h2>From your terminal</h2>
      {commands.map(({ purpose, line }) => (
        <Fragment key={purpose}>
          <h3>{purpose}</h3>
          <Copyable line={line} />
        </Fragment>
      ))}
    </section>
  );
}

interface PagerProps {
  offset: number;
  size: number;
  total: number;
  /** The page number's name in the URL. */
  parameter?: string;
}

export function Pager({ offset, size, total, parameter = "page" }: PagerProps): JSX.Element | null {
  if (total <= size) return null;
  const to = (step: number): string => addressWith({ [parameter]: `${offset / size + 1 + step}` });
  return (
    <nav class="more" aria-label="Pages">
      <span class="dim">
        {Math.min(offset + 1, total)} to {Math.min(offset + size, total)} of {total.toLocaleString("en")}
      </span>
      {offset > 0 && <Link href={to(-1)}>Previous</Link>}
      {offset + size < total && <Link href={to(1)}>Next</Link>}
    </nav>
  );
}

/** A link that a user or a record supplied. Anything but a web address is left out, so that it cannot run a script. */
export function OutsideLink({ href, children }: { href: string | undefined; children: string }): JSX.Element | null {
  if (!href || !/^https?:\/\//i.test(href)) return null;
  return (
    <a href={href} target="_blank" rel="noreferrer noopener" title={href}>
      {children}
    </a>
  );
}
