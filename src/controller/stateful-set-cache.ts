import { LAST_APPLIED, type StatefulSet } from "../api/kubernetes.ts";
import { STATEFUL_SETS } from "../api/resources.ts";
import type { Informer } from "../kube/informer.ts";
import type { ControllerContext } from "./context.ts";

/** Use it as `context.shared(statefulSetCache)`. Of the pod template, only the metadata and the claims are kept. */
export function statefulSetCache(context: Pick<ControllerContext, "watch">): Informer<StatefulSet> {
  return context.watch(STATEFUL_SETS, { optional: true, trim: trimStatefulSet });
}

function trimStatefulSet(set: StatefulSet): StatefulSet {
  const { metadata, spec } = set;
  delete metadata?.annotations?.[LAST_APPLIED];
  if (spec) {
    const volumes = spec.template.spec?.volumes?.filter((volume) => volume.persistentVolumeClaim);
    spec.template = { metadata: spec.template.metadata, spec: { containers: [], volumes } };
  }
  return set;
}
