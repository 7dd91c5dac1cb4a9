/** Of a longer line, only this much is read. */
export const LONGEST_LINE = 16_384;

/** The line is a stretch of a longer text, which is faster to search in place than once it is cut out. */
type OnLine = (text: string, start: number, end: number, number: number) => void;

/**
 * Cuts text that arrives in pieces into numbered lines. A progress bar redraws itself after a lone carriage return, so
 * what follows one is given as a line of its own, under the same number.
 */
export class LineSplitter {
  readonly #onLine: OnLine;
  #partial = "";
  #number = 1;
  #isRedrawn = false;

  constructor(onLine: OnLine) {
    this.#onLine = onLine;
  }

  write(text: string): void {
    let start = 0;
    let newline = text.indexOf("\n");
    let carriageReturn = text.indexOf("\r");
    while (newline >= 0 || carriageReturn >= 0) {
      const isNewline = carriageReturn < 0 || (newline >= 0 && newline < carriageReturn);
      const end = isNewline ? newline : carriageReturn;
      const hasText = end > start || this.#partial !== "";
      if (hasText || (isNewline && !this.#isRedrawn)) this.#finish(text, start, end);
      this.#isRedrawn = !isNewline && (this.#isRedrawn || hasText);
      start = end + 1;
      if (isNewline) {
        this.#number++;
        newline = text.indexOf("\n", start);
      } else carriageReturn = text.indexOf("\r", start);
    }
    this.#append(text, start, text.length);
  }

  end(): void {
    if (this.#partial !== "") this.#finish("", 0, 0);
  }

  #finish(text: string, start: number, end: number): void {
    if (this.#partial === "") this.#onLine(text, start, Math.min(end, start + LONGEST_LINE), this.#number);
    else {
      this.#append(text, start, end);
      this.#onLine(this.#partial, 0, this.#partial.length, this.#number);
      this.#partial = "";
    }
  }

  #append(text: string, start: number, end: number): void {
    const room = LONGEST_LINE - this.#partial.length;
    if (room > 0) this.#partial += text.slice(start, Math.min(end, start + room));
  }
}
