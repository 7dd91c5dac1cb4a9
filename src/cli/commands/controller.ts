import type { AddressInfo } from "node:net";
import { setFlagsFromString } from "node:v8";
import { type Command, Option } from "commander";
import { pino } from "pino";
import { LEASES, TASKS } from "../../api/resources.ts";
import { VERSION } from "../../api/version.ts";
import { Controller, type ControllerOptions } from "../../controller/controller.ts";
import { parseAddress, serve } from "../../controller/server.ts";
import { pathOf } from "../../kube/client.ts";
import { ignore } from "../../kube/errors.ts";
import { startFeatures, withFeatureFlags } from "../features.ts";
import type { Io } from "../io.ts";
import { connectFor, durationOption, namespacesFlag, onByDefaultOption } from "../options.ts";
import { harmless } from "../terminal.ts";

interface Flags {
  listen: string;
  leaderElect: string;
  leaseName: string;
  leaseDuration: number;
  namespaces?: string[];
  watchSilence: number;
  logLevel: string;
}

export function define(command: Command, io: Io): void {
  command
    .description("Run the controller, in a cluster or on a laptop")
    .option("--listen <host:port>", "where to serve /healthz, /readyz and /metrics", "127.0.0.1:8080")
    .option("--namespaces <a,b>", "look after only these namespaces (default: all)", namespacesFlag)
    .addOption(onByDefaultOption("--leader-elect [boolean]", "work only while holding a Lease, in the namespace of -n"))
    .option("--lease-name <name>", "give each controller that has its own --namespaces its own", "taskwarden")
    .addOption(durationOption("--lease-duration <duration>", "how long a dead leader is waited for", "15s", "1h"))
    .addOption(
      durationOption(
        "--watch-silence <duration>",
        "how long a watch may say nothing before it is reopened",
        "90s",
        "1h",
      ),
    )
    .addOption(
      new Option("--log-level <level>", "the least to log").choices(["debug", "info", "warn", "error"]).default("info"),
    );
  withFeatureFlags(command).action((flags: Flags) => run(command, flags, io));
}

async function run(command: Command, flags: Flags, io: Io): Promise<void> {
  // The heap is mostly caches, and V8 would let it grow to four times their size before it collected any garbage.
  setFlagsFromString("--heap-growing-percent=15");
  const address = parseAddress(flags.listen);
  const client = await connectFor(command);
  const log = pino(
    {
      level: flags.logLevel,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    io.stderr,
  );
  client.transport.onWarning = (text) => log.warn({ warning: harmless(text) }, "the API server sent a warning");
  client.transport.target.onPluginOutput = (text) =>
    log.warn({ output: harmless(text.trim()) }, "the credential plugin printed something");
  // Node.js's own listener would print plain text among the lines of JSON.
  process.removeAllListeners("warning");
  process.on("warning", (warning) => log.warn({ warning: String(warning) }, "Node.js gave a warning"));
  const lease = { namespace: client.namespace, name: flags.leaseName };
  const options: ControllerOptions = {
    client,
    log,
    namespaces: flags.namespaces,
    election: flags.leaderElect === "true" ? { lease, duration: flags.leaseDuration } : undefined,
    silenceTimeout: flags.watchSilence,
  };
  const controller = new Controller(options);
  startFeatures(controller, command);
  await checkAccess(options);

  const stop = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stop.abort());
  const server = await serve(address, controller, controller.metrics);
  log.info({ port: (server.address() as AddressInfo).port, version: VERSION }, "listening");
  await controller.run(stop.signal);
  // Wake-up timers may be days away, and everything that they stand for is stored in the cluster.
  process.exit(0);
}

/** A wrong set-up ends in one clear line here, and not in a controller that retries for ever. */
async function checkAccess({ client, namespaces, election }: ControllerOptions): Promise<void> {
  const path = pathOf(TASKS, { namespace: namespaces?.[0] });
  await client.transport.json({ path, query: { limit: 1 } }).catch(ignore(429, 500, 503, 504));
  if (election) await client.get(LEASES, election.lease).catch(ignore(404, 429, 500, 503, 504));
}
