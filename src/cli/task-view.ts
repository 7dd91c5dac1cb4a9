import { once } from "node:events";
import { describeBrief } from "../api/log-error.ts";
import { isTaskFinished, mainContainerName, type TaskAttempt, type WardenTask } from "../api/task.ts";
import { truncate } from "../api/text.ts";
import { formatDuration, parseTime, SECOND } from "../api/time.ts";
import { isWaitingForFiles } from "../client/files.ts";
import type { TaskEvent } from "../client/types.ts";
import type { Io } from "./io.ts";
import { type ShownError, TaskError } from "./task-error.ts";
import { oneLine, type Paint, painterFor } from "./terminal.ts";
import { TerminalLog } from "./terminal-log.ts";

const CLEAR_LINE = "\r\x1b[K";
/** A line that wrapped could not be cleared again. */
const withoutWrapping = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

export interface ViewOptions {
  /** Only the log, warnings and a failure's cause. */
  quiet?: boolean | undefined;
  /** A taskwarden command as the user must type it to reach the same cluster and namespace. */
  commandLine(...args: string[]): string;
}

/** Shows a task's events: the log on stdout, and all else on stderr, with one live line while the task waits. */
export class TaskView {
  readonly #paint: Paint;
  readonly #isLive: boolean;
  readonly #terminalLog: TerminalLog | undefined;
  readonly #toldOfAttempts = new Set<number>();
  #wait: { reason: string; message: string; since: number } | undefined;
  #lastWait = "";
  #ticker: NodeJS.Timeout | undefined;
  #isMidLine = false;
  #hasOutput = true;
  #isConsole = false;
  #loggingPod: string | undefined;
  #error: TaskError | undefined;

  constructor(
    private readonly io: Io,
    private readonly options: ViewOptions,
  ) {
    this.#paint = painterFor(io.stderr, io.env);
    this.#isLive = io.stderr.isTTY === true && io.env.TERM !== "dumb";
    this.#terminalLog = io.stdout.isTTY ? new TerminalLog() : undefined;
  }

  async show(event: TaskEvent): Promise<void> {
    if ("task" in event) this.#error ??= new TaskError(event.task.spec);
    switch (event.type) {
      case "log":
        this.#loggingPod = event.podName;
        this.#error?.write(event.podName, event.bytes);
        return this.#writeLog(event.bytes);
      case "notice":
        return event.reason === "ConsoleOpened" ? this.#openConsole(event.message) : this.say(event.message, "yellow");
      case "submitted":
        return this.#showSubmission(event.task, event.created);
      case "status":
        return this.#showStatus(event.task);
      case "finished":
        return this.#showResult(event.task);
    }
  }

  /** A line that stays, above the live one. */
  say(text: string, style?: Parameters<Paint>[0]): void {
    this.#leaveLog();
    const line = oneLine(text);
    this.io.stderr.write(`${this.#ticker ? CLEAR_LINE : ""}${style ? this.#paint(style, line) : line}\n`);
    this.#draw();
  }

  /** What follows the news of a failure. The error's own hint takes the place of the reason's. */
  sayErrorAndHint(error: ShownError | undefined, hint: string | undefined): void {
    if (error?.text) this.say(`Error: ${error.text}${error.where ? ` (at ${error.where})` : ""}`, "red");
    else if (error) this.say(describeBrief(error), "red");
    const next = error?.hint ?? hint;
    if (next) this.say(next);
    if (error?.runbook) this.say(`Runbook: ${error.runbook}`);
  }

  close(): void {
    this.#stopWaiting();
    this.#leaveLog();
  }

  /** Drops the rest of the log, because stdout can no longer be written. */
  loseOutput(): void {
    this.#hasOutput = false;
  }

  async #writeLog(bytes: Buffer): Promise<void> {
    if (!this.#hasOutput) return;
    this.#stopWaiting();
    const data = this.#terminalLog?.write(bytes) ?? bytes;
    if (data.length === 0) return;
    this.#isMidLine = typeof data === "string" && !data.endsWith("\n");
    // A failure of stdout ends the wait too, and is dealt with where the process starts.
    if (!this.io.stdout.write(data)) await once(this.io.stdout, "drain").catch(() => {});
  }

