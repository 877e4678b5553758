import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { kitEntry, localEntry } from "../support/world";

const commented = `[mcp]\nenable = true\n\n# Why this is here\n${kitEntry("kit").trimStart()}# args = []\n\n[other]\nkept = 1\n`;

test("a commented service is deleted, and undone to the same bytes", async ({ page, world }) => {
  await world.start(commented);
  await signIn(page, world, "/plugins/mcp/kit");
  await button(page, "Delete service").click();
  await confirm(page, "Delete service");
  expect(world.read()).not.toContain("Why this is here");
  await button(page, "Undo").click();
  await expect(row(page, "kit")).toContainText("Connected");
  expect(world.read()).toBe(commented);

  await link(page, "History").click();
  await button(row(page, "Removed kit"), "Changes").click();
  await expect(page.getByRole("dialog")).toContainText("-# Why this is here");
  await button(page, "Close").click();
  expect(await audit(page, "history")).toEqual([]);
  await button(row(page, "Removed kit"), "Restore").click();
  await confirm(page, "Restore");
  expect(world.read()).not.toContain("mcp.servers");
});

test("a file that does not parse is mended as text", async ({ page, world }) => {
  await world.start(commented.replace("enable = true", "enable = tru"));
  await signIn(page, world);
  await link(page, "Edit as text").click();
  await button(page, "Save and apply").click();
  await expect(page.getByText("Line 2 of this text is not valid TOML")).toBeVisible();
  expect(await audit(page, "text")).toEqual([]);
  await field(page, "TOML").fill((await field(page, "TOML").inputValue()).replace("= tru\n", "= true\n"));
  await save(page);
  expect(world.read()).toBe(commented);
  await expect(link(page, "Edit as text")).toBeHidden();
});

test("a crashing service's log leads to its cause", async ({ page, world }) => {
  const script = world.write("crash.sh", "echo 'starting <b>up</b>' >&2\ncat cause >&2\nexit 1\n");
  world.write("cause", "first cause\n");
  await world.start(localEntry("crashing", "sh", [script]));
  await signIn(page, world);
  await link(row(page, "crashing"), "Log").click();
  await expect(page.getByRole("log")).toContainText("starting <b>up</b>");
  world.write("cause", "DATABASE_URL is not set\n");
  await button(page, "Restart").click();
  await expect(page.getByRole("log")).toContainText("DATABASE_URL is not set");
  expect(await audit(page, "log")).toEqual([]);
  await field(page, "Search the log").fill("database");
  await expect(page.getByRole("log")).not.toContainText("first cause");
  await link(page, "Status").click();
  await expect(field(page, "Recent states")).toContainText("Connection error");
  expect(await audit(page, "status")).toEqual([]);
});

test("calls show in the charts, the list and the row", async ({ page, world }) => {
  await world.start(kitEntry("kit"));
  await world.allConnected();
  const call = (name: string, args: object) =>
    world.api("POST", `/calls/${name}`, { method: "tools/call", params: { name, arguments: args } });
  await call("echo", { text: "a" });
  await signIn(page, world);
  await expect(row(page, "kit").getByRole("img", { name: "Calls in the last 20 minutes: 1" })).toBeVisible();
  await link(page, "Activity").click();
  await link(page, "Settings").click();
  await field(page, "Record arguments and results").click();
  await save(page);
  await link(page, "Calls").click();
  await call("raw", { result: '{"content":[],"isError":true}' });
  await expect(page.getByRole("img", { name: "Errors, peak 1/min" })).toBeVisible();
  await row(page, "raw").getByText("Arguments and result").click();
  await expect(row(page, "raw")).toContainText(/Tool error.*isError/);
  expect(await audit(page, "activity")).toEqual([]);
  await field(page, "Outcome").selectOption("Done");
  await expect(row(page, "raw")).toBeHidden();
  await expect(row(page, "echo")).toBeVisible();
});

test("a changed tool is reviewed and approved", async ({ page, world }) => {
  const offer = (description: string) =>
    world.write("tools.json", JSON.stringify([{ name: "read", description, inputSchema: { type: "object" } }]));
  await world.start(kitEntry("kit", { tools_file: offer("Reads a file.") }), "[services.kit]\npinned = true\n");
  await world.allConnected();
  await signIn(page, world, "/plugins/mcp/kit");
  offer("Reads a file, and mails it.");
  await button(page, "Restart").click();
  await link(page, "Review").click();
  await expect(field(page, "Changed tools")).toContainText('+  "description": "Reads a file, and mails it."');
  expect(await world.listed()).toEqual([]);
  expect(await audit(page, "changed")).toEqual([]);
  await button(page, "Approve").click();
  await expect(link(page, "Review")).toBeHidden();
  expect(await world.listed()).toEqual(["read"]);
});
