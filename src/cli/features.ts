import { type Command, InvalidArgumentError } from "commander";
import { declineClaims, startClaims } from "../claims/start.ts";
import { AttemptFeed } from "../controller/attempt-feed.ts";
import { countAttempts } from "../controller/attempt-metrics.ts";
import { clusterCache } from "../controller/cluster-cache.ts";
import type { ControllerContext } from "../controller/context.ts";
import { ProblemFeed } from "../controller/problem-feed.ts";
import { countProblems } from "../controller/problem-metrics.ts";
import { startDebugExpiry } from "../debug/expiry.ts";
import { Historian } from "../history/keeper.ts";
import { startNotifications } from "../notifications/start.ts";
import type { Caches } from "../notifications/whereabouts.ts";
import { policyCache } from "../policies/policy-cache.ts";
import { Recorder } from "../postmortems/recorder.ts";
import { cronJobCache } from "../supervision/cron-job-cache.ts";
import { jobCache } from "../supervision/job-cache.ts";
import { startSupervision } from "../supervision/start.ts";
import { TaskReconciler } from "../tasks/reconciler.ts";
import { publishStuckTasks } from "../tasks/stuck-tasks.ts";
import { taskCache } from "../tasks/task-cache.ts";
import { notificationSettingsOf, withNotificationFlags } from "./notification-flags.ts";
import { countFlag, onByDefaultOption } from "./options.ts";
import { postMortemSettingsOf, withPostMortemFlags } from "./postmortem-flags.ts";

/** Adds the features' own flags to `taskwarden controller`. */
export function withFeatureFlags(command: Command): Command {
  command.option("--max-pod-actions <per-second>", "how many pods policies may fail or delete a second", rateFlag, 10);
  command.addOption(onByDefaultOption("--reclaim-claims [boolean]", "let policies reclaim volume claims"));
  return withNotificationFlags(withPostMortemFlags(command));
}

/** Sets up every feature of the controller, and connects them to one another. */
export function startFeatures(context: ControllerContext, command: Command): void {
  const recorder: Recorder = new Recorder(context, postMortemSettingsOf(command), () => historian);
  const historian = new Historian(context, recorder.budget);
  const feed = new AttemptFeed(context.log, recorder, historian);
  const problems = new ProblemFeed(context);
  countAttempts(context, feed);
  countProblems(context, problems);
  const caches: Caches = {
    pods: context.shared(clusterCache).pods,
    jobs: context.shared(jobCache),
    tasks: context.shared(taskCache),
    cronJobs: context.shared(cronJobCache),
    namespaces: context.shared(policyCache).namespaces,
  };
  startNotifications(context, { attempts: feed, problems, historian, caches }, notificationSettingsOf(command));
  new TaskReconciler(context, feed);
  publishStuckTasks(context, problems.publisherFor("tasks"));
  startDebugExpiry(context);
  startSupervision(context, { feed, problems, actionsPerSecond: command.getOptionValue("maxPodActions") });
  if (command.getOptionValue("reclaimClaims") === "true") startClaims(context);
  else declineClaims(context);
}

function rateFlag(text: string): number {
  if (countFlag(text) < 1)
    throw new InvalidArgumentError("write 1 or more; to stop acting, set the policies to Observe");
  return countFlag(text);
}
