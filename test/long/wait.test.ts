/** `wait` and `logs -f` for other people's work, and the commands that take several tasks. */
import { describe, it } from "vitest";
import { CRON_JOBS, JOBS, PODS, QUOTAS, TASKS } from "../../src/api/resources.ts";
import { cancelTasks, createClient, InputError, waitFor, waitForAll, watchTasks } from "../../src/index.ts";
import {
  client,
  eventually,
  faultProxy,
  freshNamespace,
  kubeconfig,
  kubectl,
  serviceAccountKubeconfig,
  spawnTaskwarden,
  startController,
  taskwarden,
} from "../support/index.ts";
import { fillQuota, onceStarted } from "../support/run.ts";
import {
  container,
  createJob,
  createPod,
  IDLE,
  MISSING_IMAGE,
  podSpec,
  postMortemOf,
  standInOwner,
  supervise,
} from "../support/supervision.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

const FAILS = `echo "try $HOSTNAME"; echo "KeyError: 'customer_id'" >&2; exit 7`;
const jobOf = (namespace, name, script, fields = {}, metadata = {}) =>
  createJob(namespace, name, podSpec(container(script)), { backoffLimit: 0, ...fields }, metadata);

/** To the command, the cluster has none of taskwarden's CRDs. wait-uninstalled.test.ts has one that really lacks them. */
async function withNothingInstalled() {
  const [namespace, proxy] = await Promise.all([freshNamespace(), faultProxy()]);
  proxy.inject(404, { when: /taskwarden\.dev\/v1/ });
  const start = (...args) => spawnTaskwarden([...args, "-n", namespace, "--kubeconfig", proxy.kubeconfig]);
  return { namespace, proxy, start, run: (...args) => start(...args).result };
}

