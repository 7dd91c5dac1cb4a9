import { isRecord } from "../api/collections.ts";

/** Readers that copy the wanted parts of an untrusted value, and drop whatever has the wrong type. */
export type Reader = (value: unknown) => unknown;

export const text: Reader = (value) => (typeof value === "string" ? value : undefined);
export const flag: Reader = (value) => (typeof value === "boolean" ? value : undefined);
export const integer: Reader = (value) => (Number.isSafeInteger(value) ? value : undefined);

/** YAML readers turn an unquoted timestamp into a Date. */
export const timestamp: Reader = (value) => (value instanceof Date ? (value.toJSON() ?? undefined) : text(value));

/** YAML readers turn an unquoted `2` or `True` into a number or a boolean. */
export const scalar: Reader = (value) => {
  if (typeof value === "boolean") return value ? "True" : "False";
  return typeof value === "number" ? String(value) : text(value);
};

export function listOf(read: Reader): Reader {
  return (value) => {
    if (!Array.isArray(value)) return undefined;
    const items = value.map(read);
    return items.includes(undefined) ? items.filter((item) => item !== undefined) : items;
  };
}

/**
 * Makes plain, empty objects. V8 learns how many fields the objects of one constructor get, and sizes them to fit. It
 * leaves spare room in a `{}` that is filled field by field, and a cache holds millions of these.
 */
function plainConstructor(): new () => Record<string, unknown> {
  function Plain(): void {}
  Plain.prototype = Object.prototype;
  return Plain as never;
}

export function mapOf(read: Reader, keep: (key: string, value: unknown) => boolean = () => true): Reader {
  const Copy = plainConstructor();
  return (value) => {
    if (!isRecord(value)) return undefined;
    const copy = new Copy();
    for (const key of Object.keys(value)) {
      const item = read(value[key]);
      if (item !== undefined && key !== "__proto__" && keep(key, item)) copy[key] = item;
    }
    return copy;
  };
}

export function fields(shape: Record<string, Reader>): Reader {
  const entries = Object.entries(shape);
  const Copy = plainConstructor();
  return (value) => {
    if (!isRecord(value)) return undefined;
    const copy = new Copy();
    for (const [key, read] of entries) {
      const found = value[key];
      const item = found === undefined ? undefined : read(found);
      if (item !== undefined) copy[key] = item;
    }
    return copy;
  };
}
