import { readFileSync } from "node:fs";
import { join } from "node:path";
import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { binary, nodeProgram } from "../support/world";

const example = { command: binary, args: ["example-server"] };

test("a snippet, a catalog entry and a repository are imported, and one is enabled", async ({ page, world }) => {
  world.write("repository/.vscode/mcp.json", JSON.stringify({ servers: { "from-repository": example } }));
  await world.run("tar", ["czf", "repository.tar.gz", "repository"]);
  const memory = { command: "node", args: nodeProgram("server-memory") };
  const connectors = [
    {
      name: "memory",
      display_name: "Memory",
      description: "Remembers.",
      publisher: "Us",
      config: { mcpServers: { memory } },
    },
    { name: "other", display_name: "Other", description: "Not wanted.", config: { url: "https://other.example/mcp" } },
  ];
  const site = await world.serve((request, response) => {
    if (request.url === "/repos/me/tools/tarball") response.end(readFileSync(join(world.folder, "repository.tar.gz")));
    else if (request.url === "/catalog.json") response.end(JSON.stringify({ connectors }));
    else response.writeHead(404).end();
  });
  await world.start("[mcp]\nenable = false\n\n[[mcp.servers]]\nname = 'taken'\nenabled = false\n", "", [], {
    MCP_CONSOLE_GITHUB_API: site,
  });
  await signIn(page, world, "/plugins/mcp");

  await link(page, "Import").click();
  const servers = {
    notes: {
      url: "https://notes.example/mcp",
      headers: { Authorization: "Bearer ${input:key}", "X-User": "${env:USER}" },
      trust: true,
    },
    taken: { command: "uvx", args: ["other thing"] },
    socket: { url: "wss://socket.example" },
  };
  await field(page, "Configuration").fill(`Add this:\n\n\`\`\`json\n${JSON.stringify({ servers })}\n\`\`\``);
  await button(page, "Preview").click();
  for (const said of [
    "Reads the variable USER and sends it to notes.example",
    "name taken",
    'uvx "other thing"',
    "“WebSocket” is not supported",
  ]) {
    await expect(field(page, "Preview")).toContainText(said);
  }
  await field(page, "key").fill("typed-key");
  await field(page, "Add taken").check();
  expect(await audit(page, "import")).toEqual([]);
  await button(page, "Add selected").click();
  await confirm(page);
  await expect(row(page, "taken-2")).toContainText("Disabled");
  expect(world.read()).toContain("Bearer typed-key");

  await link(page, "Explore").click();
  await expect(page.getByText("its entries are missing")).toBeVisible();
  await field(page, "Catalog URL").fill(`${site}/missing.json`);
  await save(page);
  await expect(page.getByRole("alert")).toContainText("answered HTTP 404");
  await field(page, "Catalog URL").fill(`${site}/catalog.json`);
  await save(page);
  await page.getByText("Remembers.").click();
  await expect(button(page, "Install selected")).toBeDisabled();
  await page.getByRole("searchbox").fill("mem");
  await expect(page.getByText("Not wanted.")).toBeHidden();
  await field(page, "Memory").check();
  expect(await audit(page, "explore")).toEqual([]);
  await button(page, "Install selected").click();
  await button(page, "Add selected").click();
  await confirm(page);
  await expect(row(page, "memory")).toContainText("Disabled");

  await link(page, "Import").click();
  await page.getByRole("radio", { name: "GitHub or URL" }).check();
  await field(page, "URL").fill("https://github.com/me/tools");
  await button(page, "Preview").click();
  await button(page, "Add selected").click();
  await confirm(page);
  await expect(row(page, "from-repository")).toContainText("Disabled");

  await page.getByRole("switch", { name: "Enable memory" }).click();
  await expect(row(page, "memory")).toContainText("MCP is switched off");
  await confirm(page, "Turn on");
  await expect(row(page, "memory")).toContainText("Connected9 tools");
});

test("an export hides secrets until asked, and uploading it adds nothing", async ({ page, world }) => {
  await world.start("[[mcp.servers]]\nname = 'a'\ncommand = 'not-installed'\nenv = { KEY = 'hunter2' }\n");
  await signIn(page, world, "/plugins/mcp?tab=export");
  await page.getByRole("radio", { name: "Cursor" }).check();
  await expect(page.locator("pre")).toContainText('"KEY": "${env:KEY}"');
  expect(await audit(page, "export")).toEqual([]);
  await field(page, "Include secrets").click();
  await expect(page.locator("pre")).toContainText("hunter2");
  const download = page.waitForEvent("download");
  await link(page, "Download mcp.json").click();
  const file = await (await download).path();

  await link(page, "Import").click();
  await page.getByRole("radio", { name: "File", exact: true }).check();
  await field(page, "Configuration file").setInputFiles(file);
  await expect(field(page, "Preview")).toContainText("already present as “a”");
  await expect(button(page, "Add selected")).toBeDisabled();
});

test("a pasted command line fills the form", async ({ page, world }) => {
  await world.start();
  await signIn(page, world, "/plugins/new");
  await field(page, "Paste a command line or snippet").fill(`KEY=hunter2 ${binary} example-server`);
  await expect(field(page, "Argument 1")).toHaveValue("example-server");
  await save(page);
  await expect(row(page, "mcp-console")).toContainText("Connected");
  expect(world.read()).toContain('env = { KEY = "hunter2" }');
});

test("one of a README's ways to run a service is chosen, and its placeholders are asked for", async ({
  page,
  world,
}) => {
  await world.start();
  await signIn(page, world, "/plugins/mcp?tab=import");
  const block = (db: object) => `\`\`\`json\n${JSON.stringify({ mcpServers: { db } })}\n\`\`\`\n`;
  const ways = [
    { command: "npx", args: ["db"] },
    { command: "docker", args: ["run", "db", "db://<user>:<password>@host"] },
  ];
  await field(page, "Configuration").fill(ways.map(block).join("Or:\n"));
  await button(page, "Preview").click();
  await field(page, "Add db").last().check();
  await expect(field(page, "Add db").first()).not.toBeChecked();
  await field(page, "user").fill("me");
  await field(page, "password").fill("typed");
  expect(await audit(page, "import-variants")).toEqual([]);
  await button(page, "Add selected").click();
  await confirm(page);
  await expect(row(page, "db")).toContainText("Disabled");
  expect(world.read()).toContain('["run", "db", "db://me:typed@host"]');
  expect(world.read()).not.toContain("npx");
});
