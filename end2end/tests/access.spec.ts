import { DIAMOND, expect, test } from "../support/fixtures.ts";
import { layered, tasksOf } from "../support/graphs.ts";
import { type Plan, until } from "../support/server.ts";

const EVERY_STATUS: Plan = {
  max_parallel: 1,
  tasks: [
    { id: "done", run: "true", estimate: "3h" },
    { id: "broken", run: "false", estimate: "2h" },
    { id: "busy", spec: "# Work\n[Read this](https://example.com)", harness: until("never"), estimate: "1h" },
    { id: "next", run: "true", estimate: "1m" },
    { id: "ask", gate: "Go on?" },
    { id: "later", needs: ["ask"], run: "true", estimate: "1m" },
  ],
};

test("a Run can be read, arranged and started by keyboard alone", async ({ server, view, page }) => {
  await view.open(server, await server.apply(DIAMOND));
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const tabTo = async (selector: string) => {
    const arrived = () => press("Tab").then(() => page.locator(`${selector}:focus`).count());
    await expect.poll(arrived, { intervals: [0] }).toBe(1);
  };
  await tabTo("[data-task-id]");
  await press("ArrowRight", "ArrowRight");
  await expect(view.node("ship")).toBeFocused();
  await press("Enter");
  await expect(view.panel).toBeFocused();
  await expect(view.panel).toContainText("Waits for api, docs");
  await press("Escape");
  await expect(view.node("ship")).toBeFocused();

  const before = await view.box("ship");
  await press("Shift+ArrowDown");
  expect((await view.box("ship")).y).toBeGreaterThan(before.y);
  await press(" ", "End", " ");
  await expect(view.panel).toContainText("2 tasks selected");

  await press("/");
  await page.getByRole("combobox").pressSequentially("write");
  await press("ArrowDown", "Enter");
  await expect(view.panel.getByRole("heading", { level: 2 })).toHaveText("Write the docs");

  await tabTo(".button.main");
  await press("Enter");
  await expect(view.button("Start")).toBeEnabled();
  await tabTo("dialog [type=submit]");
  await press("Enter");
  await expect(view.state).toHaveText("completed");
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing serious in the ${colorScheme} theme`, async ({ server, view, page }) => {
    await page.emulateMedia({ colorScheme });
    await view.open(server, await server.run(EVERY_STATUS), "?task=busy");
    await view.expectStatuses({ busy: "dispatched", broken: "failed" });
    await view.button(/^Harness/).click();
    await view.expectAccessible();

    await view.open(server, await server.apply(DIAMOND));
    await view.button("Run").click();
    await expect(view.button("Start")).toBeEnabled();
    await view.expectAccessible();
  });
}

test("every status is written out, not only coloured", async ({ server, view }) => {
  await view.open(server, await server.run(EVERY_STATUS));
  const words = ["done", "failed", "running", "ready", "needs you", "pending"];
  await expect(view.nodes.locator(".foot")).toContainText(words);
  await expect(view.node("ask")).toHaveAccessibleName("ask, needs you");
});

test("the browser names every task for a screen reader, drawn in full or as a block", async ({
  server,
  view,
  page,
}) => {
  const devtools = await page.context().newCDPSession(page);
  for (const size of [4, 600]) {
    const tasks = tasksOf(layered(size));
    await view.open(server, await server.apply({ tasks }));
    await expect(view.nodes.locator(".block")).toHaveCount(size === 4 ? 0 : size);
    const { nodes } = await devtools.send("Accessibility.getFullAXTree");
    const names = nodes.filter(({ role }) => role?.value === "option").map(({ name }) => String(name?.value));
    expect(names.sort()).toEqual(
      tasks.map(({ title, needs }) => `${title}, ${needs.length ? "pending" : "ready"}`).sort(),
    );
  }
});

test("the theme can be changed, and is remembered", async ({ server, view, page }) => {
  await view.open(server, await server.apply(DIAMOND));
  await view.menu("Dark theme");
  await view.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true });

  test("every control is on screen, and a gate can be answered", async ({ server, view, page }) => {
    await view.open(server, await server.run(EVERY_STATUS));
    await expect(view.button("Vertical layout")).toHaveAttribute("aria-pressed", "true");
    await expect(view.button("Approve")).toBeVisible();
    for (const button of await page.getByRole("button").all()) await expect(button).toBeInViewport({ ratio: 0.99 });
    await view.node("ask").tap();
    await view.button("Approve", view.panel).tap();
    await view.expectStatuses({ ask: "completed" });
  });

  test("two fingers zoom", async ({ server, view, page }) => {
    await view.open(server, await server.apply(DIAMOND));
    const before = await view.box("api");
    const devtools = await page.context().newCDPSession(page);
    const fingers = (apart: number) => [-apart, apart].map((offset, id) => ({ id, x: 190 + offset, y: 400 }));
    await devtools.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(40) });
    await devtools.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(80) });
    await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect.poll(async () => (await view.box("api")).width / before.width).toBeCloseTo(2, 1);
  });
});
