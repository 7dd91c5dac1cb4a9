import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../api/errors.ts";
import { NAMESPACE_NAME } from "../api/name-patterns.ts";
import { parseDuration, SECOND } from "../api/time.ts";
import type { KubeClient } from "../kube/client.ts";
import { harmless } from "./terminal.ts";

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

export type Pairs = Record<string, string>;

type Format = "json" | "yaml" | "wide" | "name";

export interface ListingFlags {
  allNamespaces?: boolean;
  selector?: string;
  output?: Format;
}

/** Connects as `--kubeconfig`, `--context` and `-n` say. The client is loaded only by commands that get this far. */
export async function connectFor(command: Command): Promise<KubeClient> {
  const { connect } = await import("../kube/connect.ts");
  const { kubeconfig, context, namespace } = command.optsWithGlobals<ClusterFlags>();
  const client = await connect({ kubeconfig, context, namespace });
  client.transport.onWarning = (warning) => command.configureOutput().writeErr?.(`Warning: ${harmless(warning)}\n`);
  return client;
}

export function outputOption(formats: readonly string[] = ["json", "yaml", "wide", "name"]): Option {
  return new Option("-o, --output <format>", "output format").choices(formats);
}

/** A feature that is on until it is given `false`, which is how the chart passes its values. */
export function onByDefaultOption(flags: string, description: string): Option {
  const option = new Option(flags, description).choices(["true", "false"]).default("true");
  return option.optional ? option.preset("true") : option;
}

export function withListingFlags(command: Command): Command {
  return command
    .option("-A, --all-namespaces", "look in every namespace")
    .option("-l, --selector <selector>", "only objects with these labels, such as app=etl")
    .addOption(outputOption());
}

/** What a listing's flags select, in the client's terms. */
export function selectionOf(
  client: KubeClient,
  flags: ListingFlags,
): { namespace: string | undefined; labelSelector: string | undefined } {
  return { namespace: flags.allNamespaces ? undefined : client.namespace, labelSelector: flags.selector };
}

/** Makes a flag's parser of any other, so that its complaint names the flag. */
export function flagParser<T>(parse: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}

/** Parses a flag's value into milliseconds. */
export const durationFlag = flagParser(parseDuration);

/** A duration that has a default. With `longest`, it must lie between a second and that. */
export function durationOption(flags: string, description: string, fallback: string, longest?: string): Option {
  return new Option(flags, description).default(parseDuration(fallback), fallback).argParser((text) => {
    const duration = durationFlag(text);
    if (longest && (duration < SECOND || duration > parseDuration(longest))) {
      throw new InvalidArgumentError(`write a duration from 1s to ${longest}`);
    }
    return duration;
  });
}

/** Parses a flag's value as a whole number, zero or more. */
export function countFlag(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("write a whole number");
  return Number(text);
}

/** Collects the values of a flag that may be repeated. */
export function listFlag(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Collects `NAME=VALUE` from a flag that may be repeated. A name alone takes its value from `inherited`. */
export function pairsFlag(inherited: NodeJS.ProcessEnv = {}): (text: string, earlier?: Pairs) => Pairs {
  return (text, earlier) => {
    const [, key, value = Object.hasOwn(inherited, text) ? inherited[text] : undefined] =
      /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    if (key === undefined || value === undefined) throw new InvalidArgumentError("write NAME=VALUE");
    return { ...earlier, [key]: value };
  };
}

/** Parses `a,b` as the names of namespaces. */
export function namespacesFlag(text: string): string[] {
  const names = text.split(",").map((name) => name.trim());
  const bad = names.find((name) => !NAMESPACE_NAME.test(name));
  if (bad !== undefined) throw new InvalidArgumentError(`"${bad}" is not a namespace's name`);
  return names;
}
