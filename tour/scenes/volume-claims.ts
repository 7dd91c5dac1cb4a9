import { CLAIMS, PODS, VOLUMES } from "../../src/api/resources.ts";
import { UNDO } from "../../src/claims/undo-record.ts";
import { limitPods } from "../pod-quota.ts";
import type { Scene } from "../scene.ts";

const POLICY = `apiVersion: taskwarden.dev/v1alpha1
kind: WardenPolicy
metadata: { name: reclaim }
spec:
  mode: Enforce
  claims: { after: 1s, undoWindow: 24h }
`;

const SCRIPT = "[ -f /data/rows ] || head -c 16 /dev/urandom | base64 > /data/rows; cat /data/rows; sleep 1h";

const statefulSet = (image: string): string => `apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: 2
  serviceName: db
  podManagementPolicy: Parallel
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: db
          image: ${image}
          command: [sh, -c, "${SCRIPT}"]
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
`;

export const volumeClaims: Scene = {
  name: "volume-claims",
  title: "A claim outlasts its pod's absence, and a reclaim is undone",
  // A throwaway cluster may have no storage to give.
  needsSandbox: true,
  async play(stage) {
    const { say, taskwarden, kubectl, until, client, namespace, busyboxImage } = stage;
    const untilLogged = (): Promise<void> =>
      until("db-1 to print its data", async () => (await kubectl(["logs", "db-1"], { hidden: true })).stdout !== "");

    await kubectl(["apply", "-f", "-"], { input: statefulSet(busyboxImage), hidden: true });
    say("Each pod of the StatefulSet db keeps a random token on its volume. This policy reclaims after one second.");
    await kubectl(["apply", "-f", "-"], { input: POLICY });
    await untilLogged();
    const token = (await kubectl(["logs", "db-1"])).stdout.trim();
    const name = (await client.get(CLAIMS, { namespace, name: "data-db-1" })).spec?.volumeName ?? "";

    say("Both pods are lost and cannot come back for now, as when a spot node goes. Meanwhile the set is scaled down.");
    await limitPods(stage, "no-room", 0, { hidden: true });
    await kubectl(["delete", "pod", "db-0", "db-1"]);
    await kubectl(["scale", "statefulset", "db", "--replicas=1"]);
    await until("the claim to be reclaimed", async () => {
      const volume = await client.get(VOLUMES, { name });
      return volume.status?.phase === "Released" && UNDO.read(volume).value?.deletedAt !== undefined;
    });
    say("No pod uses either claim, but only the unwanted one has gone, and its volume is kept.");
    await taskwarden(["claims"], { shows: ["StatefulSet db wants it for pod db-0", "Restorable"] });

    say("The scale-down was a mistake. Undo it, and the new db-1 finds the same token.");
    await kubectl(["delete", "quota", "no-room"], { hidden: true });
    await taskwarden(["claims", "restore", "data-db-1"]);
    await kubectl(["scale", "statefulset", "db", "--replicas=2"]);
    await until(
      "db-1 to run",
      async () => (await client.get(PODS, { namespace, name: "db-1" })).status?.phase === "Running",
    );
    await untilLogged();
    await kubectl(["logs", "db-1"], { shows: token });
  },
};
