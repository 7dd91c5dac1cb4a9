/** The error of one failed container: from its post-mortem, which knows the team's rules, or else from its log. */

import { StringDecoder } from "node:string_decoder";
import type { Diagnosis } from "../api/diagnosis.ts";
import { messageOf, TaskwardenError } from "../api/errors.ts";
import { nameOf } from "../api/kubernetes.ts";
import type { LogError } from "../api/log-error.ts";
import { postMortemNameFor } from "../api/postmortem-name.ts";
import { MINUTE, SECOND } from "../api/time.ts";
import { ErrorFinder } from "../errors/error-finder.ts";
import type { FindErrorOptions } from "../errors/find-error.ts";
import type { KubeClient } from "../kube/client.ts";
import { hasCode } from "../kube/errors.ts";
import { openLog } from "../kube/logs.ts";
import { TAIL_LINES } from "../postmortems/capture/log-tail.ts";
import { readPostMortem } from "../postmortems/lookup.ts";
import { explains } from "../runs/log-error.ts";
import { storedError } from "../runs/stored.ts";
import { errorInTerminationMessage, searchFor } from "./error-search.ts";
import type { FailedContainer } from "./failed-container.ts";
import type { Snapshot } from "./snapshot.ts";

export interface ErrorReading {
  error?: LogError | undefined;
  /** Why the log could not be read. */
  trouble?: string | undefined;
}

type Failure = FailedContainer & { diagnosis: Diagnosis };

/** How long a node may say nothing, and how long one log may take in all. */
const SILENCE = 10 * SECOND;
const LONGEST_READ = MINUTE;

export async function readError(
  client: KubeClient,
  failure: Failure,
  snapshot: Snapshot,
  { isThorough, mayHaveRecord }: { isThorough: boolean; mayHaveRecord: boolean },
): Promise<ErrorReading> {
  const { pod, diagnosis } = failure;
  const recorded = mayHaveRecord ? await recordedError(client, failure) : undefined;
  if (recorded && pod.spec?.restartPolicy === "Never") return { error: recorded };

  const search = searchFor(pod, diagnosis, snapshot);
  const read = (tailLines?: number): Promise<LogError | undefined> => searchLog(client, failure, search, tailLines);
  let [found, trouble]: [LogError | undefined, string | undefined] = [undefined, undefined];
  try {
    found = await read(isThorough ? undefined : TAIL_LINES).catch((error: unknown) => {
      if (!(isThorough && error instanceof DOMException)) throw error;
      trouble = "it took too long, so only its end was searched";
      return read(TAIL_LINES);
    });
  } catch (error) {
    if (!(error instanceof TaskwardenError || error instanceof DOMException)) throw error;
    trouble = hasCode(error, 403) ? "you have no right to get pods/log" : messageOf(error);
    found = recorded ?? errorInTerminationMessage(diagnosis, search);
  }
  // A container that restarts is failing as it did at first if the recorded line is still there.
  if (recorded && found?.excerpt.includes(recorded.text)) return { error: recorded };
  return { error: found && explains(found, diagnosis, search.rules) ? found : undefined, trouble };
}

async function recordedError(
  client: KubeClient,
  { pod, container, diagnosis }: Failure,
): Promise<LogError | undefined> {
  const name = { namespace: pod.metadata?.namespace, name: postMortemNameFor(pod) };
  // Without the CRD, or without the right to read records, the log is still there to be read.
  const recorded = (await readPostMortem(client, name).catch(() => undefined))?.spec.diagnosis;
  const isSame = recorded?.container === container && recorded.exitCode === diagnosis.exitCode;
  return isSame ? storedError(recorded.error) : undefined;
}

async function searchLog(
  client: KubeClient,
  { pod, container, previous }: Failure,
  search: FindErrorOptions,
  tailLines = Infinity,
): Promise<LogError | undefined> {
  const [finder, decoder] = [new ErrorFinder(search), new StringDecoder()];
  const options = {
    container,
    previous,
    retries: 0,
    timeout: SILENCE,
    idleTimeout: SILENCE,
    signal: AbortSignal.timeout(LONGEST_READ),
  };
  let lines = 0;
  for await (const chunk of openLog(client, nameOf(pod), { ...options, ...(tailLines < Infinity && { tailLines }) })) {
    const text = decoder.write(chunk);
    lines += text.split("\n").length - 1;
    finder.write(text);
  }
  const error = finder.end();
  // In a log whose beginning was not read, the line's number would mislead.
  return error && lines >= tailLines ? { ...error, line: undefined } : error;
}
