/** What the sandbox's, the tour's and the release's command lines share. Like taskwarden, they exit 2 for bad input. */
import { Command } from "commander";
import { InputError } from "../src/api/errors.ts";

export function commandLine(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));
}

export function exitCodeFor(error: unknown): number {
  return error instanceof InputError ? 2 : 1;
}
