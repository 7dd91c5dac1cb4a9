import { type KubeObject, nameOf, type ObjectName, type PersistentVolume } from "../api/kubernetes.ts";
import { MINUTE } from "../api/time.ts";
import { hasCode } from "../kube/errors.ts";
import { type Api, perform, readFreshFacts } from "./api.ts";
import { decideClaim } from "./decide-claim.ts";
import { decideVolume } from "./decide-volume.ts";
import { type Decision, RETRY_READ_AFTER, warning } from "./decision.ts";
import { type Facts, named } from "./facts.ts";
import { formerClaimOf } from "./undo-record.ts";
import { describeUnreadable } from "./verdict.ts";

/** All that the reclaimer touches. It keeps no state of its own, so it can be stopped between any two calls. */
export interface World {
  api: Api;
  now(): number;
  /** The facts about the claim of this name, which need not exist. */
  cachedFacts(claim: ObjectName): Facts;
  /** Told of each decision once it has been carried out. */
  report(subject: KubeObject, decision: Decision): void;
  ownNamespace?: string | undefined;
}

interface Subject<T> {
  cached: T;
  claim: ObjectName;
  volume: string | undefined;
  decide(object: T, facts: Facts, now: number): Decision;
  among(facts: Facts): readonly T[];
}

/** Takes a claim's next step, and returns when to look again. */
export function reconcileClaim(world: World, claim: Facts["claims"][number]): Promise<number | undefined> {
  const names = { claim: nameOf(claim), volume: claim.spec?.volumeName };
  return reconcile(world, { cached: claim, ...names, decide: decideClaim, among: (facts) => facts.claims });
}

/** Takes a retained volume's next step, and returns when to look again. */
export async function reconcileVolume(world: World, volume: PersistentVolume): Promise<number | undefined> {
  const names = { claim: formerClaimOf(volume) ?? { name: "" }, volume: nameOf(volume).name };
  return reconcile(world, { cached: volume, ...names, decide: decideVolume, among: (facts) => facts.volumes });
}

async function reconcile<T extends KubeObject>(world: World, subject: Subject<T>): Promise<number | undefined> {
  const first = subject.decide(subject.cached, world.cachedFacts(subject.claim), world.now());
  if (!first.needsFreshFacts) return carryOut(world, subject.cached, first);

  const { namespace = "" } = subject.claim;
  const scope = { namespace, volume: subject.volume, isOwn: namespace === world.ownNamespace };
  const facts = await readFreshFacts(world.api, scope);
  const object = named(subject.among(facts), subject.cached.metadata?.name);
  let wakeAt: number | undefined;
  if (facts.unreadable.length > 0) {
    const notice = warning("ReadFailed", describeUnreadable(facts));
    wakeAt = await carryOut(world, subject.cached, { notice, wakeAt: world.now() + RETRY_READ_AFTER });
  } else if (object && object.metadata?.uid === subject.cached.metadata?.uid) {
    wakeAt = await carryOut(world, object, subject.decide(object, facts, world.now()));
  }
  // What the fresh read saw may come and go without the cache ever showing it.
  return Math.min(wakeAt ?? Infinity, world.now() + MINUTE);
}

async function carryOut(world: World, subject: KubeObject, decision: Decision): Promise<number | undefined> {
  try {
    if (!decision.write || (await perform(world.api, decision.write))) world.report(subject, decision);
  } catch (error) {
    if (hasCode(error, 400, 403, 422)) {
      world.report(subject, { notice: warning("WriteRefused", `It is kept as it is: ${error.message}`) });
    }
    throw error;
  }
  return decision.wakeAt;
}
