import { isRecord } from "../api/collections.ts";
import type { KubeObject } from "../api/kubernetes.ts";
import type { ValueSink } from "./excerpt.ts";
import { FileFault, LIMITS } from "./limits.ts";

export type SavedObject = KubeObject & { kind: string };

type Fields = Record<string, unknown>;

/** Takes the objects out of Lists, arrays and watch events, and gives each its kind. */
export class Unwrapper implements ValueSink {
  /** Whether there was an object, or at least an empty List. */
  foundAny = false;
  /** Whether the last object ended the file in YAML, which has no mark to show that it is whole. */
  endsOpen = false;
  /** The API server leaves the kind off a list's items, and in YAML the list's own comes after them. */
  #kindless: { item: Fields; line: number }[] = [];

  constructor(private readonly emit: (object: SavedObject) => void) {}

  item(value: unknown, line: number, listKind: string | undefined): void {
    if (Array.isArray(value)) for (const item of value) this.item(item, line, listKind);
    if (!isRecord(value)) return;
    if (isList(value)) {
      this.foundAny ||= typeof value.kind === "string" || value.items === null || isEmptyArray(value.items);
      this.item(value.items, line, typeof value.kind === "string" ? value.kind : undefined);
    } else if (typeof value.type === "string" && isRecord(value.object)) {
      if (value.type !== "BOOKMARK") this.item(value.object, line, undefined);
    } else {
      const kind = ownKind(value) ?? itemKind(listKind) ?? kindByShape(value);
      if (kind === "Status") throw new FileFault(`holds an error from the API server (${String(value.message)})`);
      if (kind) this.#accept(value, kind);
      else if (isRecord(value.metadata)) this.#kindless.push({ item: value, line });
      if (this.#kindless.length > LIMITS.kindlessItems)
        throw new FileFault(`has an object with no kind at line ${line}`);
    }
  }

  document(value: unknown, line: number, format: "json" | "yaml"): void {
    const list = isRecord(value) && isList(value) ? value : undefined;
    if (format === "yaml" && list?.apiVersion && !list.kind) {
      throw new FileFault(`is cut short: the List begun at line ${line} lacks its last lines`);
    }
    if (format === "yaml" && this.foundAny && isRecord(value) && value.apiVersion && !value.kind && !value.metadata) {
      throw new FileFault(`is cut short: the object begun at line ${line} lacks its last lines`);
    }
    this.item(value, line, undefined);
    this.endsOpen = format === "yaml" && (!list || Object.keys(list).at(-1) === "items");
    for (const { item, line } of this.#kindless.splice(0)) {
      const kind = itemKind(list?.kind);
      if (kind) this.#accept(item, kind);
      else if (!this.foundAny || !list) throw new FileFault(`has an object with no kind at line ${line}`);
    }
  }

  #accept(object: Fields, kind: string): void {
    this.foundAny = true;
    object.kind = kind;
    this.emit((kind === "Event" && "regarding" in object ? toCoreEvent(object) : object) as Fields & SavedObject);
  }
}

function isEmptyArray(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

function isList({ kind, items }: Fields): boolean {
  const hasItems = Array.isArray(items) || items === null;
  return kind === "List" || (hasItems && (typeof kind !== "string" || kind.endsWith("List")));
}

function ownKind({ kind, apiVersion, metadata, spec }: Fields): string | undefined {
  return typeof kind === "string" && kind !== "" && (apiVersion || metadata || spec) ? kind : undefined;
}

function itemKind(listKind: unknown): string | undefined {
  return typeof listKind === "string" ? listKind.slice(0, -"List".length) || undefined : undefined;
}

/** Pods and Events are most of any dump, so they must not wait for their list's kind. */
function kindByShape({ metadata, spec, involvedObject, regarding }: Fields): string | undefined {
  if (!isRecord(metadata)) return undefined;
  if (isRecord(involvedObject) || isRecord(regarding)) return "Event";
  return isRecord(spec) && Array.isArray(spec.containers) ? "Pod" : undefined;
}

/** events.k8s.io/v1 serves the same Events under other field names. */
function toCoreEvent(event: Fields): Fields {
  const { regarding, note, reportingController, ...rest } = event;
  const { deprecatedSource, deprecatedFirstTimestamp, deprecatedLastTimestamp, deprecatedCount, ...common } = rest;
  return {
    ...common,
    apiVersion: "v1",
    involvedObject: regarding,
    message: note,
    reportingComponent: reportingController,
    source: deprecatedSource,
    firstTimestamp: deprecatedFirstTimestamp,
    lastTimestamp: deprecatedLastTimestamp,
    count: deprecatedCount,
  };
}
