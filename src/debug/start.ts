import type { Diagnosis } from "../api/diagnosis.ts";
import { TaskwardenError } from "../api/errors.ts";
import { type Event, keyOf, type Pod } from "../api/kubernetes.ts";
import { containerStatusOf } from "../api/pod.ts";
import { EVENTS, PODS } from "../api/resources.ts";
import { diagnose, nextChange } from "../diagnosis/diagnose.ts";
import { Alarm } from "../kube/alarm.ts";
import { fieldSelector, type KubeClient } from "../kube/client.ts";
import { Informer } from "../kube/informer.ts";
import { isFinished } from "../pods/state.ts";
import { ruleAfresh } from "../queries/rule-afresh.ts";
import { limitsOf } from "../runs/limits.ts";

export interface StartOptions {
  container: string;
  /** A duration. */
  pendingTimeout: string;
  signal: AbortSignal;
  /** Told each new reason for which the pod waits. */
  onWaiting(diagnosis: Diagnosis): void;
}

/** Waits until the container runs, or until it is clear why it will not. */
export async function awaitStart(
  client: KubeClient,
  created: Pod,
  options: StartOptions,
): Promise<{ pod: Pod; failure?: Diagnosis }> {
  const { container, pendingTimeout, signal, onWaiting } = options;
  const { name = "", namespace = "", uid = "" } = created.metadata ?? {};
  const scope = { namespaces: [namespace], failFast: true };
  const pods = new Informer(client, PODS, { ...scope, fieldSelector: fieldSelector({ "metadata.name": name }) });
  const about = fieldSelector({ "involvedObject.uid": uid });
  const events = new Informer<Event>(client, EVENTS, { ...scope, fieldSelector: about, optional: true });
  const alarm = new Alarm();
  pods.subscribe(alarm.ring);
  events.subscribe(alarm.ring);
  const limits = limitsOf({ pendingTimeout });
  let previous: Diagnosis | undefined;
  try {
    await Promise.all([pods.start(), events.start()]);
    for (;;) {
      const pod = pods.get(keyOf(created));
      if (!pod || pod.metadata?.deletionTimestamp)
        throw new TaskwardenError(`pod ${name} was deleted before it started`);
      if (containerStatusOf(pod, container)?.state?.running) return { pod };
      const now = client.now();
      const evidence = { pod, events: events.list(), previous };
      const diagnosis = diagnose(evidence, now);
      if (isFinished(pod)) return { pod, failure: diagnosis };
      const ruling = await ruleAfresh(client, { pod, diagnosis, limits });
      if (ruling.type === "giveUp") return { pod, failure: ruling.diagnosis };
      if (diagnosis.outlook !== "healthy" && diagnosis.reason !== previous?.reason) onWaiting(diagnosis);
      previous = diagnosis;
      const due = Math.min(
        ruling.type === "leave" ? ruling.until : now,
        nextChange(diagnosis, evidence, now) ?? Infinity,
      );
      await alarm.sleep(due - client.now(), signal);
    }
  } finally {
    pods.stop();
    events.stop();
  }
}
