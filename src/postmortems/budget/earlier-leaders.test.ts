import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { postMortemNameFor } from "../../api/postmortem-name.ts";
import { diagnose } from "../../diagnosis/diagnose.ts";
import { attemptOfPod } from "../../runs/attempt.ts";
import { EarlierLeaders } from "./earlier-leaders.ts";
import { entryOf } from "./ledger.ts";

const captured = (plural) =>
  JSON.parse(readFileSync(`test/fixtures/compatibility/0.1.0-captured/${plural}.json`, "utf8")).items;
const holder = captured("postmortems").find(({ spec }) => spec.repeats);
const [older, newer] = holder.spec.repeats.lines;
const { namespace } = holder.metadata;

/** Asks a new leader about a pod that failed at that time, when the release's record has only its newer line left. */
function wasFolded(podName, finishedAt) {
  const record = { ...holder, spec: { ...holder.spec, repeats: { count: 2, lines: [newer] } } };
  const context = {
    client: { find: async () => record },
    clock: { now: () => 0, at: () => () => {} },
    onLeading: (begin) => begin(),
  };
  const ledger = { tallies: new Map(), usage: new Map([[namespace, 1]]), storedIn: () => [entryOf(record)] };
  const pod = captured("pods").find(({ metadata }) => metadata.name === podName);
  const attempt = attemptOfPod(pod, diagnose({ pod }, Date.parse(finishedAt)), {});
  const failure = { namespace, name: postMortemNameFor(pod), finishedAt };
  return new EarlierLeaders(context, ledger).wasFolded(failure, attempt);
}

it.each([
  ["one that has a line", newer.pod, newer.finishedAt, true],
  ["one of the same workload whose line has gone", older.pod, older.finishedAt, true],
  ["one of another workload from the same time", "held", older.finishedAt, false],
  ["a later one of the same workload", older.pod, "2100-01-01T00:00:00Z", false],
])("knows whether version 0.1.0 folded a failure: %s", async (_, pod, finishedAt, expected) => {
  expect(await wasFolded(pod, finishedAt)).toBe(expected);
});
