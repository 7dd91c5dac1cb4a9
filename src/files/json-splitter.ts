import { messageOf } from "../api/errors.ts";
import { type Excerpt, lineAt, positionAt, type ValueSink } from "./excerpt.ts";
import { FileFault, LIMITS, tooDeep, tooLarge } from "./limits.ts";

const NEWLINE = 0x0a;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
/**
 * Whole strings, and whatever else is no bracket. It stops at a string that does not end on its line. The repeats are
 * counted because millions of them would overflow the pattern's stack.
 */
const UP_TO_A_BRACKET = /[^"{}[\]]*(?:"[^"\\\n]*(?:\\.[^"\\\n]*){0,500}"[^"{}[\]]*){0,500}/y;

/**
 * Finds the end of one top-level JSON value. If that is an array or has `items`, each item is parsed as soon as it
 * is complete, so a list is never held as one string. The parsing itself is left to JSON.parse.
 */
export class JsonSplitter {
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** The value's text without its items. */
  readonly #outer: Excerpt;
  #item: Excerpt | undefined;
  #list: { depth: number; line: number; kind: string | undefined } | undefined;

  constructor(
    private readonly sink: ValueSink,
    /** The line that has been reached. */
    public line: number,
  ) {
    this.#outer = { text: "", firstLine: line };
  }

  /** Reads on from `from`. Returns the offset just past the value, or undefined if it needs more text. */
  write(text: string, from: number): number | undefined {
    let kept = from;
    for (let at = this.#nextBracket(text, from); at < text.length; at = this.#nextBracket(text, at + 1)) {
      const code = text.charCodeAt(at);
      if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
        if (this.#depth === this.#list?.depth) {
          this.#item = { text: "", firstLine: this.line };
          kept = at;
        }
        if (++this.#depth > LIMITS.depth) throw tooDeep(this.line);
        if (code !== OPEN_ARRAY || this.#list || this.#depth > 2) continue;
        const passed = text.slice(kept, at + 1);
        this.#keep(passed);
        kept = at + 1;
        this.#openListIfItems(passed);
      } else if (--this.#depth === this.#list?.depth && this.#item) {
        this.#keep(text.slice(kept, at + 1));
        this.sink.item(parse(this.#item), this.#item.firstLine, this.#list.kind);
        this.#item = undefined;
      } else {
        if (this.#list && this.#depth < this.#list.depth) {
          this.#outer.gap = { offset: this.#outer.text.length, lines: this.line - this.#list.line };
          this.#list = undefined;
          kept = at;
        }
        if (this.#depth > 0) continue;
        this.#keep(text.slice(kept, at + 1));
        this.sink.document(parse(this.#outer), this.#outer.firstLine, "json");
        return at + 1;
      }
    }
    this.#keep(text.slice(kept));
    return undefined;
  }

  /** The text ran out before the value did. */
  unfinished(): FileFault {
    // A mistake further up, such as a lost bracket, looks the same from here.
    const open = this.#item ?? this.#outer;
    const text = open.text.trimEnd();
    if (faultIn(text) !== undefined) return invalid({ ...open, text });
    return new FileFault(`is cut short: it ends at line ${this.line}, inside the JSON begun at line ${open.firstLine}`);
  }

  /** Every character of a dump passes through here. The pattern is twice as fast as the loop, which does the rest. */
  #nextBracket(text: string, from: number): number {
    let inString = this.#inString;
    let at = this.#escaped ? from + 1 : from;
    if (!inString) {
      UP_TO_A_BRACKET.lastIndex = from;
      UP_TO_A_BRACKET.test(text);
      at = UP_TO_A_BRACKET.lastIndex;
      this.line = lineAt({ text: text.slice(from, at), firstLine: this.line }, Infinity);
    }
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) inString = !inString;
      else if (code === NEWLINE) {
        if (inString) throw new FileFault(`is not valid JSON: a string is cut short or wrapped at line ${this.line}`);
        this.line++;
      } else if (inString) {
        if (code === BACKSLASH) at++;
      } else if (code === OPEN_OBJECT || code === CLOSE_OBJECT || code === OPEN_ARRAY || code === CLOSE_ARRAY) break;
    }
    this.#inString = inString;
    this.#escaped = at > text.length;
    return at;
  }

  #openListIfItems(passed: string): void {
    const { text, gap } = this.#outer;
    const recent = passed.length >= 64 || text.length > 2 ** 16 ? passed : text;
    if (this.#depth === 2 && (gap || !/"items"\s*:\s*\[$/.test(recent.slice(-64)))) return;
    this.#list = { depth: this.#depth, line: this.line, kind: /"kind"\s*:\s*"(\w{0,63}List)"/.exec(text)?.[1] };
  }

  #keep(text: string): void {
    const excerpt = this.#list ? this.#item : this.#outer;
    if (!excerpt) return;
    excerpt.text += text;
    if (excerpt.text.length > LIMITS.objectBytes) throw tooLarge(excerpt.firstLine);
  }
}

function parse(excerpt: Excerpt): unknown {
  try {
    return JSON.parse(excerpt.text);
  } catch {
    throw invalid(excerpt);
  }
}

/** JSON.parse gives no position for an unexpected token, so this looks for the shortest start that has a fault. */
function invalid(excerpt: Excerpt): FileFault {
  const { text } = excerpt;
  let good = 0;
  for (let bad = text.length; bad - good > 1; ) {
    const middle = (good + bad) >>> 1;
    if (faultIn(text.slice(0, middle)) === undefined) good = middle;
    else bad = middle;
  }
  return new FileFault(`is not valid JSON: unexpected ${JSON.stringify(text[good])} at ${positionAt(excerpt, good)}`);
}

/** What is wrong with the start of a JSON text, other than that it stops early. */
function faultIn(start: string): string | undefined {
  try {
    JSON.parse(start);
    return undefined;
  } catch (error) {
    const message = messageOf(error);
    const position = Number(/ at position (\d+)[^"]*$/.exec(message)?.[1]);
    return message.startsWith("Unexpected end") || position >= start.length ? undefined : message;
  }
}
