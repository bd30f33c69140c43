import type { Page } from "@playwright/test";
import { DIAMOND, expect, test } from "../support/fixtures.ts";
import { layered, tasksOf } from "../support/graphs.ts";
import { type Server, until } from "../support/server.ts";
import { type View, centre } from "../support/view.ts";

function edges(server: Server, run: string) {
  return expect.poll(async () => {
    const dag = await server.get<{ edges: { source: string; target: string }[] }>(`/api/dag?run=${run}`);
    return dag.edges.map(({ source, target }) => `${source}>${target}`).sort();
  });
}

async function drawEdge(view: View, from: string, to: string): Promise<void> {
  const [source, target] = [await view.box(from), centre(await view.box(to))];
  await view.node(from).hover();
  const knob = { x: source.x + source.width - 2, y: centre(source).y };
  await view.drag(knob, { x: target.x - knob.x, y: target.y - knob.y });
}

async function drop(page: Page, name: string, text: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const data = new DataTransfer();
      data.items.add(new File([text], name));
      return data;
    },
    [name, text],
  );
  await page.dispatchEvent("main", "dragover", { dataTransfer });
  await expect(page.getByText("Drop a plan, a tasks.json")).toBeVisible();
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

test("an empty Run is filled by keyboard, and runs", async ({ server, view, page }) => {
  const { run } = await server.post<{ run: { id: string } }>("/api/runs", { objective: "From nothing" });
  await view.open(server, run.id);
  await view.button("Add a task").click();
  await expect(view.dialog.getByLabel("Title")).toBeFocused();
  await page.keyboard.type("Say hello");
  await view.dialog.getByLabel("A command").check();
  await view.button("Add", view.dialog).click();
  await expect(view.dialog.getByRole("alert")).toContainText("a command to run");
  await view.expectAccessible();
  await view.dialog.getByLabel("Shell command").fill("echo hello");
  await page.keyboard.press("Control+Enter");
  await expect(view.node("say-hello")).toBeFocused();
  await expect(view.panel).toContainText("echo hello");

  await page.keyboard.press("n");
  await view.dialog.getByLabel("Only a gate").check();
  await view.dialog.getByLabel("Title").fill("Happy?");
  await page.keyboard.press("Enter");
  await edges(server, run.id).toEqual(["say-hello>happy"]);
  await view.start();
  await view.button("Approve").click();
  await expect(view.state).toHaveText("completed");
});

test("edges are drawn and removed, a cycle is refused, and all is undone and redone", async ({
  server,
  view,
  page,
}) => {
  const run = await server.apply(DIAMOND);
  const first = ["api>ship", "design>api", "design>docs", "docs>ship"];
  await view.open(server, run);
  await drawEdge(view, "ship", "design");
  await expect(view.alerts).toContainText("cycle: design -> ship -> api -> design");
  await drawEdge(view, "lint", "ship");
  await edges(server, run).toEqual([...first, "lint>ship"]);

  await view.node("docs").click();
  await page.locator('.cut[data-need="design"]').click();
  await edges(server, run).toEqual(["api>ship", "design>api", "docs>ship", "lint>ship"]);
  await view.node("api").click();
  await page.keyboard.press("Delete");
  await expect(view.node("api")).toHaveCount(0);
  const last = ["design>ship", "docs>ship", "lint>ship"];
  await edges(server, run).toEqual(last);

  for (let step = 0; step < 3; step++) await page.keyboard.press("Control+z");
  await edges(server, run).toEqual(first);
  await expect(view.button("Undo")).toBeDisabled();
  for (let step = 0; step < 3; step++) await page.keyboard.press("Control+Shift+z");
  await edges(server, run).toEqual(last);
});

