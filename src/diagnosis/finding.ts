import type { Clue, Diagnosis, Outlook, RememberedWait, Subject } from "../api/diagnosis.ts";
import { formatTime, LAST_YEAR, MINUTE, parseTime, SECOND } from "../api/time.ts";
import { clip } from "../api/wording.ts";
import type { Advice } from "./advice.ts";
import type { Clock } from "./clock.ts";
import { describeReason, finalOutlook, isCapacityWait, REASONS, type Reason, remedyFor } from "./reasons.ts";

/** How long something that often arrives just after its pod is waited for. */
export const ARRIVAL_GRACE = 30 * SECOND;

/** A fault that might have passed, and has lasted this long, is taken to need a person. */
export const LASTING_FAULT = 5 * MINUTE;

const UNDATED: Clue = {
  source: "Events",
  text: "None says when this began, so it is timed from when it was first seen.",
};
const LONGEST_CLUE = 1000;

/** `hint` defaults to the reason's general remedy. */
export interface Details extends Advice {
  message: string;
  /** Left out when nothing dates the problem. It then counts from now, since a guess could be too early. */
  since?: number | undefined;
  container?: string | undefined;
  exitCode?: number | undefined;
  evidence?: Clue[];
  kubernetesReason?: string | undefined;
  cause?: string | undefined;
  /** Set for something that may yet arrive: the finding turns `fatal` when its grace ends. */
  grace?: Grace | undefined;
  /** Something that may end the wait is under way, and has not failed. */
  underWay?: boolean | undefined;
  /** See `Diagnosis.refines`. Set it on any rule that gives a pod which has not started a more exact reason than before. */
  refines?: string | undefined;
}

interface Grace {
  /** Defaults to `ARRIVAL_GRACE`. */
  lasts?: number;
  /** The last attempt known to have failed. */
  lastFailure?: number | undefined;
  /** How long after the grace an attempt that succeeds could take to show. */
  retryWithin?: number;
  /** No attempt can be made before this, as when the kubelet is pulling another image. */
  busyUntil?: number;
}

export interface Finding extends Details {
  reason: string;
  outlook: Outlook;
}

type MakeFinding = (reason: Reason, details: Details) => Finding;

function withOutlook(outlook: Outlook): MakeFinding {
  // Node.js 20 gives each `{ ...old, newField }` a hidden class of its own, which slows every reader of it.
  return (reason, details) => Object.assign({}, details, { reason, outlook });
}

export const healthy = withOutlook("healthy");
export const waiting = withOutlook("waiting");
export const fatal = withOutlook("fatal");
export const retryable = withOutlook("retryable");
export const fatalAfterGrace: MakeFinding = (reason, details) => waiting(reason, { grace: {}, ...details });

/** A wait cannot clear once its pod is over, so the question becomes whether another pod would do better. */
export function asFinal(finding: Finding): Finding {
  if (finding.outlook !== "waiting") return finding;
  const isAboutWaiting = finding.needsPerson === false || finding.hint === undefined;
  const hint = (isAboutWaiting && describeReason(finding.reason)?.afterwards) || finding.hint;
  return { ...finding, outlook: finalOutlook(finding.reason), hint, grace: undefined, underWay: undefined };
}

export function firstFinding<Facts>(
  checks: readonly ((facts: Facts) => Finding | undefined)[],
  facts: Facts,
): Finding | undefined {
  for (const check of checks) {
    const finding = check(facts);
    if (finding) return finding;
  }
  return undefined;
}

export interface Context {
  subject: Subject;
  clock: Clock;
  previous: RememberedWait | undefined;
  /** No problem is older than its subject, whatever a node's clock says. */
  created?: number | undefined;
}

function rememberedSince(finding: Finding, previous: RememberedWait | undefined): number | undefined {
  if (previous?.reason !== finding.reason) return undefined;
  if (previous.container && previous.container !== finding.container) return undefined;
  // A second missing Secret gets a grace of its own.
  const namesObject = finding.reason === "MissingConfig" || finding.reason === "VolumeClaimMissing";
  const subjectOf = (cause = ""): string => /"[^"]*" not found|key \S+/.exec(clip(cause))?.[0] ?? "";
  if (namesObject && previous.cause && subjectOf(previous.cause) !== subjectOf(finding.cause)) return undefined;
  return parseTime(previous.since);
}

function needsPerson(finding: Finding, outlook: Outlook, since: number, clock: Clock): boolean {
  if (outlook === "healthy" || finding.reason === "Cancelled") return false;
  if (outlook === "fatal") return true;
  if (finding.needsPerson !== undefined) return finding.needsPerson;
  const isQueue = isCapacityWait(finding.reason) && finding.reason !== "Unschedulable";
  return outlook === "waiting" && !isQueue && !finding.grace && clock.hasPassed(since + LASTING_FAULT);
}

/** Settles what depends on time, and fills in the defaults. */
export function conclude(finding: Finding, { subject, clock, previous, created = 0 }: Context): Diagnosis {
  const isOver = finding.exitCode !== undefined && finding.reason !== "CrashLoop";
  const remembered = isOver && finding.since !== undefined ? undefined : rememberedSince(finding, previous);
  const dated = remembered ?? finding.since;
  const began = Math.min(Math.max(dated ?? clock.now, created), LAST_YEAR);
  const since = Math.floor(began / SECOND) * SECOND;
  const graceEnd = since + (finding.grace?.lasts ?? ARRIVAL_GRACE);
  const expired = finding.grace && clock.hasPassed(graceEnd) ? finding.grace : undefined;
  const retryWithin = expired && (expired.lastFailure ?? 0) < graceEnd ? expired.retryWithin : undefined;
  const outlook = expired ? "fatal" : finding.outlook;
  return {
    subject,
    reason: finding.reason,
    outlook,
    needsPerson: needsPerson(finding, outlook, since, clock),
    container: finding.container ?? null,
    exitCode: finding.exitCode ?? null,
    message: clip(finding.message),
    hint: finding.hint ?? (finding.outlook === "healthy" ? "" : (remedyFor(finding.reason) ?? REASONS.Unknown.remedy)),
    since: formatTime(since),
    evidence: [...(finding.evidence ?? []), ...(finding.grace && finding.since === undefined ? [UNDATED] : [])]
      .filter(({ text }) => text !== "")
      .map(({ source, text }) => ({ source, text: clip(text, LONGEST_CLUE) })),
    ...(finding.kubernetesReason ? { kubernetesReason: finding.kubernetesReason } : {}),
    ...(finding.cause ? { cause: finding.cause } : {}),
    ...(finding.underWay ? { underWay: true } : {}),
    ...(finding.refines ? { refines: finding.refines } : {}),
    ...(retryWithin ? { provisionalUntil: formatTime(Math.max(graceEnd, expired?.busyUntil ?? 0) + retryWithin) } : {}),
  };
}

/** Lets one subject's diagnosis stand as the finding for another, such as a pod's for its Job. */
export function toFinding({ subject, provisionalUntil, ...diagnosis }: Diagnosis): Finding {
  return {
    ...diagnosis,
    since: parseTime(diagnosis.since),
    container: diagnosis.container ?? undefined,
    exitCode: diagnosis.exitCode ?? undefined,
  };
}
