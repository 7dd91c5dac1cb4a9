import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { formatTime, HOUR, MINUTE, SECOND } from "../api/time.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import { ownerOf } from "../pods/owners/index.ts";
import { decide } from "./decide.ts";

const T0 = Date.parse("2026-01-15T12:00:00Z");
const at = (offset) => formatTime(T0 + offset);
const HOLD = ["taskwarden.dev/hold"];
const AIRFLOW = { labels: { kubernetes_executor: "True", dag_id: "d", task_id: "t" } };
const TEKTON = { labels: { "tekton.dev/taskRun": "build" } };
const CONDEMNED = {
  type: "taskwarden.dev/Diagnosis",
  status: "True",
  reason: "ImageNotFound",
  lastTransitionTime: at(0),
};
const ownedBy = (kind) => ({ ownerReferences: [{ kind, name: "db", uid: "owner", controller: true }] });

const STATES = {
  starting: { waiting: { reason: "ContainerCreating" } },
  notFound: {
    waiting: {
      reason: "ErrImagePull",
      message: 'rpc error: code = NotFound desc = failed to resolve reference "etl:v9": etl:v9: not found',
    },
  },
  throttled: { waiting: { reason: "ErrImagePull", message: "pull QPS exceeded" } },
  running: { running: { startedAt: at(0) } },
  crashed: { terminated: { exitCode: 1, reason: "Error", startedAt: at(0), finishedAt: at(0) } },
  killed: { terminated: { exitCode: 137, reason: "Error", startedAt: at(0), finishedAt: at(0) } },
  done: { terminated: { exitCode: 0, reason: "Completed", startedAt: at(0), finishedAt: at(0) } },
};
const PHASES = { running: "Running", crashed: "Failed", killed: "Failed", done: "Succeeded" };

function pod(state, { metadata = {}, spec = {}, status = {} } = {}) {
  return {
    metadata: { namespace: "etl", name: "db-0", uid: "pod", creationTimestamp: at(0), ...metadata },
    spec: { nodeName: "node", restartPolicy: "Never", containers: [{ name: "main", image: "etl:v9" }], ...spec },
    status: {
      phase: PHASES[state] ?? "Pending",
      startTime: at(0),
      containerStatuses: [{ name: "main", restartCount: 0, state: STATES[state] }],
      ...status,
    },
  };
}

/** The decision `after` milliseconds into a problem that began with the pod. */
function judge(subject, after, facts = {}) {
  const first = diagnose({ pod: subject }, T0);
  const { actions, wakeAt } = decide(
    {
      pod: subject,
      isGone: false,
      owner: ownerOf(subject),
      rules: {},
      mode: "Enforce",
      diagnosis: diagnose({ pod: subject, previous: first }, T0 + after),
      memory: {},
      isNamespaceTerminating: false,
      podsOfJob: () => [],
      eventsOfSibling: () => [],
      waitingVolume: () => undefined,
      isPulling: () => false,
      writableAt: () => 0,
      pullsPausedUntil: 0,
      ...facts,
    },
    T0 + after,
  );
  return { actions, types: actions.map(({ type }) => type), wakeAfter: wakeAt - T0 };
}

