import { nameOf, type ObjectName } from "../api/kubernetes.ts";
import type { Resource } from "../api/resources.ts";
import type { KubeClient } from "./client.ts";
import { ignore } from "./errors.ts";

export interface RemovalOptions {
  /** Undefined for every namespace. */
  namespace?: string | undefined;
  dryRun?: boolean | undefined;
}

/** Takes the chosen annotations off every object of a kind, and returns the objects that had any. */
export async function removeAnnotations(
  client: KubeClient,
  resource: Resource,
  isChosen: (key: string) => boolean,
  { namespace, dryRun }: RemovalOptions,
): Promise<ObjectName[]> {
  const changed: ObjectName[] = [];
  for (const object of await client.list(resource, { namespace, metadataOnly: true })) {
    const keys = Object.keys(object.metadata?.annotations ?? {}).filter(isChosen);
    if (keys.length === 0) continue;
    const annotations = Object.fromEntries(keys.map((key) => [key, null]));
    if (!dryRun) await client.patch(resource, nameOf(object), { metadata: { annotations } }).catch(ignore(404));
    changed.push(nameOf(object));
  }
  return changed;
}
