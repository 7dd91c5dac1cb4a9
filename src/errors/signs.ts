import { withoutColour } from "./line.ts";
import { type Around, joinedWithNext, type Kind, type Reading, type Role, type Sign, type Told } from "./sign.ts";
import { ci } from "./tools/ci.ts";
import { cloud } from "./tools/cloud.ts";
import { databases } from "./tools/databases.ts";
import { dotnet } from "./tools/dotnet.ts";
import { general, TROUBLE_CUES } from "./tools/general.ts";
import { go } from "./tools/go.ts";
import { jvm } from "./tools/jvm.ts";
import { jvmBuilds } from "./tools/jvm-builds.ts";
import { linters } from "./tools/linters.ts";
import { native } from "./tools/native.ts";
import { node } from "./tools/node.ts";
import { nodeTests } from "./tools/node-tests.ts";
import { otherLanguages } from "./tools/other-languages.ts";
import { packages } from "./tools/packages.ts";
import { python } from "./tools/python.ts";
import { pythonTests } from "./tools/python-tests.ts";
import { pytorch } from "./tools/pytorch.ts";
import { ruby } from "./tools/ruby.ts";
import { rust } from "./tools/rust.ts";
import { shell } from "./tools/shell.ts";
import { isIncidental, onlyWraps } from "./tools/wrappers.ts";
import { INCIDENTAL_PENALTY } from "./weights.ts";
import { wordSearch } from "./word-search.ts";

/** The first sign that fits a line decides what it is, so tools that are strict about a form come before loose ones. */
const TOOLS: readonly Sign[][] = [
  python,
  jvm,
  ci,
  shell,
  pythonTests,
  linters,
  pytorch,
  cloud,
  databases,
  packages,
  go,
  rust,
  dotnet,
  jvmBuilds,
  native,
  ruby,
  otherLanguages,
  node,
  nodeTests,
];

/** Most lines fit none of a tool's signs, and one pattern that joins them all says so many times faster. */
const SIEVES = TOOLS.map((signs) => ({
  signs,
  sieve: new RegExp(`^(?:${signs.map(({ pattern }) => pattern.source).join("|")})`),
}));

const COMMON_CUES = ["err", "fail", "fatal", "exception", "pani", "not ", "n't", "unable"];
/** Colour may come in the middle of a cue, so it counts as one until it has been taken off. */
const COLOUR = "\x1b";
const STAMP = "2026-01-15T10:00:00".length;
const SIGNS_CUES = [...COMMON_CUES, ...[...TOOLS.flat(), ...general].flatMap(({ cues }) => cues ?? [])];
const searchSignsCues = wordSearch(SIGNS_CUES);
const searchCues = wordSearch([COLOUR, ...SIGNS_CUES, ...TROUBLE_CUES]);

/** Most lines have no cue, and are read no further. That is what makes reading fast. */
export function hasCue(text: string, start: number, end: number): boolean {
  // Many logs open each line with a date and a time, which need no searching.
  const isStamped =
    end - start > STAMP &&
    text[start + 4] === "-" &&
    text[start + 7] === "-" &&
    text[start + 16] === ":" &&
    text[start] === "2";
  if (!searchCues(text, isStamped ? start + STAMP : start, end)) return false;
  const raw = text.slice(start, end);
  if (!raw.includes(COLOUR)) return true;
  const plain = withoutColour(raw);
  return searchCues(plain, 0, plain.length);
}

const KIND_OF_ROLE: Partial<Record<Role, Kind>> = { test: "TestFailure", compile: "BuildFailure" };
const MAY_SAY_LITTLE = new Set<Role>(["crash", "verdict", "exception", "error", "trouble"]);

export function readSigns(around: Around): Told | undefined {
  const { text, level } = around(0);
  // What a program logs below level error is no failure merely for sounding like trouble.
  const isQuiet = level === "info" || level === "warning";
  if (text === "" || (isQuiet && !searchSignsCues(text, 0, text.length))) return undefined;
  for (const { signs, sieve } of SIEVES) {
    const found = sieve.test(text) ? firstThatFits(signs, text, around) : undefined;
    if (found) return found;
  }
  return firstThatFits(general, text, around);
}

function firstThatFits(signs: readonly Sign[], text: string, around: Around): Told | undefined {
  for (const sign of signs) {
    const match = sign.pattern.exec(text);
    const reading = match && (sign.read ? sign.read(around, match) : {});
    if (reading) return told(sign, reading, around);
  }
  return undefined;
}

function told(sign: Sign, reading: Reading, around: Around): Told {
  const { role = sign.role, offset = sign.offset ?? 0, where, chain = sign.chain, bonus = sign.bonus } = reading;
  const kind = reading.kind ?? sign.kind ?? KIND_OF_ROLE[role];
  const text = completed(role, reading.text, (distance) => around(offset + distance));
  const view = inView(role, text, bonus);
  return { role: view.role, bonus: view.bonus, kind, offset, text, where, chain };
}

/** It ends in a colon, or has only a code or a count to give. */
const HEADING = /:$|^\w{1,40}: [A-Z]{1,4}\d{3,5}$|^\w{1,40}: \[\d+\] [\w ]{1,40} failed$/;

function completed(role: Role, said: string | undefined, around: Around): string {
  const { text } = around(0);
  if (said !== undefined && !text.endsWith(said)) return said;
  const heading = said ?? text;
  if (!MAY_SAY_LITTLE.has(role) && role !== "wrapper") return heading;
  return HEADING.test(heading) || around(1).text.startsWith("Reason: ") ? joinedWithNext(around, heading) : heading;
}

function inView(role: Role, text: string, bonus = 0): { role: Role; bonus: number } {
  if (!MAY_SAY_LITTLE.has(role)) return { role, bonus };
  // Of several wrappers, the one that a tool gave as its verdict says most about what was run.
  if (onlyWraps(text)) return { role: "wrapper", bonus: role === "verdict" ? 2 : 0 };
  if (role === "verdict" || !isIncidental(text)) return { role, bonus };
  return role === "crash" || role === "exception"
    ? { role, bonus: bonus - INCIDENTAL_PENALTY }
    : { role: "aside", bonus: 0 };
}
