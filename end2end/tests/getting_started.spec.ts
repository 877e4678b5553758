// Follows docs/getting-started.md in both languages. With SCREENSHOTS=../docs/images, it takes that page's pictures.
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { button, confirm, expect, field, link, row, signIn, test } from "../support/fixtures";
import { ofMcp1 } from "../support/published";

const english = {
  locale: "en-US",
  suffix: "",
  addExample: "Add an example service",
  connected: "Connected",
  tools: "Tools",
  try: "Try",
  run: "Run",
  result: "Result",
  panel: "Plugin Extensions",
  route: "Route MaiBot",
  activity: "Activity",
  manage: "Manage services",
  explore: "Explore",
  install: "Install selected",
};
const chinese: typeof english = {
  locale: "zh-CN",
  suffix: ".zh-CN",
  addExample: "添加示例服务",
  connected: "已连接",
  tools: "工具",
  try: "试用",
  run: "运行",
  result: "结果",
  panel: "插件扩展",
  route: "接入麦麦",
  activity: "活动",
  manage: "管理服务",
  explore: "发现",
  install: "安装所选",
};

async function takePicture(page: Page, file: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  // The note of the last save would cover the title.
  await page.locator(".toast").evaluateAll((notes) => notes.forEach((note) => (note.style.opacity = "0")));
  await page.screenshot({ path: join(folder, file) });
}

for (const words of [english, chinese]) {
  test.describe(words.locale, () => {
    test.use({ locale: words.locale, viewport: { width: 1100, height: 680 } });

    test("the getting-started page leads to an agent's first call", async ({ page, world }) => {
      const picture = (name: string) => takePicture(page, `start-${name}${words.suffix}.png`);
      const open = (name: string) => link(page.getByRole("navigation").first(), name).click();
      const emptyRegistry = await world.serve((_, response) => response.end('{"servers": [], "metadata": {}}'));
      const config = '[inner]\nversion = "8.0.0"\n\n[mcp]\nenable = true\nservers = []\n';
      await world.start(config, "", [], { MCP_CONSOLE_REGISTRY: emptyRegistry });
      await signIn(page, world);
      await picture("empty");

      await button(page, words.addExample).click();
      await expect(row(page, "example")).toContainText(words.connected);

      await open(words.tools);
      await link(row(page, "add_numbers"), words.try).click();
      await field(page, "a").fill("1234");
      await field(page, "b").fill("5678");
      await button(page, words.run).click();
      await expect(field(page, words.result)).toContainText("6912");
      await field(page, words.result).scrollIntoViewIfNeeded();
      await picture("try");

      await open(words.panel);
      await button(page, words.route).click();
      await confirm(page, words.route);
      const likeMaibot = join(import.meta.dirname, "../support/like_maibot.py");
      world.spawn(ofMcp1("python"), [likeMaibot, "bot_config.toml"]).stderr?.resume();
      await expect(page.locator(".row.client")).toContainText(words.connected);
      await picture("routed");

      await open(words.activity);
      await expect(page.getByRole("listitem").filter({ hasText: "maibot" })).toContainText("add_numbers");
      await picture("activity");

      await open(words.panel);
      await link(page, words.manage).click();
      await link(page, words.explore).click();
      await page.getByRole("checkbox", { name: "12306" }).check();
      await expect(button(page, words.install)).toBeEnabled();
      await picture("explore");
    });
  });
}
