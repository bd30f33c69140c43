import { readFileSync } from "node:fs";
import { DIAMOND, expect, test } from "../support/fixtures.ts";
import { layered, tasksOf } from "../support/graphs.ts";
import { until } from "../support/server.ts";
import { View, centre } from "../support/view.ts";

const BLANK_PAPER = { x: 60, y: 180 };

test("the server's HTML shows the graph, and hydration moves nothing", async ({ server, view, page }) => {
  const run = await server.apply(DIAMOND);
  const wasm = new Promise<() => Promise<void>>((resolve) => {
    void page.route("**/*.wasm", (route) => resolve(() => route.continue()));
  });
  await page.goto(server.link(`/runs/${run}`), { waitUntil: "commit" });
  await expect(view.node("ship")).toBeVisible();
  const before = await view.box("ship");
  await (
    await wasm
  )();
  await view.ready();
  const after = await view.box("ship");
  expect(Math.hypot(after.x - before.x, after.y - before.y, after.width - before.width)).toBeLessThan(2);
});

test("dragging pans, the wheel zooms about the pointer, and Fit undoes both", async ({ server, view, page }) => {
  await view.open(server, await server.apply(DIAMOND));
  const fitted = await view.box("api");
  await view.drag(BLANK_PAPER, { x: 80, y: 50 });
  const panned = await view.box("api");
  expect([panned.x - fitted.x, panned.y - fitted.y]).toEqual([80, 50]);

  await page.mouse.move(panned.x, panned.y);
  await page.mouse.wheel(0, -150);
  await expect.poll(async () => (await view.box("api")).width).toBeGreaterThan(fitted.width * 1.2);
  expect(Math.abs((await view.box("api")).x - panned.x)).toBeLessThan(3);

  await view.button("Fit to window").click();
  await expect.poll(() => view.box("api")).toEqual(fitted);
});

test("a dragged task stays put in another browser, until Re-layout", async ({ server, view, browser }) => {
  const run = await server.apply(DIAMOND);
  await view.open(server, run);
  const laidOut = await view.offset("design", "ship");
  await view.drag(centre(await view.box("ship")), { x: 0, y: 200 });
  const dragged = await view.offset("design", "ship");
  expect(dragged.y).toBeGreaterThan(laidOut.y + 0.5);
  await expect(view.panel).toBeHidden();

  const other = new View(await browser.newPage());
  await other.open(server, run);
  await expect.poll(async () => (await other.offset("design", "ship")).y).toBeCloseTo(dragged.y, 1);
  await other.button("Re-layout").click();
  await expect.poll(async () => (await view.offset("design", "ship")).y).toBeCloseTo(laidOut.y, 1);
  await other.page.close();
});

test("the choice of layout is drawn and kept", async ({ server, view }) => {
  await view.open(server, await server.apply(DIAMOND));
  const runsDown = async () => view.offset("design", "ship").then(({ x, y }) => y > Math.abs(x));
  expect(await runsDown()).toBe(false);
  await view.button("Vertical layout").click();
  await expect.poll(runsDown).toBe(true);
  await view.reload();
  expect(await runsDown()).toBe(true);

  await view.button("Force layout").click();
  await expect(view.button("Force layout")).toHaveAttribute("aria-pressed", "true");
  const inBrowser = await view.offset("design", "ship");
  await view.reload();
  const onServer = await view.offset("design", "ship");
  expect(Math.hypot(onServer.x - inBrowser.x, onServer.y - inBrowser.y)).toBeLessThan(0.05);
});

test("selection, the critical path and the filter each light their tasks", async ({ server, view, page }) => {
  await view.open(server, await server.apply(DIAMOND));
  await view.node("docs").click();
  await expect.poll(() => view.lit()).toEqual(["design", "docs", "ship"]);
  await expect(page).toHaveURL(/\?task=docs$/);
  await view.button("Close").click();

  await view.button("Critical path").click();
  await expect.poll(() => view.lit()).toEqual(["design", "api", "ship"]);
  await view.button("Critical path").click();

  await view.button("2 ready").click();
  await expect.poll(() => view.lit()).toEqual(["design", "lint"]);
});

test("Shift and a drag lassoes several tasks", async ({ server, view, page }) => {
  await view.open(server, await server.apply(DIAMOND));
  const [top, bottom] = [await view.box("api"), await view.box("docs")].sort((a, b) => a.y - b.y);
  await page.keyboard.down("Shift");
  await view.drag({ x: top.x + 20, y: top.y - 20 }, { x: 40, y: bottom.y - top.y + 40 });
  await expect(view.panel).toContainText("2 tasks selected");
});

