import { createHash } from "node:crypto";

export function shortHash(text: string, length: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}

/** The start of a name, cut so that a suffix may follow it. */
export function stemOf(name: string, length: number): string {
  return name.slice(0, length).replace(/[.-]+$/, "");
}
