#!/usr/bin/env node
/** The executable. It is built as CommonJS, because Node takes a fifth longer to start an ES module. */
import { loadPrecompiled } from "./precompiled.ts";

const args = process.argv.slice(2);
// After another flag, -f might be that flag's value.
const namesAFile = args.some((arg, at) => /^(-f|--filename(=.*)?)$/.test(arg) && !args[at - 1]?.startsWith("-"));

// Both hold the same code. The first starts sooner, but has nothing else in it.
if (args[0] === "explain" && namesAFile && !args.includes("--")) {
  void loadPrecompiled<typeof import("./start.ts")>(`${__dirname}/explain-files.cjs`).exports.start();
} else {
  void import("./main.ts");
}
