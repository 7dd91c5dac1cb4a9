/** Floods of Events: those that the controller reads, and those that it writes. */
import { match, strictEqual } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import type { Event, KubeObject, Pod } from "../../src/api/kubernetes.ts";
import { formatTime, MINUTE, SECOND } from "../../src/api/time.ts";
import { eventually } from "../../test/support/eventually.ts";
import { sumOfMetric } from "../../test/support/metrics.ts";
import type { Figures, Settings } from "../figures.ts";
import { cpuTimeOf } from "../gauges.ts";
import { onLargeCluster, PATIENCE, variedPod } from "../large-cluster.ts";

const EVENTS_A_SECOND = 20;
/** Node.js compacts its heap about ten seconds after start-up, whether or not any Event comes. */
const SETTLING = 20 * SECOND;

function pendingPod(index: number, since: string, status: Pod["status"]): Pod {
  const { metadata, ...rest } = variedPod(index);
  return { ...rest, metadata: { ...metadata, creationTimestamp: since }, status: { phase: "Pending", ...status } };
}

function warningAbout(
  { metadata: { namespace, name, uid } = {} }: Pod,
  at: number,
  reason: string,
  message: string,
): Event {
  const time = formatTime(Date.now());
  return {
    metadata: { namespace, name: `${name}.${at}`, uid: `${uid}-${at}`, resourceVersion: "1" },
    involvedObject: { apiVersion: "v1", kind: "Pod", namespace, name, uid },
    ...{ type: "Warning", reason, message, count: 1, firstTimestamp: time, lastTimestamp: time },
    source: { component: "kubelet" },
  };
}

/** A network plugin that names a new sandbox in each failure, so that no two of its Events merge. */
export async function noisyPod(figures: Figures, { rounds, scale }: Settings): Promise<void> {
  const [listed, more] = [Math.ceil(1500 * scale), Math.ceil(400 * scale)];
  const since = formatTime(Date.now() - MINUTE);
  const state = { waiting: { reason: "ContainerCreating" } };
  const pod = pendingPod(0, since, {
    startTime: since,
    conditions: [{ type: "PodScheduled", status: "True", lastTransitionTime: since }],
    containerStatuses: [{ name: "base", image: "", imageID: "", ready: false, restartCount: 0, state }],
  });
  const failure = (at: number): Event => {
    const cause = `failed to setup network for sandbox "${String(at).padStart(64, "0")}": no IP addresses available`;
    return warningAbout(pod, at, "FailedCreatePodSandBox", `Failed to create pod sandbox: rpc error: ${cause}`);
  };
  for (let round = 0; round < rounds; round++) {
    const told: Event[] = [];
    const onWrite = (plural: string, event: KubeObject): unknown => plural === "events" && told.push(event as Event);
    const objects = { events: Array.from({ length: listed }, (_, at) => failure(at)) };
    await onLargeCluster({ pods: 1, podAt: () => pod, objects, onWrite }, async ({ server, controller }) => {
      await eventually(() => told.length > 0 && server.isWatched("events"));
      match(told[0]?.message ?? "", /IP address/);
      await sleep(SETTLING * scale);
      const cpuBefore = cpuTimeOf(controller);
      for (let at = listed; at < listed + more; at++) {
        server.send("events", "ADDED", failure(at));
        await sleep(SECOND / EVENTS_A_SECOND);
      }
      const cpu = cpuTimeOf(controller) - cpuBefore;
      // It must still notice an Event that says something new.
      await sleep(SECOND);
      const news = 'MountVolume.SetUp failed for volume "settings" : configmap "settings" not found';
      server.send("events", "ADDED", warningAbout(pod, listed + more, "FailedMount", news));
      await eventually(() => told.some(({ reason }) => reason === "MissingConfig"));
      figures.add(`A pod with ${listed} Events, and ${EVENTS_A_SECOND} more a second: CPU for each`, "ms", cpu / more);
    });
  }
}

export async function unschedulable(figures: Figures, { scale }: Settings): Promise<void> {
  const pods = Math.ceil(5000 * scale);
  const since = formatTime(Date.now() - MINUTE);
  const message = "0/500 nodes are available: 500 Insufficient cpu.";
  const podAt = (index: number): Pod => {
    const refusal = { type: "PodScheduled", status: "False", reason: "Unschedulable", message };
    const pod = pendingPod(index, since, { conditions: [{ ...refusal, lastTransitionTime: since }] });
    return { ...pod, spec: { containers: [], ...pod.spec, nodeName: undefined } };
  };
  const toldAt = new Map<string | undefined, number>();
  const onWrite = (plural: string, object: KubeObject): void => {
    const { reason, involvedObject } = object as Event;
    if (plural === "events" && reason === "ExceededNodeResources") toldAt.set(involvedObject.uid, performance.now());
  };
  await onLargeCluster({ pods, podAt, onWrite }, async ({ controller }) => {
    const dropped = (): Promise<number> => sumOfMetric(controller, /^taskwarden_events_dropped_total/);
    await eventually(async () => toldAt.size === pods || (await dropped()) > 0, { ...PATIENCE, interval: SECOND });
    strictEqual(await dropped(), 0);
    const times = [...toldAt.values()];
    const title = `${pods} unschedulable pods at start-up`;
    figures.add(`${title}: pods that got their Event`, "", toldAt.size);
    figures.add(`${title}: from the first Event to the last`, "s", (Math.max(...times) - Math.min(...times)) / SECOND);
    figures.add(`${title}: CPU`, "s", cpuTimeOf(controller) / SECOND);
  });
}
