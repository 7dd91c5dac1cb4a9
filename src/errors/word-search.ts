/**
 * Says whether a stretch of text has any of many words, whatever their case, in one step for each character. A regular
 * expression would try the words one by one at each place. This is Aho and Corasick's automaton, written out as a table.
 * The stretch is read as if a space came before it, so that a word can ask to be at the start of a line or after a space.
 */
export function wordSearch(words: readonly string[]): (text: string, from: number, to: number) => boolean {
  // Most commands load this and never read a log.
  let built: Automaton | undefined;
  return (text, from, to) => {
    built ??= automatonOf(words);
    const { columnOf, table, start } = built;
    let row = start;
    for (let at = from; at < to; at++) {
      row = table[row + (columnOf[text.charCodeAt(at)] as number)] as number;
      if (row === FOUND) return true;
    }
    return false;
  };
}

interface Automaton {
  /** By character code. */
  columnOf: Uint8Array;
  table: Int32Array;
  start: number;
}

function automatonOf(words: readonly string[]): Automaton {
  const letters = [...new Set(words.join("").toLowerCase())];
  const columnOf = new Uint8Array(2 ** 16);
  for (const [index, letter] of letters.entries()) {
    for (const form of [letter, letter.toUpperCase()]) columnOf[form.charCodeAt(0)] = index + 1;
  }
  const table = tableOf(
    words.map((word) => [...word].map((letter) => columnOf[letter.charCodeAt(0)] ?? 0)),
    letters.length + 1,
  );
  return { columnOf, table, start: table[columnOf[" ".charCodeAt(0)] ?? 0] ?? 0 };
}

const FOUND = -1;

/** Each row stands for the beginning of a word, and each cell holds the start of the row to go to. */
function tableOf(words: readonly number[][], width: number): Int32Array {
  const table = new Int32Array((words.flat().length + 1) * width);
  let rows = 1;
  for (const word of words) {
    let row = 0;
    for (const [at, column] of word.entries()) {
      if (at === word.length - 1) table[row + column] = FOUND;
      table[row + column] ||= rows++ * width;
      row = table[row + column] ?? FOUND;
      if (row === FOUND) break;
    }
  }
  // Where no word goes on, carry on from the longest ending of what was read that begins another word.
  const queue = [...table.subarray(0, width)].filter((row) => row > 0).map((row) => ({ row, fallback: 0 }));
  for (const { row, fallback } of queue) {
    for (let column = 0; column < width; column++) {
      const [own = 0, inherited = 0] = [table[row + column], table[fallback + column]];
      if (own === 0 || inherited === FOUND) table[row + column] = inherited;
      else if (own !== FOUND) queue.push({ row: own, fallback: inherited });
    }
  }
  return table;
}
