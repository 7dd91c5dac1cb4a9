/** Goes through a log once, and tells of each line that shows a sign. */
import { type Line, readLine } from "./line.ts";
import { LineSplitter } from "./line-splitter.ts";
import { type Around, isMilestone, REACH, type Told } from "./sign.ts";
import { hasCue, readSigns } from "./signs.ts";
import { lastWords } from "./tools/last-words.ts";
import { PROGRESS_OF_AN_ERROR } from "./weights.ts";

/** A line with the lines around it, as they were printed. */
export interface Passage {
  line: number;
  before: string[];
  raw: string;
  after: string[];
}

export interface Sighting {
  told: Told;
  source: Line["source"];
  /** Valid only during the call that gives the sighting. */
  passage(offset: number): Passage;
}

interface Listener {
  onSighting(sighting: Sighting): void;
  onLine?: ((raw: string, passage: () => Passage) => void) | undefined;
}

const LINES_BEFORE = 10;
const LINES_AFTER = 10;
/** A power of two that holds the lines in reach, and the passage around the furthest of them. */
const WINDOW = 128;
/** An exit code says less than a wrapper does about when the program failed, so only its very last lines count. */
const LAST_LINES = 2;
const NO_LINE: Line = { text: "", indent: 0 };

/** What belongs to the error above it: a frame, or a line of a table, a diff or an object. A shell's trace does not. */
const TRAILING =
  /^(?:$|at |from |File "|Traceback |goroutine |index \w+\.\.|\.\.\. |[\w./*()-]{1,200}\(.{0,200}\)$|(?!\+{1,3} [a-z./])[^\w[])/;

const WINDS_DOWN =
  /\b(?:clos(?:ing|ed)|stopp(?:ing|ed)|shut(?:ting)? ?down|clean(?:ing|ed)? ?up|exiting|terminat(?:ing|ed)|disconnect(?:ing|ed)|flushing)\b/i;

/** These lines do not show that the program went on with its work. */
function trails({ text, indent, source }: Line): boolean {
  return indent > 1 || source === "npm" || TRAILING.test(text) || WINDS_DOWN.test(text);
}

export class Scanner {
  /** How many ordinary lines have been read. An error's own frames do not show that the program went on. */
  progress = 0;

  readonly #listener: Listener;
  readonly #splitter = new LineSplitter((text, start, end, number) => this.#add(text, start, end, number));
  readonly #raws: string[] = Array(WINDOW).fill("");
  readonly #numbers: number[] = Array(WINDOW).fill(0);
  readonly #lines: (Line | undefined)[] = Array(WINDOW).fill(undefined);
  readonly #hasCues: boolean[] = Array(WINDOW).fill(false);
  #count = 0;
  #current = 0;
  #toldUpTo = -1;
  #isTrailing = false;

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  write(text: string): void {
    this.#splitter.write(text);
  }

  end(): void {
    this.#splitter.end();
    while (this.#current < this.#count) this.#readNext();
  }

  /** After `end`, for a program that is known to have failed. */
  tellLastWords(): void {
    this.#report(lastWords(this.#around, LAST_LINES));
  }

  #add(text: string, start: number, end: number, number: number): void {
    const slot = this.#count++ % WINDOW;
    this.#raws[slot] = text.slice(start, end);
    this.#hasCues[slot] = hasCue(text, start, end);
    this.#numbers[slot] = number;
    this.#lines[slot] = undefined;
    if (this.#count - this.#current > REACH + LINES_AFTER) this.#readNext();
  }

  #readNext(): void {
    const slot = this.#current % WINDOW;
    this.#listener.onLine?.(this.#raws[slot] ?? "", this.#passage);
    if (this.#current > this.#toldUpTo) {
      if (this.#isTrailing) this.#isTrailing = trails(this.#around(0));
      const told = this.#hasCues[slot] ? readSigns(this.#around) : undefined;
      if (!this.#isTrailing) this.progress += told?.role === "error" ? PROGRESS_OF_AN_ERROR : 1;
      if (told && told.role !== "noise") this.#tell(told);
    }
    this.#current++;
  }

  #tell(told: Told): void {
    const complaint = told.role === "wrapper" || told.role === "end" ? lastWords(this.#around) : undefined;
    if (complaint && this.#current + complaint.offset > this.#toldUpTo) this.#report(complaint);
    this.#report(told);
    // These two remark on the error above them, and are no work of their own.
    if (told.role === "retry" || told.role === "shutdown") return;
    this.#toldUpTo = this.#current + told.offset;
    this.#isTrailing = !isMilestone(told.role);
  }

  #report(told: Told | undefined): void {
    if (!told?.text) return;
    this.#listener.onSighting({ told, source: this.#around(0).source, passage: this.#passage });
  }

  readonly #around: Around = (offset) => {
    const at = this.#current + offset;
    if (at < 0 || at >= this.#count || Math.abs(offset) > REACH) return NO_LINE;
    const slot = at % WINDOW;
    this.#lines[slot] ??= readLine(this.#raws[slot] ?? "");
    return this.#lines[slot];
  };

  readonly #passage = (offset = 0): Passage => {
    const at = this.#current + offset;
    const before: string[] = [];
    const after: string[] = [];
    for (let n = Math.max(0, at - LINES_BEFORE); n < Math.min(this.#count, at + LINES_AFTER + 1); n++) {
      if (n !== at) (n < at ? before : after).push(this.#raws[n % WINDOW] ?? "");
    }
    return { line: this.#numbers[at % WINDOW] ?? 0, before, raw: this.#raws[at % WINDOW] ?? "", after };
  };
}
