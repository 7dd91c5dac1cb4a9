import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { parseJson } from "../api/json.ts";
import { parseTime } from "../api/time.ts";
import { abortable } from "./abortable.ts";
import { ConfigError } from "./errors.ts";
import { type ClusterEntry, type ExecEntry, readPem, type Target } from "./kubeconfig.ts";

export interface PluginCredential {
  token?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  expiresAt: number;
}

interface ExecCredential {
  status?: { token?: string; clientCertificateData?: string; clientKeyData?: string; expirationTimestamp?: string };
}

interface Outcome {
  /** Null if a signal ended the plugin. */
  code: number | null;
  status: ExecCredential["status"];
}

/** How many milliseconds we wait for the rest of a failed plugin's complaint. */
const DRAIN_TIME = 200;

/** Runs a kubeconfig's credential plugin, such as `aws eks get-token`. The signal ends it. */
export async function runExecPlugin(
  exec: ExecEntry,
  { cluster, onPluginOutput }: Target,
  signal: AbortSignal,
): Promise<PluginCredential> {
  if (!exec.command || !Array.isArray(exec.args ?? []) || !Array.isArray(exec.env ?? [])) {
    throw new ConfigError("the kubeconfig's exec entry needs a command, and lists for args and env; correct it");
  }
  const interactive = exec.interactiveMode !== "Never" && Boolean(process.stdin.isTTY);
  const request = {
    apiVersion: exec.apiVersion ?? "client.authentication.k8s.io/v1",
    kind: "ExecCredential",
    spec: { interactive, ...(exec.provideClusterInfo && { cluster: describeCluster(cluster) }) },
  };
  const child = spawn(String(exec.command), (exec.args ?? []).map(String), {
    env: {
      ...process.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify(request),
    },
    // A plugin may prompt only if its stderr is a terminal. Otherwise we pass it on, and can quote it in an error.
    stdio: [interactive ? "inherit" : "ignore", "pipe", process.stderr.isTTY && !onPluginOutput ? "inherit" : "pipe"],
  });
  let complaint = "";
  child.stderr?.on("data", (chunk: Buffer) => {
    complaint = (complaint + chunk.toString()).slice(-500);
    if (onPluginOutput) onPluginOutput(chunk.toString());
    else process.stderr.write(chunk);
  });

  const plugin = `the credential plugin "${exec.command}"`;
  const { code, status } = await outcomeOf(child, signal).catch((error: NodeJS.ErrnoException) => {
    if (signal.aborted) throw new ConfigError(`${plugin} did not finish in time; log in and try again`);
    throw new ConfigError(
      `cannot run ${plugin} (${error.code}); ${exec.installHint ?? "install it or add it to PATH"}`,
    );
  });
  if (code !== 0) {
    const cause = complaint.trim() || (code === null ? `ended by ${child.signalCode}` : `exit code ${code}`);
    throw new ConfigError(`${plugin} failed (${cause}); log in to your cluster's provider again`);
  }
  if (!status?.token && !status?.clientCertificateData) {
    throw new ConfigError(`${plugin} printed no ExecCredential with a token or certificate; check its arguments`);
  }
  return {
    token: status.token,
    cert: status.clientCertificateData,
    key: status.clientKeyData,
    expiresAt: parseTime(status.expirationTimestamp) ?? Infinity,
  };
}

/** A browser or an agent that the plugin started may hold its pipes for hours, so we never wait for them to close. */
async function outcomeOf(child: ChildProcess, signal: AbortSignal): Promise<Outcome> {
  let output = "";
  const printed = new Promise<void>((resolve) => {
    child.stdout?.setEncoding("utf8").on("close", resolve);
    child.stdout?.on("data", (text: string) => {
      output += text;
      if (parseJson<ExecCredential>(output)?.status) resolve();
    });
  });
  const closed = new Promise((resolve) => child.once("close", resolve));
  try {
    const [code] = await abortable(once(child, "exit"), signal);
    await abortable(code === 0 ? printed : Promise.race([closed, sleep(DRAIN_TIME)]), signal);
    return { code, status: parseJson<ExecCredential>(output)?.status };
  } finally {
    child.kill();
    for (const pipe of [child.stdout, child.stderr]) (pipe as Socket | null)?.unref();
  }
}

function describeCluster(cluster: ClusterEntry): Record<string, unknown> {
  const { extensions, "certificate-authority": path, ...rest } = cluster;
  const authority = readPem(cluster["certificate-authority-data"], path, "certificate authority");
  return {
    ...rest,
    "certificate-authority-data": authority && Buffer.from(authority).toString("base64"),
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}
