import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { DIAMOND, expect, test } from "../support/fixtures.ts";

test("the page says when Slack cannot be reached, and the Run goes on", async ({ server, view, page }, info) => {
  await server.kill("SIGTERM");
  const settings = { team: "T1", channel: "C1", owners: ["U1"] };
  writeFileSync(join(server.folder, "home", "slack.json"), JSON.stringify(settings));
  const down = createServer((_, response) => response.writeHead(503).end()).listen(0, "127.0.0.1");
  await once(down, "listening");
  server.env.ORCA_DAG_SLACK_API_URL = `http://127.0.0.1:${(down.address() as AddressInfo).port}/api`;
  server.env.ORCA_DAG_SLACK_BOT_TOKEN = "xoxb-dummy";
  server.env.ORCA_DAG_SLACK_APP_TOKEN = "xapp-dummy";
  await server.start();

  await view.open(server, await server.run(DIAMOND));
  await expect(view.state).toHaveText("completed");
  await expect(page.getByRole("alert")).toContainText("Slack cannot be reached");
  await page.screenshot({ path: info.outputPath("slack-down.png") });
  await server.kill("SIGTERM");
  down.close();
});
