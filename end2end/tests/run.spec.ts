import { spawn } from "node:child_process";
import { once } from "node:events";
import { DIAMOND, expect, test } from "../support/fixtures.ts";
import { orcaDag } from "../support/programs.ts";
import { until } from "../support/server.ts";

test("the demo runs through its gate to the end", async ({ server, view, page }) => {
  await page.goto(server.link("/"));
  await expect(page.getByText("orca-dag demo")).toBeVisible();
  const demo = spawn(orcaDag, ["demo"], { cwd: server.workspace, env: server.env, stdio: "ignore" });
  const ended = once(demo, "exit");
  try {
    await page.getByRole("form", { name: /^Gate/ }).getByRole("button").first().click({ timeout: 60_000 });
    await expect(view.state).toHaveText("completed", { timeout: 60_000 });
    await expect(page.locator('[data-task-id]:not([data-status="completed"])')).toHaveCount(0);
  } finally {
    demo.kill();
    await ended;
  }
});

test("Run shows what it will do, and does it only when agreed", async ({ server, view, page }) => {
  const tasks = [
    { id: "build", run: until("built") },
    { id: "check", needs: ["build"], run: "echo checked" },
  ];
  const run = await server.apply({ tasks });
  await view.open(server, run);
  await view.button("Run").click();
  for (const text of [server.workspace, until("built"), "echo checked", "not a git repository"]) {
    await expect(view.dialog).toContainText(text);
  }
  await view.button("Cancel").click();
  expect((await server.dag(run)).state).toBe("idle");

  await view.start();
  await view.expectStatuses({ build: "dispatched", check: "pending" });
  await expect(view.button("1 running")).toBeVisible();
  await expect(view.node("build")).toContainText(/running · \d+s/);
  server.release("built");
  await expect(view.button("2 done")).toBeVisible();
  await expect(page).toHaveTitle(/^completed/);
  await expect(view.button("Run")).toBeDisabled();
});

test("a missing harness blocks Run and says so", async ({ server, view }) => {
  await view.open(server, await server.apply({ tasks: [{ id: "write", spec: "Write it", harness: "kimi" }] }));
  await view.button("Run").click();
  await expect(view.dialog.locator(".problems")).toContainText("kimi");
  await expect(view.button("Start")).toBeDisabled();
});

test("max parallel, Pause and Stop act on a Run under way", async ({ server, view, page }) => {
  const tasks = ["a", "b", "c"].map((id) => ({ id, run: until(id) }));
  await view.open(server, await server.run({ max_parallel: 1, tasks }));
  await view.node("b").click();
  await expect(view.panel).toContainText("Waits for a free slot");
  await page.getByLabel("Max parallel").fill("2");
  await page.keyboard.press("Enter");
  await view.expectStatuses({ a: "dispatched", b: "dispatched", c: "ready" });

  await view.button("Pause").click();
  await expect(view.state).toHaveText("paused");
  server.release("a");
  await view.expectStatuses({ a: "completed", c: "ready" });
  await view.button("Resume").click();
  await view.expectStatuses({ c: "dispatched" });

  await view.button("Stop").click();
  await expect(view.state).toHaveText("stopped");
  await view.expectStatuses({ b: "ready", c: "ready" });
});

test("a gate floats by its task, and can be rejected, asked again and opened", async ({ server, view, page }) => {
  const gate = { question: "Where to?", options: ["staging", "production"] };
  await view.open(server, await server.run({ tasks: [{ id: "ship", gate, run: "true" }] }));
  const form = page.getByRole("form", { name: "Gate: ship" });
  await expect(form.getByRole("button")).toHaveText(["staging", "production", "Reject"]);
  const [task, note] = [await view.box("ship"), await form.boundingBox()];
  expect(note?.y).toBeGreaterThan(task.y + task.height);
  expect(note?.y).toBeLessThan(task.y + task.height + 40);

  await form.getByLabel("Note").fill("not on a Friday");
  await page.keyboard.press("Enter");
  await view.button("Reject").click();
  await view.expectStatuses({ ship: "failed" });
  await view.node("ship").click();
  await expect(view.panel).toContainText("rejected (not on a Friday)");

  await view.button("Retry").click();
  await view.button("staging", view.panel).click();
  await expect(view.state).toHaveText("completed");
});

