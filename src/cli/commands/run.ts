import type { Command } from "commander";
import type { WardenTask } from "../../api/task.ts";
import { buildTask, checkRequest } from "../../client/build-task.ts";
import { withInteraction } from "../../client/input-task.ts";
import { secretInClearWarning } from "../../client/notices.ts";
import { run } from "../../client/run.ts";
import { prepareTask } from "../../client/submit.ts";
import type { FollowOptions, TaskEvent, TaskRequest } from "../../client/types.ts";
import { checkRunnable } from "../../client/validate.ts";
import { attach, viewFor, withAttachFlags } from "../attach.ts";
import type { Io } from "../io.ts";
import { type ClusterFlags, connectFor } from "../options.ts";
import { printData } from "../output.ts";
import { type RunFlags, withRunFlags } from "../run/flags.ts";
import { requestOf } from "../run/request.ts";
import { ResultFile } from "../run/result-file.ts";
import { checkInputFlags, inputOptionsOf, otherReaderOfInput, watchUnreadInput } from "../run/standard-input.ts";

const EXAMPLES = `
Examples:
  taskwarden run --image alpine -- sh -c 'echo hello'
  taskwarden run migrate-42 --from deployment/web --lock schema -- ./manage.py migrate
  taskwarden run -i --from deployment/web -- ./manage.py dbshell < fix.sql
  taskwarden run -it --from deployment/web -- bash
  taskwarden run -f job.yaml

Exits with the command's own code, or 124 if it timed out, 125 if it could not
start or was lost, 130 if it was cancelled, and 2 if nothing could be submitted.`;

const INPUT_NOT_READ = "Standard input is not passed to the command. Add -i to pass it.";
const SECRET_NOT_SHOWN = "The Secret that holds the files is not shown. Only `run` with --file creates it.";

export function define(command: Command, io: Io): void {
  command
    .description("Run a task, show why it waits, stream its log, and exit with its code")
    .usage("[NAME] (--image IMAGE | --from KIND/NAME | -f FILE) [options] [-- COMMAND...]")
    .argument("[name]", "makes it safe to repeat: the same name and spec attaches, and never runs twice")
    .argument("[command...]", "after --: the main container's command")
    .addHelpText("after", EXAMPLES);
  withAttachFlags(withRunFlags(command, io.env)).action(async () => {
    const flags = command.optsWithGlobals<RunFlags & ClusterFlags>();
    const resultFile =
      flags.resultFile === undefined || flags.dryRun ? undefined : new ResultFile(flags.resultFile, flags);
    try {
      await runAsTyped(command, io, resultFile);
    } finally {
      const complaint = resultFile?.write();
      if (complaint) viewFor(command, io).say(`taskwarden: ${complaint}`, "red");
    }
  });
}

async function runAsTyped(command: Command, io: Io, resultFile: ResultFile | undefined): Promise<void> {
  const flags = command.optsWithGlobals<RunFlags & ClusterFlags>();
  checkInputFlags(flags, io);
  const { request, remarks = [] } = await requestOf(command, io);
  checkRequest(request);
  const view = viewFor(command, io);
  const warn = (text: string | false | undefined): void => void (text && view.say(text, "yellow"));
  // This needs no cluster, so most mistakes are told before there is any talk of a kubeconfig.
  const offline = request.from === undefined ? await preview(command, request) : undefined;
  if (flags.dryRun) {
    const task = offline ?? (await preview(command, request));
    checkRunnable(task.spec, request.mode);
    [...remarks, secretInClearWarning(request), request.files && SECRET_NOT_SHOWN].forEach(warn);
    return printData(io, task, flags.output ?? "yaml");
  }
  const client = await connectFor(command);
  let stopWatching: (() => void) | undefined;

  async function* events(options: FollowOptions): AsyncGenerator<TaskEvent> {
    for await (const event of run(client, request, { ...options, ...inputOptionsOf(flags, io) })) {
      resultFile?.note(event);
      if (event.type === "submitted" && event.created) {
        remarks.forEach(warn);
        if (!flags.stdin && !otherReaderOfInput(flags)) stopWatching = watchUnreadInput(io, () => warn(INPUT_NOT_READ));
      }
      yield event;
    }
  }
  await attach(command, io, events).finally(() => stopWatching?.());
}

async function preview(command: Command, request: TaskRequest): Promise<WardenTask> {
  const { stdin, tty, namespace } = command.optsWithGlobals<RunFlags & ClusterFlags>();
  const interaction = stdin ? (tty ? "console" : "input") : undefined;
  if (request.from !== undefined) return prepareTask(await connectFor(command), request, { interaction });
  return withInteraction(buildTask(request, namespace), request, interaction);
}
