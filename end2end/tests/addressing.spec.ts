// A page or a button is about one service, wherever that has moved to and whatever it is called by now.
import { audit, button, catchUp, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";

const remote = (name: string, path: string): string =>
  `[[mcp.servers]]\nname = "${name}"\nenabled = false\ntransport = "sse"\nurl = "http://127.0.0.1:1/${path}"\n`;
const crm = remote("crm", "crm");

for (const [kind, name, others] of [
  ["with a slash", "acme/search", ""],
  ["that is shared", "twin", `\n${remote("twin", "other")}`],
]) {
  test(`a name ${kind} is saved and deleted after a service is added above it`, async ({ page, world }) => {
    await world.start(remote(name, "old") + others);
    await signIn(page, world);
    await row(page, name).getByRole("link").first().click();
    await field(page, "Service URL").fill("http://127.0.0.1:1/new");
    world.write("bot_config.toml", `${crm}\n${world.read()}`);
    await save(page);
    expect(world.read()).toBe(`${crm}\n${remote(name, "new")}${others}`);

    await expect(page.getByText("Saved and applied.")).toBeVisible();
    await page.reload();
    await expect(field(page, "Service URL")).toHaveValue(/new$/);
    await button(page, "Delete service").click();
    await expect(page.getByRole("dialog")).toContainText(`Delete “${name}”?`);
    world.write("bot_config.toml", `${remote("first", "first")}\n${world.read()}`);
    await button(page.getByRole("dialog"), "Delete service").click();
    await expect(page).toHaveURL(/\/plugins\/mcp$/);
    expect(world.read()).toBe(`${remote("first", "first")}\n${crm}${others}`);
  });
}

test("the page follows a rename, its undo, and a rename by hand", async ({ page, world }) => {
  await world.start(crm);
  await signIn(page, world, "/plugins/mcp/crm");
  const title = page.getByRole("heading", { level: 1 });
  await field(page, "Name").fill("sales");
  await field(page, "Service URL").fill("http://127.0.0.1:1/sales");
  await save(page);
  await expect(page).toHaveURL(/\/sales$/);
  await button(page, "Undo").click();
  await expect(page).toHaveURL(/\/crm$/);
  await expect(field(page, "Service URL")).toHaveValue(/crm$/);

  await field(page, "Service URL").fill("http://127.0.0.1:1/typed");
  world.write("bot_config.toml", remote("by/hand", "crm"));
  await button(page, "Save and apply").click();
  await confirm(page);
  await expect(title).toHaveText("by/hand");
  expect(world.read()).toBe(remote("by/hand", "typed"));
});

test("a service that is gone has no buttons, and what was typed waits for it", async ({ page, world }) => {
  await world.start(crm);
  await signIn(page, world, "/plugins/mcp/crm");
  await field(page, "Service URL").fill("http://127.0.0.1:1/typed");
  world.write("bot_config.toml", remote("other", "other"));
  await catchUp(page, world);
  await expect(page.getByText("“crm” is no longer in the file")).toBeVisible();
  await expect(button(page, "Delete service")).toBeHidden();
  await button(page, "Save and apply").click();
  await expect(page.getByRole("alert")).toContainText("Nothing was saved");
  expect(await audit(page, "service-gone")).toEqual([]);

  world.write("bot_config.toml", crm);
  await catchUp(page, world);
  await save(page);
  expect(world.read()).toBe(remote("crm", "typed"));
});

test("an unknown name, an unknown address and a stale callback each get a page", async ({ page, world }) => {
  await world.start(crm);
  await signIn(page, world, "/plugins/mcp/nobody");
  await expect(page.getByText("No service is named “nobody”.")).toBeVisible();
  await expect(button(page, "Restart")).toBeHidden();
  expect(await audit(page, "no-such-service")).toEqual([]);

  for (const [path, status, said] of [
    ["/no/such/page", 404, "Nothing is at this address."],
    ["/oauth/callback?code=1&state=old", 400, "This sign-in is unknown or has expired."],
  ] as const) {
    expect((await page.goto(world.url + path))?.status()).toBe(status);
    await expect(page.getByText(said)).toBeVisible();
    await expect(page.locator("html[data-hydrated]")).toBeAttached();
    expect(await audit(page, `failure-${status}`)).toEqual([]);
  }
  await link(page, "Open the console").click();
  await expect(row(page, "crm")).toBeVisible();
});

test("a move passes the neighbour that was shown, and keeps the focus", async ({ page, world }) => {
  const [a, b, c, added] = ["a", "b", "c", "added"].map((name) => remote(name, name));
  await world.start([a, b, c].join("\n"));
  await signIn(page, world, "/plugins/mcp");
  await button(page, "Move a down").focus();
  world.write("bot_config.toml", [added, a, b, c].join("\n"));
  for (const order of [
    [added, b, a, c],
    [added, b, c, a],
  ]) {
    await page.keyboard.press("Enter");
    await expect.poll(() => world.read()).toBe(order.join("\n"));
    await expect(page.getByRole("listitem").nth(order.indexOf(a)).getByRole("link")).toHaveText("a");
    await expect(button(page, "Move a down")).toBeFocused();
  }
});

test("the delete dialog can keep a heading", async ({ page, world }) => {
  await world.start(`${crm}\n# Tried in May\n${remote("old", "old")}`);
  await signIn(page, world, "/plugins/mcp");
  await button(page, "Delete service old").click();
  await expect(page.getByRole("dialog")).toContainText("-# Tried in May");
  await field(page, "Keep the comment above it").check();
  await expect(page.getByRole("dialog")).not.toContainText("-# Tried in May");
  expect(await audit(page, "delete")).toEqual([]);
  await confirm(page, "Delete service");
  expect(world.read()).toBe(`${crm}\n# Tried in May\n`);
});
