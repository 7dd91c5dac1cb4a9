/** What CI systems say when a step has failed. */
import { anyOf } from "../any-of.ts";
import { REACH, type Sign, seek } from "../sign.ts";

export const ci: Sign[] = [
  {
    pattern: anyOf(
      /^No output has been received in the last|^The job exceeded the maximum |^Too long with no output/,
      /^Build timed out|^.* has exceeded the maximum execution time|^The action .{1,200} has timed out after/,
      /^(?:ERROR: )?Job failed(?:: execution took longer| \(system failure\))/,
    ),
    cues: ["no output", "exceeded", "timed out"],
    role: "crash",
  },
  {
    pattern: /^(?:The command .{1,4000}|.*") (?:failed and )?exited with [1-9]\d*(?:\.| during .{0,40})$/,
    cues: ["exited with"],
    role: "end",
  },
  {
    pattern: /^The command .{1,4000} exited with 0\.$|^travis_time:start/,
    cues: ["travis_time:start"],
    role: "step",
  },
  // GitHub prints a step's script and settings before it runs them.
  {
    pattern: /^##\[group\]Run /,
    cues: ["##[group]Run"],
    role: "step",
    read: (around) => {
      const end = seek(around, /^##\[(?:(endgroup)|group)\]/, REACH);
      return { offset: end?.match[1] ? end.offset : 0 };
    },
  },
  {
    pattern: anyOf(
      /^(?:Error: )?Process completed with exit code [1-9]|^(?:ERROR: )?Job failed\b/,
      /^Build step .{1,200} marked build as failure|^Exited with code (?:exit status )?[1-9]/,
      /^Done\. Your build exited with [1-9]|^Finished: FAILURE|^ERROR: script returned exit code/,
      /^Uploading artifacts for failed job|^Command did not exit successfully |^Marking task as (?:FAILED|UP_FOR_RETRY)/,
    ),
    cues: ["exited with", "UP_FOR_RETRY"],
    role: "end",
  },
  {
    pattern: /^Finished: SUCCESS|^Job succeeded|^Done\. Your build exited with 0|^Marking task as SUCCESS/,
    cues: ["Finished: SUCCESS", "Job succeeded", "task as SUCCESS"],
    role: "step",
  },
  {
    pattern: /^Post job cleanup\.$|^Running after_script|^\[Pipeline\] \{ \(Declarative: Post/,
    cues: ["Post job", "after_script", "Post Actions"],
    role: "cleanup",
  },
];
