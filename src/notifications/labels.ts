/** The labels by which an operator tells teams apart. */

import { InputError } from "../api/errors.ts";
import { isLabelKey } from "../api/name-patterns.ts";

/** Every alert has these, and they say which problem it is. */
const OURS = ["alertname", "cluster", "namespace", "workload", "reason", "signature"];

/** Alertmanager's names have only letters, digits and underscores, and start with no digit. */
export function alertLabelOf(key: string): string {
  return key.replace(/\W/g, "_").replace(/^\d/, "_$&");
}

/** Parses `team,app.kubernetes.io/name`. */
export function parseLabelKeys(text: string): string[] {
  const keys = text === "" ? [] : [...new Set(text.split(",").map((key) => key.trim()))];
  for (const key of keys) {
    if (!isLabelKey(key)) throw new InputError(`"${key}" is not a label's key; write keys alone, as in team,app`);
    const name = alertLabelOf(key);
    if (OURS.includes(name)) throw new InputError(`every alert has its own label ${name}; leave it out`);
    const twin = keys.find((other) => other !== key && alertLabelOf(other) === name);
    if (twin) throw new InputError(`${key} and ${twin} would both be the alert's label ${name}; leave one out`);
  }
  return keys;
}

/** Each key's value in the first of `sources` that has one. */
export function pickLabels(
  keys: readonly string[],
  sources: readonly (Record<string, string> | undefined)[],
): Record<string, string> {
  const picked = new Map<string, string>();
  for (const [key, value] of sources.flatMap((labels) => Object.entries(labels ?? {}))) {
    if (value && keys.includes(key) && !picked.has(key)) picked.set(key, value);
  }
  // In the operator's order, so that the same labels always read the same.
  return Object.fromEntries([...picked].sort(([a], [b]) => keys.indexOf(a) - keys.indexOf(b)));
}
