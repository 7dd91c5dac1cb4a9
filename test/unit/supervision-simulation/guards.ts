/** Each guard of the rules: the text that stands for it in the source, and what takes it away. */
export const GUARDS = {
  "a started container is work": ["if (hasWorkBegun(pod, job)) return false;", ""],
  "a guessed main container is not the only worker": [
    "return own.length > 0 ? own : names;",
    "return own.slice(0, 1);",
  ],
  "a running init container is left": [
    "return !ordinaryInitContainers(pod).some(({ name }) => containerStatusOf(pod, name)?.state?.running);",
    "return true;",
  ],
  "a failed init container is left": ["ordinaryInitContainers(pod).some(({ name }) => exitCodeOf(name)) ||", ""],
  "an init container keeps its restarts": ["const allowed = standing.isRetryingInit ?", "const allowed = false ?"],
  "init time is not waiting time": ["began - earlierWait + init.duration", "began - earlierWait"],
  "the kubelet gets time between containers": ["initEndedAt + lag + HANDOVER_TIME", "-Infinity"],
  "gated time is not waiting time": ["const since = mayHaveBeenGated(pod)", "const since = false"],
  "a Started Event is work": ["if ([...inits, ...work].some(hasStartedSinceStatus)) return true;", ""],
  "a lost Started Event proves nothing": [
    "return work.some((name) => !isStillFaulty(name)",
    "return [].some((name) => !isStillFaulty(name)",
  ],
  "unreadable Events may hide a container": ["if (!events) return true;", "if (!events) return false;"],
  "a helper's exit does not end the wait": [
    'outlook: "waiting", underWay: true } : first.finding',
    'outlook: "waiting" } : first.finding',
  ],
  "Karpenter's refusal proves nothing": ["const isFinal = isTooLarge &&", "const isFinal = true &&"],
  "a volume that is being made is waited for": ["underWay: !failure ||", "underWay: false &&"],
  "a node's clock may be behind": ["const lag = nodeClockLag(pod);", "const lag = 0;"],
  "the controller's clock follows the API server's": [
    "this.#offset > most) this.#offset = least;",
    "this.#offset > most);",
  ],
  "a bound pod gets a deadline": ["if (!pod.spec?.nodeName) return patchStatus(", "if (true) return patchStatus("],
  "the status is written to the pod that was judged": [
    "{ metadata: { resourceVersion: pod.metadata?.resourceVersion }, status }",
    "{ metadata: {}, status }",
  ],
  "the deadline is set on the pod that was judged": [
    "return setDeadline(client, pod, { ifUnchanged: true });",
    "return setDeadline(client, pod);",
  ],
  "the pod that was judged is the one deleted": [
    "client.delete(PODS, pod, { ifUnchanged: true })",
    "client.delete(PODS, pod, {})",
  ],
  "a failure does not end a working Job": ["if (job && wouldEndWorkingJob(job, facts))", "if (false)"],
  "a working Job keeps its retries": ["othersOf(facts).some(hasWorked)", "false"],
  "a Job's other pods are read afresh": ["fresh?.podsOfJob ?? caches.podsOf(job)", "caches.podsOf(job)"],
  "the facts are read afresh": ['if (!fresh) return act({ type: "ReadAfresh" });', ""],
  "the facts are read once more after the announcement": [
    'if (step.type === "Announce") facts = { ...facts, fresh: undefined };',
    "",
  ],
  "cached Events do not stand in for unreadable ones": [
    "const confirmed = fresh.events ? deadline :",
    "const confirmed = true ? deadline :",
  ],
  "a try that is under way is let finish": [
    "if (underWay && (!rule || diagnosis.container)) return Infinity;",
    "if (underWay && !rule && !diagnosis.container) return Infinity;",
  ],
  "a stale policy is not enforced": ["if (facts.isPolicyStale) return", "if (false) return"],
  "an owner's API group counts": ["(!object.apiVersion || groupOf(object.apiVersion) === group)", "true"],
  "an unknown controller's pod is not held": [
    "isNamespaceTerminating || facts.hasUnknownController ||",
    "isNamespaceTerminating ||",
  ],
  "an unknown controller's pod is not deleted": [
    'if (facts.hasUnknownController || facts.job === "missing" ||',
    "if (",
  ],
  "an unknown controller's Job is not ended": ["isHopeless && !facts.hasUnknownController", "isHopeless"],
  "every container is shown as ended": ["initContainerStatuses: ended(pod.spec?.initContainers),", ""],
  "an invalid policy does not act": ['reach === "surely" && !policyProblem(policy)', 'reach === "surely"'],
  "an invalid policy holds back the next": ['else if (reach !== "not") ranked', "else if (false) ranked"],
  "a misspelt reason makes a policy invalid": [
    "const badReason = failAfterProblem(spec.pods?.failAfter);",
    "const badReason = undefined;",
  ],
  "Observe only reports": ['return facts.mode === "Enforce" ? enforce(', "return true ? enforce("],
  "a new reason has no default": [
    "const isFault = FAULTS_WITH_A_DEFAULT.has(reason);",
    'const isFault = outlook !== "healthy" && !CAPACITY_WAITS.has(reason);',
  ],
  "a new reason is not matched by Kubernetes' word": [
    "if (!FAULTS_WITH_A_DEFAULT.has(diagnosis.reason) && !CAPACITY_WAITS.has(diagnosis.reason)) return false;",
    "",
  ],
  "a release is counted once": [" && memory.wasHeld !== false", ""],
  "a failure that was cut short is taken back": ['actions.push({ type: "Retract" });', ";"],
};
