import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { InputError } from "../src/api/errors.ts";
import { isSandboxFolder, stopSandbox, supervisorOf } from "./folders.ts";
import { importImage } from "./images.ts";
import { type Layout, layoutOf, readSettings } from "./layout.ts";
import { type Registry, registryOf } from "./registry.ts";

/** A running one-node cluster. */
export interface Sandbox {
  folder: string;
  kubernetesVersion: string;
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  /** The same, for a program that runs through `inNetwork`. */
  innerKubeconfig: string;
  /** The path of the API server's log of every write, as JSON lines. */
  auditLog: string;
  /** `bin` is a folder for PATH that holds the other two. */
  tools: { bin: string; kubectl: string; helm: string };
  registry: Registry;
  /** Gives the node an image that holds busybox plus the files in `folder`. */
  importImage(tag: string, command: string[], folder?: string): Promise<void>;
  /** Kills the API server. Its port stays the same, and resets connections until it is started again. */
  stopApiServer(): Promise<void>;
  /** Returns once the API server is ready. */
  startApiServer(): Promise<void>;
  restartApiServer(): Promise<void>;
  /** The command line that runs `command` inside the cluster's network. */
  inNetwork(command: string[]): [string, ...string[]];
  /** Returns once no process, mount, cgroup or file of the sandbox is left. */
  stop(): Promise<void>;
}

export function isRunning(folder: string): boolean {
  const layout = layoutOf(resolve(folder));
  return isSandboxFolder(layout) && supervisorOf(layout) !== undefined && existsSync(layout.ready);
}

/** Takes hold of a sandbox that any process started. */
export function attachSandbox(folder: string): Sandbox {
  if (!isRunning(folder)) {
    throw new InputError(`No sandbox is running in ${folder}. Start one with "npm run sandbox -- up".`);
  }
  const layout = layoutOf(resolve(folder));
  const stopApiServer = (): Promise<void> => control(layout, "/api-server/stop");
  const startApiServer = (): Promise<void> => control(layout, "/api-server/start");
  const network = `/proc/${readFileSync(layout.clusterPid, "utf8")}/ns/net`;
  return {
    folder: layout.folder,
    kubernetesVersion: readSettings(layout).kubernetesVersion,
    kubeconfig: layout.kubeconfig,
    innerKubeconfig: layout.innerKubeconfig,
    auditLog: layout.auditLog,
    tools: { bin: layout.bin, kubectl: join(layout.bin, "kubectl"), helm: join(layout.bin, "helm") },
    registry: registryOf(layout),
    importImage: async (tag, command, files) => void (await importImage(layout, tag, command, files)),
    stopApiServer,
    startApiServer,
    restartApiServer: () => stopApiServer().then(startApiServer),
    inNetwork: (command) => ["nsenter", `--net=${network}`, "--", ...command],
    stop: () => stopSandbox(layout.folder),
  };
}

async function control(layout: Layout, path: string): Promise<void> {
  const sent = request({ socketPath: layout.controlSocket, method: "POST", path, agent: false }).end();
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  const reply = await text(response);
  if (response.statusCode !== 200) throw new Error(reply);
}
