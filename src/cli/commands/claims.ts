import { type Command, InvalidArgumentError, Option } from "commander";
import { InputError, TaskwardenError } from "../../api/errors.ts";
import { isObjectName } from "../../api/name-patterns.ts";
import { formatBytes } from "../../api/quantity.ts";
import { formatDuration, SECOND } from "../../api/time.ts";
import { DEFAULT_TIMEOUT, reclaim, restore } from "../../claims/by-hand.ts";
import type { ClaimEntry, Inventory, VolumeEntry } from "../../claims/inventory.ts";
import { readInventory } from "../../claims/read-inventory.ts";
import { restoreCommand } from "../../claims/undo-record.ts";
import type { Io } from "../io.ts";
import { connectFor, durationFlag, type ListingFlags, selectionOf, withListingFlags } from "../options.ts";
import { ageOf, type Column, formatTable, printData, printListing } from "../output.ts";
import { oneLine } from "../terminal.ts";

interface RestoreFlags {
  as?: string;
  volume?: string;
  timeout: number;
}

export function define(command: Command, io: Io): void {
  withListingFlags(command)
    .description("List every volume claim with its verdict, reclaim one, or undo that")
    .action((flags: ListingFlags) => list(command, flags, io));
  command
    .command("reclaim")
    .description("Delete one claim that nothing wants, and keep its volume for an undo")
    .argument("<name>", "an Unused or Orphaned claim", objectName)
    .addOption(timeoutOption("how long to wait for the claim to go"))
    .action((name: string, flags: { timeout: number }) => reclaimOne(command, name, flags, io));
  command
    .command("restore")
    .description("Bring a reclaimed claim back, with its labels and data")
    .argument("<name>", "the name that the claim had", objectName)
    .option("--as <name>", "restore it under another name", objectName)
    .option("--volume <name>", "which volume, when several are retained for that name", objectName)
    .addOption(timeoutOption("how long to wait for the claim to be bound"))
    .action((name: string, flags: RestoreFlags) => restoreOne(command, name, flags, io));
}

async function list(command: Command, flags: ListingFlags, io: Io): Promise<void> {
  const client = await connectFor(command);
  const selection = selectionOf(client, flags);
  const inventory = await readInventory(client, selection).finally(() => client.close());
  if (inventory.unreadable.length > 0) {
    io.stderr.write(`warning: cannot read ${inventory.unreadable.join(", ")}, so no claim counts as orphaned\n`);
  }
  if (flags.output === "json" || flags.output === "yaml") return printData(io, inventory, flags.output);

  await printListing(io, inventory.items, flags, {
    columns: claimColumns(io.now()),
    nameOf: ({ name }) => `persistentvolumeclaim/${name}`,
    namespaceOf: ({ namespace }) => namespace,
    empty: `No claims ${selection.namespace === undefined ? "found" : `in namespace ${selection.namespace}`}.`,
  });
  const { items, volumes } = inventory;
  if (flags.output === "name" || items.length + volumes.length === 0) return;
  if (volumes.length > 0) {
    io.stdout.write(`${items.length > 0 ? "\n" : ""}${formatTable(volumes, volumeColumns(io.now(), flags))}`);
  }
  io.stdout.write(`\n${summarise(inventory)}\n`);
}

function claimColumns(now: number): Column<ClaimEntry>[] {
  return [
    { title: "NAME", value: ({ name }) => name },
    { title: "SIZE", value: ({ size }) => size ?? undefined },
    { title: "VERDICT", value: ({ verdict }) => verdict },
    { title: "DUE", value: (claim) => countdown(claim.dueAt, now) ?? whyNotDue(claim) },
    { title: "AGE", value: ({ createdAt }) => ageOf(createdAt ?? undefined, now) },
    { title: "CLASS", value: ({ storageClass }) => storageClass ?? undefined, wide: true },
    { title: "VOLUME", value: ({ volume }) => volume ?? undefined, wide: true },
    { title: "POLICY", value: ({ policy }) => policy ?? undefined, wide: true },
    { title: "WHY", value: ({ message }) => message },
  ];
}

