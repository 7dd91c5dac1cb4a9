import { InputError } from "./errors.ts";
import type { Container, ContainerStatus, KubeObject, Pod, PodSpec, PodTemplateSpec } from "./kubernetes.ts";

/** Init containers first. */
export function containersOf(spec: PodSpec | undefined): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
}

export function containerOf({ spec }: Pick<Pod, "spec">, name: string | null | undefined): Container | undefined {
  return containersOf(spec).find((container) => container.name === name);
}

/** Init containers first. */
export function statusesOf({ status }: Pick<Pod, "status">): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function containerStatusOf(
  { status }: Pick<Pod, "status">,
  name: string | undefined,
): ContainerStatus | undefined {
  const isNamed = (container: ContainerStatus): boolean => container.name === name;
  return (
    status?.containerStatuses?.find(isNamed) ??
    status?.initContainerStatuses?.find(isNamed) ??
    status?.ephemeralContainerStatuses?.find(isNamed)
  );
}

export function checkContainer(spec: PodSpec | undefined, container: string): void {
  const names = [spec?.containers, spec?.initContainers, spec?.ephemeralContainers].flatMap(
    (containers) => containers?.map(({ name }) => name) ?? [],
  );
  if (!names.includes(container)) {
    throw new InputError(`there is no container "${container}"; choose one of ${names.join(", ")}`);
  }
}

/** An object of any kind that has a pod template, such as a Deployment, a CronJob or a task. */
export interface TemplateHolder extends KubeObject {
  spec?: { template?: PodTemplateSpec; jobTemplate?: { spec?: { template?: PodTemplateSpec } } };
}

export function templateOf({ spec }: TemplateHolder): PodTemplateSpec | undefined {
  return spec?.template ?? spec?.jobTemplate?.spec?.template;
}
