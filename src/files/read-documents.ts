/** The strict reader, for what gets executed. `read-objects.ts` skips stray text, which here would shorten a command. */
import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { type Bytes, decode } from "./decode.ts";
import { FileFault, LIMITS, tooLarge } from "./limits.ts";
import { parseEveryDocument } from "./parse-yaml.ts";
import { asInputError, bytesOf, filesUnder, nameOfSource, type ReadOptions } from "./read-objects.ts";

/** Every YAML or JSON document in a file, a folder or `-`. Any text that is not part of one is an error. */
export async function readDocuments(
  path: string,
  options: Pick<ReadOptions, "io" | "advice"> & { flag?: string },
): Promise<unknown[]> {
  let current = nameOfSource(path);
  try {
    if (path === "-") {
      if (options.io.stdin.isTTY) throw new FileFault("is a terminal, with nothing piped in");
      return parseEveryDocument(await textOf(options.io.stdin));
    }
    const documents: unknown[] = [];
    for (current of statSync(path).isDirectory() ? filesUnder(path) : [path]) {
      documents.push(...parseEveryDocument(await textOf(bytesOf(current))));
    }
    return documents;
  } catch (error) {
    throw asInputError(error, current, options.advice, options.flag);
  }
}

async function textOf(source: Bytes): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    chunks.push(Buffer.from(chunk));
    size += chunk.length;
    if (size > LIMITS.objectBytes) throw tooLarge(1);
  }
  let text = "";
  for await (const piece of decode(chunks)) {
    text += piece;
    if (text.length > LIMITS.objectBytes) throw tooLarge(1);
  }
  // Decoding puts this character in the place of bytes that it cannot read.
  if (text.includes("\ufffd") && !isUtf8(Buffer.concat(chunks))) throw new FileFault("is not valid UTF-8");
  return text;
}
