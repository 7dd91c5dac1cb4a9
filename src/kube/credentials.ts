import { MINUTE, SECOND } from "../api/time.ts";
import { ConfigError } from "./errors.ts";
import { runExecPlugin } from "./exec-plugin.ts";
import { impersonationHeaders } from "./impersonation.ts";
import { readConfigured, readPem, type Target, type UserEntry, usesTls } from "./kubeconfig.ts";

export interface Credential {
  headers: Record<string, string | string[]>;
  cert?: string | undefined;
  key?: string | undefined;
  expiresAt: number;
}

type Secrets = Omit<Credential, "headers"> & { authorization?: string | undefined };

/** Files are read again this often, because the kubelet rotates ServiceAccount tokens in place. */
const FILE_LIFETIME = MINUTE;
const RENEW_EARLY = 10 * SECOND;
/** A device code is valid for about this long, and someone may be typing one into a browser. */
const PLUGIN_TIME_LIMIT = 15 * MINUTE;

/** Hands out the current credential, renewing it once however many requests ask together. */
export class Credentials {
  #current: Credential | undefined;
  #loading: Promise<Credential> | undefined;
  #stopPlugin: AbortController | undefined;
  #lastFileToken: string | undefined;

  constructor(
    private readonly target: Target,
    private readonly now: () => number = Date.now,
  ) {}

  async get(): Promise<Credential> {
    if (this.#current && this.now() < this.#current.expiresAt) return this.#current;
    this.#loading ??= this.#load().finally(() => {
      this.#loading = undefined;
    });
    this.#current = await this.#loading;
    return this.#current;
  }

  /** The server answered 401 to this credential. */
  reject(credential: Credential): void {
    if (this.#current === credential) this.#current = undefined;
  }

  /** Ends a plugin that is still waiting for someone to log in. */
  close(): void {
    this.#stopPlugin?.abort();
  }

  async #load(): Promise<Credential> {
    const { user, cluster } = this.target;
    // Anyone on the way to an http:// server could read a credential, so kubectl sends it none.
    const { authorization, ...rest }: Secrets = usesTls(cluster) ? await this.#secrets() : { expiresAt: Infinity };
    return { headers: { ...(authorization && { authorization }), ...impersonationHeaders(user) }, ...rest };
  }

  /** As with kubectl, a plugin runs only for a user who has no token, password or certificate. */
  async #secrets(): Promise<Secrets> {
    const { user } = this.target;
    const authorization = this.#storedAuthorization();
    const cert = readPem(user["client-certificate-data"], user["client-certificate"], "client certificate");
    const key = readPem(user["client-key-data"], user["client-key"], "client key");
    if (!user.exec || authorization || (cert && key)) {
      return { authorization, cert, key, expiresAt: this.now() + FILE_LIFETIME };
    }
    this.#stopPlugin = new AbortController();
    const deadline = setTimeout(() => this.close(), PLUGIN_TIME_LIMIT);
    const running = runExecPlugin(user.exec, this.target, this.#stopPlugin.signal);
    const { token, expiresAt, ...certificate } = await running.finally(() => clearTimeout(deadline));
    return { authorization: token && bearer(token), ...certificate, expiresAt: expiresAt - RENEW_EARLY };
  }

  #storedAuthorization(): string | undefined {
    const { token, tokenFile, username, password, exec, "auth-provider": provider } = this.target.user;
    if (username && (token || tokenFile)) {
      throw new ConfigError("the kubeconfig's user has both a token and a username; remove one");
    }
    if (tokenFile) return bearer(this.#readTokenFile(tokenFile));
    if (token) return bearer(token);
    if (username) return `Basic ${Buffer.from(`${username}:${password ?? ""}`).toString("base64")}`;
    return provider && !exec ? bearer(providerToken(provider)) : undefined;
  }

  /** The file may be missing or empty while it is replaced. Its last token, or the inline one, then stands in. */
  #readTokenFile(path: string): string {
    try {
      const token = readConfigured(path, "token file").toString().trim();
      if (!token) throw new ConfigError(`the token file ${path} is empty; check the path`);
      this.#lastFileToken = token;
      return token;
    } catch (error) {
      const standIn = this.#lastFileToken ?? this.target.user.token;
      if (!standIn) throw error;
      return standIn;
    }
  }
}

function bearer(token: string): string {
  // YAML reads a token that is all digits as a number.
  return `Bearer ${String(token).trim()}`;
}

/** It is never refreshed here: that can spend a single-use refresh token, and so log kubectl out. */
function providerToken({ name, config }: NonNullable<UserEntry["auth-provider"]>): string {
  const token = config?.["id-token"] ?? config?.["access-token"];
  if (!token) throw new ConfigError(`the auth-provider "${name}" holds no token; run any kubectl command first`);
  return token;
}
