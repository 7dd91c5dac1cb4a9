const TIME = "2026-01-15T12:00:00Z";

const STATES = {
  pull: { waiting: { reason: "ErrImagePull", message: "not found" } },
  run: { running: { startedAt: TIME } },
  crash: { terminated: { reason: "Error", exitCode: 1, startedAt: TIME, finishedAt: TIME } },
};
const PHASES = { pull: "Pending", run: "Running", crash: "Failed" };

/** The commonest things that `explain -f` is given: a pod that cannot pull, one that runs and one that crashed. */
export function sampleDump(): object {
  const items = (["pull", "run", "crash"] as const).flatMap((name) => {
    const metadata = { name, namespace: "default", uid: name, creationTimestamp: TIME, labels: { app: name } };
    const pod = {
      kind: "Pod",
      metadata,
      spec: { nodeName: "node", restartPolicy: "Never", containers: [{ name: "main", image: "sample" }] },
      status: {
        phase: PHASES[name],
        conditions: [{ type: "PodScheduled", status: "True", lastTransitionTime: TIME }],
        containerStatuses: [{ name: "main", state: STATES[name] }],
      },
    };
    const involvedObject = { kind: "Pod", ...metadata, fieldPath: "spec.containers{main}" };
    return [
      pod,
      { kind: "Event", metadata, involvedObject, reason: "Pulling", message: "sample", lastTimestamp: TIME },
    ];
  });
  return { apiVersion: "v1", items, kind: "List" };
}
