/** The shorthands of a request that change its main container. */

import { InputError } from "../api/errors.ts";
import type { Container } from "../api/kubernetes.ts";
import { parseQuantity } from "../api/quantity.ts";
import { literal } from "../api/text.ts";
import type { TaskRequest } from "./types.ts";

type Variable = NonNullable<Container["env"]>[number];
type EnvSource = NonNullable<Container["envFrom"]>[number];

const OBJECT_NAME = "[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?";
const DEFAULT_GPU = "nvidia.com/gpu";

export function overrideContainer(container: Container, request: TaskRequest): void {
  const { image, command, envFrom = [] } = request;
  if (image !== undefined) container.image = image;
  if (command?.length) {
    container.command = command.map(literal);
    delete container.args;
  }
  for (const variable of variablesOf(request)) {
    // In place, because later variables may refer to it.
    container.env ??= [];
    const at = container.env.findLastIndex(({ name }) => name === variable.name);
    container.env[at < 0 ? container.env.length : at] = variable;
  }
  if (envFrom.length > 0) container.envFrom = [...(container.envFrom ?? []), ...envFrom.map(envSourceOf)];
  overrideResources(container, request);
}

/** Sorted, so that the order of the flags makes no difference to the spec. */
function variablesOf({ env = {}, secretEnv = {} }: TaskRequest): Variable[] {
  const twice = Object.keys(secretEnv).find((name) => Object.hasOwn(env, name));
  if (twice) throw new InputError(`the variable ${twice} is given both a value and a Secret; leave one of them out`);
  return [
    ...Object.entries(env).map(([name, value]) => ({ name, value: literal(value) })),
    ...Object.entries(secretEnv).map(([name, source]) => secretVariable(name, source)),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function secretVariable(variable: string, source: string): Variable {
  const [, name, key] = new RegExp(`^(${OBJECT_NAME}):([-._a-zA-Z0-9]+)$`).exec(source) ?? [];
  // The source is not quoted, because someone may have put the secret itself there.
  if (!name || !key) throw new InputError(`name a Secret and its key for ${variable}, as in ${variable}=db:password`);
  return { name: variable, valueFrom: { secretKeyRef: { name, key } } };
}

function envSourceOf(reference: string): EnvSource {
  const [, kind, name] = new RegExp(`^(secret|configmap|cm)s?/(${OBJECT_NAME})$`).exec(reference) ?? [];
  if (!name) throw new InputError(`cannot take variables from "${reference}"; write secret/NAME or configmap/NAME`);
  return kind === "secret" ? { secretRef: { name } } : { configMapRef: { name } };
}

function overrideResources(container: Container, { cpu, memory, gpu }: TaskRequest): void {
  const set = (kind: "requests" | "limits", resource: string, amount: string): void => {
    container.resources = { ...container.resources, [kind]: { ...container.resources?.[kind], [resource]: amount } };
  };
  if (cpu !== undefined) {
    set("requests", "cpu", cpu);
    const limit = parseQuantity(container.resources?.limits?.cpu) ?? Infinity;
    if (limit < (parseQuantity(cpu) ?? 0)) set("limits", "cpu", cpu);
  }
  if (memory !== undefined) {
    set("requests", "memory", memory);
    set("limits", "memory", memory);
  }
  if (gpu !== undefined) {
    const [, resource = DEFAULT_GPU, amount] = /^(?:([-a-z0-9.]+\/[-\w.]+)=)?(\d{1,6})$/.exec(String(gpu)) ?? [];
    if (!amount)
      throw new InputError(`gpu "${gpu}" must be a count like 1, or a resource and a count like amd.com/gpu=1`);
    // Kubernetes wants the two to be equal for a device.
    set("requests", resource, amount);
    set("limits", resource, amount);
  }
}
