/** What the dashboard says about each kind of trouble. */

import { chmodSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { it } from "vitest";
import { EXECUTABLE, spawnCommand } from "../../sandbox/drive/command.ts";
import { HISTORIES } from "../../src/api/history.ts";
import { WORKLOAD_LABEL } from "../../src/api/names.ts";
import { POST_MORTEMS } from "../../src/api/postmortem.ts";
import { PODS, TASKS } from "../../src/api/resources.ts";
import { open, startUi } from "../support/dashboard.ts";
import { createDatabase } from "../support/database.ts";
import { failsWith } from "../support/failing-programs.ts";
import {
  apply,
  client,
  eventually,
  fakeNode,
  faultProxy,
  freshNamespace,
  kubeconfig,
  rest,
  startController,
  temporaryFolder,
} from "../support/index.ts";
import { recordOf } from "../support/postmortems.ts";
import {
  container,
  createJob,
  createPod,
  IDLE,
  MISSING_IMAGE,
  podInPhase,
  podSpec,
  supervise,
} from "../support/supervision.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

const PATIENCE = { timeout: 300_000 };

/** A namespace with a controller, and its dashboard. */
async function supervised(options?) {
  const namespace = await freshNamespace();
  const [{ url }] = await Promise.all([
    startUi(["-n", namespace], options),
    startController({ namespaces: [namespace] }),
  ]);
  return { namespace, url, pageOf: (kind, name) => `/subjects/${namespace}/${kind}/${name}` };
}

/** Runs a copied line as a shell would that knows nothing of the cluster. */
function paste(line) {
  const bin = temporaryFolder();
  writeFileSync(join(bin, "taskwarden"), `#!/bin/sh\nexec "${process.execPath}" "${EXECUTABLE}" "$@"\n`);
  chmodSync(join(bin, "taskwarden"), 0o755);
  return spawnCommand("sh", ["-c", line], {
    env: { PATH: bin + delimiter + process.env.PATH, KUBECONFIG: "/dev/null" },
  }).result;
}

async function commandsIn(place) {
  const buttons = await place.getByRole("button", { name: /^Copy: / }).all();
  return Promise.all(buttons.map(async (button) => (await button.getAttribute("aria-label")).slice("Copy: ".length)));
}

it.concurrent("says whether a failure is new and what changed, on the overview and its workload's page", async ({
  expect,
}) => {
  const { namespace, url } = await supervised();
  const run = async (name, bucket) => {
    const script = `[ $BUCKET = eu-1 ] && exit 0; ${failsWith("KeyError: 'customer_id'")}`;
    const task = taskRunning(name, script, { container: { env: [{ name: "BUCKET", value: bucket }] } });
    await (
      await submitTask(namespace, { ...task, metadata: { name, labels: { [WORKLOAD_LABEL]: "load" } } })
    ).finished();
    const isStored = ({ spec }) => spec.runs.some((line) => line.run.endsWith(name));
    await eventually(async () => (await client.list(HISTORIES, { namespace })).some(isStored), PATIENCE);
  };
  await run("load-mon", "eu-1");
  await run("load-tue", "eu-2");
  const { page, faults, region, link, sees } = await open(url);
  const cause = region("NonZeroExit");
  await cause.getByRole("heading", { name: "KeyError: 'customer_id'" }).waitFor();
  await sees(/^New$/, cause);
  await sees("eu-1 → eu-2", cause);
  await sees("1 cause is new");
  await sees("Needs you", region("Summary").getByRole("figure"));

  await run("load-wed", "eu-2");
  await sees("2 problems, 1 cause. That cause needs you.");
  await sees("Repeating", cause);
  await client.delete(TASKS, await client.get(TASKS, { namespace, name: "load-mon" }));
  await link("Workloads").click();
  await sees("1 workload. 1 in trouble.");
  await sees("2 failures in a row", region("Workloads"));
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");

  await sees("1 succeeded and 2 failed");
  const strip = await region("Recent runs")
    .getByRole("link")
    .evaluateAll((links) => links.map((one) => one.className));
  expect(strip).toEqual(["fine", "act", "act"]);
  await region("Recent runs").getByRole("img", { name: "Durations of the last 3 runs" }).waitFor();
  expect(await region("Errors").getByRole("row").last().innerText()).toMatch(/^2\s+KeyError: 'customer_id'/);
  await sees("eu-1 → eu-2", region("Last success"));
  expect((await paste((await commandsIn(page))[0])).stdout).toContain("load-wed");
  await link("load-mon", region("Last success")).click();
  await sees("It succeeded, and has been deleted.");
  await page.goBack();
  await link("load-tue", region("Runs")).click();
  await sees("KeyError: 'customer_id'", region("Log"));
  await sees(/^New$/, region("Cause"));
  expect(faults).toEqual([]);
});

it.concurrent("makes a workload's page of the pods that remain, with nothing installed", async ({ expect }) => {
  const [namespace, proxy] = await Promise.all([freshNamespace(), faultProxy()]);
  proxy.inject(404, { when: /taskwarden\.dev/ });
  for (const [day, BUCKET, phase] of [
    ["mon", "eu-1", "Succeeded"],
    ["tue", "eu-2", "Failed"],
  ]) {
    const script = `[ $BUCKET = eu-1 ] && exit 0; sleep 1; ${failsWith("KeyError: 'id'")}`;
    const labels = { kubernetes_executor: "True", dag_id: "Orders", task_id: "load", run_id: day };
    await createPod(
      namespace,
      `load-${day}`,
      podSpec(container(script, { name: "base", env: [{ name: "BUCKET", value: BUCKET }] })),
      { labels },
    );
    await podInPhase(namespace, `load-${day}`, phase);
  }
  const { page, faults, region, link, sees } = await open(
    (await startUi(["-n", namespace, "--kubeconfig", proxy.kubeconfig])).url,
  );
  await sees(/^New$/, region("NonZeroExit"));
  await link("airflow/Orders/load").click();
  await sees("eu-1 → eu-2", region("Last success"));
  await sees("KeyError: 'id'", region("Errors"));
  await sees("The WorkloadHistory CRD is not installed");
  await link("Orders/load/tue", region("Runs")).click();
  await sees("KeyError: 'id'", region("Log"));
  expect(await page.locator("h1").innerText()).toBe("load-tue");
  expect(faults).toEqual([]);
});

it.concurrent("shows schedules that are blocked or missed, with nothing installed", async ({ expect }) => {
  const [blocked, missed] = await Promise.all([freshNamespace(), freshNamespace()]);
  const cronJob = (namespace, name) => ({
    ...{ apiVersion: "batch/v1", kind: "CronJob", metadata: { namespace, name } },
    spec: {
      schedule: "@every 5s",
      concurrencyPolicy: "Forbid",
      jobTemplate: { spec: { template: { spec: podSpec(container(IDLE)) } } },
    },
  });
  const hard = { "count/jobs.batch": "0" };
  await apply({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { namespace: missed, name: "none" },
    spec: { hard },
  });
  await apply([cronJob(blocked, "sweep"), cronJob(missed, "export")]);
  const { page, faults, region, link, sees, visit } = await open((await startUi([])).url, `/?namespace=${missed}`);
  await sees("export", region("ScheduleMissed"));
  await sees("1 schedule in trouble");

  await visit(`/?namespace=${blocked}`);
  await link(/^sweep-\d+$/, region("ScheduleBlocked")).click();
  await sees(`Job in ${blocked}`);
  await link("cronjob/sweep").click();
  await sees("ScheduleBlocked", region("Now"));
  expect(await page.title()).toContain("cronjob/sweep");
  expect(faults).toEqual([]);
});

it.concurrent("labels an earlier attempt's log, and gives each attempt's wait and memory", async ({ expect }) => {
  const { namespace, url, pageOf } = await supervised();
  // The runtime can miss the kill of a container that lives only for a moment.
  const script = "echo FATAL unless it fits; sleep 2; rows=$(head -c 40000000 /dev/zero | tr '\\0' x)";
  const task = await submitTask(
    namespace,
    taskRunning("index", script, {
      container: { resources: { limits: { memory: "24Mi" } }, envFrom: [{ secretRef: { name: "late" } }] },
      retry: { onFailure: 1, backoff: "3s", growMemory: { factor: 10, max: "200Mi" } },
      keep: { succeededPod: "0s", failedPod: "0s" },
      failAfter: [{ reason: "MissingConfig", after: "never" }],
    }),
  );
  const { page, faults, region, sees } = await open(url, pageOf("WardenTask", "index"));
  await sees(/MissingConfig, \S+: .*late/, region("Timeline"));
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "late" } });
  expect(await task.finished(PATIENCE.timeout)).toMatchObject({ phase: "Succeeded" });

  await sees("Attempt 2 succeeded, and its log went with its pod.", region("Log"));
  await sees("Attempt 1: main", region("Log"));
  await sees("This is the log of attempt 1, which failed (OOMKilled). The run then succeeded.", region("Log"));
  await sees("FATAL unless it fits", region("Log"));
  const lanes = page.locator(".lane");
  await sees(/secret "late" not found/, lanes.first());
  await sees("memory limit 24Mi", lanes.first());
  await sees("It paused before the next attempt.", lanes.last());
  await sees("memory limit 200Mi", lanes.last());
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await sees("was an earlier attempt: its run then succeeded");
  expect(faults).toEqual([]);
});

