/** Keeps the few lines that could be the error, and chooses among them. */
import { causeNamedBy } from "./causes.ts";
import type { Sighting } from "./scanner.ts";
import {
  beats,
  bonusForCause,
  type Candidate,
  isCredible,
  isOutlived,
  isSurvivable,
  SAME_MESSAGE,
  scoreOf,
} from "./score.ts";
import { isMilestone, type Kind, type Milestone, type Told } from "./sign.ts";
import { CLEANUP_PENALTY, REPEAT_PENALTY, SHUTDOWN_PENALTY, WEIGHTS } from "./weights.ts";

const MOST_KEPT = 64;
/** Compile errors this close together are one list, as failed tests always are. Its first entry stands for it. */
const SAME_LIST = 200;
/** The exceptions of one chain are at most this far apart. */
const SAME_CHAIN = 24;
/** A program that prints more ordinary lines than this was not shutting down after all. */
const LONGEST_SHUTDOWN = 12;
/** People have make run migrations and deployments too, so its failure does not tell the kind of the error above. */
const RUNS_ANYTHING = /^g?make\b|recipe for target/;

export class Candidates {
  #kept: Candidate[] = [];
  #last: Candidate | undefined;
  #awaitsWrapper = false;
  #hasStepFailed = false;
  #hasEnded = false;
  #shutDownAt = Number.NEGATIVE_INFINITY;

  add({ told, source, passage }: Sighting, now: number): void {
    const { role, text, kind, where, chain, bonus = 0 } = told;
    if (isMilestone(role)) this.#pass(role, kind, now);
    if (isMilestone(role) || role === "noise") return;
    this.#hasStepFailed ||= source === "ci";
    const named = role === "test" || role === "compile" || role === "aside" ? undefined : causeNamedBy(text)?.kind;
    const isFallout = isSurvivable(role) && bonus <= 0 && now - this.#shutDownAt <= LONGEST_SHUTDOWN;
    const penalty = this.#hasEnded ? CLEANUP_PENALTY : isFallout ? SHUTDOWN_PENALTY : 0;
    const weight = WEIGHTS[role].weight + bonus + bonusForCause(named) - penalty;
    const candidate: Candidate = {
      role,
      text,
      gist: text.slice(0, 200).replace(/\d+/g, ""),
      kind,
      named,
      where,
      weight,
      seenAt: now,
      passage: passage(told.offset),
      isCleanup: this.#hasEnded,
      followsAnother: now - (this.#kept.at(-1)?.seenAt ?? -2) <= 1,
    };
    if (!this.#joinChain(candidate, chain) && !this.#joinList(candidate)) this.#keep(candidate);
    if (role === "wrapper" || role === "end") this.#confirm(role, now, RUNS_ANYTHING.test(text) ? undefined : kind);
  }

  /** A program that was killed from outside had lived through whatever it logged, unless that came last. */
  best(now: number, wasKilled: boolean): Candidate | undefined {
    let best: Candidate | undefined;
    for (const candidate of this.#kept) {
      if (wasKilled && isOutlived(candidate, now)) continue;
      if (isCredible(candidate, now) && (!best || beats(candidate, best, now))) best = candidate;
    }
    return best;
  }

  #keep(candidate: Candidate): void {
    const repeated = this.#kept.findIndex(
      ({ gist, role, endedAt }) => gist === candidate.gist && role === "error" && endedAt === undefined,
    );
    if (repeated >= 0 && candidate.role === "error") {
      this.#kept.splice(repeated, 1);
      candidate.weight -= REPEAT_PENALTY;
    }
    this.#kept.push(candidate);
    if (this.#kept.length < 2 * MOST_KEPT) return;
    // The newest may yet be confirmed, so only the older ones compete for their places.
    const newest = this.#kept.splice(-MOST_KEPT / 2);
    const scored = this.#kept.map((kept) => ({ kept, score: scoreOf(kept, candidate.seenAt) }));
    const strongest = new Set(
      scored
        .sort((a, b) => b.score - a.score)
        .slice(0, MOST_KEPT / 2)
        .map(({ kept }) => kept),
    );
    this.#kept = [...this.#kept.filter((kept) => strongest.has(kept)), ...newest];
  }

  /** A chain of exceptions is one candidate, which has the words of the cause. */
  #joinChain(candidate: Candidate, chain: Told["chain"]): boolean {
    const isException = candidate.role === "exception" || candidate.role === "crash";
    if (!isException && candidate.role !== "wrapper") return false;
    const last = this.#last;
    const isNear = last !== undefined && candidate.seenAt - last.seenAt <= SAME_CHAIN;
    const isJoined = isNear && (this.#awaitsWrapper || (chain === "causesPrevious" && isException));
    this.#awaitsWrapper = chain === "causesNext";
    if (!isJoined) {
      this.#last = isException ? candidate : undefined;
      return false;
    }
    if (chain === "causesPrevious") {
      const { text, passage, where = last.where } = candidate;
      Object.assign(last, { text, passage, where });
    }
    last.where ??= candidate.where;
    last.weight = Math.max(last.weight, candidate.weight);
    if (candidate.role === "crash") last.role = "crash";
    last.seenAt = candidate.seenAt;
    return true;
  }

  #joinList({ role, weight, seenAt }: Candidate): boolean {
    if (role !== "compile" && role !== "test") return false;
    const first = this.#kept.findLast((kept) => kept.role === role && kept.weight === weight);
    if (!first || first.survived) return false;
    if (role === "compile" && seenAt - first.seenAt > SAME_LIST) return false;
    first.seenAt = seenAt;
    return true;
  }

