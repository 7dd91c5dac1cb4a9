import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { InputError } from "../api/errors.ts";
import { LIMITS } from "./limits.ts";
import { forEachObject } from "./read-objects.ts";

const pod = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "e2", creationTimestamp: "2026-01-15T11:00:00Z", annotations: { note: 'é 🙂 "]} \\' } },
  spec: { containers: [{ name: "main", args: ["```\n---\n$ kubectl get pods\n{\n"] }] },
};
const event = { apiVersion: "v1", kind: "Event", metadata: { name: "e" }, involvedObject: { name: "e2" }, count: 2 };
const objects = [pod, event];
const list = { apiVersion: "v1", items: objects, kind: "List" };
const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
const yaml = (value) => stringify(value, { indentSeq: false, aliasDuplicateObjects: false });
const utf16 = (text) => Buffer.from(text, "utf16le");
const kindless = ({ kind: _, ...rest }) => rest;
const advice = "save it again";

function* pieces(content, size) {
  const bytes = Buffer.from(content);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
async function readObjects(paths, options) {
  const objects = [];
  await forEachObject(paths, options, (object) => objects.push(object));
  return objects;
}
const read = (content, size = 65536) => readObjects(["-"], { io: { stdin: pieces(content, size) }, advice });

const FORMS = {
  "a JSON List": json(list),
  "a List on one line": JSON.stringify(list),
  "a bare array": json(objects),
  "JSON lines": objects.map((object) => JSON.stringify(object)).join("\n"),
  "concatenated JSON": objects.map((object) => JSON.stringify(object)).join(""),
  "an array of Lists": json([list]),
  "watch events": objects.map((object) => json({ type: "ADDED", object })).join(""),
  "a YAML List": yaml(list),
  "a YAML array": yaml(objects),
  "several YAML documents": `# saved\n---\n${objects.map(yaml).join("---\n")}...\n`,
  "YAML documents with nothing between": objects.map(yaml).join(""),
  "flow YAML": `---\n${stringify(list, { collectionStyle: "flow", defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN" })}`,
  "YAML and then JSON": yaml(pod) + json(event),
  "a byte-order mark": `\ufeff${json(pod)}\ufeff${json(event)}`,
  "UTF-16 with CRLF": utf16(`\ufeff${yaml(list).replaceAll("\n", "\r\n")}`),
  "big-endian UTF-16": utf16(`\ufeff${json(list)}`).swap16(),
  "UTF-16 with no mark": utf16(json(list)),
  "big-endian UTF-16 with no mark": utf16(yaml(list)).swap16(),
  "another tool's YAML first": `name: !Ref x\nall: !Join [a, !Map {b: c}]\n---\n${yaml(list)}`,
  gzip: gzipSync(json(list)),
  "prompts around JSON": `[me@box ~]$ kubectl get pod -o json\n${json(pod)}PS C:\\> k get ev\n${json(event)}$ `,
  "prompts around YAML": `me@box:~$ kubectl get po -o yaml\n${yaml(pod)}$ kubectl get ev\n${yaml(event)}me@box:~$ `,
  "Markdown with prose": `note: it: fails\n\n\`\`\`yaml\n${yaml(pod)}\`\`\`\nAnd:\n~~~\n${json(event)}~~~\nThanks!`,
  "an indented fence": `1. See\n${`\`\`\`\n${yaml(list)}\`\`\``.replace(/^/gm, "   ")}`,
  "cluster-info dump on stdout": [
    json({ kind: "PodList", items: [kindless(pod)] }),
    '==== START logs for container main of pod a/e2 ====\n{"kind": "Pod", "metadata": {\nno end',
    "==== END logs for container main of pod a/e2 ====\n",
    yaml({ apiVersion: "v1", items: [kindless(event)], kind: "EventList" }),
  ].join(""),
};

describe("forms", () => {
  it.each(Object.entries(FORMS))("reads %s, however it arrives", async (_, content) => {
    for (const size of [1, 7, 65536]) expect(await read(content, size)).toEqual(objects);
  });

  it("reads any JSON data in pieces of any size", async () => {
    const property = fc.asyncProperty(fc.jsonValue({ maxDepth: 4 }), fc.integer({ min: 1, max: 99 }), async (x, n) => {
      const text = json({ items: [{ ...pod, x, padding: "p".repeat(600) }, event] });
      expect(await read(text, n)).toEqual(JSON.parse(text).items);
    });
    await fc.assert(property, { seed: 1 });
  });

  it.each([
    ["strings", Array(2_500_000).fill("")],
    ["escapes", "\n".repeat(3_800_000)],
  ])("reads millions of %s that arrive in one piece", async (_, x) => {
    const text = JSON.stringify({ ...pod, x });
    expect((await read(text, text.length))[0].x.length).toBe(x.length);
  });

  it("gives items the kind of a list that names it last", async () => {
    const nodes = { apiVersion: "v1", items: [{ metadata: { name: "a" } }], kind: "NodeList" };
    for (const write of [json, yaml]) expect(await read(write(nodes))).toMatchObject([{ kind: "Node" }]);
  });

  it("turns events.k8s.io Events into core ones", async () => {
    const { involvedObject: regarding, metadata } = event;
    const modern = {
      apiVersion: "events.k8s.io/v1",
      kind: "Event",
      metadata,
      regarding,
      note: "n",
      deprecatedCount: 2,
    };
    expect(await read(json(modern))).toEqual([{ ...event, message: "n" }]);
  });

  it("reads YAML as Kubernetes does", async () => {
    const text = "kind: X\nspec: {a: &a {mode: 0644, tty: yes, at: 1:30}, b: {<<: *a, tty: off}}";
    const [{ spec }] = await read(text);
    expect(spec).toEqual({ a: { mode: 420, tty: true, at: "1:30" }, b: { mode: 420, tty: false, at: "1:30" } });
  });

  it("reads YAML that is just inside the limits", async () => {
    const nested = (depth) => `kind: X\nspec:\n${"- ".repeat(depth - 1)}a\n`;
    expect(await read(nested(LIMITS.depth))).toHaveLength(1);
    await expect(read(nested(LIMITS.depth + 1))).rejects.toThrow(/nested past the limit of 100/);
    const [merged] = await read(`kind: X\nbase: &a {b: 1}\nspec:\n${"- <<: *a\n".repeat(20_000)}`);
    expect(merged.spec).toEqual(Array(20_000).fill({ b: 1 }));
    const [block] = await read(`kind: X\nspec:\n${"- a\n".repeat(LIMITS.yamlTokens + 1)}`);
    expect(block.spec).toHaveLength(LIMITS.yamlTokens + 1);
  });

  it("takes an empty List as an answer", async () => {
    for (const write of [json, yaml]) expect(await read(write({ ...list, items: [] }))).toEqual([]);
  });

  it.each([json, yaml])("hands over a long list's items before it has read them all", async (write) => {
    const text = write({ ...list, items: Array(4000).fill(pod) });
    let seen = 0;
    let seenBeforeEnd = 0;
    function* stdin() {
      yield* pieces(text, 65536);
      seenBeforeEnd = seen;
    }
    await forEachObject(["-"], { io: { stdin: stdin() }, advice }, () => seen++);
    expect(seen).toBe(4000);
    expect(seenBeforeEnd).toBeGreaterThan(3500);
  });
});

describe("bad input", () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");
  const longList = yaml({ ...list, items: Array(4000).fill(pod) });

  it.each([
    ["nothing", " \n", /is empty/],
    ["prose", "Dear all,\n", /no JSON or YAML \(line 1 begins "Dear all,"\)/],
    ["other JSON", '{"name": "x"}', /JSON, but no Kubernetes object/],
    ["other YAML", "name: x\n", /YAML, but no Kubernetes object/],
    ["a picture", Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0]), /binary/],

    ["a table", "NAME   READY   STATUS\na      0/1     Error\n", /a table/],
    ["an API error", json({ kind: "Status", apiVersion: "v1", message: "denied" }), /API server \(denied\)/],
    ["an object with no kind", "metadata: {name: a}\n", /no kind at line 1/],
    ["JSON cut short", json(list).split("\n").slice(0, 9).join("\n"), /cut short: it ends at line 9/],
    ["JSON without its start", json(list).slice(40), /lost the start/],
    ["a YAML List cut short", yaml(list).replace("kind: List\n", ""), /cut short/],
    ["gzip cut short", gzipSync(json(list)).subarray(0, 60), /incomplete gzip/],
    ["a stray word", '\n{"items": [\n{},\n{"a": 1,\n "b": oops}]}', /unexpected "o" at line 5, column 7/],
    ["a fault after the items", '{"items": [\n{},\n{}],\n"kind" 1}', /at line 4, column 8/],
    ["bad indentation", "\nkind: Pod\nmetadata:\n  name: a\n b: c\n", /not valid YAML at line 5/],
    ["a repeated key", "kind: Pod\nspec:\n  a: 1\n  a: 2\n", /line 4.*"a" is repeated/],
    ["a late fault", `${longList}x: "\\q"\n`, new RegExp(`line ${longList.split("\n").length},`)],
    ["an alias bomb", `a0: &a0 [x]\n${bomb}`, /aliases that expand past the limit/],
    ["many aliases of a long text", `a: &a ${"x".repeat(2 ** 20)}\nb: [${"*a,".repeat(10)}]`, /expand past the limit/],
    ["a key that is a list", "kind: Pod\nspec:\n  [a]: b\n", /line 3.*a key must be text/],
    ["UTF-32", Buffer.from([0xff, 0xfe, 0, 0, 0x7b, 0, 0, 0]), /binary/],
    ["an alias inside itself", "kind: Pod\nspec: &a [*a]", /no complete anchor/],
    ["deep JSON", "[".repeat(1e6), /nested past the limit of 100/],
    ["deep YAML", `kind: ${"[".repeat(1e6)}`, /nested past the limit of 100/],
    ["a key that is a map", `kind: ${"{".repeat(50)}a${"}".repeat(50)}`, /a key must be text/],
    ["YAML of too many tokens", `kind: [${"1,".repeat(LIMITS.yamlTokens)}]`, /over the limit of 500000 tokens/],
    ["too many objects", `[${'{"kind":"A","spec":1},'.repeat(LIMITS.objects + 1)}]`, /limit of 1000000 objects/],
    ["a huge object", `{"kind": "${"x".repeat(LIMITS.objectBytes)}"}`, /over the limit of 8MiB/],
    ["an endless line", "x".repeat(LIMITS.objectBytes + 2), /over the limit of 8MiB/],
  ])("refuses %s", async (_, content, expected) => {
    const error = await read(content).catch((caught) => caught);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(expected);
    expect(error.message).toMatch(/^standard input .*; save it again$/);
  });

  it("refuses JSON that is cut short anywhere", async () => {
    const text = json(list).trimEnd();
    for (let end = 1; end < text.length; end++) await expect(read(text.slice(0, end))).rejects.toThrow(/cut short/);
  });

  it("takes nothing inside a description for an object", async () => {
    const applied = `Name:   a\nAnnotations:  last-applied:\n   ${JSON.stringify(pod)}\nLimits:\n  cpu:  1\n`;
    expect(await read(applied)).toEqual([]);
  });

  it("stops reading an endless description", async () => {
    function* stdin() {
      yield Buffer.from("Name: a\nArgs:\n");
      for (;;) yield Buffer.from(`  ${"x".repeat(9999)}\n`.repeat(99));
    }
    await expect(readObjects(["-"], { io: { stdin: stdin() }, advice })).rejects.toThrow(/limit of 64MiB of descr/);
  });

  it("stops reading endless text", async () => {
    function* stdin() {
      for (;;) yield Buffer.from("yes and yes again\n".repeat(9999));
    }
    await expect(readObjects(["-"], { io: { stdin: stdin() }, advice })).rejects.toThrow(/no JSON or YAML/);
  });
});

describe("paths", () => {
  const root = mkdtempSync(join(tmpdir(), "files-"));
  const readPath = (path) => readObjects([join(root, path)], { io: { stdin: [] }, advice });
  afterAll(() => rmSync(root, { recursive: true }));

  it("reads a folder's data files and nothing else", async () => {
    mkdirSync(join(root, "dump/etl/e2"), { recursive: true });
    writeFileSync(join(root, "dump/etl/e2/logs.txt"), json(pod));
    writeFileSync(join(root, "dump/etl/pods.yaml"), yaml(pod));
    writeFileSync(join(root, "dump/etl/events.json"), json(event));
    writeFileSync(join(root, "dump/package.json"), json({ name: "x" }));
    expect(await readPath("dump")).toEqual([event, pod]);
    await expect(readPath("dump/etl/e2")).rejects.toThrow(/e2 is a folder with no Kubernetes objects/);
  });

  it("names a path that is missing", () => expect(readPath("absent")).rejects.toThrow(/absent": there is no such/));

  it("refuses an oversized file without reading it", async () => {
    writeFileSync(join(root, "huge.json"), "");
    truncateSync(join(root, "huge.json"), LIMITS.totalBytes + 1);
    await expect(readPath("huge.json")).rejects.toThrow(/past the limit of 4GiB/);
  });
});
