import { audit, button, confirm, expect, field, row, signIn, test } from "../support/fixtures";
import { connect } from "../support/published";
import { testkit } from "../support/world";

const cursorFile = ".cursor/mcp.json";
const original = `{
  // Mine
  "mcpServers": {
    "kit": { "command": ${JSON.stringify(testkit)}, "args": ["{}"], "env": { "TOKEN": "hunter2" } },
    "files": { "command": "files", "args": ["\${workspaceFolder}"] }
  }
}
`;

test("a client is connected with its services, calls, and is put back as it was", async ({ page, world }) => {
  world.write(cursorFile, original);
  world.write(".codex/config.toml", "model = \n");
  world.write(".nanobot/config.json", "{}");
  await world.start();
  await signIn(page, world, "/connect");
  const [cursor, dialog] = [row(page, "Cursor"), page.getByRole("dialog")];
  await expect(cursor).toContainText("Not connected");
  await button(row(page, "Codex"), "Connect").click();
  await expect(dialog.getByRole("alert")).toContainText("line 1: not valid TOML");
  await expect(button(dialog, "Connect")).toBeDisabled();
  await button(dialog, "Cancel").click();

  await button(cursor, "Connect").click();
  await field(dialog, "Move its services into the console").click();
  await expect(dialog).toContainText("Moves to the console: kit");
  await expect(dialog).toContainText("“files” stays in the client");
  await expect(dialog).not.toContainText(/hunter2|mcpc_/);
  expect(await audit(page, "client-preview")).toEqual([]);
  expect(world.read(cursorFile)).toBe(original);
  await confirm(page, "Connect");
  await expect(cursor).toContainText("No call on record.");

  await world.allConnected();
  const key = /mcpc_[^"]+/.exec(world.read(cursorFile))?.[0] ?? "";
  const client = await connect({ url: `${world.url}/mcp`, key });
  await client.callTool({ name: "echo" });
  await client.close();
  await expect(cursor).toContainText("Last call");
  expect(await audit(page, "clients")).toEqual([]);

  await button(page, "中文").click();
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(cursor).toContainText("最近调用");
  expect(await audit(page, "clients-narrow")).toEqual([]);
  await button(cursor, "断开").click();
  await expect(dialog).toContainText("迁回客户端：kit");
  expect(await audit(page, "client-disconnect")).toEqual([]);
  await confirm(page, "断开");
  await expect(cursor).toContainText("未接入");
  expect(world.read(cursorFile)).toBe(original);
  expect(await world.listed("/mcp", key)).toBeUndefined();
});