function volumeColumns(now: number, { allNamespaces }: ListingFlags): Column<VolumeEntry>[] {
  return [
    { title: "VOLUME", value: ({ name }) => name },
    { title: "SIZE", value: ({ size }) => size ?? undefined },
    { title: "STATE", value: ({ state }) => state },
    { title: "CLAIM", value: ({ namespace, claim }) => [allNamespaces && namespace, claim].filter(Boolean).join("/") },
    { title: "PURGE", value: ({ purgeAt }) => countdown(purgeAt, now) },
    { title: "WHY", value: ({ message }) => message },
  ];
}

function countdown(time: string | null, now: number): string | undefined {
  if (time === null) return undefined;
  const left = Date.parse(time) - now;
  return left < SECOND ? "now" : `in ${formatDuration(left)}`;
}

function whyNotDue({ verdict, mode }: ClaimEntry): string | undefined {
  if (verdict !== "Orphaned") return undefined;
  if (mode === null) return "no policy";
  return mode === "Observe" ? "observing" : "not marked";
}

function summarise({ totals, volumes }: Inventory): string {
  const parts = [
    totals.orphanedBytes > 0 && `${formatBytes(totals.orphanedBytes)} in orphaned claims`,
    totals.releasedBytes > 0 && `${formatBytes(totals.releasedBytes)} in volumes without a claim`,
  ].filter(Boolean);
  return [
    parts.length > 0
      ? `${formatBytes(totals.freeableBytes)} could be freed: ${parts.join(", and ")}.`
      : "Nothing is known to be safe to free.",
    totals.unusedBytes > 0 &&
      `${formatBytes(totals.unusedBytes)} is in unused claims, which no policy reclaims. To reclaim one: taskwarden claims reclaim CLAIM`,
    volumes.some(({ state }) => state !== "Released" && state !== "Unreadable") &&
      "To bring a claim back: taskwarden claims restore CLAIM",
  ]
    .filter(Boolean)
    .join("\n");
}

async function reclaimOne(command: Command, name: string, { timeout }: { timeout: number }, io: Io): Promise<void> {
  refuseListingFlags(command, "reclaim");
  const client = await connectFor(command);
  const volume = await reclaim(client, name, timeout).finally(() => client.close());
  const undo = restoreCommand({ namespace: client.namespace, name });
  if (volume.state === "Held") {
    throw new TaskwardenError(
      `claim ${name} was deleted, and its volume ${volume.name} is held. ${volume.message} See the choices with: ${undo}`,
    );
  }
  io.stdout.write(`${oneLine(`persistentvolumeclaim/${name} reclaimed; its data stays on volume ${volume.name}`)}\n`);
  const destroy = `kubectl patch pv ${volume.name} -p '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}'`;
  const fate = volume.purgeAt
    ? `The controller purges the volume at ${volume.purgeAt}.`
    : `Nothing will purge the volume. To free its ${volume.size ?? "space"} and destroy the data: ${destroy}`;
  io.stderr.write(`To undo: ${undo}\n${oneLine(fate)}\n`);
}

async function restoreOne(command: Command, name: string, flags: RestoreFlags, io: Io): Promise<void> {
  refuseListingFlags(command, "restore");
  const client = await connectFor(command);
  const request = { name, as: flags.as, volume: flags.volume };
  const volume = await restore(client, request, flags.timeout).finally(() => client.close());
  io.stdout.write(`${oneLine(`persistentvolumeclaim/${flags.as ?? name} restored from volume ${volume}`)}\n`);
  io.stderr.write("It will not be reclaimed again until a pod has used it.\n");
}

function refuseListingFlags(command: Command, action: string): void {
  if (Object.keys(command.opts()).length > 0)
    throw new InputError(`${action} takes one claim, so leave out -A, -l and -o`);
}

function timeoutOption(description: string): Option {
  return new Option("--timeout <duration>", description).argParser(durationFlag).default(DEFAULT_TIMEOUT, "2m");
}

function objectName(text: string): string {
  if (isObjectName(text)) return text;
  throw new InvalidArgumentError("write a name of lower-case letters, digits, dots and dashes");
}
