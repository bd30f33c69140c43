// The fleet with 200 live rows, with no past and then with a long one.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, type Page, expect } from "@playwright/test";
import { Server } from "../support/server.ts";
import * as measure from "./measure.ts";

const PAST_RUNS = Number(process.env.PAST_RUNS ?? 1000);
const ATTEMPTS_A_RUN = 100;
const [LIVE_RUNS, WORKERS] = [4, 50];
const SCROLL_PIXELS = 4000;
const LOADS = 5;
const SEARCH = "task 12";
const FRAMES_A_KEY = 3;

const tasks = (count: number, run: string) =>
  Array.from({ length: count }, (_, at) => ({ id: `t${at}`, title: `Task ${at}`, run }));

async function open(browser: Browser, server: Server): Promise<{ page: Page; ready: number; whole: number }> {
  const page = await browser.newPage({ viewport: measure.VIEWPORT });
  await page.addInitScript(`window.whole = new Promise((resolve) =>
    new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))))
      .observe(document, { subtree: true, attributeFilter: ["data-live"] }))`);
  await page.goto(server.link("/fleet"), { waitUntil: "commit" });
  const whole = await page.evaluate<number>("window.whole");
  return { page, whole, ready: await page.evaluate(() => performance.getEntriesByName("desk-ready")[0].startTime) };
}

/** Types and erases a search without a pause, at about 20 keys a second. */
async function filter(browser: Browser, page: Page): Promise<measure.Motion> {
  await page.evaluate(`{
    const [field, search] = [document.querySelector(".sieve"), ${JSON.stringify(SEARCH)}];
    let frame = 0;
    (function type() {
      if (frame++ % ${FRAMES_A_KEY} === 0) {
        field.value = search.slice(0, Math.abs((Math.floor(frame / ${FRAMES_A_KEY}) % (2 * search.length)) - search.length));
        field.dispatchEvent(new Event("input"));
      }
      requestAnimationFrame(type);
    })();
  }`);
  return measure.framesMade(browser, page);
}

async function figures(browser: Browser, server: Server): Promise<Record<string, string>> {
  const runs = [];
  for (let run = 0; run < LIVE_RUNS; run++) {
    const talking = tasks(WORKERS, `exec perl -e '$|=1; print "step ", ++$n, "\\n" while sleep 1'`);
    runs.push(await server.run({ max_parallel: WORKERS, tasks: talking }));
  }
  const loads = [];
  for (let load = 0; load < LOADS; load++) {
    const { page, ...times } = await open(browser, server);
    loads.push(times);
    await page.close();
  }
  const { page } = await open(browser, server);
  await expect(page.getByRole("button", { name: `${LIVE_RUNS * WORKERS} running` })).toBeVisible();
  const result = {
    "navigation to desk-ready": `${Math.round(measure.median(loads.map(({ ready }) => ready)))} ms`,
    "and to a frame with every row": `${Math.round(measure.median(loads.map(({ whole }) => whole)))} ms`,
    scrolling: measure.describe(await measure.wheel(browser, page, SCROLL_PIXELS)),
    filtering: measure.describe(await filter(browser, page)),
  };
  await page.close();
  for (const run of runs) await server.cli(["stop", run]);
  return result;
}

export async function benchFleet(browser: Browser): Promise<void> {
  const server = new Server();
  await server.start();
  try {
    const fresh = await figures(browser, server);
    const file = join(server.folder, "past.json");
    writeFileSync(file, JSON.stringify({ engine: "local", tasks: tasks(ATTEMPTS_A_RUN, "true") }));
    for (let run = 0; run < PAST_RUNS; run++) await server.cli(["run", file]);
    console.log(`\nThe fleet, with ${LIVE_RUNS * WORKERS} running tasks that each print a line a second`);
    console.table({ "no past": fresh, [`${PAST_RUNS} past Runs`]: await figures(browser, server) });
  } finally {
    await server.dispose();
  }
}
