import { InputError } from "./errors.ts";
import type { LabelSelector } from "./kubernetes.ts";
import { type Requirement, selectorProblem } from "./selector.ts";

/** Reads a selector as `kubectl -l` takes it: `app=etl,tier in (a,b),!canary`. */
export function parseSelector(text: string): LabelSelector {
  // A comma inside brackets separates values, not requirements.
  const terms = text.trim() === "" ? [] : text.split(/,(?![^()]*\))/);
  const selector = { matchExpressions: terms.map((term) => parseRequirement(term.trim())) };
  const problem = selectorProblem(selector);
  if (problem) throw new InputError(`the selector "${text}" ${problem}; write one like app=etl or 'tier in (a,b)'`);
  return selector;
}

function parseRequirement(term: string): Requirement {
  const [, key, operator, values = ""] =
    /^([^\s=!]+)\s*(==?|!=)([^,]*)$/.exec(term) ?? /^(\S+)\s+(in|notin)\s*\((.*)\)$/.exec(term) ?? [];
  if (key === undefined) {
    return term.startsWith("!")
      ? { key: term.slice(1).trim(), operator: "DoesNotExist" }
      : { key: term, operator: "Exists" };
  }
  const isNegated = operator === "!=" || operator === "notin";
  return { key, operator: isNegated ? "NotIn" : "In", values: values.split(",").map((value) => value.trim()) };
}
