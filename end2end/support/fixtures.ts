import AxeBuilder from "@axe-core/playwright";
import { type Locator, type Page, type Request, test as base, expect } from "@playwright/test";
import { World } from "./world";

export { expect };

/** A panic, a failed hydration or a breach of the CSP fails any test. */
async function useWatched(page: Page, use: (page: Page) => Promise<void>): Promise<void> {
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      errors.push(message.text());
  });
  await use(page);
  expect(errors).toEqual([]);
}

export const test = base.extend<{ world: World; secondTab: Page }>({
  // Playwright reads a fixture's needs from this pattern, even when there are none.
  world: async ({}, use) => {
    const world = new World();
    await use(world);
    await world.end();
  },
  page: async ({ page }, use) => useWatched(page, use),
  secondTab: async ({ context }, use) => useWatched(await context.newPage(), use),
});

export async function signIn(page: Page, world: World, path?: string): Promise<void> {
  await page.goto(world.link);
  await page.waitForURL("**/plugins");
  if (path) await page.goto(world.url + path);
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
}

/** Makes the page poll now, as it does when its window is returned to, once the console has read the files. */
export async function catchUp(page: Page, world: World): Promise<void> {
  await world.api("GET", "/history");
  const asked = page.waitForRequest("**/api/v1/state");
  await page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await (await (await asked).response())?.finished();
}

/** Holds back the requests that `matches` picks, until the function that it returns is called. */
export async function holdBack(page: Page, matches: (request: Request) => boolean): Promise<() => void> {
  const { promise, resolve } = Promise.withResolvers<undefined>();
  await page.route("**/api/v1/**", async (route) => {
    if (matches(route.request())) await promise;
    await route.fallback();
  });
  return () => resolve(undefined);
}

/** A form with its secrets revealed is loaded by a POST too, just before it is saved. */
export const isWrite = (request: Request): boolean =>
  request.method() !== "GET" && !/dry_run|\/reveal/.test(request.url());

export const row = (page: Page, name: string): Locator =>
  page.getByRole("listitem").filter({ has: page.getByText(name, { exact: true }) });

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });

export const link = (within: Page | Locator, name: string): Locator => within.getByRole("link", { name, exact: true });

export const field = (within: Page | Locator, name: string): Locator => within.getByLabel(name, { exact: true });

/** Confirms the open dialog, and waits for the write that it makes. */
export async function confirm(page: Page, name = "Save"): Promise<void> {
  const written = page.waitForResponse((response) => isWrite(response.request()));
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