describe("giving up", () => {
  it("fails a fatal wait at once, and a fault after 15 minutes", () => {
    expect(judge(pod("notFound"), 0).types).toEqual(["FailPod"]);
    expect(judge(pod("throttled"), MINUTE)).toMatchObject({ types: ["Explain"], wakeAfter: 15 * MINUTE });
    expect(judge(pod("throttled"), 15 * MINUTE).types).toEqual(["FailPod"]);
  });

  it("says nothing of a wait that may be momentary", () => {
    expect(judge(pod("throttled"), SECOND)).toMatchObject({ types: [], wakeAfter: 5 * SECOND });
  });

  it("waits for the kubelet to say who killed a container", () => {
    expect(judge(pod("killed", { status: { phase: "Running" } }), 10 * SECOND)).toMatchObject({
      types: [],
      wakeAfter: MINUTE,
    });
    expect(judge(pod("killed"), 0).types).toEqual(["Explain", "Record"]);
  });

  describe("an evicted pod that is called Failed while its container still shows as running", () => {
    const message = "Pod ephemeral local storage usage exceeds the total limit of containers 1M. ";
    const evicted = pod("running", { status: { phase: "Failed", reason: "Evicted", message } });
    const rules = { keep: { failedPod: "0s" } };

    it("is neither recorded nor deleted before its exit can have been reported", () => {
      expect(judge(evicted, 10 * SECOND, { rules })).toMatchObject({ types: [], wakeAfter: MINUTE });
    });

    it("is recorded as it stands once it has gone, or when no exit comes", () => {
      expect(judge(evicted, SECOND, { isGone: true }).types).toEqual(["Explain", "Record"]);
      expect(judge(evicted, MINUTE, { rules }).types).toEqual(["Explain", "Record", "DeletePod"]);
    });

    it("is not waited for if no kubelet failed it", () => {
      const conditions = [{ type: "DisruptionTarget", status: "True", reason: "DeletionByPodGC" }];
      expect(judge(pod("running", { status: { phase: "Failed", conditions } }), 0).types).toContain("Record");
    });
  });

  it("leaves a pod whose init container has failed to fail by itself", () => {
    const status = { initContainerStatuses: [{ name: "init", restartCount: 0, state: STATES.crashed }] };
    const failing = pod("starting", { spec: { initContainers: [{ name: "init" }] }, status });
    expect(judge(failing, 0).types).toEqual(["Explain", "Record"]);
  });

  it("waits out a storm of failed pulls, whatever failAfter says, but not past pendingTimeout", () => {
    const rules = { failAfter: [{ reason: "ErrImagePull", after: "0s" }], pendingTimeout: "10m" };
    const facts = { rules, pullsPausedUntil: T0 + 15 * MINUTE };
    expect(judge(pod("notFound"), MINUTE, facts)).toMatchObject({
      actions: [{ type: "Explain", remark: expect.stringContaining("registry is suspect") }],
      wakeAfter: 10 * MINUTE,
    });
    expect(judge(pod("notFound"), 10 * MINUTE, facts).actions[0].diagnosis.reason).toBe("PendingTimeout");
  });

  it("takes back a failure that was cut short, if the pod has recovered or its policy has gone", () => {
    const status = { conditions: [CONDEMNED] };
    expect(judge(pod("running", { status }), MINUTE).types).toEqual(["Retract"]);
    expect(judge(pod("notFound", { status }), MINUTE, { rules: undefined }).types).toEqual(["Retract"]);
    expect(judge(pod("notFound", { status }), MINUTE).types).toEqual(["FailPod"]);
  });

  it("sets the deadline that a Tekton pod's failure still lacks", () => {
    const half = { metadata: TEKTON, status: { phase: "Failed", conditions: [CONDEMNED] } };
    expect(judge(pod("notFound", half), MINUTE).types).toEqual(["SetDeadline"]);
    expect(judge(pod("notFound", { ...half, spec: { activeDeadlineSeconds: 5 } }), MINUTE).types).toEqual([]);
  });

  it("owns up when a pod starts after it was given up", () => {
    const doomed = { spec: { activeDeadlineSeconds: 5 }, status: { conditions: [CONDEMNED] } };
    expect(judge(pod("notFound", doomed), MINUTE).types).toEqual([]);
    expect(judge(pod("running", doomed), MINUTE).actions).toEqual([
      { type: "Amend", note: expect.stringContaining("may have run") },
    ]);
  });
});

describe("ending a Job", () => {
  const endingOf = ({ state = "notFound", job = {}, others = [], ...facts } = {}) => {
    const podsOfJob = () => others.map((other) => pod(other, { metadata: { uid: "other" } }));
    const [action] = judge(pod(state, { metadata: ownedBy("Job") }), HOUR, { job, podsOfJob, ...facts }).actions;
    expect(action.type).toBe("FailPod");
    return action.ending?.backoffLimit;
  };

  it("lowers backoffLimit to the failures so far, so that the pod is kept", () => {
    expect(endingOf({ others: ["notFound", "starting"] })).toBe(0);
    expect(endingOf({ job: { status: { failed: 2, uncountedTerminatedPods: { failed: ["x"] } } } })).toBe(3);
  });

  it.each([
    ["a fault outlasted its limit", { state: "throttled" }],
    ["pendingTimeout ended the wait", { state: "starting", rules: { pendingTimeout: "1m" } }],
    ["another pod runs", { others: ["running"] }],
    ["another pod has succeeded", { others: ["done"] }],
    ["a pod that is gone succeeded", { job: { status: { succeeded: 1 } } }],
    ["it has a failure policy", { job: { spec: { podFailurePolicy: {} } } }],
    ["it has a limit per index", { job: { spec: { backoffLimitPerIndex: 0 } } }],
    ["another controller manages it", { job: { spec: { managedBy: "kueue.x-k8s.io/multikueue" } } }],
    ["it has no retries anyway", { job: { spec: { backoffLimit: 0 } } }],
    ["it is exempt", { job: { metadata: { annotations: { "taskwarden.dev/ignore": "true" } } } }],
  ])("leaves the Job alone when %s", (_, given) => {
    expect(endingOf(given)).toBeUndefined();
  });

  it("waits for a Job that the cache does not have yet", () => {
    expect(judge(pod("notFound", { metadata: ownedBy("Job") }), 0, { job: "missing" }).types).toEqual(["Explain"]);
  });
});