test("a task is changed and given a gate while the Run runs, but not a running one", async ({ server, view, page }) => {
  const tasks = [
    { id: "slow", run: until("go") },
    { id: "later", needs: ["slow"], run: "echo old", retries: 2 },
  ];
  await view.open(server, await server.run({ tasks }));
  await view.node("slow").click();
  await view.button("Delete task").click();
  await expect(view.alerts).toContainText("is running; stop it");

  await view.node("later").click();
  await page.keyboard.press("g");
  await expect(view.dialog.getByLabel("Gate", { exact: true })).toBeFocused();
  await page.keyboard.type("Go on?");
  await view.dialog.getByLabel("Shell command").fill("echo new");
  await view.button("Add a need…").click();
  await page.keyboard.press("Escape");
  await view.dialog.getByText("More").click();
  await expect(view.dialog.getByLabel("Any other keys")).toHaveValue("retries: 2\n");
  await view.button("Save").click();
  await expect(view.panel).toContainText("echo new");
  server.release("go");
  await view.button("Approve").click();
  await expect(view.state).toHaveText("completed");
});

test("a form that another edit has overtaken is refused, and keeps what was typed", async ({ server, view }) => {
  const run = await server.apply(DIAMOND);
  await view.open(server, run);
  await view.node("design").dblclick();
  await view.dialog.getByLabel("Title").fill("Mine");
  const form = { title: "Theirs", kind: "run", text: "true" };
  await server.post(`/api/runs/${run}/edits`, { edit: { task: { name: "design", form } } });
  await expect(view.node("design")).toContainText("Theirs");
  await view.button("Save").click();
  await expect(view.dialog.getByRole("alert")).toContainText("has changed since");
  await expect(view.dialog.getByLabel("Title")).toHaveValue("Mine");
});

test("an edit to a large graph is drawn, and laid out afterwards", async ({ server, view, page }) => {
  await view.open(server, await server.apply({ tasks: tasksOf(layered(300)) }), "?task=t299");
  await page.keyboard.press("n");
  await view.dialog.getByLabel("Title").fill("Last");
  await page.keyboard.press("Enter");
  await expect(view.nodes).toHaveCount(301);
  await expect.poll(async () => (await view.offset("t299", "last")).x).toBeGreaterThan(1);
});

test("on Orca a task is added in place, and a draft is published and followed", async ({ orca, view, page }) => {
  const run = orca.createRun("Made in Orca");
  const first = orca.addTask("First", "Nothing to do");
  await view.open(orca.server, run, `?task=${first}`);
  await view.button("Add a task").click();
  await expect(view.dialog).toContainText("takes the Run");
  await view.dialog.getByLabel("Title").fill("Second");
  await view.button("Add", view.dialog).click();
  await expect(page.getByRole("option", { name: /^Second/ })).toHaveAttribute("data-task-id", /^task_/);

  await view.button("Edit task").click();
  await view.dialog.getByLabel("Title").fill("Renamed");
  await view.button("Save").click();
  await expect(view.alerts).toContainText("A draft of 1 change");
  await view.reload();
  await expect(page.getByRole("option", { name: "Renamed, in the draft" })).toBeVisible();
  await view.button("Publish").click();
  await page.waitForURL((url) => !url.pathname.includes(run));
  await expect(page.getByRole("option", { name: "Renamed, pending" })).toBeVisible();
});

test("a dropped file says what was guessed, and makes a Run or changes one", async ({ server, view, page }) => {
  const run = await server.apply(DIAMOND);
  await view.open(server, run);
  await drop(page, "broken.yaml", "tasks:\n  - id: a\n    runn: x\n");
  await expect(view.dialog.getByRole("alert")).toContainText("3:5: unknown key");
  await expect(view.button("Apply")).toBeDisabled();
  await view.button("Cancel").click();

  await drop(page, "plan.json", JSON.stringify({ ...DIAMOND, tasks: DIAMOND.tasks.slice(0, 4) }));
  await view.dialog.getByLabel("Change this Run").check();
  await expect(view.dialog).toContainText("- lint");
  await view.button("Apply").click();
  await expect(view.nodes).toHaveCount(4);

  const tasks = [
    { id: 1, title: "<b>One</b>", status: "done", dependencies: [] },
    { id: 2, title: "Two", status: "pending", dependencies: [1, 99] },
  ];
  await drop(page, "tasks.json", JSON.stringify({ tasks }));
  await expect(view.dialog).toContainText("<b>One</b>");
  await expect(view.dialog.getByRole("list")).toContainText("99");
  await view.expectAccessible();
  await view.button("Apply").click();
  await page.waitForURL((url) => !url.pathname.includes(run));
  await view.expectStatuses({ "1": "completed", "2": "ready" });
});
