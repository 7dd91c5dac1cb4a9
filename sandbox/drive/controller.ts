import { messageOf } from "../../src/api/errors.ts";
import { waitUntil } from "../processes.ts";
import type { Sandbox } from "../sandbox.ts";
import { type CommandOptions, type CommandResult, EXECUTABLE, type RunningCommand, spawnCommand } from "./command.ts";

export interface ControllerOptions {
  kubeconfig: string;
  /** Default: all of them. */
  namespaces?: string[];
  /** More flags. They come last, and one that starts with `--leader-elect` replaces `--leader-elect=false`. */
  args?: string[];
  env?: CommandOptions["env"];
  executable?: CommandOptions["executable"];
  /** False returns as soon as it listens, without waiting for /readyz. */
  waitForReady?: boolean;
  /** Runs it inside this sandbox's network, with its `innerKubeconfig`. Its `url` is then out of reach. */
  inside?: Pick<Sandbox, "inNetwork">;
}

export interface Controller extends Pick<RunningCommand, "child" | "result" | "kill"> {
  /** Where /healthz, /readyz and /metrics are served, without a final slash. */
  url: string;
  /** Its log so far: JSON lines. */
  readonly logs: string;
  /** Sends SIGTERM, and waits for the end. */
  stop(): Promise<CommandResult>;
}

/** Runs `taskwarden controller` as a process of its own, on a free port. */
export async function launchController(options: ControllerOptions): Promise<Controller> {
  const { kubeconfig, namespaces, args = [], env, executable = EXECUTABLE, waitForReady = true, inside } = options;
  const line: [string, ...string[]] = [
    process.execPath,
    ...[executable, "controller", "--listen", "127.0.0.1:0"],
    ...(args.some((arg) => arg.startsWith("--leader-elect")) ? [] : ["--leader-elect=false"]),
    ...(namespaces === undefined ? [] : ["--namespaces", namespaces.join(",")]),
    ...args,
  ];
  const [program, ...rest] = inside?.inNetwork(line) ?? line;
  const command = spawnCommand(program, rest, { env: { KUBECONFIG: kubeconfig, ...env } });
  let url = "";
  let ended = false;
  command.child.on("close", () => {
    ended = true;
  });
  try {
    await waitUntil("the controller to be ready", 90_000, async () => {
      if (ended) return true;
      const listening = command.stderr.split("\n").find((line) => line.includes('"msg":"listening"'));
      if (listening === undefined) return false;
      url = `http://127.0.0.1:${JSON.parse(listening).port}`;
      if (inside) return !waitForReady || command.stderr.includes('"msg":"the caches have synced"');
      return !waitForReady || (await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(10_000) })).ok;
    });
    if (ended) throw new Error("The controller exited while starting");
  } catch (error) {
    const { stderr } = await command.kill("SIGKILL");
    throw new Error(`${messageOf(error)}. Its log:\n${stderr}`);
  }
  return {
    url,
    child: command.child,
    result: command.result,
    get logs() {
      return command.stderr;
    },
    kill: command.kill,
    stop: () => command.kill("SIGTERM"),
  };
}
