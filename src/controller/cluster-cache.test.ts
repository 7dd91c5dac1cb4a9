import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { cacheContext } from "../../test/support/cache-context.ts";
import { exited, pod } from "../../test/support/diagnosis-builders.ts";
import { secretsOf } from "../pods/secrets.ts";
import { trimPod } from "../pods/trim.ts";
import { whatRan } from "../pods/what-ran.ts";
import { clusterCache } from "./cluster-cache.ts";
import { sharingParts } from "./share-parts.ts";

function podTrimmer() {
  const { context, cacheOf } = cacheContext();
  clusterCache(context);
  const share = sharingParts();
  return (whole) => share(cacheOf("pods").trim(whole));
}

it("caches all that diagnosis reads of each captured pod", () => {
  const folder = "test/fixtures/owners";
  const pods = readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => JSON.parse(readFileSync(`${folder}/${name}`, "utf8")).items ?? [])
    .filter(({ kind }) => kind === "Pod");
  expect(pods.length).toBeGreaterThan(5);
  expect(pods.map(podTrimmer()).map(trimPod)).toStrictEqual(pods.map(trimPod));
});

it("remembers a failed pod's secrets, and what it ran", () => {
  const env = [{ name: "PASSWORD", value: "correct-horse" }];
  const cached = podTrimmer()(pod({ containers: { main: { ...exited(1, 5), spec: { env } } } }));
  expect(secretsOf(cached)).toContain("correct-horse");
  expect(whatRan(cached).spec.containers[0].env).toEqual(env);
});

it("tells of each Event at once, and of a flood about one pod after a pause", () => {
  const timers = [];
  const { context, cacheOf } = cacheContext({ now: () => 0, at: (time, callback) => timers.push({ time, callback }) });
  const cluster = clusterCache(context);
  const seen = [];
  cluster.onSurroundingsChange((told) => seen.push(`${told.metadata.name} ${cluster.eventsAbout(told).length}`));
  const addEvent = (name: string, at: number) =>
    cacheOf("events").store.put({
      metadata: { namespace: "a", name: `${name}.${at}` },
      involvedObject: { kind: "Pod", namespace: "a", name, uid: name },
    });
  for (const name of ["noisy", "quiet"]) cacheOf("pods").store.put({ metadata: { namespace: "a", name, uid: name } });
  for (let at = 0; at < 150; at++) addEvent("noisy", at);
  addEvent("quiet", 0);
  expect([seen.length, ...seen.slice(-2)]).toEqual([101, "noisy 100", "quiet 1"]);
  expect(timers.map(({ time }) => time)).toEqual([505]);
  timers.pop().callback();
  addEvent("noisy", 150);
  timers.pop().callback();
  expect(seen.slice(101)).toEqual(["noisy 150", "noisy 151"]);
});
