import { QUOTAS } from "../src/api/resources.ts";
import type { Cue, Stage } from "./scene.ts";

/** Limits the scene's namespace to this many pods, and returns once the limit is in force. */
export async function limitPods(stage: Stage, name: string, pods: number, cue?: Cue): Promise<void> {
  const { kubectl, until, client, namespace } = stage;
  await kubectl(["create", "quota", name, `--hard=pods=${pods}`], cue);
  await until("the quota to be in force", async () =>
    Boolean((await client.get(QUOTAS, { namespace, name })).status?.used),
  );
}
