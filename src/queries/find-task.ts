import { PODS, TASKS } from "../api/resources.ts";
import type { WardenTask } from "../api/task.ts";
import type { KubeClient } from "../kube/client.ts";
import { hasCode } from "../kube/errors.ts";
import { plainPodName, taskOfPlainPod } from "../tasks/plain-record.ts";

interface FindOptions {
  signal?: AbortSignal | undefined;
  /** Takes "you may not look" for "there is none". */
  ignoreForbidden?: boolean;
}

/** The stored task of that name, or else the plain pod's. */
export async function findTask(
  client: KubeClient,
  name: string,
  options: FindOptions = {},
): Promise<WardenTask | undefined> {
  const { signal, ignoreForbidden } = options;
  const { namespace } = client;
  const stored = await client.find(TASKS, { namespace, name }, { signal }).catch(keepForbidden);
  if (stored && !(stored instanceof Error)) return stored;
  const pod = await client.find(PODS, { namespace, name: plainPodName(name) }, { signal }).catch(keepForbidden);
  if (!(pod instanceof Error)) return pod && taskOfPlainPod(pod, client.now());
  if (stored && !ignoreForbidden) throw stored;
  return undefined;
}

export function keepForbidden(error: unknown): Error {
  if (hasCode(error, 403)) return error;
  throw error;
}
