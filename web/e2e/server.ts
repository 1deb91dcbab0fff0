// A real `tailrace serve` with a store of its own, and the browser on PATH. For tests and scripts.
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

export const CHROMIUM = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

export class Server {
  /** As printed, with the token. */
  url = "";
  token = randomUUID();
  readonly home = mkdtempSync(join(tmpdir(), "tailrace-web-"));
  #process?: ChildProcess;

  get #environment() {
    const PATH = [join(this.home, "bin"), process.env.PATH].join(delimiter);
    return { ...process.env, PATH, TAILRACE_HOME: this.home, TAILRACE_SERVE_TOKEN: this.token };
  }

  /** Lets a shell script take the place of one of this machine's commands. */
  standIn(command: string, script: string) {
    mkdirSync(join(this.home, "bin"), { recursive: true });
    writeFileSync(join(this.home, "bin", command), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  /** After a stop, it listens where it did before. */
  async start(...options: string[]) {
    const port = this.url ? new URL(this.url).port : "0";
    const child = spawn("tailrace", ["serve", "--port", port, ...options], {
      env: this.#environment,
    });
    this.#process = child;
    let complaints = "";
    child.stderr.on("data", (chunk) => (complaints += chunk));
    this.url = await new Promise((resolve, reject) => {
      createInterface(child.stdout).once("line", resolve);
      child.once("error", reject);
      child.once("close", () => reject(new Error(`tailrace serve ended: ${complaints}`)));
    });
    return this;
  }

  async stop() {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.home, { recursive: true });
  }

  /** Runs a `tailrace` command on this server's store. */
  run(...words: string[]) {
    return execFileSync("tailrace", words, {
      env: this.#environment,
      encoding: "utf8",
      stdio: "pipe",
      timeout: 120_000,
    });
  }

  page(path = "/") {
    return `${this.url}#${path}`;
  }
}
