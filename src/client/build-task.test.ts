import { describe, expect, it } from "vitest";
import { InputError } from "../api/errors.ts";
import { buildTask, checkName, checkRequest } from "./build-task.ts";
import { TaskConflictError } from "./errors.ts";
import { rerunRequest } from "./rerun.ts";
import { checkSameSpec } from "./same-spec.ts";
import { checkSpec } from "./validate.ts";

const mainOf = (task) => task.spec.template.spec.containers[0];

describe("building a task", () => {
  it("hides $$ and $(NAME) from the kubelet's expansion", () => {
    const expand = (text) => text.replace(/\$\$|\$\(A\)/g, (found) => (found === "$$" ? "$" : "expanded"));
    const command = ["kill $$", "$(A)", "$$$(A)", "$A $ $$$$"];
    const main = mainOf(buildTask({ image: "i", command, env: { B: "pa$$" } }, "n"));
    expect(main.command.map(expand)).toEqual(command);
    expect(expand(main.env[0].value)).toBe("pa$$");
  });

  it.each(["Reg.example.com:5000/Team/My_App:v1@sha256:abc", "::", "x".repeat(99), `${"x".repeat(47)}.y`])(
    "makes up a valid and fresh name for %s",
    (image) => {
      const [first, second] = [1, 2].map(() => buildTask({ image }, "n").metadata.name);
      expect(() => checkName(first)).not.toThrow();
      expect(first).not.toBe(second);
    },
  );

  it("overrides the chosen container of a borrowed template, and no other", () => {
    const proxy = { name: "proxy", image: "p" };
    const env = [
      { name: "A", valueFrom: {} },
      { name: "B", value: "$(A)" },
    ];
    const web = { name: "web", image: "w", args: ["serve"], env, lifecycle: {}, resources: { limits: { cpu: "1" } } };
    const template = {
      metadata: { annotations: { "kubectl.kubernetes.io/default-container": "web" } },
      spec: { containers: [proxy, web] },
    };
    const { spec } = buildTask({ from: "deploy/web", command: ["migrate"], env: { A: "1" }, cpu: "2" }, "n", template);
    expect(spec.mainContainer).toBe("web");
    expect(spec.template.spec.containers).toEqual([
      proxy,
      {
        ...{ name: "web", image: "w", command: ["migrate"] },
        env: [{ name: "A", value: "1" }, env[1]],
        resources: { requests: { cpu: "2" }, limits: { cpu: "2" } },
      },
    ]);
  });

  it("keeps a task for 7 days unless told otherwise", () => {
    expect(buildTask({ image: "i" }, "n").spec.keep).toEqual({ task: "7d" });
    expect(buildTask({ image: "i", spec: { keep: { task: "forever" } } }, "n").spec.keep).toEqual({ task: "forever" });
  });

  it.each([
    [{}, /nothing to run/],
    [undefined, /the request is missing/],
    [{ image: "i", comand: [] }, /unknown field "comand"/],
    [{ image: "i", command: "ls" }, /command "ls" is invalid/],
    [{ from: "job/a", spec: { template: {} } }, /not both/],
  ])("refuses the request %j", (request, message) => {
    expect(() => checkRequest(request)).toThrow(InputError);
    expect(() => checkRequest(request)).toThrow(message);
  });
});

describe("the same spec", () => {
  const request = { name: "a", image: "i", command: ["x"], env: { A: "1", B: "2" } };
  const wanted = buildTask(request, "n");
  const stored = (change) => ({ spec: { ...checkSpec(wanted.spec), ...change } });

  it.each([
    ["defaults", {}],
    ["a cancel", { cancel: true }],
    ["kubectl's default for keep.task", { keep: {} }],
    ["defaults written out", { mainContainer: "main", failAfter: [] }],
    ["the order of variables", buildTask({ ...request, env: { B: "2", A: "1" } }, "n").spec],
  ])("survives %s", (_, change) => {
    expect(() => checkSameSpec(wanted, stored(change), false)).not.toThrow();
  });

  it.each([
    ["spec.timeout", { timeout: "1m" }],
    ["spec.retry.onFailure", { retry: { onFailure: 1 } }],
    ["spec.keep.task", { keep: {} }],
    ["spec.template.spec.containers[0].command[1]", buildTask({ ...request, command: ["x", ""] }, "n").spec],
  ])("names a difference in %s", (field, change) => {
    expect(() => checkSameSpec(wanted, stored(change), true)).toThrow(TaskConflictError);
    expect(() => checkSameSpec(wanted, stored(change), true)).toThrow(`(${field})`);
  });
});

it("reruns a task without its cancel, or the labels by which a GitOps tool would prune the copy", () => {
  const labels = { team: "a", "app.kubernetes.io/instance": "x", "kustomize.toolkit.fluxcd.io/name": "x" };
  const task = buildTask({ name: "a", image: "i", labels, spec: { cancel: true, keep: { task: "forever" } } }, "n");
  const copy = buildTask(rerunRequest({ ...task, status: { phase: "Cancelled" } }, undefined), "n");
  expect(copy.metadata).toMatchObject({ name: expect.stringMatching(/^a-\w+$/) });
  expect(copy.metadata.labels).toEqual({ team: "a" });
  expect(copy.spec).toEqual({ template: task.spec.template, keep: { task: "7d" } });
});
