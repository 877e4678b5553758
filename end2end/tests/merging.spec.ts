// A form, a second tab and a text editor, all at work on one file.
import {
  audit,
  button,
  catchUp,
  confirm,
  expect,
  field,
  holdBack,
  isWrite,
  link,
  row,
  save,
  signIn,
  test,
} from "../support/fixtures";
import { binary, kitEntry } from "../support/world";

const notes = `[[mcp.servers]]\nname = "notes"\nenabled = false\ncommand = "serve"\nargs = ["w", "docs"]\n`;

test("an argument changed in the form and one added by hand are both saved", async ({ page, world }) => {
  await world.start(notes);
  await signIn(page, world, "/plugins/mcp/notes");
  await field(page, "Argument 2").fill("app");
  world.write("bot_config.toml", notes.replace('"docs"', '"docs", "style"').replace('serve"', 'run"'));
  await save(page);
  expect(world.read()).toBe(notes.replace('"docs"', '"app", "style"').replace('serve"', 'run"'));
  await expect(field(page, "Command")).toHaveValue("run");
  await expect(page.getByText("Unsaved changes")).toBeHidden();
});

test("a field changed on both sides is a conflict to settle", async ({ page, world }) => {
  await world.start(notes);
  await signIn(page, world, "/plugins/mcp/notes");
  await field(page, "Command").fill("mine");
  await field(page, "Argument 1").fill("my-w");
  const byHand = notes.replace('"serve"', '"theirs"').replace('"w"', '"their-w"');
  world.write("bot_config.toml", byHand);
  await button(page, "Save and apply").click();
  await expect(field(page, "Conflict in Command")).toContainText("theirs");
  await expect(field(page, "Command")).toHaveValue("mine");
  expect(await audit(page, "merge-conflict")).toEqual([]);
  expect(world.read()).toBe(byHand);

  await button(field(page, "Conflict in Command"), "Keep mine").click();
  await button(field(page, "Conflict in Arguments"), "Use the file's").click();
  await expect(field(page, "Argument 1")).toHaveValue("their-w");
  await save(page);
  expect(world.read()).toBe(byHand.replace("theirs", "mine"));
});

test("a file that changes during the review is shown again, unless the change is the same", async ({ page, world }) => {
  const far = (count: number) => `[bot]\ncount = ${count}\n\n`;
  await world.start(far(1) + notes);
  await signIn(page, world, "/plugins/mcp/notes");
  await field(page, "Command").fill("first");
  await button(page, "Save and apply").click();
  await expect(page.getByRole("dialog")).toContainText('+command = "first"');
  world.write("bot_config.toml", far(2) + notes);
  await button(page.getByRole("dialog"), "Save").click();
  await expect.poll(() => world.read()).toBe(far(2) + notes.replace('"serve"', '"first"'));

  await field(page, "Command").fill("second");
  await button(page, "Save and apply").click();
  await expect(page.getByRole("dialog")).toContainText('+command = "second"');
  world.write("bot_config.toml", world.read().replace("false", "true"));
  await button(page.getByRole("dialog"), "Save").click();
  await expect(page.getByRole("dialog")).toContainText(/changed while you were reviewing.*enabled = true/s);
  await confirm(page);
  expect(world.read()).toBe(far(2) + notes.replace('"serve"', '"second"').replace("false", "true"));
});

test("saves go on working after a change is taken back from outside", async ({ page, secondTab, world }) => {
  const config = kitEntry("kit") + "enabled = true\n";
  await world.start(config);
  await signIn(page, world, "/plugins/mcp");
  await signIn(secondTab, world, "/plugins/mcp");
  const enable = (tab: typeof page) => tab.getByRole("switch", { name: "Enable kit" });
  const takeBack = [
    async () => world.write("bot_config.toml", config),
    async () => {
      await catchUp(secondTab, world);
      await expect(enable(secondTab)).not.toBeChecked();
      await enable(secondTab).click();
      await expect(enable(secondTab)).toBeChecked();
    },
  ];
  await enable(page).click();
  for (const undo of takeBack) {
    await expect(enable(page)).not.toBeChecked();
    await undo();
    await catchUp(page, world);
    await expect(enable(page)).toBeChecked();
    await enable(page).click();
    await expect.poll(() => world.read()).toBe(config.replace("true", "false"));
  }
  await field(page, "Client name").fill("Mine");
  await save(page);
  expect(world.read()).toContain('client_name = "Mine"');
});

