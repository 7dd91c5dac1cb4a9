import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { legacyHookDecode as decodeByMark } from "@exodus/bytes/encoding-lite.js";
import { loadAll, type YAMLException } from "js-yaml";
import { KUBERNETES_YAML } from "../api/yaml.ts";
import { ConfigError } from "./errors.ts";

export interface ClusterEntry {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface ExecEntry {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: string;
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  exec?: ExecEntry;
  "auth-provider"?: { name?: string; config?: Record<string, string> };
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]> | null;
}

/** One context, resolved. Paths in it are absolute. */
export interface Target {
  cluster: ClusterEntry;
  user: UserEntry;
  namespace: string;
  /** The context's name. Undefined when running in a pod as its ServiceAccount. */
  context: string | undefined;
  /** Takes what the user's credential plugin prints on its standard error, which otherwise goes to our own. */
  onPluginOutput?: ((text: string) => void) | undefined;
}

export interface TargetOptions {
  /** A path. Default: the files in `KUBECONFIG`, else `~/.kube/config`, else the pod's ServiceAccount. */
  kubeconfig?: string | undefined;
  context?: string | undefined;
  namespace?: string | undefined;
}

interface ContextEntry {
  cluster?: string;
  user?: string;
  namespace?: string;
}

interface Kubeconfig {
  folder: string;
  "current-context"?: string;
  clusters?: { name?: string; cluster?: ClusterEntry }[];
  users?: { name?: string; user?: UserEntry }[];
  contexts?: { name?: string; context?: ContextEntry }[];
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
/** Enough for a kubeconfig with ten thousand clusters and their certificates. */
const MOST_MEBIBYTES = 64;
const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/** Chooses a cluster as kubectl does, except that it never falls back to localhost:8080. */
export function loadTarget(
  options: TargetOptions,
  env: NodeJS.ProcessEnv = process.env,
  serviceAccount: string = SERVICE_ACCOUNT,
): Target {
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const candidates = listed.length > 0 ? listed : [join(env.HOME ?? homedir(), ".kube", "config")];
  const paths = options.kubeconfig ? [options.kubeconfig] : candidates.filter((path) => existsSync(path));
  // A mistyped KUBECONFIG or --context must not send work to whichever cluster we happen to run in.
  const mayUsePod = listed.length === 0 && !options.context;
  const target =
    paths.length > 0 ? fromFiles(paths, options.context) : mayUsePod && fromServiceAccount(env, serviceAccount);
  if (!target) {
    throw new ConfigError(`no kubeconfig found at ${candidates.join(" or ")}; pass --kubeconfig or set KUBECONFIG`);
  }
  return { ...target, namespace: options.namespace || target.namespace };
}

function fromServiceAccount(env: NodeJS.ProcessEnv, folder: string): Target | undefined {
  const host = env.KUBERNETES_SERVICE_HOST;
  if (!host || !existsSync(join(folder, "token"))) return undefined;
  return {
    cluster: {
      server: `https://${host.includes(":") ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? 443}`,
      "certificate-authority": join(folder, "ca.crt"),
    },
    user: { tokenFile: join(folder, "token") },
    namespace: readConfigured(join(folder, "namespace"), "ServiceAccount namespace").toString().trim(),
    context: undefined,
  };
}

function fromFiles(paths: string[], wanted: string | undefined): Target {
  const files = paths.map(readKubeconfig);
  const where = paths.join(delimiter);
  const name = wanted || files.find((file) => file["current-context"])?.["current-context"];
  if (!name) throw new ConfigError(`kubeconfig ${where} has no current context; pass --context`);

  const context = findEntry<ContextEntry>(files, "context", name);
  if (!context) throw new ConfigError(`no context "${name}" in ${where}; see \`kubectl config get-contexts\``);
  const cluster = findEntry<ClusterEntry>(files, "cluster", context.cluster);
  if (typeof cluster?.server !== "string" || !URL.canParse(withScheme(cluster.server))) {
    throw new ConfigError(`context "${name}" in ${where} names no cluster with a valid server URL; correct it`);
  }
  const user = findEntry<UserEntry>(files, "user", context.user);
  if (context.user && !user) {
    throw new ConfigError(`context "${name}" names the user "${context.user}", which is not in ${where}; add it`);
  }
  return {
    cluster: { ...cluster, server: withScheme(cluster.server) },
    user: user ?? {},
    namespace: String(context.namespace || "default"),
    context: name,
  };
}

export function usesTls(cluster: ClusterEntry): boolean {
  return new URL(cluster.server).protocol !== "http:";
}

function withScheme(server: string): string {
  return server.includes("://") ? server : `https://${server}`;
}

/** The first file that has the name wins, and paths are relative to that file. */
function findEntry<T>(files: Kubeconfig[], section: "cluster" | "user" | "context", name?: string): T | undefined {
  for (const file of files) {
    const entries: unknown = file[`${section}s`];
    const entry = Array.isArray(entries) ? entries.find((each) => String(each?.name) === String(name)) : undefined;
    if (!entry) continue;
    const body = { ...entry[section] };
    for (const field of PATH_FIELDS) if (body[field]) body[field] = resolve(file.folder, String(body[field]));
    if (/[\\/]/.test(body.exec?.command ?? "")) body.exec.command = resolve(file.folder, body.exec.command);
    return body as T;
  }
  return undefined;
}

function readKubeconfig(path: string): Kubeconfig {
  const invalid = (cause: string): ConfigError =>
    new ConfigError(`${path} is not a valid kubeconfig (${cause}); correct it or pass another --kubeconfig`);
  // This is UTF-8 unless a byte-order mark says otherwise, as it does in what PowerShell's ">" writes.
  const text = decodeByMark(readConfigured(path, "kubeconfig"));
  let content: unknown;
  try {
    // `json` lets the last of two equal keys win. As with kubectl, only the first document counts.
    content = loadAll(text, null, { schema: KUBERNETES_YAML, json: true })[0] ?? {};
  } catch (error) {
    // Only the position is given, because the library's own words can quote the file, which holds secrets.
    const { line, column } = (error as YAMLException).mark;
    throw invalid(`its YAML is broken at line ${line + 1}, column ${column + 1}`);
  }
  if (typeof content !== "object" || Array.isArray(content)) throw invalid("it is not a YAML mapping");
  return { ...content, folder: dirname(resolve(path)) };
}

export function readConfigured(path: string, what: string): Buffer {
  let content: Buffer | undefined;
  try {
    content = readUnlessHuge(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new ConfigError(
      `cannot read the ${what} ${path} (${code === "ENOENT" ? "no such file" : code}); check the path`,
    );
  }
  if (content) return content;
  throw new ConfigError(`the ${what} ${path} is over ${MOST_MEBIBYTES} MiB, or has no end; check the path`);
}

/** A pipe or a device has no size to ask for, so the limit is kept while reading. */
function readUnlessHuge(path: string): Buffer | undefined {
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(64 * 1024);
    const chunks: Buffer[] = [];
    for (let size = 0; size <= MOST_MEBIBYTES * 2 ** 20; ) {
      const length = readSync(file, buffer);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(buffer.subarray(0, length)));
      size += length;
    }
    return undefined;
  } finally {
    closeSync(file);
  }
}

/** A certificate or key that is given either inline or as a file. */
export function readPem(data: string | undefined, path: string | undefined, what: string): string | undefined {
  if (data) return Buffer.from(data, "base64").toString();
  return path ? readConfigured(path, what).toString() : undefined;
}
