import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { InputError } from "../api/errors.ts";
import { SECOND } from "../api/time.ts";
import { VERSION } from "../api/version.ts";
import { createAgent } from "../kube/agent.ts";
import { ConnectionError, hasCode, isTransient, toApiError } from "../kube/errors.ts";

export const URL_VARIABLE = "TASKWARDEN_NOTIFY_URL";

/** Sends one body, once. The URL is a secret, so no error holds any of it, nor the reply, which may quote it. */
export type Post = (body: object) => Promise<void>;

/** How to send, and whom to tell what came of each try. */
export interface Delivery {
  post: Post;
  onSent(): void;
  onRetry(cause: string, tries: number): void;
  onDropped(cause: string): void;
}

/** About four minutes of them. */
export const USUAL_TRIES = 10;

/** Whether the same body is worth sending again. */
export function isWorthResending(error: unknown): boolean {
  return isTransient(error) || hasCode(error, 408);
}

interface WebhookOptions {
  timeout?: number;
  /** Completes the path that the operator gave. */
  pathOf?(given: string): string;
}

export function webhookAt(address: string, { timeout = 10 * SECOND, pathOf }: WebhookOptions = {}): Post {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new InputError(`${URL_VARIABLE} is not an http or https URL; correct it, or unset it to send nothing`);
  }
  if (pathOf) url.pathname = pathOf(url.pathname);
  let agent: http.Agent | undefined;

  return async (body) => {
    agent ??= await createAgent({ server: url.origin });
    const payload = JSON.stringify(body);
    const headers = {
      "content-type": "application/json",
      "content-length": Buffer.byteLength(payload),
      "user-agent": `taskwarden/${VERSION}`,
    };
    const signal = AbortSignal.timeout(timeout);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // A request that is still waiting for a proxy's tunnel does not report the abort itself.
      signal.addEventListener("abort", reject);
      const protocol = url.protocol === "http:" ? http : https;
      protocol.request(url, { method: "POST", agent, headers, signal }, resolve).on("error", reject).end(payload);
    }).catch(({ code }: NodeJS.ErrnoException) => {
      throw new ConnectionError(`the webhook did not answer (${signal.aborted ? "ETIMEDOUT" : code})`);
    });
    const { statusCode = 0 } = response.on("error", () => {}).resume();
    // A redirect is not followed: the log would go to a host that the operator did not name.
    if (statusCode >= 300) {
      throw toApiError(statusCode, `the webhook answered ${statusCode}`, response.headers["retry-after"]);
    }
  };
}
