import { join } from "node:path";
import { DIAMOND, expect, test } from "../support/fixtures.ts";

test("a Run made in Orca is drawn as it grows, and run after a warning", async ({ orca, view }) => {
  await view.open(orca.server, orca.createRun("Made in Orca"));
  await expect(view.page.getByRole("heading", { name: "No tasks yet" })).toBeVisible();
  const first = orca.addTask("First", `@print at work\n@heartbeat\n@wait-file ${join(orca.server.workspace, "go")}`);
  await view.expectStatuses({ [first]: "ready" });
  await view.node(first).focus();
  const second = orca.addTask("Second", "Nothing to do", [first]);
  await view.expectStatuses({ [second]: "pending" });
  expect((await view.offset(first, second)).x).toBeGreaterThan(1);
  await expect(view.node(first)).toBeFocused();

  await view.button("Run").click();
  await expect(view.dialog).toContainText("takes the Run from another terminal");
  await expect(view.dialog).toContainText("without approvals");
  await view.button("Start").click();
  await view.node(first).click();
  await expect(view.page.getByRole("region", { name: "Output" })).toContainText("at work");
  await expect(view.panel).toContainText(/heartbeat \d+s ago/);
  orca.server.release("go");
  await expect(view.state).toHaveText("completed");
});

test("with several workspaces, Run asks which", async ({ orca, view }) => {
  const { server } = orca;
  await server.cli([], server.otherWorkspace);
  const run = orca.createRun("Anywhere");
  orca.addTask("Only", "Nothing to do");
  await view.open(server, run);
  await view.button("Run").click();
  await expect(view.dialog.getByRole("radio")).toHaveCount(2);
  await expect(view.button("Start")).toBeDisabled();
  await view.dialog.getByLabel(server.otherWorkspace).check();
  await view.button("Start").click();
  await expect(view.page.getByRole("banner")).toContainText("on Orca · other");
});

test("answering a gate takes the Run over only after asking", async ({ orca, view }) => {
  const run = orca.createRun("Gated");
  const task = orca.addTask("Deploy", "Nothing to do");
  orca.orchestrate("gate-create", `--task=${task}`, "--question=Deploy now?");
  await view.open(orca.server, run);
  await view.button("Approve").click();
  await view.button("Cancel", view.dialog).click();
  await view.expectStatuses({ [task]: "blocked" });
  await view.button("Approve").click();
  await view.button("Take over", view.dialog).click();
  await view.expectStatuses({ [task]: "ready" });
});

test("a worker's question, escalation, prompt and death are each answered in place", async ({ orca, view, page }) => {
  const run = orca.createRun("Needy");
  const ask = orca.addTask("Wonder", "@ask Which colour? | red,blue");
  const escalate = orca.addTask("Escalate", "@escalate The tests hang");
  const [menu, die] = [orca.addTask("Menu", "@menu"), orca.addTask("Die", "@die")];
  await view.open(orca.server, run);
  await view.start();
  const form = (name: string) => page.getByRole("form", { name });
  const result = async (id: string) => (await orca.server.dag(run)).nodes.find((node) => node.id === id)?.result;

  await view.pick("Find a task", "Wonder");
  await view.button("blue", form("The worker asks")).click();
  await expect.poll(() => result(ask)).toContain("answer: blue");

  await view.pick("Find a task", "Escalate");
  await form("The worker needs help").getByLabel("Your answer").fill("Skip the slow ones");
  await page.keyboard.press("Enter");
  await expect.poll(() => result(escalate)).toContain("Skip the slow ones");

  await view.pick("Find a task", "Menu");
  await view.button(/^2\./, form("stuck on a prompt")).click({ timeout: 60_000 });
  await view.expectStatuses({ [menu]: "completed" });

  await view.pick("Find a task", "Die");
  await view.button("Stop", form("The worker died")).click({ timeout: 60_000 });
  await view.expectStatuses({ [die]: "failed" });
});

test("when another terminal takes the Run, a banner says so and offers it back", async ({ orca, view }) => {
  const run = orca.createRun("Contested");
  const task = orca.addTask("Long", "@hang");
  await view.open(orca.server, run);
  await view.start();
  await view.node(task).click();
  await expect(view.page.getByRole("region", { name: "Output" })).toContainText("argv");
  orca.orchestrate("run-use", `--id=${run}`);
  await expect(view.alerts).toContainText("Another terminal took this Run");
  await view.button("Take it back").click();
  await view.button("Start").click();
  await expect(view.alerts).toBeEmpty();
});

test("models and other servers are listed in the panel", async ({ orca, view, page }) => {
  orca.fake("remote", "build-box");
  const run = orca.createRun("Placed");
  await view.open(orca.server, run, `?task=${orca.addTask("Only", "Nothing to do")}`);
  await view.pick("Harness", "opencode", view.panel);
  await view.button("Model default").click();
  await page.getByRole("option", { name: "beta/coder" }).click();
  await view.button("On this machine").click();
  await page.getByRole("option", { name: "build-box" }).click();
  await expect(view.button(/^(Model|On) /)).toHaveText([/beta\/coder/, /build-box/]);
});

test("New Run makes one, and clearing needs the words typed", async ({ orca, view, page }) => {
  const run = orca.createRun("Old");
  orca.addTask("Only", "Nothing to do");
  await view.open(orca.server, run);
  await view.menu("Clear Orca's tasks…");
  await expect(view.button("Clear all tasks")).toBeDisabled();
  await view.dialog.getByRole("textbox").fill("clear all");
  await view.button("Clear all tasks").click();
  await expect(view.nodes).toHaveCount(0);

  await view.button("New Run").click();
  await view.dialog.getByRole("textbox").fill("A fresh start");
  await page.keyboard.press("Enter");
  await expect(page).toHaveTitle(/^A fresh start/);
});

test("a stopped Orca is reported with its fix, but not on a local Run", async ({ orca, view, page }) => {
  const { server } = orca;
  orca.fake("stop");
  await page.goto(server.link("/"));
  await expect(page.locator(".problems")).toContainText(/not running.*To mend it, run/s);

  const asked: string[] = [];
  const run = await server.apply(DIAMOND);
  await expect(view.nodes).toHaveCount(5);
  page.on("request", (request) => asked.push(new URL(request.url()).pathname));
  await view.open(server, run);
  await view.start();
  await expect(view.state).toHaveText("completed");
  expect(asked).not.toContain("/api/page/problems");
});
