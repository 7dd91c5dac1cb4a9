/** How the dashboard behaves: live updates, the keyboard, search, rights and its guards. */

import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { it } from "vitest";
import { POST_MORTEMS } from "../../src/api/postmortem.ts";
import { PODS, TASKS } from "../../src/api/resources.ts";
import { open, startUi } from "../support/dashboard.ts";
import { failsWith, traceback } from "../support/failing-programs.ts";
import {
  apply,
  busyboxImage,
  cleanUp,
  client,
  eventually,
  faultProxy,
  freshNamespace,
  serviceAccountKubeconfig,
  startController,
  taskwarden,
} from "../support/index.ts";
import { container, createJob, createPod, podSpec } from "../support/supervision.ts";
import { submitTask, taskRunning } from "../support/tasks.ts";

const MARKUP = `<img src=x onerror="document.title='run'"><b id=injected>bold</b>`;
const TRACEBACK = `Traceback (most recent call last):\n  File "load.py", line 7, in <module>\nKeyError: ${MARKUP}`;
const READ = ["get", "list", "watch"];

async function ask(url, options = {}) {
  const [response] = await once(request(url, { agent: false, ...options }).end(), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

it.concurrent("shows a failure as it arrives, once, and keeps its traceback after it has gone", async ({ expect }) => {
  const namespace = await freshNamespace();
  const [{ url }] = await Promise.all([startUi(["-n", namespace]), startController({ namespaces: [namespace] })]);
  const { page, faults, region, sees } = await open(url);
  await sees("Nothing is stuck, and nothing has failed");
  expect(page.url()).toBe(`${url.origin}/`);
  let loads = 0;
  page.on("load", () => loads++);

  const container = { env: [{ name: "WORDS", value: TRACEBACK }] };
  const task = await submitTask(namespace, taskRunning("load", 'echo starting; echo "$WORDS"; exit 3', { container }));
  await task.finished();
  await eventually(async () => (await client.list(POST_MORTEMS, { namespace })).length === 1);
  await sees(`KeyError: ${MARKUP}`, region("NonZeroExit"));
  await sees("1 problem, 1 cause. It needs you.");

  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await sees('File "load.py", line 7, in <module>', region("Log"));
  await sees(`KeyError: ${MARKUP}`, region("Log"));
  await sees(`KeyError: ${MARKUP}`, region("Error"));
  await sees("NonZeroExit, exit code 3", region("Timeline"));
  // The button says so for only two seconds, which a busy machine can miss.
  const copy = page.getByRole("button", { name: /taskwarden rerun load/ });
  await eventually(async () => {
    await copy.click();
    return (await copy.innerText()) === "Copied";
  });
  expect(await page.evaluate("navigator.clipboard.readText()")).toContain(`taskwarden rerun load -n ${namespace}`);
  await page.keyboard.press("/");
  await page.keyboard.type("traceback (");
  await sees("1 of 1");
  expect(await page.locator(".log [aria-current]").innerText()).toBe("Traceback (most recent call last):");

  await client.delete(TASKS, await client.get(TASKS, task), { propagationPolicy: "Foreground" });
  await eventually(async () => (await task.pods()).length === 0 && !(await client.find(TASKS, task)));
  await page.getByRole("link", { name: "Overview" }).click();
  await sees("post-mortem", region("NonZeroExit"));
  await sees("1 problem, 1 cause.");
  await page.getByRole("link", { name: /^load/ }).click();
  await sees("This log comes from post-mortem");
  await sees(`KeyError: ${MARKUP}`, region("Log"));
  expect(await page.locator("img, #injected").count()).toBe(0);
  expect({ loads, faults }).toEqual({ loads: 0, faults: [] });

  await page.reload();
  await sees(`KeyError: ${MARKUP}`, region("Log"));
  const stranger = await open(page.url());
  await stranger.sees("This browser has no valid token");
  expect(await stranger.page.content()).not.toContain("KeyError");
});

it.concurrent("groups by the errors in logs, with nothing installed", async ({ expect }) => {
  const namespace = await freshNamespace();
  const errors = ["KeyError: 'id'", "KeyError: 'id'", "OSError: [Errno 28] No space left on device"];
  for (const [at, error] of errors.entries())
    await createPod(namespace, `load-${at}`, podSpec(container(failsWith(error))));
  const { page, faults, sees } = await open((await startUi(["-n", namespace])).url);
  await sees("3 problems, 2 causes.");
  await page.getByRole("link", { name: "NonZeroExit: DiskFull" }).click();
  await sees("1 problem, 1 cause.");
  await sees(errors[2]);
  expect(faults).toEqual([]);
});

it.concurrent("keeps the keyboard's place on a row whose cause changes", async () => {
  const namespace = await freshNamespace();
  const envFrom = [{ secretRef: { name: "late" } }];
  await createPod(namespace, "load", podSpec(container(failsWith("KeyError: 'id'"), { envFrom })));
  const { page, region, sees } = await open((await startUi(["-n", namespace])).url);
  await sees("load", region("MissingConfig"));
  await page.keyboard.press("j");
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "late" } });
  await sees("KeyError: 'id'", region("NonZeroExit"));
  await page.keyboard.press("Enter");
  await sees("KeyError: 'id'", region("Log"));
});

