import { DIAMOND, expect, test } from "../support/fixtures.ts";

const HOSTILE = `</script></title><img src="http://example.com/x" onerror="alert(1)">"'&`;

test("the link signs a browser in and leaves no token behind", async ({ server, view, page }) => {
  const run = await server.apply(DIAMOND);
  expect((await page.goto(`${server.origin}/runs/${run}`))?.status()).toBe(401);
  await expect(page.getByText("orca-dag open")).toBeVisible();

  await view.open(server, run, "?task=api");
  await expect(page).toHaveURL(`${server.origin}/runs/${run}?task=api`);
  await view.reload();
  await view.start();
  await expect(view.state).toHaveText("completed");
});

test("with only the cookie, the page reads but is told how to sign in when it writes", async ({
  server,
  view,
  page,
}) => {
  const run = await server.apply(DIAMOND);
  await view.open(server, run);
  await page.evaluate(() => localStorage.clear());
  await view.button("Run").click();
  await view.button("Start").click();
  await expect(view.dialog.getByRole("alert")).toContainText("orca-dag open");
  expect((await server.dag(run)).state).toBe("idle");
});

test("text from a plan or an agent stays text", async ({ server, view, page }) => {
  const spec = `**Bold** ${HOSTILE}\n\n[click](javascript:alert(1)) ![pixel](http://example.com/pixel.png)`;
  const tasks = [
    { id: "agent", title: HOSTILE, spec, harness: "cat" },
    { id: "gate", needs: ["agent"], gate: { question: HOSTILE, options: [HOSTILE] } },
  ];
  const run = await server.apply({ objective: HOSTILE, tasks });
  await view.open(server, run, "?task=agent");
  await view.start();
  for (const load of ["live", "from the server"]) {
    await expect(view.panel.getByRole("heading", { level: 2 }), load).toHaveText(HOSTILE);
    await expect(page.getByRole("region", { name: "Output" })).toContainText(HOSTILE);
    await expect(view.button(HOSTILE, page.getByRole("form"))).toBeVisible();
    await expect(view.panel.locator("strong").last()).toHaveText("Bold");
    await expect(page.locator("main img, main script, a[href^=javascript]")).toHaveCount(0);
    expect(await page.title()).toContain(HOSTILE);
    await view.reload();
  }
});

test("pages have a strict policy, and static files are compressed and cached for good", async ({
  server,
  view,
  page,
}) => {
  const wasm = page.waitForResponse(/\.wasm$/);
  const document = await page.goto(server.link(`/runs/${await server.apply(DIAMOND)}`));
  await view.ready();
  const policy = document?.headers()["content-security-policy"];
  expect(policy).toMatch(/default-src 'none'.*'nonce-.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/'unsafe-|http|\*/);
  expect((await wasm).headers()).toMatchObject({
    "content-encoding": "br",
    "cache-control": expect.stringContaining("immutable"),
  });
  expect(await page.evaluate(() => [...window.document.fonts].some((font) => font.status === "loaded"))).toBe(true);
});

test("an unknown Run or page says where to go", async ({ server, view, page }) => {
  await server.apply(DIAMOND);
  for (const path of ["/runs/no-such-run", "/no/such/page"]) {
    expect((await page.goto(server.link(path)))?.status()).toBe(404);
    await expect(page.getByRole("heading", { name: "Nothing here" })).toBeVisible();
  }
  await page.getByRole("link", { name: "open the latest" }).click();
  await expect(view.nodes).toHaveCount(5);
});
