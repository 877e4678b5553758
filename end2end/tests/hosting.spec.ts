import { dirname } from "node:path";
import { guardedService } from "../support/authorisation";
import { audit, button, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { type World, everythingEntry, kitEntry, localEntry, nodeProgram } from "../support/world";

const elicitation = "[mcp.client.elicitation]\nenable = true\nallow_url = true\n";

test("server-everything's question is answered in a dialog", async ({ page, world }) => {
  await world.start(elicitation + everythingEntry);
  await expect.poll(() => world.listed()).toContain("trigger-elicitation-request");
  await signIn(page, world, "/playground?tool=trigger-elicitation-request");
  await button(page, "Run").click();
  await expect(page.getByText("“everything” is asking for your input.")).toBeVisible();
  await button(page, "Answer").click();
  await field(page.getByRole("dialog"), "String").fill("Ada Lovelace");
  await button(page, "Later").click();
  await button(page, "Answer").click();
  expect(await audit(page, "question")).toEqual([]);
  await button(page, "Accept").click();
  await expect(field(page, "Result")).toContainText("Name: Ada Lovelace");
  await expect(button(page, "Answer")).toBeHidden();
});

test("a URL is shown in full, and opened only on a click", async ({ page, world, context }) => {
  let visits = 0;
  const url = `${await world.serve((request, response) => response.end(`${(visits += Number(request.url === "/pay?a=1"))}`))}/pay?a=1`;
  await world.start(elicitation + kitEntry("shop", { modern: true }));
  await world.allConnected();
  const params = {
    name: "ask",
    arguments: { method: "elicitation/create", params: { mode: "url", url, message: "Pay here" } },
  };
  const call = world.api("POST", "/calls/1", { method: "tools/call", params });
  await signIn(page, world);
  await button(page, "Answer").click();
  await expect(page.getByRole("dialog")).toContainText(url);
  expect(visits).toBe(0);
  const opened = context.waitForEvent("page");
  await button(page, "Open the page").click();
  await expect((await opened).locator("body")).toHaveText("1");
  expect(JSON.stringify(await call)).toContain("accept");
});

test("a sign-in goes to the authorisation server and back", async ({ page, world }) => {
  const config = `[[mcp.servers]]\nname = "hosted"\ntransport = "streamable_http"\nurl = "${await guardedService(world)}"\n`;
  await world.start(config);
  await signIn(page, world);
  for (const [choice, outcome] of Object.entries({
    Deny: "Signing in failed: access_denied",
    Allow: "Connected1 tool",
  })) {
    await button(row(page, "hosted"), "Sign in").click();
    expect(await audit(page, "sign-in-to-service")).toEqual([]);
    await button(page, "Continue").click();
    await button(page, choice).click();
    await expect(row(page, "hosted")).toContainText(outcome);
    await expect(page.locator("html[data-hydrated]")).toBeAttached();
  }
  expect(world.read()).toBe(config);
  await row(page, "hosted").getByRole("link").click();
  await button(page, "Remove sign-in").click();
  await expect(button(page, "Sign in")).toBeVisible();
});

test("server-filesystem follows a change of roots, and sampling names its problem", async ({ page, world }) => {
  const [first, second] = ["first/a", "second one/a"].map((name) => dirname(world.write(name, "")));
  const roots = `[mcp.client.roots]\nenable = true\nitems = [{ uri = "file://${first}" }]\n`;
  await world.start(roots + localEntry("files", "node", nodeProgram("server-filesystem")));
  await world.allConnected();
  const allowed = async () =>
    JSON.stringify(
      await world.api("POST", "/calls/1", { method: "tools/call", params: { name: "list_allowed_directories" } }),
    );
  await expect.poll(allowed).toContain(first);
  await signIn(page, world);
  await link(page, "Manage services").click();
  await field(page, "Folder or URI").fill(second);
  await save(page);
  await expect(field(page, "Folder or URI")).toHaveValue(/^file:.*second%20one$/);
  await expect.poll(allowed).toContain(second);
  expect(await allowed()).not.toContain(first);

  await field(page, "Sampling").click();
  await save(page);
  await expect(page.getByText("There is no model_config.toml")).toBeVisible();
  await expect(row(page, "files")).toContainText("Connected");
  expect(await audit(page, "client")).toEqual([]);
});

test.describe("a question with a form", () => {
  const properties = {
    backups: { type: "boolean", title: "Also delete the backups", default: true },
    days: { type: "integer", title: "Days", minimum: 1, maximum: 30 },
    disks: { type: "array", title: "Disks", items: { type: "string", enum: ["a", "b"] } },
  };
  const ask = (world: World) => {
    const question = {
      message: "Delete?",
      requestedSchema: { type: "object", properties, required: ["days", "disks"] },
    };
    const params = { name: "ask", arguments: { method: "elicitation/create", params: question } };
    return world.api<{ content: { text: string }[] }>("POST", "/calls/1", { method: "tools/call", params });
  };

  test("is checked before it closes, and sends what it shows", async ({ page, world }) => {
    await world.start(elicitation + kitEntry("kit"));
    await world.allConnected();
    const call = ask(world);
    await signIn(page, world);
    await button(page, "Answer").click();
    await expect(field(page, "Days")).toBeFocused();
    await expect(field(page, "Days")).toHaveValue("");
    await page.getByRole("dialog").getByLabel("Also delete the backups").uncheck();
    await field(field(page, "Disks"), "b").check();
    await field(page, "Days").fill("31");
    await field(page, "Days").press("Enter");
    await expect(page.getByRole("dialog")).toContainText("Enter 30 or less.");
    expect(await audit(page, "question-refused")).toEqual([]);
    await field(page, "Days").fill("7");
    await expect(page.getByRole("dialog")).not.toContainText("Enter 30 or less.");
    await button(page, "Accept").click();
    expect(JSON.parse((await call).content[0].text).content).toEqual({ backups: false, days: 7, disks: ["b"] });
    await expect(page.getByRole("dialog")).toBeHidden();
  });

  test("says that its service has cancelled it", async ({ page, world }) => {
    await world.start(elicitation + kitEntry("kit"));
    await world.allConnected();
    ask(world).catch(() => "the call ends with the test");
    await signIn(page, world);
    await button(page, "Answer").click();
    const params = { name: "misbehave", arguments: { how: "cancel_questions" } };
    await world.api("POST", "/calls/2", { method: "tools/call", params });
    await expect(page.getByRole("dialog")).toContainText("The service cancelled this question.");
    await expect(button(page, "Accept")).toBeDisabled();
  });
});

test("server-filesystem loses a folder with the last root", async ({ page, world }) => {
  const folder = dirname(world.write("shared/a", ""));
  const roots = `[mcp.client.roots]\nenable = true\nitems = [{ uri = "~/shared" }]\n`;
  await world.start(
    roots + localEntry("files", "node", [...nodeProgram("server-filesystem"), dirname(world.write("own/a", ""))]),
  );
  await world.allConnected();
  const params = { name: "list_allowed_directories" };
  const allowed = async () => JSON.stringify(await world.api("POST", "/calls/1", { method: "tools/call", params }));
  await expect.poll(allowed).toContain(folder);

  await signIn(page, world, "/plugins/mcp");
  await field(page, "Folder or URI").fill("https://example.com/notes");
  await button(page, "Save and apply").click();
  await expect(field(page, "Folder or URI")).toHaveAccessibleDescription(/must be a path or a file:\/\/\/ URI/);
  await button(page, "Remove root 1").click();
  await save(page);
  await expect.poll(allowed).not.toContain(folder);
});
