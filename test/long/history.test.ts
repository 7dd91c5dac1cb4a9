import { it } from "vitest";
import { HISTORIES } from "../../src/api/history.ts";
import { API_VERSION, WORKLOAD_LABEL } from "../../src/api/names.ts";
import { JOBS, PODS } from "../../src/api/resources.ts";
import { historyNameFor } from "../../src/history/stored.ts";
import { failsWith } from "../support/failing-programs.ts";
import {
  apply,
  client,
  eventually,
  freshNamespace,
  kubectl,
  serviceAccountKubeconfig,
  startController,
  taskwarden,
} from "../support/index.ts";
import { recordOf } from "../support/postmortems.ts";
import { container, createJob, createPod, eventLike, podInPhase, podSpec, supervise } from "../support/supervision.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

const ERROR = "FileNotFoundError: no bucket eu-2";
const SCRIPT = `[ $BUCKET = eu-1 ] && exit 0; ${failsWith("FileNotFoundError: no bucket $BUCKET")}`;

async function json(namespace, ...args) {
  const { stdout, stderr } = await taskwarden([...args, "-n", namespace, "-o", "json"]);
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Runs the CronJob `export` once, with these variables, to its end. */
async function runExport(namespace, number, bucket) {
  const env = Object.entries({ BUCKET: bucket, RUN_ID: `run-${number}`, DB_PASSWORD: `planted-${number}` }).map(
    ([name, value]) => ({ name, value }),
  );
  const jobTemplate = { spec: { backoffLimit: 0, template: { spec: podSpec(container(SCRIPT, { env })) } } };
  const spec = { schedule: "0 0 29 2 *", successfulJobsHistoryLimit: 9, failedJobsHistoryLimit: 9, jobTemplate };
  await apply({ apiVersion: "batch/v1", kind: "CronJob", metadata: { namespace, name: "export" }, spec });
  const name = `export-${number}`;
  await kubectl(["create", "job", name, "--from=cronjob/export", "-n", namespace]);
  const isOver = ({ type }) => type === "Complete" || type === "Failed";
  await eventually(async () => (await client.get(JOBS, { namespace, name })).status?.conditions?.some(isOver) === true);
}

const storedRuns = async (namespace) => (await client.list(HISTORIES, { namespace })).flatMap(({ spec }) => spec.runs);

it.concurrent("counts a CronJob's runs and names its one change, after a restart and with every Job gone", {
  timeout: 480_000,
}, async ({ expect }) => {
  const namespace = await freshNamespace();
  const first = await startController({ namespaces: [namespace] });
  await supervise(namespace, {}, "Observe");
  for (const number of [1, 2, 3]) await runExport(namespace, number, "eu-1");
  await eventually(async () => (await storedRuns(namespace)).length > 0);
  await first.kill("SIGKILL");
  await startController({ namespaces: [namespace] });
  for (const number of [4, 5]) await runExport(namespace, number, "eu-2");
  const changes = [{ what: "env BUCKET", from: "eu-1", to: "eu-2" }];
  const expected = {
    workload: "cronjob/export",
    succeeded: 3,
    failed: 2,
    pattern: "Repeating",
    failedInARow: 2,
    changes,
  };
  expect((await recordOf(namespace, "export-4")).spec.diagnosis.history).toMatchObject({
    pattern: "New",
    summary: "The first failure in 4 runs.",
    changes,
  });
  expect((await recordOf(namespace, "export-5")).spec.diagnosis.history).toMatchObject(expected);
  await eventually(async () => (await storedRuns(namespace)).length === 5);
  await kubectl(["delete", "jobs", "--all", "--cascade=foreground", "-n", namespace]);

  const [report] = (await json(namespace, "history")).items;
  expect(report).toMatchObject({ ...expected, namespace, notCompared: ["env DB_PASSWORD"] });
  expect(report.runs.map(({ error }) => error?.text)).toEqual([undefined, undefined, undefined, ERROR, ERROR]);
  const [explained] = (await json(namespace, "explain", "cj/export")).items;
  expect(explained).toMatchObject({
    reason: "NonZeroExit",
    error: { text: ERROR },
    history: { ...expected, lastSuccess: report.runs[2].finishedAt },
  });
  expect((await taskwarden(["history", "-n", namespace])).stdout).toMatch(/cronjob\/export +\.\.\.XX +2\/5 \(40%\)/);
  for (const name of [["cj/export"], ["cronjob", "export"], ["export"], ["job/export-2"]]) {
    expect((await taskwarden(["history", ...name, "-n", namespace])).stdout).toMatch(
      /Changed +env BUCKET: eu-1 -> eu-2\n/,
    );
  }
  expect(JSON.stringify(await client.list(HISTORIES, { namespace }))).not.toContain("planted");
});

it.concurrent("answers from the Jobs and pods that remain, with no controller", async ({ expect }) => {
  const namespace = await freshNamespace();
  for (const [number, bucket] of ["eu-1", "eu-1", "eu-2"].entries()) await runExport(namespace, number, bucket);
  const expected = { succeeded: 2, failed: 1, pattern: "New", changes: [{ what: "env BUCKET" }] };
  expect((await json(namespace, "history", "export")).items).toMatchObject([
    { ...expected, runs: [{}, {}, { error: { text: ERROR } }] },
  ]);
  expect((await json(namespace, "explain", "job/export-2")).items).toMatchObject([{ history: expected }]);
  expect(await taskwarden(["history", "import", "-n", namespace])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no run of "import"'),
  });
});

