import AxeBuilder from "@axe-core/playwright";
import { type Locator, type Page, test as base, expect } from "@playwright/test";
import { World } from "./world";

export { expect };

export const test = base.extend<{ world: World }>({
  // Playwright reads a fixture's needs from this pattern, even when there are none.
  world: async ({}, use) => {
    const world = new World();
    await use(world);
    await world.end();
  },
  // A panic, a failed hydration or a breach of the CSP fails any test.
  page: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        errors.push(message.text());
    });
    await use(page);
    expect(errors).toEqual([]);
  },
});

export async function signIn(page: Page, world: World, path?: string): Promise<void> {
  await page.goto(world.link);
  await page.waitForURL("**/plugins");
  if (path) await page.goto(world.url + path);
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
}

export const row = (page: Page, name: string): Locator =>
  page.getByRole("listitem").filter({ has: page.getByText(name, { exact: true }) });

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });

export const link = (within: Page | Locator, name: string): Locator => within.getByRole("link", { name, exact: true });

export const field = (within: Page | Locator, name: string): Locator => within.getByLabel(name, { exact: true });

/** Confirms the open dialog, and waits for the write that it makes. */
export async function confirm(page: Page, name = "Save"): Promise<void> {
  const written = page.waitForResponse(
    (response) => response.request().method() !== "GET" && !response.url().includes("dry_run"),
  );
  await button(page.getByRole("dialog"), name).click();
  expect((await written).status()).toBeLessThan(300);
}

export async function save(page: Page): Promise<void> {
  await button(page, "Save and apply").click();
  await confirm(page);
}

/** The page's accessibility faults. With SCREENSHOTS set, it is also saved to that folder under this name. */
export async function audit(page: Page, name: string): Promise<string[]> {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
  const { violations } = await new AxeBuilder({ page }).analyze();
  const faults = violations.flatMap((fault) => fault.nodes.map((node) => `${fault.id}: ${node.html.slice(0, 200)}`));
  const tooWide = await page.evaluate(() => document.documentElement.scrollWidth > window.innerWidth);
  return tooWide ? [...faults, "the page is wider than the window"] : faults;
}
