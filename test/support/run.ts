/** For tests of the commands that run and follow tasks. */
import { QUOTAS } from "../../src/api/resources.ts";
import { apply, busyboxImage, client, eventually } from "./index.ts";

/** The end of a `run` command line. The script stops at once when asked to, which a container's shell would not. */
export function script(text: string): string[] {
  return ["--image", busyboxImage, "--", "sh", "-c", `trap 'exit 0' TERM; ${text}`];
}

/** Part of a script: runs until the pod is stopped. */
export const IDLE = "while :; do sleep 1; done";

/** As `eventually`, for what takes a busy node to start a pod and report it. */
export function onceStarted(check: () => boolean): Promise<true> {
  return eventually(check, { timeout: 200_000 });
}

/** Fills the namespace's quota with a pod that never starts, and returns the way to lift it. */
export async function fillQuota(namespace: string): Promise<() => Promise<boolean>> {
  const spec = { schedulingGates: [{ name: "test" }], containers: [{ name: "main", image: busyboxImage }] };
  await apply({ apiVersion: "v1", kind: "Pod", metadata: { name: "filler" }, spec }, { namespace });
  const metadata = { name: "quota", namespace };
  const quota = await client.create(QUOTAS, { metadata, spec: { hard: { pods: "1" } } });
  await eventually(async () => (await client.get(QUOTAS, metadata)).status?.used?.pods === "1");
  return () => client.delete(QUOTAS, quota);
}
