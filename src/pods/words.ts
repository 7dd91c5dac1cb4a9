/** The one way in for what a pod has said, so that no diagnosis, status or Event can quote it unredacted. */

import type { ContainerStateTerminated, Pod } from "../api/kubernetes.ts";
import { containerOf } from "../api/pod.ts";
import { clip } from "../api/wording.ts";
import { isStartError } from "./containers.ts";
import type { Surroundings } from "./evidence.ts";
import { createRedactor } from "./redaction/redact-text.ts";
import { secretsOf } from "./secrets.ts";

/** Redacts a text and then shortens it. In the other order, the cut could leave half of a secret unrecognised. */
export type Redact = (text: string | undefined) => string;

/** Several times the longest termination message. It bounds the work on a hand-made file. */
const LONGEST_REDACTED = 16_384;

/** The reasons of Events and waits that hold the output or the command line of a probe, a hook or a container. */
const QUOTING_REASONS = new Set([
  ...["Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook"],
  ...["PostStartHookError", "RunContainerError", "CreateContainerError"],
]);
const RUNTIME_ERROR = /OCI runtime|failed to (create|generate) container/;

/** `pod` must have been through `trimPod`. Without one, only what looks like a secret is hidden. */
export function redactorFor(pod?: Pod): Redact {
  let redact: ((text: string) => string) | undefined;
  return (text) => {
    if (!text) return "";
    redact ??= createRedactor(pod ? secretsOf(pod) : []);
    return clip(redact(clip(text, LONGEST_REDACTED)));
  };
}

/** The message of an Event or a wait. Kubernetes' own words stay, since a password such as `postgres` is often a name too. */
export function kubeletMessage(
  { reason = "", message }: { reason?: string; message?: string },
  redact: Redact,
): string {
  const quotesPod = QUOTING_REASONS.has(reason) || RUNTIME_ERROR.test(clip(message));
  return quotesPod ? redact(message) : clip(message);
}

/** The redacted termination message of one run of a container, or nothing where it has to be withheld. */
export function terminationMessage(
  pod: Pod,
  container: string | undefined,
  end: ContainerStateTerminated | undefined,
  { withholdLogText }: Pick<Surroundings, "withholdLogText"> = {},
): string {
  return withholdLogText && mayBeLogText(pod, container, end) ? "" : redactorFor(pod)(end?.message);
}

/** Nothing shows whether the container wrote its message itself, or the kubelet fell back on the end of its log. */
function mayBeLogText(pod: Pod, container: string | undefined, end: ContainerStateTerminated | undefined): boolean {
  if (end?.exitCode === 0 || isStartError(end)) return false;
  return containerOf(pod, container)?.terminationMessagePolicy === "FallbackToLogsOnError";
}
