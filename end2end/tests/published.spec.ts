// Whatever works between an official client and a published server works through the console.
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { audit, expect, signIn, test } from "../support/fixtures";
import { type Job, type Survey, browserServer, connect, officialClients, publishedServers } from "../support/published";
import { everythingEntry, localEntry, nodeProgram } from "../support/world";

/** These fields tell which era a hop has, which may differ between the client's and the server's. */
const ofEra = ["resultType", "ttlMs", "cacheScope", "_meta"];

function comparable({ tools, prompts, resources, results }: Survey) {
  const content = (result: object) => Object.entries(result).filter(([key]) => !ofEra.includes(key));
  return { tools, prompts, resources, results: results.map((result) => Object.fromEntries(content(result))) };
}

const underHeading = (name: string, { instructions }: Survey) => (instructions ? `# ${name}\n\n${instructions}` : null);

const call = async (client: Client, name: string, values = {}) =>
  JSON.stringify(await client.callTool({ name, arguments: values }));

for (const [clientName, survey] of Object.entries(officialClients)) {
  test(`${clientName} gets the same from eleven servers, directly and through the console`, async ({ world }) => {
    test.slow();
    const servers = Object.entries(publishedServers(world));
    await world.start(
      servers.map(([name, { command, args }]) => localEntry(name, command, args)).join(""),
      servers.map(([name]) => `[groups.${name}]\nservices = ["${name}"]\n`).join(""),
    );
    await expect(() => world.allConnected()).toPass();
    const key = await world.newKey("agent");
    let tools = 0;
    for (const [name, server] of servers) {
      const [direct] = await Array.fromAsync(survey(world, server, server));
      const [through] = await Array.fromAsync(survey(world, { url: `${world.url}/mcp/${name}`, key }, server));
      expect.soft(comparable(through), name).toEqual(comparable(direct));
      expect.soft(through.instructions ?? null, name).toBe(underHeading(name, direct));
      tools += direct.tools.length;
    }
    expect(await world.listed("/mcp", key)).toHaveLength(tools);
  });

  test(`${clientName} carries on after the console is killed and restarted`, async ({ world }) => {
    await world.start(everythingEntry);
    const target = { url: `${world.url}/mcp`, key: await world.newKey("agent") };
    const job: Job = { calls: [["get-sum", { a: 2, b: 3 }]], reads: [], wait_for: `${world.folder}/go` };
    const surveys = survey(world, target, job);
    const before = await surveys.next();
    expect(JSON.stringify(before.value)).toContain("is 5");
    await world.crashAndRestart();
    world.write("go", "");
    expect(await Array.fromAsync(surveys)).toEqual([before.value]);
  });
}

test("a task of server-everything is followed to its result", async ({ world }) => {
  await world.start(everythingEntry);
  const client = await connect({ url: `${world.url}/mcp`, key: await world.newKey("agent") });
  await client.listTools();
  const request = { name: "simulate-research-query", arguments: { topic: "owls" } };
  const steps = await Array.fromAsync(client.experimental.tasks.callToolStream(request));
  expect([steps[0].type, steps.at(-1)?.type]).toEqual(["taskCreated", "result"]);
  expect(JSON.stringify(steps.at(-1))).toContain("owls");
  expect((await client.experimental.tasks.listTasks()).tasks).toMatchObject([{ status: "completed" }]);
  await client.close();
});

test("two keys drive browsers without seeing each other, and the pages say whose is whose", async ({ page, world }) => {
  const site = await world.serve((request, response) =>
    response.setHeader("content-type", "text/html").end(`<h1>page of ${request.url?.slice(1)}</h1>`),
  );
  await world.start(localEntry("browser", browserServer.command, browserServer.args));
  const visit = async (name: string) => {
    const client = await connect({ url: `${world.url}/mcp`, key: await world.newKey(name) });
    await call(client, "browser_navigate", { url: `${site}/${name}` });
    return client;
  };
  const laptop = await visit("laptop");
  const phone = await visit("phone");
  expect(await call(laptop, "browser_snapshot")).toContain("page of laptop");
  await call(laptop, "browser_close");
  const snapshot = await call(phone, "browser_snapshot");
  expect(snapshot).toContain("page of phone");
  expect(snapshot).not.toContain("laptop");

  await signIn(page, world, "/plugins/mcp/browser?tab=status");
  await expect(page.getByRole("listitem").filter({ hasText: "phone" })).toContainText(/process \d+ · [\d.]+ Mi?B/);
  expect(await audit(page, "instances")).toEqual([]);
  await page.goto(`${world.url}/playground?tool=browser_snapshot`);
  await expect(page.getByText("This runs on the instance of “laptop”")).toBeVisible();
  expect(await audit(page, "playground-owner")).toEqual([]);
  await Promise.all([laptop.close(), phone.close()]);
});

test("two projects each get their own folder from server-filesystem", async ({ world }) => {
  const notes = ["one", "two"].map((name) => world.write(`code/${name}/note.txt`, `note of ${name}`));
  await world.start(
    localEntry("files", "node", [...nodeProgram("server-filesystem"), "${PROJECT}"]),
    '[gateway]\nproject_folders = ["~/code"]\n[services.files]\ninstances = "project"\n',
  );
  const target = { url: `${world.url}/mcp`, key: await world.newKey("editor") };
  const open = async (folder: string) => {
    const client = await connect(target, { roots: {} });
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(folder).href }] }));
    return client;
  };
  const [one, two, outside] = await Promise.all([...notes.map(dirname), "/"].map(open));
  expect(await call(one, "read_text_file", { path: notes[0] })).toContain("note of one");
  expect(await call(two, "read_text_file", { path: notes[1] })).toContain("note of two");
  expect(await call(one, "read_text_file", { path: notes[1] })).toContain("Access denied");
  expect(await call(outside, "read_text_file", { path: notes[0] })).toContain("not a folder inside");
  await Promise.all([one.close(), two.close(), outside.close()]);
});
