import { writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { Argument, Command, InvalidArgumentError } from "commander";
import { throughputChart } from "./chart.ts";
import { Figures, type Settings } from "./figures.ts";
import { explainCommand, runCommand } from "./measures/commands.ts";
import { dashboard } from "./measures/dashboard.ts";
import { noisyPod, unschedulable } from "./measures/events.ts";
import { explainCluster } from "./measures/explain-cluster.ts";
import { findErrorInHugeLogs, findErrorSpeed } from "./measures/find-error.ts";
import { memory, replayedMemory } from "./measures/memory.ts";
import { manyPolicies, startUpUnderPolicies } from "./measures/policies.ts";
import { quotaQueue, quotaResume } from "./measures/quota.ts";
import { relist } from "./measures/relist.ts";
import { soak } from "./measures/soak.ts";
import { finishedTasks, turnover } from "./measures/tasks.ts";
import { throttledJobs, throughput } from "./measures/throughput.ts";
import { verdict } from "./measures/verdict.ts";

const MEASURES: Record<string, (figures: Figures, settings: Settings) => Promise<void>> = {
  "throughput-400": throughput(400, 4),
  "throughput-4000": throughput(4000, 1),
  "throttled-jobs": throttledJobs,
  verdict,
  "quota-resume": quotaResume,
  "quota-queue": quotaQueue,
  memory,
  "replayed-memory": replayedMemory,
  "many-policies": manyPolicies,
  "policies-start-up": startUpUnderPolicies,
  relist: relist(1000),
  "relist-after-losses": relist(20),
  "finished-tasks": finishedTasks,
  turnover,
  "noisy-pod": noisyPod,
  unschedulable,
  dashboard,
  run: runCommand,
  explain: explainCommand,
  "explain-cluster": explainCluster,
  "find-error": findErrorSpeed,
  "find-error-1gb": findErrorInHugeLogs,
  soak,
};

function positive(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError("Write a number above 0.");
  return value;
}

await new Command("npm run bench --")
  .description("Measures taskwarden beside Kubernetes' Job controller, on fresh sandboxes.")
  .addArgument(new Argument("[measure...]", "default: all").choices(Object.keys(MEASURES)))
  .option("--rounds <count>", "how often to repeat", (text) => Math.ceil(positive(text)), 3)
  .option("--scale <factor>", "shrinks every size and duration, for a quick look", positive, 1)
  .option("--sandbox <folder>", "use this running sandbox, for a quick look")
  .option("--json <file>", "also write every sample here")
  .option("--chart <file>", "also draw the throughput here, as SVG")
  .action(async (names: string[], { json, chart, ...settings }: Settings & { json?: string; chart?: string }) => {
    const figures = new Figures();
    for (const [name, measure] of Object.entries(MEASURES)) {
      if (names.length > 0 && !names.includes(name)) continue;
      console.error(name);
      await measure(figures, settings);
      if (json) writeFileSync(json, JSON.stringify(figures.all));
    }
    if (chart) writeFileSync(chart, throughputChart(figures.all));
    const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
    console.log(
      `${cpus().length} × ${cpus()[0]?.model}, ${memory}, Node.js ${process.version}\n\n${figures.toMarkdown()}`,
    );
  })
  .parseAsync();
