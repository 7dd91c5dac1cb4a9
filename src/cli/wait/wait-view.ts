import type { Command } from "commander";
import type { Diagnosis, Subject } from "../../api/diagnosis.ts";
import { TASKS } from "../../api/resources.ts";
import type { WaitEvent, WaitResult } from "../../client/wait/types.ts";
import { viewFor } from "../attach.ts";
import type { Io } from "../io.ts";
import type { TaskView } from "../task-view.ts";

/** Shows the events of any subjects: the log on stdout, and a line on stderr for each piece of news. */
export class WaitView {
  readonly #view: TaskView;
  /** By the subject's title. */
  readonly #lastLines = new Map<string, string>();

  constructor(
    private readonly command: Command,
    private readonly io: Io,
    private readonly quiet = false,
  ) {
    this.#view = viewFor(command, io, quiet);
  }

  async show(event: WaitEvent): Promise<void> {
    if (event.type === "status") return this.#showStatus(event.diagnosis);
    if (event.type === "finished") return this.#showResult(event);
    const isRoutine = event.type === "notice" && ["AttemptFailed", "AwaitingNext"].includes(event.reason);
    if (!(this.quiet && isRoutine)) await this.#view.show(event);
  }

  say(text: string): void {
    this.#view.say(text, "red");
  }

  close(): void {
    this.#view.close();
  }

  #showStatus({ subject, reason, outlook, message, hint }: Diagnosis): void {
    const title = titleOf(subject);
    const line =
      outlook === "healthy"
        ? `${title} is ${reason === "Starting" ? "starting" : "running"}.`
        : `${title} is waiting (${reason}): ${message} ${hint}`;
    if (!this.quiet && reason !== "Succeeded" && line !== this.#lastLines.get(title)) this.#view.say(line);
    this.#lastLines.set(title, line);
  }

  async #showResult({ task, succeeded, exitCode, diagnosis, isStuck }: WaitResult): Promise<void> {
    // A view remembers the one task whose error it looks for.
    if (task) return viewFor(this.command, this.io, this.quiet).show({ type: "finished", task, succeeded, exitCode });
    const { subject, reason, message, hint, error } = diagnosis;
    const title = titleOf(subject);
    if (succeeded) return this.quiet ? undefined : this.#view.say(`${title} succeeded.`, "green");
    const ending = isStuck ? "cannot start" : "failed";
    this.say(`${title} ${reason === "Cancelled" ? "was cancelled" : `${ending} (${reason})`}: ${message}`);
    this.#view.sayErrorAndHint(error, hint);
  }
}

function titleOf({ kind, name }: Subject): string {
  return `${kind === TASKS.kind ? "Task" : kind} ${name}`;
}
