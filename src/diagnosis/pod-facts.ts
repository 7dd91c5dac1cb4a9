import { groupBy } from "../api/collections.ts";
import type { Clue, RememberedWait } from "../api/diagnosis.ts";
import type { Container, ContainerStateTerminated, ContainerStatus, Pod, PodCondition } from "../api/kubernetes.ts";
import { containersOf, statusesOf } from "../api/pod.ts";
import { parseTime } from "../api/time.ts";
import { clip } from "../api/wording.ts";
import { containerNames, isLost } from "../pods/containers.ts";
import { eventsOf, type PodEvent } from "../pods/events.ts";
import type { Surroundings } from "../pods/evidence.ts";
import { jobOf } from "../pods/lookup.ts";
import { type Owner, ownerOf } from "../pods/owners/index.ts";
import { readStepMessage } from "../pods/owners/tekton.ts";
import { hasStarted, isFinished, mainContainerOf } from "../pods/state.ts";
import type { TrimmedOwner } from "../pods/trim.ts";
import { kubeletMessage, redactorFor, terminationMessage } from "../pods/words.ts";
import type { Clock } from "./clock.ts";
import type { Finding } from "./finding.ts";

/** One ended run of a container, as the runtime reported it. */
export interface Exit {
  code: number;
  reason: string;
  /** Redacted, and empty where it is withheld. */
  message: string;
  /** The message if all that it says is that the command could not be executed. It is for matching, never for quoting. */
  execError?: string | undefined;
  /** Why Tekton ended the step, such as `Skipped` or `TimeoutExceeded`. */
  stepEnd?: string | undefined;
  startedAt: number | undefined;
  finishedAt: number | undefined;
}

export interface ContainerFacts {
  name: string;
  /** A `sidecar` is a native one: an init container that runs beside the others. */
  role: "init" | "sidecar" | "regular";
  spec: Container | undefined;
  status: ContainerStatus | undefined;
  /** Its exit counts towards the pod's result. */
  decides: boolean;
  /** The kubelet will start it again after this run, should the run fail or have to be repeated. */
  restarts: boolean;
  waiting: { reason: string; message: string } | undefined;
  /** Its present state, if that is a real exit. */
  exit: Exit | undefined;
  lastExit: Exit | undefined;
  events: PodEvent[];
}

export interface PodFacts {
  pod: Pod;
  namespace: string;
  owner: Owner | undefined;
  job: TrimmedOwner | undefined;
  /** Init containers first, in the order of the spec. */
  containers: ContainerFacts[];
  main: ContainerFacts | undefined;
  started: boolean;
  finished: boolean;
  events: PodEvent[];
  /** Its lists may be lazy, so a check reads one only when it needs it. */
  around: Surroundings;
  previous: RememberedWait | undefined;
  clock: Clock;
}

export type Check = (facts: PodFacts) => Finding | undefined;