it.concurrent("tells how it ended: a timeout that exits 0, and a pod that never started", async ({ expect }) => {
  const { namespace, url, pageOf } = await supervised();
  const tasks = await Promise.all([
    submitTask(
      namespace,
      taskRunning("slow", "trap 'exit 0' TERM; sleep 10000 & wait", {
        timeout: "3s",
        pod: { terminationGracePeriodSeconds: 30 },
      }),
    ),
    submitTask(namespace, taskRunning("typo", "true", { container: { image: MISSING_IMAGE } })),
  ]);
  await Promise.all(tasks.map((task) => task.finished(PATIENCE.timeout)));
  const { page, region, sees, visit } = await open(url, pageOf("WardenTask", "slow"));
  await sees("DeadlineExceeded", region("Timeline"));
  expect(await page.locator(".ending").getAttribute("class")).toBe("key ending act");

  const record = await recordOf(namespace, "typo");
  for (const path of [pageOf("WardenTask", "typo"), pageOf("PostMortem", record.metadata.name)]) {
    await visit(path);
    await sees("It was never seen to start, so it has no log.");
    expect(await page.locator("main").innerText()).not.toMatch(/log is gone|exit code|taskwarden (debug|logs)/i);
  }
});

it.concurrent("offers commands that work, or none", async ({ expect }) => {
  const other = join(temporaryFolder(), "other config");
  writeFileSync(other, "{}");
  const { namespace, url, pageOf } = await supervised({ env: { KUBECONFIG: [other, kubeconfig].join(delimiter) } });
  const initContainers = [container("echo the schema is missing; exit 1", { name: "setup" })];
  await createPod(namespace, "load", podSpec(container("echo the namesake; exit 1")));
  const tasks = await Promise.all([
    submitTask(namespace, taskRunning("load", "echo the task; exit 1", { keep: { failedPod: "0s" } })),
    submitTask(namespace, taskRunning("init", "true", { pod: { initContainers } })),
  ]);
  await Promise.all([...tasks.map((task) => task.finished()), podInPhase(namespace, "load", "Failed")]);
  const record = await recordOf(namespace, (await tasks[0].status()).attempts[0].podName);
  await eventually(async () => (await tasks[0].pods()).length === 0);

  const { page, region, sees, visit } = await open(url);
  for (const [path, words] of [
    [pageOf("Pod", "load"), "the namesake"],
    [pageOf("WardenTask", "load"), "the task"],
    [pageOf("PostMortem", record.metadata.name), "the task"],
    [pageOf("WardenTask", "init"), "the schema is missing"],
  ]) {
    await visit(path);
    await sees(words, region("Log"));
    const lines = await commandsIn(page);
    const read = await paste(lines.find((line) => /taskwarden (logs|postmortem show) /.test(line)));
    expect(read, path).toMatchObject({ code: 0, stdout: expect.stringContaining(words) });
    const copy = await paste(`${lines.find((line) => line.includes("taskwarden debug "))} --dry-run`);
    expect(copy.code, copy.stderr).toBe(0);
    expect(copy.stderr + copy.stdout, path).toContain(words);
  }

  await client.delete(POST_MORTEMS, record);
  await visit(pageOf("WardenTask", "load"));
  await sees("It has no log left");
  expect(await commandsIn(page)).toEqual([expect.stringContaining("taskwarden rerun load ")]);
});

