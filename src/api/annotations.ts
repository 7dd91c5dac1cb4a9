import { parseJson } from "./json.ts";
import type { KubeObject, ObjectMeta } from "./kubernetes.ts";
import { GROUP } from "./names.ts";

/**
 * The JSON in an annotation, or undefined if the annotation is absent, `null` or not JSON.
 * Anyone who may edit the object can write it, so the caller must check whatever part of `T` it relies on.
 */
export function jsonAnnotation<T = unknown>(object: KubeObject | undefined, key: string): T | undefined {
  const text = object?.metadata?.annotations?.[key];
  // Most objects lack the annotation, and a parse that throws is slow.
  return text ? parseJson<T>(text) : undefined;
}

/** Undefined if it has none of taskwarden's own. */
export function ourAnnotations(metadata: ObjectMeta | undefined): Record<string, string> | undefined {
  const entries = Object.entries(metadata?.annotations ?? {}).filter(([key]) => key.startsWith(`${GROUP}/`));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** As much of a stored record or history as its budget needs, which is all in its metadata. */
export function trimToOurMetadata<T extends KubeObject>({ metadata = {} }: T): T {
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp } = metadata;
  const annotations = ourAnnotations(metadata);
  return { metadata: { name, namespace, uid, resourceVersion, generation, creationTimestamp, annotations } } as T;
}
