import { chmodSync } from "node:fs";
import type { Page } from "@playwright/test";
import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { localEntry, nodeProgram } from "../support/world";

const head = `# My bot\n[bot]\nnickname = '麦麦' # her name\n\n[mcp] # tools\nenable = true\n\n# Kept for later\n[[mcp.servers]]\nname = "spare"\nenabled = false # not yet\ncommand = 'uvx'\n`;
const tail = `\n# Not ours\n[webui]\nport = 8001`;

const entry = (name: string, transport: string, rest: string): string =>
  `\n[[mcp.servers]]\nname = "${name}"\nenabled = true\ntransport = "${transport}"\n${rest}\n`;

async function addLocal(page: Page, name: string, command: string, args: string[]): Promise<string> {
  await link(page, "Add service").click();
  await field(page, "Name").fill(name);
  await field(page, "Command").fill(command);
  for (const [index, argument] of args.entries()) {
    await button(page, "Add argument").click();
    await field(page, `Argument ${index + 1}`).fill(argument);
  }
  await save(page);
  const list = args.length ? `\nargs = [${args.map((argument) => `"${argument}"`).join(", ")}]` : "";
  return entry(name, "stdio", `command = "${command}"${list}`);
}

async function addRemote(page: Page, name: string, label: string, transport: string, url: string): Promise<string> {
  await link(page, "Add service").click();
  await field(page, "Name").fill(name);
  await page.getByRole("radio", { name: label }).check();
  await field(page, "Service URL").fill(url);
  await button(page, "Test connection").click();
  await expect(page.getByText("get-sum", { exact: true })).toBeVisible();
  await save(page);
  return entry(name, transport, `url = "${url}"`);
}

test("real services are added, edited, disabled and deleted without a reload or a disturbed byte @main", async ({
  page,
  world,
}) => {
  const [http, sse] = await Promise.all([world.everything("streamableHttp"), world.everything("sse")]);
  await world.start(head + tail);
  await signIn(page, world);
  let loads = 0;
  page.on("request", (request) => (loads += Number(request.isNavigationRequest())));

  await link(page, "Manage services").click();
  const entries: string[] = [];
  const expectFile = () => expect.poll(() => world.read()).toBe(head + entries.join("") + tail);
  for (const add of [
    () => addLocal(page, "everything", "node", [...nodeProgram("server-everything"), "stdio"]),
    () => addRemote(page, "everything-http", "Remote HTTP", "streamable_http", http.url),
    () => addRemote(page, "everything-sse", "Legacy SSE", "sse", sse.url),
    () => addLocal(page, "files", "node", [...nodeProgram("server-filesystem"), world.folder]),
    () => addLocal(page, "time", "mcp-server-time", []),
  ]) {
    entries.push(await add());
    await expectFile();
  }
  await expect(row(page, "time")).toContainText("Connected");
  expect(await audit(page, "manage")).toEqual([]);

  await link(page, "Back to plugin extensions").click();
  for (const [name, tools] of Object.entries({
    everything: 13,
    "everything-http": 13,
    "everything-sse": 13,
    files: 14,
    time: 2,
  })) {
    await expect(row(page, name)).toContainText(`Connected${tools} tools`);
  }
  await expect(page.getByRole("heading", { name: "MCP Services" })).toContainText("6");
  await page.getByRole("searchbox").fill("SSE");
  await expect(page.getByRole("listitem")).toHaveCount(1);
  await page.getByRole("searchbox").fill("every");
  await expect(page.getByRole("listitem")).toHaveCount(3);

  http.process.kill("SIGKILL");
  await expect(row(page, "everything-http")).toContainText(/Connection error.*Connection refused/);
  await expect(page.getByRole("searchbox")).toBeFocused();
  await page.getByRole("searchbox").clear();
  expect(await audit(page, "panel")).toEqual([]);

  await row(page, "time").getByRole("link").click();
  await button(page, "Add variable").click();
  await field(page, "Variable 1: name").fill("TZ");
  await field(page, "Variable 1: value").fill("Asia/Shanghai");
  expect(await audit(page, "service")).toEqual([]);
  await button(page, "Save and apply").click();
  await expect(page.getByRole("dialog")).toContainText('+env = { TZ = "••••');
  expect(await audit(page, "diff")).toEqual([]);
  await confirm(page);
  entries[4] += `env = { TZ = "Asia/Shanghai" }\n`;
  await expectFile();
  await expect(field(page, "Variable 1: value")).toHaveValue(/^••••/);
  await button(page, "Reveal secrets").click();
  await expect(field(page, "Variable 1: value")).toHaveValue("Asia/Shanghai");

  await link(page, "Manage services").click();
  await page.getByRole("switch", { name: "Enable files" }).click();
  await expect(row(page, "files")).toContainText("Disabled");
  entries[3] = entries[3].replace("true", "false");
  await expectFile();

  await button(page, "Move time up").click();
  entries.splice(3, 2, entries[4], entries[3]);
  await expectFile();

  await button(page, "Duplicate service time").click();
  await expect(field(page, "Name")).toHaveValue("time-copy");
  await save(page);
  entries.push(entries[3].replace('"time"', '"time-copy"'));
  await expectFile();

  await button(page, "Delete service everything-http").click();
  await confirm(page, "Delete service");
  await expect(row(page, "everything-http")).toHaveCount(0);
  entries.splice(1, 1);
  await expectFile();
  expect(loads).toBe(0);
});