it.concurrent("shows a policy's findings at once, wrong kills first, with links and in plain words", async ({
  expect,
}) => {
  const { namespace, url } = await supervised();
  const needing = (name) => podSpec(container("true", { envFrom: [{ secretRef: { name } }] }));
  await createJob(namespace, "doomed", needing("never"));
  await supervise(namespace, { pendingTimeout: "2s" }, "Observe");
  const { page, faults, region, link, sees } = await open(url, "/policies");
  await sees("It still waits", region("Backtest"));
  await sees("These counts are from", region("policy"));

  await createJob(namespace, "patient", needing("late"));
  await link(/^patient-/, region("Backtest")).waitFor();
  const hasWaited = ({ spec }) => spec.waits.some(({ pod }) => pod.startsWith("patient-"));
  await eventually(async () => (await client.list(HISTORIES, { namespace })).some(hasWaited), PATIENCE);
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "late" } });
  await sees("1 pod would have been failed wrongly", region("Backtest"));
  const rows = await region("Backtest").locator("tbody tr").allInnerTexts();
  expect(rows).toEqual([expect.stringMatching(/^patient-.*Wrong kill/s), expect.stringMatching(/^doomed-/)]);
  await sees(/^pendingTimeout: /, region("Backtest"));

  await sees("Would have failed a pod that could not start", region("policy"));
  await link(new RegExp(`^${namespace}/doomed-`), region("policy")).click();
  await sees("never", region("Cause"));
  await page.goBack();
  await link(/^patient-/, region("Backtest")).click();
  await sees("Succeeded", region("Cause"));
  expect(faults).toEqual([]);
});

