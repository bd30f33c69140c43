import { AxeBuilder } from "@axe-core/playwright";
import { type Locator, type Page, expect } from "@playwright/test";
import type { Server } from "./server.ts";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export function centre(box: Box) {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** The page, in the words a person would use for it. */
export class View {
  readonly page: Page;
  readonly panel: Locator;
  readonly dialog: Locator;
  readonly state: Locator;
  readonly alerts: Locator;
  readonly nodes: Locator;

  constructor(page: Page) {
    this.page = page;
    this.panel = page.getByRole("region", { name: "Task", exact: true });
    this.dialog = page.getByRole("dialog");
    this.state = page.getByRole("banner").getByRole("status");
    this.alerts = page.getByRole("main").getByRole("alert");
    this.nodes = page.locator("[data-task-id]");
  }

  async open(server: Server, run: string, query = ""): Promise<void> {
    await this.page.goto(server.link(`/runs/${run}${query}`));
    await this.ready();
  }

  async ready(): Promise<void> {
    await this.page.waitForFunction(() => performance.getEntriesByName("graph-ready").length > 0);
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.ready();
  }

  node(id: string): Locator {
    return this.page.locator(`[data-task-id=${JSON.stringify(id)}]`);
  }

  button(name: string | RegExp, within: Locator | Page = this.page): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  async expectStatuses(statuses: Record<string, string>): Promise<void> {
    for (const [id, status] of Object.entries(statuses)) {
      await expect(this.node(id)).toHaveAttribute("data-status", status);
    }
  }

  /** Presses Run and agrees. */
  async start(): Promise<void> {
    await this.button("Run").click();
    await this.button("Start", this.dialog).click();
    await expect(this.dialog).toBeHidden();
  }

  /** Opens the picker whose button starts with `name`, types, and takes the first match. */
  async pick(name: string, query: string, within: Locator | Page = this.page): Promise<void> {
    await this.button(new RegExp(`^${name}`), within).click();
    await this.page.getByRole("combobox").fill(query);
    await expect(this.page.getByRole("listbox", { name: "Choices" }).getByRole("option").first()).toContainText(query);
    await this.page.keyboard.press("Enter");
  }

  async menu(entry: string): Promise<void> {
    await this.button("Menu").click();
    await this.button(entry).click();
  }

  /** Where a task's card is on screen, once it has stayed there for several frames. */
  box(id: string): Promise<Box> {
    return this.node(id).evaluate(async (node) => {
      const measure = () => {
        const card = node.querySelector(".outline, .block") ?? node;
        const { x, y, width, height } = card.getBoundingClientRect();
        return { x: Math.round(x), y: Math.round(y), width: Math.round(width), height: Math.round(height) };
      };
      let last = measure();
      for (let still = 0; still < 6;) {
        await new Promise(requestAnimationFrame);
        const now = measure();
        still = JSON.stringify(now) === JSON.stringify(last) ? still + 1 : 0;
        last = now;
      }
      return last;
    });
  }

  /** How far task `to` is from task `from`, in widths of a card, which is the same at any zoom. */
  async offset(from: string, to: string) {
    const [a, b] = [await this.box(from), await this.box(to)];
    return { x: (b.x - a.x) / a.width, y: (b.y - a.y) / a.width };
  }

  async drag(from: { x: number; y: number }, by: { x: number; y: number }): Promise<void> {
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down();
    await this.page.mouse.move(from.x + by.x, from.y + by.y, { steps: 4 });
    await this.page.mouse.up();
  }

  /** The tasks that stand out while the others are dimmed. */
  lit(): Promise<(string | null)[]> {
    return this.page
      .locator("[data-dim] [data-lit]")
      .evaluateAll((nodes) => nodes.map((node) => node.getAttribute("data-task-id")));
  }

  async expectAccessible(): Promise<void> {
    const { violations } = await new AxeBuilder({ page: this.page }).analyze();
    const grave = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(grave.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join(" ")}`)).toEqual([]);
  }
}