describe("recreating", () => {
  const member = (metadata = {}) =>
    pod("starting", { metadata: { ...ownedBy("StatefulSet"), ...metadata }, spec: { restartPolicy: "Always" } });
  const facts = { rules: { pendingTimeout: "5m" }, statefulSet: {} };
  const recreated = (count, offset, podUID = "earlier") => ({
    ...facts,
    statefulSet: {
      metadata: { annotations: { "taskwarden.dev/recreated-0": JSON.stringify({ count, at: at(offset), podUID }) } },
    },
  });

  it.each([
    ["at first", facts, 5 * MINUTE],
    ["after two recreations", recreated(2, -SECOND), 20 * MINUTE],
    ["after many", recreated(2000, -SECOND), HOUR],
    ["when the last recreation was long ago", recreated(2, -HOUR), 5 * MINUTE],
    ["when its own deletion was counted and then cut short", recreated(2, 0, "pod"), 10 * MINUTE],
    ["when the count is unreadable", recreated("many", 0), 5 * MINUTE],
  ])("waits the right time %s", (_, given, patience) => {
    const types = patience > 15 * MINUTE ? ["Explain"] : [];
    expect(judge(member(), patience - SECOND, given)).toMatchObject({ types, wakeAfter: patience });
    expect(judge(member(), patience, given).types).toEqual(["RecreatePod"]);
  });

  it.each([
    [
      "node is being added",
      { diagnosis: { reason: "AwaitingScaleUp", outlook: "waiting", since: at(0), exitCode: null } },
    ],
    ["still being pulled", { isPulling: () => true }],
    ["Retained volume", { waitingVolume: () => "Retained volume pv-1 holds the data." }],
  ])("leaves the pod, and says: %s", (words, given) => {
    expect(judge(member(), HOUR, { ...facts, ...given }).actions).toMatchObject([
      { type: "Explain", remark: expect.stringContaining(words) },
    ]);
  });

  it("leaves a pod that its set would not replace", () => {
    expect(judge(member({ name: "db-3" }), HOUR, facts).types).toEqual(["Explain"]);
    expect(judge(member(), HOUR, { ...facts, statefulSet: undefined }).types).toEqual(["Explain"]);
  });
});

describe("holding and keeping", () => {
  const rules = { holdFailed: "10m" };
  const memory = { isRecorded: true, said: { topic: "NonZeroExit ", at: T0 } };
  const held = pod("crashed", { metadata: { finalizers: HOLD } });

  it("holds first, at the container's exit", () => {
    const exited = pod("crashed", { status: { phase: "Running" } });
    expect(judge(exited, 0, { rules }).types).toEqual(["HoldPod", "Explain", "Record"]);
    expect(judge(held, MINUTE, { rules, memory })).toMatchObject({ types: [], wakeAfter: 10 * MINUTE });
  });

  it("does not put back a hold that someone took off", () => {
    expect(judge(pod("crashed"), MINUTE, { rules, memory: { ...memory, wasHeld: true } }).types).toEqual([]);
  });

  it.each([
    ["on time", { rules: { holdFailed: "1m" } }],
    ["when the policy goes", { rules: undefined }],
    ["when the policy turns to Observe", { mode: "Observe" }],
    ["when the namespace terminates, safe or not", { isNamespaceTerminating: true, writableAt: () => Infinity }],
  ])("releases %s", (_, given) => {
    expect(judge(held, MINUTE, { rules, memory, ...given }).types).toEqual(["ReleasePod"]);
  });

  it("does not hold an Airflow pod that failed some time ago", () => {
    const failed = pod("crashed", { metadata: AIRFLOW });
    expect(judge(failed, SECOND, { rules, memory }).types).toEqual(["HoldPod"]);
    expect(judge(failed, MINUTE, { rules, memory }).types).toEqual([]);
  });

  it("records before it deletes, and gives an owner time to read the result", () => {
    const keep = { failedPod: "0s", succeededPod: "0s" };
    expect(judge(pod("crashed"), SECOND, { rules: { keep } }).types).toEqual(["Explain", "Record", "DeletePod"]);
    expect(judge(pod("done", { metadata: TEKTON }), SECOND, { rules: { keep } }).wakeAfter).toBe(61 * SECOND);
    const uncounted = pod("done", { metadata: { finalizers: ["batch.kubernetes.io/job-tracking"] } });
    expect(judge(uncounted, HOUR, { rules: { keep } }).types).toEqual([]);
  });
});

