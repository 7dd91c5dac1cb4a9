import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import { finished } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, TaskwardenError } from "../api/errors.ts";
import { SECOND } from "../api/time.ts";
import { VERSION } from "../api/version.ts";
import { dropIdleConnections } from "./agent.ts";
import { backoff } from "./backoff.ts";
import { type Credential, Credentials } from "./credentials.ts";
import { ConnectionError, hasCode, isTransient, toApiError } from "./errors.ts";
import { readPem, type Target } from "./kubeconfig.ts";

export type Query = Record<string, string | number | boolean | readonly string[] | undefined>;

export interface Request {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Query | undefined;
  body?: unknown;
  contentType?: string | undefined;
  accept?: string | undefined;
  signal?: AbortSignal | undefined;
  /** For the whole answer; for a stream, until its headers. */
  timeout?: number | undefined;
  /** Of a 429, and of a read that failed in passing. A write that may have happened is never sent again. */
  retries?: number | undefined;
  /** Called at the last moment before each try of a write. It throws to stop it. */
  beforeWrite?: (() => void) | undefined;
}

/** Told of every try. `code` is 0 when no answer came. */
export type ResponseObserver = (method: string, code: number) => void;

const DEFAULT_TIMEOUT = 30 * SECOND;
const CONNECT_TIMEOUT = 10 * SECOND;
const NEVER_SENT = new Set(["ECONNREFUSED", "EAI_AGAIN"]);
const WORTH_RETRYING = new Set([...NEVER_SENT, "ECONNRESET", "EPIPE"]);

/** HTTP to one API server: credentials, deadlines and retries. */
export class Transport {
  onResponse: ResponseObserver | undefined;
  readonly #credentials: Credentials;
  readonly #authority: string | undefined;
  readonly #server: string;

