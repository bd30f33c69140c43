// npm run bench [-- BASELINE_URL]. GRAPHS may name a folder of graphs; docs/page.md explains each figure.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, type Page, chromium, expect } from "@playwright/test";
import { type Graph, layered, tasksOf } from "../support/graphs.ts";
import { launchOptions } from "../support/programs.ts";
import { Server } from "../support/server.ts";
import { baseline } from "./baseline.ts";
import { benchFleet } from "./fleet.ts";
import * as measure from "./measure.ts";
import { describe, median } from "./measure.ts";
import { transcriptTimes } from "./transcript.ts";

const SIZES = (process.env.SIZES ?? "23,100,1000,2000").split(",").filter(Boolean).map(Number);
const WORKERS = 16;
const LOADS = 5;
const STATUS_CHANGES = 5;
const EDITS = 5;
const SETTLE_MS = 1000;
const REST_MS = 2000;
/** Past these sizes the baseline takes minutes to zoom in, and then to do anything. */
const BASELINE_ZOOMS_UP_TO = 500;
const BASELINE_OPENS_UP_TO = 1100;

type Figures = Record<string, string>;

/** A made-up graph of each size, and the nearest to each size in GRAPHS. */
function cases(): [string, Graph][] {
  const folder = process.env.GRAPHS;
  const real = (folder ? readdirSync(folder) : [])
    .filter((file) => file.endsWith(".json"))
    .map((file): [string, Graph] => [file, JSON.parse(readFileSync(join(folder ?? "", file), "utf8")) as Graph]);
  const nearest = (size: number) =>
    real.toSorted(([, a], [, b]) => Math.abs(a.nodes.length - size) - Math.abs(b.nodes.length - size)).slice(0, 1);
  return [...new Set(SIZES.flatMap((size): [string, Graph][] => [["made up", layered(size)], ...nearest(size)]))];
}

/** The first quarter of the tasks finish at once. Each of the others waits on a pipe, which costs no CPU. */
function halfWay(graph: Graph) {
  const tasks = tasksOf(graph);
  const done = new Set<string>();
  while (done.size < tasks.length / 4) {
    done.add(tasks.find(({ id, needs }) => !done.has(id) && needs.every((need) => done.has(need)))?.id ?? "");
  }
  const free = tasks.filter(({ id, needs }) => !done.has(id) && needs.every((need) => done.has(need))).length;
  const wait = 'mkfifo "$ORCA_DAG_TASK" && cat "$ORCA_DAG_TASK"';
  // A long estimate puts the quick tasks first in the queue.
  const planned = tasks.map((task) => ({
    ...task,
    ...(done.has(task.id) ? { estimate: "100h" } : { run: wait, estimate: "1s" }),
  }));
  return { tasks: planned, running: Math.min(WORKERS, free) };
}

const ms = (value: number) => `${Math.round(value)} ms`;

async function atRest(browser: Browser, subject: measure.Subject): Promise<Figures> {
  const loads = [];
  for (let load = 1; load < LOADS; load++) {
    const { page, ready } = await measure.open(browser, subject);
    loads.push(ready);
    await page.close();
  }
  const { page, ready } = await measure.open(browser, subject);
  await sleep(3 * SETTLE_MS);
  const frames = await measure.framesDrawn(browser, page, () => sleep(REST_MS));
  const wasm = await measure.wasmBytes(page);
  await page.close();
  return {
    "navigation to graph-ready": ms(median([...loads, ready])),
    "frames in 2 s at rest": String(frames),
    ...(wasm ? { "WASM as sent": `${Math.round(wasm / 1000)} kB` } : {}),
  };
}