describe("holding from the start", () => {
  const rules = { holdFrom: "Start", holdFailed: "10m" };
  const held = (state, metadata = {}, rest = {}) =>
    pod(state, { ...rest, metadata: { finalizers: HOLD, ...metadata } });
  const deleted = { deletionTimestamp: at(0) };
  const recorded = { memory: { isRecorded: true, said: { topic: "NonZeroExit ", at: T0 } } };

  it.each([
    ["a pod that has reached its node", pod("starting"), {}, true],
    ["a running pod", pod("running"), {}, true],
    ["a pod that has no node", pod("starting", { spec: { nodeName: undefined } }), {}, false],
    ["a pod that has succeeded", pod("done"), {}, false],
    ["a pod that is kept alive", pod("running", { spec: { restartPolicy: "Always" } }), {}, false],
    ["an unknown controller's pod", pod("running"), { hasUnknownController: true }, false],
    ["a pod whose hold someone took off", pod("running"), { memory: { wasHeld: true } }, false],
    ["a healthy pod under Observe", pod("running"), { mode: "Observe" }, false],
  ])("decides for %s", (_, subject, facts, isHeld) => {
    expect(judge(subject, SECOND, { rules, ...facts }).types.includes("HoldPod")).toBe(isHeld);
  });

  it.each([
    ["runs for days", held("running"), 100 * HOUR, {}, false],
    ["has succeeded", held("done"), 0, {}, true],
    ["is deleted while it runs", held("running", deleted), 0, {}, true],
    ["is deleted before it starts", held("starting", deleted), 0, {}, true],
    ["was killed by its deletion", held("killed", deleted), SECOND, recorded, true],
    ["has just failed", held("crashed"), MINUTE, recorded, false],
    ["failed longer ago than holdFailed", held("crashed"), HOUR, recorded, true],
    ["failed long ago, and has no record yet", held("crashed", { deletionTimestamp: at(MINUTE) }), HOUR, {}, false],
    ["has its record, with no holdFailed", held("crashed"), 0, { ...recorded, rules: { holdFrom: "Start" } }, true],
    ["runs under a policy that now observes", held("running"), 0, { mode: "Observe" }, true],
    ["runs in a namespace that is going", held("running"), 0, { isNamespaceTerminating: true }, true],
    ["has succeeded beside another Airflow try", held("done", AIRFLOW), 0, { writableAt: () => Infinity }, false],
  ])("decides when to let go of a pod that %s", (_, subject, after, facts, isReleased) => {
    expect(judge(subject, after, { rules, ...facts }).types.includes("ReleasePod")).toBe(isReleased);
  });

  it("writes to an Airflow pod only while that is as the cache shows it", () => {
    expect(judge(pod("running", { metadata: AIRFLOW }), SECOND, { rules }).actions).toMatchObject([
      { ifUnchanged: true },
    ]);
  });
});

describe("deleted pods", () => {
  const gone = (state, metadata = {}, facts = {}) =>
    judge(pod(state, { metadata: { deletionTimestamp: at(0), ...metadata } }), MINUTE, { isGone: true, ...facts })
      .actions.filter(({ type }) => type === "Record")
      .map(({ diagnosis }) => diagnosis.reason);

  it("records what a deletion cut short or hid", () => {
    expect([gone("killed"), gone("throttled"), gone("crashed", { deletionTimestamp: at(MINUTE) })]).toEqual([
      ["PodDeleted"],
      ["ImagePullThrottled"],
      ["NonZeroExit"],
    ]);
  });

  it.each([
    ["a rolling update", ownedBy("ReplicaSet"), {}],
    ["a Spark executor", { labels: { "spark-role": "executor" } }, {}],
    ["a suspended Job", ownedBy("Job"), { job: { spec: { suspend: true } } }],
    ["a namespace's deletion", {}, { isNamespaceTerminating: true }],
  ])("takes %s for routine", (_, metadata, facts) => {
    expect(gone("killed", metadata, facts)).toEqual([]);
  });
});

