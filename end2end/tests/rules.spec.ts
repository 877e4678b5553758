// What an admin lets each agent and each service do, with published servers and the official client.
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Page } from "@playwright/test";
import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { connect } from "../support/published";
import { type World, kitEntry, localEntry, nodeProgram } from "../support/world";

const tests = resolve(import.meta.dirname, "..");
const filesystem = (...folders: string[]) =>
  localEntry("files", "node", [...nodeProgram("server-filesystem"), ...folders]);

async function agentOf(world: World, key: string) {
  const client = await connect({ url: `${world.url}/mcp`, key });
  const tools = async () => (await client.listTools()).tools.map((tool) => tool.name);
  const call = async (name: string, args: Record<string, unknown>) =>
    JSON.stringify(await client.callTool({ name, arguments: args }));
  // From here on, the client checks each result against its tool's output schema.
  await tools();
  return { tools, call };
}

async function createKey(page: Page, name: string, rule: string): Promise<string> {
  await button(page, "Create key").click();
  await field(page, "Name").fill(name);
  await field(page, rule).click();
  const created = page.waitForResponse((response) => response.request().method() === "POST");
  await button(page, "Create").click();
  return (await (await created).json()).key;
}

test("a read-only key gets no tool that writes, and the Tools page says why", async ({ page, world }) => {
  await world.start(filesystem(dirname(world.write("notes/a", ""))));
  await signIn(page, world, "/connect");
  const agent = await agentOf(world, await createKey(page, "intern", "Read-only"));
  expect(await agent.tools()).toContain("read_text_file");
  expect(await agent.tools()).not.toContain("write_file");

  await button(page, "Edit key intern").click();
  await page.getByText("More rules").click();
  await button(page, "Add denied tool").click();
  await field(page, "Denied tool 1").fill("read_text_file");
  await button(page, "Save").click();
  await expect(page.locator('[data-field="deny_tools"]')).toContainText("*/read_text_file");
  await field(page, "Denied tool 1").fill("*/read_text_file");
  await expect(page.locator('[data-field="deny_tools"]')).not.toContainText("must name");
  await field(page, "Expires").fill("2999-01-01");
  expect(await audit(page, "key-rules")).toEqual([]);
  await confirm(page);
  await expect(row(page, "intern")).toContainText("until 2999-01-01");
  expect(await agent.tools()).not.toContain("read_text_file");

  await link(page, "Its tools").click();
  await expect(row(page, "write_file")).toContainText("Only reading is allowed");
  expect(await audit(page, "tools-of-key")).toEqual([]);
});

test("one destructive call is allowed, and another refused", async ({ page, world }) => {
  const path = world.write("notes/README", "kept");
  await world.start(filesystem(dirname(path)));
  await signIn(page, world, "/connect");
  const agent = await agentOf(world, await createKey(page, "careful", "Ask before destructive tools"));
  expect(await agent.call("read_text_file", { path })).toContain("kept");
  for (const [content, choice, outcome] of [
    ["better", "Allow once", "Successfully wrote"],
    ["", "Refuse", "An admin refused"],
  ]) {
    const call = agent.call("write_file", { path, content });
    await button(page, "Review the call").click();
    await expect(page.getByRole("dialog")).toContainText("“careful” wants to call files/write_file");
    await expect(page.getByRole("dialog")).toContainText(`"content": "${content}"`);
    expect(await audit(page, "waiting-call")).toEqual([]);
    await confirm(page, choice);
    expect(await call).toContain(outcome);
    expect(world.read("notes/README")).toBe("better");
  }
});

test("a large result is paged, and a preset argument is fixed", async ({ page, world }) => {
  const path = world.write("notes/big", Array.from({ length: 100_000 }, (_, line) => `line ${line}\n`).join(""));
  await world.start(filesystem(dirname(path)));
  await signIn(page, world, "/plugins/mcp/files");
  await page.getByText("Advanced settings").click();
  await field(page, "Longest result (characters)").fill("2000");
  await button(page, "Add preset").click();
  await field(page, "Preset 1: name").pressSequentially("read_text_file/path");
  await field(page, "Preset 1: value").fill(path);
  await save(page);

  const agent = await agentOf(world, await world.newKey("reader"));
  const first = await agent.call("read_text_file", {});
  expect(first.length).toBeLessThan(6000);
  const id = /id\\":\\"(\w+)/.exec(first)?.[1];
  expect(await agent.call("tool_result_read", { id, page: 2 })).toContain("line 300");
  expect(await agent.call("tool_result_read", { id, search: "line 99999" })).toContain("Matches: 1");
});

