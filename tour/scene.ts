import type { CommandResult } from "../sandbox/drive/command.ts";
import type { Registry } from "../sandbox/registry.ts";
import type { KubeClient } from "../src/kube/client.ts";

/** One story of the tour. All scenes play at once, and are printed one after another. */
export interface Scene {
  /** A DNS label: it names the scene's namespace, and picks the scene in `npm start -- NAME`. */
  name: string;
  title: string;
  /** Leaves the scene out on a throwaway cluster. */
  needsSandbox?: boolean;
  play(stage: Stage): Promise<void>;
}

/** The scene fails unless the command does as expected. */
export interface Cue {
  /** The exit code, or those that are all right. Default: 0. */
  code?: number | number[];
  /** Text that its output must hold, such as a reason code. */
  shows?: string | string[];
  /** Standard input, shown as a here-document. */
  input?: string;
  /** For set-up that is no part of the story. */
  hidden?: boolean;
}

/** What a scene acts with. Its commands get `-n NAMESPACE`, and are shown with their real output. */
export interface Stage {
  namespace: string;
  busyboxImage: string;
  /** Absent on a throwaway cluster. */
  registry?: Registry;
  client: KubeClient;
  say(text: string): void;
  taskwarden(args: string[], cue?: Cue): Promise<CommandResult>;
  kubectl(args: string[], cue?: Cue): Promise<CommandResult>;
  /** Waits, unseen, until `check` returns true. A throw counts as "not yet". */
  until(what: string, check: () => boolean | Promise<boolean>): Promise<void>;
}
