import { spawnSync } from "node:child_process";

import { InputError } from "../src/api/errors.ts";
import { DAY, parseDuration } from "../src/api/time.ts";
import { commandLine, exitCodeFor } from "./command-line.ts";
import { exportLine } from "./exports.ts";
import { defaultFolder, stopSandbox } from "./folders.ts";
import { SandboxUnavailable } from "./requirements.ts";
import { attachSandbox, isRunning, type Sandbox } from "./sandbox.ts";
import { startSandbox } from "./start.ts";

const LONGEST_LIFETIME = 7 * DAY;

const program = commandLine("npm run sandbox --", "A one-node Kubernetes cluster that needs no Docker.");
program.option("--folder <folder>", "where the sandbox keeps everything", defaultFolder());
const folder = (): string => program.opts().folder;

program
  .command("up")
  .description("start it unless it is running, and print the variables that point at it")
  .option("--lifetime <duration>", "stop by itself after this long", "3h")
  .option("--lift-rate-limits", "let the controller manager and the scheduler run at full speed")
  .action(async (options: { lifetime: string; liftRateLimits?: boolean }) => {
    const lifetime = parseDuration(options.lifetime);
    if (lifetime === 0 || lifetime > LONGEST_LIFETIME) throw new InputError("--lifetime must be between 1s and 7d.");
    if (isRunning(folder())) return printExports(attachSandbox(folder()));
    const onProgress = (step: string): void => console.error(step);
    const sandbox = await startSandbox({ ...options, folder: folder(), lifetime, detached: true, onProgress });
    console.error(`Kubernetes ${sandbox.kubernetesVersion} is ready, and stops by itself in ${options.lifetime}.`);
    printExports(sandbox);
  });

program
  .command("down")
  .description("stop it, and delete its data and logs")
  .action(() => stopSandbox(folder()));

program
  .command("status")
  .description("print the variables that point at it, or fail if it is not running")
  .action(() => printExports(attachSandbox(folder())));

program
  .command("enter <command...>")
  .description("run a command inside its network (put -- before the command)")
  .action((command: string[]) => {
    const [nsenter, ...args] = attachSandbox(folder()).inNetwork(command);
    process.exitCode = spawnSync(nsenter, args, { stdio: "inherit" }).status ?? 1;
  });

function printExports(sandbox: Sandbox): void {
  console.log(exportLine(sandbox));
}

await program.parseAsync().catch((error: Error) => {
  console.error(error instanceof SandboxUnavailable ? `No sandbox can start: ${error.message}.` : error.message);
  process.exitCode = exitCodeFor(error);
});
