import { audit, button, expect, row, signIn, test } from "../support/fixtures";
import { kitEntry, localEntry } from "../support/world";

const config = kitEntry("tools") + localEntry("broken", "no-such-command") + "env = { PATH = '/usr/bin' }\n";
const pages = [
  "/plugins",
  "/plugins/mcp",
  "/plugins/mcp/tools",
  "/plugins/mcp/tools?tab=tools",
  "/plugins/mcp/tools?tab=status",
  "/plugins/mcp/broken?tab=log",
  "/activity",
  "/activity?tab=events",
  "/activity?tab=costs",
  "/activity?tab=alerts",
  "/activity?tab=settings",
  "/team",
  "/history",
  "/history?tab=toml",
  "/plugins/new",
  "/connect",
  "/tools",
  "/tools?tab=discovery",
  "/playground?tool=echo",
  "/plugins/mcp?tab=explore",
  "/plugins/mcp?tab=import",
  "/plugins/mcp?tab=export",
];

test.describe("in Chinese, dark and at phone width", () => {
  test.use({ locale: "zh-CN", colorScheme: "dark", viewport: { width: 390, height: 800 } });

  test("every page is whole", async ({ page, world }) => {
    await world.start(config);
    await signIn(page, world);
    await expect(page.getByText("连接本地或远程工具服务，保存后即可供麦麦调用")).toBeVisible();
    await expect(row(page, "tools")).toContainText("本地命令（stdio）已连接");
    await expect(row(page, "broken")).toContainText(/连接异常.*找不到命令/);
    for (const path of pages) {
      await page.goto(world.url + path);
      await expect(page.locator("html[data-hydrated]")).toBeAttached();
      await expect(page.getByText("正在加载…")).toHaveCount(0);
      expect(await audit(page, `narrow${path.replaceAll(/\W/g, "-")}`), path).toEqual([]);
    }
  });
});

test("language and theme are remembered", async ({ page, world }) => {
  await world.start(config);
  await signIn(page, world);
  await button(page, "Switch between light and dark").click();
  await button(page, "中文").click();
  await expect(page.getByRole("link", { name: "管理服务" })).toBeVisible();
  await page.getByRole("link", { name: "管理服务" }).click();
  await expect(page.getByRole("link", { name: "返回插件扩展" })).toBeVisible();
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("rows are there before the wasm is", async ({ page, world }) => {
  await world.start(config);
  await signIn(page, world);
  await page.route("**/start.js", (route) => route.abort());
  await page.reload();
  await expect(row(page, "tools")).toContainText("Connected");
  await expect(page.locator("html[data-hydrated]")).toHaveCount(0);
});

test("markup in a name, description, log line or result stays text", async ({ page, world }) => {
  // It has no attribute, since `name=value` among the arguments would be masked as a secret.
  const markup = "</script><planted-element>";
  const tools = [{ name: markup, description: markup, inputSchema: { type: "object" } }];
  await world.start(kitEntry(markup, { tools, banner: markup, label: markup }));
  await world.allConnected();
  await world.api("POST", "/calls/1", { method: "tools/call", params: { name: markup } });
  await signIn(page, world);
  const tabs = ["tools", "log"].map((tab) => `/plugins/mcp/-?service=${encodeURIComponent(markup)}&tab=${tab}`);
  for (const path of ["/plugins", ...tabs, "/tools", "/activity"]) {
    await page.goto(world.url + path);
    await expect(page.locator("main :is(li, pre)").first()).toContainText(markup);
    await expect(page.locator("planted-element")).toHaveCount(0);
  }
  await page.goto(`${world.url}/playground?tool=${encodeURIComponent(markup)}`);
  await button(page, "Run").click();
  await expect(page.getByLabel("Result", { exact: true })).toContainText(markup);
  await expect(page.locator("planted-element")).toHaveCount(0);
});
