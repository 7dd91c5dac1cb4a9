/** PyTorch's launchers, and NCCL. When one rank fails, the others report only that they lost it. */
import { anyOf } from "../any-of.ts";
import type { Sign } from "../sign.ts";

export const pytorch: Sign[] = [
  {
    pattern: anyOf(
      /^(?:error_file|traceback|exitcode) *: |^Root Cause \(first|^<NO_OTHER_FAILURES>|^For debugging consider/,
      /^CUDA kernel errors might/,
    ),
    role: "noise",
  },
  { pattern: /^failed \(exitcode: |^\S{1,200}\.py FAILED$/, role: "wrapper" },
  { pattern: /^.*Watchdog caught collective operation timeout/, cues: ["Watchdog"], role: "crash", bonus: -6 },
  { pattern: /^.*NCCL WARN /, cues: ["NCCL WARN"], role: "error" },
  { pattern: /^ERROR: Unexpected bus error encountered in worker/, role: "verdict" },
  { pattern: /^\S{0,200}\.cu:\d+: .{0,400}Assertion .{1,300} failed/, role: "crash", kind: "Crash" },
];
