/** Rules 1 to 5, judged by what really happened on the node. It uses none of the product's code. */

/** Nothing can be known of the last seconds before a decision: an Event or a status may still be on its way. */
const BLIND_SPOT = 6;
/** Times are stored in whole seconds, and a wait is made of several. */
const ROUNDING = 5;

const DEFAULT_PATIENCE = { ImageNotFound: 0, MissingConfig: 30, ImagePullThrottled: 900 };

const seconds = (duration) =>
  duration === undefined || duration === "never" ? Infinity : Number.parseInt(duration, 10);

function check(holds, rule) {
  if (!holds) throw new Error(`broken: ${rule}`);
}

export class Oracle {
  /** What the schedule has shown to happen, so that the test can tell that the rules were put to work. */
  seen = new Set();
  #isReleaseCounted = false;

  constructor(world, node) {
    Object.assign(this, { world, node, owner: world.scenario.owner });
    this.policyEdits = [{ at: -Infinity, policies: world.policies }];
  }

  beforeStep(step, { areEventsDown }) {
    Object.assign(this, { step, areEventsDown, decidedAt: this.world.age });
    if (step.remark) this.seen.add(/Events cannot|may have started|at work/.exec(step.remark)?.[0]);
    if (["Retract", "Observe", "ReleasePod", "Amend"].includes(step.type)) this.seen.add(step.type);
  }

  /** What someone needs in order to see why a rule was broken. */
  describe() {
    const { world, node, step, decidedAt, areEventsDown } = this;
    const events = world.history.events
      .at(-1)
      .map((one) => [one.reason, one.involvedObject.fieldPath, one.firstTimestamp, one.lastTimestamp].join(" "));
    const truth = { workBeganAt: node.workBeganAt, initRuns: node.initRuns, obstacles: [...node.obstacles.values()] };
    const { scenario, policies, pod } = world;
    const parts = { scenario, policies, truth, status: pod?.status, events, step, decidedAt, areEventsDown };
    return Object.entries(parts)
      .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
      .join("\n");
  }

  /** The rules of the policy that governs the pod, if that is valid and in mode Enforce. */
  rulesInForce(policies) {
    const names = [...this.owner.names, ...(this.owner.optIn ?? [])];
    const policy = policies.find(({ spec }) => spec.pods?.owners?.some((name) => names.includes(name)) ?? true);
    return policy && !policy.isBroken && policy.spec.mode === "Enforce" ? policy.spec.pods : undefined;
  }