it.concurrent("keeps tasks of one workload together, and one-off runs in one history", async ({ expect }) => {
  const namespace = await freshNamespace();
  const template = {
    metadata: { labels: { app: "web" } },
    spec: podSpec(container("true"), { restartPolicy: "Always" }),
  };
  await apply({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace, name: "web" },
    spec: { replicas: 0, selector: { matchLabels: { app: "web" } }, template },
  });
  const controller = await startController({ namespaces: [namespace] });
  await supervise(namespace);
  await createJob(namespace, "shards", podSpec(container("true")), { completions: 2 });
  const retried = taskRunning("retried", "case $HOSTNAME in *-1) exit 1;; esac", {
    retry: { onFailure: 1, backoff: "0s" },
  });
  const task = await submitTask(namespace, retried);
  for (const command of ["true", "false"])
    await taskwarden(["run", "--from", "deploy/web", "-n", namespace, "--", command]);
  await task.finished();
  await eventually(
    async () => (await client.get(JOBS, { namespace, name: "shards" })).status.completionTime !== undefined,
  );
  await eventually(async () => (await storedRuns(namespace)).length === 4);
  await controller.stop();

  const byWorkload = Object.fromEntries(
    (await client.list(HISTORIES, { namespace })).map(({ spec }) => [spec.workload, spec]),
  );
  expect(Object.keys(byWorkload).sort()).toEqual(["(none)", "task/web"]);
  expect(byWorkload["(none)"].days.map(({ failed }) => failed)).not.toContain(1);
  expect((await json(namespace, "history", "wt/retried")).items).toMatchObject([
    { succeeded: 1, failed: 0, runs: [{ attempts: 2 }] },
  ]);
  expect((await json(namespace, "history", "task/web")).items).toMatchObject([
    { succeeded: 1, failed: 1, changes: [{ what: "command", from: "true", to: "false" }] },
  ]);
});

