/** What `explain` says of a cluster, for every front end. */
import type { PostMortemSummary } from "../api/postmortem.ts";
import type { KubeClient } from "../kube/client.ts";
import { ApiError } from "../kube/errors.ts";
import { listPostMortems } from "../postmortems/lookup.ts";
import { type Answer, overview, type Question } from "./answer.ts";
import { Enricher } from "./enrich.ts";
import { explainNamed, type Search } from "./explain-named.ts";
import { Explainer } from "./explainer.ts";
import { scopeOf, snapshotOfCluster } from "./from-cluster.ts";
import { PastRunsReader } from "./past-runs.ts";
import { resolveKind } from "./resolve.ts";

/** Each of the parts that take more requests is read unless it is turned off. */
export interface AskOptions {
  /** For the errors that they name. */
  readsLogs?: boolean;
  /** For the runs that have gone. */
  readsRecords?: boolean;
  readsHistories?: boolean;
  /** The time to judge at, if not now. */
  at?: number | undefined;
}

export async function askCluster(client: KubeClient, asked: Question, options: AskOptions = {}): Promise<Answer> {
  const { readsLogs = true, readsRecords = true, readsHistories = true, at } = options;
  const question = await withKindsResolved(client, asked);
  const listed = await snapshotOfCluster(client, scopeOf(question.namespace, question.references));
  const now = at ?? client.now();
  const snapshot = await new PastRunsReader(client, false).addTo(listed, now);
  const search: Search = { client, question, snapshot, now, notes: [] };
  const isNamed = question.references.length > 0;
  const diagnosed = isNamed ? await explainNamed(search, new Explainer()) : overview(snapshot, question, now);
  const records = readsRecords && !isNamed ? await listRecords(search) : [];
  const enricher = new Enricher(client, question, readsLogs);
  const answer = await enricher.withErrors({ snapshot, now, diagnosed, records, notes: search.notes });
  return readsHistories ? enricher.withHistories(answer) : answer;
}

export async function withKindsResolved(client: KubeClient, question: Question): Promise<Question> {
  return { ...question, references: await Promise.all(question.references.map((one) => resolveKind(client, one))) };
}

async function listRecords({ client, question, notes }: Search): Promise<PostMortemSummary[]> {
  try {
    return await listPostMortems(client, { namespace: question.namespace });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const why = error.code === 403 ? "forbidden" : error.message;
    if (error.code !== 404) notes.push(`Could not list postmortems (${why}), so runs that have gone are left out.`);
    return [];
  }
}
