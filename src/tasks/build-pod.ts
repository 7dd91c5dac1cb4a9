import { shortHash, stemOf } from "../api/hash.ts";
import { type Container, controllerOf, type Pod } from "../api/kubernetes.ts";
import {
  API_VERSION,
  LOCK_LABEL,
  MAIN_CONTAINER_ANNOTATION,
  RESULT_FINALIZER,
  TASK_LABEL,
  WORKLOAD_LABEL,
} from "../api/names.ts";
import { bytesToQuantity, parseQuantity } from "../api/quantity.ts";
import { TASKS } from "../api/resources.ts";
import { mainContainerName, TASK_DEFAULTS, type TaskAttempt, type WardenTask } from "../api/task.ts";
import { withoutLockGuard } from "./lock-guard.ts";

const MEBIBYTE = 2 ** 20;

/** The same for every controller, so that the API server itself refuses a second pod for one attempt. */
export function podNameOf({ metadata }: WardenTask, attemptIndex: number): string {
  // A task that reuses a name must not meet its predecessor's pods.
  return `${stemOf(metadata?.name ?? "", 50)}-${shortHash(metadata?.uid ?? "", 6)}-${attemptIndex + 1}`;
}

export function belongsTo(pod: Pod, task: WardenTask): boolean {
  const owner = controllerOf(pod);
  return owner !== undefined && owner.uid === task.metadata?.uid;
}

export function holdsResult(pod: Pod): boolean {
  return pod.metadata?.finalizers?.includes(RESULT_FINALIZER) ?? false;
}

/** The pod for the attempt that follows `earlier`. */
export function buildPod(task: WardenTask, earlier: readonly TaskAttempt[]): Pod {
  const { name = "", namespace, uid = "" } = task.metadata ?? {};
  const { template, evictable = false, lock } = withoutLockGuard(task).spec;
  const { containers = [], initContainers } = template.spec ?? {};
  const workload = task.metadata?.labels?.[WORKLOAD_LABEL];
  const grow = (container: Container): Container => withGrownMemory(container, task, earlier);
  return {
    metadata: {
      name: podNameOf(task, earlier.length),
      namespace,
      labels: {
        ...(workload && { [WORKLOAD_LABEL]: workload }),
        ...template.metadata?.labels,
        ...(lock && { [LOCK_LABEL]: lock.name }),
        [TASK_LABEL]: name,
      },
      annotations: {
        "cluster-autoscaler.kubernetes.io/safe-to-evict": String(evictable),
        ...(!evictable && { "karpenter.sh/do-not-disrupt": "true" }),
        "kubectl.kubernetes.io/default-container": mainContainerName(task.spec),
        ...template.metadata?.annotations,
        [MAIN_CONTAINER_ANNOTATION]: mainContainerName(task.spec),
      },
      finalizers: [RESULT_FINALIZER],
      ownerReferences: [
        { apiVersion: API_VERSION, kind: TASKS.kind, name, uid, controller: true, blockOwnerDeletion: true },
      ],
    },
    spec: {
      ...template.spec,
      restartPolicy: "Never",
      containers: containers.map(grow),
      // The schema does not check this field, and the pod API words the refusal of a bad one.
      ...(Array.isArray(initContainers) && { initContainers: initContainers.map(grow) }),
    },
  };
}

function withGrownMemory(container: Container, { spec }: WardenTask, earlier: readonly TaskAttempt[]): Container {
  const growth = spec.retry?.growMemory;
  const killedAt = earlier.findLast((attempt) => attempt.memoryLimit && attempt.container === container?.name);
  const lastLimit = parseQuantity(killedAt?.memoryLimit);
  if (!growth || !lastLimit) return container;

  const grown = Math.ceil((lastLimit * (growth.factor ?? TASK_DEFAULTS.growthFactor)) / MEBIBYTE) * MEBIBYTE;
  const limit = Math.ceil(Math.max(lastLimit, Math.min(grown, parseQuantity(growth.max) ?? lastLimit)));
  const { limits, requests } = container.resources ?? {};
  const request = parseQuantity(requests?.memory);
  // The request keeps its share of the limit, so that the pod keeps its quality of service.
  const share = Math.min(1, (request ?? 0) / (parseQuantity(limits?.memory) || lastLimit));
  return {
    ...container,
    resources: {
      ...container.resources,
      limits: { ...limits, memory: bytesToQuantity(limit) },
      ...(request && { requests: { ...requests, memory: bytesToQuantity(Math.ceil(limit * share)) } }),
    },
  };
}
