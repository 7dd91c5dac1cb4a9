import { ourAnnotations } from "../api/annotations.ts";
import type { Job } from "../api/kubernetes.ts";
import { JOBS } from "../api/resources.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { Informer } from "../kube/informer.ts";

export function jobCache(context: Pick<ControllerContext, "watch">): Informer<Job> {
  return context.watch(JOBS, { optional: true, trim: trimJob });
}

/** The pod template is most of a Job, and only its labels are needed. */
export function trimJob({ apiVersion, kind, metadata = {}, spec, status }: Job): Job {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, ownerReferences } = metadata;
  const template = spec?.template.metadata;
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp: metadata.creationTimestamp,
      deletionTimestamp,
      ownerReferences,
      labels: metadata.labels,
      annotations: ourAnnotations(metadata),
    },
    spec: {
      activeDeadlineSeconds: spec?.activeDeadlineSeconds,
      backoffLimit: spec?.backoffLimit,
      backoffLimitPerIndex: spec?.backoffLimitPerIndex,
      maxFailedIndexes: spec?.maxFailedIndexes,
      podFailurePolicy: spec?.podFailurePolicy && { rules: [] },
      managedBy: spec?.managedBy,
      parallelism: spec?.parallelism,
      completions: spec?.completions,
      suspend: spec?.suspend,
      template: { metadata: { labels: template?.labels, annotations: ourAnnotations(template) } },
    },
    status: {
      startTime: status?.startTime,
      completionTime: status?.completionTime,
      succeeded: status?.succeeded,
      failed: status?.failed,
      uncountedTerminatedPods: status?.uncountedTerminatedPods,
      conditions: status?.conditions?.map(({ type, status, reason, lastTransitionTime }) => ({
        type,
        status,
        reason,
        lastTransitionTime,
      })),
    },
  };
}
