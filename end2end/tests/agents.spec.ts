import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { connect } from "../support/published";
import { kitEntry } from "../support/world";

const config = kitEntry("first", { tools: ["search", "fetch"] }) + kitEntry("second", { tools: ["search", "own"] });

test("a conflict says who won, and each fix is one click", async ({ page, world }) => {
  const hiding = '[gateway]\ntool_names = "original"\n';
  await world.start(config, hiding);
  await signIn(page, world);
  await link(row(page, "second"), "Resolve").click();
  await expect(row(page, "search")).toContainText("belongs to the service “first”");
  expect(await audit(page, "conflict")).toEqual([]);
  await button(page, "Put this service first").click();
  await expect.poll(() => world.listed()).toEqual(["search", "own", "fetch"]);

  await link(page, "Back to plugin extensions").click();
  await link(row(page, "first"), "Resolve").click();
  await button(page, "Rename to first_search").click();
  await expect.poll(() => world.listed()).toEqual(["search", "own", "first_search", "fetch"]);

  world.write("mcp-console.toml", hiding);
  await button(page, "Prefix on conflict").click();
  await expect.poll(() => world.listed()).toEqual(["search", "own", "mcp_first_search", "fetch"]);
  await expect(row(page, "mcp_first_search")).toContainText("belongs to the service “second”");
  expect(await audit(page, "prefixed")).toEqual([]);
});

test("a second instance that cannot start is shared with one click, and the form shows it", async ({ page, world }) => {
  await world.start(kitEntry("single", { lock_file: "lock" }));
  for (const name of ["laptop", "phone"]) {
    const client = await connect({ url: `${world.url}/mcp`, key: await world.newKey(name) });
    await client.callTool({ name: "echo" });
    await client.close();
  }
  await signIn(page, world);
  await expect(row(page, "single")).toContainText("a second instance could not start");
  expect(await audit(page, "second-instance")).toEqual([]);
  await button(page, "Share one instance").click();
  await expect.poll(() => world.read("mcp-console.toml")).toContain('instances = "shared"');

  await page.goto(`${world.url}/plugins/mcp/single`);
  await page.getByText("Advanced settings").click();
  await expect(page.getByText("All agents use one connection")).toBeVisible();
  await page.getByText("Per project", { exact: true }).click();
  await save(page);
  await expect(page.getByText("project_folders must name a folder")).toBeVisible();
  expect(await audit(page, "instances-form")).toEqual([]);
  await page.goto(`${world.url}/connect`);
  await button(page, "Add project folder").click();
  await field(page, "Project folder 1").fill("~");
  await save(page);
  await expect.poll(() => world.listed()).toContain("echo");
});

test("tools are switched singly and in bulk, and a filter lost in a rename is attached again", async ({
  page,
  world,
}) => {
  await world.start(kitEntry("first", { tools: ["search", "fetch"] }));
  await signIn(page, world, "/plugins/mcp/first?tab=tools");
  await expect(row(page, "fetch")).toBeVisible();
  await button(page, "Deny all").click();
  await expect(page.getByRole("switch", { name: "Allow search" })).not.toBeChecked();
  await expect(page.getByText("All tools are denied")).toBeVisible();
  await page.getByRole("switch", { name: "Allow fetch" }).click();
  await expect(page.getByRole("switch", { name: "Allow fetch" })).toBeChecked();
  await expect(page.getByRole("switch", { name: "Allow fetch" })).toBeFocused();
  expect(await world.listed()).toEqual(["fetch"]);

  await link(page, "Back to plugin extensions").click();
  world.write("bot_config.toml", world.read().replace("first", "renamed"));
  await expect(row(page, "renamed")).toContainText("Its tools are withheld");
  expect(await audit(page, "withheld")).toEqual([]);
  await button(page, "Attach the settings of “first”").click();
  await expect.poll(() => world.listed()).toEqual(["fetch"]);
});

