/** The most pods that Kubernetes allows, listed twice. */
import type { Pod } from "../../src/api/kubernetes.ts";
import { IGNORE_ANNOTATION } from "../../src/api/names.ts";
import { eventually } from "../../test/support/eventually.ts";
import type { Figures, Settings } from "../figures.ts";
import { peakResidentMiB } from "../gauges.ts";
import { onLargeCluster, PATIENCE, variedPod } from "../large-cluster.ts";

/** While the watch was down, one pod in 20 opted out, and one in `replaced` made way for another. */
function podAfterOutage(index: number, pods: number, replaced: number): Pod {
  const pod = variedPod(index % replaced === 0 ? pods + index : index);
  if (index % 20 !== 1) return pod;
  const annotations = { ...pod.metadata?.annotations, [IGNORE_ANNOTATION]: "true" };
  return { ...pod, metadata: { ...pod.metadata, annotations, resourceVersion: String(2 * pods + index) } };
}

/** Each pod that was replaced is a failure, and gets a post-mortem. */
export function relist(replaced: number): (figures: Figures, settings: Settings) => Promise<void> {
  return async (figures, { rounds, scale }) => {
    const pods = 20 * Math.ceil((150_000 * scale) / 20);
    const title = `Controller's peak memory, ${pods} pods that all differ`;
    for (let round = 0; round < rounds; round++) {
      let hasExpired = false;
      const podAt = (index: number): Pod => (hasExpired ? podAfterOutage(index, pods, replaced) : variedPod(index));
      await onLargeCluster({ pods, podAt }, async ({ server, controller, hasCounted, askForStatuses }) => {
        await hasCounted(pods);
        figures.add(`${title}: from a cold start`, "MiB", peakResidentMiB(controller));
        hasExpired = true;
        server.expire("pods");
        await eventually(() => server.isWatched("pods"), PATIENCE);
        askForStatuses();
        await hasCounted(pods - pods / 20);
        figures.add(`${title}: through a relist that replaces 1 in ${replaced}`, "MiB", peakResidentMiB(controller));
      });
    }
  };
}
