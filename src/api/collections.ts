export function groupBy<Item>(items: readonly Item[], keysOf: (item: Item) => string[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}

/** A JSON object, and not a list or null. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function compareText(a: string | undefined = "", b: string | undefined = ""): number {
  return a < b ? -1 : Number(a > b);
}

/** Orders names as people do, with `data-2` before `data-10`. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;
