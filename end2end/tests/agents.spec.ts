import { expect, test } from "../support/fixtures.ts";
import { scripted } from "../support/programs.ts";

test("a conversation is watched, answered and steered", async ({ server, view, page }, info) => {
  const work = ["think Where is it?", "say <b>Looking</b> **here**", "shell echo tested", "usage 42", "wait"];
  const steered = ["echo", "wait", "model", "wait", "say connected", "wait", "report succeeded exported"];
  await view.open(server, await server.run(scripted(...work, ...steered)));
  await page.getByRole("button", { name: "Allow once" }).first().click();
  await view.node("export").click();
  const transcript = view.panel.getByRole("region", { name: "Transcript" });
  await expect(transcript.locator(".message")).toHaveText("<b>Looking</b> here");
  await expect(transcript).toContainText("echo tested · completed");
  await expect(view.panel).toContainText("Context 42% full · 0.25 USD");

  // Larger than the web framework's default limit on a request.
  await view.panel
    .getByLabel("Images")
    .setInputFiles({ name: "a.png", mimeType: "image/png", buffer: Buffer.alloc(3 << 20) });
  await view.panel.getByLabel("Message").fill("Use commas");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("for fields");
  await page.keyboard.press("Enter");
  await expect(transcript).toContainText("Use commas … (+1 image)");
  await expect(transcript.locator(".message").last()).toHaveText("Use commas for fields");
  await view.panel.getByLabel("Model now").selectOption("large");
  await expect(transcript.locator(".message").last()).toHaveText("large");

  await view.panel.getByText("MCP servers").click();
  await view.panel.getByLabel("Name").fill("docs");
  await view.panel.getByLabel("Command").fill("docs-server");
  await view.button("Connect").click();
  await expect(view.button("Disconnect docs")).toBeVisible();
  await expect(transcript.locator(".message").last()).toHaveText("connected");
  await page.screenshot({ path: info.outputPath("conversation.png") });
  await view.expectAccessible();

  await view.button("Interrupt").click();
  await page.getByRole("button", { name: "Go on" }).first().click();
  await expect(view.state).toHaveText("completed");
  await expect(view.button("Interrupt")).toBeHidden();
});

test("the confirmation shows and sets the permissions", async ({ server, view, page }, info) => {
  await view.open(server, await server.apply(scripted("shell true", "report succeeded done")));
  await view.button("Run").click();
  await expect(view.dialog.getByRole("radio", { name: /^default/ })).toBeChecked();
  await view.dialog.getByRole("radio", { name: /^allow/ }).check();
  await page.screenshot({ path: info.outputPath("permissions.png") });
  await view.button("Start").click();
  await expect(view.state).toHaveText("completed");
});

test("a lane that has ended takes its next turn from its panel", async ({ server, view, page }) => {
  const harness = scripted().tasks[0].harness as string;
  const handle = await server.cli(["dispatch", "--agent", harness, "@ say first"]);
  await view.open(server, /lane_\w+/.exec(handle)?.[0] ?? "");
  await view.node("lane").click();
  await view.panel.getByLabel("Message").fill("@ say second");
  await page.keyboard.press("Enter");
  await expect(view.panel).toContainText(/Result\s*second/);
});
