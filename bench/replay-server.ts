import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { KubeObject } from "../src/api/kubernetes.ts";
import { distinctPod } from "./sample-pod.ts";

/** An API server that lists `count` running pods, a page at a time, and the given objects by their plural. Nothing ever changes. */
export async function startReplayServer(count: number, objects: Record<string, KubeObject[]>): Promise<Server> {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    response.setHeader("content-type", "application/json");
    if (request.method !== "GET") return void request.pipe(response);
    if (searchParams.has("watch")) return response.flushHeaders();

    const plural = pathname.split("/").at(-1) ?? "";
    const from = Number(searchParams.get("continue") ?? 0);
    const to = plural === "pods" ? Math.min(count, from + Number(searchParams.get("limit") ?? count)) : count;
    const items =
      plural === "pods"
        ? Array.from({ length: to - from }, (_, at) => distinctPod(from + at))
        : (objects[plural] ?? []);
    response.end(
      JSON.stringify({ metadata: { resourceVersion: String(count), continue: to < count ? String(to) : "" }, items }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
