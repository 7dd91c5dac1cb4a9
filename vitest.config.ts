import { devNull } from "node:os";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";
import { isTargetGiven } from "./sandbox/drive/target.ts";
import { checkRequirements } from "./sandbox/requirements.ts";
import { messageOf } from "./src/api/errors.ts";
import { MINUTE } from "./src/api/time.ts";

const everyProject = {
  setupFiles: ["test/support/setup.ts"],
  // A test reaches a cluster only by naming one: never the user's context, nor the cluster that a CI job runs in.
  env: { KUBECONFIG: devNull, KUBERNETES_SERVICE_HOST: "" },
};

const noSandboxBecause = isTargetGiven() ? undefined : await checkRequirements().then(() => undefined, messageOf);

function onCluster(
  name: string,
  groupOrder: number,
  options: TestProjectInlineConfiguration["test"] = {},
): TestProjectInlineConfiguration {
  const identity = { name, sequence: { groupOrder } };
  if (noSandboxBecause !== undefined) {
    return {
      test: { ...identity, include: ["test/support/no-cluster.ts"], env: { NO_SANDBOX_BECAUSE: noSandboxBecause } },
    };
  }
  return {
    test: {
      ...everyProject,
      ...identity,
      include: [`test/${name}/**/*.test.ts`],
      globalSetup: ["test/support/global-setup.ts"],
      // These tests mostly wait, so more of them run at once than there are cores.
      maxWorkers: 3,
      maxConcurrency: 8,
      testTimeout: 20 * MINUTE,
      // A hook may be queueing for a cluster of its own.
      hookTimeout: 20 * MINUTE,
      ...options,
    },
  };
}

const withoutCluster = { ...everyProject, maxWorkers: "100%", testTimeout: 2 * MINUTE, hookTimeout: 2 * MINUTE };

export default defineConfig({
  test: {
    teardownTimeout: 2 * MINUTE,
    projects: [
      {
        test: {
          ...withoutCluster,
          name: "unit",
          include: ["{src,sandbox,scripts,tour,bench,test/unit}/**/*.test.ts"],
          // Loading the source afresh for each file would take longer than most files' tests do. So files share a
          // process: each must undo what it stubs, and none can use vi.mock.
          isolate: false,
        },
      },
      {
        test: {
          ...withoutCluster,
          name: "simulations",
          include: ["test/unit/{claims,*-simulation}/*.test.ts"],
          env: { ...everyProject.env, WHOLE_SIMULATIONS: "true" },
        },
      },
      // Its files share a process as the unit tests do, and under the same rules.
      onCluster("cluster", 1, { testTimeout: 4 * MINUTE, isolate: false }),
      onCluster("long", 2),
      // One file's browsers are enough to keep two cores busy.
      onCluster("dashboard", 3, { maxWorkers: 1 }),
      onCluster("alone", 4),
      onCluster("spark", 5),
      onCluster("release", 6, { testTimeout: 30 * MINUTE }),
    ],
  },
});
