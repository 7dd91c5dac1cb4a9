import { controllerOf, type Pod } from "../../api/kubernetes.ts";
import { isControlledBy, labelOf, type Owner } from "./owner.ts";

/** A static pod's controller is its Node. */
const GROUPS = { StatefulSet: "apps", ReplicaSet: "apps", DaemonSet: "apps", ReplicationController: "", Node: "" };

/** A Deployment's ReplicaSets are named after it, followed by the hash that their pods carry. */
function deploymentOf(pod: Pod): string | undefined {
  const [name = "", suffix] = [controllerOf(pod)?.name, `-${labelOf(pod, "pod-template-hash")}`];
  return name.endsWith(suffix) ? `deployment/${name.slice(0, -suffix.length)}` : undefined;
}

export const keptAlive: Owner[] = Object.entries(GROUPS).map(([kind, group]) => ({
  name: kind,
  owns: (pod) => isControlledBy(pod, kind, group),
  controllers: [[kind, group]],
  workloadOf: kind === "ReplicaSet" ? deploymentOf : undefined,
  keepsAlive: true,
}));
