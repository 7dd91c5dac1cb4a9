import { type Command, Option } from "commander";
import { InputError } from "../../api/errors.ts";
import type { Again, Mode } from "../../client/types.ts";
import type { AttachFlags } from "../attach.ts";
import { countFlag, listFlag, type Pairs, pairsFlag } from "../options.ts";

export interface RunFlags extends AttachFlags {
  image?: string;
  filename?: string;
  from?: string;
  container?: string;
  patch?: string;
  stdin?: boolean;
  tty?: boolean;
  file?: string[];
  env?: Pairs;
  secretEnv?: string[];
  envFrom?: string[];
  cpu?: string;
  memory?: string;
  gpu?: string;
  serviceAccount?: string;
  nodeSelector?: Pairs;
  toleration?: string[];
  label?: Pairs;
  workload?: string;
  timeout?: string;
  pendingTimeout?: string;
  retries?: number;
  disruptionRetries?: number;
  lock?: string;
  lockLimit?: number;
  again?: Again;
  keep?: string;
  mode?: Mode;
  resultFile?: string;
  dryRun?: boolean;
}

export function withRunFlags(command: Command, env: NodeJS.ProcessEnv): Command {
  return command
    .optionsGroup("What to run:")
    .option("--image <image>", "the image to run")
    .addOption(
      new Option("-f, --filename <file>", "a WardenTask's, Job's or pod's manifest, or - for standard input").conflicts(
        "from",
      ),
    )
    .option("--from <kind/name>", "borrow the pod template of a Deployment, StatefulSet, DaemonSet, CronJob or Job")
    .option("-c, --container <name>", "the main container, of those in --from or -f")
    .option("--patch <patch>", "change the pod by a strategic merge patch, in JSON or YAML, or @FILE")
    .optionsGroup("What to give it:")
    .addOption(new Option("-i, --stdin", "forward standard input to the command").conflicts("detach"))
    .option("-t, --tty", "with -i: open a console, which runs the command or a shell and ends when you leave")
    .option("--file <local:path>", "put a small file in the pod, through a Secret (repeatable)", listFlag)
    .option("-e, --env <name=value>", "set a variable, or pass one of yours by name alone (repeatable)", pairsFlag(env))
    .option("--secret-env <var=name:key>", "set a variable from a Secret's key (repeatable)", listFlag)
    .option("--env-from <kind/name>", "set variables from all of secret/NAME or configmap/NAME (repeatable)", listFlag)
    .addOption(new Option("--env-file [file]").hideHelp().argParser(refuseEnvFile).preset(""))
    .option("--service-account <name>", "the ServiceAccount to run as")
    .optionsGroup("Where to run it:")
    .option("--cpu <quantity>", "the CPU request, such as 500m")
    .option("--memory <quantity>", "the memory request and limit, such as 2Gi")
    .option("--gpu <count>", "how many of nvidia.com/gpu, or another resource as in amd.com/gpu=1")
    .option("--node-selector <key=value>", "run only on a node with this label (repeatable)", pairsFlag())
    .option("--toleration <taint>", "tolerate KEY[=VALUE][:EFFECT] (repeatable)", listFlag)
    .optionsGroup("When and how often:")
    .option("--timeout <duration>", "limit each attempt's running time (default: no limit)")
    .option("--pending-timeout <duration>", "limit the wait to start")
    .option("--retries <count>", "run it again this often if it fails", countFlag)
    .option("--disruption-retries <count>", "run it again this often if it is evicted or its node is lost", countFlag)
    .option("--lock <name>", "take turns with the other tasks that name this lock, oldest first")
    .option("--lock-limit <count>", "how many of them may run at a time (default: 1)", countFlag)
    .addOption(
      new Option("--again <when>", "run NAME anew if it ended like this, instead of replaying its result").choices([
        "never-started",
        "failed",
      ]),
    )
    .optionsGroup("Options:")
    .option("--label <key=value>", "label the task and its pods (repeatable)", pairsFlag())
    .option("--workload <name>", "share a history with the other tasks of this workload")
    .option("--keep <duration>", "how long the finished task and its pods stay, or forever")
    .addOption(
      new Option("--mode <mode>", "a WardenTask or a plain pod (default: a task where possible)").choices([
        "task",
        "pod",
      ]),
    )
    .addOption(new Option("-d, --detach", "print the task's name, and do not wait").conflicts("cancelOnInterrupt"))
    .addOption(new Option("--result-file <file>", "also write the result there, as JSON").conflicts("detach"))
    .option("--dry-run", "print the WardenTask, and submit nothing");
}

/** Docker has this flag, so people try it. A file of variables is nearly always a file of secrets. */
function refuseEnvFile(): never {
  throw new InputError(
    "there is no --env-file; store the file with `kubectl create secret generic NAME --from-env-file FILE`, and give --env-from secret/NAME",
  );
}
