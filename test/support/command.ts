import * as drive from "../../sandbox/drive/command.ts";
import { cleanUp } from "./scope.ts";

/** Starts the built executable, to be signalled or read as it runs. It is killed when the test ends. */
export function spawnTaskwarden(args: string[], options?: drive.CommandOptions): drive.RunningCommand {
  // Tests name the authorities that they trust, and reading the machine's would slow every start of Node.js.
  const env = { NODE_EXTRA_CA_CERTS: undefined, ...options?.env };
  const command = drive.spawnTaskwarden(args, { ...options, env });
  cleanUp(() => command.kill("SIGKILL"));
  return command;
}

/** Runs the built executable to its end, whatever its exit code. */
export function taskwarden(args: string[], options?: drive.CommandOptions): Promise<drive.CommandResult> {
  return spawnTaskwarden(args, options).result;
}
