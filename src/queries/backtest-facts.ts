/** Reads all that a backtest needs from a cluster. */
import { InputError } from "../api/errors.ts";
import type { KubeObject } from "../api/kubernetes.ts";
import { CLUSTER_POLICIES, POLICIES, type Policy } from "../api/policy.ts";
import { NAMESPACES } from "../api/resources.ts";
import type { KubeClient } from "../kube/client.ts";
import { ignore } from "../kube/errors.ts";
import { describePolicy, policiesIn } from "../policies/precedence.ts";
import { policyProblem } from "../policies/validity.ts";
import { overview } from "./answer.ts";
import type { BacktestFacts } from "./backtest.ts";
import { snapshotOfCluster } from "./from-cluster.ts";
import { listHistories, type StoredHistories } from "./history.ts";
import type { World } from "./runs.ts";

export interface BacktestQuestion {
  /** Undefined for every namespace. */
  namespace: string | undefined;
  /** Undefined to replay under the policies that are in force. */
  drafts: readonly Policy[] | undefined;
  /** How far back to look, in milliseconds. */
  since: number;
}

export async function readBacktestFacts(
  client: KubeClient,
  { namespace, drafts, since }: BacktestQuestion,
): Promise<BacktestFacts & { notes: string[] }> {
  const optional = ignore(403, 404);
  const [stored, snapshot, own = [], clusterWide, namespaces] = await Promise.all([
    listHistories(client, namespace),
    snapshotOfCluster(client, { namespace }),
    client.list(POLICIES, { namespace }).catch(optional),
    client.list(CLUSTER_POLICIES).catch(optional),
    client.list(NAMESPACES, { metadataOnly: true }).catch(optional),
  ]);
  const world = { snapshot, diagnosed: overview(snapshot, { namespace }, client.now()), records: [] };
  const sources = { stored, world, policies: [...own, ...(clusterWide ?? [])], namespaces };
  return backtestFactsOf(sources, { namespace, drafts, since }, client.now());
}

export interface BacktestSources {
  stored: StoredHistories;
  world: World;
  /** Of both kinds. */
  policies: readonly Policy[];
  /** Undefined if they cannot be listed. */
  namespaces: readonly KubeObject[] | undefined;
}

/** Throws an InputError if there is no draft, and no sound policy in force to replay under. */
export function backtestFactsOf(
  { stored, world, policies, namespaces }: BacktestSources,
  { namespace, drafts, since }: BacktestQuestion,
  now: number,
): BacktestFacts & { notes: string[] } {
  const labels = new Map(namespaces?.map(({ metadata }) => [metadata?.name, metadata?.labels]));
  const ranked = (all: readonly Policy[]) => (name: string) => policiesIn({ name, labels: labels.get(name) }, all);
  if (!drafts) checkInForce(policies, namespace);

  const isBlind = !namespaces && (drafts ?? policies).some(({ spec }) => spec?.namespaceSelector);
  const notes = [
    ...stored.notes,
    ...(isBlind
      ? ["You may not list namespaces, so a namespaceSelector that needs their labels selects nothing here."]
      : []),
  ];
  const facts = { tried: ranked(drafts ?? policies), inForce: ranked(policies), earliest: now - since };
  return { histories: stored.histories, world, notes, ...facts };
}

function checkInForce(policies: readonly Policy[], namespace: string | undefined): void {
  const invalid = policies.find(policyProblem);
  if (invalid) throw new InputError(`${describePolicy(invalid)} is invalid: ${policyProblem(invalid)}`);
  if (policies.some(({ spec }) => spec?.pods)) return;
  const place = namespace === undefined ? "" : ` in namespace ${namespace}`;
  throw new InputError(`found no policy with a pods section${place}; give a draft with -f`);
}
