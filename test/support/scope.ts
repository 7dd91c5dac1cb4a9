import { AsyncLocalStorage } from "node:async_hooks";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "vitest";

/** What one test has started, or what a file has started outside its tests. */
export interface Scope {
  test?: TestContext;
  namespaces: string[];
  cleanUps: (() => unknown)[];
  reports: ((failed: Scope) => string | Promise<string>)[];
}

export const fileScope: Scope = { namespaces: [], cleanUps: [], reports: [] };

/** Vitest's own `onTestFinished` cannot tell concurrent tests apart. */
const testScope = new AsyncLocalStorage<Scope>();

export function currentScope(): Scope {
  return testScope.getStore() ?? fileScope;
}

/** Runs `action` when the current test ends, or the file if called outside a test. The last one added runs first. */
export function cleanUp(action: () => unknown): void {
  currentScope().cleanUps.push(action);
}

export async function runInScope(test: TestContext, runTest: () => Promise<void>): Promise<void> {
  const scope: Scope = { test, namespaces: [], cleanUps: [], reports: [] };
  try {
    await testScope.run(scope, runTest);
    if (test.task.result?.state !== "fail") return;
    for (const report of [...fileScope.reports, ...scope.reports]) {
      console.error(`[${test.task.name}]`, await Promise.resolve(report(scope)).catch(String));
    }
  } finally {
    await closeScope(scope);
  }
}

export async function closeScope(scope: Scope): Promise<void> {
  // The next file may run in this process, and its failures have nothing to do with these reports.
  scope.reports.length = 0;
  scope.namespaces.length = 0;
  const errors: unknown[] = [];
  for (const action of scope.cleanUps.splice(0).reverse()) {
    try {
      await action();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

/** Skips the current test, loudly. */
export function skipBecause(reason: string): never {
  const { test } = currentScope();
  if (test === undefined) throw new Error(`This suite cannot run: ${reason}. Put it in describe.runIf(hasSandbox).`);
  console.warn(`SKIPPED "${test.task.name}": ${reason}.`);
  return test.skip(reason);
}

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "taskwarden-test-"));
  cleanUp(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The path of a file that is alone in a temporary folder. */
export function temporaryFile(content: string | Buffer): string {
  const file = join(temporaryFolder(), "file");
  writeFileSync(file, content);
  return file;
}

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}
