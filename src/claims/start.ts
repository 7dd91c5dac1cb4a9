import {
  type KubeObject,
  keyOf,
  type ObjectName,
  type PersistentVolume,
  type PersistentVolumeClaim,
  toKey,
} from "../api/kubernetes.ts";
import type { Policy } from "../api/policy.ts";
import { clusterCache } from "../controller/cluster-cache.ts";
import type { ControllerContext } from "../controller/context.ts";
import { statefulSetCache } from "../controller/stateful-set-cache.ts";
import { policyCache } from "../policies/policy-cache.ts";
import { claimNamesIn } from "./binding.ts";
import type { Facts } from "./facts.ts";
import { volumeEntry } from "./inventory.ts";
import { ORPHANED } from "./marks.ts";
import { reconcileClaim, reconcileVolume, type World } from "./reclaimer.ts";
import { createReporter } from "./reporter.ts";
import { templateCache } from "./template-cache.ts";
import { formerClaimOf, hasUndoRecord } from "./undo-record.ts";

/** Sets up the reclaimer. Until a policy has a `claims` section, it makes no request of its own. */
export function startClaims(context: ControllerContext): void {
  const { claims, volumes, pods, podsUsingClaim } = context.shared(clusterCache);
  const sets = context.shared(statefulSetCache);
  const policies = context.shared(policyCache);
  const workloads = templateCache(context, { onSynced: () => wake(undefined), onChange: wakeClaim });
  const retainedIn = volumes.index((volume) => (isOurs(volume) ? (formerClaimOf(volume)?.namespace ?? "") : []));
  const retained = (): PersistentVolume[] => volumes.list().filter(isOurs);

  function isOurs(volume: PersistentVolume): boolean {
    return hasUndoRecord(volume) && (context.namespaces?.includes(formerClaimOf(volume)?.namespace ?? "") ?? true);
  }

  function concernsUs(claim: PersistentVolumeClaim): boolean {
    return ORPHANED.read(claim).state !== "absent" || policies.governing("claims", claim) !== undefined;
  }

  function unreadable(): string[] {
    const caches = [claims, volumes, pods, sets, policies.policies];
    return [
      ...caches.flatMap(({ available, resource }) => (available ? [] : resource.plural)),
      ...workloads.unreadable(),
    ].sort();
  }

  /** The ranking is kept across changes of metadata, which is where the ledger is. */
  function latest(policy: Policy): Policy {
    const cached = (policy.metadata?.namespace ? policies.policies : policies.clusterPolicies).get(keyOf(policy));
    return { ...policy, metadata: (cached ?? policy).metadata };
  }

  function cachedFacts(claim: ObjectName): Facts {
    const { namespace = "" } = claim;
    return {
      claims: claims.inNamespace(namespace),
      volumes: [volumes.get(claims.get(claim)?.spec?.volumeName ?? "") ?? []].flat(),
      pods: podsUsingClaim(toKey(claim)),
      sets: sets.inNamespace(namespace),
      workloads: workloads.naming(claim),
      policies: policies.inNamespace(namespace).map(latest),
      unreadable: unreadable(),
      isFresh: false,
    };
  }

  const { report, forget } = createReporter(context, policies.status, {
    markedClaims: () => claims.list().filter((claim) => ORPHANED.read(claim).value).length,
    retainedVolumes: () => retained().flatMap((volume) => volumeEntry(volume, { claims: [], policies: [] }) ?? []),
  });
  const { client: api, clock, ownNamespace } = context;
  const world: World = { api, now: () => clock.now(), cachedFacts, report, ownNamespace };

  // One worker each: claims would only contend for their policy's ledger, and fresh reads are heavy.
  const claimQueue = context.queue(
    "claims",
    async (key) => {
      const claim = claims.get(key);
      return claim && concernsUs(claim) && workloads.hasSynced() ? reconcileClaim(world, claim) : undefined;
    },
    { concurrency: 1 },
  );
  const volumeQueue = context.queue(
    "volumes",
    async (key) => {
      const volume = volumes.get(key);
      return volume && isOurs(volume) && workloads.hasSynced() ? reconcileVolume(world, volume) : undefined;
    },
    { concurrency: 1 },
  );

  /** Also wakes the volumes that are retained for that name, or that a restore has given it. */
  function wakeClaim(key: string): void {
    const claim = claims.get(key);
    if (!claim) claimQueue.forget(key);
    else if (concernsUs(claim)) claimQueue.add(key);
    for (const volume of retainedIn(key.split("/")[0] ?? "")) {
      const isRelated =
        toKey(formerClaimOf(volume) ?? { name: "" }) === key || claim?.spec?.volumeName === keyOf(volume);
      if (isRelated) volumeQueue.add(keyOf(volume));
    }
  }

  function wake(namespace: string | undefined): void {
    const affected = namespace === undefined ? claims.list() : claims.inNamespace(namespace);
    for (const claim of affected.filter(concernsUs)) claimQueue.add(keyOf(claim));
    for (const volume of namespace === undefined ? retained() : retainedIn(namespace)) volumeQueue.add(keyOf(volume));
  }

  function wakeNamed({ metadata }: KubeObject, names: (string | undefined)[]): void {
    for (const name of names) if (name) wakeClaim(toKey({ namespace: metadata?.namespace, name }));
  }

  claims.subscribe((current, previous) => {
    const claim = current ?? previous ?? {};
    wakeNamed(claim, [claim.metadata?.name, claim.spec?.dataSource?.name, claim.spec?.dataSourceRef?.name]);
    if (!current) forget(claim);
    policies.status.recount(claim.metadata?.namespace);
  });
  volumes.subscribe((current, previous) => {
    const volume = current ?? previous ?? {};
    const { namespace, name } = volume.spec?.claimRef ?? {};
    wakeNamed({ metadata: { namespace } }, [name]);
    if (!current) {
      forget(volume);
      volumeQueue.forget(keyOf(volume));
    } else if (isOurs(current)) volumeQueue.add(keyOf(current));
  });
  pods.subscribe((current, previous) => {
    const pod = current ?? previous ?? {};
    if (!current || !previous || current.status?.phase !== previous.status?.phase)
      wakeNamed(pod, claimNamesIn(pod.spec));
  });
  sets.subscribe((current, previous) => {
    if (current?.metadata?.generation !== previous?.metadata?.generation)
      wake((current ?? previous)?.metadata?.namespace);
  });
  policies.onChange(wake);
  context.onLeading(() => wake(undefined));

  policies.status.survey("claims", (policy) => {
    const { namespace, uid } = policy.metadata ?? {};
    const inReach = namespace === undefined ? claims.list() : claims.inNamespace(namespace);
    const matched = inReach.filter((claim) => policies.governing("claims", claim)?.policy.metadata?.uid === uid);
    const missing = unreadable();
    const warning = missing.length > 0 ? `Cannot read ${missing.join(", ")}, so every claim is kept.` : undefined;
    return { matched: matched.length, warning };
  });
}

/** For a controller that runs without the reclaimer, so that a policy does not seem to be at work. */
export function declineClaims(context: ControllerContext): void {
  const warning = "This section does nothing: the controller runs with --reclaim-claims=false.";
  context.shared(policyCache).status.survey("claims", () => ({ matched: 0, warning }));
}
