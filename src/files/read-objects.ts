import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../api/errors.ts";
import { formatBytes } from "../api/quantity.ts";
import { type Bytes, decode } from "./decode.ts";
import { type ReadLog, readLogFile } from "./dump-logs.ts";
import { FileFault, LIMITS } from "./limits.ts";
import { type Paste, PasteReader } from "./pasted/paste-reader.ts";
import { Scanner } from "./scanner.ts";
import { type SavedObject, Unwrapper } from "./unwrap.ts";

export type { SavedObject };

export interface ReadOptions {
  /** Read for the path `-`, and otherwise left untouched. */
  io: { stdin: Bytes & { isTTY?: boolean } };
  /** Ends each complaint about a file's contents, saying how to get a good one. */
  advice: string;
  /** Reads no-break spaces, which web pages and chats indent with, as plain ones. Inside strings too. */
  plainSpaces?: boolean;
  /** YAML has no closing bracket, so only its last object can show that a file was cut short. */
  looksCutShort?: (last: SavedObject) => boolean;
  /** Is streamed each container's log in a `kubectl cluster-info dump`. A log comes after its pod. */
  readLog?: ReadLog;
}

const CHUNK_BYTES = 2 ** 18;
const DATA_FILE = /\.(?:json|jsonl|ndjson|ya?ml)(?:\.gz)?$/i;
const LOG_FILE = /^logs\.txt$/;
const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/**
 * Reads every object in some files, folders or `-`. Each is handed over as soon as it is read, so that memory depends
 * only on what `visit` keeps. Only `kind` is sure to be there and of its right type. Events of either API come as core
 * Events. Any text of `kubectl describe` and of Events tables is returned, for `objectsOfPaste`.
 */
export async function forEachObject(
  paths: readonly string[],
  options: ReadOptions,
  visit: (object: SavedObject) => void,
): Promise<Paste> {
  const paste: Paste = { descriptions: [], rows: [], characters: 0 };
  let characters = 0;
  let objects = 0;

  /** Returns what the source was instead, if it held no objects. */
  async function read(source: Bytes): Promise<string | undefined> {
    let last: SavedObject | undefined;
    const unwrapper = new Unwrapper((object) => {
      if (++objects > LIMITS.objects) throw new FileFault(`goes past the limit of ${LIMITS.objects} objects`);
      last = object;
      visit(object);
    });
    const pasted = new PasteReader(paste);
    const scanner = new Scanner(unwrapper, pasted, options.readLog);
    for await (const text of decode(source)) {
      characters += text.length;
      checkSize(characters);
      scanner.write(options.plainSpaces ? text.replaceAll("\u00a0", " ") : text);
    }
    scanner.write("", true);
    if (last && unwrapper.endsOpen && options.looksCutShort?.(last)) {
      throw new FileFault(`is cut short: it ends in the middle of a ${last.kind}`);
    }
    return unwrapper.foundAny || pasted.foundAny ? undefined : scanner.impression;
  }

  for (const path of new Set(paths)) {
    let current = nameOfSource(path);
    try {
      let complaint: string | undefined;
      if (path === "-") {
        complaint = options.io.stdin.isTTY ? "is a terminal, with nothing piped in" : await read(options.io.stdin);
      } else if (statSync(path).isDirectory()) {
        complaint = "is a folder with no Kubernetes objects in .json or .yaml files";
        for (current of filesUnder(path)) if ((await read(bytesOf(current))) === undefined) complaint = undefined;
        if (options.readLog) {
          for (current of filesUnder(path, LOG_FILE)) readLogFile(bytesOf(current), options.readLog);
        }
        current = path;
      } else complaint = await read(bytesOf(path));
      if (complaint) throw new FileFault(complaint);
    } catch (error) {
      throw asInputError(error, current, options.advice);
    }
  }
  return paste;
}

export function nameOfSource(path: string): string {
  return path === "-" ? "standard input" : path;
}

/** Words a fault in a file, or a failure to read it, for the user. Any other error is returned as it is. */
export function asInputError(error: unknown, source: string, advice: string, flag = "-f"): unknown {
  if (error instanceof FileFault) return new InputError(`${source} ${error.message}; ${advice}`);
  const { code = "", syscall, path: culprit = source } = error as NodeJS.ErrnoException;
  if (!syscall) return error;
  return new InputError(`cannot read "${culprit}": ${SYSTEM_ERRORS[code] ?? code}; check the path given to ${flag}`);
}

function checkSize(bytes: number): void {
  if (bytes > LIMITS.totalBytes) throw new FileFault(`goes past the limit of ${formatBytes(LIMITS.totalBytes)}B`);
}

/** Links to folders are not followed, so there can be no loop. */
export function* filesUnder(folder: string, names = DATA_FILE): Generator<string> {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".")) continue;
    if (entry.isDirectory()) yield* filesUnder(path, names);
    else if (names.test(entry.name) && statSync(path, { throwIfNoEntry: false })?.isFile()) yield path;
  }
}

export function* bytesOf(path: string): Generator<Buffer> {
  checkSize(statSync(path).size);
  const file = openSync(path, "r");
  try {
    for (;;) {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(file, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}
