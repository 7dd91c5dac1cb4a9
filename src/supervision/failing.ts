/**
 * The writes that fail someone else's pod. No single one does it for every pod:
 * - Only a kubelet enforces a deadline, so an unbound pod is failed through its status.
 * - A kubelet turns such a status back and may then run the command, so a bound pod gets a deadline instead.
 * Each is conditional on the version that was judged, so a pod that has just been bound or started is judged again.
 */
import { jsonAnnotation } from "../api/annotations.ts";
import type { Diagnosis } from "../api/diagnosis.ts";
import { type Container, type ContainerStatus, type Job, nameOf, type Pod } from "../api/kubernetes.ts";
import { DIAGNOSIS_CONDITION, GROUP } from "../api/names.ts";
import { JOBS, PODS } from "../api/resources.ts";
import { formatTime } from "../api/time.ts";
import type { KubeClient } from "../kube/client.ts";
import { ignore } from "../kube/errors.ts";
import type { Owner } from "../pods/owners/index.ts";
import { trueCondition } from "../pods/state.ts";
import type { JobEnding } from "./facts.ts";

/** On a Job that was made to fail early: the cause, and its `backoffLimit` before and after. */
const JOB_ENDED_ANNOTATION = `${GROUP}/ended`;

/** As `taskwarden run` exits for a command that could not start. */
const NEVER_STARTED = 125;

export interface PodToFail {
  pod: Pod;
  owner: Owner | undefined;
  diagnosis: Diagnosis;
  ending: JobEnding | undefined;
}

interface JobEndedRecord {
  reason: string;
  message: string;
  pod: string;
  podUID: string | undefined;
  at: string;
  backoffLimit: { from: number | undefined; to: number };
}

export async function failPod(client: KubeClient, failure: PodToFail, now: number): Promise<Pod> {
  const { owner, diagnosis, ending } = failure;
  let { pod } = failure;
  // The kubelet overwrites the waiting reason, but leaves a condition of ours alone.
  if (trueCondition(pod, DIAGNOSIS_CONDITION)?.reason !== diagnosis.reason) {
    pod = await setCondition(
      client,
      pod,
      { status: "True", reason: diagnosis.reason, message: diagnosis.message },
      now,
    );
  }
  if (ending) await endJob(client, ending, failure, now);
  if (!pod.spec?.nodeName) return patchStatus(client, pod, failedStatus(failure, now));
  if (!owner?.failsByStatus) return setDeadline(client, pod, { ifUnchanged: true });
  return setDeadline(client, await patchStatus(client, pod, failedStatus(failure, now)));
}

/** One second is the earliest deadline there is, so it has passed whatever the node's clock says. */
export function setDeadline(client: KubeClient, pod: Pod, { ifUnchanged = false, dryRun = false } = {}): Promise<Pod> {
  const { uid, resourceVersion } = pod.metadata ?? {};
  const patch = { metadata: { uid, ...(ifUnchanged && { resourceVersion }) }, spec: { activeDeadlineSeconds: 1 } };
  return client.patch(PODS, nameOf(pod), patch, { query: { dryRun: dryRun ? "All" : undefined } });
}

/** Undoes the first steps of `failPod`. The Job goes first, since only the pod's condition brings us back here. */
export async function retract(client: KubeClient, pod: Pod, job: Job | undefined, now: number): Promise<Pod> {
  const current = job && (await client.find(JOBS, nameOf(job)));
  const record = jsonAnnotation<JobEndedRecord>(current, JOB_ENDED_ANNOTATION);
  if (
    current &&
    record &&
    record.podUID === pod.metadata?.uid &&
    current.spec?.backoffLimit === record.backoffLimit?.to
  ) {
    await patchJob(client, current, record.backoffLimit.from, null).catch(ignore(404));
  }
  const message = "The pod was about to be given up, and is no longer.";
  return setCondition(client, pod, { status: "False", reason: "Retracted", message }, now);
}

function setCondition(client: KubeClient, pod: Pod, condition: object, now: number): Promise<Pod> {
  const conditions = [{ type: DIAGNOSIS_CONDITION, ...condition, lastTransitionTime: formatTime(now) }];
  return patchStatus(client, pod, { conditions });
}

function patchStatus(client: KubeClient, pod: Pod, status: object): Promise<Pod> {
  const patch = { metadata: { resourceVersion: pod.metadata?.resourceVersion }, status };
  return client.patch(PODS, nameOf(pod), patch, { subresource: "status", type: "strategic" });
}

function failedStatus({ pod, owner, diagnosis }: PodToFail, now: number): NonNullable<Pod["status"]> {
  const { message } = diagnosis;
  // The kubelet and others take `Evicted` for their own.
  const reason = diagnosis.reason === "Evicted" ? "GivenUp" : diagnosis.reason;
  const status = { phase: "Failed", reason, message: `${diagnosis.reason}: ${message}` };
  // Tekton would report a step's exit in place of the message.
  if (owner?.failsByStatus) return status;
  // Korifi and Airflow's pod operator wait for containers to end, sidecars and init containers too, and ignore the phase.
  const terminated = { exitCode: NEVER_STARTED, reason, message, finishedAt: formatTime(now) };
  const ended = (containers: Container[] | undefined): ContainerStatus[] | undefined =>
    containers?.map(({ name, image = "" }) => {
      return { name, image, imageID: "", ready: false, started: false, restartCount: 0, state: { terminated } };
    });
  return {
    ...status,
    initContainerStatuses: ended(pod.spec?.initContainers),
    containerStatuses: ended(pod.spec?.containers),
  };
}

function endJob(client: KubeClient, { job, backoffLimit }: JobEnding, failure: PodToFail, now: number): Promise<Job> {
  const record: JobEndedRecord = {
    reason: failure.diagnosis.reason,
    message: failure.diagnosis.message,
    pod: nameOf(failure.pod).name,
    podUID: failure.pod.metadata?.uid,
    at: formatTime(now),
    backoffLimit: { from: job.spec?.backoffLimit, to: backoffLimit },
  };
  return patchJob(client, job, backoffLimit, JSON.stringify(record));
}

function patchJob(client: KubeClient, job: Job, backoffLimit: number | undefined, record: string | null): Promise<Job> {
  const metadata = { resourceVersion: job.metadata?.resourceVersion, annotations: { [JOB_ENDED_ANNOTATION]: record } };
  return client.patch(JOBS, nameOf(job), { metadata, spec: { backoffLimit } });
}