test("a value moves to a secret, and a key gets its own", async ({ page, world }) => {
  await world.start(kitEntry("kit") + 'env = { TOKEN = "for-everyone" }\n');
  const [ann, bob] = [await world.newKey("ann"), await world.newKey("bob")];
  await signIn(page, world, "/plugins/mcp/kit");
  await button(page, "Move to a secret").click();
  expect(await audit(page, "move-secret")).toEqual([]);
  await confirm(page, "Move");
  await expect(field(page, "Variable 1: value")).toHaveValue("${secret:KIT_TOKEN}");

  await link(page, "Manage services").click();
  await link(page, "Settings").click();
  await button(page, "Replace KIT_TOKEN (All keys)").click();
  await field(page, "For").selectOption("ann");
  await field(page, "Value").fill("only-for-ann");
  expect(await audit(page, "set-secret")).toEqual([]);
  await confirm(page);
  await expect(button(page, "Delete KIT_TOKEN (ann)")).toBeVisible();
  await world.allConnected();
  expect(await (await agentOf(world, ann)).call("inspect", {})).toContain("only-for-ann");
  expect(await (await agentOf(world, bob)).call("inspect", {})).toContain("for-everyone");
});

test("a sandboxed server-filesystem works, but cannot read the data folder", async ({ page, world }) => {
  const path = world.write("notes/a", "a note");
  await world.start(filesystem(world.folder));
  await signIn(page, world, "/plugins/mcp/files");
  await expect(page.getByText("has the console's own files in it")).toBeVisible();
  await page.getByText("Advanced settings").click();
  await field(page, "Run in a sandbox").click();
  await button(page, "Add readable folder").click();
  await field(page, "Readable folder 1").fill(tests);
  await button(page, "Add writable folder").click();
  await field(page, "Writable folder 1").fill("notes");
  expect(await audit(page, "sandbox")).toEqual([]);
  await save(page);
  await expect(page.getByText("has the console's own files in it")).toBeHidden();
  await world.allConnected();

  const agent = await agentOf(world, await world.newKey("boxed"));
  expect(await agent.call("read_text_file", { path })).toContain("a note");
  expect(await agent.call("write_file", { path, content: "new" })).toContain("Successfully");
  expect(await agent.call("read_text_file", { path: join(world.folder, ".mcp-console/mask-key") })).toContain("EACCES");
});

test("a uvx server is fetched first, and then has no network", async ({ world }) => {
  const wheel = "probe-1.0-py3-none-any.whl";
  await world.run("python3", [join(tests, "support/probe_wheel.py"), wheel]);
  const index = await world.serve((request, response) => {
    if (request.url?.endsWith(".whl")) response.end(readFileSync(join(world.folder, wheel)));
    else response.writeHead(200, { "content-type": "text/html" }).end(`<a href="/${wheel}">${wheel}</a>`);
  });
  const settings = `[mirrors]\npython = "${index}/simple"\n[services.probe]\nsandbox = { read = ["notes"] }\n`;
  const path = world.write("notes/a", "");
  await world.start(localEntry("probe", "uvx", ["--no-python-downloads", "probe"]), settings);
  await world.allConnected();
  const agent = await agentOf(world, await world.newKey("boxed"));
  expect(await agent.call("probe", { target: path })).toContain("opened");
  for (const target of [join(world.folder, ".mcp-console/mask-key"), Number(new URL(index).port)])
    expect(await agent.call("probe", { target })).toContain("PermissionError");
});

test("the catalog offers a sandbox with the folder that was typed", async ({ page, world }) => {
  const folder = dirname(world.write("notes/a", ""));
  const down = await world.serve((_, response) => response.writeHead(404).end());
  await world.start("", `[mirrors]\nnpm = "${down}"\n`);
  await signIn(page, world, "/plugins/mcp?tab=explore");
  await page.getByRole("checkbox", { name: "Filesystem" }).check();
  await button(page, "Install selected").click();
  await page.getByRole("textbox", { name: /^folder/ }).fill(folder);
  await field(page, "Run in a sandbox").click();
  await expect(page.getByText(`It gets no network, and these of your folders: ${folder}.`)).toBeVisible();
  expect(await audit(page, "sandbox-offer")).toEqual([]);
  await button(page, "Add selected").click();
  await confirm(page);
  expect(world.read("mcp-console.toml")).toContain(`write = ["${folder}"]`);
});

test("a group has rules, and a row names a rule that matches no tool", async ({ page, world }) => {
  await world.start(kitEntry("kit"), '[groups.dev]\nservices = ["kit"]\ndeny_tools = ["kit/ehco"]\n');
  await signIn(page, world);
  await expect(row(page, "kit")).toContainText("ehco");
  expect(await audit(page, "unmatched-rule")).toEqual([]);
  await link(page, "Connect").click();
  await button(page, "Edit group dev").click();
  await page.getByText("More rules").click();
  await field(page, "Denied tool 1").fill("kit/echo");
  expect(await audit(page, "group-rules")).toEqual([]);
  await confirm(page);
  expect(await world.listed("/mcp/dev", await world.newKey("k"))).not.toContain("echo");
});