it.concurrent("keeps every key that is typed, and goes back one step to the same place", async ({ expect }) => {
  const namespace = await freshNamespace();
  const held = podSpec(container("true"), { schedulingGates: [{ name: "example.com/hold" }] });
  const names = ["load-orders", ...Array.from({ length: 44 }, (_, at) => `part-${at}`)];
  await Promise.all(names.map((name) => createPod(namespace, name, held, { labels: { name } })));
  const { page, faults, link, sees, visit } = await open((await startUi(["-n", namespace])).url);
  const search = () => new URL(page.url()).search;
  await sees("45 problems");

  // A slow processor is what made the box fall behind the keys.
  const processor = await page.context().newCDPSession(page);
  await processor.send("Emulation.setCPUThrottlingRate", { rate: 4 });
  await page.keyboard.press("/");
  await page.keyboard.type("load-orders", { delay: 5 });
  await processor.send("Emulation.setCPUThrottlingRate", { rate: 1 });
  await sees("1 problem, 1 cause.");
  await page.keyboard.press("Escape");
  expect([await page.getByLabel("Name", { exact: true }).inputValue(), search()]).toEqual([
    "load-orders",
    "?name=load-orders",
  ]);
  await page.keyboard.press("j");
  expect(await page.locator(":focus").innerText()).toContain("load-orders");
  await page.goBack();
  await sees("45 problems");
  expect(await page.getByLabel("Name", { exact: true }).inputValue()).toBe("");

  await link("Show all 45").click();
  const unfiltered = search();
  await page.getByLabel("Labels").fill("name=part-7");
  await page.keyboard.press("Enter");
  await sees("1 problem, 1 cause.");
  await page.goBack();
  await sees("45 problems");
  expect(search()).toBe(unfiltered);

  const row = page.locator("[data-row]").nth(40);
  await row.focus();
  const [scroll, address] = [await page.evaluate("scrollY"), await row.getAttribute("href")];
  expect(scroll).toBeGreaterThan(300);
  await page.keyboard.press("Enter");
  await sees("has not started, so it has no log yet");
  await page.goBack();
  await eventually(async () => expect(await page.evaluate("scrollY")).toBe(scroll));
  expect(await page.locator(":focus").getAttribute("href")).toBe(address);

  await visit("/?namespace=default");
  await sees("Namespace default is outside this dashboard");
  expect(faults).toEqual([]);
});

it.concurrent("finds a Job by a label that is only on it, or only in its template", async ({ expect }) => {
  const namespace = await freshNamespace();
  const template = {
    metadata: { labels: { tier: "gold" } },
    spec: podSpec(container("true"), { serviceAccountName: "absent" }),
  };
  await createJob(namespace, "sync", template.spec, { template }, { labels: { team: "data" } });
  const { page, sees, visit } = await open((await startUi(["-n", namespace])).url);
  for (const label of ["team=data", "tier=gold"]) {
    await visit(`/?${new URLSearchParams({ label })}`);
    await sees("1 problem, 1 cause.");
    expect(await page.locator("[data-row]").getAttribute("href")).toBe(`/subjects/${namespace}/Job/sync`);
  }
});

