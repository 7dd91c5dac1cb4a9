import { TaskwardenError } from "../api/errors.ts";
import { parseJson } from "../api/json.ts";
import type { Status } from "../api/kubernetes.ts";

/** The kubeconfig or its credentials cannot be used. */
export class ConfigError extends TaskwardenError {
  override name = "ConfigError";
}

/** No answer came from the API server. A write may have happened all the same. */
export class ConnectionError extends TaskwardenError {
  override name = "ConnectionError";
  constructor(
    message: string,
    /** The system's error code, such as ECONNREFUSED. */
    readonly code?: string,
  ) {
    super(message);
  }
}

/** The API server said no. `message` is its own words. */
export class ApiError extends TaskwardenError {
  override name = "ApiError";
  constructor(
    readonly code: number,
    message: string,
    readonly details: { reason?: string | undefined; retryAfter?: number | undefined; status?: Status } = {},
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export const isNotFound = (error: unknown): error is ApiError => hasCode(error, 404);
export const isAlreadyExists = (error: unknown): error is ApiError =>
  hasCode(error, 409) && error.details.reason === "AlreadyExists";

/** Trying again later may work. */
export function isTransient(error: unknown): boolean {
  return error instanceof ConnectionError || (error instanceof ApiError && (error.code === 429 || error.code >= 500));
}

/** For `.catch()`: turns the given HTTP statuses into undefined. */
export function ignore(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
    return undefined;
  };
}

/** The body may be a Status, or plain text from a proxy or the rate limiter. */
export function toApiError(code: number, body: string, retryAfterHeader?: string): ApiError {
  const status = parseStatus(body);
  const message = status?.message || body.trim().slice(0, 500) || `the server answered ${code}`;
  const retryAfter = parseRetryAfter(retryAfterHeader ?? status?.details?.retryAfterSeconds?.toString());
  return new ApiError(code, message, { reason: status?.reason, retryAfter, ...(status && { status }) });
}

function parseStatus(body: string): Status | undefined {
  const status = parseJson<Status>(body);
  return typeof status?.message === "string" ? status : undefined;
}

function parseRetryAfter(value: string | undefined): number | undefined {
  if (!value) return undefined;
  const delay = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
}
