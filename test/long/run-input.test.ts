import { createHash, randomBytes } from "node:crypto";
import { PassThrough, Readable } from "node:stream";
import { beforeAll, describe, it } from "vitest";
import { spawnCommand } from "../../sandbox/drive/command.ts";
import { runTask } from "../../src/index.ts";
import {
  apply,
  busyboxImage,
  cleanUp,
  eventually,
  freshNamespace,
  kubeconfig,
  serviceAccountKubeconfig,
  spawnTaskwarden,
  startController,
  taskwarden,
} from "../support/index.ts";
import { relay } from "../support/relay.ts";
import { onceStarted } from "../support/run.ts";
import { checkResizeInterruptAndExit, inTerminal, shellLine } from "../support/terminal.ts";

let namespace: string;
const here = (command, ...args) => [command, "-n", namespace, ...args];
const feeding = (name, text, ...flags) =>
  here("run", name, "-i", ...flags, "--image", busyboxImage, "--", "sh", "-c", text);
/** Like a migration in one transaction, it commits whatever it has once its input ends. */
const COMMITS = 'read -r line; echo "$line"; cat | wc -c >/dev/null; echo COMMITTED';
const CUT_OFF = "The input was cut off before its end";
const deployment = (name, replicas) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: {
        terminationGracePeriodSeconds: 1,
        containers: [
          { name, image: busyboxImage, command: ["sleep", "1d"], env: [{ name: "REGION", value: "north" }] },
        ],
      },
    },
  },
});

beforeAll(async () => {
  namespace = await freshNamespace();
  await apply([deployment("web", 1), deployment("idle", 0)], { namespace });
  await startController({ namespaces: [namespace] });
});

/** A task that has read its first line, and waits for more. */
async function midway(name, { mode = "task", env = {}, flags = [] } = {}) {
  const run = spawnTaskwarden(feeding(name, COMMITS, "--mode", mode, ...flags), { stdin: null, env });
  run.child.stdin.write("begun\n");
  await onceStarted(() => run.stdout === "begun\n");
  return run;
}