  constructor(
    readonly target: Target,
    private readonly agent: http.Agent,
  ) {
    const { cluster } = target;
    this.#credentials = new Credentials(target);
    this.#authority = readPem(
      cluster["certificate-authority-data"],
      cluster["certificate-authority"],
      "certificate authority",
    );
    this.#server = cluster.server.replace(/\/+$/, "");
  }

  json<T>(request: Request): Promise<T> {
    return this.#withRetries(request, async (response) => {
      const body = await readBody(response);
      try {
        return JSON.parse(body) as T;
      } catch {
        throw new ConnectionError(`${this.#server} did not answer as a Kubernetes API server; check your kubeconfig`);
      }
    });
  }

  /** Resolves with the body unread. The caller sets its own deadline for silence, and ends it through `signal`. */
  stream(request: Request): Promise<IncomingMessage> {
    return this.#withRetries(request, async (response) => response);
  }

  /** What another protocol, such as exec's WebSocket, needs to reach the same server. */
  async endpoint(path: string, query?: Query): Promise<{ url: string; options: https.RequestOptions }> {
    return { url: this.#url(path, query), options: this.#options(await this.#credentials.get()) };
  }

  close(): void {
    this.agent.destroy();
  }

  async #withRetries<T>(request: Request, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    let renewed = false;
    for (let failures = 1; ; failures++) {
      const credential = await this.#credentials.get();
      try {
        return await this.#try(request, credential, read);
      } catch (error) {
        request.signal?.throwIfAborted();
        if (hasCode(error, 401) && !renewed) {
          this.#credentials.reject(credential);
          renewed = true;
          continue;
        }
        if (failures > (request.retries ?? 3) || !isSafeToRetry(request, error)) throw error;
        // An abort ends the pause, and the next try then throws its reason.
        await sleep(backoff(failures, error), undefined, { signal: request.signal }).catch(() => {});
      }
    }
  }

  async #try<T>(request: Request, credential: Credential, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const { method = "GET", timeout = DEFAULT_TIMEOUT, signal } = request;
    signal?.throwIfAborted();
    if (method !== "GET") request.beforeWrite?.();
    let code = 0;
    let overdue: ConnectionError | undefined;
    const deadlines: NodeJS.Timeout[] = [];
    let onAbort = (): void => {};
    try {
      const outgoing = this.#send(request, credential);
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        // A request that is still waiting for a proxy's tunnel reports nothing when it is destroyed.
        const fail = (error: Error): void => {
          reject(error);
          outgoing.destroy(error);
        };
        const giveUpAfter = (delay: number): NodeJS.Timeout => {
          const deadline = setTimeout(() => {
            overdue = this.#unreachable(`no answer in ${Number((delay / SECOND).toFixed(1))} s`, "ETIMEDOUT");
            fail(overdue);
            dropIdleConnections(this.agent);
          }, delay);
          deadlines.push(deadline);
          return deadline;
        };
        giveUpAfter(timeout);
        onAbort = (): void => reject(signal?.reason);
        signal?.addEventListener("abort", onAbort);
        outgoing.once("socket", (socket) => {
          if (!socket.connecting) return;
          const connecting = giveUpAfter(CONNECT_TIMEOUT);
          socket.once("connect", () => clearTimeout(connecting));
        });
        // Otherwise a proxy's 403 would pass for the API server's.
        outgoing.once("proxyConnect", ({ statusCode }: { statusCode: number }) => {
          if (statusCode !== 200) reject(this.#unreachable(`the proxy answered ${statusCode}`, "EPROXY"));
        });
        outgoing.on("response", resolve).on("error", reject);
      });
      code = response.statusCode ?? 0;
      if (code >= 300) throw toApiError(code, await readBody(response), response.headers["retry-after"]);
      return await read(response);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof TaskwardenError) throw error;
      const cause = error as NodeJS.ErrnoException;
      throw overdue ?? this.#unreachable(messageOf(cause) || cause.code, cause.code);
    } finally {
      for (const deadline of deadlines) clearTimeout(deadline);
      signal?.removeEventListener("abort", onAbort);
      if (!signal?.aborted) this.onResponse?.(method, code);
    }
  }

  #send({ method = "GET", path, query, body, ...request }: Request, credential: Credential): http.ClientRequest {
    const url = this.#url(path, query);
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const options = this.#options(credential);
    const headers = {
      ...options.headers,
      accept: request.accept ?? "application/json, */*",
      ...(payload && {
        "content-type": request.contentType ?? "application/json",
        "content-length": Buffer.byteLength(payload),
      }),
    };
    const protocol = url.startsWith("http:") ? http : https;
    return protocol.request(url, { ...options, method, headers, signal: request.signal }).end(payload);
  }

  #options({ headers, cert, key }: Credential): https.RequestOptions {
    const { cluster } = this.target;
    const servername = cluster["tls-server-name"];
    return {
      agent: this.agent,
      headers: { ...headers, "user-agent": `taskwarden/${VERSION}` },
      ca: this.#authority,
      cert,
      key,
      ...(cluster["insecure-skip-tls-verify"] === true && { rejectUnauthorized: false }),
      ...(servername && !isIP(servername) && { servername }),
    };
  }

  #url(path: string, query: Query = {}): string {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) {
      for (const each of [value ?? []].flat()) search.append(name, String(each));
    }
    return `${this.#server}${path}${search.size > 0 ? `?${search}` : ""}`;
  }

  #unreachable(cause: string | undefined, code: string | undefined): ConnectionError {
    const remedy = /CERT|SSL|TLS|SIGNATURE/.test(code ?? "")
      ? "check the certificates in your kubeconfig"
      : "check that it is running, and your --context, VPN or proxy";
    return new ConnectionError(`cannot reach the API server at ${this.#server} (${cause}); ${remedy}`, code);
  }
}

function isSafeToRetry({ method = "GET" }: Request, error: unknown): boolean {
  if (error instanceof ConnectionError) return (method === "GET" ? WORTH_RETRYING : NEVER_SENT).has(error.code ?? "");
  return method === "GET" ? isTransient(error) : hasCode(error, 429);
}

/** By events, since setting up an async iterator costs more than reading a small reply. */
function readBody(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on("data", (chunk: Buffer) => chunks.push(chunk));
    finished(response, (error) => (error ? reject(error) : resolve(Buffer.concat(chunks).toString())));
  });
}
