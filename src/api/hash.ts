import { hash } from "node:crypto";

export function shortHash(text: string, length: number): string {
  return hash("sha256", text, "hex").slice(0, length);
}

/** The start of a name, cut so that a suffix may follow it. */
export function stemOf(name: string, length: number): string {
  return name.slice(0, length).replace(/[.-]+$/, "");
}
