import { REASONS, type Reason } from "../src/diagnosis/reasons.ts";
import { code, GENERATED, table } from "./markdown.ts";

/** Reasons that no test produces on a real cluster, and why. */
export const RECONSTRUCTED_ONLY: Partial<Record<Reason, string>> = {
  AwaitingScaleUp: "the test cluster has no autoscaler",
};

function tableOf(area: string): string {
  const rows = Object.entries(REASONS)
    .filter(([, entry]) => entry.area === area)
    .map(([name, { outlooks, meaning, remedy }]) => [code(name), outlooks.join(", "), meaning, remedy]);
  return `## ${area}\n\n${table(["Reason", "Outlooks", "Meaning", "Remedy"], rows)}`;
}

/** The text of docs/reasons.md. */
export function reasonsPage(): string {
  const areas = [...new Set(Object.values(REASONS).map(({ area }) => area))];
  const untested = Object.entries(RECONSTRUCTED_ONLY).map(([name, why]) => `- \`${name}\`: ${why}.`);
  return `# Reasons

${GENERATED}

Every diagnosis has a reason and an outlook. Later releases may add reasons, so treat the list as open.
[How diagnosis works](diagnosis.md) covers the other fields and the evidence behind them.

| Outlook | Meaning |
|---|---|
| healthy | Starting normally, running or succeeded. |
| waiting | Not progressing, but this pod can still go on. \`needsPerson\` says whether someone must first mend the cause. |
| fatal | It will not clear. An identical pod would fail the same way, unless what failed was the program itself. |
| retryable | Lost through no fault of its own; an identical pod may succeed. |

Some reasons can have several outlooks. The usual one is listed first, and the meaning says when another applies. A pod that was
failed or deleted while it waited is no longer waiting, so its outlook says how a new pod would fare. That is retryable after a
fault that may pass, and fatal when something is missing.

${areas.map(tableOf).join("\n\n")}

## What has been run

Tests produce each reason on a real cluster with containerd, except these. They are tested only with objects that were
reconstructed from public reports and from other projects' source:

${untested.join("\n")}

Some causes within a tested reason are reconstructed too: the wordings of CRI-O, crun, gVisor, Docker and the hosted
registries; an autoscaler's refusal; \`pull QPS exceeded\`; CSI, CNI and device drivers' errors; the words of Kueue,
Volcano, YuniKorn, Fargate, policy engines and Windows; image volumes, pod-level limits and restart rules; eviction under
node pressure; and a node's shutdown or restart. \`Preempted\` and \`NodeLost\` are produced by the real scheduler and node controller,
on a Node that has no kubelet.
`;
}
