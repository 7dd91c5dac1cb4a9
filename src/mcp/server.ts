/** The tools that `taskwarden mcp` offers. Each asks `queries/` as a command does, and decides nothing. */

import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { InputError } from "../api/errors.ts";
import { NAMESPACE_NAME } from "../api/name-patterns.ts";
import { parseDuration } from "../api/time.ts";
import { VERSION } from "../api/version.ts";
import { readInventory } from "../claims/read-inventory.ts";
import type { KubeClient } from "../kube/client.ts";
import type { Answer } from "../queries/answer.ts";
import { askCluster } from "../queries/ask-cluster.ts";
import { reportHistories } from "../queries/history-report.ts";
import { type Group, groupBySignature, runsAskedFor } from "../queries/problems.ts";
import { parseOneReference } from "../queries/references.ts";
import { describeGaps } from "../queries/snapshot.ts";
import { isProblem } from "../runs/run.ts";
import { redactedLog } from "./redacted-log.ts";
import { DATA_NOTICE, resultOf, type ToolAnswer } from "./result.ts";

export interface Connection {
  /** Called for each request, so that a kubeconfig at fault is an answer, and may be mended meanwhile. */
  client(): Promise<KubeClient>;
  describeError(error: unknown): string;
}

const SUBJECTS_NAMED = 10;
const RECENT_RUNS = 20;

const NAMESPACE = z
  .string()
  .regex(NAMESPACE_NAME, "is not a namespace's name")
  .optional()
  .describe("The Kubernetes namespace. Default: that of the user's context.");
const NAME = z.string().min(1).max(600);
const SUBJECT = NAME.describe("NAME or KIND/NAME of a pod, task, Job, CronJob or other owner, such as job/load.");

const INSTRUCTIONS = `Diagnoses one-off work on Kubernetes, read-only and with the user's own rights. Begin with \`problems\`, then ask \`explain\` or \`logs\` about one subject. ${DATA_NOTICE}`;

export function createServer(connection: Connection): McpServer {
  const server = new McpServer({ name: "taskwarden", version: VERSION }, { instructions: INSTRUCTIONS });

  function offer<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    answer: (client: KubeClient, input: z.infer<z.ZodObject<Shape>>) => Promise<ToolAnswer>,
  ): void {
    const inputSchema: z.ZodObject = z.strictObject({ namespace: NAMESPACE, ...shape });
    const annotations = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
    server.registerTool(name, { description, inputSchema, annotations }, async (input): Promise<CallToolResult> => {
      try {
        const client = (await connection.client()).guarded(refuseWrite);
        const namespace = NAMESPACE.parse(input.namespace) ?? client.namespace;
        return resultOf(await answer(client.inNamespace(namespace), input as z.infer<z.ZodObject<Shape>>));
      } catch (error) {
        return { isError: true, content: [{ type: "text", text: connection.describeError(error) }] };
      }
    });
  }

  offer(
    "problems",
    "What failed, is stuck or never ran. Runs are grouped by cause, the most pressing first, each group with its error, whether it is new, what changed, and what to do.",
    {
      since: z.string().optional().describe("Leave out what ended longer ago than this, such as 12h."),
      allNamespaces: z.boolean().optional().describe("Look in every namespace."),
    },
    async (client, { since, allNamespaces }) => {
      const namespace = allNamespaces ? undefined : client.namespace;
      const question = { namespace, references: [], since: since === undefined ? undefined : parseDuration(since) };
      const answer = await askCluster(client, question);
      const runs = runsAskedFor(answer, question);
      const problems = runs.filter(isProblem);
      const totals = { problems: problems.length, others: runs.length - problems.length };
      return {
        items: groupBySignature(problems).map((group) => summarize(group, answer)),
        totals,
        notes: notesOf(answer),
      };
    },
  );

  offer(
    "explain",
    "Why one subject is stuck or dead: the reason, whether waiting helps, the evidence, the error in its log, and its history. It works after the object has gone, while a post-mortem is kept.",
    { subject: SUBJECT },
    async (client, { subject }) => {
      const answer = await askCluster(client, {
        namespace: client.namespace,
        references: [parseOneReference([subject])],
      });
      return { items: answer.diagnosed.map(({ diagnosis }) => diagnosis), notes: notesOf(answer) };
    },
  );

  offer(
    "logs",
    "The end of the log of the attempt and container to blame, from its post-mortem once the pod has gone. Secret-looking values are redacted.",
    {
      subject: SUBJECT,
      container: NAME.optional().describe("Default: the one to blame, or else the main one."),
      attempt: z.int().min(1).optional().describe("Of a run's attempts, counting from 1."),
      previous: z.boolean().optional().describe("Of a pod's container before its last restart."),
      tailLines: z.int().min(1).max(1000).default(100).describe("How many lines from the end."),
    },
    (client, { subject, container, attempt, previous, tailLines }) =>
      redactedLog(client, parseOneReference([subject]), { container, attempt, previous, tailLines }),
  );

  offer(
    "history",
    "How each workload has been doing: whether its failure is new, repeating or flaky, and what changed since its last success. With a subject, also its recent runs.",
    { subject: NAME.optional().describe("A workload, such as cronjob/export, or one of its runs. Default: all.") },
    async (client, { subject: name }) => {
      const { reports, notes } = await reportHistories(client, { namespace: client.namespace, name, readsLogs: true });
      const items = reports
        .toSorted((a, b) => b.failedInARow - a.failedInARow)
        .map(({ days: _days, runs, ...report }) => ({ ...report, runs: name && runs.slice(-RECENT_RUNS) }));
      return { items, notes };
    },
  );

  offer(
    "claims",
    "Each volume claim, with whether anything still wants it and why, and the volumes that no claim holds.",
    { subject: NAME.optional().describe("The name of one claim. Default: all.") },
    async (client, { subject }) => {
      const { items, volumes, totals, unreadable } = await readInventory(client, { namespace: client.namespace });
      const wanted = subject?.replace(/^(pvc|persistentvolumeclaims?)\//i, "");
      const entries = [
        ...items.filter(({ name }) => name === (wanted ?? name)).map((entry) => ({ kind: "claim", ...entry })),
        ...volumes.filter(({ claim }) => claim === (wanted ?? claim)).map((entry) => ({ kind: "volume", ...entry })),
      ];
      if (wanted && entries.length === 0)
        throw new InputError(`namespace ${client.namespace} has no claim "${wanted}"`);
      const notes = unreadable.map((resource) => `Could not list ${resource}, so a claim may be wanted unseen.`);
      return { items: entries.sort((a, b) => b.bytes - a.bytes), totals, notes };
    },
  );
  return server;
}

function refuseWrite(): never {
  throw new Error("the MCP server tried to write to the cluster");
}

function notesOf({ notes, snapshot }: Answer): string[] {
  return [...notes, ...describeGaps(snapshot.gaps)];
}

function summarize(group: Group, { diagnosed }: Answer): object {
  const [first] = group;
  const { reason, outlook, needsPerson, message, hint, since, error } = first.diagnosis;
  const { history } =
    diagnosed.find(({ diagnosis }) => diagnosis.subject === first.subject)?.diagnosis ?? first.diagnosis;
  return {
    ...{ count: group.length, reason, outlook, needsPerson, message, hint, since, history },
    error: error && { text: error.text, kind: error.kind, where: error.where },
    subjects: group.slice(0, SUBJECTS_NAMED).map(({ subject: { kind, name, namespace } }) => ({
      namespace,
      subject: `${kind.toLowerCase()}/${name}`,
    })),
  };
}
