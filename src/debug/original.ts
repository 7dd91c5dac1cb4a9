import { InputError } from "../api/errors.ts";
import { controllerOf, type Pod } from "../api/kubernetes.ts";
import { containerStatusOf, containersOf, templateOf } from "../api/pod.ts";
import { type PostMortem, REDACTED } from "../api/postmortem.ts";
import { PODS, TASKS } from "../api/resources.ts";
import type { WardenTask } from "../api/task.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import type { KubeClient } from "../kube/client.ts";
import { ignore } from "../kube/errors.ts";
import { mainContainerOf } from "../pods/state.ts";
import { type Reference, WORKLOADS } from "../queries/references.ts";
import { captionOf, captionOfEarlierRun, findRecord, findRun } from "../queries/resolve.ts";
import type { Attempt } from "../runs/attempt.ts";
import { wasRetried } from "../runs/run.ts";
import { standInVolumes } from "../tasks/borrow-template.ts";

/** The pod that is to be copied. */
export interface Original {
  pod: Pod;
  /** The container to blame, or else the main one. */
  container: string | undefined;
  imageIDOf(container: string): string | undefined;
  /** Set when the pod is not the latest attempt of what was named. */
  caption?: string | undefined;
  /** What is copied, when that is no pod. */
  source?: string;
  /** Set when the pod has gone. */
  record?: PostMortem;
  /** What the record had redacted has been put back from this task. */
  restoredFrom?: string;
}

/** The attempt to blame, or else the last that failed. Its pod is used while it exists, since nothing in it is redacted. */
export async function findOriginal(client: KubeClient, reference: Reference): Promise<Original> {
  const { namespace } = client;
  const { run, pod: named } = (await findRun(client, reference)) ?? {};
  if (named) return fromPod(named);
  const hasFailed = ({ pod, diagnosis }: Attempt): boolean => pod !== undefined && diagnosis.outlook !== "healthy";
  const attempt =
    run?.blamed && hasFailed(run.blamed) ? run.blamed : (run?.attempts.findLast(hasFailed) ?? run?.blamed);
  const pod = attempt?.pod && (await client.find(PODS, { namespace, name: attempt.pod }));
  const caption = run && attempt && wasRetried(run, attempt) ? `Pod ${attempt.pod} was an earlier attempt.` : undefined;
  if (pod && pod.metadata?.uid === attempt?.podUID) return { ...fromPod(pod), caption };

  const found = await findRecord(client, attempt?.postMortem ? { name: attempt.postMortem } : reference);
  if (!found) {
    const unstarted = await fromTemplate(client, reference);
    if (unstarted) return unstarted;
    throw new InputError(
      `"${reference.name}" matches no pod or post-mortem in namespace ${namespace}; check the name and -n`,
    );
  }
  const note = captionOf(found) ?? captionOfEarlierRun(found.record, run) ?? caption;
  const original = { ...fromRecord(found.record), caption: note };
  const owner = controllerOf(original.pod);
  const task =
    owner?.kind === TASKS.kind
      ? await client.find(TASKS, { namespace, name: owner.name }).catch(ignore(403))
      : undefined;
  return task && task.metadata?.uid === owner?.uid ? restore(original, task) : original;
}

function fromPod(pod: Pod): Original {
  const { container, outlook } = diagnose({ pod });
  return {
    pod,
    container: (outlook !== "healthy" && container) || mainContainerOf(pod),
    imageIDOf: (name) => containerStatusOf(pod, name)?.imageID,
  };
}

/** For a workload that has no pod: one that is scaled to zero or refused by a quota, or a CronJob between its runs. */
async function fromTemplate(client: KubeClient, { resource, name }: Reference): Promise<Original | undefined> {
  if (!resource || resource === TASKS || !WORKLOADS.includes(resource)) return undefined;
  const { namespace } = client;
  const template = templateOf((await client.find(resource, { namespace, name })) ?? {});
  if (!template?.spec) return undefined;
  const volumes = [...(template.spec.volumes ?? []), ...standInVolumes(template)];
  const pod = { metadata: { ...template.metadata, namespace, name }, spec: { ...template.spec, volumes } };
  const source = `the template of ${resource.kind} ${name}, which has no pod`;
  return { pod, container: mainContainerOf(pod), imageIDOf: () => undefined, source };
}

function fromRecord(record: PostMortem): Original {
  const { pod, diagnosis, logs } = record.spec;
  if (!pod.spec) {
    throw new InputError(
      `post-mortem ${record.metadata?.name} had no room for the pod's spec; debug a pod that exists`,
    );
  }
  const { namespace, labels } = record.metadata ?? {};
  const { name, annotations, ownerReferences, spec } = pod;
  return {
    pod: { metadata: { name, namespace, labels, annotations, ownerReferences }, spec },
    container: diagnosis.container ?? pod.mainContainer,
    imageIDOf: (container) => logs.findLast((log) => log.container === container)?.imageID,
    record,
  };
}

/** A task's template is immutable, so it still holds what its pod did. */
function restore(original: Original, task: WardenTask): Original {
  const pod = structuredClone(original.pod);
  const { metadata, spec } = task.spec.template;
  for (const container of containersOf(pod.spec)) {
    const source = containersOf(spec).find(({ name }) => name === container.name);
    if (!source) continue;
    Object.assign(container, { command: source.command, args: source.args, lifecycle: source.lifecycle });
    container.env = container.env?.map((variable) =>
      variable.value?.includes(REDACTED)
        ? (source.env?.find(({ name }) => name === variable.name) ?? variable)
        : variable,
    );
  }
  Object.assign(pod.metadata?.annotations ?? {}, metadata?.annotations);
  return { ...original, pod, restoredFrom: task.metadata?.name };
}
