import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { taskwarden } from "../../test/support/command.ts";
import { temporaryFolder } from "../../test/support/scope.ts";

// `explain -f` has a bundle of its own, and a flag before the command's name takes the usual one.
it.for([[], ["-o", "yaml"], ["-o", "wide"], ["pod/absent"], ["-w"], ["--help"]])(
  "explains a file alike from either bundle, given %j",
  async (args) => {
    const file = join(await temporaryFolder(), "pod.yaml.gz");
    const metadata = "{name: a, namespace: etl, creationTimestamp: 2026-01-15T12:00:00Z}";
    writeFileSync(file, gzipSync(`{kind: Pod, metadata: ${metadata}, status: {phase: Failed}}`));
    const [quick, usual] = await Promise.all([
      taskwarden(["explain", "-f", file, "-n", "etl", ...args]),
      taskwarden(["-n", "etl", "explain", "-f", file, ...args]),
    ]);
    expect(quick).toEqual(usual);
    expect(quick.code).toBe(args.includes("pod/absent") || args.includes("-w") ? 2 : 0);
  },
);