it.concurrent("begins a damaged history afresh, and leaves a later release's alone", async ({ expect }) => {
  const namespace = await freshNamespace();
  const planted = {
    damaged: { format: 1, workload: "task/damaged", runs: [{ id: 7 }] },
    later: { format: 2, workload: "task/later" },
  };
  for (const spec of Object.values(planted))
    await client.create(HISTORIES, { metadata: { namespace, name: historyNameFor(spec.workload) }, spec });
  const { stderr } = await taskwarden(["history", "-n", namespace]);
  expect(stderr.replaceAll("\n", " ")).toMatch(/is damaged.*was written by a later release/);

  const controller = await startController({ namespaces: [namespace] });
  for (const name of ["later", "damaged"]) {
    const task = { ...taskRunning(name, "true"), metadata: { name, labels: { [WORKLOAD_LABEL]: name } } };
    expect(await (await submitTask(namespace, task)).finished()).toMatchObject({ phase: "Succeeded" });
  }
  await eventLike(namespace, historyNameFor("task/damaged"), /HistoryReset/);
  await controller.stop();
  const [damaged, later] = await client.list(HISTORIES, { namespace });
  expect([damaged.spec.runs, later.spec]).toEqual([[expect.objectContaining({ result: "Succeeded" })], planted.later]);
});

it.concurrent("shows a Secret that came late as a wrong kill, which the suggested lines remove", async ({ expect }) => {
  const namespace = await freshNamespace();
  await startController({ namespaces: [namespace] });
  await supervise(namespace, { selector: { matchLabels: { team: "data" } } }, "Observe");
  const needing = (name) => podSpec(container("true", { envFrom: [{ secretRef: { name } }] }));
  const labels = { team: "data" };
  await createPod(namespace, "late", needing("late"), { labels });
  await createPod(namespace, "never", needing("never"), { labels });
  await createPod(namespace, "unwatched", podSpec(container("true")));
  for (const name of ["late", "never"]) await eventLike(namespace, name, /In mode Enforce.*would fail the pod/);
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "late" } });
  await podInPhase(namespace, "late", "Succeeded");
  await eventually(async () => (await storedRuns(namespace)).length === 1);
  await client.delete(PODS, await client.get(PODS, { namespace, name: "late" }));

  const result = await json(namespace, "backtest");
  expect(result).toMatchObject({
    wouldFail: 2,
    startedAnyway: 1,
    suggestions: [{ reason: "MissingConfig" }],
    unrecorded: [],
  });
  expect(result.items).toMatchObject([
    { pod: "late", outcome: "Started", runResult: "Succeeded" },
    { pod: "never", outcome: "Waiting" },
  ]);
  expect(result.hoursSaved).toBeGreaterThan(0);
  expect((await taskwarden(["backtest", "-n", namespace])).stdout).toMatch(
    /1 of\s+them\s+started\s+anyway[\s\S]*STARTED after[\s\S]*- \{ reason: MissingConfig, after: \d+m \}[\s\S]*The records cover/,
  );

  const draft = {
    apiVersion: API_VERSION,
    kind: "WardenPolicy",
    metadata: { name: "draft" },
    spec: { pods: { failAfter: result.suggestions } },
  };
  const amended = await taskwarden(["backtest", "-f", "-", "-n", namespace, "-o", "json"], {
    stdin: JSON.stringify(draft),
  });
  expect(JSON.parse(amended.stdout)).toMatchObject({
    startedAnyway: 0,
    suggestions: [],
    unrecorded: [`${namespace}/pod/unwatched`],
  });
});

it.concurrent("runs tasks and records failures where histories cannot be kept, and says what is off", async ({
  expect,
}) => {
  const namespace = await freshNamespace();
  const ours = ["wardentasks", "wardentasks/status", "wardentasks/finalizers", "postmortems"];
  const rules = [
    { apiGroups: ["", "coordination.k8s.io"], resources: ["*"], verbs: ["*"] },
    { apiGroups: ["taskwarden.dev"], resources: ours, verbs: ["*"] },
  ];
  const controller = await startController({
    namespaces: [namespace],
    kubeconfig: await serviceAccountKubeconfig({ namespace, rules }),
  });
  await submitTask(namespace, {
    ...taskRunning("load", "exit 1"),
    metadata: { name: "load", labels: { [WORKLOAD_LABEL]: "load" } },
  });
  expect((await recordOf(namespace, "load")).spec.diagnosis).not.toHaveProperty("history");
  expect(controller.logs).toContain("history and backtest are off");
});
