import { Counter, type Registry } from "prom-client";
import { registerGauge } from "../controller/gauge.ts";
import type { Budget } from "./budget/decide.ts";
import type { Ledger } from "./budget/ledger.ts";

export interface PostMortemMetrics {
  settled: Counter<"outcome">;
  removed: Counter<"cause">;
  missingLogs: Counter;
}

export function registerMetrics(registry: Registry, ledger: Ledger, budget: Budget): PostMortemMetrics {
  const registers = [registry];

  registerGauge(registry, "taskwarden_postmortems_stored", "Post-mortems that are stored.", () => ledger.size);
  registerGauge(
    registry,
    "taskwarden_postmortem_bytes",
    "What the stored post-mortems count for in the budget.",
    () => ledger.totalBytes,
  );
  registerGauge(
    registry,
    "taskwarden_postmortem_budget_bytes",
    "The most that they may count for.",
    () => budget.total,
  );
  const settled = new Counter({
    name: "taskwarden_postmortems_total",
    help: "Failures, by what became of their post-mortem at first: stored, folded or dropped.",
    labelNames: ["outcome"],
    registers,
  });
  const removed = new Counter({
    name: "taskwarden_postmortems_removed_total",
    help: "Stored post-mortems that were later deleted: expired, folded or dropped.",
    labelNames: ["cause"],
    registers,
  });
  for (const outcome of ["stored", "folded", "dropped"]) settled.inc({ outcome }, 0);
  for (const cause of ["expired", "folded", "dropped"]) removed.inc({ cause }, 0);
  const missingLogs = new Counter({
    name: "taskwarden_postmortem_missing_logs_total",
    help: "Failures whose container ran, but whose log could not be read.",
    registers,
  });
  return { settled, removed, missingLogs };
}
