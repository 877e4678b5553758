import { join } from "node:path";
import { createInterface } from "node:readline";
import { audit, button, catchUp, confirm, expect, field, link, row, signIn, test } from "../support/fixtures";
import { ofMcp1 } from "../support/published";
import { type World, kitEntry, testkit } from "../support/world";

const head = '[inner]\nversion = "8.0.0"\n\n[mcp] # MaiBot\'s own\nenable = true\n';
const notes = kitEntry("notes", { tools: ["echo", "wipe"] }).replace("\n[[", "\n# My notes\n[[");
const original = `${head}${notes}\n# The bot\n[bot]\nnickname = "麦麦"\n`;

/** The tools that a client like MaiBot has had, after each time that it connected. */
function startMaibot(world: World): string[][] {
  const script = join(import.meta.dirname, "../support/like_maibot.py");
  const child = world.spawn(ofMcp1("python"), [script, "bot_config.toml"]);
  const lists: string[][] = [];
  child.stderr?.resume();
  if (child.stdout) createInterface(child.stdout).on("line", (line) => lists.push(JSON.parse(line)));
  return lists;
}

test("MaiBot is routed, follows a switch, a new service and a restart, and goes back", async ({ page, world }) => {
  test.slow();
  await world.start(original);
  const lists = startMaibot(world);
  const connects = (times: number, tools: string[]) =>
    expect.poll(() => [lists.length, lists.at(-1)], { timeout: 20_000 }).toEqual([times, tools]);
  await connects(1, ["echo", "wipe"]);
  await signIn(page, world);
  const [card, dialog] = [page.getByRole("region", { name: "MaiBot" }), page.getByRole("dialog")];
  expect(await audit(page, "routing-offer")).toEqual([]);

  await button(card, "Route MaiBot").click();
  await expect(dialog).toContainText("+# My notes");
  await expect(dialog).not.toContainText("mcpc_");
  expect(await audit(page, "routing-preview")).toEqual([]);
  await confirm(page, "Route MaiBot");
  await connects(2, ["echo", "wipe"]);
  await expect(card).toContainText(/Last call.*Connected/, { timeout: 10_000 });

  await page.goto(`${world.url}/tools`);
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
  await page.getByRole("switch", { name: /wipe/ }).click();
  await connects(3, ["echo"]);
  await world.api("POST", "/services", { name: "late", command: testkit, args: ['{"tools":["more"]}'] });
  await connects(4, ["echo", "more"]);
  await world.crashAndRestart();
  await connects(5, ["echo", "more"]);

  await signIn(page, world);
  await button(card, "Stop routing").click();
  await expect(dialog).toContainText("notes: MaiBot ignores deny_tools, and can call every tool.");
  expect(await audit(page, "routing-back")).toEqual([]);
  await confirm(page, "Move back");
  await connects(6, ["echo", "wipe", "more"]);
  await expect(row(page, "notes")).toContainText("can call every tool");
  await world.api("DELETE", "/services/late");
  expect(world.read()).toBe(original);
});

test("a refusal offers routing, which asks for the address, and a direct service is adopted", async ({
  page,
  world,
}) => {
  await world.start(original);
  await world.allConnected();
  await signIn(page, world, "/tools");
  await page.getByRole("switch", { name: /wipe/ }).click();
  await button(page.getByRole("alert"), "Route MaiBot").click();
  await confirm(page, "Route MaiBot");

  world.write("bot_config.toml", world.read().replace("\n# The bot", `${kitEntry("extra")}\n# The bot`));
  await page.goto(`${world.url}/plugins`);
  await catchUp(page, world);
  await button(page, "Change address").click();
  await field(page, "The console's address").fill("mcp-console:8741");
  expect(await audit(page, "routing-address")).toEqual([]);
  await button(page, "Continue").click();
  await confirm(page);
  await expect(page.getByText("it listens on this machine only")).toBeVisible();
  await expect(row(page, "extra")).toContainText("Direct");
  expect(await audit(page, "routing-direct")).toEqual([]);

  await button(page, "中文").click();
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await audit(page, "routing-narrow")).toEqual([]);
  await button(page, "接管").click();
  await confirm(page, "保存");
  await page.goto(`${world.url}/history`);
  await link(page, "编辑服务").click();
  await expect(field(page, "TOML")).toHaveValue(/# My notes.*name = "extra"/s);
});