  #leaveLog(): void {
    const rest = (this.#terminalLog?.end() ?? "") + (this.#isMidLine ? "\n" : "");
    this.#isMidLine = false;
    if (rest && this.#hasOutput) this.io.stdout.write(rest);
  }

  /** The screen is the console's from now on, and a status that is behind must not draw on it. */
  #openConsole(message: string): void {
    this.#stopWaiting();
    this.#isConsole = true;
    if (!this.options.quiet) this.say(message, "dim");
  }

  #showSubmission(task: WardenTask, created: boolean): void {
    if (this.options.quiet) return;
    const name = task.metadata?.name;
    if (created) this.say(`Task ${name} submitted.`, "dim");
    else if (isTaskFinished(task)) this.say(`Task ${name} has already finished, and is not run again.`);
    else this.say(`Task ${name} is already under way.`);
  }

  #showStatus(task: WardenTask): void {
    if (this.options.quiet || this.#isConsole || isTaskFinished(task) || isWaitingForFiles(task)) return;
    const { phase, reason, message = "", hint, outlook, waiting, attempts = [] } = task.status ?? {};
    attempts.forEach((attempt, at) => {
      if (!attempt.finishedAt || this.#toldOfAttempts.has(at)) return;
      this.#toldOfAttempts.add(at);
      this.say(`Attempt ${at + 1} ended (${attempt.reason}): ${attempt.message ?? ""}`, "yellow");
    });
    // A status that is older than the log would put the live line in the midst of it.
    const current = attempts.at(-1);
    const isLogging =
      this.#loggingPod !== undefined && (!current || (!current.finishedAt && current.podName === this.#loggingPod));
    if (phase === "Running" || isLogging) this.#stopWaiting();
    else if (this.#isLive) {
      const since = parseTime(waiting?.since) ?? (this.#wait?.reason === reason ? this.#wait?.since : undefined);
      this.#leaveLog();
      this.#wait = { reason: reason ?? "Starting", message, since: since ?? this.io.now() };
      this.#ticker ??= setInterval(() => this.#draw(), SECOND).unref();
      this.#draw();
    } else if (reason && `${reason}: ${message}` !== this.#lastWait) {
      this.#lastWait = `${reason}: ${message}`;
      this.say(`Waiting (${reason}): ${message} ${outlook === "healthy" ? "" : (hint ?? "")}`);
    }
  }

  #showResult(task: WardenTask): void {
    this.#stopWaiting();
    const name = task.metadata?.name ?? "";
    const { phase, reason, message = "", hint, attempts } = task.status ?? {};
    if (phase === "Succeeded") {
      if (!this.options.quiet) this.say(`Task ${name} succeeded.`, "green");
      return;
    }
    this.say(
      phase === "Cancelled" ? `Task ${name} was cancelled.` : `Task ${name} failed (${reason}): ${message}`,
      "red",
    );
    this.sayErrorAndHint(this.#error?.of(task), hint);
    const blamed = otherContainerToBlame(task, attempts?.at(-1));
    if (blamed) this.say(`See its log: ${this.options.commandLine("logs", name, "-c", blamed)}`);
  }

  #draw(): void {
    if (!this.#wait) return;
    const { reason, message, since } = this.#wait;
    const line = oneLine(`Waiting ${formatDuration(this.io.now() - since)} (${reason})${message && ":"} ${message}`);
    const fitted = truncate(line, Math.max(20, (this.io.stderr.columns || 80) - 1));
    this.io.stderr.write(CLEAR_LINE + withoutWrapping(this.#paint("cyan", fitted)));
  }

  #stopWaiting(): void {
    if (this.#ticker) this.io.stderr.write(CLEAR_LINE);
    clearInterval(this.#ticker);
    this.#ticker = undefined;
    this.#wait = undefined;
  }
}

function otherContainerToBlame(task: WardenTask, attempt: TaskAttempt | undefined): string | undefined {
  const isOther = attempt?.outcome === "Failed" && attempt.container !== mainContainerName(task.spec);
  return isOther ? attempt.container : undefined;
}