test("an open group dialog keeps another admin's change, and what was typed when refused", async ({ page, world }) => {
  await world.start(kitEntry("a") + kitEntry("b") + kitEntry("c"), '[groups.work]\nservices = ["a"]\n');
  await signIn(page, world, "/connect");
  await button(page, "Edit group work").click();
  await field(page, "b").check();
  await world.api("PATCH", "/settings", { groups: { work: { services: ["a", "c"], discovery: true } } });
  await confirm(page);
  expect(world.read("mcp-console.toml")).toBe('[groups.work]\nservices = ["a", "b", "c"]\ndiscovery = true\n');

  await button(page, "Add group").click();
  await field(page, "Name").fill("home");
  await field(page, "a").check();
  await world.api("PATCH", "/settings", { groups: { home: { services: ["c"] } } });
  await field(page, "Name").press("Enter");
  await expect(field(page, "Name")).toHaveAccessibleDescription("“home” is already in use.");
  await expect(field(page, "a")).toBeChecked();
  expect(await audit(page, "group-refused")).toEqual([]);
  await field(page, "Name").fill("away");
  await confirm(page);
  expect(world.read("mcp-console.toml")).toContain(
    '[groups.home]\nservices = ["c"]\n\n[groups.away]\nservices = ["a"]',
  );
});

test("the text editor merges line by line", async ({ page, world }) => {
  await world.start(notes);
  await signIn(page, world, "/history?tab=toml");
  await expect(field(page, "TOML")).toHaveValue(notes);
  await field(page, "TOML").fill(notes.replace('"serve"', '"mine"'));
  world.write("bot_config.toml", notes.replace("docs", "theirs"));
  await save(page);
  expect(world.read()).toBe(notes.replace('"serve"', '"mine"').replace("docs", "theirs"));
});

test("text typed during a slow save stays", async ({ page, world }) => {
  await world.start(notes);
  await signIn(page, world, "/plugins/mcp/notes");
  const release = await holdBack(page, isWrite);
  await field(page, "Name").fill("renamed");
  await field(page, "Command").fill("first");
  await field(page, "Command").press("Enter");
  await button(page.getByRole("dialog"), "Save").click();
  await expect(page.getByText("Saving…")).toBeVisible();
  await field(page, "Command").fill("first and more");
  release();
  await expect(page).toHaveURL(/\/renamed$/);
  await expect(field(page, "Command")).toHaveValue("first and more");
  await expect(field(page, "Command")).toBeFocused();
  await save(page);
  expect(world.read()).toBe(notes.replace("notes", "renamed").replace('"serve"', '"first and more"'));
});

test("a paste keeps what was typed, and a test's result goes with the settings it tested", async ({ page, world }) => {
  await world.start();
  await signIn(page, world, "/plugins/new");
  await field(page, "Name").fill("mine");
  await button(page, "Add variable").click();
  await field(page, "Variable 1: name").fill("TYPED");
  await field(page, "Variable 1: value").fill("1");
  await field(page, "Paste a command line or snippet").fill(`${binary} example-server`);
  await expect(field(page, "Argument 1")).toHaveValue("example-server");
  await expect(field(page, "Name")).toHaveValue("mine");
  await expect(field(page, "Variable 1: name")).toHaveValue("TYPED");

  await button(page, "Test connection").click();
  await expect(page.getByText("The connection works")).toBeVisible();
  await field(page, "Command").fill("no-such-command");
  await expect(page.getByText("The connection works")).toBeHidden();
});

