import { closeSync, openSync, type Stats, writeFileSync } from "node:fs";
import { InputError, messageOf } from "../../api/errors.ts";
import type { Pod } from "../../api/kubernetes.ts";
import type { WardenTask } from "../../api/task.ts";
import { originOf } from "../../client/task-client.ts";
import type { Submission, TaskEvent, TaskResult } from "../../client/types.ts";
import { redactPod } from "../../pods/redaction/redact-pod.ts";
import type { ClusterFlags } from "../options.ts";
import type { RunFlags } from "./flags.ts";
import { STANDARD_INPUT, sourcesByFlag, statsOf } from "./standard-input.ts";

/** Opened, and so emptied, before anything runs: a bad path runs nothing, and an earlier result never passes for this one. */
export class ResultFile {
  readonly #file: number;
  #submission: Submission | undefined;
  #task: WardenTask | undefined;
  #result: TaskResult | undefined;

  constructor(
    private readonly path: string,
    flags: RunFlags & ClusterFlags,
  ) {
    const reader = readerOf(path, flags);
    if (reader) throw new InputError(`--result-file would empty the file that ${reader} reads; give it another path`);
    try {
      this.#file = openSync(path, "w");
    } catch (error) {
      throw new InputError(`cannot write the --result-file (${messageOf(error)}); check its path`);
    }
  }

  note(event: TaskEvent): void {
    if ("task" in event) this.#task = event.task;
    if (event.type === "submitted") this.#submission = event;
    if (event.type === "finished") this.#result = event;
  }

  /** Returns a complaint if it could not be written. The task has run by now, so that must not pass for bad input. */
  write(): string | undefined {
    const { metadata, status } = this.#task ?? {};
    const { succeeded = false, exitCode } = this.#result ?? {};
    const content = {
      name: metadata?.name,
      namespace: metadata?.namespace,
      ...(this.#submission || this.#result ? originOf(this.#submission) : { ran: false, replayed: false }),
      finished: this.#result !== undefined,
      succeeded,
      exitCode,
      reason: status?.reason,
      message: status?.message,
      result: status?.result,
      task: this.#task && withoutSecrets(this.#task),
    };
    try {
      writeFileSync(this.#file, `${JSON.stringify(content, null, 2)}\n`);
      closeSync(this.#file);
      return undefined;
    } catch (error) {
      return `cannot write the result to ${this.path} (${messageOf(error)})`;
    }
  }
}

/** The flag that reads this same file, by whatever name. */
function readerOf(path: string, flags: RunFlags & ClusterFlags): string | undefined {
  const inputs = { "-i": [flags.stdin ? STANDARD_INPUT : undefined], ...sourcesByFlag(flags) };
  const own = statsOf(path);
  if (!own?.isFile()) return undefined;
  const isSame = (other: Stats | undefined): boolean => other?.dev === own.dev && other.ino === own.ino;
  return Object.entries(inputs).find(([, sources]) => sources.map(statsOf).some(isSame))?.[0];
}

/** Pipelines publish this file, and a template holds whatever `--env` gave, or `--from` copied from a workload. */
function withoutSecrets(task: WardenTask): WardenTask {
  const { metadata, spec } = task;
  const template = { metadata: redactedMetadata(spec.template), spec: redactPod(spec.template).spec };
  return { ...task, metadata: redactedMetadata({ metadata, spec: spec.template.spec }), spec: { ...spec, template } };
}

function redactedMetadata(pod: Pod): Pod["metadata"] {
  const { metadata } = pod;
  const { labels, annotations } = redactPod(pod);
  return (
    metadata && { ...metadata, labels: metadata.labels && labels, annotations: metadata.annotations && annotations }
  );
}
