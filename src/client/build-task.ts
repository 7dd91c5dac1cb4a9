import { randomInt } from "node:crypto";
import { InputError } from "../api/errors.ts";
import type { Container, PodTemplateSpec } from "../api/kubernetes.ts";
import { isObjectName } from "../api/name-patterns.ts";
import { API_VERSION, WORKLOAD_LABEL } from "../api/names.ts";
import { TASKS } from "../api/resources.ts";
import type { TaskSpec, WardenTask } from "../api/task.ts";
import { overrideContainer } from "./container-options.ts";
import { mountFiles } from "./files.ts";
import { patchTemplate } from "./patch-template.ts";
import { overridePod } from "./pod-options.ts";
import type { TaskRequest } from "./types.ts";
import { checkFields, checkSpec } from "./validate.ts";

const KEEP_TASK = "7d";
const DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container";
/** Without vowels, so that no word comes up by chance. */
const SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789";

/** Refuses what is wrong with a request before anything is asked of the cluster. */
export function checkRequest(request: TaskRequest): void {
  checkFields(request);
  const { name, image, from, spec } = request;
  if (name !== undefined) checkName(name);
  if (request.again && name === undefined) throw new InputError("--again is for a task with a name; give it one");
  if (from !== undefined && spec?.template)
    throw new InputError("give a workload to borrow from or a template, not both");
  if (image === undefined && from === undefined && !spec?.template) {
    throw new InputError(
      "there is nothing to run; give an image, a workload to borrow from, or a spec with a template",
    );
  }
}

export function checkName(name: string): void {
  if (isObjectName(name, 63)) return;
  throw new InputError(`"${name}" is not a task's name; use at most 63 lower-case letters, digits, dashes and dots`);
}

/** The WardenTask for a checked request. `borrowed` is the template of its `from`. */
export function buildTask(request: TaskRequest, namespace: string | undefined, borrowed?: PodTemplateSpec): WardenTask {
  const { image, annotations, patch, files = [] } = request;
  const template = borrowed ?? { spec: { containers: [{ name: request.container ?? "main", image }] } };
  const spec = withoutNulls({ ...request.spec, template: request.spec?.template ?? template });
  checkSpec(spec);
  const main = chooseMain(
    spec,
    request.container ?? spec.mainContainer ?? borrowed?.metadata?.annotations?.[DEFAULT_CONTAINER],
  );
  if (spec.mainContainer || main !== spec.template.spec?.containers[0]) spec.mainContainer = main.name;
  overrideContainer(main, request);
  // Hooks are written for the workload's own program, and a failing one would kill the command.
  if (borrowed && request.command?.length) delete main.lifecycle;
  overridePod(spec.template, request);
  overrideSpec(spec, request);
  if (patch) spec.template = patchTemplate(spec.template, patch);
  checkSpec(withoutNulls(spec));
  const name = request.name ?? inventName(request.generateName ?? request.from ?? main.image ?? "");
  mountFiles(spec, chooseMain(spec, main.name), name, files);
  const metadata = { name, namespace, labels: labelsOf(request), annotations };
  return withoutNulls({ apiVersion: API_VERSION, kind: TASKS.kind, metadata, spec });
}

function overrideSpec(
  spec: TaskSpec,
  { timeout, retries, keep, lock = spec.lock?.name, lockLimit }: TaskRequest,
): void {
  if (timeout !== undefined) spec.timeout = timeout;
  if (retries !== undefined) spec.retry = { ...spec.retry, onFailure: retries };
  if (lock !== undefined) spec.lock = { name: lock, limit: lockLimit ?? spec.lock?.limit };
  else if (lockLimit !== undefined) throw new InputError("a lock's limit needs a lock; name one with --lock");
  spec.keep = { task: KEEP_TASK, ...spec.keep, ...(keep && { task: keep, failedPod: keep, succeededPod: keep }) };
}

function labelsOf({ labels, workload, from }: TaskRequest): Record<string, string> | undefined {
  const name = workload ?? labels?.[WORKLOAD_LABEL] ?? (from && workloadOf(from));
  return name ? { ...labels, [WORKLOAD_LABEL]: name } : labels;
}

/** Tasks that borrow from one workload share a history. A label's value is shorter than a name can be. */
function workloadOf(from: string): string {
  return (from.split("/").at(-1) ?? "").slice(0, 63).replace(/[.-]+$/, "");
}

/** A name that is chosen here, unlike one from the server, makes a create whose reply was lost safe to send again. */
function inventName(source: string): string {
  const stem = (source.replace(/@.*/, "").split("/").at(-1) ?? "")
    .replace(/:.*/, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 48)
    .replace(/^-|-$/g, "");
  const suffix = Array.from({ length: 7 }, () => SUFFIX_LETTERS[randomInt(SUFFIX_LETTERS.length)]).join("");
  return `${stem || "task"}-${suffix}`;
}

function chooseMain({ template }: TaskSpec, name: string | undefined): Container {
  const containers = template.spec?.containers ?? [];
  const main = containers.find((container) => name === undefined || container.name === name);
  if (main) return main;
  throw new InputError(`there is no container "${name}"; choose one of ${containers.map((c) => c.name).join(", ")}`);
}

/** A deep copy. The API server drops nulls too, such as the `creationTimestamp: null` of a saved template. */
export function withoutNulls<T>(value: T): T {
  return JSON.parse(JSON.stringify(value, (_key, each) => each ?? undefined));
}
