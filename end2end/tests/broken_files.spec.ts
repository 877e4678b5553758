// A file that cannot be understood is edited and restored whole.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { audit, button, catchUp, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { kitEntry } from "../support/world";

const filler = Array.from({ length: 120 }, (_, number) => `key_${number} = ${number}\n`).join("");
const config = `[bot]\napi_key = "their-secret"\n${filler}\n[mcp]\n${kitEntry("kit")}env = { KEY = "our-secret" }\n\n[chat]\nsize = 1\n`;

test("a typo outside [mcp] is shown on its line, with secrets hidden until asked for", async ({ page, world }) => {
  const broken = config.replace("[chat]", "chat]");
  const line = broken.split("\n").indexOf("chat]") + 1;
  await world.start(config);
  await signIn(page, world);
  world.write("bot_config.toml", broken);
  await catchUp(page, world);
  await link(page, "Edit as text").click();
  await expect(page.locator("mark")).toHaveText(String(line));
  await expect(page.locator("mark")).toBeInViewport();
  await expect(field(page, "TOML")).not.toHaveValue(/secret/);
  expect(await audit(page, "whole-file")).toEqual([]);

  await field(page, "TOML").fill((await field(page, "TOML").inputValue()).replace("chat]", "[chat]"));
  await button(page, "Reveal secrets").click();
  await expect(field(page, "TOML")).toHaveValue(config);
  await save(page);
  expect(world.read()).toBe(config);
  await expect(field(page, "TOML")).toHaveValue(/^\[mcp\]/);
  await expect(page.getByText("Unsaved changes")).toBeHidden();
});

test("a restore mends a broken, deleted or emptied file, and can be undone", async ({ page, world }) => {
  await world.start(config);
  await signIn(page, world, "/history");
  const broken = config.replace("[chat]", "chat]");
  const spoil = [
    () => rmSync(join(world.folder, "bot_config.toml")),
    () => world.write("bot_config.toml", ""),
    () => world.write("bot_config.toml", broken),
  ];
  for (const damage of spoil) {
    damage();
    await catchUp(page, world);
    await expect(page.getByRole("alert")).toContainText("Running services are left as they were");
    await expect(page.getByRole("listitem").first()).toContainText(/deleted or emptied|could not be understood/);
    await button(page, "Restore").first().click();
    await confirm(page, "Restore");
    expect(world.read()).toBe(config);
    await expect(page.getByRole("alert")).toBeHidden();
  }
  await button(page, "Undo").click();
  await expect.poll(() => world.read()).toBe(broken);
});

test("services keep running, and a key is revoked, while the file is broken", async ({ page, world }) => {
  await world.start(config);
  await world.allConnected();
  const { key } = await world.api<{ key: string }>("POST", "/keys", { name: "laptop" });
  world.write("bot_config.toml", config.replace("[mcp]\n", '[mcp]\nenable = "true"\n'));
  await signIn(page, world);
  await expect(page.getByRole("alert")).toContainText("enable: must be true or false");
  await expect(row(page, "kit")).toContainText("Connected");
  await link(page, "Connect").click();
  await button(page, "Revoke laptop").click();
  await confirm(page, "Revoke");
  expect(await world.listed("/mcp", key)).toBeUndefined();
});
