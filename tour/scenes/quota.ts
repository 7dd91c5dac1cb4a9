import { TASKS } from "../../src/api/resources.ts";
import { limitPods } from "../pod-quota.ts";
import type { Scene } from "../scene.ts";

export const quota: Scene = {
  name: "quota",
  title: "A task queues behind a quota, and resumes",
  async play(stage) {
    const { say, taskwarden, until, client, namespace, busyboxImage } = stage;
    const submit = async (name: string, command: string[], reason: string): Promise<void> => {
      await taskwarden(["run", name, "--detach", "--image", busyboxImage, "--", ...command]);
      await until(reason, async () => (await client.get(TASKS, { namespace, name }))?.status?.reason === reason);
    };

    say("This namespace has room for one pod, and two tasks want it.");
    await limitPods(stage, "one-pod", 1);
    await submit("first", ["sh", "-c", "trap exit TERM; sleep 1h & wait"], "Running");
    await submit("second", ["echo", "My turn"], "ExceededResourceQuota");
    await taskwarden(["list"], { shows: "ExceededResourceQuota" });

    say("The second is woken as soon as there is room.");
    await taskwarden(["cancel", "first"]);
    await taskwarden(["wait", "second"]);
    await taskwarden(["logs", "second"], { shows: "My turn" });
  },
};
