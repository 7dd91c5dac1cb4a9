/** What `explain` says of a cluster, again after each change. */
import { setTimeout as sleep } from "node:timers/promises";
import { TaskwardenError } from "../api/errors.ts";
import { SECOND } from "../api/time.ts";
import { Alarm } from "../kube/alarm.ts";
import type { KubeClient } from "../kube/client.ts";
import { hasCode } from "../kube/errors.ts";
import { type Answer, overview, type Question } from "./answer.ts";
import { withKindsResolved } from "./ask-cluster.ts";
import { Enricher } from "./enrich.ts";
import { explainNamed, explainNamedAgain, type Search } from "./explain-named.ts";
import { type Explained, Explainer } from "./explainer.ts";
import { scopeOf } from "./from-cluster.ts";
import { LiveSnapshot } from "./live-snapshot.ts";
import { PastRunsReader } from "./past-runs.ts";
import { isRecorded } from "./recorded.ts";

export interface WatchOptions {
  readsLogs: boolean;
  /** Ends the answers. */
  signal: AbortSignal;
  /** Told once of each outage, which the watch outlasts. */
  onOutage(error: unknown): void;
}

/** A pod and its Events change together, and should be judged together. */
const SETTLE = 250;
/** No watch tells of a subject whose kind may not be listed, so it is read again this often. */
const POLL = 5 * SECOND;

/** The answers have no histories, and leave out the runs that have gone. */
export async function* watchCluster(
  client: KubeClient,
  asked: Question,
  options: WatchOptions,
): AsyncGenerator<Answer> {
  const { readsLogs, signal, onOutage } = options;
  const question = await withKindsResolved(client, asked);
  const isNamed = question.references.length > 0;
  const explainer = new Explainer();
  const enricher = new Enricher(client, question, readsLogs);
  const pastRuns = new PastRunsReader(client, true);
  const alarm = new Alarm();
  let isCutOff = false;
  const onError = (error: unknown): void => {
    if (isCutOff || hasCode(error, 403, 404)) return;
    isCutOff = true;
    onOutage(error);
  };
  const live = new LiveSnapshot(client, scopeOf(question.namespace, question.references), {
    onChange: alarm.ring,
    onError,
  });

  async function judge(search: Search, earlier: Explained[] | undefined): Promise<Explained[]> {
    if (!isNamed) return overview(search.snapshot, question, search.now, explainer);
    if (!earlier) return explainNamed(search, explainer);
    return explainNamedAgain(search, explainer, earlier).catch((error: unknown) => {
      if (!(error instanceof TaskwardenError)) throw error;
      onError(error);
      return earlier;
    });
  }

  await live.start();
  try {
    for (let diagnosed: Explained[] | undefined; !signal.aborted; ) {
      if (!live.error) isCutOff = false;
      const snapshot = await pastRuns.addTo(live.current(), client.now());
      const [now, notes]: [number, string[]] = [client.now(), []];
      diagnosed = await judge({ client, question, snapshot, now, notes }, diagnosed);
      // On a large, busy cluster, spend at most a fifth of the time judging it.
      const pause = Math.max(SETTLE, isNamed ? 0 : 4 * (client.now() - now));
      yield await enricher.withErrors({ snapshot, now, diagnosed, records: [], notes });

      const isPolled =
        isNamed && diagnosed.some(({ object }) => !isRecorded(object) && !snapshot.listed.has(object.kind ?? ""));
      const untilDue = explainer.nextChange(diagnosed, snapshot, now) - client.now();
      await alarm.sleep(Math.min(untilDue, isPolled ? POLL : Infinity), signal);
      await sleep(pause, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    live.stop();
  }
}
