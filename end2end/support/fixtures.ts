import { test as base, expect } from "@playwright/test";
import { Orca } from "./orca.ts";
import { type Plan, Server } from "./server.ts";
import { View } from "./view.ts";

export { expect };

/** What Chromium logs by itself for a refusal or a lost server, which several tests bring about. */
const NETWORK_NOISE = /^Failed to load resource|^WebSocket connection/;

export const test = base.extend<{ server: Server; orca: Orca; view: View }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const server = new Server();
    await server.start();
    await use(server);
    await server.dispose();
  },

  // eslint-disable-next-line no-empty-pattern -- as above
  orca: async ({}, use) => {
    const orca = new Orca(new Server());
    await orca.server.start();
    await use(orca);
    await orca.server.kill("SIGTERM");
    orca.fake("teardown");
    await orca.server.dispose();
  },

  /** Fails the test on a panic, a hydration error, a breach of the page's policy or a request to another host. */
  view: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      const grave = ["error", "warning"].includes(message.type());
      if (grave && !NETWORK_NOISE.test(message.text())) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url())) faults.push(`requested ${request.url()}`);
    });
    await use(new View(page));
    expect(faults).toEqual([]);
  },
});

/** `design` leads through `api` and `docs` to `ship`, and `lint` stands alone. */
export const DIAMOND: Plan = {
  objective: "Export the reports",
  tasks: [
    { id: "design", title: "Design it", run: "true" },
    { id: "api", title: "Write the endpoint", needs: ["design"], run: "true", estimate: "1h" },
    { id: "docs", title: "Write the docs", needs: ["design"], run: "true", estimate: "1m" },
    { id: "ship", title: "Ship it", needs: ["api", "docs"], run: "true" },
    { id: "lint", title: "Lint", run: "true" },
  ],
};
