import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "@playwright/test";
import { DIAMOND, expect, test } from "../support/fixtures.ts";
import { orcaDag, scripted } from "../support/programs.ts";
import { type Plan, type Server, until } from "../support/server.ts";

const MARKUP = `<img src=x onerror="document.title='ran'">`;

async function open(page: Page, server: Server, path: "/fleet" | "/inbox"): Promise<void> {
  await page.goto(server.link(path));
  await page.waitForFunction(() => performance.getEntriesByName("desk-ready").length > 0);
}

async function runElsewhere(server: Server, plan: Plan): Promise<void> {
  const file = join(server.folder, "elsewhere.json");
  writeFileSync(file, JSON.stringify({ engine: "local", ...plan }));
  await server.cli(["run", file, "--detach"], server.otherWorkspace);
}

const titles = (page: Page) => page.locator("#rows tr:not([hidden]) .task a");
const cards = (page: Page) => page.locator("#cards").getByRole("form");

test("the inbox is ranked, keeps what is typed, and is answered by key", async ({ server, view, page }) => {
  await open(page, server, "/inbox");
  await expect(page.getByRole("heading", { name: "Nothing needs you" })).toBeVisible();
  const asking = await server.run(scripted(`ask ${MARKUP}`, "end", "when Green report succeeded green"));
  await cards(page).getByLabel("Your answer").fill("Gre");
  const tasks = [
    { id: "deploy", gate: "Deploy?" },
    { id: "tell", needs: ["deploy"], run: "true" },
    { id: "build", run: until("never") },
  ];
  await runElsewhere(server, { objective: "Release", tasks });
  await expect(cards(page).locator(".asked")).toHaveText(["Deploy?", MARKUP]);
  await expect(cards(page).first()).toContainText(/2 tasks wait, 1 can go on\s*other · Release/);
  await expect(page).toHaveTitle("(2) needs you · Inbox · orca-dag");
  await view.expectAccessible();

  await page.keyboard.type("en\n");
  await expect(cards(page)).toHaveCount(1);
  await expect.poll(async () => (await server.dag(asking)).nodes[0].result).toBe("green");
  // With no card chosen, a number answers nothing.
  for (const key of ["2", "j", "Enter"]) await page.keyboard.press(key);
  await expect(view.panel).toBeFocused();
  await expect(view.panel).toContainText("Deploy?");
  for (const key of ["Escape", "1"]) await page.keyboard.press(key);
  await expect(page).toHaveTitle("Inbox · orca-dag");
  await page.keyboard.press("a");
  await expect(page.getByRole("row", { name: /tell/ })).toContainText("done");
});

test("ten tabs hear of a question and of its answer", async ({ server, context }) => {
  test.slow();
  const other = await server.apply(DIAMOND);
  const tabs = [];
  for (let count = 0; count < 10; count++) {
    const tab = await context.newPage();
    await tab.goto(server.link(count % 2 ? `/runs/${other}` : "/fleet"));
    tabs.push(tab);
  }
  await server.run({ tasks: [{ id: "deploy", gate: "Deploy?" }] });
  for (const tab of tabs) await expect(tab).toHaveTitle(/^\(1\) needs you/);
  await tabs[9].getByRole("link", { name: "1 needs you in other Runs" }).click();
  await tabs[9].waitForFunction(() => performance.getEntriesByName("desk-ready").length > 0);
  await tabs[9].getByRole("button", { name: "Approve" }).click();
  for (const tab of tabs) await expect(tab.getByRole("link", { name: /needs you/ })).toBeHidden();
});

test("a tab that has missed an answer is told who gave it", async ({ server, view, page }) => {
  await server.run({ tasks: [{ id: "deploy", gate: "Deploy?" }] });
  await page.routeWebSocket(/stream/, () => undefined);
  await open(page, server, "/inbox");
  const [item] = await server.get<{ id: string }[]>("/api/inbox");
  await server.cli(["answer", item.id, "approved"]);
  await view.button("Reject").click();
  await expect(view.alerts).toContainText("already answered at the command line: approved");
});

test("an answer takes a Run in Orca only with consent", async ({ orca, view, page }) => {
  const run = orca.createRun("Made in Orca");
  orca.orchestrate("gate-create", `--task=${orca.addTask("First", "Nothing to do")}`, "--question=Go?");
  await orca.server.dag(run);
  await open(page, orca.server, "/inbox");
  await view.button("Approve").click();
  await expect(page.getByLabel("Take this Run")).toBeFocused();
  await page.getByLabel("Take this Run").check();
  await view.button("Approve").click();
  await expect(cards(page)).toHaveCount(0);

  const gate = orca.createRun("Answered in Orca");
  const asked = orca.orchestrate("gate-create", `--task=${orca.addTask("Second", "Nothing")}`, "--question=Now?");
  await orca.server.dag(gate);
  await expect(cards(page)).toHaveCount(1);
  orca.orchestrate("gate-resolve", `--id=${asked.gate.id}`, "--resolution=approved");
  await expect(cards(page)).toHaveCount(0);
});