it.concurrent("opens a log at its error, and steps through a search in context", async ({ expect }) => {
  const namespace = await freshNamespace();
  const chatter = (word) => `seq 200 | sed 's/^/INFO ${word} /'`;
  const script = `${chatter("read")}; printf 'up 10%%\\rup 100%%\\n'; ${traceback("KeyError: 'id'")}; ${chatter("closed")}; exit 1`;
  await createPod(namespace, "load", podSpec(container(script)));
  const { page, faults, sees } = await open((await startUi(["-n", namespace])).url, `/subjects/${namespace}/Pod/load`);
  const log = page.getByRole("log");
  const shownText = async (selector) => {
    const [row, box] = [await log.locator(selector).boundingBox(), await log.boundingBox()];
    return row.y >= box.y && row.y + row.height <= box.y + box.height && log.locator(selector).innerText();
  };
  await eventually(async () => expect(await shownText(".error-line")).toBe("KeyError: 'id'"));
  expect(await log.innerText()).toContain("\nup 10%\nup 100%\n");

  await page.getByLabel("Search the log").fill("D 150");
  for (const [key, place, line] of [
    ["Shift", "1 of 2", "INFO read 150"],
    ["Enter", "2 of 2", "INFO closed 150"],
    ["Enter", "1 of 2", "INFO read 150"],
    ["Shift+Enter", "2 of 2", "INFO closed 150"],
  ]) {
    await page.keyboard.press(key);
    await sees(place);
    expect(await shownText("[aria-current]")).toBe(line);
  }
  expect(await log.innerText()).toContain("INFO closed 149\nINFO closed 150\nINFO closed 151");
  expect(faults).toEqual([]);
});

it.concurrent("redacts a password in a termination message", async ({ expect }) => {
  const namespace = await freshNamespace();
  const command = ["sh", "-c", "echo cannot log in with $DB_PASSWORD >/dev/termination-log; exit 1"];
  const containers = [{ name: "main", image: busyboxImage, command, env: [{ name: "DB_PASSWORD", value: "plum-91" }] }];
  await client.create(PODS, { metadata: { name: "login", namespace }, spec: { restartPolicy: "Never", containers } });
  const { url } = await startUi(["-n", namespace]);
  const { page, region, sees } = await open(url);
  await sees("cannot log in with [REDACTED]", region("NonZeroExit"));
  expect(await page.content()).not.toContain("plum-91");
  await page.getByRole("link", { name: /^login/ }).click();
  await sees("cannot log in with [REDACTED]", region("Cause"));
  expect(await page.content()).not.toContain("plum-91");
});

it.concurrent("makes do with the right to read one namespace's pods", async ({ expect }) => {
  const namespace = await freshNamespace();
  const script = 'printf %s "$0" > /dev/termination-log; exit 1';
  const containers = [{ name: "main", image: busyboxImage, command: ["sh", "-c", script, MARKUP] }];
  const metadata = { name: "bare", namespace, labels: { team: "data" } };
  await client.create(PODS, { metadata, spec: { restartPolicy: "Never", containers } });
  const rules = [{ apiGroups: [""], resources: ["pods"], verbs: READ }];
  const kubeconfig = await serviceAccountKubeconfig({ namespace, rules });
  const { ui, url } = await startUi(["--kubeconfig", kubeconfig]);
  expect(ui.stderr).toContain(`only ${namespace} is shown`);

  const { page, faults, region, link, sees, visit } = await open(url);
  await sees(MARKUP, region("NonZeroExit"));
  await sees(/cannot be listed.*events/);
  expect(await page.locator("main > :not([role=alert])").first().innerText()).toContain(
    "Tasks and Jobs cannot be read",
  );
  await page.getByLabel("Labels").fill("team=web");
  await page.keyboard.press("Enter");
  await sees("Nothing matches these filters");
  expect(page.url()).toBe(`${url.origin}/?label=team%3Dweb`);
  await page.getByLabel("Labels").fill("team in (");
  await page.keyboard.press("Enter");
  await sees("That filter cannot be used");
  await page.getByRole("link", { name: "Clear" }).click();
  await page.getByRole("link", { name: /^bare/ }).click();
  await sees("You may not read this log.");
  await sees("<img src=x", region("Cause"));
  expect(await page.locator("img, #injected").count()).toBe(0);
  await page.getByRole("link", { name: "Claims" }).click();
  await sees("You may not see this");
  await page.getByRole("link", { name: "Policies" }).click();
  await sees("You may not list wardenpolicies");
  await link("Workloads").click();
  await sees("You may not read workloadhistories");
  for (const path of ["/?namespace=kube-system", "/subjects/kube-system/Pod/x", "/workloads/kube-system/cronjob%2Fx"]) {
    await visit(path);
    await sees("Namespace kube-system is outside your rights");
  }
  await client.delete(PODS, await client.get(PODS, metadata));
  await link("Overview").click();
  await sees("No problem shows in what you may read");
  expect(faults).toEqual([]);

  const refused = await taskwarden(["ui", "-A", "--kubeconfig", kubeconfig]);
  expect(refused).toMatchObject({ stdout: "", stderr: expect.stringContaining("403 Forbidden") });
  expect(refused.code).not.toBe(0);
});

