import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { spawnCommand } from "../../../sandbox/drive/command.ts";
import { spawnTaskwarden } from "../../support/command.ts";
import { eventually } from "../../support/eventually.ts";
import { writeKubeconfig } from "../../support/local-server.ts";
import { cleanUp, temporaryFolder } from "../../support/scope.ts";
import { CALLS, connectWith, spawnKubectl } from "./clients.ts";
import { PRINT_CREDENTIAL, shellPlugin } from "./plugin.ts";
import { POD, serveOnePod } from "./server.ts";

/** Each makes more than one request. */
const COMMANDS = {
  kubectl: (kubeconfig: string) => spawnKubectl(kubeconfig, ["get", "pod", "-n", POD.namespace, POD.name]),
  taskwarden: (kubeconfig: string) => spawnTaskwarden(["explain", "--kubeconfig", kubeconfig]),
};

describe.each(Object.entries(COMMANDS))("%s", (_name, start) => {
  const startWithPlugin = async (script: string) =>
    start(writeKubeconfig((await serveOnePod()).cluster, { exec: shellPlugin(script) }));

  it.each([
    ["succeeds", PRINT_CREDENTIAL, true],
    ["fails", "exit 1", false],
  ])("does not wait for a child that holds stderr after the plugin %s", async (_outcome, ending, succeeds) => {
    const pids = join(temporaryFolder(), "pids");
    const command = await startWithPlugin(`sleep 600 >/dev/null & echo $! >>${pids}; echo hello >&2; ${ending}`);
    cleanUp(() => {
      for (const pid of readFileSync(pids, "utf8").trim().split("\n")) process.kill(Number(pid));
    });
    await eventually(() => command.child.exitCode !== null);
    expect(command.child.exitCode === 0).toBe(succeeds);
    await eventually(() => expect(command.stderr).toContain("hello"));
  });

  it("shows a device code while the plugin waits, though stderr is not a terminal", async () => {
    const entered = join(temporaryFolder(), "entered");
    const waitForUser = `while [ ! -e ${entered} ] && kill -0 $PPID; do sleep 0.1; done`;
    const command = await startWithPlugin(`echo Enter the code ABCD >&2; ${waitForUser}; ${PRINT_CREDENTIAL}`);
    await eventually(() => expect(command.stderr).toContain("Enter the code ABCD\n"));
    writeFileSync(entered, "");
    expect(await command.result).toMatchObject({ code: 0, stdout: expect.not.stringContaining("ABCD") });
  });

  it("prints each of the server's warnings once", async () => {
    const warnings = [
      '299 - "v1 is old, use \\"v2\\" or C:\\\\ für 李"',
      '299 proxy:80 "second" "Sat, 25 Aug 2012 23:34:45 GMT", 110 - "a cache speaks", 299 - "third"',
      '299 - ""',
      "not a warning",
      '299 - "second"',
    ];
    const { code, stderr } = await start(writeKubeconfig((await serveOnePod({ warnings })).cluster, { token: "t" }))
      .result;
    expect(code).toBe(0);
    expect(stderr).toBe('Warning: v1 is old, use "v2" or C:\\ für 李\nWarning: second\nWarning: third\n');
  });

  it("takes more warnings than fit in Node's usual 16 KiB of headers", async () => {
    const warnings = Array.from({ length: 100 }, (_, at) => `299 - "${at} ${"x".repeat(250)}"`);
    const { code, stderr } = await start(writeKubeconfig((await serveOnePod({ warnings })).cluster, { token: "t" }))
      .result;
    expect(code).toBe(0);
    expect(stderr.match(/^Warning: /gm)).toHaveLength(100);
  });

  it("lets no warning drive the terminal", async () => {
    const warnings = ['299 - "clear \u009b2J"', '299 - "plain"'];
    const { stderr } = await start(writeKubeconfig((await serveOnePod({ warnings })).cluster, { token: "t" })).result;
    expect(stderr).toContain("Warning: plain\n");
    expect(stderr).not.toContain("\u009b");
  });
});

it("logs what a credential plugin prints as JSON in the controller", async () => {
  const exec = shellPlugin(`echo Enter the code ABCD >&2; ${PRINT_CREDENTIAL}`);
  const kubeconfig = writeKubeconfig((await serveOnePod()).cluster, { exec });
  const flags = ["--kubeconfig", kubeconfig, "--listen", "127.0.0.1:0", "--leader-elect=false"];
  const controller = spawnTaskwarden(["controller", ...flags]);
  await eventually(() => expect(controller.stderr).toMatch(/ABCD.*\n/));
  const lines = controller.stderr.split("\n").slice(0, -1);
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ level: "warn", output: "Enter the code ABCD" }),
  );
});

describe("a warning", () => {
  const warningServer = async () => writeKubeconfig((await serveOnePod({ warnings: ['299 - "old"'] })).cluster);

  it.each(CALLS)("is reported for $name", async ({ byUs }) => {
    const client = await connectWith(await warningServer());
    const heard: string[] = [];
    client.transport.onWarning = (warning) => heard.push(warning);
    await byUs(client);
    await byUs(client);
    expect(heard).toEqual(["old"]);
  });

  it("is a line of JSON in the controller's log", async () => {
    const flags = ["--kubeconfig", await warningServer(), "--listen", "127.0.0.1:0", "--leader-elect=false"];
    const controller = spawnTaskwarden(["controller", ...flags]);
    await eventually(() => expect(controller.stderr).toContain('"listening"'));
    const lines = controller.stderr.split("\n").slice(0, -1);
    expect(lines.map((line) => JSON.parse(line)).filter(({ warning }) => warning)).toMatchObject([
      { level: "warn", warning: "old" },
    ]);
  });

  it("is not printed by the library", async () => {
    const program = `
      const { createClient } = await import("${new URL("../../../dist/index.js", import.meta.url)}");
      const client = await createClient({ kubeconfig: process.argv[1] });
      console.log(await client.list());
      client.close();`;
    const { result } = spawnCommand(process.execPath, ["--input-type=module", "-e", program, await warningServer()]);
    expect(await result).toMatchObject({ code: 0, stdout: "[]\n", stderr: "" });
  });
});
