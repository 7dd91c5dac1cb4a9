import { createServer, type RequestListener } from "node:http";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { listenLocally } from "../../test/support/local-server.ts";
import { HOUR, MINUTE } from "../api/time.ts";
import { clusterClock } from "../controller/clock.ts";
import { ConnectionError, toApiError } from "../kube/errors.ts";
import { Grouper } from "./grouper.ts";
import { type Notification, notificationOf, notificationOfProblem, recoveryFrom } from "./notification.ts";
import { Outbox, type SendingRules } from "./outbox.ts";
import { SLACK_PACE, toSlack } from "./slack.ts";
import { webhookAt } from "./webhook.ts";

const FAILURE = {
  namespace: "etl",
  postMortem: "load-1-abc",
  pod: "load-1",
  labels: { dag_id: "load" },
  owner: "Airflow",
  milestones: { ended: "2026-01-15T12:00:00Z" },
  diagnosis: {
    subject: { kind: "Pod", namespace: "etl", name: "load-1" },
    reason: "NonZeroExit",
    outlook: "fatal",
    container: "base",
    exitCode: 1,
    message: "It exited with 1.",
    hint: "Read the log.",
    since: "2026-01-15T12:00:00Z",
    evidence: [],
  },
};

const LOG_END = "one\ntwo\nthree\n";

const notification = (fields?: Partial<Notification>) => ({
  ...notificationOf(FAILURE, { logEnd: LOG_END }, { logLines: 0 }),
  ...fields,
});
const clock = clusterClock({ now: () => Date.now() });

function useFakeTime() {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());
}