test("a group and a key are made, used and revoked on the Connect page", async ({ page, world }) => {
  await world.start(config);
  await world.allConnected();
  await signIn(page, world);
  await link(page, "Connect").click();
  await button(page, "Add group").click();
  await field(page, "Name").fill("work");
  await field(page, "second").check();
  await confirm(page);

  await expect(field(page, "Group")).toBeVisible();
  await button(page, "Create key").click();
  await field(page, "Name").fill("laptop");
  await field(page, "Limit to groups").click();
  await field(page.getByRole("dialog"), "work").check();
  await confirm(page, "Create");
  const key = await page.getByText(/^mcpc_/).innerText();
  expect(await world.listed("/mcp/work", key)).toEqual(["search", "own"]);

  await field(page, "Group").selectOption("work");
  for (const agent of [
    "nanobot",
    "Claude Code",
    "Claude Desktop",
    "Cursor",
    "VS Code",
    "Codex",
    "OpenCode",
    "MaiBot",
  ]) {
    await page.getByRole("radio", { name: agent }).check();
    await expect(field(page, "Endpoint").locator("pre").last()).toContainText(
      new RegExp(`${world.url}/mcp/work.*${key}`, "s"),
    );
  }
  expect(await audit(page, "connect")).toEqual([]);

  await button(page, "Add reserved name").click();
  await field(page, "Reserved name 1").fill("own");
  await save(page);
  expect(await world.listed("/mcp/work", key)).toEqual(["search", "mcp_second_own"]);
  await button(page, "Revoke laptop").click();
  await confirm(page, "Revoke");
  expect(await world.listed("/mcp/work", key)).toBeUndefined();
});

test("the snippet shows no deleted group, no revoked key, and no URL that its key may not use", async ({
  page,
  world,
}) => {
  await world.start(config, '[groups.work]\nservices = ["first"]\n[groups.home]\nservices = ["second"]\n');
  await signIn(page, world, "/connect");
  const snippet = field(page, "Endpoint").locator("pre").last();
  await field(page, "Group").selectOption("home");
  await button(page, "Create key").click();
  await field(page, "Name").fill("my laptop");
  await field(page, "Limit to groups").click();
  await field(page.getByRole("dialog"), "work").check();
  await field(page, "Name").press("Enter");
  await expect(field(page, "Name")).toHaveAccessibleDescription(/^Use 1 to 64/);
  await field(page, "Name").fill("laptop");
  await confirm(page, "Create");
  await expect(snippet).toContainText(/\/mcp'.*mcpc_/s);
  await expect(field(page, "Group").getByRole("option")).toHaveText(["All of the key's groups", "work"]);

  await field(page, "Group").selectOption("work");
  await button(page, "Delete group work").click();
  await confirm(page, "Delete group");
  await expect(snippet).toContainText("/mcp'");
  await expect(row(page, "laptop")).toContainText("No services");
  await button(page, "Undo").click();
  await expect(row(page, "laptop")).toContainText("Groups: work");

  await world.api("DELETE", "/keys/laptop");
  await world.api("POST", "/keys", { name: "laptop" });
  await expect(snippet).toContainText("YOUR_KEY");
});

test("the Tools page shows what a key gets, and why not the rest", async ({ page, world }) => {
  await world.start(config, '[groups.work]\nservices = ["second"]\n[services.second]\ndeny_tools = ["o*"]\n');
  await world.allConnected();
  const { key } = await world.api<{ key: string }>("POST", "/keys", { name: "laptop", groups: ["work"] });
  await signIn(page, world, "/connect");
  await link(row(page, "laptop"), "Its tools").click();
  await expect(field(page, "As seen by the key")).toHaveValue("laptop");
  await expect(page.getByText("1 / 4")).toBeVisible();
  await expect(row(page, "fetch")).toContainText("group");
  await expect(row(page, "own")).toContainText("o*");
  expect(await world.listed("/mcp", key)).toEqual(["search"]);
  expect(await audit(page, "tools-of-key")).toEqual([]);

  // Without limits, "search" is the first service's.
  await link(page, "Try").click();
  await expect(page.getByText("“search” belongs to the service “first”")).toBeVisible();
  await expect(button(page, "Run")).toBeHidden();
});