test("the inbox finds a gate that is out of view", async ({ server, view, page }) => {
  await view.open(server, await server.run({ tasks: [{ id: "ask", title: "Sign off", gate: "All good?" }] }));
  await view.drag({ x: 1300, y: 200 }, { x: -1200, y: 0 });
  await expect(view.button("Approve")).toBeHidden();
  await expect(page).toHaveTitle(/^\(1\) needs you/);
  await view.pick("1 needs you", "Sign off");
  await expect(view.node("ask")).toBeInViewport();
  await view.button("Approve", view.panel).click();
  await view.expectStatuses({ ask: "completed" });
});

test("the panel follows output, keeps each attempt, and stops, retries and skips", async ({ server, view, page }) => {
  const tasks = [
    { id: "flaky", run: `echo started; ${until("more")}; echo went on; ${until("never")}` },
    { id: "after", needs: ["flaky"], run: "echo the result" },
  ];
  await view.open(server, await server.run({ tasks }), "?task=flaky");
  const output = page.getByRole("region", { name: "Output" });
  await expect(output).toHaveText("started");
  server.release("more");
  await expect(output).toHaveText("started went on");

  await view.button("Stop task").click();
  await expect(view.node("after")).toContainText("held back");
  await view.button("Retry").click();
  await expect(view.node("flaky")).toContainText("try 2");
  await expect(view.button(/^Try /)).toHaveText([/Try 1.*stopped/, /Try 2.*running/]);

  await view.button("Stop task").click();
  await view.button("Skip").click();
  await expect(view.node("flaky")).toContainText("skipped");
  await view.button("after", view.panel).click();
  await expect(view.panel.getByRole("heading", { name: "Result" })).toBeVisible();
  await expect(output).toHaveText("the result");
});

test("harness, model and effort are chosen for one task or several, and kept", async ({ server, view }) => {
  const tasks = ["a", "b", "c"].map((id) => ({ id, spec: "Do it" }));
  await view.open(server, await server.apply({ tasks }));
  await view.pick("Default harness", "gemini");
  await expect(view.node("c")).toContainText("gemini");

  await view.node("a").click();
  await view.pick("Harness", "codex", view.panel);
  await view.pick("Model", "some-model", view.panel);
  await view.pick("Effort", "high", view.panel);
  await expect(view.button("Effort high")).toBeVisible();
  await view.reload();
  await expect(view.button(/^(Harness|Model|Effort) /)).toHaveText([/codex/, /some-model/, /high/]);

  await view.node("b").click({ modifiers: ["Shift"] });
  await expect(view.button("Harness mixed")).toBeVisible();
  await view.pick("Harness", "./my-agent --quick", view.panel);
  await expect(view.nodes).toContainText(["my-agent", "my-agent", "gemini"]);
});

test("the picker lists Runs as they appear, and opens them", async ({ server, view, page }) => {
  await view.open(server, await server.apply(DIAMOND));
  const other = await server.apply({ objective: "Something else", tasks: [{ id: "only", run: "true" }] });
  await view.pick("Runs:", "Something else");
  await expect(page).toHaveURL(`${server.origin}/runs/${other}`);
  await expect(view.nodes).toHaveCount(1);
});

test("after the server is killed, the page says so, reconnects and has missed nothing", async ({ server, view }) => {
  const tasks = [
    { id: "slow", run: until("go"), retries: 1 },
    { id: "next", needs: ["slow"], run: "true" },
  ];
  await view.open(server, await server.run({ tasks }));
  await view.expectStatuses({ slow: "dispatched" });
  await view.page.evaluate(() => performance.mark("never reloaded"));

  await server.kill("SIGKILL");
  await expect(view.alerts).toContainText("Connection lost");
  server.release("go");
  await server.start();
  await view.expectStatuses({ slow: "completed", next: "completed" });
  await expect(view.alerts).toBeEmpty();
  expect(await view.page.evaluate(() => performance.getEntriesByName("never reloaded").length)).toBe(1);
});
