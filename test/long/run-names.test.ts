/** Every command names a run in the same ways, before and after it has gone. */

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, it } from "vitest";
import { CRON_JOBS, JOBS, PODS, TASKS } from "../../src/api/resources.ts";
import { apply, client, eventually, freshNamespace, startController, taskwarden } from "../support/index.ts";
import { listenLocally } from "../support/local-server.ts";
import { metricOf } from "../support/metrics.ts";
import { recordOf, recordsIn } from "../support/postmortems.ts";
import {
  container,
  createJob,
  createPod,
  failedJob,
  podInPhase,
  podSpec,
  podsOfJob,
  sharedController,
  standInOwner,
  supervise,
} from "../support/supervision.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

const inside =
  (namespace) =>
  (...args) =>
    taskwarden(["-n", namespace, ...args]);

/** A script that fails only the first time that it runs in this namespace. */
function flaky(namespace) {
  const volumes = [{ name: "state", hostPath: { path: `/tmp/hostpath_pv/${namespace}`, type: "DirectoryOrCreate" } }];
  const script = "[ -e /state/ran ] && rm /state/ran && echo fine && exit 0; touch /state/ran; echo FATAL; exit 1";
  return { volumes, main: container(script, { volumeMounts: [{ name: "state", mountPath: "/state" }] }) };
}

async function deleteWithPods(resource, namespace, name) {
  await client.delete(resource, await client.get(resource, { namespace, name }), { propagationPolicy: "Background" });
  await eventually(async () => (await client.list(PODS, { namespace })).length === 0);
}

