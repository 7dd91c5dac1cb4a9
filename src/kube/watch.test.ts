import type { ServerResponse } from "node:http";
import { expect, it } from "vitest";
import { eventually } from "../../test/support/eventually.ts";
import { localServer } from "../../test/support/local-server.ts";
import { PODS } from "../api/resources.ts";
import { watch } from "./watch.ts";

const added = (name: string) => `${JSON.stringify({ type: "ADDED", object: { metadata: { name } } })}\n`;

/** Opens a watch, and hands the test the server's end of it. */
async function openWatch() {
  let response: ServerResponse;
  const server = await localServer((_, opened) => {
    response = opened;
    opened.flushHeaders();
  });
  const names: string[] = [];
  let isOpen = false;
  const onOpen = () => {
    isOpen = true;
  };
  const options = { resourceVersion: "1", signal: new AbortController().signal, onOpen };
  const ended = watch(await server.connect(), PODS, options, ({ object }) => names.push(object.metadata.name));
  await eventually(() => isOpen);
  return { response, names, ended };
}

it("joins a change that arrives in two pieces, even in the middle of a character", async () => {
  const { response, names, ended } = await openWatch();
  const bytes = Buffer.from(added("a") + added("é"));
  const cut = bytes.indexOf("é") + 1;
  response.write(bytes.subarray(0, cut));
  await eventually(() => names.length === 1);
  response.end(bytes.subarray(cut));
  await ended;
  expect(names).toEqual(["a", "é"]);
});

it("takes a broken connection for an end, and drops the half of a change", async () => {
  const { response, names, ended } = await openWatch();
  response.write(added("a") + added("b").slice(0, 20));
  await eventually(() => names.length === 1);
  response.destroy();
  await ended;
  expect(names).toEqual(["a"]);
});

it.each([
  ["the server's error", `${JSON.stringify({ type: "ERROR", object: { code: 410 } })}\n`, { code: 410 }],
  ["a garbled line", "{]\n", { name: "SyntaxError" }],
])("passes on nothing that comes behind %s", async (_, line, error) => {
  const { response, names, ended } = await openWatch();
  for (const piece of [added("a"), line, added("b"), added("c")]) response.write(piece);
  await expect(ended).rejects.toMatchObject(error);
  expect(names).toEqual(["a"]);
});
