/** Turns a failed pod into an idle one. Pure. */

import { InputError } from "../api/errors.ts";
import type { Container, Pod, Volume } from "../api/kubernetes.ts";
import { DEBUG_LABEL } from "../api/names.ts";
import { containersOf } from "../api/pod.ts";
import { REDACTED } from "../api/postmortem.ts";
import { literal } from "../api/text.ts";
import { SECOND } from "../api/time.ts";
import { borrowTemplate } from "../tasks/borrow-template.ts";
import type { Original } from "./original.ts";

export interface CopyOptions {
  container?: string | undefined;
  image?: string | undefined;
  shell: string;
  /** An image whose static /bin/busybox is brought in, for an image that has no shell. */
  toolbox?: string | undefined;
  ttl: number;
  env: Record<string, string>;
  labels: Record<string, string>;
  /** `auto` runs the init containers that only prepare scratch volumes for the container. */
  init: "auto" | "all" | "none";
  /** Other containers to run as they were, such as a database proxy. */
  with: readonly string[];
}

export interface Copy {
  pod: Pod;
  /** As it was, before it was made idle. */
  container: Container;
  shell: string;
  /** The other containers that run again, and those that do not. */
  running: string[];
  leftOut: string[];
}

export const TOOLBOX_PATH = "/.taskwarden";
const TOOLBOX = "taskwarden-toolbox";
const FILL_TOOLBOX = `cd ${TOOLBOX_PATH} && cp /bin/busybox . && for tool in $(./busybox --list); do [ -e "$tool" ] || ln -s busybox "$tool"; done`;
/** With no `sleep` in the image, it waits for input that never comes. */
const IDLE = 'command -v sleep >/dev/null && exec sleep "$0"; read -r never';
const APPARMOR = "container.apparmor.security.beta.kubernetes.io/";

export function copyOf(original: Original, options: CopyOptions): Copy {
  const { name: podName = "pod", namespace } = original.pod.metadata ?? {};
  const { metadata, spec = { containers: [] } } = borrowTemplate(original.pod);
  const all = containersOf(spec);
  const named = (name: string | undefined): Container => {
    const container = all.find((it) => it.name === name);
    if (container) return container;
    throw new InputError(
      `pod ${podName} has no container "${name}"; choose from ${all.map((it) => it.name).join(", ")}`,
    );
  };
  const target = named(options.container ?? original.container ?? spec.containers[0]?.name);
  const asked = options.with.map(named);
  const inits = spec.initContainers ?? [];
  const earlier = inits.includes(target) ? inits.slice(0, inits.indexOf(target)) : inits;
  const volumes = spec.volumes ?? [];
  const runsAgain = (init: Container): boolean =>
    options.init === "auto" ? isSafeToRepeat(init, target, volumes) : options.init === "all";
  const initContainers = earlier.filter((init) => asked.includes(init) || runsAgain(init));
  const others = spec.containers.filter((container) => container !== target && asked.includes(container));
  const running = [...initContainers, ...others].map(({ name }) => name);
  const leftOut = all.map(({ name }) => name).filter((name) => name !== target.name && !running.includes(name));

  const seconds = Math.ceil(options.ttl / SECOND);
  const shell = options.toolbox ? `${TOOLBOX_PATH}/sh` : options.shell;
  const annotations = Object.entries(metadata?.annotations ?? {}).filter(
    ([key, value]) => !value.includes(REDACTED) && !leftOut.some((name) => key === APPARMOR + name),
  );
  const stem = podName.slice(0, 50).replace(/[.-]+$/, "");
  const toolbox = options.toolbox ? [toolboxContainer(options.toolbox, target)] : [];
  const pod: Pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      generateName: `${stem}-debug-`,
      namespace,
      labels: { ...options.labels, [DEBUG_LABEL]: podName.slice(0, 63).replace(/[.-]+$/, "") },
      annotations: { ...Object.fromEntries(annotations), "kubectl.kubernetes.io/default-container": target.name },
    },
    spec: {
      ...spec,
      // The kubelet enforces this, so the copy stops although nothing of ours is running.
      activeDeadlineSeconds: seconds,
      terminationGracePeriodSeconds: 1,
      schedulingGates: undefined,
      initContainers: [...toolbox, ...initContainers.map((init) => withEnv(init, options.env))],
      containers: [
        idle(withEnv(target, options.env), [shell, "-c", IDLE, String(seconds)], options),
        ...others.map((container) => withEnv(container, options.env)),
      ],
      volumes: options.toolbox ? [...volumes, { name: TOOLBOX, emptyDir: {} }] : spec.volumes,
    },
  };
  return { pod, container: target, shell, running, leftOut };
}

/** A sidecar serves and does no work. An init container may be a migration, unless all it can write to is scratch. */
function isSafeToRepeat(init: Container, target: Container, volumes: readonly Volume[]): boolean {
  if ([...(init.command ?? []), ...(init.args ?? [])].some((word) => word.includes(REDACTED))) return false;
  if (init.restartPolicy === "Always") return true;
  const written = volumes.filter(({ name }) =>
    init.volumeMounts?.some((mount) => mount.name === name && !mount.readOnly),
  );
  const isScratch = ({ emptyDir, ephemeral }: Volume): boolean => Boolean(emptyDir ?? ephemeral);
  const isConfig = (it: Volume): boolean => Boolean(it.configMap ?? it.secret ?? it.projected ?? it.downwardAPI);
  const feedsTarget = written.some((it) => isScratch(it) && target.volumeMounts?.some(({ name }) => name === it.name));
  return feedsTarget && written.every((volume) => isScratch(volume) || isConfig(volume));
}

/** A value that was wholly redacted is left unset: trying the placeholder as a password could lock an account. */
function withEnv(container: Container, overrides: Record<string, string>): Container {
  const given = container.env ?? [];
  const added = Object.keys(overrides).filter((name) => !given.some((variable) => variable.name === name));
  const env = [...given, ...added.map((name) => ({ name, value: "" }))]
    .map((variable) => {
      const { name } = variable;
      return Object.hasOwn(overrides, name) ? { name, value: literal(overrides[name] ?? "") } : variable;
    })
    .filter(({ value }) => value !== REDACTED);
  return { ...container, env };
}

function idle(container: Container, command: string[], { image, toolbox }: CopyOptions): Container {
  const { args: _args, lifecycle: _hooks, restartPolicy: _policy, startupProbe: _probe, ...rest } = container;
  const tools = toolbox ? [{ name: TOOLBOX, mountPath: TOOLBOX_PATH, readOnly: true }] : [];
  return {
    ...rest,
    image: image ?? container.image,
    command,
    stdin: true,
    volumeMounts: [...(container.volumeMounts ?? []), ...tools],
  };
}

/** With the container's own limits and rights, so that whatever admitted the original admits this. */
function toolboxContainer(image: string, { resources, securityContext }: Container): Container {
  return {
    name: TOOLBOX,
    image,
    command: ["/bin/busybox", "sh", "-c", FILL_TOOLBOX],
    resources,
    securityContext,
    volumeMounts: [{ name: TOOLBOX, mountPath: TOOLBOX_PATH }],
  };
}