async function underWay(browser: Browser, subject: measure.Subject, server: Server, run: string): Promise<Figures> {
  const { page } = await measure.open(browser, subject);
  const figures: Figures = {};
  await sleep(SETTLE_MS);
  figures["pan, as it opens"] = describe(await measure.pan(browser, page, subject));
  if ((subject.readyAt ?? 0) > BASELINE_ZOOMS_UP_TO) return page.close().then(() => figures);
  await measure.closeIn(page, subject);
  await sleep(SETTLE_MS);
  figures["pan, close up"] = describe(await measure.pan(browser, page, subject));
  figures["zoom"] = describe(await measure.zoom(browser, page));

  const delays = [];
  for (let change = 0; change < STATUS_CHANGES; change++) {
    await sleep(SETTLE_MS / 2);
    const task = (await server.dag(run)).nodes.find((node) => node.status === "dispatched");
    if (task)
      delays.push(await measure.statusDelay(page, subject, () => writeFileSync(join(server.workspace, task.id), "")));
  }
  figures["task's end to its frame"] = ms(median(delays));
  const stall = async () => (await measure.longestStall(page).then(ms)).replace(/^0 ms/, "under 50 ms");
  figures["longest stall so far"] = await stall();
  if (!subject.readyAt) {
    await useEveryTool(page);
    figures["and with search and layouts"] = await stall();
    const edits = [];
    for (let edit = 0; edit < EDITS; edit++) {
      edits.push(await measure.editDelay(page, `added-${edit}`));
      await sleep(SETTLE_MS);
    }
    figures["an edit to its frame"] = ms(median(edits));
  }
  await page.close();
  return figures;
}

async function useEveryTool(page: Page): Promise<void> {
  for (const key of ["/", "1", "Enter", "c", "f", "Escape", "c"]) {
    await page.keyboard.press(key);
    await sleep(SETTLE_MS / 2);
  }
  for (const layout of ["Force", "Vertical", "Horizontal"]) {
    await page.locator(`[aria-label="${layout} layout"]`).click();
    await sleep(1.5 * SETTLE_MS);
  }
}

async function bench(browser: Browser, name: string, graph: Graph, baselineUrl?: string): Promise<void> {
  const server = new Server();
  await server.start();
  const { tasks, running } = halfWay(graph);
  const run = await server.apply({ max_parallel: WORKERS, tasks });
  const ours: measure.Subject = {
    url: server.link(`/runs/${run}`),
    node: "[data-task-id]",
    withStatus: (status) => `[data-task-id][data-status="${status}"]`,
  };
  const theirs =
    baselineUrl && tasks.length <= BASELINE_OPENS_UP_TO && (await baseline(baselineUrl, server, run, tasks.length));
  const subjects = Object.entries({ "orca-dag": ours, ...(theirs ? { baseline: theirs.subject } : {}) });
  const table: Record<string, Figures> = {};
  const record = async (take: (subject: measure.Subject) => Promise<Figures>) => {
    for (const [column, subject] of subjects) {
      for (const [row, figure] of Object.entries(await take(subject))) (table[row] ??= {})[column] = figure;
    }
  };
  try {
    await record((subject) => atRest(browser, subject));
    await server.cli(["run", run, "--detach"]);
    const waiting = () => readdirSync(server.workspace).filter((file) => !file.startsWith(".")).length;
    await expect.poll(waiting, { timeout: measure.PATIENCE_MS }).toBe(running);
    await record((subject) => underWay(browser, subject, server, run));
  } finally {
    if (theirs) theirs.close();
    await server.dispose();
  }
  console.log(`\n${name}: ${tasks.length} tasks, ${graph.edges.length} edges, ${running} running`);
  console.table(table);
}

const browser = await chromium.launch(launchOptions);
console.log(`Chromium ${browser.version()}, headless, no GPU; ${cpus().length} cores of ${cpus()[0].model}`);
console.log("Gestures show frames a second, and main-thread CPU time for each frame.");
try {
  for (const [name, graph] of cases()) await bench(browser, name, graph, process.argv[2]);
  for (const [name, times] of Object.entries(await transcriptTimes(browser)))
    console.log(`${name}: ${ms(median(times))}`);
  await benchFleet(browser);
} finally {
  await browser.close();
}
