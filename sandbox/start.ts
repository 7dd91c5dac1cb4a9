import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { InputError } from "../src/api/errors.ts";
import { planCgroups } from "./cgroups.ts";
import { createFolder } from "./folders.ts";
import { isHiddenInside, type Layout, PROGRESS_PREFIX, type Settings } from "./layout.ts";
import { lockFile } from "./processes.ts";
import { cacheFolder } from "./programs/cache.ts";
import { findKubernetes } from "./programs/kubernetes.ts";
import { findRuntime } from "./programs/runtime.ts";
import { checkRequirements, systemPath } from "./requirements.ts";
import { attachSandbox, type Sandbox } from "./sandbox.ts";

export const DEFAULT_KUBERNETES = "1.34.3";

export interface SandboxOptions {
  /** Lifts the controller manager's and the scheduler's limits on requests, for a fair benchmark. */
  liftRateLimits?: boolean;
  /** A folder that does not exist yet. Default: a fresh temporary one. */
  folder?: string;
  /** Keeps it running after this process ends. Otherwise it goes with this process, however that ends. */
  detached?: boolean;
  /** Milliseconds until it stops by itself. */
  lifetime?: number;
  /** A file to lock, as flock(1) would, from before it starts until it is gone. */
  lock?: string;
  onProgress?(step: string): void;
}

/**
 * Starts a one-node cluster in namespaces of its own, and returns once it takes pods.
 * Throws `SandboxUnavailable` on a machine that cannot run one.
 *
 * @example
 * const sandbox = await startSandbox();
 * await run(sandbox.tools.kubectl, ["--kubeconfig", sandbox.kubeconfig, "get", "nodes"]);
 * await sandbox.stop();
 */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { liftRateLimits = false, detached = false, lifetime, onProgress = () => {} } = options;
  const kubernetesVersion = process.env.TASKWARDEN_KUBERNETES || DEFAULT_KUBERNETES;
  if (!/^\d+\.\d+\.\d+$/.test(kubernetesVersion)) {
    throw new InputError(`"${kubernetesVersion}" is not a Kubernetes version. Write it like ${DEFAULT_KUBERNETES}.`);
  }
  await checkRequirements();
  const hidden = [cacheFolder(), options.folder ?? "/"].find(isHiddenInside);
  if (hidden !== undefined) {
    const remedy = hidden === options.folder ? "Choose another folder" : "Set TASKWARDEN_SANDBOX_CACHE";
    throw new InputError(`The sandbox cannot see ${hidden}, as it has its own /var/lib, /var/log and /run. ${remedy}.`);
  }
  const search = { path: systemPath(), cache: cacheFolder(), onProgress };
  const kubernetes = await findKubernetes(kubernetesVersion, search);
  const runtime = await findRuntime(search);
  const daemon = await bundleDaemon();

  const locks = options.lock === undefined ? [] : [await lockFile(options.lock)];
  const toClose = [...locks];
  try {
    const layout = await createFolder(options.folder);
    const token = randomBytes(16).toString("hex");
    const cgroups = planCgroups(`taskwarden-${randomBytes(4).toString("hex")}`);
    const programs = { ...kubernetes, ...runtime.programs };
    const settings: Settings = {
      ...runtime,
      programs,
      kubernetesVersion,
      liftRateLimits,
      detached,
      lifetime,
      token,
      cgroups,
    };
    // Nothing is awaited between making the folder and starting the process that will remove it.
    writeFileSync(layout.settings, JSON.stringify(settings));
    writeFileSync(layout.daemon, daemon);
    mkdirSync(layout.logs);
    const log = openSync(layout.supervisorLog, "a");
    toClose.push(log);
    await followStart(layout, spawnSupervisor(layout, log, locks), log, onProgress);
    return attachSandbox(layout.folder);
  } finally {
    for (const descriptor of toClose) closeSync(descriptor);
  }
}

/** A bundle needs no TypeScript loader, and is not disturbed by edits to the checkout while it runs. */
async function bundleDaemon(): Promise<string> {
  const entryPoints = [fileURLToPath(new URL("daemon/main.ts", import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: "node", format: "esm", write: false });
  return outputFiles.map((file) => file.text).join("");
}

function spawnSupervisor(layout: Layout, log: number, locks: number[]): ChildProcess {
  const supervisor = spawn(process.execPath, [layout.daemon, "supervise", layout.folder], {
    // In a session of its own, it survives whatever kills our process group, and can clean up.
    detached: true,
    cwd: "/",
    // Nothing else is inherited: a proxy setting, for one, would break the cluster's own connections.
    env: { PATH: `${layout.bin}:${systemPath()}` },
    stdio: ["pipe", log, log, ...locks],
  });
  writeFileSync(layout.supervisorPid, String(supervisor.pid));
  supervisor.unref();
  (supervisor.stdin as Socket).unref();
  return supervisor;
}

async function followStart(
  layout: Layout,
  supervisor: ChildProcess,
  log: number,
  onProgress: (step: string) => void,
): Promise<void> {
  let reported = 0;
  while (!existsSync(layout.ready)) {
    await sleep(100);
    const ended = supervisor.exitCode !== null || supervisor.signalCode !== null;
    // A failed sandbox deletes its folder, but the log can still be read through the descriptor.
    const lines = readFileSync(`/proc/self/fd/${log}`, "utf8").split("\n").slice(0, -1);
    const steps = lines.filter((line) => line.startsWith(PROGRESS_PREFIX));
    for (const step of steps.slice(reported)) onProgress(step.slice(PROGRESS_PREFIX.length));
    reported = steps.length;
    const complaints = lines.filter((line) => !steps.includes(line));
    if (ended) throw new Error(`The sandbox stopped while starting. ${complaints.join("\n")}`);
  }
}
