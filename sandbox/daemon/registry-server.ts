import { appendFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { imageConfig, sha256 } from "../images.ts";
import type { Layout } from "../layout.ts";
import { type RegistryRequest, readAnswer } from "../registry.ts";

const MEDIA_TYPE = "application/vnd.oci.image";
const ERRORS: Record<number, { code: string; message: string }> = {
  401: { code: "UNAUTHORIZED", message: "authentication required" },
  403: { code: "DENIED", message: "requested access to the resource is denied" },
  404: { code: "MANIFEST_UNKNOWN", message: "manifest unknown" },
  429: { code: "TOOMANYREQUESTS", message: "too many requests" },
};

interface Content {
  descriptor: { mediaType: string; digest: string; size: number };
  body: Buffer;
}

/** The read half of the OCI distribution API, answering as the script in the sandbox's folder says. */
export function createRegistryServer(layout: Layout, busyboxLayer: Buffer): Server {
  const layer = content("layer.v1.tar", busyboxLayer);

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.split("?")[0] ?? "";
    const [, repository, reference] = /^\/v2\/(.+)\/(?:manifests|blobs)\/([^/]+)$/.exec(path) ?? [];
    if (repository === undefined || reference === undefined) return refuse(response, 404);
    const entry: RegistryRequest = { repository, path };
    appendFileSync(layout.registryLog, `${JSON.stringify(entry)}\n`);

    let answer = readAnswer(layout, repository);
    while (answer === "hang" && !request.socket.destroyed) {
      await sleep(500);
      answer = readAnswer(layout, repository);
    }
    if (answer === "hang") return;
    if (typeof answer === "number") return refuse(response, answer);

    const contents = answer === "serve" ? image(repository, layer) : foreignIndex(repository, layer);
    const isTag = !reference.startsWith("sha256:");
    const found = contents.find(({ descriptor }) => isTag || descriptor.digest === reference);
    if (found === undefined) return refuse(response, 404);
    const { mediaType, size, digest } = found.descriptor;
    response.writeHead(200, { "content-type": mediaType, "content-length": size, "docker-content-digest": digest });
    response.end(found.body);
  }

  return createServer((request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
}

function refuse(response: ServerResponse, status: number): void {
  const challenge = status === 401 ? { "www-authenticate": 'Basic realm="sandbox"' } : {};
  response.writeHead(status, { "content-type": "application/json", ...challenge });
  response.end(JSON.stringify({ errors: [ERRORS[status] ?? { code: "UNKNOWN", message: "unknown error" }] }));
}

/** The manifest comes first. The label gives each repository its own image ID, so a pod's status shows the right name. */
function image(repository: string, layer: Content): [Content, ...Content[]] {
  const config = content("config.v1+json", Buffer.from(imageConfig(layer.descriptor.digest, ["sh"], { repository })));
  return [document("manifest.v1+json", { config: config.descriptor, layers: [layer.descriptor] }), config, layer];
}

function foreignIndex(repository: string, layer: Content): Content[] {
  const [manifest] = image(repository, layer);
  const platform = { os: "linux", architecture: "mips64le" };
  return [document("index.v1+json", { manifests: [{ ...manifest.descriptor, platform }] }), manifest];
}

function document(type: string, fields: object): Content {
  return content(
    type,
    Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType: `${MEDIA_TYPE}.${type}`, ...fields })),
  );
}

function content(type: string, body: Buffer): Content {
  const descriptor = { mediaType: `${MEDIA_TYPE}.${type}`, digest: `sha256:${sha256(body)}`, size: body.length };
  return { descriptor, body };
}
