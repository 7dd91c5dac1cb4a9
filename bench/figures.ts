/** One measured quantity, with every sample of it. */
export interface Figure {
  name: string;
  unit: string;
  samples: number[];
}

export interface Settings {
  rounds: number;
  /** Multiplies every size and duration, for a quick look. Figures count only at 1. */
  scale: number;
  /** The folder of a running sandbox to use, for a quick look. Figures count only on fresh ones. */
  sandbox?: string | undefined;
}

/** Collects samples as they come, so that a run that is cut short still shows something. */
export class Figures {
  readonly all: Figure[] = [];

  add(name: string, unit: string, ...samples: number[]): void {
    const figure = this.all.find((each) => each.name === name);
    if (figure) figure.samples.push(...samples);
    else this.all.push({ name, unit, samples });
    console.error(`  ${name}: ${round(median(samples))} ${unit}`);
  }

  toMarkdown(): string {
    const rows = this.all.map(({ name, unit, samples }) => {
      const spread = `${round(Math.min(...samples))} to ${round(Math.max(...samples))}`;
      return `| ${name} | ${round(median(samples))} ${unit} | ${samples.length > 1 ? spread : ""} | ${samples.length} |`;
    });
    return ["| Measure | Median | Range | Samples |", "|---|---|---|---|", ...rows].join("\n");
  }
}

export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export function round(value: number): number {
  return Number(value.toPrecision(3));
}

/** Each side goes first in every other round, so that neither always meets a warm server. */
export function alternate<T>(sides: readonly T[], roundNumber: number): readonly T[] {
  return roundNumber % 2 === 0 ? sides : sides.toReversed();
}