describe.concurrent("run -i", () => {
  it.for(["task", "pod"])("gets 100 MB of random bytes to a %s with the same checksum", async (mode, { expect }) => {
    const stdin = randomBytes(100_000_000);
    const stdout = `${createHash("sha256").update(stdin).digest("hex")}  -\n`;
    expect(await taskwarden(feeding(`sum-${mode}`, "sha256sum", "--mode", mode), { stdin })).toMatchObject({
      stdout,
      code: 0,
    });
  });

  it.for([
    ["task", false],
    ["pod", false],
    ["task", true],
  ])("fails a %s whose connection is cut (unknown to the server: %s)", async ([mode, clientOnly], { expect }) => {
    const { kubeconfig, cut } = await relay();
    const run = await midway(`cut-${mode}-${clientOnly}`, { mode, env: { KUBECONFIG: kubeconfig } });
    await new Promise((sent) => run.child.stdin.write(randomBytes(5_000_000), sent));
    cut({ clientOnly });
    // The rest of the input, and its proper end, come too late.
    run.child.stdin.end(randomBytes(5_000_000));
    const { stdout, stderr, code } = await run.result;
    expect(stderr).toMatch(new RegExp(`failed.*${CUT_OFF}`));
    expect({ code, committed: stdout.includes("COMMITTED") }).toEqual({ code: 125, committed: false });
  });

  it.for(["task", "pod"])("fails a %s whose client is killed", async (mode, { expect }) => {
    const name = `killed-${mode}`;
    await (await midway(name, { mode })).kill("SIGKILL");
    expect(await taskwarden(here("wait", name))).toMatchObject({ code: 125, stderr: expect.stringContaining(CUT_OFF) });
    expect((await taskwarden(here("logs", name))).stdout).not.toContain("COMMITTED");
  });

  it("shows no end either where the pod shares its processes, and runs as nobody", async ({ expect }) => {
    const patch = "{spec: {shareProcessNamespace: true, securityContext: {runAsUser: 65534}}}";
    await (await midway("shared", { flags: ["--patch", patch] })).kill("SIGKILL");
    expect(await taskwarden(here("wait", "shared"))).toMatchObject({
      code: 125,
      stderr: expect.stringContaining(CUT_OFF),
    });
    expect((await taskwarden(here("logs", "shared"))).stdout).not.toContain("COMMITTED");
  });

  it("takes Ctrl-C for no end of input, although it ends the program that writes it", async ({ expect }) => {
    const line = `{ echo begun; sleep 1000; } | ${shellLine(feeding("interrupted", COMMITS))}`;
    const pipeline = spawnCommand("setsid", ["sh", "-c", line], { env: { KUBECONFIG: kubeconfig } });
    cleanUp(() => pipeline.child.exitCode ?? pipeline.child.signalCode ?? process.kill(-pipeline.child.pid, "SIGKILL"));
    await onceStarted(() => pipeline.stdout === "begun\n");
    process.kill(-pipeline.child.pid, "SIGINT");
    expect((await pipeline.result).stdout).not.toContain("COMMITTED");
    expect((await taskwarden(here("wait", "interrupted"))).code).toBe(130);
  });

  it("feeds a named task from one call only, and does not wait for input that nobody wants", async ({ expect }) => {
    const first = await midway("once");
    const second = spawnTaskwarden(feeding("once", COMMITS), { stdin: "intruder\n" });
    await eventually(() => second.stderr.includes("this call's input is not read") && second.stdout === "begun\n");
    first.child.stdin.end();
    for (const { result } of [first, second])
      expect(await result).toMatchObject({ stdout: "begun\nCOMMITTED\n", code: 0 });
    expect(await taskwarden(here("rerun", "once"))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("run -i"),
    });
    expect(await taskwarden(feeding("deaf", "exit 3"), { stdin: null })).toMatchObject({ code: 3 });
  });

  it("leaves a task that another call feeds running when it is interrupted", async ({ expect }) => {
    const feeder = await midway("watched");
    const onlooker = spawnTaskwarden(feeding("watched", COMMITS), { stdin: null });
    await eventually(() => onlooker.stdout === "begun\n");
    expect(await onlooker.kill("SIGTERM")).toMatchObject({ code: 143, stderr: expect.stringContaining("carries on") });
    feeder.child.stdin.end();
    expect(await feeder.result).toMatchObject({ stdout: "begun\nCOMMITTED\n", code: 0 });
  });

  it("says so when the image has no shell", async ({ expect }) => {
    const run = await taskwarden(feeding("shell-less", "cat", "--env", "PATH=/nowhere"));
    expect(run).toMatchObject({ code: 125, stderr: expect.stringContaining("the image needs sh") });
  });

  it("is refused to a user who may not attach", async ({ expect }) => {
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["create", "get", "watch", "delete"] }];
    const env = { KUBECONFIG: await serviceAccountKubeconfig({ namespace, rules }) };
    const refusal = { code: 2, stderr: expect.stringMatching(/^taskwarden: you may not use pods\/attach.*\n$/) };
    expect(await taskwarden(feeding("refused", "cat"), { env })).toMatchObject(refusal);
  });

  it("takes a stream in the library, and fails the task if that stream fails", async ({ expect }) => {
    const request = { image: busyboxImage, command: ["sh", "-c", "cat >/dev/termination-log"] };
    const good = runTask(request, { kubeconfig, namespace, stdin: Readable.from(["café", Buffer.from(" $$")]) });
    const stdin = new PassThrough();
    stdin.write("begun\n");
    const onLog = () => stdin.destroy(new Error("the disk failed"));
    const bad = runTask({ ...request, command: ["sh", "-c", COMMITS] }, { kubeconfig, namespace, stdin, onLog });
    expect(await good).toMatchObject({ succeeded: true, task: { status: { result: "café $$" } } });
    expect(await bad).toMatchObject({ exitCode: 125, task: { status: { message: expect.stringContaining(CUT_OFF) } } });
  });
});

describe.concurrent("a console", () => {
  async function open(name, ...args) {
    const run = here("run", name, "-it", "--from", "deployment/web", ...args);
    const terminal = await inTerminal(run, { columns: 132, rows: 43, kubeconfig });
    await terminal.shows("/ # ");
    return terminal;
  }

  it.for(["task", "pod"])("is driven through a real terminal, as a %s", async (mode, { expect }) => {
    const terminal = await open(`console-${mode}`, "--mode", mode, ...(mode === "task" ? ["--", "sh"] : []));
    terminal.type("echo in $REGION; stty size\r");
    for (const text of ["in north", "43 132"]) await terminal.shows(text);
    await checkResizeInterruptAndExit(terminal);
    expect(await taskwarden(here("logs", `console-${mode}`))).toMatchObject({ stdout: "", code: 0 });
  });

  it("ends when its terminal is closed", async ({ expect }) => {
    (await open("closed")).close();
    // The hang-up may reach the shell, the client or the connection first. None of them leaves the task running.
    const { stdout } = await taskwarden(here("wait", "closed", "-o", "json"));
    expect(JSON.parse(stdout).status.finishedAt).toBeDefined();
  });

  it("ends when its client is killed", async ({ expect }) => {
    process.kill((await open("gone")).pid, "SIGKILL");
    const lost = { code: 125, stderr: expect.stringContaining("The connection to the console was lost") };
    expect(await taskwarden(here("wait", "gone"))).toMatchObject(lost);
  });

  it.for(["web", "idle"])("can be had from debug too, for the Deployment %s", async (name, { expect }) => {
    const debug = await taskwarden(here("debug", `deployment/${name}`, "--", "sh", "-c", "echo $REGION"));
    expect(debug).toMatchObject({ stdout: "north\n", code: 0 });
  });
});
