import { InputError } from "../api/errors.ts";
import type { ErrorRule, LogError } from "../api/log-error.ts";
import { createRedactor } from "../pods/redaction/redact-text.ts";
import { Baseline } from "./baseline.ts";
import { Candidates } from "./candidates.ts";
import { causeOf } from "./causes.ts";
import { clip, excerptOf, type Redact } from "./excerpt.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { readLine, withoutColour } from "./line.ts";
import { type Passage, Scanner } from "./scanner.ts";
import type { Candidate } from "./score.ts";
import { isMilestone } from "./sign.ts";
import { faultInRules, RuleMatcher } from "./team-rules.ts";

export interface ErrorFinderOptions {
  baseline?: string | Baseline | undefined;
  rules?: readonly ErrorRule[] | undefined;
  exitCode?: number | undefined;
  redact?: Redact | undefined;
}

/** The exit codes of SIGKILL and SIGTERM. */
const KILLED = [137, 143];

/** `findError` for a log that arrives in pieces. It takes bounded memory, and how the log is cut makes no difference. */
export class ErrorFinder {
  readonly #candidates = new Candidates();
  readonly #rules: RuleMatcher;
  readonly #scanner: Scanner;
  readonly #redact: Redact;
  #exitCode: number | undefined;

  /** @throws InputError if a rule is invalid. */
  constructor({ baseline, rules = [], exitCode, redact = createRedactor([]) }: ErrorFinderOptions = {}) {
    const fault = faultInRules(rules);
    if (fault) throw new InputError(fault);
    const goodRun = typeof baseline === "string" ? baselineOf(baseline) : baseline;
    this.#redact = redact;
    this.#exitCode = exitCode;
    this.#rules = new RuleMatcher(rules);
    this.#scanner = new Scanner({
      onLine: rules.length > 0 ? (raw, passage) => this.#rules.read(raw, passage) : undefined,
      onSighting: (sighting) => {
        if (!isMilestone(sighting.told.role) && goodRun?.has(sighting.told.text)) return;
        this.#candidates.add(sighting, this.#scanner.progress);
      },
    });
  }

  write(text: string): void {
    this.#scanner.write(text);
  }

  /** A reader that follows a running program learns its exit code only now. */
  end(exitCode = this.#exitCode): LogError | undefined {
    this.#exitCode = exitCode;
    this.#scanner.end();
    const best = this.#best(exitCode);
    const match = this.#rules.match(exitCode);
    // A piece of a string keeps all of that string alive, so a caller who keeps the error gets a copy.
    return structuredClone(match ? this.#byRule(match.rule, match.passage, best) : best && this.#builtIn(best));
  }

  #best(exitCode = 0): Candidate | undefined {
    const wasKilled = KILLED.includes(exitCode);
    const best = this.#candidates.best(this.#scanner.progress, wasKilled);
    if (best || wasKilled || exitCode === 0) return best;
    this.#scanner.tellLastWords();
    return this.#candidates.best(this.#scanner.progress, wasKilled);
  }

  #builtIn(candidate: Candidate): LogError {
    const { text, passage, where } = candidate;
    const { kind, transient, hint } = causeOf(text, candidate.kind, candidate.role === "compile" && !!where);
    // A crash or a bare exception reads the same wherever it happens, so its file tells it from others.
    const file = where && (kind === "Crash" || !text.includes(" ")) ? where.split(":")[0] : undefined;
    return { ...this.#quote(text, passage, where, file), kind, transient, ...(hint && { hint }) };
  }

  #byRule(rule: ErrorRule, passage: Passage | undefined, best: Candidate | undefined): LogError {
    const { kind, transient = false, hint, runbook } = rule;
    const quoted = passage
      ? this.#quote(textOf(passage), passage, passage.line === best?.passage.line ? best.where : undefined, kind)
      : this.#quote(best?.text ?? `The program exited with code ${this.#exitCode}.`, best?.passage, best?.where, kind);
    return { ...quoted, kind, transient, ...(hint && { hint }), ...(runbook && { runbook }) };
  }

  #quote(said: string, passage: Passage | undefined, where: string | undefined, distinction = "") {
    const text = this.#redact(said);
    return {
      text: clip(text),
      ...(passage && { line: passage.line }),
      ...(where && { where: clip(this.#redact(where)) }),
      fingerprint: fingerprintOf(`${distinction && this.#redact(distinction)} ${text}`),
      excerpt: passage ? excerptOf(passage, this.#redact) : "",
    };
  }
}

function textOf({ raw }: Passage): string {
  return readLine(raw).text || withoutColour(raw).trim();
}

function baselineOf(log: string): Baseline {
  const baseline = new Baseline();
  baseline.write(log);
  return baseline;
}