test("a double click acts once", async ({ page, world }) => {
  const entries = ["a", "b", "c"].map((name) => notes.replace("notes", name));
  await world.start(entries.join("\n"));
  await signIn(page, world, "/plugins/mcp");
  const writes: string[] = [];
  page.on("request", (request) => void (isWrite(request) && writes.push(request.method())));

  await button(page, "Move c up").dblclick({ delay: 150 });
  await page.getByRole("switch", { name: "Enable a", exact: true }).dblclick({ delay: 150 });
  await button(page, "Delete service b").dblclick({ delay: 150 });
  await button(page.getByRole("dialog"), "Delete service").dblclick({ delay: 150 });
  await expect(row(page, "b")).toBeHidden();
  await link(page, "c").click();
  await field(page, "Command").fill("once");
  await button(page, "Save and apply").dblclick();
  await button(page.getByRole("dialog"), "Save").dblclick();
  await expect(page.getByText("Unsaved changes")).toBeHidden();

  expect(writes).toEqual(["POST", "PATCH", "DELETE", "PATCH"]);
  expect(world.read()).toBe(`${entries[0].replace("false", "true")}\n${entries[2].replace('"serve"', '"once"')}`);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("fields that are not on show are not saved, and block nothing", async ({ page, world }) => {
  const remote = `[[mcp.servers]]\nname = "web"\nenabled = false\ntransport = "http"\nurl = "http://127.0.0.1:1/mcp"\n`;
  await world.start(`${remote}\n${notes}env = { KEY = "1" }\n`);
  await signIn(page, world, "/plugins/mcp/web");
  await expect(page.getByRole("radio", { name: "Remote HTTP" })).toBeChecked();
  await save(page);
  const mended = remote.replace('"http"', '"streamable_http"');

  await page.goto(`${world.url}/plugins/mcp/notes`);
  await page.getByRole("radio", { name: "Legacy SSE" }).check();
  await field(page, "Service URL").fill("http://127.0.0.1:1/sse");
  await save(page);
  const switched = `[[mcp.servers]]\nname = "notes"\nenabled = false\ntransport = "sse"\nurl = "http://127.0.0.1:1/sse"\n`;
  expect(world.read()).toBe(`${mended}\n${switched}`);

  await page.goto(`${world.url}/plugins/new`);
  await field(page, "Name").fill("local");
  await page.getByRole("radio", { name: "Remote HTTP" }).check();
  await page.getByRole("radio", { name: "Bearer token" }).check();
  await page.getByText("Advanced settings").click();
  await field(page, "HTTP timeout (s)").fill("soon");
  await button(page, "Save and apply").click();
  await expect(field(page, "HTTP timeout (s)")).toBeFocused();
  await page.getByRole("radio", { name: "Local command (stdio)" }).check();
  await field(page, "Command").fill("run");
  await button(page, "Add argument").click();
  await button(page, "Add variable").click();
  await save(page);
  const added = `[[mcp.servers]]\nname = "local"\nenabled = true\ntransport = "stdio"\ncommand = "run"\n`;
  expect(world.read()).toBe(`${mended}\n${switched}\n${added}`);
});

test("a renamed variable keeps its comment, and two of one name are not saved", async ({ page, world }) => {
  const config = `${notes}\n[mcp.servers.env]\nOLD = "secret-1" # why\nOTHER = "secret-2"\n`;
  await world.start(config);
  await signIn(page, world, "/plugins/mcp/notes");
  await field(page, "Variable 1: name").fill("OTHER");
  await button(page, "Save and apply").click();
  await expect(page.getByText("“OTHER” is listed twice.")).toBeVisible();
  await expect(page.getByRole("dialog")).toBeHidden();
  await field(page, "Variable 1: name").fill("NEW");
  await save(page);
  expect(world.read()).toBe(config.replace("OLD", "NEW"));
});

test("typing goes on in the same root when the file gets another above it", async ({ page, world }) => {
  const roots = (items: string) => `[mcp.client.roots]\nenable = true\nitems = [${items}]\n`;
  await world.start(roots('{ uri = "/own" }'));
  await signIn(page, world, "/plugins/mcp?tab=client");
  await field(page, "Display name").pressSequentially("Mi");
  world.write("bot_config.toml", roots('{ uri = "/other" }, { uri = "/own" }'));
  await catchUp(page, world);
  await expect(field(page, "Display name")).toHaveCount(2);
  await page.keyboard.type("ne");
  await save(page);
  expect(world.read()).toBe(roots('{ uri = "/other" }, { uri = "/own", name = "Mine" }'));
});

test("a secret that is typed into a masked field replaces the old one", async ({ page, world }) => {
  const withKey = (key: string) => `${notes}env = { KEY = "${key}" }\n`;
  await world.start(withKey("old-secret"));
  await signIn(page, world, "/plugins/mcp/notes");
  await field(page, "Variable 1: value").click();
  await page.keyboard.type("new-secret");
  await save(page);
  expect(world.read()).toBe(withKey("new-secret"));
});

test("the caret stays in its line when the file changes under the text editor", async ({ page, world }) => {
  await world.start(notes);
  await signIn(page, world, "/history?tab=toml");
  const editor = page.locator("textarea");
  await expect(editor).toHaveValue(notes);
  await editor.press("Control+Home");
  for (const key of ["ArrowDown", "End", "ArrowLeft", "1"]) await page.keyboard.press(key);
  world.write("bot_config.toml", notes.replace('"docs"', '"manual"'));
  await catchUp(page, world);
  await expect(editor).toHaveValue(/manual/);
  await page.keyboard.type("2");
  await expect(editor).toHaveValue(/name = "notes12"/);
});
