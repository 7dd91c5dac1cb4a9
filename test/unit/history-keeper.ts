/** The keeper of histories over a map that stands in for storage, for sizes that no test cluster could run. */
import { Registry } from "prom-client";
import { serialisedBytes } from "../../src/api/size.ts";
import { formatTime } from "../../src/api/time.ts";
import { Historian } from "../../src/history/keeper.ts";
import { ApiError } from "../../src/kube/errors.ts";
import { SharedBudget } from "../../src/postmortems/budget/shared-budget.ts";

export const T0 = Date.parse("2026-01-15T00:00:00Z");
const POD = { spec: { restartPolicy: "Never", containers: [{ name: "main", image: "etl:1", command: ["load"] }] } };

export function keeperWith(total, recordBytes = new Map()) {
  const stored = new Map();
  const state = { now: T0, writes: 0, dueAt: Infinity, reconcile: undefined, failsIn: undefined };
  const keyOf = ({ namespace, name }) => `${namespace}/${name}`;
  const write = async (_, object) => {
    if (object.metadata.namespace === state.failsIn) throw new ApiError(500, "failed calling webhook");
    const metadata = { uid: keyOf(object.metadata), ...object.metadata, resourceVersion: `${++state.writes}` };
    stored.set(keyOf(metadata), { ...object, metadata });
    return { ...object, metadata };
  };
  const client = {
    ...{ create: write, replace: write, find: async (_, name) => stored.get(keyOf(name)) },
    delete: async (_, { metadata }) => state.writes++ && stored.delete(keyOf(metadata)),
  };
  const context = {
    ...{ client, clock: { now: () => state.now }, metrics: new Registry(), onLeading() {}, onStopping() {} },
    shared: () => ({ pods: new Map(), nodes: new Map() }),
    watch: () => ({ available: true, subscribe() {} }),
    queue(_, reconcile) {
      state.reconcile = reconcile;
      return { addBy: (_, time) => Object.assign(state, { dueAt: Math.min(state.dueAt, time) }) };
    },
  };
  const budget = new SharedBudget({ total, perNamespace: total }, { usage: recordBytes }, () => {});
  const historian = new Historian(context, budget);

  async function runUntil(time) {
    while (state.dueAt <= time) {
      state.now = Math.max(state.now, state.dueAt);
      const retry = (error) => (error instanceof ApiError ? state.now + 1000 : Promise.reject(error));
      state.dueAt = (await state.reconcile("write").catch(retry)) ?? Infinity;
    }
    state.now = time;
  }
  /** A hundred runs a second, which take the workloads in turn. */
  async function play(runs, workloads) {
    for (let index = 0; index < runs; index++) {
      await runUntil(T0 + index * 10);
      const [workload, uid] = [index % workloads, `${index}`];
      const attempt = {
        ...{ namespace: `team-${workload % 50}`, workload: `cronjob/job-${workload}`, owner: "Job", labels: {} },
        ...{ pod: uid, podUID: uid, run: { kind: "Job", name: `job-${index}`, uid }, signature: "Succeeded" },
        ...{ diagnosis: { reason: "Succeeded" }, milestones: { ended: formatTime(state.now) } },
      };
      historian.noteRun({ attempt, pod: { ...POD, metadata: { uid } } }, POD);
    }
  }
  const counted = () => [...stored.values()].reduce((sum, { spec }) => sum + spec.days[0].succeeded, 0);
  const bytes = () => [...stored.values()].reduce((sum, object) => sum + serialisedBytes(object), 0);
  return { state, stored, budget, runUntil, play, counted, bytes };
}