test("a status change touches one node and its edges, and neither view nor focus", async ({ server, view, page }) => {
  const tasks = [
    { id: "first", run: until("go") },
    { id: "held", needs: ["first", "gate"], run: "true" },
    { id: "gate", gate: "Go on?" },
  ];
  await view.open(server, await server.run({ tasks }));
  await view.drag(BLANK_PAPER, { x: 40, y: 0 });
  await page.getByLabel("Note").fill("half a thou");
  const before = await view.box("held");
  const touched = await page.locator(".graph").evaluateHandle((graph) => {
    const seen = new Set<Element | null>();
    new MutationObserver((changes) => {
      for (const { target } of changes) seen.add((target as Element).closest(".node, .edges > path"));
    }).observe(graph, { subtree: true, childList: true, attributeFilter: ["class", "d", "data-status", "transform"] });
    return seen;
  });

  server.release("go");
  await view.expectStatuses({ first: "completed" });
  const names = await touched.evaluate((seen) =>
    [...seen].map((at) => at?.getAttribute("data-task-id") ?? at?.tagName),
  );
  expect(names.sort()).toEqual(["first", "path"]);
  expect(await view.box("held")).toEqual(before);
  await expect(page.getByLabel("Note")).toBeFocused();
  await expect(page.getByLabel("Note")).toHaveValue("half a thou");
});

test("running tasks are animated, unless motion is to be reduced", async ({ server, view, page }) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await view.open(server, await server.run({ tasks: [{ id: "busy", run: until("never") }] }));
  const offset = () => page.locator(".scribble").evaluate((stroke) => getComputedStyle(stroke).strokeDashoffset);
  await expect(view.node("busy")).toContainText(/[2-9]s/);
  expect(await offset()).toBe("0px");
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await expect.poll(offset).not.toBe("0px");
});

test("a large graph has detail only near the view, and search and the minimap move it", async ({
  server,
  view,
  page,
}) => {
  await view.open(server, await server.apply({ tasks: tasksOf(layered(1000)) }));
  await expect(view.nodes).toHaveCount(1000);
  await expect(page.locator(".graph text")).toHaveCount(0);

  await view.pick("Find a task", "t997");
  await expect(view.node("t997")).toContainText("t997");
  await expect(view.node("t997")).toBeInViewport();
  await expect.poll(() => page.locator(".node:has(text)").count()).toBeLessThan(200);

  await page.locator(".minimap").click();
  await expect(view.node("t997")).not.toBeInViewport();

  const worker = page.waitForEvent("worker");
  await view.button("Vertical layout").click();
  await worker;
  await expect.poll(async () => (await view.offset("t7", "t997")).y).toBeGreaterThan(10);
});

test("a very long chain opens where the work is, and Fit shows it all", async ({ server, view }) => {
  const ids = Array.from({ length: 100 }, (_, at) => `t${at}`);
  const tasks = ids.map((id, at) => ({ id, needs: ids.slice(0, at).slice(-1), run: "true" }));
  await view.open(server, await server.apply({ tasks }));
  await expect(view.node("t0")).toContainText("ready");
  await expect(view.node("t99")).not.toBeInViewport();
  await view.button("Fit to window").click();
  await expect(view.node("t99")).toBeInViewport();
});

test("long and CJK titles stay on their cards", async ({ server, view }) => {
  const titles = [
    "Rewrite the whole of the billing pipeline and also its tests",
    "为报表页面添加导出功能并编写完整的测试用例",
    "W".repeat(80),
  ];
  await view.open(
    server,
    await server.apply({ tasks: titles.map((title, id) => ({ id: `t${id}`, title, run: "true" })) }),
  );
  for (const id of ["t0", "t1", "t2"]) {
    const [card, lines] = [await view.box(id), await view.node(id).locator(".title").all()];
    expect(lines).toHaveLength(2);
    for (const line of lines) {
      const text = await line.evaluate((element) => element.getBoundingClientRect().right);
      expect(text).toBeLessThan(card.x + card.width);
    }
  }
});

test("the Run is exported as SVG and Mermaid", async ({ server, view, page }) => {
  await view.open(server, await server.apply(DIAMOND));
  const exported = async (entry: string) => {
    const [download] = await Promise.all([page.waitForEvent("download"), view.menu(entry)]);
    return readFileSync(await download.path(), "utf8");
  };
  const mermaid = await exported("Export as Mermaid");
  expect(mermaid).toContain('t1("Write the endpoint"):::pending');
  expect(mermaid.match(/-->/g)).toHaveLength(4);

  const svg = await exported("Export as SVG");
  const drawn = (text: string) =>
    new DOMParser().parseFromString(text, "image/svg+xml").querySelectorAll(":root > g > .node").length;
  const blank = await page.context().newPage();
  expect(await blank.evaluate(drawn, svg)).toBe(5);
  expect(svg).toContain("data:font/woff2");
  expect(svg).not.toContain("var(");
});