it.concurrent("works without the CRDs, and says when it has lost the cluster or its server", async ({ expect }) => {
  const [namespace, proxy] = await Promise.all([freshNamespace(), faultProxy()]);
  proxy.inject(404, { when: /taskwarden\.dev/ });
  const { ui, url } = await startUi(["-n", namespace, "--kubeconfig", proxy.kubeconfig]);
  const { page, region, sees } = await open(url);
  await sees("Nothing is stuck");

  proxy.down();
  await sees("Trying to reach the cluster again");
  const spec = { schedulingGates: [{ name: "example.com/hold" }], containers: [{ name: "main", image: busyboxImage }] };
  await client.create(PODS, { metadata: { name: "held", namespace }, spec });
  proxy.up();
  await sees("held", region("SchedulingGated"));
  await page.getByRole("alert").waitFor({ state: "detached" });

  await page.getByRole("link", { name: "Claims" }).click();
  await sees("There are no volume claims");
  await page.getByRole("link", { name: "Policies" }).click();
  await sees("Policies are not installed");
  expect((await ui.kill("SIGINT")).code).toBe(0);
  await sees("taskwarden ui does not answer");
});

it.concurrent("shows claims' verdicts, and what a policy would have done", async ({ expect }) => {
  const namespace = await freshNamespace();
  const [{ url }] = await Promise.all([startUi(["-n", namespace]), startController({ namespaces: [namespace] })]);
  await apply(
    `
apiVersion: taskwarden.dev/v1alpha1
kind: WardenPolicy
metadata: { name: watchful }
spec: { mode: Observe, pods: { owners: [Job], pendingTimeout: 1s } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: nowhere }
spec:
  template:
    spec: { restartPolicy: Never, nodeSelector: { pool: none }, containers: [{ name: main, image: "${busyboxImage}" }] }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: spare }
spec: { storageClassName: "", accessModes: [ReadWriteOnce], resources: { requests: { storage: 7Ti } } }
`,
    { namespace },
  );
  const { page, faults, region, sees } = await open(new URL(`/claims${url.search}`, url));
  await sees("Unused", page.getByRole("row", { name: /spare/ }));
  await page.getByRole("link", { name: "Policies" }).click();
  await sees(/Would have (failed a pod that could not start|ended a Job early)/, region("watchful"));
  await page.getByRole("button", { name: "Switch theme" }).click();
  await eventually(async () => (await page.evaluate("document.documentElement.style.colorScheme")) === "dark");
  expect(faults).toEqual([]);
});

it.concurrent("refuses a request without the token, for another host, or to write", async ({ expect }) => {
  const namespace = await freshNamespace();
  const { url } = await startUi(["-n", namespace]);
  expect(url.hostname).toBe("127.0.0.1");
  const authorization = `Bearer ${url.searchParams.get("token")}`;
  for (const path of ["/", "/api/status", "/api/overview", "/api/claims", "/api/log", "/api/workloads", "/claims"]) {
    const address = new URL(path, url);
    expect((await ask(address)).status, path).toBe(401);
    expect((await ask(address, { headers: { authorization: `${authorization}x` } })).status, path).toBe(401);
    expect((await ask(address, { headers: { authorization, host: `example.com:${url.port}` } })).status).toBe(403);
    expect((await ask(address, { headers: { authorization }, method: "POST" })).status, path).toBe(405);
  }
  const { status, headers } = await ask(url);
  expect(status).toBe(200);
  expect(headers["referrer-policy"]).toBe("no-referrer");
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+'; /);
  expect(headers["set-cookie"]).toBeUndefined();
  expect((await ask(new URL(`/api/subjects/${namespace}/Pod/absent${url.search}`, url))).status).toBe(404);
});

it.concurrent("names the remedy for a port that is taken or impossible", async ({ expect }) => {
  const taken = createServer().listen(0, "127.0.0.1");
  cleanUp(() => taken.close());
  await once(taken, "listening");
  const namespace = await freshNamespace();
  for (const [port, remedy] of [
    [taken.address().port, "choose another --port"],
    [70000, "write a port from 0 to 65535"],
  ]) {
    const result = await taskwarden(["ui", "-n", namespace, "--port", `${port}`]);
    expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(remedy) });
  }
});
