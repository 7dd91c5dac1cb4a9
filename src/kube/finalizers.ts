import { nameOf, type Pod } from "../api/kubernetes.ts";
import { PODS } from "../api/resources.ts";
import { type KubeClient, METADATA_ONLY } from "./client.ts";
import { ApiError, isNotFound } from "./errors.ts";

/**
 * Takes one finalizer off this very pod, whatever else has changed on it. The reply is not passed on, because it can
 * mislead: when the write lets a deleted pod go, the API server answers with the version from before.
 */
export async function removePodFinalizer(
  client: KubeClient,
  pod: Pod,
  finalizer: string,
  { clearManagedFields = false }: { clearManagedFields?: boolean } = {},
): Promise<void> {
  const patch = {
    metadata: {
      uid: pod.metadata?.uid,
      "$deleteFromPrimitiveList/finalizers": [finalizer],
      // One empty entry clears managedFields, whereas an empty list would leave them as they are.
      ...(clearManagedFields && { managedFields: [{}] }),
    },
  };
  try {
    await client.patch(PODS, nameOf(pod), patch, { type: "strategic", accept: METADATA_ONLY });
  } catch (error) {
    if (!isNotFound(error) && !isAnotherObject(error)) throw error;
  }
}

/** A patch that names a UID was refused because the name now belongs to a successor. */
export function isAnotherObject(error: unknown): boolean {
  return error instanceof ApiError && /metadata\.uid: Invalid value|UID in precondition/.test(error.message);
}
