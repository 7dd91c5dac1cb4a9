import { type KubeObject, keyOf } from "../api/kubernetes.ts";
import { DEBUG_LABEL, IGNORE_ANNOTATION, TASK_LABEL } from "../api/names.ts";
import { type Mode, POLICY_DEFAULTS, type Policy, type RulesOf, type Section } from "../api/policy.ts";
import { type Labels, matchesSelector, requirementsOf, selectorProblem } from "../api/selector.ts";
import { policyProblem, strayInSpec } from "./validity.ts";

/** One section of one policy, as it applies to an object. */
export interface Governing<S extends Section> {
  policy: Policy;
  mode: Mode;
  rules: RulesOf<S>;
}

export interface NamespaceFacts {
  name: string;
  /** Undefined when Namespaces cannot be read. Only a selector on the name alone can match then. */
  labels?: Labels | undefined;
  /** The controller runs here. */
  isOwn?: boolean | undefined;
}

/** Whether a policy reaches into a namespace. */
type Reach = "surely" | "perhaps" | "not";

const NAME_LABEL = "kubernetes.io/metadata.name";
const SYSTEM_NAMESPACE = /^(kube-|gke-|openshift(-|$))/;

/**
 * The policies, of either kind, that reach into a namespace: its own and then the cluster's, each by name.
 *
 * A mistake never widens what we do. So an invalid policy keeps its place, as a copy that observes all that it might
 * have selected. So does one whose namespaceSelector cannot be judged, if another policy comes after it.
 */
export function policiesIn(namespace: NamespaceFacts, policies: readonly Policy[]): Policy[] {
  const rank = (policy: Policy): string => `${policy.metadata?.namespace ? 0 : 1}${policy.metadata?.name}`;
  const lastFirst = policies
    .filter((policy) => !policy.metadata?.deletionTimestamp)
    .sort((a, b) => (rank(a) < rank(b) ? 1 : -1));
  const ranked: Policy[] = [];
  for (const policy of lastFirst) {
    const reach = reachOf(policy, namespace);
    if (reach === "surely" && !policyProblem(policy)) ranked.unshift(policy);
    else if (reach !== "not") ranked.unshift(...asObserver(policy, reach, ranked));
  }
  return ranked;
}

function asObserver(policy: Policy, reach: Reach, later: readonly Policy[]): Policy[] {
  const sectionOf = <S extends Section>(section: S): RulesOf<S> | undefined => {
    const rules = policy.spec?.[section];
    const isShielding = later.some(({ spec }) => spec?.[section]);
    // A section that seems to be absent may be there under a misspelt name, and must then hold back later policies too.
    const keepsItsPlace = rules ? reach === "surely" || isShielding : isShielding && strayInSpec(policy);
    if (!keepsItsPlace) return undefined;
    return { ...rules, selector: selectorProblem(rules?.selector) ? undefined : rules?.selector };
  };
  const spec = { mode: "Observe", pods: sectionOf("pods"), claims: sectionOf("claims") } as const;
  return spec.pods || spec.claims ? [{ ...policy, spec }] : [];
}

/**
 * The first of `ranked`, which comes from `policiesIn`, whose section selects the object.
 *
 * @example governing("claims", claim, policiesIn({ name: "druid", labels }, listed))
 */
export function governing<S extends Section>(
  section: S,
  object: KubeObject,
  ranked: readonly Policy[],
  accepts?: (rules: RulesOf<S>) => boolean,
): Governing<S> | undefined {
  if (ranked.length === 0 || isExempt(object) || (section === "pods" && isOurPod(object))) return undefined;
  for (const policy of ranked) {
    const rules = policy.spec?.[section];
    if (rules && matchesSelector(rules.selector, object.metadata?.labels) && (accepts?.(rules) ?? true)) {
      return { policy, mode: policy.spec?.mode ?? POLICY_DEFAULTS.mode, rules };
    }
  }
  return undefined;
}

export function isExempt(object: KubeObject): boolean {
  return object.metadata?.annotations?.[IGNORE_ANNOTATION] === "true";
}

/** For messages: `WardenPolicy etl/airflow`. */
export function describePolicy(policy: Policy): string {
  return `${policy.metadata?.namespace ? "" : "Cluster"}WardenPolicy ${keyOf(policy)}`;
}

function isOurPod({ metadata }: KubeObject): boolean {
  return metadata?.labels?.[TASK_LABEL] !== undefined || metadata?.labels?.[DEBUG_LABEL] !== undefined;
}

function reachOf(policy: Policy, { name, labels, isOwn }: NamespaceFacts): Reach {
  const { metadata, spec } = policy;
  if (metadata?.namespace) return metadata.namespace === name ? "surely" : "not";
  const isGuarded = isOwn || SYSTEM_NAMESPACE.test(name);
  const isUnclear = spec?.namespaceSelector ? selectorProblem(spec.namespaceSelector) : strayInSpec(policy);
  if (isUnclear) return isGuarded ? "perhaps" : "surely";
  const requirements = requirementsOf(spec?.namespaceSelector ?? {});
  const isNamed = requirements.some(({ key, operator }) => key === NAME_LABEL && operator === "In");
  if (isGuarded && !isNamed) return "not";
  if (!labels && requirements.some(({ key }) => key !== NAME_LABEL)) return "perhaps";
  return matchesSelector(spec?.namespaceSelector, { ...labels, [NAME_LABEL]: name }) ? "surely" : "not";
}
