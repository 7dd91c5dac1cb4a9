import { type Command, Option } from "commander";
import { readFiles } from "../../client/files.ts";
import { getTask } from "../../client/find.ts";
import { rerunRequest } from "../../client/rerun.ts";
import { run } from "../../client/run.ts";
import { attach, withAttachFlags } from "../attach.ts";
import type { Io } from "../io.ts";
import { connectFor } from "../options.ts";

export function define(command: Command, io: Io): void {
  command
    .description("Run a finished task again, as a new task, and exit as `run` would")
    .argument("<name>", "the finished task")
    .argument("[new-name]", "the new task's name, which makes the rerun safe to repeat")
    .addOption(new Option("-d, --detach", "print the new task's name, and do not wait").conflicts("cancelOnInterrupt"));
  withAttachFlags(command).action(async (name: string, newName: string | undefined) => {
    const client = await connectFor(command);
    const task = await getTask(client, name);
    const request = { ...rerunRequest(task, newName), files: await readFiles(client, task) };
    await attach(command, io, (options) => run(client, request, options));
  });
}