test("a first-time user gets a connected service in one click", async ({ page, world }) => {
  await world.start();
  await page.goto(`${world.url}/mcp-settings`);
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
  await field(page, "Admin token").fill("wrong");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText("That token is wrong");
  expect(await audit(page, "sign-in")).toEqual([]);

  await signIn(page, world);
  await expect(page.getByText('No MCP services yet, click "Manage services" to connect more tools')).toBeVisible();
  expect(await audit(page, "empty")).toEqual([]);
  await button(page, "Add an example service").click();
  await expect(row(page, "example")).toContainText("Connected3 tools");
});

test("problems show at their field, and a stale form keeps what was typed", async ({ page, world }) => {
  await world.start(head + tail);
  await signIn(page, world, "/plugins/mcp/spare");
  await page.getByRole("switch", { name: "Enabled" }).click();
  await field(page, "Command").clear();
  await button(page, "Save and apply").click();
  await expect(field(page, "Command")).toHaveAccessibleDescription("A stdio service needs a command.");
  await expect(field(page, "Command")).toBeFocused();

  await field(page, "Command").fill("typed");
  world.write("bot_config.toml", `${head}args = ["by hand"]\n${tail}`);
  await save(page);
  await expect(field(page, "Command")).toHaveValue("typed");
  await expect(field(page, "Argument 1")).toHaveValue("by hand");
  expect(world.read()).toBe(`${head.replace("false", "true").replace("uvx", "typed")}args = ["by hand"]\n${tail}`);
});

test("every way of leaving asks about unsaved changes", async ({ page, world }) => {
  await world.start(head);
  await signIn(page, world);
  await link(page, "Manage services").click();
  await field(page, "Client name").fill("Mine");
  const reloadAsked = page.waitForEvent("dialog").then(async (asked) => (await asked.dismiss(), asked.type()));
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect(await reloadAsked).toBe("beforeunload");

  for (const leave of [
    () => link(page, "Back to plugin extensions").click(),
    () => link(page, "Plugin Extensions").click(),
    () => page.evaluate(() => history.back()),
    () => button(page, "中文").click(),
  ]) {
    await leave();
    await button(page.getByRole("dialog"), "Cancel").click();
    await expect(field(page, "Client name")).toHaveValue("Mine");
    await expect(page).toHaveURL(/\/plugins\/mcp$/);
  }
  await page.evaluate(() => history.back());
  await button(page, "Discard changes").click();
  await expect(page.getByRole("heading", { name: "Plugin Extensions" })).toBeVisible();
  expect(world.read()).toBe(head);
});

test("the master switch and the client's capabilities have forms", async ({ page, world }) => {
  await world.start("[mcp]\nenable = true # all of it\n");
  await signIn(page, world, "/plugins/mcp");
  await page.getByRole("switch", { name: "Elicitation" }).click();
  await page.getByRole("switch", { name: "Enable MCP" }).click();
  await expect(page.getByRole("switch", { name: "Enable MCP" })).not.toBeChecked();
  await page.getByRole("switch", { name: "Allow URLs" }).click();
  await save(page);
  expect(world.read()).toBe(
    "[mcp]\nenable = false # all of it\n\n[mcp.client.elicitation]\nenable = true\nallow_url = true\n",
  );
});

test("odd names can be opened, and a bad entry mended", async ({ page, world }) => {
  const names = ["天气 & <b>co</b>", "天气 预报", "50%", ".."];
  const odd = names.map((name) => `[[mcp.servers]]\nname = "${name}"\nenabled = false\n`).join("");
  await world.start(`${odd}[[mcp.servers]]\nenabled = false\nargs = [8080]\n`);
  await signIn(page, world);
  for (const name of names) {
    await row(page, name).getByRole("link").click();
    await expect(field(page, "Name")).toHaveValue(name);
    await link(page, "Back to plugin extensions").click();
  }
  await link(row(page, "(no name)"), "Edit").click();
  await expect(field(page, "Argument 1")).toHaveValue("8080");
  await save(page);
  expect(world.read()).toBe(`${odd}[[mcp.servers]]\nenabled = false\nargs = ["8080"]\n`);
});

test("a broken file and a lost console are said plainly", async ({ page, world }) => {
  await world.start(head);
  await signIn(page, world);
  world.write("bot_config.toml", `${head}oops`);
  await expect(page.getByRole("alert")).toContainText("bot_config.toml, line 13: The file is not valid TOML");
  world.console?.kill("SIGTERM");
  await expect(page.getByText("The states shown are not live.")).toBeVisible();
  await expect(row(page, "spare")).toContainText("Unknown");
  expect(await audit(page, "lost")).toEqual([]);
});

test("a missing runner says how to install it, and a first download leads to the mirrors", async ({ page, world }) => {
  chmodSync(
    world.write("bin/npx", '#!/bin/sh\necho "fetching from $npm_config_registry" >&2\nexec /bin/sleep 600\n'),
    0o755,
  );
  const env = { PATH: `${world.folder}/bin` };
  await world.start(localEntry("time", "uvx") + localEntry("maps", "npx"), "", [], env);
  await signIn(page, world);
  await expect(row(page, "time")).toContainText("It comes with uv.");
  await expect(row(page, "time").getByText(env.PATH)).toBeHidden();
  await page.getByText("PATH searched").click();
  await expect(row(page, "time").getByText(env.PATH)).toBeVisible();
  await expect(row(page, "maps")).toContainText("Its first start downloads it");
  expect(await audit(page, "first-run")).toEqual([]);

  await link(page, "Set a mirror").click();
  await field(page, "npm mirror").fill("http://127.0.0.1:1/npm");
  expect(await audit(page, "mirrors")).toEqual([]);
  await save(page);
  await link(page, "Installed").click();
  await expect(row(page, "maps")).toContainText("fetching from http://127.0.0.1:1/npm");
});
