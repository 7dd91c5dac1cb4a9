import { isDeepStrictEqual } from "node:util";
import type { ControllerContext } from "../controller/context.ts";
import { registerGauge } from "../controller/gauge.ts";
import { Census } from "./census.ts";
import { watchOverruns } from "./overruns.ts";
import { PullStorms } from "./pull-storms.ts";
import { explainRefusals } from "./refusals.ts";
import { publishRunEndings } from "./run-endings.ts";
import { ScheduleWatcher } from "./schedules.ts";
import { publishStuckWorkloads } from "./stuck-workloads.ts";
import { SupervisedObjects } from "./supervised-objects.ts";
import { Supervisor, type SupervisorOptions } from "./supervisor.ts";
import { surveyPods } from "./survey.ts";

/** Applies the `pods` section of every policy. */
export function startSupervision(context: ControllerContext, options: SupervisorOptions): void {
  const { feed, problems } = options;
  const objects = new SupervisedObjects(context);
  const storms = new PullStorms();
  new Supervisor(context, objects, storms, options);
  explainRefusals(context, objects);
  publishStuckWorkloads(context, objects, problems.publisherFor("workloads"));
  new ScheduleWatcher(context, objects, feed.history, problems.publisherFor("schedules"));
  watchOverruns(context, objects, feed.history, problems.publisherFor("overruns"));
  publishRunEndings(context, objects, feed);

  const { status } = objects.policies;
  const census = new Census(objects);
  status.survey("pods", (policy) => surveyPods(policy, census, storms.warnings(context.clock.now())));
  objects.cluster.pods.subscribe((pod, previous) => {
    const selectable = ({ metadata }: NonNullable<typeof pod>): unknown => [metadata?.labels, metadata?.annotations];
    const isSame = pod && previous && isDeepStrictEqual(selectable(pod), selectable(previous));
    if (!isSame) status.recount((pod ?? previous)?.metadata?.namespace);
  });
  registerGauge(
    context.metrics,
    "taskwarden_registries_suspected",
    "Registries whose failed pulls are not given up on, because many of their images failed at once.",
    () => storms.warnings(context.clock.now()).length,
  );
}
