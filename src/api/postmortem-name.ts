import { shortHash, stemOf } from "./hash.ts";
import type { KubeObject } from "./kubernetes.ts";

/** What the pod's record is, or will be, called. Pods reuse names, so the UID is part of it. */
export function postMortemNameFor({ metadata }: KubeObject): string {
  return `${stemOf(metadata?.name ?? "pod", 200)}-${shortHash(metadata?.uid ?? "", 8)}`;
}
