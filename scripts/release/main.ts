/** The steps of a release. The workflow runs these same commands, and each prints what it made. */
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import { commandLine, exitCodeFor } from "../../sandbox/command-line.ts";
import { messageOf } from "../../src/api/errors.ts";
import { type ChartOptions, pushChart } from "./chart.ts";
import { describeDownloads } from "./downloads.ts";
import { buildExecutable } from "./executable.ts";
import { type ImageOptions, pushImage } from "./image.ts";
import { checkTag } from "./tag.ts";

const OUT = new Option("--out <folder>", "the folder of the release's files").default("release");
const PLAIN_HTTP = new Option("--plain-http", "allow a registry without TLS");

/** With no host, buildah would push to Docker Hub. */
function repository(text: string): string {
  if (/^(localhost|[a-z\d-]+(\.[a-z\d-]+)+)(:\d+)?(\/[a-z\d][a-z\d._-]*)+$/.test(text)) return text;
  throw new InvalidArgumentError("Write a host and a path in lower case, with no tag: example.com/team/name.");
}

const program = commandLine("npm run release --", "The steps of a release.").hook("preAction", (_, step) => {
  if (step.opts().out !== undefined) mkdirSync(step.opts().out, { recursive: true });
});

program
  .command("check")
  .description("Refuse a tag that is not the version of the package and the chart")
  .argument("<tag>", "such as v1.2.3")
  .action(checkTag);

program
  .command("executable")
  .description("Build the single-file executable for this machine's platform")
  .option("--node <file>", "the Node.js to put inside it", process.execPath)
  .addOption(OUT)
  .action(async ({ node, out }: { node: string; out: string }) =>
    console.log(await buildExecutable(resolve(node), out)),
  );

program
  .command("image")
  .description("Build the image for amd64 and arm64 with buildah, and push it")
  .argument("<repository>", "such as example.com/team/taskwarden", repository)
  .option("--base <image>", "an image with Node.js and npm, in place of the Dockerfile's")
  .addOption(PLAIN_HTTP)
  .action(async (name: string, options: ImageOptions) => console.log(await pushImage(name, options)));

program
  .command("chart")
  .description("Pack the chart so that it names the image, and push it as an OCI artefact")
  .argument("<registry>", "such as example.com/team/charts", repository)
  .requiredOption("--image <repository>", "where the image was pushed", repository)
  .addOption(PLAIN_HTTP)
  .addOption(OUT)
  .action(async (registry: string, options: ChartOptions) => console.log(await pushChart(registry, options)));

program
  .command("downloads")
  .description("Write the krew manifest, and the checksums of all the files")
  .argument("<url>", "the address under which the files will be served")
  .addOption(OUT)
  .action((url: string, { out }: { out: string }) => console.log(describeDownloads(url, out).join("\n")));

await program.parseAsync().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = exitCodeFor(error);
});
