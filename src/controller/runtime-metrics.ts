import { Counter, collectDefaultMetrics, Gauge, type Registry } from "prom-client";
import { registerGauge } from "./gauge.ts";
import type { WorkQueue } from "./work-queue.ts";

export interface RuntimeMetrics {
  requests: Counter<"method" | "code">;
  reconcileErrors: Counter<"queue">;
  droppedEvents: Counter;
}

export interface RuntimeState {
  queues: ReadonlyMap<string, WorkQueue>;
  isLeading(): boolean;
  staleCaches(): number;
}

/** The metrics of the controller's own machinery. Each feature registers those of its work. */
export function registerRuntimeMetrics(registry: Registry, state: RuntimeState): RuntimeMetrics {
  const registers = [registry];
  // Sampling the event loop every 10 ms, the default, would keep an idle controller awake.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 200 });
  registerGauge(registry, "taskwarden_leader", "1 while this replica leads.", () => Number(state.isLeading()));
  new Gauge({
    name: "taskwarden_queue_depth",
    help: "Keys that wait for a worker, on the leader.",
    labelNames: ["queue"],
    registers,
    collect() {
      for (const [queue, { depth }] of state.queues) this.set({ queue }, state.isLeading() ? depth : 0);
    },
  });
  registerGauge(registry, "taskwarden_stale_caches", "Caches whose list or watch is failing.", () =>
    state.staleCaches(),
  );
  return {
    requests: new Counter({
      name: "taskwarden_api_requests_total",
      help: "Requests to the API server. The code is 0 when no answer came.",
      labelNames: ["method", "code"],
      registers,
    }),
    reconcileErrors: new Counter({
      name: "taskwarden_reconcile_errors_total",
      help: "Reconciles that failed and will be retried.",
      labelNames: ["queue"],
      registers,
    }),
    droppedEvents: new Counter({
      name: "taskwarden_events_dropped_total",
      help: "Events that could not be written.",
      registers,
    }),
  };
}
