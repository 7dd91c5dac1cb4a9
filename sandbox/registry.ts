import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Layout } from "./layout.ts";

export const REGISTRY_PORT = 5000;

/**
 * - a status: refuses every request
 * - `serve`: serves busybox under any tag
 * - `wrong-platform`: serves an index with no build for this machine
 * - `hang`: holds requests until the answer is changed; the kubelet cannot remove a pod meanwhile
 */
export type RegistryAnswer = number | "serve" | "wrong-platform" | "hang";

export interface RegistryRequest {
  repository: string;
  path: string;
}

/** The script of the mock image registry that the sandbox's node sees at localhost:5000. */
export interface Registry {
  /** Sets how a repository is answered from now on, and returns an image name in it. The default is 404. */
  answer(repository: string, answer: RegistryAnswer): string;
  image(repository: string, tag?: string): string;
  requests(repository: string): RegistryRequest[];
}

type RegistryFiles = Pick<Layout, "registryAnswers" | "registryLog">;

/** The script is kept in files, so that any process which knows the sandbox's folder can change it. */
export function registryOf(files: RegistryFiles): Registry {
  const image = (repository: string, tag = "1"): string => `localhost:${REGISTRY_PORT}/${repository}:${tag}`;
  return {
    image,
    answer(repository, answer) {
      const file = answerFile(files, repository);
      writeFileSync(`${file}.${process.pid}`, JSON.stringify(answer));
      renameSync(`${file}.${process.pid}`, file);
      return image(repository);
    },
    requests: (repository) =>
      readFileSync(files.registryLog, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line): RegistryRequest => JSON.parse(line))
        .filter((request) => request.repository === repository),
  };
}

export function readAnswer(files: RegistryFiles, repository: string): RegistryAnswer {
  const file = answerFile(files, repository);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : 404;
}

function answerFile(files: RegistryFiles, repository: string): string {
  return join(files.registryAnswers, `${encodeURIComponent(repository)}.json`);
}
