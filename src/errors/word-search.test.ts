import fc from "fast-check";
import { expect, it } from "vitest";
import { wordSearch } from "./word-search.ts";

it("agrees with trying each word in turn", () => {
  const word = fc.string({ unit: fc.constantFrom(..."ab ●"), minLength: 2, maxLength: 5 });
  const text = fc.string({ unit: fc.constantFrom(..."abAB ●x"), maxLength: 20 });
  const property = fc.property(fc.array(word, { maxLength: 8 }), text, (words, line) => {
    expect(wordSearch(words)(`a${line}b`, 1, line.length + 1)).toBe(
      words.some((each) => ` ${line.toLowerCase()}`.includes(each)),
    );
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});
