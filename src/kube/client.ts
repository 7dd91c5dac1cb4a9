import { InputError } from "../api/errors.ts";
import { type KubeObject, nameOf, type ObjectName } from "../api/kubernetes.ts";
import type { Resource } from "../api/resources.ts";
import { MINUTE } from "../api/time.ts";
import { hasCode, ignore } from "./errors.ts";
import { type Page, pagesOf } from "./pages.ts";
import type { Query, Request, Transport } from "./transport.ts";

export type CallOptions = Pick<Request, "signal" | "timeout" | "retries">;

export interface Selection {
  /** Undefined for every namespace. */
  namespace?: string | undefined;
  labelSelector?: string | undefined;
  fieldSelector?: string | undefined;
  /** Fetches only each object's metadata. */
  metadataOnly?: boolean | undefined;
}

export interface ListOptions<T> extends Selection, CallOptions {
  /** Applied page by page, so that whole objects never pile up. */
  trim?: ((object: T) => T) | undefined;
  pageSize?: number | undefined;
}

export interface ReplyOptions extends CallOptions {
  /** `METADATA_ONLY` spares both sides the rest of a reply that nobody reads. */
  accept?: string | undefined;
}

export interface WriteOptions extends ReplyOptions {
  subresource?: string | undefined;
  query?: Query | undefined;
}

export interface PatchOptions extends WriteOptions {
  /** Default: merge. Put `uid` or `resourceVersion` in a merge patch's metadata to make it conditional. */
  type?: "merge" | "strategic" | "json";
}

export interface DeleteOptions extends CallOptions {
  /** Deletes only if the object is still at the version that was read. */
  ifUnchanged?: boolean;
  gracePeriodSeconds?: number;
  propagationPolicy?: "Background" | "Foreground" | "Orphan";
}

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
};

/** Typed requests for any resource. Every read here is uncached and consistent. */
export class KubeClient {
  constructor(
    readonly transport: Transport,
    private readonly beforeWrite?: () => void,
    /** By default, the one chosen by `-n`, the context or the pod that we run in. */
    readonly namespace: string = transport.target.namespace,
  ) {}

  /** The same connection, working in another namespace. */
  inNamespace(namespace: string): KubeClient {
    return new KubeClient(this.transport, this.beforeWrite, namespace);
  }

  /** The same connection, but `check` is called just before every write, after any earlier ones. It throws to stop it. */
  guarded(check: () => void): KubeClient {
    const beforeWrite = (): void => {
      this.beforeWrite?.();
      check();
    };
    return new KubeClient(this.transport, beforeWrite, this.namespace);
  }

