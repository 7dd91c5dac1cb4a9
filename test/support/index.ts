/**
 * Helpers for the tests that need a cluster. The files of one folder share a cluster that has the CRDs installed.
 *
 *     it.concurrent("runs a task", async ({ expect }) => {
 *       const namespace = await freshNamespace();
 *       await startController({ namespaces: [namespace] });
 *       const { stdout } = await taskwarden(["run", "-n", namespace, "--image", busyboxImage, "--", "echo", "hi"]);
 *       expect(stdout).toBe("hi\n");
 *     });
 *
 * Whatever a helper starts or creates is removed when its test ends, concurrent or not; or when the file ends, if it
 * was called in `beforeAll`. A failed test prints its namespaces' pods and Events, and its controllers' logs.
 *
 * Objects
 *   freshNamespace({ labels })        A new namespace that is ready for pods.
 *   apply(objects, { namespace })     Server-side apply of an object, a list or YAML text. Returns what was stored.
 *   client                            A KubeClient with every right. Far cheaper than kubectl.
 *   rest.send(method, path, body)     A bare request, for what the client has no method for.
 *   kubectl(args, { input }), helm    Return stdout, and throw on failure.
 *   busyboxImage                      The image for pods. They have no DNS, and no route out.
 *
 * The product
 *   taskwarden(args, { stdin, env })  Runs the built executable: { stdout, stderr, code }.
 *   spawnTaskwarden(args, options)    The same, while it runs: { stdout, stderr, kill(signal), result, child }.
 *   startController({ namespaces, args, env, kubeconfig })
 *                                     Returns when it is ready: { url, logs, stop(), kill(signal) }. Always give
 *                                     `namespaces` on the shared cluster, or it acts on other tests' objects.
 *   serviceAccountKubeconfig({ namespace, rules, clusterRules, role })
 *                                     The path of a kubeconfig with only these rights.
 *
 * Waiting
 *   eventually(check, { timeout })    Repeats until it neither throws nor returns false, and returns its value.
 *   consistently(check, duration)     Fails if it throws or returns false within that time.
 *
 * Faults
 *   registry.answer(repository, 429)  Scripts the mock registry, and returns the image's name. Also "serve",
 *                                     "wrong-platform" and "hang". Name repositories after your namespace:
 *                                     the node keeps an image once it is pulled. (*)
 *   fakeNode({ reports })             A Node with no kubelet: { placement, report(pod, state), markLost(), ... }.
 *   faultProxy()                      A kubeconfig whose traffic can be cut, refused, lost or silenced.
 *   auditedWrites({ userAgent, namespace })
 *                                     The writes that the API server has answered. (*)
 *   importImage(tag, command, folder) An image of busybox plus the folder's files. (*)
 *   ownSandbox()                      A whole cluster without CRDs, with all these helpers as its members, plus
 *                                     installCrds() and restartApiServer(). One runs at a time on a machine. (*)
 *   buildRelease(RELEASE)             In ./upgrade/release.ts: the last release's executable, for the `executable`
 *                                     option of taskwarden() and startController(), and for installCrds().
 *
 * startAlertmanager(), in ./alertmanager.ts, runs the real one with the manual's routes.
 *
 * Odds and ends: cleanUp(action), temporaryFolder(), uniqueName(prefix), reserveExtraCluster().
 *
 * (*) Needs the sandbox. On a throwaway cluster it skips the test that calls it, and says so. A suite that calls one in
 * `beforeAll` belongs in `describe.runIf(hasSandbox)`.
 *
 * Unit tests have no cluster: they import ./command.ts, ./eventually.ts and ./scope.ts directly.
 */
import { inject } from "vitest";
import { clusterOf } from "./cluster.ts";

export type { Controller } from "../../sandbox/drive/controller.ts";
export type { Cluster } from "./cluster.ts";
export { consistently, eventually } from "./eventually.ts";
export { type OwnSandbox, ownSandbox, reserveExtraCluster } from "./own-sandbox.ts";
export { cleanUp, temporaryFolder, uniqueName } from "./scope.ts";

const target = inject("target");

export const hasSandbox = target.sandboxFolder !== undefined;

export const {
  apply,
  auditedWrites,
  busyboxImage,
  client,
  fakeNode,
  faultProxy,
  freshNamespace,
  helm,
  importImage,
  kubeconfig,
  kubectl,
  registry,
  rest,
  serviceAccountKubeconfig,
  spawnTaskwarden,
  startController,
  taskwarden,
} = await clusterOf(target);
