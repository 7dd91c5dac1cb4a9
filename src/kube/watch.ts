import { finished, type Readable } from "node:stream";
import type { KubeObject, Status } from "../api/kubernetes.ts";
import type { Resource } from "../api/resources.ts";
import { SECOND } from "../api/time.ts";
import { acceptMetadata, type KubeClient, pathOf, type Selection } from "./client.ts";
import { ApiError } from "./errors.ts";

export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: T;
}

export interface WatchOptions extends Selection {
  resourceVersion: string;
  /** Servers without the WatchList feature refuse this with a 422. */
  skipInitialEvents?: boolean | undefined;
  signal: AbortSignal;
  /** A connection that says nothing for this long is dropped. */
  silenceTimeout?: number | undefined;
  onOpen?: () => void;
}

/** A healthy server sends a bookmark about once a minute. */
const SILENCE_TIMEOUT = 90 * SECOND;

/** One watch connection. Returns when it ends, breaks or falls silent; throws what the server reports. */
export async function watch<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  options: WatchOptions,
  onEvent: (event: WatchEvent<T>) => void,
): Promise<void> {
  const { namespace, labelSelector, fieldSelector, resourceVersion, signal } = options;
  const response = await client.transport.stream({
    path: pathOf(resource, { namespace }),
    query: {
      watch: true,
      allowWatchBookmarks: true,
      labelSelector,
      fieldSelector,
      resourceVersion,
      ...(options.skipInitialEvents && { sendInitialEvents: false, resourceVersionMatch: "NotOlderThan" }),
      // Spread out, so that all watches do not reconnect together.
      timeoutSeconds: 300 + Math.floor(Math.random() * 300),
    },
    accept: options.metadataOnly ? acceptMetadata("PartialObjectMetadata") : undefined,
    timeout: options.silenceTimeout,
    retries: 0,
    signal,
  });
  options.onOpen?.();
  const silence = setTimeout(() => response.destroy(), options.silenceTimeout ?? SILENCE_TIMEOUT);
  let partial = "";
  try {
    await readUntilBroken(response, (chunk) => {
      silence.refresh();
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) {
        if (!line.trim()) continue;
        const event = JSON.parse(line) as WatchEvent<T> | { type: "ERROR"; object: Status };
        if (event.type === "ERROR") throw toWatchError(event.object);
        onEvent(event);
      }
    });
  } finally {
    clearTimeout(silence);
    response.destroy();
  }
}

/** Rejects with what `onText` throws. It listens, because `for await` adds a tenth to the cost of a lone change. */
function readUntilBroken(stream: Readable, onText: (text: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.setEncoding("utf8").on("data", (text: string) => {
      try {
        onText(text);
      } catch (error) {
        reject(error);
        // Whatever has already arrived behind the error must not be passed on.
        stream.destroy();
      }
    });
    // A reset is just an end: the caller resumes from the last version that it saw.
    finished(stream, () => resolve());
  });
}

function toWatchError(status: Status): ApiError {
  return new ApiError(status.code ?? 500, status.message ?? "the watch failed", { reason: status.reason, status });
}