/** With `terminationMessagePolicy: FallbackToLogsOnError`, a failed exec shows as the only line of the message. */
const EXEC_ERROR = /^(exec |standard_init_linux|\{"msg":"exec)[^\n]*$/;

function toExit(
  pod: Pod,
  container: string,
  end: ContainerStateTerminated | undefined,
  around: Surroundings,
): Exit | undefined {
  if (end?.exitCode === undefined || isLost(end)) return undefined;
  const step = readStepMessage(end.message);
  return {
    code: end.exitCode,
    reason: end.reason ?? "",
    message: step ? "" : terminationMessage(pod, container, end, around),
    stepEnd: step?.reason,
    execError: EXEC_ERROR.test(clip(end.message)) ? terminationMessage(pod, container, end) : undefined,
    startedAt: parseTime(end.startedAt),
    finishedAt: parseTime(end.finishedAt),
  };
}

interface RestartRule {
  exitCodes?: { operator?: string; values?: number[] };
}

/** Every action that a rule can name starts the container again, whatever the restart policy. */
function hasRestartRule(spec: Container | undefined, exit: Exit | undefined): boolean {
  const { restartPolicyRules = [] }: { name?: string; restartPolicyRules?: RestartRule[] } = spec ?? {};
  return restartPolicyRules.some(
    ({ exitCodes }) => exit && exitCodes?.values?.includes(exit.code) === (exitCodes?.operator === "In"),
  );
}

/** `pod` must have been through `trimPod`. */
export function gatherPodFacts(
  pod: Pod,
  around: Surroundings,
  previous: RememberedWait | undefined,
  clock: Clock,
): PodFacts {
  const job = jobOf(pod, around);
  const owner = ownerOf(pod, job);
  const redact = redactorFor(pod);
  const events = eventsOf(around, "Pod", pod.metadata, redact);
  const eventsByContainer = groupBy(events, ({ container }) => (container ? [container] : []));
  const specs = new Map(containersOf(pod.spec).map((spec) => [spec.name, spec]));
  const statuses = new Map(statusesOf(pod).map((status) => [status.name, status]));
  const regular = new Set(containerNames(pod));
  const inits = (pod.spec?.initContainers ?? pod.status?.initContainerStatuses ?? []).flatMap(({ name }) => name ?? []);
  const chosen = owner?.decidingContainers?.(pod);
  const deciding = chosen?.length ? new Set(chosen) : regular;
  const finished = isFinished(pod);

  const containers = [...new Set([...inits, ...regular])].map((name): ContainerFacts => {
    const [spec, status] = [specs.get(name), statuses.get(name)];
    const role = regular.has(name) ? "regular" : spec?.restartPolicy === "Always" ? "sidecar" : "init";
    const wait = status?.state?.waiting;
    const exit = toExit(pod, name, status?.state?.terminated, around);
    const policy = spec?.restartPolicy ?? pod.spec?.restartPolicy ?? "Always";
    const restartsThisRun = exit?.code === 0 ? policy === "Always" && role !== "init" : policy !== "Never";
    return {
      name,
      role,
      spec,
      status,
      decides: role === "init" || deciding.has(name),
      restarts: !finished && (restartsThisRun || hasRestartRule(spec, exit)),
      waiting: wait && { reason: clip(wait.reason), message: kubeletMessage(wait, redact) },
      exit,
      lastExit: toExit(pod, name, status?.lastState?.terminated, around),
      events: eventsByContainer.get(name) ?? (specs.size === 1 ? events.filter(isAboutAContainer) : []),
    };
  });
  const mainName = mainContainerOf(pod, job);
  const main = containers.find(({ name }) => name === mainName);
  const namespace = pod.metadata?.namespace ?? "";
  return {
    pod,
    namespace,
    owner,
    containers,
    main,
    job,
    started: hasStarted(pod, job),
    finished,
    events,
    around,
    previous,
    clock,
  };
}

/** For Events that were saved without their `fieldPath`. */
function isAboutAContainer({ reason, container }: PodEvent): boolean {
  return !container && ["Pulling", "Pulled", "Failed", "BackOff", "Killing", "Unhealthy"].includes(reason);
}

export function conditionClues(condition: PodCondition | undefined): Clue[] {
  if (!condition) return [];
  const text = [condition.reason, condition.message].filter(Boolean).join(": ");
  return [{ source: `Condition ${condition.type}`, text }];
}

export function statusClues({ status }: Pod): Clue[] {
  return [{ source: "Pod status", text: [status?.reason, status?.message].filter(Boolean).join(": ") }];
}

export function waitingClues({ name, waiting }: ContainerFacts): Clue[] {
  return [{ source: `Container ${name}`, text: [waiting?.reason, waiting?.message].filter(Boolean).join(": ") }];
}

export function exitClues(name: string, exit: Exit): Clue[] {
  const text = `${exit.reason || "Terminated"}, exit code ${exit.code}${exit.message && `: ${exit.message}`}`;
  return [{ source: `Container ${name}`, text }];
}

/** Something that stops a whole pod from outside. */
export interface Stop {
  finding: Finding;
  /** When the stop began, if that is known. */
  at: number | undefined;
  /**
   * - `exact`: `at` is when it began.
   * - `afterwards`: the kubelet wrote `at` once it had stopped the containers.
   * - `rewritten`: the kubelet's final delete may have moved `at` to just after the exit.
   */
  timing: "exact" | "afterwards" | "rewritten";
  /** Set when the kubelet dated an `exact` stop, as it dates exits. */
  isByNodeClock?: boolean;
  /** Its owner ran out of time and deleted it. If the pod was stuck, that is the cause. */
  isOwnersTimeout?: boolean;
}

export type StopCheck = (facts: PodFacts) => Stop | undefined;
