import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { finished } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { messageOf, TaskwardenError } from "../api/errors.ts";
import { SECOND } from "../api/time.ts";
import { VERSION } from "../api/version.ts";
import { abortable } from "./abortable.ts";
import { dropIdleConnections } from "./agent.ts";
import { backoff } from "./backoff.ts";
import { type Credential, Credentials } from "./credentials.ts";
import { ConnectionError, hasCode, isTransient, toApiError } from "./errors.ts";
import { type Target, usesTls } from "./kubeconfig.ts";
import { ServerClock } from "./server-clock.ts";
import { Trust } from "./trust.ts";
import { warningsOf } from "./warnings.ts";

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
/** Warnings can outgrow the 16 KiB of headers that Node.js accepts by default. */
const MAX_HEADER_SIZE = 1024 * 1024;
const NEVER_SENT = new Set(["ECONNREFUSED", "EAI_AGAIN"]);
const WORTH_RETRYING = new Set([...NEVER_SENT, "ECONNRESET", "EPIPE"]);
/** OpenSSL's codes for a certificate that no valid authority of ours has signed. */
const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|ISSUER_CERT|LEAF_SIGNATURE|CERT_SIGNATURE_FAILURE|CERT_HAS_EXPIRED/;

/** HTTP to one API server: credentials, deadlines and retries. */
export class Transport {
  onResponse: ResponseObserver | undefined;
  readonly clock = new ServerClock();
  /** Told once of each warning that the server sends. The text is the server's, and may hold control characters. */
  onWarning: ((warning: string) => void) | undefined;
  readonly #reportedWarnings = new LRUCache<string, true>({ max: 1000 });
  readonly #credentials: Credentials;
  readonly #trust: Trust;
  readonly #protocol: typeof http | typeof https;
  readonly #server: string;

  constructor(
    readonly target: Target,
    private readonly agent: http.Agent,
  ) {
    this.#credentials = new Credentials(target);
    this.#trust = new Trust(target.cluster);
    this.#protocol = usesTls(target.cluster) ? https : http;
    this.#server = target.cluster.server.replace(/\/+$/, "");
  }

  json<T>(request: Request): Promise<T> {
    return this.#request(request, async (response) => {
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
    return this.#request(request, async (response) => response);
  }

  /**
   * Lets `open` connect with another protocol, such as exec's WebSocket. It is called again only if the server cannot
   * have acted, because it refused our credential or we refused its certificate.
   */
  upgrade<T>(request: Request, open: (url: string, options: https.RequestOptions) => Promise<T>): Promise<T> {
    const url = this.#url(request.path, request.query);
    return this.#withRetries({ ...request, retries: 0 }, (options) =>
      open(url, options).catch((error: NodeJS.ErrnoException) => {
        throw error instanceof TaskwardenError ? error : this.#unreachable(messageOf(error) || error.code, error.code);
      }),
    );
  }

  reportWarnings(response: IncomingMessage): void {
    for (const warning of warningsOf(response)) {
      if (this.#reportedWarnings.get(warning)) continue;
      this.#reportedWarnings.set(warning, true);
      this.onWarning?.(warning);
    }
  }

  /** Breaks every connection, so that watches which died without a word start again. */
  reconnect(): void {
    this.agent.destroy();
  }

  close(): void {
    this.#credentials.close();
    this.agent.destroy();
  }

  #request<T>(request: Request, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    return this.#withRetries(request, (options) => this.#try(request, options, read));
  }

  async #withRetries<T>(request: Request, attempt: (options: https.RequestOptions) => Promise<T>): Promise<T> {
    let renewed = false;
    let reloaded = false;
    for (let failures = 1; ; failures++) {
      const credential = await abortable(this.#credentials.get(), request.signal);
      try {
        return await attempt(this.#options(credential));
      } catch (error) {
        request.signal?.throwIfAborted();
        if (hasCode(error, 401) && !renewed) {
          this.#credentials.reject(credential);
          renewed = true;
          continue;
        }
        // The authority's file may have been rotated. Even a write is safe to repeat, since it was never sent.
        if (error instanceof ConnectionError && UNKNOWN_AUTHORITY.test(error.code ?? "") && !reloaded) {
          this.#trust.reload();
          reloaded = true;
          continue;
        }
        if (failures > (request.retries ?? 3) || !isSafeToRetry(request, error)) throw error;
        // An abort ends the pause, and the next try then throws its reason.
        await sleep(backoff(failures, error), undefined, { signal: request.signal }).catch(() => {});
      }
    }
  }

  async #try<T>(
    request: Request,
    options: https.RequestOptions,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const { method = "GET", timeout = DEFAULT_TIMEOUT, signal } = request;
    signal?.throwIfAborted();
    if (method !== "GET") request.beforeWrite?.();
    let code = 0;
    let overdue: ConnectionError | undefined;
    const deadlines: NodeJS.Timeout[] = [];
    let onAbort = (): void => {};
    try {
      const noteDate = this.clock.timeRequest();
      const outgoing = this.#send(request, options);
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
      noteDate(response.headers.date);
      this.reportWarnings(response);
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

  #send({ method = "GET", path, query, body, ...request }: Request, options: https.RequestOptions): http.ClientRequest {
    const url = this.#url(path, query);
    // Given a body as text, Node.js would encode the headers as UTF-8 too, and those are encoded already.
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...options.headers,
      accept: request.accept ?? "application/json, */*",
      ...(payload && {
        "content-type": request.contentType ?? "application/json",
        "content-length": payload.length,
      }),
    };
    return this.#protocol.request(url, { ...options, method, headers, signal: request.signal }).end(payload);
  }

  #options({ headers, cert, key }: Credential): https.RequestOptions {
    return {
      ...this.#trust.options(),
      agent: this.agent,
      headers: { ...headers, "user-agent": `taskwarden/${VERSION}` },
      maxHeaderSize: MAX_HEADER_SIZE,
      cert,
      key,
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
    const pieces: string[] = [];
    response.setEncoding("utf8").on("data", (piece: string) => pieces.push(piece));
    finished(response, (error) => (error ? reject(error) : resolve(pieces.join(""))));
  });
}
