import { expect, it } from "vitest";
import { buildTask } from "../../client/build-task.ts";
import { copyOf } from "../../debug/copy.ts";
import { briefing } from "./briefing.ts";

it("shows the command as it ran, so that it can be pasted", () => {
  const { spec } = buildTask({ image: "busybox", command: ["sh", "-c", "echo $(date) $$"] }, "demo").spec.template;
  const original = { pod: { metadata: { name: "load" }, spec }, container: "main" };
  const options = { shell: "sh", ttl: 60_000, env: {}, labels: {}, init: "auto", with: [] };
  expect(briefing(original, copyOf(original, options), options)).toContain("  sh -c 'echo $(date) $$'\n");
});
