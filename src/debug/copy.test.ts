import { describe, expect, it } from "vitest";
import { copyOf } from "./copy.ts";
import { removalTimeOf } from "./expiry.ts";

const mount = (...names) => names.map((name) => ({ name, mountPath: `/${name}` }));
const pod = {
  metadata: {
    name: "load",
    labels: { app: "etl" },
    ownerReferences: [{ kind: "Job", name: "load", controller: true }],
    finalizers: ["batch.kubernetes.io/job-tracking"],
    annotations: { "container.apparmor.security.beta.kubernetes.io/worker": "runtime/default", role: "etl" },
  },
  spec: {
    nodeName: "node",
    volumes: [
      { name: "scratch", emptyDir: {} },
      { name: "data", persistentVolumeClaim: { claimName: "data" } },
    ],
    initContainers: [
      { name: "proxy", restartPolicy: "Always" },
      { name: "fetch", volumeMounts: mount("scratch") },
      { name: "restore", volumeMounts: mount("scratch", "data") },
      { name: "migrate" },
    ],
    containers: [
      { name: "main", command: ["load"], args: ["all"], lifecycle: { postStart: {} }, volumeMounts: mount("scratch") },
      { name: "worker" },
    ],
  },
};

const copy = (options) =>
  copyOf(
    { pod, container: "main" },
    { shell: "sh", ttl: 60_000, env: {}, labels: {}, init: "auto", with: [], ...options },
  );

describe("a copy", () => {
  it("belongs to nobody, runs nothing of the original's work, and has a deadline", () => {
    const { metadata, spec } = copy().pod;
    expect(metadata).toEqual({
      generateName: "load-debug-",
      labels: { "taskwarden.dev/debug": "load" },
      annotations: { role: "etl", "kubectl.kubernetes.io/default-container": "main" },
    });
    expect([spec.nodeName, spec.activeDeadlineSeconds, spec.restartPolicy]).toEqual([undefined, 60, "Never"]);
    expect(JSON.stringify(spec.containers)).not.toMatch(/load|all|postStart|worker/);
  });

  it.each([
    [{}, ["proxy", "fetch"]],
    [{ init: "none" }, []],
    [{ init: "all" }, ["proxy", "fetch", "restore", "migrate"]],
    [{ init: "none", with: ["worker", "migrate"] }, ["migrate", "worker"]],
    [{ init: "all", container: "restore" }, ["proxy", "fetch"]],
  ])("with %j also runs %j", (options, running) => expect(copy(options).running).toEqual(running));

  it("gets a variable as it was typed, although the kubelet expands dollars", () => {
    const { env } = copy({ env: { PASSWORD: "pa$$word$(HOME)" } }).pod.spec.containers[0];
    expect(env).toEqual([{ name: "PASSWORD", value: "pa$$$word$$(HOME)" }]);
  });

  it("is removed once its time is up and it has stopped, and no other pod is", () => {
    const { metadata, spec } = copy().pod;
    const startTime = "2026-01-15T12:00:00Z";
    const timeOf = (phase, more) =>
      removalTimeOf({ metadata: { ...metadata, ...more }, spec, status: { phase, startTime } });
    expect(timeOf("Failed")).toBe(Date.parse(startTime) + 60_000);
    expect([timeOf("Running"), timeOf("Failed", { labels: {} }), timeOf("Failed", { ownerReferences: [{}] })]).toEqual(
      Array(3).fill(Infinity),
    );
  });
});
