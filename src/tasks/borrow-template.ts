import { type Container, LAST_APPLIED, type PodTemplateSpec, type Volume } from "../api/kubernetes.ts";
import { GROUP } from "../api/names.ts";
import { containersOf } from "../api/pod.ts";
import { withoutRestarts } from "./restart-settings.ts";

/** Annotations that describe the original's own life, or that would have the copy scraped or addressed as it. */
const NOT_BORROWED = [
  `${GROUP}/`,
  "batch.kubernetes.io/",
  "controller.kubernetes.io/",
  LAST_APPLIED,
  "kubectl.kubernetes.io/restartedAt",
  "kubernetes.io/config.",
  "cni.projectcalico.org/",
  "k8s.v1.cni.cncf.io/network-status",
  "prometheus.io/",
];

const LABEL_FIELD = /^metadata\.labels\['(.+)'\]$/;

/**
 * A copy of a workload's template, or of a pod, to run once beside the original. It has no labels, since any of them
 * may be what a Service or a controller selects by, and nothing that ties it to the original's node, name or ports.
 */
export function borrowTemplate(original: PodTemplateSpec): PodTemplateSpec {
  const { metadata, spec } = structuredClone(original);
  const annotations = Object.entries(metadata?.annotations ?? {}).filter(
    ([key]) => !NOT_BORROWED.some((prefix) => key.startsWith(prefix)),
  );
  const {
    nodeName: _node,
    hostname: _hostname,
    subdomain: _subdomain,
    readinessGates: _gates,
    activeDeadlineSeconds: _deadline,
    ephemeralContainers: _ephemeral,
    // Admission works these out, and refuses a pod that brings its own.
    priority: _priority,
    preemptionPolicy: _preemption,
    overhead: _overhead,
    containers = [],
    initContainers,
    ...rest
  } = spec ?? {};
  const labels = metadata?.labels ?? {};
  const borrow = (container: Container, isInit: boolean): Container =>
    withoutRestarts(borrowContainer(container, labels), { isInit });
  return {
    ...(annotations.length > 0 && { metadata: { annotations: Object.fromEntries(annotations) } }),
    spec: {
      ...rest,
      restartPolicy: "Never",
      containers: containers.map((container) => borrow(container, false)),
      // A sidecar's start-up probe is what holds the command back until the sidecar is of use.
      ...(initContainers && {
        initContainers: initContainers.map((container) => ({
          ...borrow(container, true),
          ...(container.startupProbe && { startupProbe: container.startupProbe }),
        })),
      }),
    },
  };
}

/** Empty stand-ins for volumes that containers mount but the template lacks, such as a StatefulSet's claims. */
export function standInVolumes({ spec }: PodTemplateSpec): Volume[] {
  const mounted = containersOf(spec).flatMap(({ volumeMounts }) => volumeMounts?.map(({ name }) => name) ?? []);
  return [...new Set(mounted)]
    .filter((name) => !spec?.volumes?.some((volume) => volume.name === name))
    .map((name) => ({ name, emptyDir: {} }));
}

function borrowContainer(container: Container, labels: Record<string, string>): Container {
  const { livenessProbe: _live, readinessProbe: _ready, startupProbe: _startup, ports, env, ...rest } = container;
  return {
    ...rest,
    ...(ports && { ports: ports.map(({ hostPort: _port, hostIP: _address, ...port }) => port) }),
    // A variable that was read from a label keeps its value.
    ...(env && {
      env: env.map((variable) => {
        const label = LABEL_FIELD.exec(variable.valueFrom?.fieldRef?.fieldPath ?? "")?.[1];
        return label && Object.hasOwn(labels, label) ? { name: variable.name, value: labels[label] } : variable;
      }),
    }),
  };
}
