import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Plan } from "./server.ts";

const debugBuild = fileURLToPath(new URL("../../target/debug", import.meta.url));

export const orcaDag = resolve(process.env.ORCA_DAG_BIN ?? join(debugBuild, "orca-dag"));
export const fakeOrca = resolve(process.env.FAKE_ORCA_BIN ?? join(debugBuild, "fake-orca"));

/** One task for the scripted agent. */
export function scripted(...steps: string[]): Plan {
  const harness = `acp:'${join(dirname(orcaDag), "fake-acp")}'`;
  const spec = ["Add the export.", ...steps.map((step) => `@ ${step}`)].join("\n");
  return { tasks: [{ id: "export", harness, spec }] };
}

function chromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const found = process.env.CHROMIUM ?? onPath;
  if (!found) throw new Error("Chromium is not on PATH; install it, or name it in CHROMIUM");
  return found;
}

export const launchOptions = {
  executablePath: chromium(),
  args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
};
