import { fstatSync, readlinkSync, type Stats, statSync } from "node:fs";
import { InputError } from "../../api/errors.ts";
import type { InputOptions } from "../../client/types.ts";
import type { Io } from "../io.ts";
import type { ClusterFlags } from "../options.ts";
import type { RunFlags } from "./flags.ts";

/** Its file descriptor. */
export const STANDARD_INPUT = 0;
const PATHS_OF_INPUT = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

/** What each flag that names files will read. */
export function sourcesByFlag(flags: RunFlags & ClusterFlags): Record<string, (string | number | undefined)[]> {
  const { filename, file = [], patch, kubeconfig } = flags;
  return {
    "-f": [filename === "-" ? STANDARD_INPUT : filename],
    "--file": file.map((pair) => pair.slice(0, pair.lastIndexOf(":"))),
    "--patch": [patch?.startsWith("@") ? patch.slice(1) : undefined],
    "--kubeconfig": [kubeconfig],
  };
}

/** The flag other than -i that reads standard input, if there is one. */
export function otherReaderOfInput(flags: RunFlags & ClusterFlags): string | undefined {
  if (flags.filename === "-") return "-f -";
  const isInput = (source: unknown): boolean => PATHS_OF_INPUT.some((path) => path === source);
  return Object.entries(sourcesByFlag(flags)).find(([, sources]) => sources.some(isInput))?.[0];
}

export function checkInputFlags(flags: RunFlags & ClusterFlags, io: Io): void {
  const { stdin, tty, dryRun } = flags;
  if (tty && !stdin) throw new InputError("-t needs -i; write -it for a console");
  if (!stdin) return;
  const other = otherReaderOfInput(flags);
  if (other) throw new InputError(`${other} and -i both need standard input; give the first one a file`);
  if (dryRun) return;
  if (tty && !(io.stdin.isTTY && io.stdout.isTTY)) {
    throw new InputError("-t needs a terminal for both input and output; in a pipeline, give -i alone");
  }
  // Node.js would read it as an input with nothing in it.
  if (statsOf(STANDARD_INPUT)?.isDirectory())
    throw new InputError("standard input is a folder; give -i a file or a pipe");
}

export function inputOptionsOf({ stdin, tty }: RunFlags, io: Io): InputOptions {
  return stdin ? { stdin: io.stdin, terminal: tty ? io.stdout : undefined } : {};
}

/**
 * Calls back if something seems to be piped in, and returns the way to stop looking. A pipe or a file is never read to
 * find out, since it may be the list of a `while read` loop, or the rest of the script that we were started from.
 */
export function watchUnreadInput(io: Io, onFound: () => void): () => void {
  const stats = statsOf(STANDARD_INPUT);
  if (stats?.isFIFO() || (stats?.isFile() && stats.size > 0)) onFound();
  // Node.js gives every child a socket, with or without input. One that was made just for us can be read.
  if (!stats?.isSocket() || maySharePipeWithParent()) return () => {};
  io.stdin.once("data", () => {
    io.stdin.pause();
    onFound();
  });
  io.stdin.on("error", () => {});
  return () => void io.stdin.destroy();
}

/** Of a path or a file descriptor. */
export function statsOf(source: string | number | undefined): Stats | undefined {
  try {
    return typeof source === "number" ? fstatSync(source) : statSync(source ?? "");
  } catch {
    return undefined;
  }
}

function maySharePipeWithParent(): boolean {
  try {
    return readlinkSync(`/proc/${process.ppid}/fd/0`) === readlinkSync("/proc/self/fd/0");
  } catch {
    return true;
  }
}
