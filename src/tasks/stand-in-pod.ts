import * as z from "zod";
import type { Pod } from "../api/kubernetes.ts";
import type { TaskAttempt, WardenTask } from "../api/task.ts";
import { trimPod } from "../pods/trim.ts";
import { buildPod } from "./build-pod.ts";
import { closedAttempts } from "./status.ts";

const words = z.array(z.string());
const pairs = z.array(z.object({ name: z.string(), value: z.string().optional() }));
const httpGet = z.object({ path: z.string(), httpHeaders: pairs }).partial();
const handler = z.object({ exec: z.object({ command: words }), httpGet }).partial();
const probes = { livenessProbe: handler, readinessProbe: handler, startupProbe: handler };
const lifecycle = z.object({ postStart: handler, preStop: handler }).partial();
const containers = z.array(z.object({ command: words, args: words, env: pairs, lifecycle, ...probes }).partial());

/** The parts of a pod's spec in which secrets are looked for. The task's CRD does not check their types. */
const redactable = z.object({ initContainers: containers, containers, volumes: z.array(z.object({})) }).partial();

/** What a post-mortem describes when the attempt's pod was refused, or has vanished. */
export function standInPod(task: WardenTask, index: number, attempt: TaskAttempt): Pod {
  const { metadata, spec } = buildPod(task, closedAttempts(task).slice(0, index));
  const uid = attempt.podUID ?? `${task.metadata?.uid}-${index + 1}`;
  const creationTimestamp = attempt.createdAt ?? task.metadata?.creationTimestamp;
  const pod: Pod = { apiVersion: "v1", kind: "Pod", metadata: { ...metadata, uid, creationTimestamp }, spec };
  // With a mistake such as a map for `env`, its secrets cannot be found. So its commands and variables are left out.
  return redactable.safeParse(spec).success ? pod : trimPod(pod);
}
