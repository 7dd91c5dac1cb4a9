import { constants } from "node:os";
import { type Command, Option } from "commander";
import { InputError } from "../../api/errors.ts";
import { nameOf, type Pod } from "../../api/kubernetes.ts";
import { containerStatusOf } from "../../api/pod.ts";
import { PODS } from "../../api/resources.ts";
import { formatDuration, SECOND } from "../../api/time.ts";
import { type Copy, type CopyOptions, copyOf } from "../../debug/copy.ts";
import { removeExpiredCopies } from "../../debug/expiry.ts";
import { findOriginal, type Original } from "../../debug/original.ts";
import { runSession } from "../../debug/session.ts";
import { awaitStart } from "../../debug/start.ts";
import type { KubeClient } from "../../kube/client.ts";
import { nodeClockLag } from "../../pods/state.ts";
import { isKnownKind, parseOneReference, type Reference } from "../../queries/references.ts";
import { briefing, noShellAdvice } from "../debug/briefing.ts";
import { describeError } from "../describe-error.ts";
import { formatBrief, styleFor } from "../diagnosis-text.ts";
import { INTERRUPTS, type Io } from "../io.ts";
import { connectFor, durationOption, listFlag, type Pairs, pairsFlag } from "../options.ts";
import { printData } from "../output.ts";
import { oneLine } from "../terminal.ts";

interface Flags extends Omit<CopyOptions, "env" | "labels" | "with"> {
  env?: Pairs;
  label?: Pairs;
  with?: string[];
  pendingTimeout: number;
  keep?: boolean;
  dryRun?: boolean;
}

/** One call of `debug`. */
interface Visit {
  client: KubeClient;
  io: Io;
  original: Original;
  copy: Copy;
  options: CopyOptions & Flags;
  words: string[];
}

/** As `run` does for a pod that could never start. */
const CANNOT_START = 125;

export function define(command: Command, io: Io): void {
  command
    .description("Open a shell in a fresh, idle copy of a failed pod, or of a workload's")
    .argument("<name>", "a pod, task, Job, other owner or post-mortem, as NAME, KIND/NAME or KIND NAME")
    .argument("[command...]", "after --: run this instead of a shell, and exit with its code")
    .option("-c, --container <name>", "the container to copy (default: the one that failed)")
    .option("-e, --env <name=value>", "set a variable, such as one that was redacted; repeatable", pairsFlag())
    .option(
      "--label <name=value>",
      "give the copy a label, such as one that a NetworkPolicy needs; repeatable",
      pairsFlag(),
    )
    .option("--image <image>", "use this image instead")
    .option("--shell <path>", "the shell to use; bash is preferred to the default", "sh")
    .option("--toolbox <image>", "for an image with no shell: bring in this one's static busybox, such as busybox:musl")
    .addOption(
      new Option("--init <which>", "init containers to run again; auto: sidecars, and those that fill scratch volumes")
        .choices(["auto", "all", "none"])
        .default("auto"),
    )
    .option("--with <container>", "also run this container as it was; repeatable", listFlag)
    .addOption(durationOption("--ttl <duration>", "how long the copy lives at most", "1h", "7d"))
    .addOption(durationOption("--pending-timeout <duration>", "how long to wait for it to start", "5m", "7d"))
    .option("--keep", "leave the copy until --ttl is up, where it is otherwise deleted on exit")
    .option("--dry-run", "print the copy, and create nothing")
    .action(async (name: string, rest: string[], flags: Flags) => {
      const { reference, words } = splitSubject(command, name, rest);
      const options = { ...flags, env: flags.env ?? {}, labels: flags.label ?? {}, with: flags.with ?? [] };
      const client = await connectFor(command);
      const original = await findOriginal(client, reference);
      const copy = copyOf(original, options);
      io.stderr.write(briefing(original, copy, options));
      if (flags.dryRun) return printData(io, copy.pod, "yaml");
      await removeExpiredCopies(client).catch(() => {});
      await debug({ client, io, original, copy, options, words });
    });
}

