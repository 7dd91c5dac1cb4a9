/**
 * The parts of each kind that diagnosis reads. Caches store only these, and `diagnose` passes its own input through
 * them, so a trimmed object is judged like the whole one and no check meets a field of the wrong type.
 */

import { isRecord } from "../api/collections.ts";
import type {
  Event,
  KubeObject,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  PodCondition,
  ResourceQuota,
} from "../api/kubernetes.ts";
import type { ErrorRule } from "../api/log-error.ts";
import { GROUP } from "../api/names.ts";
import type { TaskAttempt } from "../api/task.ts";
import { keepSecrets } from "./secrets.ts";
import { fields, flag, integer, listOf, mapOf, type Reader, scalar, text, timestamp } from "./shape.ts";

const READ_ANNOTATIONS = new Set([
  "kubectl.kubernetes.io/default-container",
  "kubernetes.io/config.mirror",
  "tekton.dev/ready",
  "scheduling.k8s.io/group-name",
  "volcano.sh/queue-name",
  "workflows.argoproj.io/node-name",
  "dag_id",
  "task_id",
  "run_id",
  "map_index",
  "try_number",
]);

const strings = mapOf(scalar);
const identity = { name: text, namespace: text, uid: text, resourceVersion: text, creationTimestamp: timestamp };
const METADATA = {
  ...identity,
  generation: integer,
  deletionTimestamp: timestamp,
  deletionGracePeriodSeconds: integer,
  labels: strings,
  annotations: mapOf(scalar, (key) => key.startsWith(`${GROUP}/`) || READ_ANNOTATIONS.has(key)),
  finalizers: listOf(text),
  ownerReferences: listOf(fields({ apiVersion: text, kind: text, name: text, uid: text, controller: flag })),
};
const metadata = fields(METADATA);
const conditions = listOf(
  fields({ type: text, status: scalar, reason: text, message: text, lastTransitionTime: timestamp }),
);

function kind<Kind>(shape: Record<string, Reader>): (object: Kind) => Kind {
  const read = fields({ apiVersion: text, kind: text, metadata, ...shape });
  return (object) => (read(object) ?? {}) as Kind;
}

const present = fields({});
const resources = fields({ requests: strings, limits: strings });
const probe = fields({ initialDelaySeconds: integer, periodSeconds: integer, failureThreshold: integer });
const restartRule = fields({ action: text, exitCodes: fields({ operator: text, values: listOf(integer) }) });
const containers = listOf(
  fields({
    name: text,
    image: text,
    restartPolicy: text,
    restartPolicyRules: listOf(restartRule),
    terminationMessagePolicy: text,
    resources,
    lifecycle: present,
    livenessProbe: present,
    readinessProbe: probe,
    startupProbe: probe,
  }),
);
const state = fields({
  waiting: fields({ reason: text, message: text }),
  running: fields({ startedAt: timestamp }),
  terminated: fields({ exitCode: integer, reason: text, message: text, startedAt: timestamp, finishedAt: timestamp }),
});
const statuses = listOf(
  fields({ name: text, state, lastState: state, restartCount: integer, ready: flag, started: flag }),
);
const volumes = listOf(
  fields({
    name: text,
    persistentVolumeClaim: fields({ claimName: text }),
    ephemeral: present,
    image: fields({ reference: text }),
  }),
);
const claimAndImageVolumes: Reader = (value) =>
  volumes(
    Array.isArray(value)
      ? value.filter((one) => one?.persistentVolumeClaim || one?.ephemeral || one?.image)
      : undefined,
  );

const readPod: (pod: Pod) => Pod = kind({
  spec: fields({
    nodeName: text,
    nodeSelector: strings,
    schedulerName: text,
    restartPolicy: text,
    activeDeadlineSeconds: integer,
    terminationGracePeriodSeconds: integer,
    schedulingGates: listOf(fields({ name: text })),
    tolerations: listOf(fields({ key: text, operator: text, value: scalar, effect: text, tolerationSeconds: integer })),
    readinessGates: listOf(fields({ conditionType: text })),
    resourceClaims: listOf(fields({ name: text, resourceClaimName: text, resourceClaimTemplateName: text })),
    imagePullSecrets: listOf(fields({ name: text })),
    overhead: strings,
    resources,
    initContainers: containers,
    containers,
    volumes: claimAndImageVolumes,
  }),
  status: fields({
    phase: text,
    reason: text,
    message: text,
    startTime: timestamp,
    nominatedNodeName: text,
    conditions,
    initContainerStatuses: statuses,
    containerStatuses: statuses,
  }),
});

export function trimPod(pod: Pod): Pod {
  return keepSecrets(pod, readPod(pod));
}

const trimCoreEvent = kind<Event>({
  metadata: fields(identity),
  involvedObject: fields({ apiVersion: text, kind: text, namespace: text, name: text, uid: text, fieldPath: text }),
  type: text,
  reason: text,
  message: text,
  count: integer,
  firstTimestamp: timestamp,
  lastTimestamp: timestamp,
  eventTime: timestamp,
  series: fields({ count: integer, lastObservedTime: timestamp }),
  source: fields({ component: text }),
  reportingComponent: text,
});

const cachedEvents = new WeakSet<Event>();

/** For a cache, whose Events come back at each diagnosis of a pod that may have thousands. They are trimmed only once. */
export function trimEventForCache(event: Event): Event {
  const trimmed = trimEvent(event);
  cachedEvents.add(trimmed);
  return trimmed;
}