it.concurrent("warns when the network drops silently, and fills in what it could not read", async ({ expect }) => {
  const [namespace, proxy] = await Promise.all([freshNamespace(), faultProxy()]);
  const noLogs = proxy.inject("reset", { when: /\/log\?/ });
  await createPod(namespace, "named", podSpec(container(failsWith("KeyError: 'id'"))));
  await createPod(namespace, "terse", podSpec(container("echo uploaded part 3; exit 1")));
  await Promise.all(["named", "terse"].map((name) => podInPhase(namespace, name, "Failed")));
  const { ui, url } = await startUi(["-n", namespace, "--kubeconfig", proxy.kubeconfig]);
  const { page, sees } = await open(url);
  await sees("2 problems, 1 cause.");
  await eventually(() => noLogs.hits >= 4);

  await sees(/^Live$/);
  const silence = proxy.inject("hang");
  proxy.silenceWatches();
  const before = proxy.requests.length;
  await sees("Trying to reach the cluster again");
  // It did not wait for the watches' own deadline, after which they would have been opened again.
  expect(proxy.requests.slice(before).filter(({ isWatch }) => isWatch)).toEqual([]);
  await createPod(namespace, "held", podSpec(container("true"), { schedulingGates: [{ name: "example.com/hold" }] }));
  silence.remove();
  noLogs.remove();
  await sees("3 problems, 3 causes.");
  await sees("KeyError: 'id'");
  await sees("uploaded part 3");
  await page.getByRole("alert").waitFor({ state: "detached" });

  // To the page, this is a tunnel that has dropped.
  ui.child.kill("SIGSTOP");
  await sees("taskwarden ui does not answer");
  ui.child.kill("SIGCONT");
  await sees(/^Live$/);
});

it.concurrent("gives each of two volumes of one claim its own restore command", async ({ expect }) => {
  const db = await createDatabase(2);
  const { namespace } = db;
  await db.policy({ after: "1s", undoWindow: "1h" });
  const [{ url }] = await Promise.all([startUi(["-n", namespace]), startController({ namespaces: [namespace] })]);
  await db.scale(1);
  await eventually(async () => (await db.recordOf(1))?.deletedAt !== undefined, PATIENCE);
  await db.scale(2);
  await eventually(async () => (await db.recordOf(1))?.held !== undefined, PATIENCE);
  const second = await db.readByPod(1);
  const contents = new Map([
    [(await db.volume(1)).metadata.name, db.data[1]],
    [(await db.claim(1)).spec.volumeName, second],
  ]);
  await db.scale(1);
  await eventually(async () => (await db.inventory()).volumes.length === 2 && !(await db.claim(1)), PATIENCE);

  const { page, region, link, sees } = await open(url, "/claims");
  await sees("Held", region("Volumes without a claim"));
  const lines = await Promise.all(
    [...contents.keys()].map(
      async (volume) => (await commandsIn(page.getByRole("row", { name: `volume ${volume}` })))[0],
    ),
  );
  for (const [at, data] of [...contents.values()].entries()) {
    const { code, stdout, stderr } = await paste(lines[at]);
    expect(code, stderr).toBe(0);
    expect(await db.readByClaim(/\/(\S+) restored/.exec(stdout)[1])).toBe(data);
  }
  await link("db-0", region("Claims")).click();
  await sees(`Pod in ${namespace}`);
});

it.concurrent("shows an eviction and a lost node", async ({ expect }) => {
  const { namespace, url } = await supervised();
  const node = await fakeNode({ reports: ["Running"] });
  const drained = await submitTask(
    namespace,
    taskRunning("drained", `echo part 3 of 12; trap 'exit 143' TERM; sleep 10000 & wait`, { evictable: true }),
  );
  const stranded = await submitTask(namespace, taskRunning("stranded", "true", { pod: node.placement }));
  await Promise.all([drained, stranded].map((task) => task.reaches("Running")));
  const { page, faults, region, link, sees } = await open(url);
  await sees("Nothing is stuck");

  const { name } = (await drained.pods())[0].metadata;
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name } };
  await rest.send("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction);
  await node.markLost();
  await sees("stranded", region("NodeLost"));
  await eventually(async () => !(await client.find(PODS, { namespace, name })), PATIENCE);
  await sees("Disrupted", region("Evicted"));
  await sees("2 problems, 2 causes.");

  await link(/^drained/).click();
  await sees("Evicted", region("Timeline"));
  await page.goBack();
  await link(/^stranded/).click();
  await sees(node.name, region("Cause"));
  await node.resumeHeartbeat();
  await node.report((await stranded.pods())[0], "Succeeded");
  await sees("Succeeded", region("Cause"));
  expect(faults).toEqual([]);
});
