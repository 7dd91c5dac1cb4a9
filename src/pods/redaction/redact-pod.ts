import { type Container, LAST_APPLIED, type Pod, type PodSpec } from "../../api/kubernetes.ts";
import { TASK_LABEL } from "../../api/names.ts";
import { REDACTED } from "../../api/postmortem.ts";
import { createRedactor, hideShapes } from "./redact-text.ts";
import { hidesNothing, isSecretName } from "./secret-names.ts";

export interface RedactedPod {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  spec: PodSpec | undefined;
  /** Where values were taken out, such as `main: env DB_PASSWORD`. */
  places: string[];
  /** For everything else that is stored: it knows the values that the pod held. */
  redact(text: string): string;
}

/** Returns what is to stand for one value. `isSecret` when the name beside it says so. */
type Edit = (value: string, place: string, isSecret: boolean) => string;

/** The secret-looking values in a pod's labels, annotations and spec. */
export function secretsIn({ metadata = {}, spec }: Pod): Set<string> {
  const secrets = new Set<string>();
  const remember = (secret: string): string => {
    secrets.add(secret);
    return REDACTED;
  };
  const collect: Edit = (value, _place, isSecret) => {
    if (isSecret && !hidesNothing(value)) remember(value);
    hideShapes(value, remember);
    return value;
  };
  const { labels = {}, annotations: { [LAST_APPLIED]: _, ...annotations } = {} } = metadata;
  editPod(annotations, spec, collect);
  editMap(labels, "label", collect);
  return secrets;
}

/**
 * Names, images and paths stay, even if one equals a password: hiding `postgres` there would only give it away.
 * `known` are secrets that the pod held before it was trimmed.
 */
export function redactPod(pod: Pod, known: readonly string[] = []): RedactedPod {
  const { metadata = {}, spec } = structuredClone(pod);
  const { labels = {}, annotations: { [LAST_APPLIED]: _, ...annotations } = {} } = metadata;
  const secrets = new Set([...known, ...secretsIn({ metadata, spec })]);
  const redact = createRedactor(secrets);
  const places = new Set<string>();
  editPod(annotations, spec, (value, place, isSecret) => {
    const result = isSecret && !hidesNothing(value) ? REDACTED : redact(value);
    if (result !== value) places.add(place);
    return result;
  });
  for (const [key, value] of Object.entries(labels)) {
    const holdsSecret = [...secrets].some(
      (secret) => value === secret || (secret.length >= 8 && value.includes(secret)),
    );
    if (!holdsSecret || key === TASK_LABEL) continue;
    // A label's value cannot hold brackets.
    labels[key] = "REDACTED";
    places.add(`label ${key}`);
  }
  return { labels, annotations, spec, places: [...places], redact };
}

function editPod(annotations: Record<string, string>, spec: PodSpec | undefined, edit: Edit): void {
  editMap(annotations, "annotation", edit);
  if (!spec) return;
  const containers = [spec.initContainers, spec.containers, spec.ephemeralContainers].flatMap((list) => list ?? []);
  for (const container of containers) editContainer(container, edit);
  for (const { name, csi, flexVolume, gitRepo } of spec.volumes ?? []) {
    editMap(csi?.volumeAttributes ?? flexVolume?.options ?? {}, `volume ${name}:`, edit);
    if (gitRepo) gitRepo.repository = edit(gitRepo.repository, `volume ${name}: repository`, false);
  }
}

function editContainer(container: Container, edit: Edit): void {
  const { name, env = [], command = [], args = [], lifecycle } = container;
  for (const variable of env) {
    if (variable.value)
      variable.value = edit(variable.value, `${name}: env ${variable.name}`, isSecretName(variable.name));
  }
  editWords([command, args], `${name}: command`, edit);
  const { livenessProbe, readinessProbe, startupProbe } = container;
  const handlers = { livenessProbe, readinessProbe, startupProbe, ...lifecycle };
  for (const [kind, handler] of Object.entries(handlers)) {
    const place = `${name}: ${kind}`;
    editWords([handler?.exec?.command ?? []], place, edit);
    const request = handler?.httpGet;
    if (request?.path) request.path = edit(request.path, place, false);
    for (const header of request?.httpHeaders ?? [])
      header.value = edit(header.value, place, isSecretName(header.name));
  }
}

/** One command line, which may be split over several lists. */
function editWords(lists: string[][], place: string, edit: Edit): void {
  const words = lists.flat();
  // Some secrets are known only from the words before them, as in `curl -u user:secret`.
  const inContext: string[] = [];
  hideShapes(words.join(" "), (secret) => {
    inContext.push(secret);
    return REDACTED;
  });
  for (const secret of inContext) edit(secret, place, true);

  let previous = "";
  for (const list of lists) {
    for (const [at, word] of list.entries()) {
      const [, name, value] = /^([\w.-]+)=(\S.*)$/.exec(word) ?? [];
      const followsSecretFlag = /^--?[\w.-]+$/.test(previous) && isSecretName(previous) && !word.startsWith("--");
      // `TOKEN=x ./run` after `sh -c` is a script, of which only one word is secret.
      const isAssignment = name && value && isSecretName(name) && (name.startsWith("-") || !/\s/.test(value));
      list[at] = isAssignment ? `${name}=${edit(value, place, true)}` : edit(word, place, followsSecretFlag);
      previous = word;
    }
  }
}

function editMap(map: Record<string, string>, kind: string, edit: Edit): void {
  for (const [key, value] of Object.entries(map)) {
    // A prefix such as `secrets.example.com/` names a tool, and `checksum/secret` holds a digest.
    const isSecret = !key.startsWith("checksum/") && isSecretName(key.slice(key.indexOf("/") + 1));
    map[key] = edit(value, `${kind} ${key}`, isSecret);
  }
}
