import { spawnCommand, spawnTaskwarden } from "../sandbox/drive/command.ts";
import type { Target } from "../sandbox/drive/target.ts";
import { waitUntil } from "../sandbox/processes.ts";
import { attachSandbox } from "../sandbox/sandbox.ts";
import { messageOf } from "../src/api/errors.ts";
import { connect } from "../src/kube/connect.ts";
import { perform, STEP_TIMEOUT } from "./perform.ts";
import type { Scene, Stage } from "./scene.ts";
import { paint, Transcript } from "./transcript.ts";

export interface Act {
  scene: Scene;
  namespace: string;
}

/** Plays every scene at once and prints them in order. Returns how many did not go as scripted. */
export async function playAll(target: Target, acts: Act[], print: (line: string) => void): Promise<number> {
  const performances = acts.map(({ scene, namespace }, index) => {
    const transcript = new Transcript();
    transcript.add(paint("bold", `\n[${index + 1}/${acts.length}] ${scene.title}`));
    const failure = createStage(target, namespace, (line) => transcript.add(line))
      .then((stage) => scene.play(stage))
      .then(() => undefined, messageOf);
    return { transcript, failure };
  });
  let failures = 0;
  for (const { transcript, failure } of performances) {
    transcript.show(print);
    const message = await failure;
    if (message === undefined) continue;
    print(paint("red", `This scene failed: ${message}`));
    failures += 1;
  }
  return failures;
}

async function createStage(target: Target, namespace: string, print: (line: string) => void): Promise<Stage> {
  const { kubeconfig, busyboxImage, sandboxFolder, tools } = target;
  const env = { KUBECONFIG: kubeconfig };
  return {
    namespace,
    busyboxImage,
    registry: sandboxFolder === undefined ? undefined : attachSandbox(sandboxFolder).registry,
    client: await connect({ kubeconfig }),
    say: (text) => print(paint("dim", `# ${text}`)),
    taskwarden(args, cue = {}) {
      const all = inNamespace(args, namespace);
      return perform(["taskwarden", ...all], spawnTaskwarden(all, { env, stdin: cue.input }), cue, print);
    },
    kubectl(args, cue = {}) {
      const all = inNamespace(args, namespace);
      return perform(["kubectl", ...all], spawnCommand(tools.kubectl, all, { env, stdin: cue.input }), cue, print);
    },
    until: (what, check) => waitUntil(what, STEP_TIMEOUT, check),
  };
}

function inNamespace(args: string[], namespace: string): string[] {
  return args.toSpliced(args.includes("--") ? args.indexOf("--") : args.length, 0, "-n", namespace);
}