describe.concurrent("a run", () => {
  const nextNamespace = sharedController(7);

  it("of a CronJob is found by each form of name, also once its Job has gone", async ({ expect }) => {
    const namespace = nextNamespace();
    const here = inside(namespace);
    await supervise(namespace);
    const spec = podSpec(container('echo "no bucket in $HOSTNAME"; exit 3'));
    const jobTemplate = { spec: { template: { spec } } };
    const cronJob = await apply({
      apiVersion: CRON_JOBS.apiVersion,
      kind: "CronJob",
      metadata: { namespace, name: "export" },
      spec: { schedule: "0 0 29 2 *", jobTemplate },
    });
    const ownerReferences = [
      { apiVersion: "batch/v1", kind: "CronJob", name: "export", uid: cronJob.metadata.uid, controller: true },
    ];
    await createJob(namespace, "by-hand", spec, { backoffLimit: 1 }, { ownerReferences });
    await failedJob(namespace, "by-hand", 200_000);
    const pods = (await podsOfJob(namespace, "by-hand")).sort((a, b) =>
      a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp),
    );
    const [first, last] = pods.map(({ metadata }) => metadata.name);
    await Promise.all([first, last].map((name) => recordOf(namespace, name)));

    expect((await here("explain", "-o", "wide")).stdout.match(/^\S+\/\S+/gm)).toEqual(["job/by-hand"]);
    async function isFoundEverywhere() {
      for (const name of [["job/by-hand"], ["job", "by-hand"], ["cj/export"], ["by-hand"]]) {
        const { stdout, stderr } = await here("logs", ...name);
        expect([stdout, stderr.replace(/\s+/g, " ")]).toEqual([
          `no bucket in ${last}\n`,
          expect.stringContaining(
            `container main of pod ${last}, which is to blame (NonZeroExit). It is attempt 2 of `,
          ),
        ]);
      }
      const earlier = await here("logs", "job/by-hand", "--attempt", "1");
      expect([earlier.stdout, earlier.stderr.replace(/\s+/g, " ")]).toEqual([
        `no bucket in ${first}\n`,
        expect.stringContaining("an earlier attempt"),
      ]);
      expect((await here("debug", "cj", "export", "--dry-run")).stderr).toContain(`of pod ${last}`);
      expect(JSON.parse((await here("postmortem", "show", "cj/export", "-o", "json")).stdout).spec).toMatchObject({
        pod: { name: last },
        workload: "cronjob/export",
      });
      expect(await here("explain", "job/by-hand", "--exit-code")).toMatchObject({
        code: 1,
        stdout: expect.stringContaining("NonZeroExit"),
      });
    }
    await isFoundEverywhere();
    await deleteWithPods(JOBS, namespace, "by-hand");
    await isFoundEverywhere();
    expect((await here("explain")).stdout).toMatch(/job\/by-hand \(.*2 attempts, deleted\)/);
    expect(await here("logs", "job/other")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('found no job "other"'),
    });
    expect((await here("logs", "job/by-hand")).stderr.replace(/\s+/g, " ")).toContain("of the 2 that have a pod or a");

    await createJob(namespace, "by-hand", spec, { suspend: true }, { ownerReferences });
    await eventually(async () => (await client.get(JOBS, { namespace, name: "by-hand" })).status.conditions);
    for (const name of ["cj/export", "job/by-hand"]) {
      expect(await here("logs", name)).toMatchObject({
        stdout: "",
        stderr: expect.stringContaining("has not started"),
      });
      for (const command of [
        ["postmortem", "show"],
        ["debug", "--dry-run"],
      ]) {
        expect((await here(...command, name)).stderr.replace(/\s+/g, " ")).toContain("belongs to an earlier run");
      }
    }
  });

  it.for(["Job", "task"])(
    "of a %s that succeeded on its retry is no problem, also once it has gone",
    async (kind, { expect }) => {
      const namespace = nextNamespace();
      const here = inside(namespace);
      const { volumes, main } = flaky(namespace);
      await supervise(namespace);
      if (kind === "Job") await createJob(namespace, "load", podSpec(main, { volumes }));
      else
        await submitTask(
          namespace,
          taskRunning("load", "", { container: main, pod: { volumes }, retry: { onFailure: 1, backoff: "1s" } }),
        );
      await eventually(async () => (await recordsIn(namespace))[0]?.spec.runResult === "Succeeded", {
        timeout: 200_000,
      });
      expect(await here("explain", "--exit-code")).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("Nothing is wrong"),
      });
      expect((await here("logs", `${kind}/load`)).stdout).toBe("fine\n");

      await deleteWithPods(kind === "Job" ? JOBS : TASKS, namespace, "load");
      expect((await here("explain", "--exit-code")).code).toBe(0);
      const { stdout, stderr } = await here("logs", `${kind}/load`);
      expect([stdout, stderr.replace(/\s+/g, " ")]).toEqual([
        "FATAL\n",
        expect.stringContaining("earlier attempt: its run then succeeded"),
      ]);
      expect((await here("postmortem", "show", `${kind}/load`)).stderr).toContain("its run then succeeded");
    },
  );

  it("shows the log of Tekton's failed step, and says which that is", async ({ expect }) => {
    const namespace = nextNamespace();
    const steps = [
      container("echo cloned", { name: "step-clone" }),
      container("echo tests failed; exit 3", { name: "step-test" }),
    ];
    await createPod(namespace, "build-pod", podSpec(steps), {
      labels: { "tekton.dev/taskRun": "build" },
      annotations: { "tekton.dev/ready": "READY" },
      ownerReferences: [await standInOwner(namespace, "TaskRun.tekton.dev", "build")],
    });
    await podInPhase(namespace, "build-pod", "Failed");
    for (const name of ["taskrun/build", "build-pod"]) {
      expect(await inside(namespace)("logs", name)).toMatchObject({
        code: 0,
        stdout: "tests failed\n",
        stderr: expect.stringContaining("step-test"),
      });
    }
    expect((await inside(namespace)("logs", "taskrun/build", "-c", "step-clone")).stdout).toBe("cloned\n");
  });

  it("shows the log of a task's init container that crashed, from its pod and then from its record", async ({
    expect,
  }) => {
    const namespace = nextNamespace();
    const here = inside(namespace);
    const pod = { initContainers: [container("echo no schema; exit 9", { name: "prepare" })] };
    const task = await submitTask(namespace, taskRunning("load", "true", { pod }));
    const [{ podName }] = (await task.finished()).attempts;
    await recordOf(namespace, "load");
    const log = { code: 0, stdout: "no schema\n", stderr: expect.stringContaining("container prepare") };
    expect(await here("logs", "load")).toMatchObject(log);
    expect(await here("logs", "task", "load", "-f")).toMatchObject(log);
    const neverStarted = { stdout: "", stderr: expect.stringContaining("never started") };
    expect(await here("logs", "load", "-c", "main")).toMatchObject({ ...neverStarted, code: 0 });
    for (const name of [["task", "load"], [`pod/${podName}`]]) expect((await here("wait", ...name)).code).toBe(9);
    await deleteWithPods(PODS, namespace, podName);
    expect(await here("logs", "load", "-c", "main")).toMatchObject({ ...neverStarted, code: 2 });
    expect(await here("logs", "load")).toMatchObject(log);
  });

  it("keeps the cause for which its pod was given up, once its Job has deleted that pod", async ({ expect }) => {
    const namespace = nextNamespace();
    await supervise(namespace);
    const initContainers = [container("", { name: "prepare", command: ["/nope"] })];
    await createJob(namespace, "typo", podSpec(container("true"), { initContainers, restartPolicy: "OnFailure" }));
    await failedJob(namespace, "typo");
    await recordOf(namespace, "typo");
    for (const { metadata } of await podsOfJob(namespace, "typo")) await client.delete(PODS, { metadata });
    await eventually(async () => (await podsOfJob(namespace, "typo")).length === 0);
    for (const subject of [[], ["job/typo"]]) {
      const { stdout } = await inside(namespace)("explain", ...subject);
      expect(stdout).toContain("CommandNotRunnable");
      expect(stdout).not.toContain("Raise the time limit");
    }
  });

  it("says that a folded failure has no log of its own", async ({ expect }) => {
    const namespace = nextNamespace();
    await supervise(namespace);
    // A CronJob's Jobs are named by the minute, which makes these one workload.
    const names = [0, 1, 2, 3, 4].map((minute) => `sync-2947464${minute}`);
    for (const name of names) {
      await createJob(namespace, name, podSpec(container("echo down; exit 1")), {
        backoffLimit: 0,
        ttlSecondsAfterFinished: 0,
      });
      await recordOf(namespace, name);
    }
    await eventually(
      async () =>
        (await recordsIn(namespace)).length === 4 && !(await client.find(JOBS, { namespace, name: names[1] })),
    );
    await eventually(async () => (await podsOfJob(namespace, names[1])).length === 0);
    for (const command of [["logs"], ["postmortem", "show"], ["debug", "--dry-run"]]) {
      const { stderr } = await inside(namespace)(...command, `job/${names[1]}`);
      expect(stderr.replace(/\s+/g, " ")).toContain(
        "only that line is kept. It was folded into post-mortem sync-29474640-",
      );
    }
  });
});

