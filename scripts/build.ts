import { execSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { bundle, LICENCES_FILE } from "./bundle.ts";

rmSync("dist", { recursive: true, force: true });

const licences = await bundle({
  entryPoints: { taskwarden: "src/cli/main.ts", index: "src/index.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  // Each command is its own chunk, so that a quick one does not pay for loading the others.
  splitting: true,
  format: "esm",
  legalComments: "linked",
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
});
writeFileSync(`dist/${LICENCES_FILE}`, licences);

// Node.js takes an --env-file for its own wherever it stands, unless `--` comes before the script. No first line passes
// that on everywhere: busybox has no `env -S`, and on Windows npm would write a launcher that calls /bin/sh. So only a
// build that stays on a Unix machine starts in the shell, to which its second line is a command. To Node.js, that line is
// a string and a comment.
const mayRunOnWindows = process.platform === "win32" || ["pack", "publish"].includes(process.env.npm_command ?? "");
const launcher = mayRunOnWindows ? "#!/usr/bin/env node" : '#!/bin/sh\n":" //; exec node -- "$0" "$@"';
// The package's `bin` and the image name this file.
writeFileSync("dist/taskwarden.cjs", `${launcher}\nimport("./taskwarden.js");\n`, { mode: 0o755 });
// kubectl completes a plugin's arguments by running a program of this name.
writeFileSync(
  "dist/kubectl-complete.cjs",
  `${launcher}\nprocess.argv.splice(2, 0, "completion", "words", "--");\nimport("./taskwarden.js");\n`,
  { mode: 0o755 },
);

if (process.argv.includes("--types")) execSync("tsc -p tsconfig.library.json", { stdio: "inherit" });