describe.concurrent("wait, with nothing installed", () => {
  it("says why a Job waits, outlasts an outage, streams its log, and changes nothing", async ({ expect }) => {
    const { namespace, proxy, start, run } = await withNothingInstalled();
    const liftQuota = await fillQuota(namespace);
    await jobOf(namespace, "load", "echo loaded");
    const [waiting, following] = [start("wait", "job/load", "--logs"), start("logs", "-f", "job/load")];
    await onceStarted(() => [waiting, following].every(({ stderr }) => stderr.includes("(ExceededResourceQuota)")));
    expect(await run("wait", "load", "--timeout", "1s")).toMatchObject({
      code: 124,
      stderr: expect.stringContaining("Stopped waiting"),
    });
    proxy.down();
    await eventually(() => waiting.stderr.includes("Reconnecting"));
    await liftQuota();
    proxy.up();

    const succeeded = { code: 0, stdout: "loaded\n", stderr: expect.stringMatching(/Job load succeeded\.\n$/) };
    expect(await waiting.result).toMatchObject(succeeded);
    expect(await following.result).toMatchObject(succeeded);
    expect(await run("wait", "job", "load", "-q")).toMatchObject({ code: 0, stdout: "", stderr: "" });
    expect(proxy.requests.filter(({ isWrite }) => isWrite)).toEqual([]);
  });

  it("exits 7 after a Job's retries, with each attempt's log and the error", async ({ expect }) => {
    const { namespace, run } = await withNothingInstalled();
    await jobOf(namespace, "load", FAILS, { backoffLimit: 1 });
    const { code, stdout, stderr } = await run("wait", "job/load", "--logs");
    const pods = (await client.list(PODS, { namespace })).map(({ metadata }) => metadata);
    pods.sort((a, b) => a.creationTimestamp.localeCompare(b.creationTimestamp));
    expect(stdout.match(/^try .*/gm)).toEqual([`try ${pods[0].name}`, `try ${pods[1].name}`]);
    expect(stderr).toMatch(/Job load failed \(NonZeroExit\): .*code 7.*\nError: KeyError: 'customer_id'\n/);
    expect(code).toBe(7);
    expect(JSON.parse((await run("wait", "job/load", "-o", "json")).stdout)).toMatchObject({
      exitCode: 7,
      succeeded: false,
      diagnosis: { subject: { kind: "Job", name: "load" }, error: { text: "KeyError: 'customer_id'" } },
    });
  });

  it("keeps the exit code of a container that restarts in place, whose Job deletes its pod", async ({ expect }) => {
    const { namespace, start } = await withNothingInstalled();
    const waiting = start("wait", "job/load", "--next", "--logs");
    await onceStarted(() => waiting.stderr.includes("to be created"));
    // The second run ends only once its log has been read, as a busy machine can take longer than the pod lasts. The
    // third is still going when the Job counts the second failure.
    const linger = "trap 'until [ -e /runs/go ]; do sleep 1; done' EXIT";
    const script = `echo >>/runs/count; case $(wc -l </runs/count) in 1) ;; 2) ${linger};; *) sleep 1h;; esac; ${FAILS}`;
    const main = container(script, { volumeMounts: [{ name: "runs", mountPath: "/runs" }] });
    const pod = podSpec(main, { restartPolicy: "OnFailure", volumes: [{ name: "runs", emptyDir: {} }] });
    await createJob(namespace, "load", pod, { backoffLimit: 2 });
    await onceStarted(() => waiting.stdout.includes("KeyError"));
    await eventually(() => kubectl(["exec", "-n", namespace, "job/load", "--", "touch", "/runs/go"]));
    expect(await waiting.result).toMatchObject({
      code: 7,
      // A busy kubelet may have removed the first run's log before it reports any run.
      stdout: expect.stringMatching(/^(try .*\n|KeyError.*\n){2,4}$/),
      stderr: expect.stringContaining("Error: KeyError"),
    });
  });

  it("exits 125 for work that can never start, and leaves it there", async ({ expect }) => {
    const { namespace, run } = await withNothingInstalled();
    await createJob(namespace, "typo", podSpec(container("true", { image: MISSING_IMAGE })));
    expect(await run("wait", "job/typo")).toMatchObject({
      code: 125,
      stderr: expect.stringMatching(/left as it is.*\nJob typo cannot start \(ImageNotFound\)/),
    });
    expect(await client.list(PODS, { namespace })).toMatchObject([{ status: { phase: "Pending" } }]);

    const metadata = { namespace, name: "small" };
    await client.create(QUOTAS, { metadata, spec: { hard: { "requests.memory": "1Mi" } } });
    await eventually(async () => (await client.get(QUOTAS, metadata)).status?.used !== undefined);
    await createJob(namespace, "big", podSpec(container("true", { resources: { requests: { memory: "1Gi" } } })));
    expect(await run("wait", "job/big")).toMatchObject({
      code: 125,
      stderr: expect.stringContaining("cannot start (ExceededResourceQuota)"),
    });
  });

  it.for([
    ["true", 0],
    [FAILS, 7],
  ])("takes the next run of a Helm hook, which is deleted as it ends: %s", async ([script, code], { expect }) => {
    const { namespace, start, run } = await withNothingInstalled();
    const earlier = await jobOf(namespace, "hook", "exit 3");
    expect((await run("wait", "job/hook")).code).toBe(3);
    const waiting = start("wait", "job/hook", "--next");
    await onceStarted(() => waiting.stderr.includes("to be created"));
    await client.delete(JOBS, earlier, { propagationPolicy: "Background" });
    await jobOf(namespace, "hook", script, { ttlSecondsAfterFinished: 0 });
    expect((await waiting.result).code).toBe(code);
  });

  it("keeps the exit code of a pod that has gone before its watch says so", async ({ expect }) => {
    const { namespace, proxy, start } = await withNothingInstalled();
    const waiting = start("wait", "job/hook", "--next");
    await onceStarted(() => waiting.stderr.includes("to be created"));
    const isPodLeaving = ({ type, object }) =>
      object.kind === "Pod" && (type === "DELETED" || object.metadata.deletionTimestamp);
    proxy.editWatches((line) => (isPodLeaving(JSON.parse(line)) ? "" : line));
    const slowList = proxy.inject(503, { when: ({ path, isWatch }) => !isWatch && /\/pods(\?|$)/.test(path) });
    await jobOf(namespace, "hook", FAILS, { ttlSecondsAfterFinished: 0 });
    await onceStarted(() => slowList.hits > 0);
    await eventually(async () => (await client.list(PODS, { namespace })).length === 0);
    slowList.remove();
    expect((await waiting.result).code).toBe(7);
  });

  it("exits 124 at a Job's deadline, and 125 if it is deleted first", async ({ expect }) => {
    const { namespace, start, run } = await withNothingInstalled();
    await jobOf(namespace, "slow", IDLE, { activeDeadlineSeconds: 1 });
    const job = await jobOf(namespace, "deleted", IDLE, { suspend: true });
    const waiting = start("wait", "job/deleted");
    await onceStarted(() => waiting.stderr.includes("(Suspended)"));
    await client.delete(JOBS, job, { propagationPolicy: "Background" });
    expect(await waiting.result).toMatchObject({ code: 125, stderr: expect.stringContaining("result is unknown") });
    expect((await run("wait", "job/slow")).code).toBe(124);
  });

  it("takes no pod for a success that exits 0 because it is deleted", async ({ expect }) => {
    const { namespace, start } = await withNothingInstalled();
    const script = "trap 'exit 0' TERM; echo up; sleep 1h & wait";
    const pod = await createPod(namespace, "load", podSpec(container(script), { terminationGracePeriodSeconds: 60 }));
    const waiting = start("wait", "pod/load", "--logs");
    await onceStarted(() => waiting.stdout === "up\n");
    await client.delete(PODS, pod);
    expect(await waiting.result).toMatchObject({ code: 125, stderr: expect.stringContaining("failed (PodDeleted)") });
  });

  it("takes a pod, a CronJob's Job, and an owner of another system", async ({ expect }) => {
    const { namespace, run } = await withNothingInstalled();
    const ownerReferences = [await standInOwner(namespace, "EtlRun.example.com", "etl")];
    await createPod(namespace, "part", podSpec(container("exit 5")), { ownerReferences });
    const jobTemplate = { spec: { template: { spec: podSpec(container("true")) } } };
    const spec = { schedule: "0 0 29 2 *", jobTemplate };
    const { metadata } = await client.create(CRON_JOBS, { metadata: { namespace, name: "export" }, spec });
    expect(await run("wait", "cronjob/export")).toMatchObject({ code: 2, stderr: expect.stringContaining("--next") });
    const owner = { apiVersion: "batch/v1", kind: "CronJob", name: "export", uid: metadata.uid, controller: true };
    await jobOf(namespace, "by-hand", "exit 4", {}, { ownerReferences: [owner] });

    const { stdout, code } = await run("wait", "cronjob/export", "etlrun/etl", "part", "-o", "json");
    expect(JSON.parse(stdout).items.map(({ exitCode, diagnosis }) => `${diagnosis.subject.kind} ${exitCode}`)).toEqual([
      "Job 4",
      "EtlRun 5",
      "Pod 5",
    ]);
    expect(code).toBe(4);
  });

  it("needs only the rights to read Jobs and pods", async ({ expect }) => {
    const namespace = await freshNamespace();
    const verbs = ["get", "list", "watch"];
    const rules = [{ apiGroups: ["", "batch"], resources: ["pods", "pods/log", "jobs"], verbs }];
    const limited = await serviceAccountKubeconfig({ namespace, rules });
    await jobOf(namespace, "load", FAILS);
    const chunks = [];
    const result = await waitFor("job/load", { kubeconfig: limited, namespace, onLog: (bytes) => chunks.push(bytes) });
    expect(result).toMatchObject({ exitCode: 7, diagnosis: { error: { text: "KeyError: 'customer_id'" } } });
    expect(Buffer.concat(chunks).toString()).toContain("try load-");
    const signal = AbortSignal.timeout(500);
    await expect(waitFor("job/load", { kubeconfig, namespace, next: true, signal })).rejects.toThrow("timeout");
  });

  it("refuses in one line what it cannot wait for", async ({ expect }) => {
    const { namespace, run } = await withNothingInstalled();
    await createPod(namespace, "server", podSpec(container(IDLE), { restartPolicy: "Always" }));
    await Promise.all(["a", "b"].map((name) => jobOf(namespace, name, "true", { suspend: true })));
    for (const [args, message] of [
      [["wait", "job/none"], /no job "none"/],
      [["wait", "a", "none"], /no task or pod "none"/],
      [["wait", "deploy/web"], /never finishes/],
      [["wait", "server"], /never finishes/],
      [["wait", "a", "--next"], /name its kind/],
      [["wait", "a", "b", "--logs"], /name one/],
      [["wait", "job/a", "--cancel-on-interrupt"], /for one task/],
      [["wait", "-l", "no=match"], /has the labels/],
      [["wait", "-l", ""], /selector is empty/],
      [["cancel", "-l", " "], /selector is empty/],
      [["cancel", "a", "-l", "a=b"], /either it or names/],
      [["list", "--phase", "Done"], /choose from Pending/],
    ]) {
      const { stdout, stderr, code } = await run(...args);
      expect(stderr).toMatch(message);
      expect({ stdout, code, lines: stderr.split("\n").length - 1 }).toEqual({ stdout: "", code: 2, lines: 1 });
    }
  });
});