it("publishes failures and successes, although no post-mortem is kept", async ({ expect }) => {
  const namespace = await freshNamespace();
  const heard = [];
  const { port } = await listenLocally(
    createServer(async (request, response) => {
      heard.push(await json(request));
      response.end();
    }),
  );
  const controller = await startController({
    namespaces: [namespace],
    env: { TASKWARDEN_NOTIFY_URL: `http://127.0.0.1:${port}` },
  });
  const keep = { postMortem: "0s" };
  await supervise(namespace, { keep });
  await submitTask(namespace, taskRunning("bad", "exit 1", { keep }));
  await submitTask(namespace, taskRunning("good", "true"));
  await createPod(namespace, "bad", podSpec(container("exit 1")));
  await createPod(namespace, "good", podSpec(container("true")));

  const series = ["WardenTask", "Pod"].flatMap((owner) => [
    `taskwarden_failures_total{reason="NonZeroExit",owner="${owner}"}`,
    `taskwarden_successes_total{owner="${owner}"}`,
  ]);
  await eventually(async () =>
    expect(await Promise.all(series.map((one) => metricOf(controller, one)))).toEqual([1, 1, 1, 1]),
  );
  await eventually(() =>
    expect(heard.map(({ owner, postMortem }) => [owner, postMortem]).sort()).toEqual([
      ["Pod", null],
      ["WardenTask", null],
    ]),
  );
  expect(await recordsIn(namespace)).toEqual([]);
});
