import { isRecord } from "./collections.ts";
import type { LabelSelector } from "./kubernetes.ts";
import { LABEL_KEY, LABEL_VALUE } from "./name-patterns.ts";

export type Labels = Readonly<Record<string, string>>;
export type Requirement = NonNullable<LabelSelector["matchExpressions"]>[number];

export const SELECTOR_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"] as const;

/** Each selector is checked once, because it is matched against every pod. */
const checked = new WeakMap<LabelSelector, Requirement[] | "bad">();

/** An omitted or empty selector matches everything. A bad one matches nothing. */
export function matchesSelector(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  if (selector === undefined) return true;
  if (!isRecord(selector)) return false;
  let requirements = checked.get(selector);
  if (requirements === undefined) {
    requirements = selectorProblem(selector) ? "bad" : requirementsOf(selector);
    checked.set(selector, requirements);
  }
  return requirements !== "bad" && requirements.every((requirement) => meets(requirement, labels));
}

/** What is wrong with a selector, with the remedy. */
export function selectorProblem(selector: LabelSelector | undefined): string | undefined {
  if (selector === undefined) return undefined;
  if (!isRecord(selector)) return "must be an object with matchLabels or matchExpressions";
  const { matchLabels = {}, matchExpressions = [], ...rest } = selector as LabelSelector;
  const [stray] = Object.keys(rest);
  if (stray !== undefined) return `has the unknown field "${stray}"; labels go under matchLabels`;
  if (!isRecord(matchLabels)) return "needs a map in matchLabels";
  if (!Array.isArray(matchExpressions) || !matchExpressions.every(isRecord)) return "needs a list in matchExpressions";
  return requirementsOf(selector).map(requirementProblem).find(Boolean);
}

/** Both halves of a well-formed selector as one list. */
export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...equalities, ...matchExpressions];
}

function requirementProblem({ key, operator, values = [] }: Requirement): string | undefined {
  if (!fits(key, LABEL_KEY)) return `has "${key}", which is not a label's key`;
  if (!SELECTOR_OPERATORS.some((known) => known === operator)) {
    return `has the unknown operator "${operator}"; use one of ${SELECTOR_OPERATORS.join(", ")}`;
  }
  const needsValues = operator === "In" || operator === "NotIn";
  if (!Array.isArray(values) || needsValues !== values.length > 0) {
    return `${needsValues ? "needs" : "takes no"} values for ${key} ${operator}`;
  }
  const bad = values.findIndex((value) => !fits(value, LABEL_VALUE));
  return bad < 0 ? undefined : `has "${values[bad]}", which is not a label's value`;
}

function meets({ key, operator, values = [] }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (operator === "Exists") return value !== undefined;
  if (operator === "DoesNotExist") return value === undefined;
  return (value !== undefined && values.includes(value)) === (operator === "In");
}

function fits(text: unknown, pattern: RegExp): boolean {
  return typeof text === "string" && pattern.test(text);
}
