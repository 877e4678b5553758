import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { audit, button, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { everythingEntry, kitEntry, localEntry, nodeProgram } from "../support/world";

async function open(page: Page, search: string, tool: string): Promise<void> {
  await link(page.getByRole("navigation", { name: "Main" }), "Tools").click();
  await page.getByRole("searchbox").fill(search);
  await expect(page.getByRole("listitem").first()).toContainText(tool);
  await link(row(page, tool), "Try").click();
}

test("real servers' tools run from generated forms", async ({ page, world }) => {
  await world.start(everythingEntry + localEntry("files", "node", [...nodeProgram("server-filesystem"), world.folder]));
  await world.allConnected();
  await signIn(page, world, "/tools");
  const result = field(page, "Result");
  await expect(row(page, "write_file")).toContainText("destructive");
  expect(await audit(page, "tools")).toEqual([]);

  await open(page, "the sum of two numbers", "get-sum");
  await field(page, "a").fill("2.5");
  await field(page, "b").fill("x");
  await button(page, "Run").click();
  await expect(page.getByText("Type a number")).toBeVisible();
  await expect(field(page, "b")).toBeFocused();
  await field(page, "b").fill("4");
  await button(page, "Run").click();
  await expect(result).toContainText(/\d+ ms.*is 6\.5/);

  await open(page, "tiny image", "get-tiny-image");
  await button(page, "Run").click();
  await expect(result.getByRole("img")).toHaveJSProperty("naturalWidth", 20);

  await open(page, "structured content", "get-structured-content");
  await field(page, "location").selectOption("Chicago");
  await button(page, "Run").click();
  await expect(result).toContainText(/Structured content.*temperature/s);

  await open(page, "long running operation", "trigger-long-running-operation");
  await field(page, "duration").fill("100");
  await field(page, "steps").fill("500");
  await button(page, "Run").click();
  await expect(page.getByRole("progressbar")).toBeVisible();
  await button(page, "Cancel").click();
  await expect(button(page, "Run")).toBeEnabled();

  await open(page, "edit lines of a file", "edit_file");
  await field(page, "path").fill(world.write("note.txt", "keep drop"));
  await button(page, "Add to edits").click();
  await field(page, "edits 1.oldText").fill(" drop");
  await button(page, "Run").click();
  await button(page.getByRole("dialog"), "Run").click();
  await expect(result).toContainText("Done");
  expect(world.read("note.txt")).toBe("keep");
  expect(await audit(page, "playground")).toEqual([]);

  await link(page, "Back to tools").click();
  await link(page, "Prompts").click();
  await page.getByRole("searchbox").fill("args-prompt");
  await link(page, "Try").click();
  await field(page, "city").fill("Oslo");
  await button(page, "Fetch").click();
  await expect(result).toContainText("Oslo");

  await link(page, "Back to tools").click();
  await link(page, "Resources").click();
  await page.getByRole("searchbox").fill("dynamic/text");
  await link(page, "Try").click();
  await field(page, "URI").fill("demo://resource/dynamic/text/7");
  await button(page, "Fetch").click();
  await expect(result).toContainText("Resource 7");
});

test("references, defaults and empty values are sent as shown", async ({ page, world }) => {
  const node = {
    type: "object",
    properties: { name: { type: "string" }, child: { $ref: "#/$defs/node" } },
    required: ["name"],
  };
  const properties = {
    tree: { $ref: "#/$defs/node" },
    tags: { type: "array", items: { type: "string" } },
    note: { anyOf: [{ type: "string" }, { type: "null" }] },
    limit: { type: "integer", default: 5 },
    untouched: { type: "string" },
  };
  const inputSchema = { type: "object", $defs: { node }, properties, required: ["tree"] };
  await world.start(
    kitEntry("kit", { tools: [{ name: "inspect", inputSchema }, "test_audio_content"], conformance: true }),
  );
  await world.allConnected();
  await signIn(page, world, "/playground?tool=inspect");
  await field(page, "Send tree.child").check();
  await field(page, "tree.child.name").fill("leaf");
  await field(page, "Send tags").check();
  await field(page, "note").fill("x");
  await field(page, "note").clear();
  await button(page, "Run").click();
  await expect(field(page, "Result")).toContainText(
    '"arguments":{"tree":{"name":"","child":{"name":"leaf"}},"limit":5,"tags":[],"note":""}',
  );

  await page.getByRole("radio", { name: "JSON" }).check();
  await field(page, "Arguments as JSON").fill('{"tree":\n{"name": "raw"}}');
  await button(page, "Run").click();
  await expect(field(page, "Result")).toContainText('"arguments":{"tree":{"name":"raw"}}');
  await page.getByRole("radio", { name: "Form" }).check();
  await expect(field(page, "tree.name")).toHaveValue("raw");

  await page.goto(`${world.url}/playground?tool=test_audio_content`);
  await button(page, "Run").click();
  await expect(page.locator("audio")).toBeVisible();
});

test("ten thousand tools are paged and searched, and discovery has a form", async ({ page, world }) => {
  const tools = Array.from({ length: 10_000 }, (_, number) => `tool_${number}`);
  await world.start(
    kitEntry("many", { tools_file: world.write("tools.json", JSON.stringify([...tools, "find_needle"])) }),
  );
  await world.allConnected();
  await signIn(page, world, "/tools");
  await expect(page.getByText("1–50 / 10001")).toBeVisible();
  await expect(page.getByText(/^\d+\.\d kB$/)).toBeVisible();
  await button(page, "Next").click();
  await expect(page.getByRole("listitem").first()).toContainText("tool_50");
  await page.getByRole("searchbox").fill("needles");
  await button(page, "Always list find_needle").click();
  await expect(row(page, "find_needle")).toContainText("always listed");

  await link(page, "Discovery").click();
  await field(page, "Let agents search for tools").click();
  await field(page, "Keyword search").click();
  await button(page, "Save and apply").click();
  await expect(page.getByRole("alert")).toContainText("Discovery needs keyword search");
  await field(page, "Pattern search").click();
  await save(page);
  expect(await world.listed()).toEqual(["tool_search_tool_regex", "tool_call", "find_needle"]);
});

test("numbers, choices and fields of one label are sent exactly as shown", async ({ page, world }) => {
  const properties = {
    from: { type: "number", title: "Latitude" },
    to: { type: "number", title: "Latitude" },
    id: { type: "integer" },
    colour: { enum: ["red", "green"] },
  };
  const inputSchema = { type: "object", properties, required: ["from", "to", "id"] };
  await world.start(kitEntry("kit", { tools: [{ name: "echo", inputSchema }, "raw"] }));
  await world.allConnected();
  await signIn(page, world, "/playground?tool=echo");
  const sent: string[] = [];
  page.on("request", (request) => void (request.url().includes("/calls/") && sent.push(request.postData() ?? "")));

  await field(page, "Latitude").first().fill("48,85");
  await field(page, "Latitude").last().fill("0.9238795325112867");
  await field(page, "id").fill("123456789012345678901234567890");
  await button(page, "Run").click();
  await expect(field(page, "Latitude").first()).toBeFocused();
  expect(sent).toEqual([]);
  await field(page, "Latitude").first().fill("48.85");

  await page.getByRole("radio", { name: "JSON" }).check();
  const json = await field(page, "Arguments as JSON").inputValue();
  await field(page, "Arguments as JSON").fill(json.replace("{", '{"colour": "blue", "extra": [1],'));
  await page.getByRole("radio", { name: "Form" }).check();
  await expect(field(page, "colour").locator(":checked")).toHaveText('"blue" (not in the list)');
  await expect(field(page, "extra")).toHaveValue("[1]");
  await field(page, "id").press("Enter");
  await expect(field(page, "Result")).toBeVisible();
  expect(sent[0]).toContain(
    '{"colour":"blue","extra":[1],"from":48.85,"to":0.9238795325112867,"id":123456789012345678901234567890}',
  );

  await page.goto(`${world.url}/playground?tool=raw`);
  await page.getByRole("radio", { name: "JSON" }).check();
  const result = '{"content":[],"structuredContent":{"id":123456789012345678901234567890}}';
  await field(page, "Arguments as JSON").fill(JSON.stringify({ result }));
  await button(page, "Run").click();
  await expect(field(page, "Result")).toContainText('"id": 123456789012345678901234567890');
});

test("resources show their names, keep their URIs, and can be saved", async ({ page, world }) => {
  await world.start(everythingEntry);
  await world.allConnected();
  await signIn(page, world, `/playground?resource=${encodeURIComponent("file:///My%20Notes.txt")}`);
  await expect(field(page, "URI")).toHaveValue("file:///My%20Notes.txt");

  await page.goto(`${world.url}/tools?tab=resources`);
  await link(row(page, "Dynamic Blob Resource"), "Try").click();
  await field(page, "URI").fill("demo://resource/dynamic/blob/7");
  await field(page, "URI").press("Enter");
  const download = page.waitForEvent("download");
  await link(page, "Download 7").click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("Resource 7");
});
