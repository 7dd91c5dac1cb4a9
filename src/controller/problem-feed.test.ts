import { expect, it } from "vitest";
import { formatTime, SECOND } from "../api/time.ts";
import { stuckFrom } from "../runs/stuck.ts";
import { ProblemFeed } from "./problem-feed.ts";

const T0 = Date.parse("2026-01-15T12:00:00Z");

/** Each step is a pod's reason, its outlook, and for how many seconds it has needed a person. */
it.each([
  ["waits out a fault that has just begun", ["MissingConfig fatal 5"], []],
  ["leaves an overrun to its own watcher", ["Overrunning waiting 600", "Running healthy"], ["Overrunning"]],
  [
    "keeps an overrun while another problem comes and goes",
    ["Overrunning waiting 600", "NotReady waiting 600", "Running healthy"],
    ["Overrunning", "NotReady", "recovered"],
  ],
  ["leaves a queue alone", ["ExceededNodeResources waiting"], []],
  ["calls a start a recovery", ["MissingConfig fatal 60", "Running healthy"], ["MissingConfig", "recovered"]],
  [
    "holds on while a pull is tried again",
    ["ImageNotFound fatal 60", "ImageNotFound waiting", "ImagePullThrottled waiting"],
    ["ImageNotFound"],
  ],
  [
    "lets go when it only waits for a node",
    ["Unschedulable waiting 600", "AwaitingScaleUp waiting"],
    ["Unschedulable", "gone"],
  ],
  [
    "ends one problem before the next",
    ["ImageNotFound fatal 60", "MissingConfig fatal 60"],
    ["ImageNotFound", "gone", "MissingConfig"],
  ],
])("%s", (_, steps, heard) => {
  const feed = new ProblemFeed({ clock: { now: () => T0 }, onLeading() {} });
  const news = [];
  feed.subscribe(({ diagnosis }, ending) => news.push(ending ?? diagnosis.reason));
  for (const [reason, outlook, seconds] of steps.map((step) => step.split(" "))) {
    const subject = { kind: "Pod", namespace: "etl", name: "load" };
    const since = formatTime(T0 - Number(seconds ?? 3600) * SECOND);
    const diagnosis = { subject, reason, outlook, since, needsPerson: seconds !== undefined, exitCode: null };
    const watcher = feed.publisherFor(reason === "Overrunning" ? "overruns" : "pods");
    watcher.judge(diagnosis, stuckFrom(diagnosis, false), () => ({ owner: "Pod", labels: {} }));
  }
  expect(news).toEqual(heard);
});
