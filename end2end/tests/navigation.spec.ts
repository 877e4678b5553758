// Finding one's way: search, the keyboard, slow links and signing out.
import { setTimeout } from "node:timers/promises";
import { audit, button, catchUp, expect, field, link, row, signIn, test } from "../support/fixtures";
import { freePort, kitEntry } from "../support/world";

test("a name comes before a transport's label, and Back keeps the search", async ({ page, world }) => {
  await world.start(kitEntry("first") + kitEntry("my-local-files") + kitEntry("last"));
  await signIn(page, world);
  await page.getByRole("searchbox").fill("local");
  await expect(page.getByRole("listitem").first()).toContainText("my-local-files");

  await page.getByRole("searchbox").fill("files");
  for (const back of [() => page.goBack(), () => link(page, "Back to plugin extensions").click()]) {
    await row(page, "my-local-files").getByRole("link").first().click();
    await expect(field(page, "Name")).toBeVisible();
    await back();
    await expect(page.getByRole("searchbox")).toHaveValue("files");
    await expect(page.getByRole("listitem")).toHaveCount(1);
  }
  await link(page, "Manage services").click();
  await expect(page.getByRole("heading", { name: "Manage services" })).toBeVisible();
  await page.getByRole("searchbox").fill("last");
  await expect(page.getByRole("listitem")).toHaveCount(1);
});

test("the skip link leads to the content", async ({ page, world }) => {
  await world.start(kitEntry("kit"));
  await signIn(page, world);
  await page.keyboard.press("Tab");
  await expect(link(page, "Skip to content")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();
  await page.keyboard.press("Tab");
  await expect(page.getByRole("searchbox")).toBeFocused();
});

test("a row that fails on its URL or token says which, and leads to that field", async ({ page, world }) => {
  const refusing = await world.serve((_, response) => response.writeHead(401).end());
  const entry = (name: string, url: string) =>
    `[[mcp.servers]]\nname = "${name}"\ntransport = "streamable_http"\nurl = "${url}/mcp"\n`;
  const token = 'authorization = { mode = "bearer", bearer_token = "wrong" }\n';
  await world.start(entry("away", `http://127.0.0.1:${await freePort()}`) + entry("locked", refusing) + token);
  await signIn(page, world);
  for (const [name, said, input] of [
    ["away", "Service URL:", "Service URL"],
    ["locked", "Token:", "Token"],
  ]) {
    await expect(row(page, name)).toContainText(said);
    expect(await audit(page, "failing-rows")).toEqual([]);
    await link(row(page, name), "Edit").click();
    await expect(field(page, input)).toBeFocused();
    await link(page, "Back to plugin extensions").click();
  }
});

test("the log loads although each request outlasts the poll", async ({ page, world }) => {
  await world.start(kitEntry("kit"));
  await page.route("**/api/v1/**", async (route) => route.fallback(await setTimeout(1200, undefined)));
  await signIn(page, world, "/plugins/mcp/kit?tab=log");
  await expect(page.getByRole("log")).toContainText("connected");
});

test("a pager goes back when its list shrinks", async ({ page, world }) => {
  const tools = Array.from({ length: 60 }, (_, number) => `tool_${number}`);
  await world.start(kitEntry("few", { tools: ["only"] }) + kitEntry("many", { tools }));
  await world.allConnected();
  await signIn(page, world, "/tools");
  await button(page, "Next").click();
  await expect(page.getByText("51–61 / 61")).toBeVisible();
  await world.api("DELETE", "/services/many");
  await catchUp(page, world);
  await expect(row(page, "only")).toBeVisible();
  await expect(button(page, "Next")).toBeHidden();
});

test("signing out clears other tabs, and says so when it fails", async ({ page, secondTab, context, world }) => {
  await world.start(kitEntry("kit"));
  await signIn(page, world);
  await secondTab.goto(`${world.url}/plugins/mcp/kit`);
  await field(secondTab, "Command").fill("half typed");
  const cookies = await context.cookies();

  await page.route("**/api/v1/session", (route) => route.abort(), { times: 1 });
  await button(page, "Sign out").click();
  await expect(page.getByRole("alert")).toContainText("You are still signed in");

  await button(page, "Sign out").click();
  await expect(page).toHaveURL(/\/login$/);
  await expect(secondTab).toHaveURL(/\/login$/);
  await context.addCookies(cookies);
  expect((await page.request.get(`${world.url}/api/v1/state`)).status()).toBe(401);
});
