import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fakeOrca } from "./programs.ts";
import type { Server } from "./server.ts";

type Reply = Record<string, { id: string; handle: string }>;

/** A fake Orca for `server`, used as a person's coding agent would use it: from a terminal of its own. */
export class Orca {
  readonly server: Server;
  private terminal = "";

  constructor(server: Server) {
    this.server = server;
    const data = join(server.folder, "orca");
    mkdirSync(data);
    server.env.ORCA_USER_DATA_PATH = data;
    server.env.ORCA_CLI_COMMAND = join(data, "bin", "orca-ide");
    server.env.PATH = `${join(data, "bin")}:${server.env.PATH}`;
    this.fake("init", `--folder=${server.workspace}`, `--folder=${server.otherWorkspace}`);
  }

  fake(...args: string[]): void {
    execFileSync(fakeOrca, ["fake", ...args], { env: this.server.env });
  }

  /** Makes a Run, and returns its id. */
  createRun(objective: string): string {
    this.terminal = this.call("terminal", "create", "--worktree=active").terminal.handle;
    return this.orchestrate("run-create", `--objective=${objective}`).run.id;
  }

  /** Adds a task to the latest Run, and returns its id. `spec` may direct the fake agent. */
  addTask(title: string, spec: string, needs: string[] = []): string {
    const args = [`--task-title=${title}`, `--spec=${spec}`, `--deps=${JSON.stringify(needs)}`];
    return this.orchestrate("task-create", ...args).task.id;
  }

  orchestrate(...args: string[]): Reply {
    return this.call("orchestration", ...args, `--from=${this.terminal}`);
  }

  private call(...args: string[]): Reply {
    const { env, workspace } = this.server;
    const output = execFileSync(env.ORCA_CLI_COMMAND ?? "", [...args, "--json"], { env, cwd: workspace });
    return (JSON.parse(output.toString()) as { result: Reply }).result;
  }
}
