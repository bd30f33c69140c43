// Each measurement works on any page that draws a Run, so the baseline is measured by the same code.
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "@playwright/test";

export const VIEWPORT = { width: 1440, height: 860 };
const GESTURE_MS = 2500;
const INPUT_EVERY_MS = 8;
/** A slow page would otherwise take minutes to work off its backlog of input. */
const MOST_UNANSWERED = 12;
const READING_WIDTH = 170;
export const PATIENCE_MS = 180_000;

export interface Subject {
  url: string;
  /** Matches each drawn task. */
  node: string;
  /** Matches each that has this status. */
  withStatus(status: string): string;
  /** For a page that does not mark `graph-ready` itself: it is ready a frame after this many tasks show. */
  readyAt?: number;
}

export interface Motion {
  fps: number;
  mainMs: number;
}

export const describe = ({ fps, mainMs }: Motion): string => `${fps.toFixed(1)} fps, ${mainMs.toFixed(1)} ms`;

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Opens the page with an empty cache. `ready` is from navigation to `graph-ready`. */
export async function open(browser: Browser, subject: Subject): Promise<{ page: Page; ready: number }> {
  const page = await browser.newPage({ viewport: VIEWPORT });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.addInitScript(`
    window.longest = 0;
    new PerformanceObserver((tasks) => tasks.getEntries().forEach((task) => (longest = Math.max(longest, task.duration))))
      .observe({ type: "longtask" });
    window.ready = new Promise((resolve) =>
      new PerformanceObserver((marks) => marks.getEntriesByName("graph-ready").forEach((mark) => resolve(mark.startTime)))
        .observe({ type: "mark" }));`);
  if (subject.readyAt) {
    await page.addInitScript(`(function look() {
      const nodes = document.querySelectorAll(${JSON.stringify(subject.node)});
      if (nodes.length >= ${subject.readyAt} && getComputedStyle(nodes[0]).visibility === "visible") {
        setTimeout(() => performance.mark("graph-ready"));
      } else requestAnimationFrame(look);
    })()`);
  }
  await page.goto(subject.url, { waitUntil: "commit" });
  return { page, ready: await page.evaluate<number>("window.ready") };
}

/** The longest main-thread task since navigation; 0 if none reached 50 ms. */
export function longestStall(page: Page): Promise<number> {
  return page.evaluate<number>("window.longest");
}

/** How many frames the compositor draws during `work`. */
export async function framesDrawn(browser: Browser, page: Page, work: () => Promise<unknown>): Promise<number> {
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline.frame"] });
  await work();
  const trace = JSON.parse((await browser.stopTracing()).toString()) as { traceEvents: { name: string }[] };
  return trace.traceEvents.filter((event) => event.name === "DrawFrame").length;
}

type Input = { type: "mouseMoved" | "mouseWheel"; x: number; y: number; deltaX?: number; deltaY?: number };

/** Sends input as a device does, without waiting for the page. A frame counts if it was both made and drawn. */
async function gesture(browser: Browser, page: Page, input?: (turn: number, step: number) => Input): Promise<Motion> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return 1000 * (metrics.find((metric) => metric.name === "TaskDuration")?.value ?? NaN);
  };
  let [made, spent, took] = [0, 0, 0];
  const drawn = await framesDrawn(browser, page, async () => {
    await page.evaluate(
      "window.made = 0; (function count() { made++; window.counting = requestAnimationFrame(count); })()",
    );
    const [before, start] = [await busy(), performance.now()];
    const unanswered = new Set<Promise<unknown>>();
    for (let last = 0, turn = 0; turn < 1; turn = (performance.now() - start) / GESTURE_MS) {
      if (input && unanswered.size < MOST_UNANSWERED) {
        const event = input(turn, turn - last);
        const held = event.type === "mouseMoved" ? { button: "left" as const, buttons: 1 } : {};
        const sent = devtools.send("Input.dispatchMouseEvent", { ...event, ...held });
        unanswered.add(sent);
        void sent.then(() => unanswered.delete(sent));
        last = turn;
      }
      await sleep(INPUT_EVERY_MS);
    }
    made = await page.evaluate<number>("cancelAnimationFrame(counting), made - 1");
    [took, spent] = [performance.now() - start, (await busy()) - before];
    await Promise.all(unanswered);
  });
  const frames = Math.max(1, input ? Math.min(made, drawn) : made);
  return { fps: (frames * 1000) / took, mainMs: spent / frames };
}

