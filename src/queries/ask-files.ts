/** What `explain` says of saved files and pasted text. */
import { InputError } from "../api/errors.ts";
import type { KubeObject } from "../api/kubernetes.ts";
import { formatTime } from "../api/time.ts";
import { nameOfSource, type ReadOptions } from "../files/read-objects.ts";
import { type Answer, findRemains, notFound, overview, type Question } from "./answer.ts";
import { type Explained, Explainer } from "./explainer.ts";
import { HOW_TO_SAVE, snapshotOfFiles } from "./from-files.ts";
import { describePaste } from "./pasted-limits.ts";
import type { Reference } from "./references.ts";
import type { Snapshot } from "./snapshot.ts";
import { allSubjects, findObjects } from "./subjects.ts";

/** It judges at `at`, else at the newest time in the input, else now. */
export async function askFiles(
  paths: readonly string[],
  question: Question,
  io: ReadOptions["io"] & { now(): number },
  { at, readsLogs }: { at: number | undefined; readsLogs: boolean },
): Promise<Answer> {
  const started = at ?? io.now();
  const { snapshot, newestTime, isPasted, withErrors } = await snapshotOfFiles(paths, io, { now: started, readsLogs });
  const now = at ?? newestTime ?? started;
  const place = paths.map(nameOfSource).join(", ");
  if (isPasted && allSubjects(snapshot).length === 0) {
    throw new InputError(
      `${place} is text from \`kubectl describe\` or a table, but shows no pod or workload; ${HOW_TO_SAVE}`,
    );
  }
  const named = question.references.flatMap((reference) => find(snapshot, reference, question, now));
  const diagnosed =
    named.length > 0 ? new Explainer().explain(named, snapshot, now) : overview(snapshot, question, now);
  if (diagnosed.length === 0 && snapshot.listed.size > 0 && !snapshot.events && allSubjects(snapshot).length === 0) {
    const kinds = [...snapshot.listed].slice(0, 5).join(", ");
    throw new InputError(`${place} holds no pod, workload or Event, only ${kinds}; ${HOW_TO_SAVE}`);
  }
  const notes = snapshot.isFromText
    ? [describePaste(at ?? newestTime)]
    : describeSaved(diagnosed, snapshot, at === undefined ? newestTime : undefined);
  return { diagnosed: withErrors(diagnosed), snapshot, records: [], now, notes };
}

function find(snapshot: Snapshot, reference: Reference, question: Question, now: number): KubeObject[] {
  const objects = findObjects(snapshot, reference, question);
  const found = objects.length > 0 ? objects : findRemains(snapshot, reference, question, now);
  if (found.length === 0) throw notFound(snapshot, reference, question, "the input");
  return found;
}

/** A post-mortem was judged when its pod failed, so neither note is about one. */
function describeSaved(
  diagnosed: readonly Explained[],
  { events }: Snapshot,
  assumedTime: number | undefined,
): string[] {
  const judged = diagnosed.flatMap(({ diagnosis }) => (diagnosis.postMortem === undefined ? diagnosis : []));
  const notes: string[] = [];
  if (assumedTime !== undefined && judged.length > 0) {
    notes.push(`Judged at ${formatTime(assumedTime)}, the newest time in the input.`);
  }
  if (!events && judged.some(({ reason }) => reason !== "Running" && reason !== "Succeeded")) {
    notes.push("It holds no Events, which may say more: kubectl get pods,events -o json");
  }
  return notes;
}
