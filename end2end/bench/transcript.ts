// An agent's conversation in the task panel, with the scripted agent.
import { type Browser, expect } from "@playwright/test";
import { scripted } from "../support/programs.ts";
import { Server } from "../support/server.ts";
import * as measure from "./measure.ts";

const SAMPLES = 300;
const OPENINGS = 5;
const EVENTS = 100_000;

async function openRun(browser: Browser, server: Server, run: string) {
  const subject = { url: server.link(`/runs/${run}`), node: "[data-task-id]", withStatus: () => "" };
  return (await measure.open(browser, subject)).page;
}

/** Each line that the agent streams is the microsecond at which it was sent. */
async function messageDelays(browser: Browser, server: Server): Promise<number[]> {
  const run = await server.run(scripted("stream 100000"));
  const page = await openRun(browser, server, run);
  await page.locator("[data-task-id]").click();
  await page.locator(".transcript .message").first().waitFor();
  const delays = await page.evaluate<number[]>(`new Promise((resolve) => {
    const [delays, transcript] = [[], document.querySelector(".transcript")];
    let seen = Date.now() * 1000;
    new MutationObserver((_, observer) => {
      const sent = (transcript.textContent.slice(-2000).match(/\\d{16}/g) ?? []).map(Number).filter((at) => at > seen);
      seen = Math.max(seen, ...sent);
      requestAnimationFrame(() => setTimeout(() => {
        if (delays.push(...sent.map((at) => Date.now() - at / 1000)) < ${SAMPLES}) return;
        observer.disconnect();
        resolve(delays);
      }));
    }).observe(transcript, { subtree: true, childList: true });
  })`);
  await page.close();
  await server.cli(["stop", run]);
  return delays;
}

/** From a click on the task to the end of the frame that has the transcript's last line. */
async function openingTimes(browser: Browser, server: Server): Promise<number[]> {
  const run = await server.run(scripted(`flood ${EVENTS}`, "report succeeded done"));
  await expect.poll(async () => (await server.dag(run)).state, { timeout: measure.PATIENCE_MS }).toBe("completed");
  const times = [];
  while (times.length < OPENINGS) {
    const page = await openRun(browser, server, run);
    await page.evaluate(`window.opened = new Promise((resolve) =>
      addEventListener("pointerup", (click) =>
        new MutationObserver((_, observer) => {
          if (!document.querySelector(".transcript")?.textContent.includes("line ${EVENTS - 1}")) return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - click.timeStamp)));
        }).observe(document.body, { subtree: true, childList: true }), { capture: true }));
      undefined`);
    await page.locator("[data-task-id]").click();
    times.push(await page.evaluate<number>("window.opened"));
    await page.close();
  }
  return times;
}

export async function transcriptTimes(browser: Browser): Promise<Record<string, number[]>> {
  const server = new Server();
  await server.start();
  try {
    return {
      "an agent's message to its frame": await messageDelays(browser, server),
      "opening a transcript of 100,000 events": await openingTimes(browser, server),
    };
  } finally {
    await server.dispose();
  }
}
