import { nameOf } from "../api/kubernetes.ts";
import { PODS } from "../api/resources.ts";
import { readFreshSurroundings } from "../controller/fresh-surroundings.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import type { KubeClient } from "../kube/client.ts";
import { LOOK_AGAIN_AFTER, type Ruling, ruleOnWait, type Wait } from "../runs/give-up.ts";
import type { Snapshot } from "./snapshot.ts";

/**
 * Rules on a wait for a command that only watches, reading the pod afresh if it looks due. `known` is whatever else the
 * command has read.
 */
export async function ruleAfresh(client: KubeClient, wait: Wait, known?: Snapshot): Promise<Ruling> {
  const cached = ruleOnWait(wait, client.now());
  if (cached.type !== "confirm") return cached;
  const fresh = await readFreshSurroundings(client, wait.pod);
  const pod = await client.find(PODS, nameOf(wait.pod));
  const now = client.now();
  if (!pod || pod.metadata?.uid !== wait.pod.metadata?.uid) return { type: "leave", until: now + LOOK_AGAIN_AFTER };
  const diagnosis = diagnose({ ...known, ...fresh, pod, previous: wait.diagnosis }, now);
  return ruleOnWait({ ...wait, pod, diagnosis, fresh }, now);
}
