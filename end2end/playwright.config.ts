import { defineConfig } from "@playwright/test";
import { launchOptions } from "./support/programs.ts";

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: { launchOptions, viewport: { width: 1360, height: 820 }, screenshot: "only-on-failure" },
});
