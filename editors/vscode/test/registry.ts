// Debian's `docker-registry` on loopback.

import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";

export interface Registry {
  host: string;
  publish(reference: string, source: string): void;
  stop(): void;
}

export async function startRegistry(): Promise<Registry> {
  const folder = mkdtempSync(`${tmpdir()}/tricep-registry-`);
  const config = { version: 0.1, storage: { inmemory: {} }, http: { addr: "127.0.0.1:0" } };
  writeFileSync(`${folder}/config.yml`, JSON.stringify(config));
  const server = spawn("docker-registry", ["serve", `${folder}/config.yml`], { stdio: ["ignore", "ignore", "pipe"] });
  const host = await new Promise<string>((resolve) =>
    createInterface(server.stderr).on("line", (line) => /listening on ([\d.:]+)/.exec(line)?.slice(1).forEach(resolve)),
  );
  return {
    host,
    publish(reference: string, source: string): void {
      writeFileSync(`${folder}/main.bicep`, source);
      execFileSync("bin/tricep", ["publish", `${folder}/main.bicep`, "--target", `br:${host}/${reference}`], { env: { HOME: folder }, stdio: "pipe" });
    },
    stop(): void {
      server.kill();
      rmSync(folder, { recursive: true });
    },
  };
}
