import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { spawnCommand } from "../../sandbox/drive/command.ts";
import { stopSandbox } from "../../sandbox/folders.ts";
import { SCENES } from "../../tour/scenes.ts";
import { footprintOf } from "../support/footprint.ts";
import { cleanUp, eventually, hasSandbox, reserveExtraCluster, temporaryFolder } from "../support/index.ts";

const PATIENCE = { timeout: 300_000 };

/** Starts the tour as on a newcomer's machine, and notes what it occupies once it has printed `sign`. */
async function startTour(args, sign) {
  await reserveExtraCluster();
  const TMPDIR = temporaryFolder();
  const env = { TMPDIR, TASKWARDEN_SANDBOX: undefined };
  const tour = spawnCommand(process.execPath, ["--import", "tsx", "tour/main.ts", ...args], { env });
  const sandboxes = () => readdirSync(TMPDIR).filter((name) => name.startsWith("taskwarden-sandbox-"));
  cleanUp(async () => {
    await tour.kill("SIGKILL");
    for (const name of sandboxes()) await stopSandbox(join(TMPDIR, name));
  });
  await eventually(() => expect(tour.stdout, tour.stderr).toMatch(sign), PATIENCE);
  const footprint = footprintOf(join(TMPDIR, sandboxes()[0]), tour.child.pid);
  expect(footprint.processes.join("\n")).toContain("taskwarden.cjs controller");
  return { tour, footprint };
}

describe.runIf(hasSandbox)("the tour", () => {
  it("shows every scene in order, with its reason code, and leaves nothing behind", async () => {
    const { tour, footprint } = await startTour([], "[1/");
    const { stdout, stderr, code } = await tour.result;
    expect(code, stdout + stderr).toBe(0);

    const sections = stdout.split(/^\[\d+\/\d+\] /m).slice(1);
    expect(sections.map((section) => section.split("\n")[0])).toEqual(SCENES.map(({ title }) => title));
    const shown = Object.fromEntries(SCENES.map(({ name }, index) => [name, sections[index]]));
    expect(shown).toMatchObject({
      success: expect.stringContaining("Succeeded"),
      typo: expect.stringContaining("ImageNotFound"),
      quota: expect.stringMatching(/ExceededResourceQuota.*^My turn$/ms),
      storage: expect.stringContaining("StorageLimitExceeded"),
    });
    expect(footprint.remains()).toEqual([]);
  });

  it("stays up with --keep, and leaves nothing behind after Ctrl-C", async () => {
    const { tour, footprint } = await startTour(["--keep", "success"], "$ taskwarden ui");
    const [exports] = /^export .*/m.exec(tour.stdout);
    const listing = await spawnCommand("sh", ["-c", `${exports}; kubectl get wardentasks -A`]).result;
    expect(listing.stdout).toContain("hello");
    expect((await tour.kill("SIGINT")).code).toBe(0);
    expect(footprint.remains()).toEqual([]);
  });
});
