/** Trimming drops a pod's variables and commands, but their secret values are still needed to redact what it says. */
import type { Pod } from "../api/kubernetes.ts";
import { containersOf, statusesOf } from "../api/pod.ts";
import { secretsIn } from "./redaction/redact-pod.ts";
import { fields, listOf, mapOf, type Reader, scalar, text } from "./shape.ts";

/** The key is a symbol, so that a copy of a trimmed pod keeps the values and JSON never shows them. */
const SECRETS = Symbol("secrets");
type Remembering = Pod & { [SECRETS]?: readonly string[] };

const readPair = fields({ name: text, value: scalar });
const pairs = listOf((value) => {
  const pair = readPair(value) as { name?: string; value?: string } | undefined;
  return pair?.name && pair.value ? pair : undefined;
});
const words = listOf(scalar);
const strings = mapOf(scalar);
const handler = fields({ exec: fields({ command: words }), httpGet: fields({ path: text, httpHeaders: pairs }) });
const containers = listOf(
  fields({
    env: pairs,
    command: words,
    args: words,
    lifecycle: fields({ postStart: handler, preStop: handler }),
    livenessProbe: handler,
    readinessProbe: handler,
    startupProbe: handler,
  }),
);
const volumes = listOf(
  fields({ csi: fields({ volumeAttributes: strings }), flexVolume: fields({ options: strings }) }),
);
const readSources: Reader = fields({
  metadata: fields({ labels: strings, annotations: strings }),
  spec: fields({ initContainers: containers, containers, volumes }),
});

/** Has `trimmed` remember the secrets of `whole`, which may itself have been trimmed before. */
export function keepSecrets(whole: Remembering, trimmed: Remembering): Pod {
  if (!mayHaveSpoken(trimmed)) return trimmed;
  const secrets = whole[SECRETS] ?? [...secretsIn(readSources(whole) as Pod)];
  if (secrets.length > 0) trimmed[SECRETS] = secrets;
  return trimmed;
}

export function secretsOf(trimmed: Remembering): readonly string[] {
  return trimmed[SECRETS] ?? [];
}

/** Finding secrets is far slower than trimming, so it is skipped for the many pods that have nothing to quote. */
function mayHaveSpoken(pod: Pod): boolean {
  const hasHandlers = containersOf(pod.spec).some(
    (one) => one.lifecycle || one.livenessProbe || one.readinessProbe || one.startupProbe,
  );
  return statusesOf(pod).some(({ state, lastState, ready }) => {
    const hasWords = [state?.terminated, lastState?.terminated].some((end) => end?.message || end?.exitCode);
    if (hasWords || state?.waiting?.message) return true;
    return (!ready || lastState?.terminated || pod.metadata?.deletionTimestamp) && hasHandlers;
  });
}
