import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { cleanUp, temporaryFolder } from "../../test/support/scope.ts";
import { ARCHITECTURE, sha256 } from "../images.ts";
import { run } from "../processes.ts";
import { findKubernetes } from "./kubernetes.ts";

const VERSION = "1.34.3";
const script = (output) => `#!/bin/sh\necho "${output}"\n`;

function folderOf(programs) {
  const folder = temporaryFolder();
  for (const [name, text] of Object.entries(programs)) writeFileSync(join(folder, name), text, { mode: 0o755 });
  return folder;
}

/** Stands in for both release sites. */
async function setUp(programsOnPath = {}) {
  vi.stubEnv("no_proxy", "127.0.0.1");
  cleanUp(() => vi.unstubAllEnvs());
  const work = temporaryFolder();
  mkdirSync(join(work, `linux-${ARCHITECTURE}`));
  writeFileSync(join(work, `linux-${ARCHITECTURE}/helm`), script("released helm"), { mode: 0o755 });
  await run("tar", ["-czf", "helm.tgz", `linux-${ARCHITECTURE}`], { cwd: work });

  const site = { requests: [], damaged: undefined };
  const server = createServer(({ url }, response) => {
    site.requests.push(url);
    const [, file, checksum] = /^(.*?)(\.sha256(?:sum)?)?$/.exec(url);
    const isHelm = file.startsWith("/helm/");
    if (!isHelm && !file.startsWith(`/release/v${VERSION}/bin/linux/${ARCHITECTURE}/`))
      return response.writeHead(404).end();
    const body = isHelm ? readFileSync(join(work, "helm.tgz")) : script(`released ${basename(file)}`);
    if (checksum) return response.end(isHelm ? `${sha256(body)}  ${basename(file)}\n` : sha256(body));
    response.end(basename(file) === site.damaged ? script("damaged") : body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const sites = { kubernetes: `${origin}/release`, helm: `${origin}/helm` };
  return { site, search: { path: folderOf(programsOnPath), cache: temporaryFolder(), sites, onProgress: vi.fn() } };
}

describe.runIf(process.platform === "linux")("finding Kubernetes' programs", () => {
  it("downloads them once when there is no conda client, however many ask at the same time", async () => {
    const { site, search } = await setUp();
    const [found] = await Promise.all([findKubernetes(VERSION, search), findKubernetes(VERSION, search)]);
    await findKubernetes(VERSION, search);
    expect(Object.keys(found)).toHaveLength(6);
    for (const [name, file] of Object.entries(found)) expect(await run(file, [])).toBe(`released ${name}\n`);
    expect(site.requests).toHaveLength(12);
    expect(search.onProgress).toHaveBeenCalledWith(expect.stringContaining("Downloading kubelet"));
  });

  it("keeps no file that fails its checksum, and starts afresh the next time", async () => {
    const { site, search } = await setUp();
    site.damaged = "kubelet";
    await expect(findKubernetes(VERSION, search)).rejects.toThrow("kubelet does not match its published checksum");
    expect(existsSync(join(search.cache, `kubernetes-${VERSION}/bin/kubelet`))).toBe(false);
    site.damaged = undefined;
    expect(await run((await findKubernetes(VERSION, search)).kubelet, [])).toBe("released kubelet\n");
  });

  it("names the address of a version that was never released", async () => {
    const { search } = await setUp();
    await expect(findKubernetes("1.2.345", search)).rejects.toThrow(/v1\.2\.345.*404/s);
  });

  it("takes a program from PATH only at the version asked for", async () => {
    const { search } = await setUp({
      kubelet: script(`Kubernetes v${VERSION}`),
      kubectl: script("Client Version: v1.21.0"),
      helm: script("any helm"),
    });
    expect(await findKubernetes(VERSION, search)).toMatchObject({
      kubelet: join(search.path, "kubelet"),
      kubectl: join(search.cache, `kubernetes-${VERSION}/bin/kubectl`),
      helm: join(search.path, "helm"),
    });
  });

  it.each(["micromamba", "mamba", "conda"])(
    "prefers %s to downloading, with conda-forge as its only channel",
    async (client) => {
      const { site, search } = await setUp({ [client]: '#!/bin/sh\nmkdir "$5"; echo "$@" >"$5/asked"\n' });
      await findKubernetes(VERSION, search);
      expect(readFileSync(join(search.cache, `kubernetes-${VERSION}/asked`), "utf8")).toContain(
        `--override-channels -c conda-forge kubernetes-server=${VERSION} kubernetes-client=${VERSION}`,
      );
      expect(site.requests).toEqual([]);
    },
  );
});