test("the fleet is live, opens the task panel, and keeps its search, sort and filter", async ({
  server,
  view,
  page,
}) => {
  await open(page, server, "/fleet");
  const tasks = [
    { id: "b", title: "Bake", run: `echo '${MARKUP.replaceAll("'", "")}'; ${until("go")}` },
    { id: "a", title: "Assemble", run: "true" },
    { id: "c", title: "Carve", run: "false" },
  ];
  await server.run({ objective: "Cake", tasks });
  await runElsewhere(server, { objective: "Other", tasks: [{ id: "d", title: "Dust", run: "true" }] });
  await server.run(scripted("usage 42", "say Reading", "wait"));
  const row = (name: string) => page.getByRole("row", { name });
  await expect(row("export")).toContainText(/running.*small.*Reading.*42%.*0\.25 USD/s);
  await expect(row("Bake")).toContainText("<img src=x");
  await expect(titles(page)).toHaveText(["export", "Bake", "Carve", "Dust", "Assemble"]);
  rmSync(server.otherWorkspace, { recursive: true });
  await expect(row("Dust")).toContainText("folder gone");
  await view.expectAccessible();

  await row("export").locator(".activity").click();
  await expect(view.panel.getByRole("region", { name: "Transcript" })).toContainText("Reading");
  await row("Bake").locator(".activity").click();
  await view.button("Stop task", view.panel).click();
  await expect(view.panel).toContainText("Stopped by a person");
  await expect(row("Bake")).toContainText("failed");
  for (const key of ["Escape", "l"]) await page.keyboard.press(key);
  await view.dialog.getByLabel("In Review").check();
  await view.dialog.getByLabel("Your own").fill("oven");
  await view.button("Save").click();
  await expect(row("Bake").locator(".tape")).toHaveText(["In Review", "oven"]);

  await page.getByTitle("Sort by task").click();
  await expect(titles(page)).toHaveText(["Assemble", "Bake", "Carve", "Dust", "export"]);
  await page.getByTitle("Sort by task").click();
  await view.button("2 failed").click();
  await view.button("2 done").click();
  await page.getByRole("searchbox").fill("CAKE");
  await expect(titles(page)).toHaveText(["Carve", "Bake", "Assemble"]);
  await server.kill("SIGTERM");
  await server.start();
  await open(page, server, "/fleet");
  await expect(titles(page)).toHaveText(["Carve", "Bake", "Assemble"]);
  await view.button("oven").click();
  await expect(titles(page)).toHaveText(["Bake"]);
  await page.getByRole("searchbox").fill("nothing");
  await expect(page.getByText("Nothing matches")).toBeVisible();
});

test("an agent is started from the fleet, and earlier conversations are resumed", async ({ server, view, page }) => {
  const programs = join(server.folder, "bin");
  for (const folder of [programs, join(server.folder, "sessions")]) mkdirSync(folder);
  symlinkSync(join(dirname(orcaDag), "fake-acp"), join(programs, "codex-acp"));
  writeFileSync(join(server.folder, "sessions", "outside"), JSON.stringify({ steps: [], heard: ["About PLUM"] }));
  server.env.PATH = `${programs}:/usr/bin:/bin`;
  execFileSync("git", ["init", "-q"], { cwd: server.otherWorkspace, env: server.env });
  await server.cli([], server.otherWorkspace);
  await open(page, server, "/fleet");
  await page.keyboard.press("n");
  await expect(view.dialog.getByLabel("What should it do?")).toBeFocused();
  await page.keyboard.type("Find the PEAR\n@ say **found**");
  await view.dialog.getByLabel(/^Agent/).selectOption("codex");
  await view.button("Start").click();
  await expect(view.dialog.getByRole("alert")).toContainText("not installed");
  await view.dialog.getByLabel(/^Project/).selectOption(server.otherWorkspace);
  await view.expectAccessible();
  await view.button("Start").click();
  await expect(view.panel.locator(".message strong")).toHaveText("found");
  await expect(page.getByRole("row", { name: "Find the PEAR" })).toContainText(
    /done.*other.*orca-dag\/.*codex.*unknown/s,
  );

  for (const [group, word] of Object.entries({ Lanes: "PEAR", "codex remembers": "PLUM" })) {
    await view.button("Earlier conversations").click();
    await view.dialog.getByLabel(/^Project/).selectOption(server.otherWorkspace);
    await view.dialog.getByLabel(/^Agent/).selectOption("codex");
    await view.button("Browse").click();
    await view.dialog.getByRole("group", { name: group }).getByLabel(word).check();
    await view.dialog.getByLabel("What should it do next?").fill(`Go on\n@ when ${word} say remembered ${word}`);
    await view.button("Resume").click();
    await expect(view.panel.locator(".message")).toHaveText(`remembered ${word}`);
  }
});

