/** The part of Kubernetes' strategic merge patch that a pod needs. It is done here, since the API has none for a task. */
import { isRecord } from "../api/collections.ts";
import { InputError } from "../api/errors.ts";
import type { PodTemplateSpec } from "../api/kubernetes.ts";

type Fields = Record<string, unknown>;

/** The lists that are merged entry by entry, each with the field that tells its entries apart. Others are replaced. */
const MERGE_KEYS = new Map([
  ...["containers", "initContainers", "env", "volumes", "imagePullSecrets", "resourceClaims", "schedulingGates"].map(
    (list) => [list, "name"] as const,
  ),
  ["volumeMounts", "mountPath"],
  ["volumeDevices", "devicePath"],
  ["ports", "containerPort"],
  ["hostAliases", "ip"],
  ["topologySpreadConstraints", "topologyKey"],
]);

/** The result is unchecked. A patch may also be written as for a Deployment, with all of it under `spec.template`. */
export function patchTemplate(template: PodTemplateSpec, patch: Fields): PodTemplateSpec {
  const hasOnly = (value: unknown, key: string): value is Fields => isRecord(value) && `${Object.keys(value)}` === key;
  const inner = hasOnly(patch, "spec") && hasOnly(patch.spec, "template") ? patch.spec.template : patch;
  return merge(template, inner, "patch") as PodTemplateSpec;
}

function merge(original: unknown, patch: unknown, field: string): unknown {
  const key = MERGE_KEYS.get(field);
  if (key && Array.isArray(patch)) return mergeList(Array.isArray(original) ? original : [], patch, field, key);
  if (!isRecord(patch)) return patch;
  const merged = new Map(Object.entries(isRecord(original) ? original : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (name.startsWith("$")) throw new InputError(`the patch's directive ${name} is not supported; leave it out`);
    if (value === null) merged.delete(name);
    else merged.set(name, merge(merged.get(name), value, name));
  }
  return Object.fromEntries(merged);
}

/** A new entry goes last, so that the first container stays the main one. */
function mergeList(original: unknown[], patch: unknown[], field: string, key: string): unknown[] {
  let merged = original;
  for (const entry of patch) {
    if (!isRecord(entry) || entry[key] === undefined) {
      throw new InputError(`an entry of ${field} in the patch has no ${key}; add it, to say which one is meant`);
    }
    const at = merged.findIndex((each) => isRecord(each) && each[key] === entry[key]);
    const replacement = entry.$patch === "delete" ? [] : [merge(merged[at], entry, "")];
    merged = at < 0 ? [...merged, ...replacement] : merged.toSpliced(at, 1, ...replacement);
  }
  return merged;
}
