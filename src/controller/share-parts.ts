/**
 * Returns a function that swaps each part of an object for the equal part of the object before it. Lists are in order
 * of name, so neighbours mostly come from one template, and a cache then holds what they have in common only once.
 */
export function sharingParts<T>(): (object: T) => T {
  let previous: unknown;
  return (object) => {
    share(object, previous);
    previous = object;
    return object;
  };
}

function share(value: unknown, model: unknown): unknown {
  // Equal strings are still two copies.
  if (value === model) return model;
  if (!isComposite(value) || !isComposite(model) || Array.isArray(value) !== Array.isArray(model)) return value;
  const keys = Object.keys(value);
  let shared = 0;
  for (const key of keys) {
    if (!Object.hasOwn(model, key)) continue;
    value[key] = share(value[key], model[key]);
    if (value[key] === model[key]) shared++;
  }
  return shared === keys.length && shared === Object.keys(model).length ? model : value;
}

function isComposite(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
