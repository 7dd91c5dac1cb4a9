import type {
  Event,
  KubeObject,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
} from "../api/kubernetes.ts";
import { toKey } from "../api/kubernetes.ts";
import { CLAIMS, EVENTS, NODES, PODS, QUOTAS, VOLUMES } from "../api/resources.ts";
import { SECOND } from "../api/time.ts";
import type { Informer } from "../kube/informer.ts";
import type { Lookup } from "../kube/store.ts";
import type { Surroundings } from "../pods/evidence.ts";
import { relatedKeysOf, relatedKeysOfEvent } from "../pods/related-events.ts";
import { trueCondition } from "../pods/state.ts";
import { trimEventForCache, trimNode, trimPod } from "../pods/trim.ts";
import { keepWhatRan } from "../pods/what-ran.ts";
import type { ControllerContext } from "./context.ts";
import { EVENT_SOURCE } from "./event-recorder.ts";

/** The caches that diagnosis rests on, which every feature shares. Pods, nodes and Events are trimmed. */
export interface ClusterCache {
  pods: Informer<Pod>;
  events: Informer<Event>;
  nodes: Informer<Node>;
  quotas: Informer<ResourceQuota>;
  claims: Informer<PersistentVolumeClaim>;
  volumes: Informer<PersistentVolume>;
  podsOnNode: Lookup<Pod>;
  /** By the claim's `namespace/name`. */
  podsUsingClaim: Lookup<Pod>;
  eventsAbout(subject: KubeObject): Event[];
  /** Evidence about `subject`, with `fields` added. It is read lazily: do not spread it. */
  evidence<T extends object>(subject: KubeObject, fields: T): T & Surroundings;
  /** Calls back with each pod whose diagnosis may have changed because of something other than the pod itself. */
  onSurroundingsChange(listener: (pod: Pod) => void): void;
}

/** Every healthy pod or Job emits these, and they say nothing that its status does not. */
const ROUTINE_REASONS = ["Scheduled", "Created", "Started", "SuccessfulCreate", "SuccessfulDelete", "Completed"];

/** Judging a pod reads all its Events. So a pod with more than this many is judged after a pause, not after each. */
const MANY_EVENTS = 100;
/** In milliseconds. The pause grows as the work does, so that a noisy pod takes a steady share of the CPU. */
const PAUSE_PER_EVENT = 5;
const LONGEST_PAUSE = 10 * SECOND;

export function clusterCache(context: Pick<ControllerContext, "watch" | "namespaces" | "clock">): ClusterCache {
  // Whole pods are large, and what a page of them leaves behind sets the peak of memory.
  const pods = context.watch(PODS, { trim: trimForCache, pageSize: 100 });
  const fieldSelector = [`source!=${EVENT_SOURCE}`, ...ROUTINE_REASONS.map((reason) => `reason!=${reason}`)].join(",");
  const events = context.watch(EVENTS, { trim: trimEventForCache, fieldSelector });
  const nodes = context.watch(NODES, { trim: trimNode, optional: true });
  const quotas = context.watch(QUOTAS);
  const claims = context.watch(CLAIMS, { optional: true });
  const volumes = context.watch(VOLUMES, { optional: true });

  const eventsByUid = events.index((event) => event.involvedObject.uid);
  const eventsByRelation = events.index(relatedKeysOfEvent);
  const podsByRelation = pods.index(relatedKeysOf);
  const podsOnNode = pods.index((pod) => pod.spec?.nodeName);
  const podsUsingClaim = pods.index(claimKeysOf);
  const eventsAbout = (subject: KubeObject): Event[] => eventsByUid(subject.metadata?.uid ?? "");

  function evidence<T extends object>(subject: KubeObject, fields: T): T & Surroundings {
    const namespace = subject.metadata?.namespace ?? "";
    let related: Event[] | undefined;
    return {
      get events() {
        related ??= [
          ...[subject, ...claimKeysOf(subject).flatMap((key) => claims.get(key) ?? [])].flatMap(eventsAbout),
          ...relatedKeysOf(subject).flatMap((key) => eventsByRelation(key)),
        ];
        return related;
      },
      get claims() {
        return claims.available ? claims.inNamespace(namespace) : undefined;
      },
      get volumes() {
        return volumes.available ? volumes.list() : undefined;
      },
      get nodes() {
        return nodes.available ? nodes.list() : undefined;
      },
      get quotas() {
        return quotas.inNamespace(namespace);
      },
      get pods() {
        return pods.list();
      },
      podsArePartial: context.namespaces !== undefined,
      // What the controller concludes goes into Events and statuses, which `pods/log` does not guard.
      withholdLogText: true,
      ...fields,
    };
  }

  function onSurroundingsChange(listener: (pod: Pod) => void): void {
    const tell = (affected: Pod[]): void => {
      for (const pod of affected) listener(pod);
    };
    const postponed = new Set<string>();
    const postpone = (key: string, pause: number): void => {
      postponed.add(key);
      context.clock.at(context.clock.now() + pause, () => {
        postponed.delete(key);
        tell([pods.get(key) ?? []].flat());
      });
    };
    const tellOfEvent = (key: string): void => {
      const pod = pods.get(key);
      if (!pod || postponed.has(key)) return;
      const { length } = eventsAbout(pod);
      if (length <= MANY_EVENTS) listener(pod);
      else postpone(key, Math.min(length * PAUSE_PER_EVENT, LONGEST_PAUSE));
    };
    events.subscribe((event, previous) => {
      const { kind, namespace, name = "" } = event?.involvedObject ?? {};
      if (kind === PODS.kind) tellOfEvent(toKey({ namespace, name }));
      if (kind === CLAIMS.kind) tell(podsUsingClaim(toKey({ namespace, name })));
      // A gang scheduler repeats its Events every second, and a repeat is no news.
      if (event && !previous) tell(relatedKeysOfEvent(event).flatMap((key) => podsByRelation(key)));
    });
    claims.subscribe((claim, previous) => {
      const { namespace, name = "" } = (claim ?? previous)?.metadata ?? {};
      tell(podsUsingClaim(toKey({ namespace, name })));
    });
    nodes.subscribe((node, previous) => {
      if (isReady(node) !== isReady(previous)) tell(podsOnNode((node ?? previous)?.metadata?.name ?? ""));
    });
  }

  const caches = { pods, events, nodes, quotas, claims, volumes };
  return { ...caches, podsOnNode, podsUsingClaim, eventsAbout, evidence, onSurroundingsChange };
}

/** What a pod ran is kept only once a container has ended, so that a running pod stays small however large its spec. */
function trimForCache(whole: Pod): Pod {
  const trimmed = trimPod(whole);
  return whole.status?.containerStatuses?.some(({ state }) => state?.terminated)
    ? keepWhatRan(whole, trimmed)
    : trimmed;
}

export function isReady(node: Node | undefined): boolean {
  return trueCondition(node ?? {}, "Ready") !== undefined;
}

/** The claims that a pod names, and those that are made for its ephemeral volumes. */
export function claimNamesOf({ metadata, spec }: Pick<Pod, "metadata" | "spec">): string[] {
  // The pod of a task whose template was refused is made from that template, so its fields may be of any type.
  return (Array.isArray(spec?.volumes) ? spec.volumes : []).flatMap(
    (volume) =>
      (volume?.ephemeral ? `${metadata?.name}-${volume.name}` : volume?.persistentVolumeClaim?.claimName) ?? [],
  );
}

function claimKeysOf(pod: Pick<Pod, "metadata" | "spec">): string[] {
  return claimNamesOf(pod).map((name) => toKey({ namespace: pod.metadata?.namespace, name }));
}
