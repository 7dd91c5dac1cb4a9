import { connect } from "../kube/connect.ts";
import { type Inspector, inspectorOf } from "./inspector.ts";
import { run } from "./run.ts";
import { originOf, resultFrom, taskClientOf } from "./task-client.ts";
import type {
  ClientOptions,
  FollowOptions,
  InputOptions,
  RunResult,
  Submission,
  TaskClient,
  TaskEvent,
  TaskRequest,
} from "./types.ts";
import { withClient } from "./with-client.ts";

export interface RunOptions extends ClientOptions, InputOptions, Pick<FollowOptions, "signal" | "cancelSignal"> {
  /** Gets the main container's log, byte for byte. The stream waits for a promise that it returns. */
  onLog?: ((bytes: Buffer) => unknown) | undefined;
  /** Gets every event but the log's. */
  onEvent?: ((event: Exclude<TaskEvent, { type: "log" }>) => unknown) | undefined;
}

/**
 * A client for the tasks of one namespace. Nothing is sent until its first call.
 * @example
 * const client = await createClient({ namespace: "etl" });
 * await client.submit({ name: "load-42", image: "example.com/etl:v9", command: ["load"] });
 * const { exitCode } = await client.wait("load-42");
 */
export async function createClient(options: ClientOptions = {}): Promise<TaskClient & Inspector> {
  const kube = await connect(options);
  return { ...taskClientOf(kube), ...inspectorOf(kube) };
}

/**
 * Runs one task to its end. A task that fails is a result, and not a rejection.
 * @example
 * const { succeeded, task } = await runTask(
 *   { image: "alpine", command: ["sh", "-c", "echo hello"], timeout: "5m" },
 *   { namespace: "etl", onLog: (bytes) => process.stdout.write(bytes) },
 * );
 * if (!succeeded) console.error(task.status?.reason, task.status?.message);
 */
export async function runTask(request: TaskRequest, options: RunOptions = {}): Promise<RunResult> {
  const { signal, cancelSignal, stdin, terminal, onLog, onEvent } = options;
  return withClient(options, async (client) => {
    const events = run(client, request, { signal, cancelSignal, stdin, terminal, log: onLog ? {} : false });
    let submission: Submission | undefined;
    const result = await resultFrom(events, (event) => {
      if (event.type === "submitted") submission = event;
      return event.type === "log" ? onLog?.(event.bytes) : onEvent?.(event);
    });
    return { ...result, ...originOf(submission) };
  });
}
