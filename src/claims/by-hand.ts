/** What a person can do to a claim, from the command line or the library. Neither needs anything installed. */

import { setTimeout as sleep } from "node:timers/promises";
import { InputError, TaskwardenError } from "../api/errors.ts";
import { isObjectName } from "../api/name-patterns.ts";
import { API_VERSION } from "../api/names.ts";
import { POLICIES } from "../api/policy.ts";
import { MINUTE, SECOND } from "../api/time.ts";
import { clusterClock } from "../controller/clock.ts";
import { EventRecorder } from "../controller/event-recorder.ts";
import type { KubeClient } from "../kube/client.ts";
import { ignore } from "../kube/errors.ts";
import type { Api } from "./api.ts";
import type { RestoreRequest } from "./decide-restore.ts";
import type { VolumeEntry } from "./inventory.ts";
import { areCrdsInstalled } from "./read-inventory.ts";
import { type ReclaimOptions, reclaimByHand } from "./reclaim-by-hand.ts";
import { restoreClaim } from "./restore.ts";

export const DEFAULT_TIMEOUT = 2 * MINUTE;

/** Returns the volume that has its data. */
export async function reclaim(client: KubeClient, name: string, timeout: number): Promise<VolumeEntry> {
  checkNames(name);
  return reclaimByHand(await apiOf(client), { namespace: client.namespace, name }, stepsOn(client, timeout));
}

/** Returns the name of its volume. */
export function restore(
  client: KubeClient,
  request: Omit<RestoreRequest, "namespace">,
  timeout: number,
): Promise<string> {
  checkNames(request.name, request.as ?? request.name, request.volume ?? request.name);
  return restoreClaim(client, { ...request, namespace: client.namespace }, stepsOn(client, timeout));
}

function checkNames(...names: string[]): void {
  for (const name of names.filter((one) => !isObjectName(one))) {
    throw new InputError(`"${name}" is not a name; use lower-case letters, digits, dots and dashes`);
  }
}

/** A kind that is not installed wants no claim. Nor does a policy, which here says only when the volume is purged. */
async function apiOf(client: KubeClient): Promise<Api> {
  const isInstalled = await areCrdsInstalled(client);
  return {
    find: client.find.bind(client),
    create: client.create.bind(client),
    patch: client.patch.bind(client),
    delete: client.delete.bind(client),
    async list(resource, options) {
      if (resource.apiVersion !== API_VERSION) return client.list(resource, options);
      const isExcused = resource.kind === POLICIES.kind ? ignore(403, 404) : ignore(404);
      return (isInstalled && (await client.list(resource, options).catch(isExcused))) || [];
    },
  };
}

function stepsOn(client: KubeClient, timeout: number): ReclaimOptions {
  const events = new EventRecorder(client, clusterClock(client), () => {});
  const deadline = performance.now() + timeout;
  let pause = 50;
  return {
    now: () => client.now(),
    async waitFor(what) {
      if (performance.now() >= deadline) {
        throw new TaskwardenError(`gave up waiting for ${what}; the data is safe, so run this again to go on`);
      }
      pause = Math.min(pause * 2, SECOND);
      await sleep(pause);
    },
    report: (subject, notice) => events.record(subject, notice),
  };
}