test("the palette finds actions, Runs and tasks", async ({ server, view, page }) => {
  await server.run({ objective: "Elsewhere", tasks: [{ id: "far", title: "Far away", gate: "Go?" }] });
  await view.open(server, await server.apply(DIAMOND));
  const choose = async (words: string) => {
    await expect(view.dialog).toBeHidden();
    await page.keyboard.press("ControlOrMeta+k");
    await view.dialog.getByRole("combobox").fill(words);
    await expect(view.dialog.getByRole("option").first()).toContainText(words);
    await page.keyboard.press("Enter");
  };
  await choose("Write the docs");
  await expect(view.panel).toContainText("Write the docs");
  await choose("Dark theme");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await choose("Run");
  await view.button("Start", view.dialog).click();
  await expect(view.state).toHaveText("completed");
  await choose("Far away");
  await expect(view.panel).toContainText("Go?");
  await view.ready();
  await choose("Export the reports");
  await expect(view.state).toHaveText("completed");
  await view.ready();
  await page.keyboard.press("?");
  await expect(view.dialog).toContainText("Find any action, Run or task");
});

test("the timeline splits each task's time, and takes the graph back", async ({ server, view, page }) => {
  const tasks = [
    { id: "first", run: until("go"), estimate: "10m" },
    { id: "queued", run: "true", estimate: "1s" },
    { id: "last", needs: ["first"], gate: "Go?", run: "true", estimate: "5m" },
  ];
  await view.open(server, await server.run({ max_parallel: 1, tasks }));
  await page.keyboard.press("t");
  const timeline = page.getByRole("region", { name: "Timeline" });
  const track = (name: RegExp) => timeline.getByRole("button", { name });
  await expect(timeline).toContainText(/about 1[345]m \d+s of work left/);
  await expect(track(/^queued, waiting for a slot/)).toBeVisible();
  server.release("go");
  await expect(track(/^On the critical path: last, waiting for a person/)).toBeVisible();
  await expect(track(/^On the critical path: first, working/).locator("rect[data-tone]")).toHaveCount(1);
  await view.expectAccessible();

  await timeline.getByRole("slider").press("Home");
  await view.expectStatuses({ first: "dispatched", queued: "ready", last: "pending" });
  await view.button("Stop").press("Enter");
  await expect(view.alerts).toContainText("This is the Run as it was");
  const [item] = await server.get<{ id: string }[]>("/api/inbox");
  await server.cli(["answer", item.id, "approved"]);
  await timeline.getByTitle("Back to now").click();
  await view.expectStatuses({ first: "completed", last: "completed" });
  await expect(timeline).toContainText("Took");
  await track(/^queued/).click();
  await expect(view.panel).toContainText("queued");
});

test("each kind of notification can be switched off", async ({ server, view, page }) => {
  // Headless Chromium shows none, so the page is given something that notes them.
  await page.addInitScript(`window.told = [];
    window.Notification = class extends EventTarget {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, { body }) { super(); told.push(title + ": " + body); }
    };`);
  const listening = page.waitForEvent("websocket").then((socket) => socket.waitForEvent("framereceived"));
  await Promise.all([open(page, server, "/fleet"), listening]);
  await view.menu("Notifications…");
  await view.dialog.getByLabel("A task fails").uncheck();
  await server.run({ objective: "Ship", tasks: [{ id: "deploy", gate: "Deploy?", run: "false" }] });
  const [item] = await server.get<{ id: string }[]>("/api/inbox");
  await server.cli(["answer", item.id, "approved"]);
  await expect
    .poll(() => page.evaluate("told"))
    .toEqual(["deploy needs you · Ship: Deploy?", "Ship failed: 0 of 1 done"]);
});

test("a long fleet can be scrolled to its end, and a kept search finds its last row", async ({ server, page }) => {
  const tasks = Array.from({ length: 120 }, (_, at) => ({ id: `t${at}`, title: `Step ${at + 100}`, run: "true" }));
  await server.cli(["run", await server.apply({ tasks })]);
  await open(page, server, "/fleet");
  await expect(titles(page)).toHaveCount(tasks.length);
  const last = (await titles(page).last().textContent()) ?? "";
  await titles(page).first().hover();
  await page.mouse.wheel(0, 100_000);
  await expect(titles(page).last()).toBeInViewport();
  await expect(page.getByRole("button", { name: "Latest activity" })).toBeInViewport();

  await page.getByRole("searchbox").fill(last);
  await page.reload();
  await expect(page.getByRole("link", { name: last })).toBeInViewport();
});