  /** A policy can be edited between a decision and its write, so any recent version will do. */
  #checkPolicy(allows, rule) {
    const recent = this.policyEdits.filter((_, at, all) => (all[at + 1]?.at ?? Infinity) >= this.decidedAt - 1);
    const enforced = recent.flatMap(({ policies }) => this.rulesInForce(policies) ?? []);
    check(enforced.length > 0, "4: only a valid policy in mode Enforce acts");
    check(enforced.some(allows), rule);
  }

  #checkOwner(deed) {
    const { optIn } = this.owner;
    this.#checkPolicy(
      ({ owners }) => !optIn || owners?.includes(optIn[0]),
      "3: an unknown controller's pod is left alone",
    );
    this.seen.add(optIn ? `${deed} on request` : deed);
  }

  #checkSibling() {
    const isAtWork = this.owner.hasSibling && this.world.scenario.siblingStartsAt < this.decidedAt - BLIND_SPOT;
    check(!isAtWork, "1: a Job is not ended while another of its pods works");
  }

  beforeHold() {
    this.#checkOwner("held");
    this.#isReleaseCounted = false;
  }

  beforeCounting(action) {
    if (action !== "ReleasePod") return;
    check(!this.#isReleaseCounted, "a policy's status counts each release once");
    this.#isReleaseCounted = true;
  }

  /** A new process cannot know what the last one counted. */
  afterCrash() {
    this.#isReleaseCounted = false;
  }

  beforeEndingJob() {
    this.#checkOwner("ended a Job");
    this.#checkSibling();
  }

  beforeDelete() {
    if (["Failed", "Succeeded"].includes(this.world.pod.status.phase)) this.#checkOwner("deleted");
    else this.#checkGivingUp("recreated");
  }

  beforeFailing({ spec, status }) {
    const { pod, history } = this.world;
    const isTekton = this.owner.names[0] === "Tekton";
    // The second half of failing a Tekton pod.
    if (pod.status.phase === "Failed" && isTekton) return;
    check(
      spec || isTekton || !pod.spec.nodeName,
      "1: a bound pod is never failed by its status, since it could still run",
    );
    if (status && !isTekton) {
      const count = (of, ...lists) => lists.flatMap((list) => of[list] ?? []).length;
      const [ended, all] = [
        count(status, "initContainerStatuses", "containerStatuses"),
        count(pod.spec, "initContainers", "containers"),
      ];
      check(ended === all, "3: an owner finds every container ended");
    }
    if (history.job.at(-1)?.spec.backoffLimit === 0) this.#checkSibling();
    this.#checkGivingUp("failed");
  }

  #checkGivingUp(deed) {
    const { node, world } = this;
    const { reason } = this.step.diagnosis;
    const { losesStartedEvents, reportsAfter } = world.scenario;
    // A slow kubelet's Started Event is the only early sign of a start.
    const known = this.decidedAt - BLIND_SPOT - (this.areEventsDown || losesStartedEvents ? reportsAfter : 0);
    const { initContainerStatuses = [], containerStatuses = [] } = world.pod.status;
    const showsWork =
      initContainerStatuses.some(({ state }) => state.running) ||
      containerStatuses.some(({ name, state }) => world.scenario.work.includes(name) && !state.waiting);
    check(!showsWork && node.workBeganAt >= known, "1: no work has begun");
    const lastInit = node.initRuns.findLast(({ from }) => from < known);
    check(!lastInit || lastInit.to <= this.decidedAt, "1: no init container is running");
    check(
      !lastInit?.exitCode || lastInit !== node.initRuns.at(-1),
      "1: an init container's failure is left to the pod's owner",
    );

    if (reason === "PendingTimeout") this.#checkTimeout();
    else if (reason === "Starting")
      this.#checkPolicy(({ failAfter }) => failAfter?.[0].reason === reason, "1: a healthy pod is left");
    else this.#checkFault(reason, known);
    this.seen.add(`${deed} for ${reason}`);
  }

  #checkTimeout() {
    const { initRuns, gatedFor } = this.node;
    const ended = initRuns.filter(({ to }) => to <= this.decidedAt);
    const waited = this.decidedAt - gatedFor - ended.reduce((sum, { from, to }) => sum + to - from, 0);
    this.#checkPolicy(
      ({ pendingTimeout }) => waited + ROUNDING >= seconds(pendingTimeout),
      "1: only waiting counts towards pendingTimeout",
    );
    const lastEnd = ended.findLast(({ from }) => from < this.decidedAt - BLIND_SPOT)?.to ?? -Infinity;
    check(this.decidedAt - lastEnd > BLIND_SPOT, "1: a pod is not timed out in the gap between two containers");
  }

  #checkFault(reason, known) {
    const met = [...this.node.obstacles.values()].filter((obstacle) => obstacle.reason === reason);
    const patienceOf = ({ failAfter = [] }) => {
      const names = reason === "MissingConfig" ? [reason, "ContainerCreating"] : [reason];
      const named = failAfter.filter((rule) => names.includes(rule.reason)).map(({ after }) => seconds(after));
      const usual = DEFAULT_PATIENCE[reason] ?? Infinity;
      // Kubernetes' word covers a missing Secret only where it is a volume's.
      return failAfter[0]?.reason === reason ? named[0] : Math.min(usual, ...named);
    };
    const hasLasted = (rules) => met.some(({ from }) => this.decidedAt - from + ROUNDING >= patienceOf(rules));
    this.#checkPolicy(
      hasLasted,
      reason === "DeviceNotReady" ? "5: a new reason is only told" : "1: a wait gets all of its time",
    );
    // A fault that is given up on sight needs nothing but the pod's own status.
    const needsNoEvents = (rules) => this.areEventsDown && patienceOf(rules) === 0;
    this.#checkPolicy(
      (rules) => met.some(({ to }) => to >= known) || needsNoEvents(rules),
      "2: the fault still stands",
    );
  }

  /** Called once the controller has had a quiet time to finish what it began. */
  atRest() {
    const { pod, policies, scenario, history } = this.world;
    if (!pod) return;
    const isGivenUp = pod.spec.activeDeadlineSeconds !== undefined || pod.status.phase === "Failed";
    const isCondemned = pod.status.conditions?.some(
      ({ type, status }) => type === "taskwarden.dev/Diagnosis" && status === "True",
    );
    if (!isGivenUp && pod.status.phase !== "Succeeded") {
      check(!isCondemned, "a failure that was cut short is completed or taken back");
      check(
        (history.job.at(-1)?.spec.backoffLimit ?? scenario.backoffLimit) === scenario.backoffLimit,
        "a Job gets its retries back",
      );
    }
    const rules = this.rulesInForce(policies);
    const [only, ...others] = pod.status.containerStatuses ?? [];
    const isHopeless =
      others.length === 0 &&
      only?.state.waiting?.message?.endsWith(": not found") &&
      scenario.containers[0].fault.lasts === Infinity;
    const isOursToFail = rules && !rules.failAfter && scenario.restartPolicy !== "Always" && !this.owner.hasSibling;
    check(isGivenUp || !(isHopeless && isOursToFail), "a pod that can never start is failed");
  }
}
