import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "../support/fixtures.ts";
import type { Server } from "../support/server.ts";

/** A repository with one commit, and `PRD.md` uncommitted. */
function makeRepository(server: Server): void {
  const commit = "git -c user.name=Tester -c user.email=tester@example.com commit -qm first";
  const script = `git init -q -b main; echo one > file.txt; git add .; ${commit}; echo plan > PRD.md`;
  execFileSync("sh", ["-ec", script], { cwd: server.workspace, env: server.env });
}

test("work is reviewed with its diff, checked as a whole and landed", async ({ server, view, page }) => {
  makeRepository(server);
  const harness = "echo '<b>line</b>' >> file.txt";
  const tasks = [{ id: "write", spec: "Write it", harness, verify: "echo all green", review: "human" }];
  await view.open(server, await server.apply({ objective: "Add a line", tasks }));
  await view.button("Run").click();
  await expect(view.dialog).toContainText(/start from main.*PRD\.md/s);
  await view.dialog.getByLabel("One shared folder").check();
  await expect(view.dialog).toContainText("change its files directly");
  await view.dialog.getByLabel("A worktree for each task").check();
  await expect(view.dialog).toContainText("PRD.md");
  await view.button("Start").click();

  await view.expectStatuses({ write: "blocked" });
  await view.node("write").click();
  await expect(view.panel.locator(".patch pre .added")).toHaveText(["+<b>line</b>"]);
  await expect(view.panel.getByRole("region", { name: "Check" })).toContainText("all green");
  await view.panel.getByLabel("Comment").fill("one more");
  await view.button("Request changes", view.panel).click();
  await expect(view.panel.locator(".patch pre .added")).toHaveCount(2);
  await expect(view.panel).toContainText(/Reviews.*one more/s);
  await view.expectAccessible();
  await view.button("Approve", view.panel).click();

  await view.button("Result").click();
  await expect(view.dialog).toContainText("orca-dag/add-a-line-");
  await expect(view.dialog.locator(".patch summary")).toHaveText([/file\.txt\s*\+2\s*−0/]);
  await view.button("Open a pull request").click();
  await expect(view.dialog.locator(".consent")).toContainText("PRD.md");
  await view.dialog.getByLabel("Pull request").fill("https://example.com/pull/1");
  await page.keyboard.press("Tab");
  await expect(view.dialog.getByRole("link")).toHaveAttribute("href", "https://example.com/pull/1");
  await view.button("Land in my checkout").click();
  await expect(view.dialog.getByRole("status")).toContainText("Landed on main");
  await view.expectAccessible();
  expect(readFileSync(join(server.workspace, "file.txt"), "utf8")).toBe("one\n<b>line</b>\n<b>line</b>\n");
});

test("a conflict, a failed check and a rerun each take one press", async ({ server, view }) => {
  makeRepository(server);
  const tasks = [
    { id: "a", run: "echo a >> file.txt" },
    { id: "b", run: "echo b >> file.txt" },
    { id: "c", needs: ["a", "b"], run: "echo c > c", verify: "false" },
  ];
  await view.open(server, await server.run({ tasks }));
  await view.button("Rerun b on top of a").click();
  await view.expectStatuses({ c: "failed" });
  await view.node("c").click();
  await view.button("Accept anyway", view.panel).click();
  await expect(view.state).toHaveText("completed");
  await expect(view.panel).toContainText("Accepted anyway in the page");

  await view.button("b", view.panel).click();
  await view.button("Rerun", view.panel).click();
  await expect(view.alerts).toContainText("1 finished task is out of date");
  await view.button("Rerun them").click();
  await view.expectStatuses({ b: "completed", c: "failed" });
  await expect(view.state).toHaveText("failed");

  await view.menu("Delete this Run…");
  await view.button("Delete", view.dialog).click();
  await expect(view.dialog).toContainText("it has work that no task passed on: c");
});
