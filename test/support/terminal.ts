import { expect } from "vitest";
import { EXECUTABLE, type RunningCommand, spawnCommand } from "../../sandbox/drive/command.ts";
import { run } from "../../sandbox/processes.ts";
import { shellQuote } from "../../src/api/text.ts";
import { eventually } from "./eventually.ts";
import { cleanUp } from "./scope.ts";

export interface Terminal extends Pick<RunningCommand, "result"> {
  /** Of the executable. */
  pid: number;
  /** As closing its window would. */
  close(): void;
  type(keys: string): void;
  /** Waits until this appears after all that was waited for before. */
  shows(text: string | RegExp): Promise<void>;
  resize(columns: number, rows: number): Promise<void>;
}

interface TerminalOptions {
  columns: number;
  rows: number;
  kubeconfig: string;
  env?: Record<string, string>;
}

export function shellLine(args: string[]): string {
  return [process.execPath, EXECUTABLE, ...args].map(shellQuote).join(" ");
}

/** Runs a shell line in a pseudo-terminal, which util-linux's `script` provides. `stdout` is all that it is sent. */
export function spawnOnTerminal(line: string, { columns, rows, kubeconfig, env }: TerminalOptions): RunningCommand {
  const sized = `stty cols ${columns} rows ${rows}; ${line}`;
  const command = spawnCommand("script", ["--quiet", "--return", "--flush", "--command", sized, "/dev/null"], {
    stdin: null,
    env: { KUBECONFIG: kubeconfig, SHELL: "/bin/sh", TERM: "xterm", ...env },
  });
  cleanUp(() => command.kill("SIGKILL"));
  return command;
}

/** Runs the built executable on a terminal that a test can type into. */
export async function inTerminal(args: string[], options: TerminalOptions): Promise<Terminal> {
  const command = spawnOnTerminal(`echo $$ $(tty); exec ${shellLine(args)}`, options);
  const [, pid, device = ""] = await eventually(() => /^(\d+) (\/dev\/\S+)\r?\n/.exec(command.stdout) ?? false);
  let seen = 0;
  return {
    result: command.result,
    pid: Number(pid),
    close: () => void command.child.kill("SIGKILL"),
    type: (keys) => void command.child.stdin.write(keys),
    shows: (text) =>
      eventually(() => {
        const screen = command.stdout.slice(seen);
        const at = typeof text === "string" ? screen.indexOf(text) : screen.search(text);
        if (at < 0) throw new Error(`The terminal does not show ${text}:\n${command.stdout}`);
        seen += at + 1;
      }),
    resize: async (width, height) => void (await run("stty", ["-F", device, "cols", `${width}`, "rows", `${height}`])),
  };
}

/** For a busybox shell at its prompt: it follows a resize, survives Ctrl-C in a command, and passes its exit code on. */
export async function checkResizeInterruptAndExit(terminal: Terminal): Promise<void> {
  await terminal.resize(100, 30);
  terminal.type(`until [ "$(stty size)" = "30 100" ]; do sleep 1; done; sh -c 'echo now $((30+100)); sleep 1h'\r`);
  await terminal.shows("now 130");
  terminal.type("\x03");
  await terminal.shows("/ # ");
  terminal.type("exit 7\r");
  expect((await terminal.result).code).toBe(7);
}