/** Takes an Event of either API, and returns a core one. */
export function trimEvent(event: Event): Event {
  if (cachedEvents.has(event)) return event;
  const raw: unknown = event;
  if (!isRecord(raw) || !raw.regarding) return trimCoreEvent(event);
  return trimCoreEvent({
    ...raw,
    apiVersion: "v1",
    involvedObject: raw.regarding,
    message: raw.note,
    count: raw.deprecatedCount,
    firstTimestamp: raw.deprecatedFirstTimestamp,
    lastTimestamp: raw.deprecatedLastTimestamp,
    source: raw.deprecatedSource,
    reportingComponent: raw.reportingController,
  } as Event);
}

export const trimNode: (node: Node) => Node = kind({
  spec: fields({
    unschedulable: flag,
    taints: listOf(fields({ key: text, value: scalar, effect: text, timeAdded: timestamp })),
  }),
  status: fields({ allocatable: strings, conditions, nodeInfo: fields({ kubeletVersion: text }) }),
});

export const readClaim: (claim: PersistentVolumeClaim) => PersistentVolumeClaim = kind({
  spec: fields({ storageClassName: text, volumeName: text }),
  status: fields({ phase: text }),
});

const requirement = fields({ key: text, operator: text, values: listOf(scalar) });
export const readVolume: (volume: PersistentVolume) => PersistentVolume = kind({
  spec: fields({
    nodeAffinity: fields({
      required: fields({ nodeSelectorTerms: listOf(fields({ matchExpressions: listOf(requirement) })) }),
    }),
  }),
});

export const readQuota: (quota: ResourceQuota) => ResourceQuota = kind({
  spec: fields({ hard: strings, scopes: listOf(text), scopeSelector: present }),
  status: fields({ hard: strings, used: strings }),
});

interface Labelled {
  metadata?: { labels?: Record<string, string> };
}

const LABELLED = { metadata: fields({ labels: strings }) };

/** What the workload kinds have in common, and the few fields that are one kind's own. */
export interface TrimmedOwner extends KubeObject {
  spec?: {
    suspend?: boolean;
    replicas?: number;
    activeDeadlineSeconds?: number;
    parallelism?: number;
    completions?: number;
    template?: Labelled;
    jobTemplate?: Labelled & { spec?: { template?: Labelled } };
    errors?: ErrorRule[];
    schedule?: string;
    timeZone?: string;
    concurrencyPolicy?: string;
    startingDeadlineSeconds?: number;
  };
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    exitCode?: number;
    outlook?: string;
    hint?: string;
    succeeded?: number;
    failedIndexes?: string;
    /** A TaskRun's pod, which Tekton may have deleted. */
    podName?: string;
    /** Volcano's Job has an object here, and other operators a word. */
    state?: string | { phase?: string; message?: string };
    /** A SparkApplication's. */
    applicationState?: { state?: string; errorMessage?: string };
    waiting?: { since?: string };
    lock?: { needsPerson?: boolean };
    replicas?: number;
    readyReplicas?: number;
    numberReady?: number;
    desiredNumberScheduled?: number;
    conditions?: PodCondition[];
    attempts?: TaskAttempt[];
    startTime?: string;
    completionTime?: string;
    /** A CronJob's unfinished Jobs. A Job has a number here, which is not kept. */
    active?: { name?: string }[];
    lastScheduleTime?: string;
    lastSuccessfulTime?: string;
  };
}

export const trimOwner: (workload: KubeObject) => TrimmedOwner = kind<TrimmedOwner>({
  metadata: fields({
    ...METADATA,
    managedFields: listOf(
      fields({ time: timestamp, subresource: text, fieldsV1: fields({ "f:spec": mapOf(present) }) }),
    ),
  }),
  spec: fields({
    schedule: text,
    timeZone: text,
    concurrencyPolicy: text,
    startingDeadlineSeconds: integer,
    suspend: flag,
    replicas: integer,
    activeDeadlineSeconds: integer,
    parallelism: integer,
    completions: integer,
    template: fields(LABELLED),
    jobTemplate: fields({ ...LABELLED, spec: fields({ template: fields(LABELLED) }) }),
    errors: listOf(
      fields({
        kind: text,
        logContains: text,
        logMatches: text,
        exitCodes: listOf(integer),
        hint: text,
        runbook: text,
        transient: flag,
      }),
    ),
  }),
  status: fields({
    phase: text,
    reason: text,
    message: text,
    exitCode: integer,
    outlook: text,
    hint: text,
    succeeded: integer,
    failedIndexes: text,
    startTime: timestamp,
    completionTime: timestamp,
    active: listOf(fields({ name: text })),
    lastScheduleTime: timestamp,
    lastSuccessfulTime: timestamp,
    podName: text,
    state: (value) => text(value) ?? fields({ phase: text, message: text })(value),
    applicationState: fields({ state: text, errorMessage: text }),
    waiting: fields({ since: timestamp }),
    lock: fields({ needsPerson: flag }),
    replicas: integer,
    readyReplicas: integer,
    numberReady: integer,
    desiredNumberScheduled: integer,
    conditions,
    attempts: listOf(
      fields({
        ...{
          podName: text,
          podUID: text,
          outcome: text,
          reason: text,
          message: text,
          container: text,
          exitCode: integer,
        },
        ...{
          createdAt: timestamp,
          startedAt: timestamp,
          finishedAt: timestamp,
          stopping: fields({ since: timestamp }),
        },
        postMortem: text,
        error: fields({ kind: text, fingerprint: text }),
      }),
    ),
  }),
});

/** As much of a WorkloadHistory as says how long its runs take. */
export interface PastRuns extends KubeObject {
  spec?: { workload?: string; runs?: { result?: string; seconds?: number }[] };
}

export const readPastRuns: (history: KubeObject) => PastRuns = kind<PastRuns>({
  spec: fields({ workload: text, runs: listOf(fields({ result: text, seconds: integer })) }),
});