/** For a page that keeps itself busy, and need not change in every frame. */
export function framesMade(browser: Browser, page: Page): Promise<Motion> {
  return gesture(browser, page);
}

/** Turns the wheel this many pixels and back again. */
export function wheel(browser: Browser, page: Page, pixels: number): Promise<Motion> {
  const [x, y] = [VIEWPORT.width / 2, VIEWPORT.height / 2];
  return gesture(browser, page, (turn, step) => {
    return { type: "mouseWheel", x, y, deltaX: 0, deltaY: (turn < 0.5 ? 1 : -1) * step * 2 * pixels };
  });
}

/** Drags the paper twice round an ellipse of 700 by 400 pixels. */
export async function pan(browser: Browser, page: Page, subject: Subject): Promise<Motion> {
  const grip = await page.evaluate((node) => {
    for (let x = 380; ; x += 7) {
      const y = 420 + (x % 60);
      if (!document.elementFromPoint(x, y)?.closest(`${node}, .react-flow__edge`)) return { x, y };
    }
  }, subject.node);
  await page.mouse.move(grip.x, grip.y);
  await page.mouse.down();
  const motion = await gesture(browser, page, (turn) => ({
    type: "mouseMoved",
    x: grip.x + 350 * (1 - Math.cos(4 * Math.PI * turn)),
    y: grip.y + 200 * Math.sin(4 * Math.PI * turn),
  }));
  await page.mouse.move(grip.x, grip.y);
  await page.mouse.up();
  return motion;
}

/** From reading size to a quarter of it, and back. */
export function zoom(browser: Browser, page: Page): Promise<Motion> {
  return wheel(browser, page, 700);
}

/** Zooms in on the running task nearest the middle until its text can be read. */
export async function closeIn(page: Page, subject: Subject): Promise<void> {
  for (let notch = 0; notch < 60; notch++) {
    const task = await page.evaluate((running) => {
      const boxes = [...document.querySelectorAll(running)].map((node) => node.getBoundingClientRect());
      const centres = boxes.map((box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2, width: box.width }));
      return centres.sort(
        (a, b) =>
          Math.hypot(a.x - innerWidth / 2, a.y - innerHeight / 2) -
          Math.hypot(b.x - innerWidth / 2, b.y - innerHeight / 2),
      )[0];
    }, subject.withStatus("dispatched"));
    if (task.width >= READING_WIDTH) break;
    await page.mouse.move(task.x, Math.min(Math.max(task.y, 200), VIEWPORT.height - 20));
    await page.mouse.wheel(0, -Math.max(60, 500 * Math.log(READING_WIDTH / task.width)));
    await page.evaluate("new Promise(requestAnimationFrame)");
  }
}

/** From `finish`, which ends a task's command, to the end of the frame that shows it done. */
export async function statusDelay(page: Page, subject: Subject, finish: () => void): Promise<number> {
  await page.evaluate(`{
    const count = () => document.querySelectorAll(${JSON.stringify(subject.withStatus("completed"))}).length;
    const before = count();
    window.shown = new Promise((resolve) =>
      new MutationObserver((_, observer) => {
        if (count() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
      }).observe(document.body, { subtree: true, attributeFilter: ["data-status"] }));
    undefined;
  }`);
  const shown = page.evaluate<number>("window.shown");
  const start = Date.now();
  finish();
  return (await shown) - start;
}

/** From the key that submits a new task's form to the end of the frame that draws the task. */
export async function editDelay(page: Page, title: string): Promise<number> {
  await page.keyboard.press("n");
  await page.locator("[name=title]").fill(title);
  await page.evaluate(`{
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true, capture: true });
    window.shown = new Promise((resolve) =>
      new MutationObserver((_, observer) => {
        if (!document.querySelector('[data-task-id="${title}"] path')) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
      }).observe(document.querySelector(".nodes"), { subtree: true, childList: true }));
    undefined;
  }`);
  await page.keyboard.press("Enter");
  return page.evaluate<number>("window.shown");
}

export function wasmBytes(page: Page): Promise<number> {
  return page.evaluate(() => {
    const loaded = performance.getEntriesByType("resource") as PerformanceResourceTiming[];
    return loaded.find((entry) => entry.name.endsWith(".wasm"))?.encodedBodySize ?? NaN;
  });
}
