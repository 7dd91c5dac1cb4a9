import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { PassThrough } from "node:stream";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { codeCacheOf, loadPrecompiled } from "../src/cli/precompiled.ts";
import type { runCli } from "../src/cli/program.ts";
import { sampleDump } from "./sample-dump.ts";

const BUNDLE = resolve("dist/explain-files.cjs");
const NEEDED = /^node:|\/explain\.ts$|\/parse-yaml\.ts$/;

/** Leaves the imports that match for run time, under another name. */
function leaveOut(filter: RegExp, path: string): Plugin {
  return { name: path, setup: (bundler) => bundler.onResolve({ filter }, () => ({ path, external: true })) };
}

const withoutTheRest: Plugin = {
  name: "without-the-rest",
  setup(bundler) {
    // Whatever else is loaded lazily is for other commands or for a cluster, and is never reached from this bundle.
    bundler.onResolve({ filter: /./ }, ({ kind, path }) =>
      kind === "dynamic-import" && !NEEDED.test(path) ? { path, external: true } : undefined,
    );
    // Commander needs it only for subcommands that are programs of their own, and it brings in Node's whole network.
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ importer, path }) =>
      importer.includes("commander") ? { path, namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "" }));
  },
};

/** The launcher, and `explain -f` as one precompiled file: linking and compiling twenty chunks takes far longer than its work. */
export async function buildExecutable({ alias, target }: BuildOptions): Promise<void> {
  const commonJs: BuildOptions = { bundle: true, format: "cjs", platform: "node", target, logLevel: "warning" };
  const compact: BuildOptions = { ...commonJs, minifyWhitespace: true, lineLimit: 200, legalComments: "none" };
  await Promise.all([
    build({
      ...commonJs,
      entryPoints: ["src/cli/launcher.ts"],
      outfile: "dist/taskwarden.cjs",
      plugins: [leaveOut(/^\.\/main\.ts$/, "./taskwarden.js")],
    }),
    build({
      ...compact,
      stdin: { contents: 'export * from "./start.ts"; export { runCli } from "./program.ts";', resolveDir: "src/cli" },
      outfile: BUNDLE,
      supported: { "dynamic-import": false },
      plugins: [leaveOut(/^yaml$/, "./yaml.cjs"), withoutTheRest],
    }),
    // Half of the bundle otherwise, and needed neither for JSON nor for the YAML that kubectl prints.
    build({
      ...compact,
      alias,
      stdin: { contents: 'export * from "yaml";', resolveDir: "." },
      outfile: "dist/yaml.cjs",
    }),
  ]);
  await writeCodeCache();
}

/** V8 compiles a function when it is first called, so the cache is taken after a run. */
async function writeCodeCache(): Promise<void> {
  const { exports, script } = loadPrecompiled<{ runCli: typeof runCli }>(BUNDLE);
  const folder = mkdtempSync(join(tmpdir(), "taskwarden-build-"));
  const file = join(folder, "sample.json");
  writeFileSync(file, JSON.stringify(sampleDump(), null, 4));
  await exports.runCli(["explain", "-f", file], {
    stdin: new PassThrough(),
    stdout: new PassThrough(),
    stderr: new PassThrough(),
    env: {},
    now: Date.now,
    setExitCode: (code) => {
      if (code !== 0) throw new Error(`\`explain -f ${file}\` exited ${code}.`);
    },
  });
  rmSync(folder, { recursive: true });
  writeFileSync(codeCacheOf(BUNDLE), script.createCachedData());
}
