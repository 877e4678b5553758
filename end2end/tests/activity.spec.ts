// The lasting record, and what services cost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { text } from "node:stream/consumers";
import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { type World, kitEntry } from "../support/world";

const call = (world: World, name: string, args: object) =>
  world.api("POST", `/calls/${name}`, { method: "tools/call", params: { name, arguments: args } });

/** Makes all that the record has this much older. */
function age(world: World, hours: number): void {
  const database = new DatabaseSync(join(world.folder, ".mcp-console/record.sqlite"), { timeout: 10_000 });
  const ms = hours * 3_600_000;
  database.exec(`UPDATE blocks SET first_at = first_at - ${ms}, last_at = last_at - ${ms};
                 UPDATE subjects SET last_at = last_at - ${ms}`);
  database.close();
}

test("yesterday's call is found after a restart, paged to and exported", async ({ page, world }) => {
  await world.start(kitEntry("kit"));
  await world.allConnected();
  await call(world, "raw", { result: '{"content":[{"type":"text","text":"<b>No room</b>"}],"isError":true}' });
  await world.api("GET", "/activity");
  age(world, 25);
  await world.crashAndRestart();
  for (let number = 0; number < 100; number++) await call(world, "echo", { text: "a" });

  await signIn(page, world, "/activity");
  await expect(row(page, "echo")).toHaveCount(100);
  await expect(button(page, "Next")).toBeHidden();
  await field(page, "Month").check();
  await expect(page.locator(".figure").first()).toContainText("101");
  await button(page, "Next").click();
  await expect(row(page, "raw")).toContainText("The service said: <b>No room</b>");
  expect(await audit(page, "activity-month")).toEqual([]);

  await field(page, "Outcome").selectOption("Tool error");
  await expect(page.locator(".figure .value").first()).toHaveText("1");
  await page.reload();
  await expect(row(page, "raw")).toBeVisible();
  const download = page.waitForEvent("download");
  await link(page, "Export CSV").click();
  const lines = readFileSync(await (await download).path(), "utf8")
    .trim()
    .split("\r\n");
  expect(lines).toEqual([expect.stringContaining("time,kind"), expect.stringContaining('"raw","tool_error"')]);

  await link(page, "Events").click();
  await expect(page.getByText("Connected.")).toBeVisible();
  expect(await audit(page, "activity-events")).toEqual([]);
});

test("what has gone unused is hidden, and a service runs on demand, each by one button", async ({ page, world }) => {
  await world.start(kitEntry("kit") + kitEntry("spare", { tools: ["one", "two"] }));
  await world.allConnected();
  await call(world, "echo", { text: "a" });
  await signIn(page, world, "/activity?tab=costs");
  await expect(row(page, "kit")).toContainText(/MB of memory · \d+% .* last used/);
  await row(page, "spare").getByText("Tools: 2").click();
  await expect(row(page, "spare").getByText("no use recorded")).toHaveCount(3);
  expect(await audit(page, "costs")).toEqual([]);

  await row(page, "kit").getByRole("button", { name: /^Hide/ }).click();
  await confirm(page);
  expect(await world.listed()).toEqual(["echo", "one", "two"]);
  await expect(page.getByText("Saved and applied.")).toBeVisible();
  await button(row(page, "spare"), "Run on demand").click();
  await confirm(page);
  expect(world.read("mcp-console.toml")).toContain("on_demand = true");
});

test("alerts are tried before they are saved, and their address is then masked", async ({ page, world }) => {
  const posts: string[] = [];
  const webhook = await world.serve((request, response) => {
    void text(request).then((body) => response.end(String(posts.push(body))));
  });
  await world.start();
  await signIn(page, world, "/activity?tab=alerts");
  await field(page, "Webhook address").fill(`${webhook}/hook`);
  await field(page, "Feishu").check();
  await button(page, "Send a test").click();
  await expect(page.getByText("The webhook took the test.")).toBeVisible();
  expect(posts).toEqual([expect.stringContaining('"msg_type":"text"')]);
  await save(page);
  await expect(field(page, "Webhook address")).toHaveValue(/^••••/);
  expect(await audit(page, "alerts")).toEqual([]);
  await button(page, "Send a test").click();
  await expect.poll(() => posts).toHaveLength(2);
});
