import { describe, expect, it } from "vitest";
import { eventually } from "../../test/support/eventually.ts";
import { localServer } from "../../test/support/local-server.ts";
import { PODS } from "../api/resources.ts";
import { MINUTE } from "../api/time.ts";
import { VERSION } from "../api/version.ts";
import { backoff } from "./backoff.ts";
import { fieldSelector, pathOf } from "./client.ts";
import { toApiError } from "./errors.ts";

const POD = { namespace: "a", name: "b" };

it("sends many requests down one connection, under its own name and the server's path prefix", async () => {
  const server = await localServer();
  const client = await server.connect({}, { server: `${server.cluster.server}/k8s/clusters/c-1/` });
  for (let call = 0; call < 20; call++) await client.get(PODS, POD);
  expect(server.sockets).toHaveLength(1);
  expect(server.requests[0]).toMatchObject({
    url: "/k8s/clusters/c-1/api/v1/namespaces/a/pods/b",
    headers: { "user-agent": `taskwarden/${VERSION}` },
  });
});

it("checks the server's name, unless told not to", async () => {
  const server = await localServer(undefined, { names: "DNS:api.invalid,IP:127.0.0.2" });
  const get = async (cluster: object) => (await server.connect({}, cluster)).get(PODS, POD);
  await expect(get({})).rejects.toThrow(/check the certificates/);
  await expect(get({ "tls-server-name": "api.invalid" })).resolves.toEqual({});
  await expect(get({ "tls-server-name": "127.0.0.2" })).resolves.toEqual({});
  await expect(get({ "insecure-skip-tls-verify": true, "certificate-authority-data": "" })).resolves.toEqual({});
});

describe("deadlines", () => {
  it.each(["headers", "body"])("gives up on %s that never come", async (part) => {
    const server = await localServer((_, response) => part === "body" && response.write("{"));
    await expect((await server.connect()).get(PODS, POD, { timeout: 300 })).rejects.toMatchObject({
      name: "ConnectionError",
      code: "ETIMEDOUT",
    });
  });

  it("drops the idle connections too when one goes dead", async () => {
    const server = await localServer((_, response, count) => count <= 3 && response.end("{}"));
    const client = await server.connect();
    await Promise.all([1, 2, 3].map(() => client.get(PODS, POD)));
    await expect(client.get(PODS, POD, { timeout: 100 })).rejects.toThrow(/no answer/);
    await eventually(() => expect(server.sockets.filter((socket) => !socket.destroyed)).toEqual([]), {
      timeout: 20_000,
    });
  });

  it("rejects with the signal's reason, even while backing off", async () => {
    const stop = new AbortController();
    const client = await (await localServer((_, it) => it.writeHead(429, { "retry-after": "200" }).end())).connect();
    client.transport.onResponse = () => setImmediate(() => stop.abort(new Error("enough")));
    await expect(client.get(PODS, POD, { signal: stop.signal })).rejects.toThrow("enough");
  });
});

describe("retries", () => {
  it("waits as long as Retry-After says before it sends a write again", async () => {
    const times: number[] = [];
    const server = await localServer((_, response, count) => {
      times.push(performance.now());
      response.writeHead(count === 1 ? 429 : 200, { "retry-after": "1" }).end(count === 1 ? "Slow down" : "{}");
    });
    await (await server.connect()).create(PODS, { metadata: POD });
    expect((times[1] ?? 0) - (times[0] ?? 0)).toBeGreaterThan(950);
  });

  it.each(["500", "reset", "reply cut short"])("repeats a read after a %s, but never a write", async (fault) => {
    const server = await localServer((_, response, count) => {
      if (count === 2) response.end("{}");
      else if (fault === "reset") response.destroy();
      else if (fault === "500") response.writeHead(500).end();
      else response.writeHead(200, { "content-length": 100 }).write("{}", () => response.destroy());
    });
    const client = await server.connect();
    await client.get(PODS, POD);
    await expect(client.create(PODS, { metadata: POD })).rejects.toThrow();
    expect(server.requests.map(({ method }) => method)).toEqual(["GET", "GET", "POST"]);
  });

  it("asks the guard before every try of a write, and never before a read", async () => {
    const server = await localServer((_, response, count) => response.writeHead(count === 1 ? 429 : 200).end("{}"));
    const client = (await server.connect()).guarded(() => {
      if (server.requests.length > 0) throw new Error("deposed");
    });
    await expect(client.create(PODS, { metadata: POD })).rejects.toThrow("deposed");
    await client.get(PODS, POD);
    expect(server.requests.map(({ method }) => method)).toEqual(["POST", "GET"]);
  });

  it("reads the wait from a date or from the Status, and bounds it", () => {
    const status = JSON.stringify({ message: "later", details: { retryAfterSeconds: 7 } });
    expect(backoff(1, toApiError(429, status))).toBe(7000);
    expect(backoff(1, toApiError(429, "", new Date(Date.now() + 3 * MINUTE).toUTCString()))).toBeGreaterThan(MINUTE);
    expect(backoff(1, toApiError(429, "", "999999"))).toBe(5 * MINUTE);
    expect(backoff(5000, toApiError(429, "", "soon"))).toBeLessThanOrEqual(15_000);
  });
});

it("says so when the server is not Kubernetes", async () => {
  const client = await (await localServer((_, response) => response.end("<html>Sign in</html>"))).connect();
  await expect(client.get(PODS, POD)).rejects.toThrow(/did not answer as a Kubernetes API server/);
});

it("keeps names and selector values from meaning more than they say", () => {
  for (const name of ["", ".", "..", "a/b", "%2e"]) expect(() => pathOf(PODS, { name })).toThrow(/not a valid name/);
  expect(pathOf(PODS, { namespace: "a", name: "b?c" })).toBe("/api/v1/namespaces/a/pods/b%3Fc");
  expect(fieldSelector({ name: "a,b=c" })).toBe("name=a\\,b\\=c");
});