describe("a message", () => {
  it("has the log only if asked, and names only a post-mortem that was stored", () => {
    expect(notification()).toMatchObject({ log: null, postMortem: "load-1-abc", hint: "Read the log." });
    const folded = notificationOf(
      { ...FAILURE, postMortem: undefined },
      { logEnd: LOG_END },
      { logLines: 2, clusterName: "prod" },
    );
    expect(folded).toMatchObject({ log: "two\nthree", postMortem: null, cluster: "prod" });
  });

  it("has an error's kind and runbook, and its text only if asked", () => {
    const brief = { kind: "LedgerLocked", transient: true, fingerprint: "abc", runbook: "https://wiki.invalid/ledger" };
    const error = {
      ...brief,
      text: "ledger 7 is locked",
      where: "pay.py:3",
      line: 4,
      excerpt: "before\nledger 7 is locked",
    };
    const failure = { ...FAILURE, diagnosis: { ...FAILURE.diagnosis, error } };
    const sent = (quoteErrors) =>
      notificationOf(failure, { logUrl: "https://logs.invalid/?a=1&b=|" }, { logLines: 0, quoteErrors });
    expect(sent(false).error).toEqual(brief);
    expect(sent(true).error).toEqual({ ...brief, text: error.text, where: error.where });
    expect(toSlack(sent(false)).text).toContain("\nError: LedgerLocked\n");
    expect(toSlack(sent(true)).text.split("\n").slice(2, 6)).toEqual([
      "Error: ledger 7 is locked (LedgerLocked)",
      "Hint: Read the log.",
      "Runbook: https:\u200b//wiki.invalid/ledger",
      "Whole log: <https://logs.invalid/?a=1&amp;b=%7C>",
    ]);
  });

  it("reads well in Slack", () => {
    expect(toSlack(notification({ log: "boom", cluster: "prod" })).text.split("\n")).toEqual([
      "*NonZeroExit*: Airflow etl/load-1 in prod failed",
      "Cause: It exited with 1.",
      "Hint: Read the log.",
      ...["```", "boom", "```"],
      "`taskwarden postmortem show -n etl load-1-abc`",
    ]);
    expect(toSlack(notification({ type: "Repeats", count: 7 })).text).toContain("7 more failures, the latest of");
  });

  it("names the workload and the listed labels in Slack, and says whether a retry follows", () => {
    const told = notification({ workload: "airflow/etl/load", willRetry: true, labels: { team: "data", other: "x" } });
    expect(toSlack(told, ["team", "absent", "constructor"]).text.split("\n").slice(1, 5)).toEqual([
      "Workload: airflow/etl/load",
      "Labels: team=data",
      "Cause: It exited with 1.",
      "Retry: Another attempt follows.",
    ]);
  });

  it("reads well in Slack for a missed run, and for its recovery", () => {
    const subject = { kind: "CronJob", namespace: "etl", name: "export" };
    const diagnosis = {
      ...FAILURE.diagnosis,
      subject,
      reason: "ScheduleBlocked",
      message: "Job export-1 is in the way.",
      hint: "Delete it.",
    };
    const told = notificationOfProblem(
      { kind: "missed", workload: "cronjob/export", owner: "CronJob", labels: {}, diagnosis },
      { logLines: 0 },
    );
    expect(toSlack(told).text.split("\n")).toEqual([
      "*ScheduleBlocked*: CronJob etl/export has missed a run",
      "Workload: cronjob/export",
      "Cause: Job export-1 is in the way.",
      "Hint: Delete it.",
      "`taskwarden explain -n etl cronjob/export`",
    ]);
    expect(toSlack(recoveryFrom(told, "2026-01-15T13:00:00Z")).text.split("\n")).toEqual([
      "*Recovered*: CronJob etl/export has recovered",
      "Workload: cronjob/export",
      "Was: ScheduleBlocked",
    ]);
  });

  it("lets no text from a pod mention anyone, make a link or leave its code block", () => {
    const pieces = "< > ! @ # | & [ ] ( ) ` ``` : // https channel here U123 \n \u001b \u202e".split(" ");
    const text = fc.string({ unit: fc.constantFrom(" ", ...pieces), minLength: 1, maxLength: 40 });
    fc.assert(
      fc.property(text, text, text, (message, hint, log) => {
        const sent = toSlack(notification({ message, hint, log, postMortem: null })).text;
        expect(sent).not.toMatch(/[<>\u202e]|&(?!amp;|lt;|gt;)|(?<![a-z0-9])@\w|\]\(|:\/\//i);
        expect(sent.match(/`+/g)).toEqual(["```", "```"]);
        expect(sent.slice(0, sent.indexOf("```")).trim().split("\n")).toHaveLength(3);
      }),
      { seed: 7, numRuns: 3000 },
    );
  });
});

describe("grouping", () => {
  useFakeTime();

  function grouper() {
    const sent: string[] = [];
    const grouping = new Grouper(clock, 5 * MINUTE, ({ type, count, pod }) => sent.push(`${type} ${count} ${pod}`));
    const fail = (workload: string, pod: string, fields?: Partial<Notification>) => {
      const failure = notification({ pod, ...fields });
      grouping.add(failure, failure.reason, workload);
    };
    return { sent, fail, grouping };
  }

  it("sends the first at once, repeats once a window, and starts afresh after a quiet one", () => {
    const { sent, fail } = grouper();
    for (const pod of ["a1", "a2", "a3"]) fail("a", pod);
    fail("b", "b1");
    fail("a", "a4", { reason: "OOMKilled" });
    expect(sent.splice(0)).toEqual(["Failure 1 a1", "Failure 1 b1", "Failure 1 a4"]);
    vi.advanceTimersByTime(5 * MINUTE);
    fail("a", "a5");
    expect(sent.splice(0)).toEqual(["Repeats 2 a3"]);
    vi.advanceTimersByTime(10 * MINUTE);
    expect(vi.getTimerCount()).toBe(0);
    fail("a", "a6");
    expect(sent).toEqual(["Repeats 1 a5", "Failure 1 a6"]);
  });

  it("folds a storm of distinct workloads, without silencing another namespace", () => {
    const { sent, fail, grouping } = grouper();
    for (let index = 1; index <= 500; index++) fail(`w${index}`, `p${index}`);
    fail("w1", "elsewhere", { namespace: "other" });
    grouping.flush();
    expect(sent.slice(4)).toEqual(["Failure 1 p5", "Failure 1 elsewhere", "Repeats 495 p500"]);
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe("the outbox", () => {
  useFakeTime();

  function outbox(errorAt: (call: number) => Error | undefined, pace = 0) {
    const calls: { id: number; at: number }[] = [];
    const began = Date.now();
    const hooks = { onSent: vi.fn(), onRetry: vi.fn(), onDropped: vi.fn() };
    async function post(body: object) {
      const error = errorAt(calls.push({ ...(body as { id: number }), at: Date.now() - began }));
      if (error) throw error;
    }
    const box = new Outbox({ clock, post, pace, ...hooks });
    function send(count: number) {
      for (let id = 1; id <= count; id++) box.add({ id });
      return vi.advanceTimersByTimeAsync(HOUR);
    }
    return { box, calls, send, ...hooks };
  }

  it("retries in order, no sooner than it is told", async () => {
    const errors = [new ConnectionError("down"), toApiError(503, ""), toApiError(429, "", "90")];
    const { calls, send, onSent } = outbox((call) => errors[call - 1]);
    await send(2);
    expect(calls.map(({ id }) => id)).toEqual([1, 1, 1, 1, 2]);
    expect((calls[3]?.at ?? 0) - (calls[2]?.at ?? 0)).toBeGreaterThanOrEqual(90_000);
    expect(onSent).toHaveBeenCalledTimes(2);
  });

  it.each([
    [404, 1],
    [500, 10],
  ])("gives up on a %i after %i tries, and goes on to the next", async (status, tries) => {
    const { calls, send, onDropped } = outbox(() => toApiError(status, ""));
    await send(2);
    expect([calls.length, onDropped.mock.calls.length]).toEqual([2 * tries, 2]);
  });

  it("never gives up what is still wrong, lets the others past it, and skips what is no longer true", async () => {
    let isDown = true;
    const { box, calls, onDropped } = outbox((call) =>
      isDown && calls[call - 1]?.id !== 2 ? toApiError(503, "") : undefined,
    );
    const arrived: number[] = [];
    const add = (id: number, terms: SendingRules) => box.add({ id }, { ...terms, onSent: () => arrived.push(id) });
    add(1, { mustArrive: () => true });
    add(2, {});
    add(3, { mustArrive: () => true, isWanted: () => isDown });
    await vi.advanceTimersByTimeAsync(3 * HOUR);
    expect(arrived).toEqual([2]);
    isDown = false;
    await vi.advanceTimersByTimeAsync(2 * MINUTE);
    expect([arrived, onDropped.mock.calls]).toEqual([[2, 1], []]);
  });

  it("spares what is still wrong when too many wait", async () => {
    const { box, calls, send } = outbox(() => undefined);
    for (const id of [-1, -2]) box.add({ id }, { mustArrive: () => true });
    await send(1000);
    expect(calls.slice(0, 3).map(({ id }) => id)).toEqual([-1, -2, 802]);
  });

  it("keeps its pace between messages, across a refusal and after it has run dry", async () => {
    const { box, calls } = outbox((call) => (call === 2 ? toApiError(429, "") : undefined), SLACK_PACE);
    for (const id of [1, 2, 3]) box.add({ id });
    await vi.advanceTimersByTimeAsync(3 * SLACK_PACE + 1);
    box.add({ id: 4 });
    await vi.advanceTimersByTimeAsync(MINUTE);
    expect(calls.map(({ id, at }) => [id, at / SLACK_PACE])).toEqual([
      [1, 0],
      [2, 1],
      [2, 2],
      [3, 3],
      [4, 4],
    ]);
    expect(SLACK_PACE).toBeGreaterThanOrEqual(1000);
  });

  it("keeps only the newest when too many wait", async () => {
    const { calls, send, onDropped } = outbox(() => undefined);
    await send(1000);
    expect([calls.length, calls[1]?.id, onDropped.mock.calls.length]).toEqual([201, 801, 799]);
  });
});

describe("the webhook", () => {
  it.each<[string, RequestListener, RegExp]>([
    ["a refusal that quotes it", ({ url }, response) => response.writeHead(404).end(url), /answered 404/],
    ["a redirect", (_, response) => response.writeHead(307, { location: "/elsewhere" }).end(), /answered 307/],
    ["a reset", (_, response) => response.destroy(), /did not answer/],
    ["silence", () => {}, /ETIMEDOUT/],
  ])("keeps its URL out of the error after %s", async (name, listener, message) => {
    const { port } = await listenLocally(createServer(listener));
    const post = webhookAt(`http://127.0.0.1:${port}/hunter2`, { timeout: name === "silence" ? 100 : MINUTE });
    const error = await post({}).catch((it) => it);
    expect(error.message).toMatch(message);
    expect(error.message).not.toMatch(/hunter2|127\.0/);
  });

  it.each(["hunter2", "ftp://127.0.0.1/hunter2"])("refuses the address %s without showing it", (address) => {
    expect(() => webhookAt(address)).toThrow(/^TASKWARDEN_NOTIFY_URL is not an http or https URL; [^2]*$/);
  });
});
