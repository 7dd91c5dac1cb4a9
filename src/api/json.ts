/** Undefined for `null`, and for text that is not JSON. The caller must check whatever part of `T` it relies on. */
export function parseJson<T = unknown>(text: string): T | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

/** A copy as it would come back from the API server: without its undefined fields. */
export function asStored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
