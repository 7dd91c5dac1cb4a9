import { readFile } from "node:fs/promises";
import type { Plugin } from "esbuild";

/** Copies of zod share their settings through globals, so ours would change those of the program that imports us. */
export const privateZod: Plugin = {
  name: "private-zod",
  setup(build) {
    build.onLoad({ filter: /zod.v4.core.(core|registries)\.js$/ }, async ({ path }) => ({
      contents: `const globalThis = {};\n${await readFile(path, "utf8")}`,
    }));
    // The MCP library takes all of zod, whose other languages would then be loaded by every command that uses it.
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};