it.concurrent("gives the result of a Job that has gone from its post-mortem", async ({ expect }) => {
  const namespace = await freshNamespace();
  await startController({ namespaces: [namespace] });
  await supervise(namespace);
  const job = await jobOf(namespace, "load", FAILS, {}, { labels: { app: "etl" } });
  expect((await taskwarden(["wait", "jobs", "-l", "app=etl", "-n", namespace])).code).toBe(7);
  await postMortemOf(namespace, (await client.list(PODS, { namespace }))[0].metadata.name);
  await client.delete(JOBS, job, { propagationPolicy: "Background" });
  await eventually(async () => (await client.list(PODS, { namespace })).length === 0);
  expect(await taskwarden(["wait", "job/load", "--logs", "-n", namespace])).toMatchObject({
    code: 7,
    stdout: expect.stringContaining("try load-"),
    stderr: expect.stringMatching(/^Job load has gone.*Job load failed \(NonZeroExit\)/s),
  });
});

describe.concurrent("several tasks", () => {
  async function sweep(scripts) {
    const namespace = await freshNamespace();
    await startController({ namespaces: [namespace] });
    const tasks = [];
    for (const [name, script] of Object.entries(scripts)) {
      const labels = { sweep: name === "other" ? "1" : "2" };
      tasks.push(await submitTask(namespace, { ...taskRunning(name, script), metadata: { name, labels } }));
    }
    return { namespace, tasks, run: (...args) => taskwarden([...args, "-n", namespace]) };
  }

  it("are waited for, cancelled and watched by name, label and phase", async ({ expect }) => {
    const { namespace, tasks, run } = await sweep({ bad: "exit 3", good: "true", idle: IDLE, other: IDLE });
    const [, , idle, other] = tasks;
    await jobOf(namespace, "job", "true", {}, { labels: { sweep: "2" } });
    expect(await run("wait", "good", "bad")).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/1 of 2 did not succeed\.\n$/),
    });
    await Promise.all([idle.reaches("Running"), other.reaches("Running")]);
    expect((await run("list", "--phase", "failed,Succeeded", "-o", "name")).stdout).toMatch(/^\S+\/bad\n\S+\/good\n$/);

    const watching = spawnTaskwarden(["list", "-w", "--phase", "Running", "-n", namespace]);
    await onceStarted(() => watching.stdout.includes("other"));
    const waiting = run("wait", "-l", "sweep=2", "-o", "json");
    expect(await run("cancel", "-l", "sweep=2")).toMatchObject({ code: 0, stderr: "Task idle is being cancelled.\n" });
    const { items } = JSON.parse((await waiting).stdout);
    expect(items.map(({ diagnosis, exitCode }) => `${diagnosis.subject.name} ${exitCode}`)).toEqual([
      "bad 3",
      "good 0",
      "idle 130",
      "job 0",
    ]);
    await eventually(() => /^idle +Cancelled/m.test(watching.stdout));
    await client.delete(TASKS, await client.get(TASKS, other));
    await eventually(() => /^other +Deleted/m.test(watching.stdout));
    expect(watching.stdout).toMatch(/^NAME +PHASE.*\nidle +Running.*\nother +Running/);
    expect(watching.stdout).not.toMatch(/good|bad|\nNAME/);
  });

  it("are the same to the library", async ({ expect }) => {
    const { namespace } = await sweep({ idle: IDLE, other: "true" });
    const options = { kubeconfig, namespace };
    await expect(cancelTasks(["idle", "typo"], options)).rejects.toThrow(InputError);
    for await (const { items } of watchTasks({ ...options, phase: "Running", selector: "sweep=2" })) {
      if (items.length === 0) continue;
      expect(items).toMatchObject([{ metadata: { name: "idle" }, spec: { cancel: false } }]);
      break;
    }
    expect(await cancelTasks({ selector: "sweep=2" }, options)).toMatchObject([{ spec: { cancel: true } }]);
    expect(await waitForAll(["other", "idle"], options)).toMatchObject([
      { succeeded: true, task: { status: { phase: "Succeeded" } } },
      { exitCode: 130 },
    ]);
    const cancelled = await (await createClient(options)).list({ phase: "Cancelled" });
    expect(cancelled).toMatchObject([{ metadata: { name: "idle" } }]);
  });
});
