/** Trimming drops a pod's command, variables and volumes, but a history needs them once the pod has ended. */
import type { Container, Pod } from "../api/kubernetes.ts";
import { statusesOf } from "../api/pod.ts";

/** A symbol, so that JSON never shows what it holds, which is not yet redacted. */
const WHAT_RAN = Symbol("what ran");
type Remembering = Pod & { [WHAT_RAN]?: string };

/** Pods of one template mostly come one after another, and then share one string. */
let previous = "";

/** Has `trimmed` remember what `whole` ran. One string costs far less memory than the objects that it stands for. */
export function keepWhatRan(whole: Pod, trimmed: Remembering): Pod {
  if (!whole.spec || whole.spec.restartPolicy === "Always") return trimmed;
  const { initContainers = [], containers = [], volumes = [], serviceAccountName } = whole.spec;
  const mounted = (name: string): boolean => !name.startsWith("kube-api-access-");
  const essence = ({ name, image, command, args, env, envFrom, resources, volumeMounts }: Container): Container => ({
    name,
    image,
    command,
    args,
    env,
    envFrom,
    resources,
    volumeMounts: volumeMounts?.filter((mount) => mounted(mount.name)),
  });
  const spec = {
    initContainers: initContainers.map(essence),
    containers: containers.map(essence),
    volumes: volumes.filter(({ name }) => mounted(name)),
    serviceAccountName,
  };
  const containerStatuses = statusesOf(whole).map(({ name, imageID }) => ({ name, imageID }));
  const text = JSON.stringify({ spec, status: { containerStatuses } });
  if (text !== previous) previous = text;
  trimmed[WHAT_RAN] = previous;
  return trimmed;
}

/** The parts of the pod that say what it ran, or nothing if they were not kept. */
export function whatRan(trimmed: Remembering): Pod | undefined {
  const text = trimmed[WHAT_RAN];
  return text === undefined ? undefined : { metadata: trimmed.metadata, ...JSON.parse(text) };
}
