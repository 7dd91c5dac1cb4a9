import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { InputError } from "../api/errors.ts";
import { containerStatusOf } from "../api/pod.ts";
import { PODS } from "../api/resources.ts";
import { parseDuration, SECOND } from "../api/time.ts";
import { readInventory } from "../claims/read-inventory.ts";
import { Alarm } from "../kube/alarm.ts";
import { type KubeClient, pathOf } from "../kube/client.ts";
import { hasCode, ignore } from "../kube/errors.ts";
import type { LiveWorld } from "../queries/live-world.ts";
import { readLogEnd } from "../queries/log.ts";
import { mentionsIn } from "../queries/mentions.ts";
import { isProblem, type Run } from "../runs/run.ts";
import { claimsOf } from "./claims.ts";
import type { CommandLine } from "./command-line.ts";
import { gate } from "./gate.ts";
import { overviewOf } from "./overview.ts";
import type { Page } from "./page.ts";
import type { Phrasing } from "./phrasing.ts";
import { backtestOf, policiesOf } from "./policies.ts";
import { SubjectPages } from "./subject/pages.ts";
import type { Log, Status } from "./views.ts";
import { workloadPageOf, workloadsOf } from "./workloads.ts";

export interface Wording {
  commandLine: CommandLine;
  describeError(error: unknown): string;
}

const LOG_LINES = 5000;
const NO_LOG = { text: "", note: "The pod has gone, and no post-mortem has its log.", isMissing: false };
/** A watch that recovers changes nothing, so this is also how a page learns that it is live again. */
const HEARTBEAT = 3 * SECOND;

export function routesFor(client: KubeClient, world: LiveWorld, page: Page, token: string, wording: Wording): Hono {
  const phrasing: Phrasing = {
    commandLine: wording.commandLine,
    mentionsIn: (text, namespace) => mentionsIn(text, namespace, (subject) => world.find(subject)),
  };
  const subjects = new SubjectPages(client, world, phrasing);
  const status = (): Status => ({
    revision: world.revision,
    context: client.transport.target.context,
    namespace: world.namespace,
    disconnected: world.error ? wording.describeError(world.error) : undefined,
    unreadable: world.unreadable,
  });

  const app = new Hono();
  app.use(gate(token, page));
  app.onError((error, context) => {
    const code = hasCode(error, 403) ? 403 : 502;
    return context.text(wording.describeError(error), error instanceof InputError ? 400 : code);
  });

  app.get("/api/status", (context) =>
    streamSSE(context, async (stream) => {
      const alarm = new Alarm();
      const unsubscribe = world.subscribe(alarm.ring);
      stream.onAbort(alarm.ring);
      try {
        while (!stream.aborted) {
          await stream.writeSSE({ data: JSON.stringify(status()) });
          await alarm.sleep(HEARTBEAT);
        }
      } finally {
        unsubscribe();
      }
    }),
  );
  app.get("/api/overview", (context) => {
    const filters = context.req.query();
    const { runs, snapshot, trackRecordOf } = filters.healthy ? world.everything() : world.troubled();
    const lastWordsOf = (run: Run): string | undefined => {
      const { blamed } = run;
      if (run.diagnosis.error) return run.diagnosis.error.text;
      const pod = snapshot.pods?.find(({ metadata }) => metadata?.uid === blamed?.podUID);
      return blamed?.pod && isProblem(run) ? world.lastWords.of(blamed, pod) : undefined;
    };
    return context.json(overviewOf(runs, filters, client.now(), lastWordsOf, { ...phrasing, trackRecordOf }));
  });
  app.get("/api/workloads", (context) =>
    context.json(workloadsOf(world.workloads(), world.stored, context.req.query(), client.now())),
  );
  app.get("/api/workloads/:namespace/:workload", (context) => {
    const found = workloadPageOf(world, context.req.param(), phrasing, client.now());
    return found ? context.json(found) : context.text("No run of this workload is known.", 404);
  });
  app.get("/api/subjects/:namespace/:kind/:name", async (context) => {
    const found = await subjects.find(context.req.param(), context.req.query("run"));
    if (found) return context.json(found);
    const resource = `${context.req.param("kind").toLowerCase()}s`;
    const isUnknown = world.unreadable.includes(resource);
    return context.text(
      isUnknown
        ? `Nothing is known of it, since ${resource} cannot be listed.`
        : "It has gone, or never was, and no post-mortem tells of it.",
      404,
    );
  });
  app.get("/api/log", async (context) => {
    const { podUID = "", container = "", previous } = context.req.query();
    const { snapshot, records } = world.aboutPod(podUID);
    const pod = snapshot.pods?.find(({ metadata }) => metadata?.uid === podUID);
    const record = records.find((one) => one.podUID === podUID);
    // Names come from the caches, so a request reaches nothing that is not being watched.
    const source = {
      namespace: pod?.metadata?.namespace ?? record?.namespace ?? "",
      pod: pod?.metadata?.name ?? record?.pod ?? "",
      podUID,
      container,
      previous: previous === "true",
      postMortem: record?.name,
    };
    const end = source.pod ? await readLogEnd(client, source, LOG_LINES) : NO_LOG;
    const isGrowing = !source.previous && containerStatusOf(pod ?? {}, container)?.state?.running !== undefined;
    return context.json({ ...end, isGrowing } satisfies Log);
  });
  app.get("/api/claims", async (context) =>
    context.json(claimsOf(await readInventory(client, { namespace: world.namespace }), phrasing)),
  );
  app.get("/api/policies", (context) => context.json(policiesOf(world.policies)));
  app.get("/api/backtest", (context) => {
    const since = parseDuration(context.req.query("since") || "7d");
    const question = { namespace: world.namespace, drafts: undefined, since };
    return context.json(backtestOf(world.backtestSources(), question, client.now()));
  });
  // For a link to a namespace that is not being watched. Only whether the list was refused is passed on.
  app.get("/api/rights/:namespace{[a-z0-9-]{1,63}}", async (context) => {
    const path = pathOf(PODS, { namespace: context.req.param("namespace") });
    const listed = await client.transport.json({ path, query: { limit: 1 } }).catch(ignore(403));
    return context.json({ mayListPods: listed !== undefined });
  });
  app.get("/api/*", (context) => context.text("There is no such address.", 404));
  app.get("*", (context) => context.html(page.html));
  return app;
}