/** `debug job load -- ls` has a kind and a name. `debug job -- ls` has a pod that is called job. */
function splitSubject(command: Command, first: string, rest: string[]): { reference: Reference; words: string[] } {
  const typed: readonly string[] = (command.parent as { rawArgs?: string[] } | null)?.rawArgs ?? [];
  const afterDashes = typed.includes("--") ? typed.length - typed.indexOf("--") - 1 : undefined;
  const hasKind = afterDashes === undefined ? rest.length > 0 && isKnownKind(first) : rest.length === afterDashes + 1;
  const subject = hasKind ? [first, ...rest.slice(0, 1)] : [first];
  return { reference: parseOneReference(subject), words: rest.slice(subject.length - 1) };
}

async function debug(visit: Visit): Promise<void> {
  const { client, io, copy, options } = visit;
  const interrupted = new AbortController();
  const onSignal = (signal: (typeof INTERRUPTS)[number]): void => interrupted.abort(128 + constants.signals[signal]);
  for (const signal of INTERRUPTS) process.once(signal, onSignal);
  let pod: Pod | undefined;
  try {
    pod = await client.create(PODS, copy.pod);
    io.stderr.write(`Starting pod ${pod.metadata?.name}, which expires in ${formatDuration(options.ttl)}.\n`);
    io.setExitCode(await enter(visit, pod, interrupted.signal));
  } catch (error) {
    if (!interrupted.signal.aborted) throw error;
    io.setExitCode(interrupted.signal.reason);
  } finally {
    if (pod) await leave(visit, pod);
    for (const signal of INTERRUPTS) process.off(signal, onSignal);
  }
}

async function enter(visit: Visit, created: Pod, signal: AbortSignal): Promise<number> {
  const { client, io, original, copy, options, words } = visit;
  const container = copy.container.name;
  const style = styleFor(io.stderr, io.env);
  const { pod, failure } = await awaitStart(client, created, {
    container,
    pendingTimeout: `${Math.ceil(options.pendingTimeout / SECOND)}s`,
    signal,
    onWaiting: (diagnosis) => io.stderr.write(formatBrief("Waiting", diagnosis, style)),
  });
  if (failure) {
    const advice = noShellAdvice(failure, copy, options);
    if (advice) throw new InputError(advice);
    io.stderr.write(formatBrief("The copy did not start", failure, style));
    if (copy.running.includes(failure.container ?? "")) io.stderr.write("Leave that container out with --init none.\n");
    return CANNOT_START;
  }
  const [then, now] = [original.imageIDOf(container), containerStatusOf(pod, container)?.imageID];
  if (!options.image && then?.includes("@") && now?.includes("@") && then.split("@")[1] !== now.split("@")[1]) {
    io.stderr.write(`${oneLine(`The image's tag has moved since. To get the one that failed: --image ${then}`)}\n`);
  }
  const code = await runSession(client, nameOf(pod), io, { container, shell: copy.shell, command: words, signal });
  const endOfLife = Date.parse(pod.status?.startTime ?? "") + nodeClockLag(pod) + options.ttl;
  if (code !== 0 && client.now() >= endOfLife) io.stderr.write("The copy's time was up; give it longer with --ttl.\n");
  return code;
}

async function leave({ client, io, copy, options }: Visit, pod: Pod): Promise<void> {
  const { name, namespace } = nameOf(pod);
  if (options.keep) {
    io.stderr.write(`To come back: kubectl exec -it -n ${namespace} ${name} -- ${oneLine(copy.shell)}\n`);
    return;
  }
  await client.delete(PODS, pod, { timeout: 10 * SECOND }).catch((error: unknown) => {
    io.stderr.write(`Pod ${name} could not be deleted, and will stop by itself: ${describeError(error)}\n`);
  });
}
