import fc from "fast-check";
import { expect, it } from "vitest";
import { sharingParts } from "./share-parts.ts";

it("holds once what neighbours have in common", () => {
  const pod = (name: string) => ({
    metadata: { name, labels: { app: "a" } },
    spec: { containers: [{ name: "main" }] },
  });
  const [first, , third] = [pod("a"), pod("b"), pod("c")].map(sharingParts());
  expect(third).toEqual(pod("c"));
  expect(third.spec).toBe(first.spec);
  expect(third.metadata.labels).toBe(first.metadata.labels);
});

it("never changes what any object says, nor makes two of them one", () => {
  // Few keys and values, so that neighbours are often nearly equal.
  const key = fc.constantFrom("a", "b", "0", "length", "__proto__", "constructor");
  const { record } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(0, "0", "", null, false), tie("list"), tie("record")),
    list: fc.array(tie("value"), { maxLength: 2 }),
    record: fc.dictionary(key, tie("value"), { maxKeys: 2 }),
  }));
  const byKey = ([a], [b]) => a.localeCompare(b);
  const canonical = (value: unknown): unknown =>
    value && typeof value === "object"
      ? [
          Array.isArray(value),
          Object.entries(value)
            .sort(byKey)
            .map(([name, part]) => [name, canonical(part)]),
        ]
      : value;
  fc.assert(
    fc.property(fc.array(record, { maxLength: 8 }), (records) => {
      const text = JSON.stringify(records);
      const shared = JSON.parse(text).map(sharingParts());
      expect(canonical(shared)).toEqual(canonical(JSON.parse(text)));
      expect(new Set(shared).size).toBe(records.length);
    }),
    { seed: 8, numRuns: 3000 },
  );
});
