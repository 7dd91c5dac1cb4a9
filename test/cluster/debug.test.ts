import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, it } from "vitest";
import { DEBUG_LABEL } from "../../src/api/names.ts";
import { PODS, TASKS } from "../../src/api/resources.ts";
import { runSession } from "../../src/debug/session.ts";
import { EXEC_V4 } from "../../src/kube/exec.ts";
import {
  apply,
  busyboxImage,
  client,
  eventually,
  freshNamespace,
  importImage,
  kubeconfig,
  spawnTaskwarden,
  startController,
  taskwarden,
  temporaryFolder,
} from "../support/index.ts";
import { recordOf } from "../support/postmortems.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";
import { checkResizeInterruptAndExit, inTerminal } from "../support/terminal.ts";

const copiesOf = (namespace, name) => client.list(PODS, { namespace, labelSelector: `${DEBUG_LABEL}=${name}` });

async function podIn(namespace, name, phase, container, spec = {}) {
  const containers = [{ name: "main", image: busyboxImage, ...container }];
  const metadata = { name, labels: { app: "report" } };
  const rest = { restartPolicy: "Never", terminationGracePeriodSeconds: 1, containers, ...spec };
  await apply({ apiVersion: "v1", kind: "Pod", metadata, spec: rest }, { namespace });
  await eventually(async () => (await client.get(PODS, { namespace, name })).status.phase === phase);
}

