import type { Script } from "node:vm";

// Importing or requiring a built-in module would also load all that it exports lazily.
const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const vm = process.getBuiltinModule("node:vm");

/** V8's compiled code is safe only on the kind of Node that made it. Any other compiles the source as usual. */
export function codeCacheOf(bundle: string): string {
  return `${bundle}.${process.version}-${process.platform}-${process.arch}.cache`;
}

/** Runs a CommonJS bundle from the compiled code that the build left beside it. Node 20 has no such cache of its own. */
export function loadPrecompiled<Exports>(bundle: string): { exports: Exports; script: Script } {
  const cache = codeCacheOf(bundle);
  const script = new vm.Script(`(function (module, require) {${readFileSync(bundle, "utf8")}\n})`, {
    filename: bundle,
    cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
  });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, (id: string) => process.getBuiltinModule(id) ?? createRequire(bundle)(id));
  return { exports: module.exports, script };
}
