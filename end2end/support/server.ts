import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { orcaDag } from "./programs.ts";

const TOKEN = "a-token-for-end-to-end-tests-only";

export interface Plan {
  objective?: string;
  engine?: "local" | "orca";
  max_parallel?: number;
  tasks: ({ id: string; needs?: string[] } & Record<string, unknown>)[];
}

export interface Dag {
  state: string;
  nodes: { id: string; label: string; status: string; result: string | null }[];
}

/** The real binary, with a home and a workspace of its own in a scratch folder. */
export class Server {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "orca-dag-")));
  readonly workspace = join(this.folder, "work space");
  readonly otherWorkspace = join(this.folder, "other");
  readonly env: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    HOME: this.folder,
    ORCA_DAG_HOME: join(this.folder, "home"),
    ORCA_DAG_TOKEN: TOKEN,
    ORCA_DAG_NO_SKILL: "1",
    ORCA_CLI_COMMAND: join(this.folder, "no-orca"),
    NO_OPEN: "1",
    PORT: "0",
  };
  origin = "";
  private process?: ChildProcess;

  constructor() {
    mkdirSync(this.workspace);
    mkdirSync(this.otherWorkspace);
  }

  /** After a restart it is on the same port as before. */
  async start(): Promise<void> {
    const child = spawn(orcaDag, { cwd: this.workspace, env: this.env, stdio: ["ignore", "ignore", "inherit"] });
    this.process = child;
    await expect(async () => {
      const file = readFileSync(join(this.folder, "home", "server.json"), "utf8");
      const { pid, port } = JSON.parse(file) as { pid: number; port: number };
      expect(pid).toBe(child.pid);
      this.env.PORT = String(port);
      this.origin = `http://127.0.0.1:${port}`;
      expect((await fetch(`${this.origin}/api/health`)).ok).toBe(true);
    }).toPass({ intervals: [25], timeout: 20_000 });
  }

  async kill(signal: NodeJS.Signals): Promise<void> {
    const child = this.process;
    if (child?.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, "exit");
    }
  }

  async dispose(): Promise<void> {
    await this.kill("SIGTERM");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async cli(args: string[], cwd = this.workspace): Promise<string> {
    return (await promisify(execFile)(orcaDag, args, { cwd, env: this.env, maxBuffer: 1 << 26 })).stdout;
  }

  /** Returns the id of the new Run. */
  async apply(plan: Plan): Promise<string> {
    const file = join(this.folder, "plan.json");
    writeFileSync(file, JSON.stringify({ engine: "local", ...plan }));
    return (JSON.parse(await this.cli(["apply", file, "--json"])) as { runId: string }).runId;
  }

  async run(plan: Plan): Promise<string> {
    const id = await this.apply(plan);
    await this.cli(["run", id, "--detach"]);
    return id;
  }

  async get<T>(path: string): Promise<T> {
    const response = await fetch(this.origin + path, { headers: { authorization: `Bearer ${TOKEN}` } });
    return (await response.json()) as T;
  }

  async post<T>(path: string, body: unknown): Promise<T> {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const response = await fetch(this.origin + path, { method: "POST", headers, body: JSON.stringify(body) });
    return (await response.json()) as T;
  }

  dag(run: string): Promise<Dag> {
    return this.get(`/api/dag?run=${run}`);
  }

  /** The address of a page, with the token that signs a browser in. */
  link(path: string): string {
    const url = new URL(path, this.origin);
    url.searchParams.set("token", TOKEN);
    return url.href;
  }

  /** Lets go every command that waits with `until(name)`. */
  release(name: string): void {
    writeFileSync(join(this.workspace, name), "");
  }
}

/** A shell command that waits for `Server.release(name)`, or for the workspace to be removed. */
export function until(name: string): string {
  return `while [ ! -e ${name} ] && [ -d "$PWD" ]; do sleep 0.05; done`;
}
