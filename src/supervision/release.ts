/** What `taskwarden release` does to pods and StatefulSets. */

import { nameOf, type ObjectName, type Pod } from "../api/kubernetes.ts";
import { HOLD_FINALIZER, RESULT_FINALIZER } from "../api/names.ts";
import { PODS, STATEFUL_SETS } from "../api/resources.ts";
import type { KubeClient } from "../kube/client.ts";
import { removePodFinalizer } from "../kube/finalizers.ts";
import { type RemovalOptions, removeAnnotations } from "../kube/remove-annotations.ts";
import { RECREATED_ANNOTATION_PREFIX } from "./recreations.ts";

const FINALIZERS = [RESULT_FINALIZER, HOLD_FINALIZER];
const LANES = 8;

/** Takes our finalizers off every pod. One that refuses is passed to `onError`, and does not keep the others stuck. */
export async function releasePods(
  client: KubeClient,
  { namespace, dryRun }: RemovalOptions,
  onError: (pod: ObjectName, error: unknown) => void,
): Promise<ObjectName[]> {
  const pods = await client.list(PODS, { namespace, metadataOnly: true, trim: keepFinalizers });
  const waiting = pods.filter((pod) => pod.metadata?.finalizers?.length).values();
  const released: ObjectName[] = [];
  async function drain(): Promise<void> {
    for (const pod of waiting) {
      try {
        for (const finalizer of dryRun ? [] : (pod.metadata?.finalizers ?? [])) {
          await removePodFinalizer(client, pod, finalizer);
        }
        released.push(nameOf(pod));
      } catch (error) {
        onError(nameOf(pod), error);
      }
    }
  }
  await Promise.all(Array.from({ length: LANES }, drain));
  return released;
}

/** Removes the counts of recreated pods, and returns the sets that had any. */
export function removeSetMarks(client: KubeClient, options: RemovalOptions): Promise<ObjectName[]> {
  return removeAnnotations(client, STATEFUL_SETS, (key) => key.startsWith(RECREATED_ANNOTATION_PREFIX), options);
}

function keepFinalizers({ metadata = {} }: Pod): Pod {
  const { namespace, name, uid, finalizers } = metadata;
  return { metadata: { namespace, name, uid, finalizers: finalizers?.filter((each) => FINALIZERS.includes(each)) } };
}