it("keeps its promises for any pod, policy and time", () => {
  const durations = fc.constantFrom(undefined, "0s", "1m", "1h");
  const cases = fc.record({
    state: fc.constantFrom(...Object.keys(STATES)),
    metadata: fc.constantFrom(
      {},
      AIRFLOW,
      ownedBy("Job"),
      ownedBy("StatefulSet"),
      ownedBy("ReplicaSet"),
      ownedBy("Node"),
    ),
    finalizers: fc.constantFrom([], HOLD),
    restartPolicy: fc.constantFrom("Never", "OnFailure", "Always"),
    pendingTimeout: durations,
    holdFailed: durations,
    failedPod: durations,
    writableAt: fc.constantFrom(0, T0 + 30 * MINUTE, Infinity),
    after: fc.constantFrom(0, 2 * SECOND, 2 * MINUTE, 20 * MINUTE, 2 * HOUR),
  });
  const seen = new Set();
  const check = ({ state, metadata, finalizers, restartPolicy, failedPod, writableAt, after, ...rules }) => {
    const subject = pod(state, { metadata: { ...metadata, finalizers }, spec: { restartPolicy } });
    const owner = ownerOf(subject);
    const isTouchy = owner?.name === "Airflow";
    const facts = {
      rules: { ...rules, keep: { failedPod } },
      statefulSet: owner?.name === "StatefulSet" ? {} : undefined,
    };
    const { types, wakeAfter } = judge(subject, after, { ...facts, writableAt: () => (isTouchy ? writableAt : 0) });
    const never = (...forbidden) => expect(types.filter((type) => forbidden.includes(type))).toEqual([]);
    const isFinished = ["Failed", "Succeeded"].includes(subject.status.phase);

    expect(wakeAfter).toBeGreaterThan(after);
    if (subject.status.phase !== "Pending") never("FailPod", "RecreatePod");
    if (!isFinished) never("DeletePod");
    if (owner?.keepsAlive || restartPolicy === "Always") never("FailPod", "HoldPod");
    if (state === "running" || state === "done") expect(types.filter((type) => type !== "ReleasePod")).toEqual([]);
    if (isTouchy && isFinished && T0 + after < writableAt) never("HoldPod", "ReleasePod", "DeletePod");
    for (const type of types) seen.add(type);
  };
  fc.assert(fc.property(cases, check), { seed: 1, numRuns: 3000 });
  expect([...seen]).toEqual(expect.arrayContaining(["FailPod", "RecreatePod", "HoldPod", "ReleasePod", "DeletePod"]));
});

describe("Spark", () => {
  const driver = pod("starting", { metadata: { labels: { "spark-role": "driver" } } });
  const mountFailedUntil = (last) => [
    {
      involvedObject: { kind: "Pod", namespace: "etl", name: "db-0" },
      ...{ type: "Warning", reason: "FailedMount", message: 'configmap "conf" not found' },
      ...{ firstTimestamp: at(0), lastTimestamp: at(last) },
    },
  ];

  it.each([
    ["is not told of a ConfigMap that may have come since", SECOND, 20 * SECOND, false],
    ["is not told of it after the grace either", SECOND, MINUTE, false],
    ["is told once a mount has failed after the grace", 32 * SECOND, MINUTE, true],
  ])("a driver %s", (_, last, after, isTold) => {
    const diagnosis = diagnose({ pod: driver, events: mountFailedUntil(last) }, T0 + after);
    expect(judge(driver, after, { diagnosis, mode: "Observe" }).types.includes("Explain")).toBe(isTold);
  });

  it.each([
    ["executor", false],
    ["driver", true],
  ])("a waiting %s that is deleted", (role, isRecorded) => {
    const subject = pod("starting", { metadata: { labels: { "spark-role": role }, deletionTimestamp: at(MINUTE) } });
    const memory = { said: { topic: "", at: T0 }, previous: diagnose({ pod: pod("throttled") }, T0) };
    expect(judge(subject, MINUTE, { isGone: true, memory }).types.includes("Record")).toBe(isRecorded);
  });
});
