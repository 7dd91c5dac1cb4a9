import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import WebSocket from "ws";
import { TaskwardenError } from "../api/errors.ts";
import { parseJson } from "../api/json.ts";
import type { ObjectName, Status } from "../api/kubernetes.ts";
import { PODS } from "../api/resources.ts";
import { SECOND } from "../api/time.ts";
import { type KubeClient, pathOf } from "./client.ts";
import { ConnectionError, toApiError } from "./errors.ts";
import type { Request, Transport } from "./transport.ts";

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface ExecOptions {
  container: string;
  command: readonly string[];
  stdin?: Readable | undefined;
  stdout?: Writable | undefined;
  /** A terminal has one stream for both. */
  stderr?: Writable | undefined;
  /** Gives the command a terminal of this size. */
  terminal?: TerminalSize | undefined;
  signal?: AbortSignal | undefined;
  /** Default: the best that the server has. */
  protocols?: readonly string[] | undefined;
}

type StreamOptions = Omit<ExecOptions, "container" | "command">;

export interface ExecSession {
  /** False before Kubernetes 1.30, where the command is never told that its input has ended. */
  canCloseStdin: boolean;
  resize(size: TerminalSize): void;
  /** Resolves once all the output has been written. */
  exitCode: Promise<number>;
}

export const EXEC_V4 = "v4.channel.k8s.io";
const EXEC_V5 = "v5.channel.k8s.io";
const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4, close: 255 } as const;
/** Load balancers drop a connection that says nothing for a minute. */
const PING_INTERVAL = 15 * SECOND;

/** Starts a command in a running container. It is never tried twice. */
export function exec(client: KubeClient, pod: ObjectName, options: ExecOptions): Promise<ExecSession> {
  const { container, command, stdin, terminal } = options;
  const query = { container, command, stdin: Boolean(stdin), stdout: true, stderr: !terminal, tty: Boolean(terminal) };
  return open(client, { path: pathOf(PODS, pod, "exec"), query }, options);
}

/** Writes to the standard input of a container's own process. Its output is left to the log. */
export function attachInput(
  client: KubeClient,
  pod: ObjectName,
  options: Pick<ExecOptions, "container" | "stdin" | "signal">,
): Promise<ExecSession> {
  const query = { container: options.container, stdin: true };
  return open(client, { path: pathOf(PODS, pod, "attach"), query }, options);
}

async function open({ transport }: KubeClient, target: Request, options: StreamOptions): Promise<ExecSession> {
  const { stdin, terminal, signal, protocols = [EXEC_V5, EXEC_V4] } = options;
  const request = { ...target, signal };
  const { socket, exitCode } = await transport.upgrade(request, async (url, connection) => {
    signal?.throwIfAborted();
    const socket = new WebSocket(url, [...protocols], {
      ...(connection as WebSocket.ClientOptions),
      handshakeTimeout: 30 * SECOND,
      perMessageDeflate: false,
    });
    const exitCode = receive(socket, options);
    await Promise.race([opening(socket, transport), exitCode]);
    return { socket, exitCode };
  });

  const send = (channel: number, data: Uint8Array, done?: () => void): void =>
    socket.send(Buffer.concat([Uint8Array.of(channel), data]), () => done?.());
  const resize = ({ columns, rows }: TerminalSize): void =>
    send(CHANNEL.resize, Buffer.from(JSON.stringify({ Width: columns, Height: rows })));
  const canCloseStdin = socket.protocol === EXEC_V5;
  const isOpen = (): boolean => socket.readyState === WebSocket.OPEN;
  const onInput = (chunk: Buffer | string): void => {
    stdin?.pause();
    send(CHANNEL.stdin, Buffer.from(chunk), () => isOpen() && stdin?.resume());
  };
  const onEnd = (): void => void (canCloseStdin && send(CHANNEL.close, Uint8Array.of(CHANNEL.stdin)));
  if (terminal) resize(terminal);
  if (stdin?.readableEnded) onEnd();
  else stdin?.on("data", onInput).on("end", onEnd).resume();
  const pings = setInterval(() => socket.ping(undefined, undefined, () => {}), PING_INTERVAL);
  const tidyUp = (): void => {
    clearInterval(pings);
    stdin?.off("data", onInput).off("end", onEnd).pause();
  };
  return { canCloseStdin, resize, exitCode: exitCode.finally(tidyUp) };
}

function opening(socket: WebSocket, transport: Transport): Promise<void> {
  return new Promise((resolve, reject) => {
    socket.once("open", resolve).once("error", reject);
    socket.once("upgrade", (response) => transport.reportWarnings(response));
    socket.once("unexpected-response", (_request, response) => {
      transport.reportWarnings(response);
      void text(response)
        .catch(() => "")
        .then((body) => {
          reject(toApiError(response.statusCode ?? 0, body));
          socket.terminate();
        });
    });
  });
}

function receive(socket: WebSocket, { stdout, stderr, signal }: StreamOptions): Promise<number> {
  const outputs: Record<number, Writable | undefined> = { [CHANNEL.stdout]: stdout, [CHANNEL.stderr]: stderr };
  const stop = (): void => socket.terminate();
  signal?.addEventListener("abort", stop);
  let status = "";
  let cause = "the server closed it";
  socket.on("error", (error) => {
    cause = error.message;
  });
  socket.on("message", (message: Buffer) => {
    const channel = message[0] ?? CHANNEL.close;
    const output = outputs[channel];
    if (channel === CHANNEL.status) status += message.subarray(1).toString();
    else if (output && message.length > 1 && !output.write(message.subarray(1)) && !socket.isPaused) {
      socket.pause();
      output.once("drain", () => socket.resume());
    }
  });
  return new Promise<void>((resolve) => socket.once("close", () => resolve())).then(() => {
    signal?.removeEventListener("abort", stop);
    signal?.throwIfAborted();
    return exitCodeOf(status, cause);
  });
}

/** A connection that ends without a status is never a success. */
function exitCodeOf(json: string, cause: string): number {
  const status = parseJson<Status>(json);
  if (!status) {
    throw new ConnectionError(`the connection to the container was lost (${cause}); the command may still be running`);
  }
  if (status.status === "Success") return 0;
  const code = status.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (code === undefined) throw new TaskwardenError(`cannot run a command in the container: ${status.message}`);
  return Number(code);
}