  #pass(milestone: Milestone, kind: Kind | undefined, now: number): void {
    if (milestone === "success") this.#survive(milestone, kind);
    else if (milestone === "retry") {
      for (const kept of this.#justSeen(now)) if (isSurvivable(kept.role)) kept.survived = milestone;
    } else if (milestone === "shutdown") {
      if (this.#justSeen(now).some(({ weight }) => weight >= WEIGHTS.error.weight)) this.#shutDownAt = now;
    } else {
      if (this.#hasStepFailed) this.#confirm("end", now);
      else if (milestone === "cleanup") this.#hasEnded = true;
      else this.#survive(milestone, kind);
      this.#hasStepFailed = false;
    }
  }

  #justSeen(now: number): Candidate[] {
    return this.#kept.filter(({ seenAt, survived }) => !survived && now - seenAt <= SAME_MESSAGE);
  }

  #confirm(role: "wrapper" | "end", now: number, kind?: Kind): void {
    this.#hasEnded ||= role === "end";
    for (const kept of this.#kept) {
      if (kept.confirmedAt === undefined && takesKind(kept, kind)) kept.kind = kind;
      // The program gave up before its retry could have worked.
      if (kept.survived === "retry" && !isOutlived(kept, now)) delete kept.survived;
      kept.confirmedAt ??= now;
      if (role === "end") kept.endedAt ??= now;
    }
  }

  /** A success that has a kind, as a new connection does, mends only errors of that kind. */
  #survive(role: "success" | "step", kind: Kind | undefined): void {
    for (const kept of this.#kept) {
      if (kind && kept.named !== kind) continue;
      if (kept.endedAt !== undefined || kept.isCleanup !== this.#hasEnded) continue;
      if (role === "step") kept.survived = role;
      // One suite's success says nothing of another's failed tests, nor of a command that is known to have failed.
      else if (kept.role !== "test" && kept.confirmedAt === undefined && kept.survived !== "step") kept.survived = role;
    }
  }
}

/** A plain error is part of the build or the tests that then fail. An exception may come from what a build tool ran. */
function takesKind({ kind, named, role }: Candidate, wrappers: Kind | undefined): boolean {
  if (kind || named) return false;
  return wrappers === "TestFailure" || (wrappers === "BuildFailure" && role !== "exception" && role !== "crash");
}
