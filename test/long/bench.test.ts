import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Figure } from "../../bench/figures.ts";
import { spawnCommand } from "../../sandbox/drive/command.ts";
import { ownSandbox } from "../support/own-sandbox.ts";
import { cleanUp, temporaryFolder } from "../support/scope.ts";

function bench(...args: string[]) {
  const command = spawnCommand(process.execPath, ["--import", "tsx", "bench/main.ts", ...args]);
  cleanUp(() => command.kill());
  return command.result;
}

// Times and sizes mean nothing at this scale, so only the counts are judged.
it("takes every measure of the benchmark, in miniature", async () => {
  const { folder } = await ownSandbox();
  const output = temporaryFolder();
  const [json, chart] = [join(output, "figures.json"), join(output, "chart.svg")];
  const { code, stdout, stderr } = await bench(
    ...["--scale", "0.01", "--rounds", "1", "--sandbox", folder, "--json", json, "--chart", chart],
  );
  expect(code, stderr).toBe(0);

  const figures: Figure[] = JSON.parse(readFileSync(json, "utf8"));
  const samples = Object.fromEntries(figures.map(({ name, samples }) => [name, samples]));
  expect(figures.filter((figure) => figure.samples.length === 0 || figure.samples.includes(null))).toEqual([]);
  expect(samples["Writes per success, of 40: taskwarden"][0]).toBeLessThanOrEqual(4.5);
  expect(samples["A queue of 10 with room for 10: refused creates"][0]).toBeLessThanOrEqual(2);
  expect(stdout).toContain("| Soak, quarter 4: live heap |");
  expect(readFileSync(chart, "utf8")).toContain("40: taskwarden");
});

it.each([["speed"], ["--rounds", "0"], ["--scale", "half"]])(
  "refuses %s before it starts a cluster",
  async (...args) => {
    const { code, stderr } = await bench(...args);
    expect(code).toBe(1);
    expect(stderr).toContain(`'${args.at(-1)}' is invalid`);
  },
);
