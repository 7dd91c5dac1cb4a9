import { parseJson } from "./json.ts";
import type { KubeObject } from "./kubernetes.ts";

/**
 * The JSON in an annotation, or undefined if the annotation is absent, `null` or not JSON.
 * Anyone who may edit the object can write it, so the caller must check whatever part of `T` it relies on.
 */
export function jsonAnnotation<T = unknown>(object: KubeObject | undefined, key: string): T | undefined {
  const text = object?.metadata?.annotations?.[key];
  // Most objects lack the annotation, and a parse that throws is slow.
  return text ? parseJson<T>(text) : undefined;
}
