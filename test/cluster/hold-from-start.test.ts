import { it } from "vitest";
import { HOLD_FINALIZER } from "../../src/api/names.ts";
import { recordedLogOf } from "../../src/api/postmortem.ts";
import { PODS } from "../../src/api/resources.ts";
import { client, eventually, faultProxy, freshNamespace, kubectl, startController } from "../support/index.ts";
import { sumOfMetric } from "../support/metrics.ts";
import {
  CRASH,
  container,
  createPod,
  eventsAbout,
  IDLE,
  podInPhase,
  podSpec,
  postMortemOf,
  supervise,
} from "../support/supervision.ts";

const GATE = "until [ -e /go ]; do sleep 1; done";

async function heldAndRunning(namespace, name, script) {
  await createPod(namespace, name, podSpec(container(script)));
  await podInPhase(namespace, name, "Running");
  await eventually(async () => (await finalizersOf(namespace, name))?.includes(HOLD_FINALIZER) === true);
}

const finalizersOf = async (namespace, name) => (await client.get(PODS, { namespace, name })).metadata.finalizers;
const open = (namespace, name) => kubectl(["exec", "-n", namespace, name, "--", "touch", "/go"]);
const goes = (namespace, name) => eventually(async () => !(await client.find(PODS, { namespace, name })));

it.concurrent("lets go of a pod that succeeds, or that is deleted while it runs", async ({ expect }) => {
  const namespace = await freshNamespace();
  await startController({ namespaces: [namespace] });
  await supervise(namespace, { holdFrom: "Start", holdFailed: "1h" });
  await Promise.all([heldAndRunning(namespace, "good", GATE), heldAndRunning(namespace, "deleted", IDLE)]);
  await open(namespace, "good");
  await client.delete(PODS, await client.get(PODS, { namespace, name: "deleted" }));
  await podInPhase(namespace, "good", "Succeeded");
  await eventually(async () => expect(await finalizersOf(namespace, "good")).toBeUndefined());
  await goes(namespace, "deleted");
  expect(await eventsAbout(namespace, "good")).toEqual([]);
});

it.concurrent("saves the log of a pod that fails and is deleted while no controller runs", async ({ expect }) => {
  const namespace = await freshNamespace();
  const first = await startController({ namespaces: [namespace] });
  await supervise(namespace, { holdFrom: "Start" });
  await heldAndRunning(namespace, "load", `${GATE}; ${CRASH}`);
  await first.stop();
  await open(namespace, "load");
  await client.delete(PODS, await podInPhase(namespace, "load", "Failed"));
  await startController({ namespaces: [namespace] });
  expect(recordedLogOf(await postMortemOf(namespace, "load")).text).toContain("ImportError: load");
  await goes(namespace, "load");
});

it.concurrent("lets go of a deleted pod once, although the news that it has gone is late", async ({ expect }) => {
  const namespace = await freshNamespace();
  const proxy = await faultProxy();
  const controller = await startController({ namespaces: [namespace], kubeconfig: proxy.kubeconfig });
  await supervise(namespace, { holdFrom: "Start", holdFailed: "1h" });
  await heldAndRunning(namespace, "load", `${GATE}; ${CRASH}`);
  await open(namespace, "load");
  await postMortemOf(namespace, "load");
  await client.delete(PODS, await podInPhase(namespace, "load", "Failed"));

  proxy.editWatches((line) => line.replace('"type":"DELETED"', '"type":"BOOKMARK"'));
  await supervise(namespace, { holdFrom: "Start" });
  await goes(namespace, "load");
  // An edit of the policy has every cached pod looked at again, and the new pod's turn comes after that.
  await supervise(namespace, { holdFrom: "Start", holdFailed: "1s" });
  await heldAndRunning(namespace, "later", IDLE);

  const writes = proxy.requests.filter(({ isWrite, path }) => isWrite && /\/pods\/load\b/.test(path));
  expect(writes).toHaveLength(2);
  expect(await sumOfMetric(controller, /^taskwarden_policy_actions_total.*"ReleasePod"/)).toBe(1);
});
