import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { pino } from "pino";
import { describe, expect, it, vi } from "vitest";
import { eventually } from "../../test/support/eventually.ts";
import { localServer } from "../../test/support/local-server.ts";
import { cleanUp } from "../../test/support/scope.ts";
import type { Event } from "../api/kubernetes.ts";
import { PODS } from "../api/resources.ts";
import { HOUR, MINUTE } from "../api/time.ts";
import { clusterClock } from "./clock.ts";
import { Controller } from "./controller.ts";
import { EventRecorder } from "./event-recorder.ts";
import { parseAddress, serve } from "./server.ts";

const SUBJECT = { apiVersion: "v1", kind: "Pod", metadata: { namespace: "a", name: "b", uid: "1" } };
const notice = (message: string) => ({ type: "Warning", reason: "Stuck", message }) as const;

async function runController(setUp: (controller: Controller) => void, now = Date.now) {
  const client = await (await localServer()).connect();
  const controller = new Controller({
    client,
    log: pino({ level: "silent" }),
    clock: { ...clusterClock({ now: () => Date.now() }), now },
  });
  setUp(controller);
  const server = await serve({ host: "127.0.0.1", port: 0 }, controller, controller.metrics);
  cleanUp(() => server.close());
  const stop = new AbortController();
  cleanUp(() => stop.abort());
  const ended = controller.run(stop.signal);
  const get = (path: string) => fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`);
  return { controller, get, stop, ended };
}

it("fails /healthz when a reconcile never returns", async () => {
  let now = 0;
  const reconcile = vi.fn(() => new Promise<undefined>(() => {}));
  const { get } = await runController(
    (controller) => controller.queue("stuck", reconcile).add("a"),
    () => now,
  );
  await eventually(() => reconcile.mock.calls.length > 0);
  expect((await get("/healthz")).status).toBe(200);
  now += 11 * MINUTE;
  const reply = await get("/healthz");
  expect([reply.status, await reply.text()]).toEqual([503, "a reconcile in the stuck queue has not returned\n"]);
  expect(await (await get("/metrics")).text()).toContain('taskwarden_queue_depth{queue="stuck"} 0');
  expect((await get("/other")).status).toBe(404);
});

it("lets features finish their writes at shutdown, and allows none afterwards", async () => {
  const written = vi.fn();
  const { controller, get, stop, ended } = await runController((it) =>
    it.onStopping(() => it.client.create(PODS, SUBJECT).then(written)),
  );
  await eventually(async () => (await get("/readyz")).ok);
  stop.abort();
  await ended;
  expect(written).toHaveBeenCalledOnce();
  expect((await get("/readyz")).status).toBe(503);
  await expect(controller.client.create(PODS, SUBJECT)).rejects.toThrow(/does not hold the lease/);
});

it("reads --listen", () => {
  expect(parseAddress(":8080")).toEqual({ host: undefined, port: 8080 });
  expect(parseAddress("[::1]:0")).toEqual({ host: "::1", port: 0 });
  for (const text of ["8080", "a:99999", "::1:80"]) expect(() => parseAddress(text)).toThrow(/HOST:PORT/);
});

describe("the Event recorder", () => {
  async function recorderAnswering(status: (count: number) => number | "hang") {
    const sent: [string | undefined, Event][] = [];
    // This runs once the server has closed. It hurries the rest of a flood, whose timers would reach into later tests.
    cleanUp(async () => {
      let now = performance.now();
      const clock = vi.spyOn(performance, "now").mockImplementation(() => {
        now += MINUTE;
        return now;
      });
      await recorder.flush().finally(() => clock.mockRestore());
    });
    const server = await localServer(async (request, response, count) => {
      sent.push([request.method, (await json(request)) as Event]);
      const code = status(count);
      if (code !== "hang") response.writeHead(code).end(JSON.stringify({ message: "no", reason: "AlreadyExists" }));
    });
    const time = { now: Date.now() };
    const onDropped = vi.fn();
    // What is left of a flood must not reach a later test's server, which may get the same port.
    const ended = new AbortController();
    const client = (await server.connect()).guarded(() => ended.signal.throwIfAborted());
    cleanUp(() => ended.abort());
    const recorder = new EventRecorder(
      client,
      { ...clusterClock({ now: () => Date.now() }), now: () => time.now },
      onDropped,
    );
    return { recorder, sent, time, onDropped };
  }

  it("writes on change only, and refreshes an Event before the server would forget it", async () => {
    const { recorder, sent, time } = await recorderAnswering((count) => (count === 3 ? 409 : 200));
    for (const message of ["one", "one", "x".repeat(5000), "one"]) await recorder.record(SUBJECT, notice(message));
    time.now += HOUR / 2;
    await recorder.record(SUBJECT, notice("one"));
    expect(sent.map(([method, { message }]) => `${method} ${message?.length}`)).toEqual([
      "POST 3",
      "POST 1024",
      "POST 3",
      "PATCH undefined",
    ]);
    expect(sent[2]?.[1].metadata.name).toBe(sent[0]?.[1].metadata.name);
  });

  it("does not remember a subject's last Event", async () => {
    const { recorder, sent } = await recorderAnswering(() => 200);
    for (let call = 0; call < 2; call++) await recorder.record(SUBJECT, { ...notice("end"), isLast: true });
    expect(sent.map(([method, event]) => [method, "isLast" in event])).toEqual(Array(2).fill(["POST", false]));
  });

  it("swallows a failure, and tries that Event again when next asked", async () => {
    const { recorder, sent, onDropped } = await recorderAnswering((count) => (count === 1 ? 403 : 200));
    for (let call = 0; call < 3; call++) await recorder.record(SUBJECT, notice("one"));
    expect([sent.length, onDropped.mock.calls.length]).toEqual([2, 1]);
  });

  it("keeps a flood that can wait, and lets another Event go ahead of it", async () => {
    const { recorder, sent, onDropped } = await recorderAnswering((count) =>
      sent[count - 1][1].message === "now" ? 200 : "hang",
    );
    for (let count = 0; count < 5000; count++)
      void recorder.record(SUBJECT, { ...notice(String(count)), canWait: true });
    await recorder.record(SUBJECT, notice("now"));
    expect(sent.map(([, { message }]) => message)).toContain("now");
    expect(onDropped).not.toHaveBeenCalled();
  });

  it("writes all of a flood, at a hundred a second after the first hundred", async () => {
    const { recorder, sent } = await recorderAnswering(() => 200);
    const began = performance.now();
    for (let count = 0; count < 220; count++)
      void recorder.record(SUBJECT, { ...notice(String(count)), canWait: true });
    await recorder.flush();
    expect(performance.now() - began).toBeGreaterThan(1000);
    expect(new Set(sent.map(([, { message }]) => message)).size).toBe(220);
    expect(sent.filter(([, event]) => "canWait" in event)).toEqual([]);
  });

  it("drops what a silent server cannot take", async () => {
    const { recorder, onDropped } = await recorderAnswering(() => "hang");
    for (let count = 0; count < 2050; count++) void recorder.record(SUBJECT, notice(String(count)));
    expect(onDropped).toHaveBeenCalledTimes(50);
  });
});
