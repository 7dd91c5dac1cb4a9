import { Gauge, type Registry } from "prom-client";

/** Adds a gauge with no labels, whose value is read at each scrape. */
export function registerGauge(registry: Registry, name: string, help: string, read: () => number): void {
  new Gauge({
    name,
    help,
    registers: [registry],
    collect() {
      this.set(read());
    },
  });
}
