import { Counter, Gauge } from "prom-client";
import { type KubeObject, keyOf } from "../api/kubernetes.ts";
import type { ControllerContext } from "../controller/context.ts";
import { registerGauge } from "../controller/gauge.ts";
import type { StatusReporter } from "../policies/status-reporter.ts";
import type { Decision } from "./decision.ts";
import type { VolumeEntry } from "./inventory.ts";
import { recordedClaim, UNDO } from "./undo-record.ts";

export interface Reporter {
  report(subject: KubeObject, decision: Decision): void;
  /** The object has gone. */
  forget(subject: KubeObject): void;
}

export interface Counts {
  markedClaims(): number;
  retainedVolumes(): VolumeEntry[];
}

const RETAINED_STATES: VolumeEntry["state"][] = ["Restorable", "Held", "Restoring", "Unreadable"];

/** Turns decisions into Events, log lines, metrics and the policy's status. */
export function createReporter(context: ControllerContext, status: StatusReporter, counts: Counts): Reporter {
  const { actions, warnings } = registerMetrics(context, counts);
  /** A standing notice is decided anew at every reconcile, but is news only once. */
  const lastNotice = new Map<string | undefined, string>();

  function report(subject: KubeObject, { write, notice, terms }: Decision): void {
    if (write) actions.inc({ action: write.action });
    if (!notice) return void lastNotice.delete(subject.metadata?.uid);
    // People look for news of a volume where its claim was, and few may read a volume's own Events.
    const record = UNDO.read(subject).value;
    const claim = record && recordedClaim(record);
    for (const each of claim ? [subject, claim] : [subject]) void context.events.record(each, notice);

    if (!write && lastNotice.get(subject.metadata?.uid) === notice.message) return;
    lastNotice.set(subject.metadata?.uid, notice.message);
    const fields = { kind: subject.kind, key: keyOf(subject), claim: claim && keyOf(claim), reason: notice.reason };
    context.log[notice.type === "Warning" ? "warn" : "info"](fields, notice.message);
    if (notice.type === "Warning") warnings.inc({ reason: notice.reason });
    const action = terms?.mode === "Observe" ? "Reclaim" : write?.action;
    if (terms && action && action !== "Retain") status.acted("claims", terms, action, claim ?? subject);
  }
  return { report, forget: ({ metadata }) => void lastNotice.delete(metadata?.uid) };
}

function registerMetrics(
  { metrics }: ControllerContext,
  counts: Counts,
): { actions: Counter<"action">; warnings: Counter<"reason"> } {
  const registers = [metrics];
  registerGauge(
    metrics,
    "taskwarden_claims_marked",
    "Claims that are marked as orphaned, and wait to be reclaimed.",
    () => counts.markedClaims(),
  );
  new Gauge({
    name: "taskwarden_retained_volumes",
    help: "Volumes whose claims were reclaimed. Those that are Held wait for a person.",
    labelNames: ["state"],
    registers,
    collect() {
      const volumes = counts.retainedVolumes();
      for (const state of RETAINED_STATES) this.set({ state }, volumes.filter((it) => it.state === state).length);
    },
  });
  registerGauge(
    metrics,
    "taskwarden_retained_volume_bytes",
    "The capacity of the volumes whose claims were reclaimed.",
    () => counts.retainedVolumes().reduce((total, { bytes }) => total + bytes, 0),
  );
  return {
    actions: new Counter({
      name: "taskwarden_claim_actions_total",
      help: "The reclaimer's writes.",
      labelNames: ["action"],
      registers,
    }),
    warnings: new Counter({
      name: "taskwarden_claim_warnings_total",
      help: "Times that a claim or volume was kept because something was wrong.",
      labelNames: ["reason"],
      registers,
    }),
  };
}
