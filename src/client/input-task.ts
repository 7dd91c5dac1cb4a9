/** What a task that reads input, or is a console, must be like. */
import { InputError } from "../api/errors.ts";
import type { Container, KubeObject } from "../api/kubernetes.ts";
import { defineResource } from "../api/resources.ts";
import { mainContainerName, type TaskSpec, type WardenTask } from "../api/task.ts";
import { literal } from "../api/text.ts";
import type { KubeClient } from "../kube/client.ts";
import { type Interaction, interactionOf, wrapperCommand } from "../tasks/input-wrapper.ts";
import type { InputOptions, TaskRequest } from "./types.ts";

interface AccessReview extends KubeObject {
  spec: object;
  status?: { allowed: boolean };
}

const ACCESS_REVIEWS = defineResource<AccessReview>("authorization.k8s.io/v1", "SelfSubjectAccessReview", {
  namespaced: false,
});

export function interactionFor({ stdin, terminal }: InputOptions): Interaction | undefined {
  if (terminal && !stdin) throw new InputError("a console needs input; give stdin with terminal");
  if (!stdin) return undefined;
  return terminal ? "console" : "input";
}

function mainContainerOfSpec(spec: TaskSpec): Container | undefined {
  return spec.template.spec?.containers.find(({ name }) => name === mainContainerName(spec));
}

/** The task with its command wrapped. A saved task that is wrapped already is wrapped afresh. */
export function withInteraction(
  original: WardenTask,
  { command = [] }: TaskRequest,
  interaction: Interaction | undefined,
): WardenTask {
  const task = structuredClone(original);
  const main = mainContainerOfSpec(task.spec);
  const before = main && interactionOf(main);
  if (before && !interaction) {
    const flag = before === "input" ? "-i" : "-it";
    throw new InputError(`the task reads standard input, which is never stored; run it with \`run ${flag}\``);
  }
  if (!main || !interaction) return task;
  if (task.spec.retry?.onFailure || task.spec.retry?.onDisruption) {
    throw new InputError("input can be read only once, so a task that takes it cannot be retried; use --file instead");
  }
  if (interaction === "input" && !main.command?.length) {
    throw new InputError("-i cannot feed an image's own entrypoint; give the command after --");
  }
  const own = [...(before ? [] : (main.command ?? [])), ...(main.args ?? [])];
  main.args = interaction === "input" ? own : command.map(literal);
  main.command = wrapperCommand(interaction, main.terminationMessagePath).map(literal);
  // Only without a terminal of its own is a container's input closed when its connection ends.
  Object.assign(main, { stdin: true, stdinOnce: true });
  delete main.tty;
  return task;
}

/** Otherwise the task would start, use up its name, and wait for input that cannot be sent. */
export async function checkMayConnect(
  client: KubeClient,
  interaction: Interaction,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { namespace } = client;
  for (const subresource of interaction === "console" ? ["attach", "exec"] : ["attach"]) {
    // A WebSocket is opened by a GET.
    const spec = { resourceAttributes: { namespace, verb: "get", resource: "pods", subresource } };
    // Where the question cannot be asked, the connection itself will tell.
    const review = await client.create(ACCESS_REVIEWS, { spec }, { signal }).catch(() => undefined);
    if (review?.status?.allowed === false) {
      throw new InputError(
        `you may not use pods/${subresource} in namespace ${namespace}; ask an administrator for get and create on it`,
      );
    }
  }
}
