import type { Diagnosis } from "../../api/diagnosis.ts";
import { REDACTED } from "../../api/postmortem.ts";
import { shellQuote } from "../../api/text.ts";
import type { Copy, CopyOptions } from "../../debug/copy.ts";
import type { Original } from "../../debug/original.ts";
import { ownCommandOf } from "../../debug/own-command.ts";
import { harmless, oneLine } from "../terminal.ts";

/** What the user should know before typing: how the copy differs, and what the original ran. */
export function briefing(original: Original, copy: Copy, { env }: Pick<CopyOptions, "env">): string {
  const { record, restoredFrom, pod, source = `pod ${pod.metadata?.name}` } = original;
  const { container, running, leftOut } = copy;
  const places = record?.spec.redacted ?? [];
  const unresolved = places.filter((place) => !Object.keys(env).some((name) => place.endsWith(`: env ${name}`)));
  const isRestored = restoredFrom !== undefined && !JSON.stringify(copy.pod).includes(REDACTED);
  const claims = (copy.pod.spec?.volumes ?? []).flatMap(({ persistentVolumeClaim: it }) => it?.claimName ?? []);
  const lines = [
    `Copying container ${container.name} of ${source}${record ? `, from post-mortem ${record.metadata?.name}` : ""}.`,
    original.caption,
    places.length > 0 && isRestored && `Redacted there, but taken from task ${restoredFrom}: ${places.join("; ")}.`,
    unresolved.length > 0 &&
      !isRestored &&
      `These values were redacted, so the copy lacks them: ${unresolved.join("; ")}. Give variables with --env NAME=VALUE.`,
    ...(record?.spec.omitted ?? [])
      .filter((what) => /spec|annotations/.test(what))
      .map((what) => `The record omits ${what}.`),
    running.length > 0 && `Also running again: ${running.join(", ")}.`,
    leftOut.length > 0 && `Not running: ${leftOut.join(", ")}. Add one with --with NAME.`,
    claims.length > 0 && `These volume claims are the real ones: ${claims.join(", ")}.`,
  ];
  const own = ownCommandOf(container);
  // The kubelet made one dollar of each two, and a shell that this is pasted into will not.
  const asRun = (word: string): string => shellQuote(word.replaceAll("$$", "$"));
  const words = [...(own.command ?? []), ...(own.args ?? [])].map(asRun).join(" ");
  const entrypoint = `The original command was the image's entrypoint${words ? ", with these arguments:" : "."}`;
  const command = `${own.command ? "The original command was:" : entrypoint}\n${words && `  ${harmless(words)}\n`}`;
  return lines.map((line) => (line ? `${oneLine(line)}\n` : "")).join("") + command;
}

/** Undefined unless the copy failed for want of its shell. */
export function noShellAdvice({ reason, container }: Diagnosis, copy: Copy, options: CopyOptions): string | undefined {
  if (reason !== "CommandNotRunnable" || container !== copy.container.name) return undefined;
  if (options.toolbox) {
    return `the shell from ${options.toolbox} cannot run in this image; use a statically linked one, such as busybox:musl`;
  }
  const image = options.image ?? copy.container.image;
  return `image ${image} has no shell ("${copy.shell}"); bring one along with --toolbox busybox:musl, name the image's own with --shell PATH, or use its debug variant with --image`;
}