describe.concurrent("debug", () => {
  let namespace: string;
  beforeAll(async () => {
    namespace = await freshNamespace();
  });
  const debug = (args, options) => taskwarden(["debug", "-n", namespace, ...args], options);

  it("shows a Tekton step's own command", async ({ expect }) => {
    const args = ["-wait_file", "/tekton/downward/ready", "-entrypoint", "sh", "--", "-c", "make test"];
    await podIn(namespace, "step", "Failed", { command: ["/tekton/bin/entrypoint"], args });
    const { stderr } = await debug(["step", "--dry-run"]);
    expect(stderr).toContain("The original command was:\n  sh -c 'make test'\n");
  });

  it("reproduces a missing file in a real terminal", async ({ expect }) => {
    await apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "reporter" } }, { namespace });
    await apply(
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "rates" }, data: { "rate.csv": "7" } },
      { namespace },
    );
    const container = {
      command: ["cat", "/config/rates.csv"],
      env: [{ name: "REGION", value: "north" }],
      volumeMounts: [{ name: "config", mountPath: "/config" }],
    };
    const spec = { serviceAccountName: "reporter", volumes: [{ name: "config", configMap: { name: "rates" } }] };
    await podIn(namespace, "report", "Failed", container, spec);

    const terminal = await inTerminal(["debug", "-n", namespace, "report"], { columns: 132, rows: 43, kubeconfig });
    await terminal.shows("  cat /config/rates.csv");
    await terminal.shows("/ # ");
    const [copy] = await copiesOf(namespace, "report");
    expect(copy.metadata.labels).toEqual({ [DEBUG_LABEL]: "report" });
    expect(copy.spec).toMatchObject({ serviceAccountName: "reporter", activeDeadlineSeconds: 3600 });
    terminal.type("cat /config/rates.csv; ls /config; echo in $REGION; stty size\r");
    for (const text of ["No such file or directory", "rate.csv", "in north", "43 132"]) await terminal.shows(text);
    await checkResizeInterruptAndExit(terminal);
    await eventually(async () => (await copiesOf(namespace, "report")).length === 0);
  });

  it("runs a command for a script, after only the init containers that fill scratch volumes", async ({ expect }) => {
    const volumeMounts = [{ name: "work", mountPath: "/work" }];
    const initContainers = [
      { name: "migrate", image: busyboxImage, command: ["true"] },
      { name: "fetch", image: busyboxImage, command: ["sh", "-c", "echo fetched >/work/code"], volumeMounts },
    ];
    const spec = { initContainers, volumes: [{ name: "work", emptyDir: {} }] };
    await podIn(namespace, "script", "Failed", { command: ["false"], volumeMounts }, spec);
    const script = 'cat /work/code -; echo "$1" >&2; exit 5';
    const result = await debug(["script", "--", "sh", "-c", script, "sh", "-n"], { stdin: "piped\n" });
    expect(result).toMatchObject({ code: 5, stdout: "fetched\npiped\n" });
    expect(result.stderr).toContain("Also running again: fetch.\nNot running: migrate.");
  });

  it("ends a command's input on the protocol of Kubernetes 1.29 too", async ({ expect }) => {
    await podIn(namespace, "old", "Running", { command: ["sleep", "1h"] });
    async function pipe(stdin, command) {
      const [stdout, stderr] = [new PassThrough(), new PassThrough()];
      const output = buffer(stdout);
      const options = { container: "main", shell: "sh", command, protocols: [EXEC_V4] };
      const code = await runSession(client, { namespace, name: "old" }, { stdin, stdout, stderr, env: {} }, options);
      stdout.end();
      return [code, await output];
    }
    const bytes = Buffer.concat([Buffer.from("-n %s \\ \n\n\0"), randomBytes(20_000)]);
    expect(await pipe(Readable.from([bytes]), ["cat"])).toEqual([0, bytes]);
    expect(await pipe(new PassThrough(), ["sh", "-c", "exit 3"])).toEqual([3, Buffer.alloc(0)]);
  });

  it("works from a post-mortem, and says what was redacted", async ({ expect }) => {
    const namespace = await freshNamespace();
    await startController({ namespaces: [namespace] });
    const env = [
      { name: "DB_PASSWORD", value: "opensesame" },
      { name: "API_TOKEN", value: "letmein" },
      { name: "REGION", value: "north" },
    ];
    const task = await submitTask(
      namespace,
      taskRunning("gone", "exit 1", { container: { env }, keep: { failedPod: "0s" } }),
    );
    await recordOf(namespace, "gone");
    await eventually(async () => (await task.pods()).length === 0);
    const withTask = await taskwarden(["debug", "-n", namespace, "gone", "--dry-run"]);
    expect(withTask.stdout).toContain("value: opensesame");
    expect(withTask.stderr).toContain("taken from task gone");

    await client.delete(TASKS, await client.get(TASKS, task));
    const echo = ["sh", "-c", 'echo "$REGION,$DB_PASSWORD,$API_TOKEN"'];
    const result = await taskwarden([
      "debug",
      "-n",
      namespace,
      "gone",
      "--env",
      "API_TOKEN=new",
      "--ttl=1m",
      "--",
      ...echo,
    ]);
    expect(result).toMatchObject({ code: 0, stdout: "north,,new\n" });
    expect(result.stderr).toContain("redacted, so the copy lacks them: main: env DB_PASSWORD.");
  });

  it("expires with no controller, which later removes what is left", async ({ expect }) => {
    const namespace = await freshNamespace();
    await podIn(namespace, "left", "Failed", { command: ["false"] });
    const session = spawnTaskwarden(["debug", "-n", namespace, "left", "--ttl", "8s", "--keep"], { stdin: null });
    await eventually(() => session.stderr.includes("Starting pod"));
    await session.kill("SIGKILL");
    await eventually(async () => /Failed|Succeeded/.test((await copiesOf(namespace, "left"))[0].status.phase));
    await startController({ namespaces: [namespace] });
    await eventually(async () => (await copiesOf(namespace, "left")).length === 0);
    expect((await client.list(PODS, { namespace })).map(({ metadata }) => metadata.name)).toEqual(["left"]);
  });

  it("says what to do when the image has no shell, and that works", async ({ expect }) => {
    const folder = temporaryFolder();
    mkdirSync(join(folder, "bin"));
    symlinkSync("nowhere", join(folder, "bin/sh"));
    const image = `localhost/${namespace}:no-shell`;
    await importImage(image, ["false"], folder);
    await podIn(namespace, "bare", "Failed", { image });
    const [refused, helped] = await Promise.all([
      debug(["bare"]),
      debug(["bare", "--toolbox", busyboxImage, "--", "readlink", "/bin/sh"]),
    ]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/has no shell .*--toolbox/) });
    expect(refused.stderr).toContain("The original command was the image's entrypoint.");
    expect(helped).toMatchObject({ code: 0, stdout: "nowhere\n" });
  });

  it("says why a copy cannot start, and removes one that is interrupted", async ({ expect }) => {
    await podIn(namespace, "stuck", "Pending", { command: ["true"] }, { nodeSelector: { pool: "none" } });
    const interrupted = spawnTaskwarden(["debug", "-n", namespace, "stuck"]);
    const [timedOut, unknown, container] = await Promise.all([
      debug(["stuck", "--pending-timeout", "2s"]),
      debug(["nothing"]),
      debug(["stuck", "-c", "other"]),
    ]);
    expect(timedOut).toMatchObject({ code: 125, stderr: expect.stringContaining("PendingTimeout") });
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining("matches no pod or post-mortem") });
    expect(container).toMatchObject({ code: 2, stderr: expect.stringContaining("choose from main") });
    await eventually(() => interrupted.stderr.includes("Waiting"));
    expect((await interrupted.kill("SIGINT")).code).toBe(130);
    await eventually(async () => (await copiesOf(namespace, "stuck")).length === 0);
  });
});