  /** The time by the API server's clock. Judge stored timestamps by it, because this machine's may be minutes out. */
  now(): number {
    return this.transport.clock.now();
  }

  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName, options?: ReplyOptions): Promise<T> {
    return this.#request({ ...options, path: pathOf(resource, name) });
  }

  /** As `get`, but undefined when there is no such object. */
  find<T extends KubeObject>(resource: Resource<T>, name: ObjectName, options?: ReplyOptions): Promise<T | undefined> {
    return this.get(resource, name, options).catch(ignore(404));
  }

  async list<T extends KubeObject>(resource: Resource<T>, options: ListOptions<T> = {}): Promise<T[]> {
    return (await this.snapshot(resource, options)).items;
  }

  /** Every page of a list, with the version to watch from. */
  async snapshot<T extends KubeObject>(
    resource: Resource<T>,
    options: ListOptions<T> = {},
  ): Promise<{ items: T[]; resourceVersion: string }> {
    const { namespace, labelSelector, fieldSelector, metadataOnly, trim, pageSize = 500, ...call } = options;
    const readPage = (token?: string): Promise<Page<T>> =>
      this.#request({
        timeout: MINUTE,
        ...call,
        path: pathOf(resource, { namespace }),
        query: { labelSelector, fieldSelector, limit: pageSize, continue: token },
        accept: metadataOnly ? acceptMetadata("PartialObjectMetadataList") : undefined,
      });
    for (let restarts = 0; ; restarts++) {
      const items: T[] = [];
      let resourceVersion: string | undefined;
      try {
        for await (const page of pagesOf(readPage)) {
          for (const item of page.items ?? []) items.push(prepare(resource, item, trim));
          resourceVersion = page.metadata?.resourceVersion ?? "";
        }
        return { items, resourceVersion: resourceVersion ?? "" };
      } catch (error) {
        // An expired continue token: the pages so far belong to a version that is gone.
        if (resourceVersion === undefined || !hasCode(error, 410) || restarts >= 3) throw error;
      }
    }
  }

  create<T extends KubeObject>(resource: Resource<T>, object: T, options?: WriteOptions): Promise<T> {
    const path = pathOf(resource, { namespace: object.metadata?.namespace ?? this.namespace });
    return this.#request({ ...options, method: "POST", path, body: withKind(resource, object) });
  }

  /** Fails with a 409 if the object has changed since it was read. Never pass a trimmed object. */
  replace<T extends KubeObject>(resource: Resource<T>, object: T, options?: WriteOptions): Promise<T> {
    const path = pathOf(resource, nameOf(object), options?.subresource);
    return this.#request({ ...options, method: "PUT", path, body: withKind(resource, object) });
  }

  patch<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    patch: object,
    options?: PatchOptions,
  ): Promise<T> {
    const path = pathOf(resource, name, options?.subresource);
    const contentType = PATCH_TYPES[options?.type ?? "merge"];
    return this.#request({ ...options, method: "PATCH", path, body: patch, contentType });
  }

  /** Deletes this very object, never a successor of the same name. False if it had already gone. */
  async delete(resource: Resource, object: KubeObject, options: DeleteOptions = {}): Promise<boolean> {
    const { ifUnchanged, gracePeriodSeconds, propagationPolicy, ...call } = options;
    const { uid, resourceVersion } = object.metadata ?? {};
    const preconditions = { uid, ...(ifUnchanged && { resourceVersion }) };
    const body = { apiVersion: "v1", kind: "DeleteOptions", preconditions, gracePeriodSeconds, propagationPolicy };
    const reply = await this.#request({
      ...call,
      method: "DELETE",
      path: pathOf(resource, nameOf(object)),
      body,
    }).catch(ifUnchanged ? ignore(404) : ignore(404, 409));
    return reply !== undefined;
  }

  close(): void {
    this.transport.close();
  }

  #request<T>(request: Request): Promise<T> {
    return this.transport.json({ ...request, beforeWrite: this.beforeWrite });
  }
}

export function pathOf(resource: Resource, { namespace, name }: Partial<ObjectName>, subresource?: string): string {
  const root = resource.apiVersion.includes("/") ? "apis" : "api";
  const scope = resource.namespaced && namespace !== undefined ? `/namespaces/${segment(namespace)}` : "";
  const object = name === undefined ? "" : `/${segment(name)}`;
  return `/${root}/${resource.apiVersion}${scope}/${resource.plural}${object}${subresource ? `/${subresource}` : ""}`;
}

function segment(name: string): string {
  // URLs resolve dots, and an empty name would address the whole collection.
  if (/^\.{0,2}$|[/%]/.test(name)) throw new InputError(`"${name}" is not a valid name`);
  return encodeURIComponent(name);
}

/** A field selector in which the values stay values. */
export function fieldSelector(fields: Record<string, string>): string {
  return Object.entries(fields)
    .map(([field, value]) => `${field}=${value.replace(/[\\,=]/g, "\\$&")}`)
    .join(",");
}

export const METADATA_ONLY: string = acceptMetadata("PartialObjectMetadata");

export function acceptMetadata(kind: string): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1, application/json`;
}

/** Lists leave the kind off built-in objects. Of managedFields only a CronJob's are read, as they date its last edit. */
export function prepare<T extends KubeObject>(resource: Resource<T>, object: T, trim?: (object: T) => T): T {
  object.apiVersion = resource.apiVersion;
  object.kind = resource.kind;
  if (object.metadata?.managedFields && resource.kind !== "CronJob") object.metadata.managedFields = undefined;
  return trim ? trim(object) : object;
}

function withKind<T extends KubeObject>({ apiVersion, kind }: Resource<T>, object: T): T {
  return { ...object, apiVersion, kind };
}
