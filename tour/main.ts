import { Argument } from "commander";
import { commandLine, exitCodeFor } from "../sandbox/command-line.ts";
import { SandboxUnavailable } from "../sandbox/requirements.ts";
import { messageOf } from "../src/api/errors.ts";
import { HOUR } from "../src/api/time.ts";
import { inviteToExplore, playLive, type Show } from "./live.ts";
import { playRecorded } from "./recorded.ts";
import { SCENES } from "./scenes.ts";

const program = commandLine("npm start --", "A tour of taskwarden, with real pods on a cluster of its own.")
  .addArgument(new Argument("[scenes...]", "play only these").choices(SCENES.map(({ name }) => name)))
  .option("--keep", "afterwards, keep the cluster, the controller and the dashboard running until Ctrl-C")
  .parse();

const deferred: (() => Promise<unknown>)[] = [];
let ending = false;
/** Ctrl-C interrupts the tour, but is the normal way to end exploring. */
let codeOnInterrupt = 130;

const show: Show = {
  print: (line) => void (ending || console.log(line)),
  defer: (action) => void deferred.push(action),
};

async function end(code: number): Promise<void> {
  if (ending) return;
  ending = true;
  for (let action = deferred.pop(); action !== undefined; action = deferred.pop()) {
    await action().catch((error: unknown) => console.error(`Could not clean up: ${messageOf(error)}`));
  }
  process.exit(code);
}

async function tour(): Promise<void> {
  const chosen = SCENES.filter(({ name }) => program.args.length === 0 || program.args.includes(name));
  const { target, failures } = await playLive(chosen, show);
  const code = failures === 0 ? 0 : 1;
  if (!program.opts().keep) {
    const verdict = failures === 0 ? "That was the tour." : `${failures} of the scenes failed.`;
    show.print(`\n${verdict} To stay and look around, with the dashboard: npm start -- --keep`);
    return end(code);
  }
  codeOnInterrupt = code;
  inviteToExplore(target, show);
  // Signal handlers alone do not keep a process alive.
  setInterval(() => {}, HOUR);
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => void end(codeOnInterrupt));
// As when the output is piped to `head`.
process.stdout.on("error", () => void end(codeOnInterrupt));

await tour()
  .catch((error: unknown) => {
    if (error instanceof SandboxUnavailable) return playRecorded(error.message, show.print);
    throw error;
  })
  .catch((error: unknown) => {
    if (!ending) console.error(messageOf(error));
    return end(exitCodeFor(error));
  });
