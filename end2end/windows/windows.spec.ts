import { once } from "node:events";
import { chmodSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { type World, firstLine, localEntry, nodeProgram, token } from "../support/world";
import { bot, config, install, probes, serve, windowsPath, wine } from "./wine";

const awkward = ["a b", "<c>", "d&e", "中文"];

async function inspect(world: World): Promise<{ args: string[]; cwd: string }> {
  await world.allConnected();
  const call = { method: "tools/call", params: { name: "inspect" } };
  const result = await world.api<{ structuredContent: never }>("POST", `/calls/${Date.now()}`, call);
  return result.structuredContent;
}

test("a double click serves and opens the browser, in which a real service is added", async ({ page, world }) => {
  install(world);
  const original = world.read(config);
  // Wine hands a link to the system's own opener.
  chmodSync(world.write("bin/xdg-open", `#!/bin/sh\necho "$1" >>'${world.folder}/opened'\n`), 0o755);
  const env = { PATH: `${world.folder}/bin:/usr/bin:/bin` };
  const opened = () => world.read("opened").split("\n").filter(Boolean);
  wine(world, ["mcp-console.exe"], env).stderr?.resume();
  await expect.poll(opened).toHaveLength(1);
  [world.link] = opened();
  [world.url] = world.link.split("/login");
  await signIn(page, world);

  await link(page, "Manage services").click();
  await link(page, "Add service").click();
  await field(page, "Name").fill("memory");
  await field(page, "Command").fill("node");
  await button(page, "Add argument").click();
  await field(page, "Argument 1").fill(windowsPath(nodeProgram("server-memory")[2]));
  await save(page);
  await page.goto(`${world.url}/plugins`);
  await expect(row(page, "memory")).toContainText(/Connected.*\d+ tools/);
  expect(await audit(page, "windows-panel")).toEqual([]);
  expect(world.read(config)).toMatch(/^[^\n]*(\r\n[^\n]*)*$/);

  await button(page, "Route MaiBot").click();
  await confirm(page, "Route MaiBot");
  await world.api("DELETE", "/services/memory");
  await world.api("DELETE", "/maibot");
  expect(world.read(config)).toContain(original);

  const [code] = await once(wine(world, ["mcp-console.exe"], env), "exit");
  expect(code).toBe(0);
  await expect.poll(opened).toHaveLength(2);
});

test("a double click finds a free port", async ({ world }) => {
  install(world);
  const taken = createServer().listen(8741, "127.0.0.1");
  await once(taken, "listening");
  const child = wine(world, ["mcp-console.exe"]);
  child.stderr?.resume();
  expect(await firstLine(child, "Sign in: ")).toContain("127.0.0.1:8742");
  taken.close();
});

test("a double click that fails stays on screen until Enter", async ({ world }) => {
  install(world);
  const child = wine(world, ["mcp-console.exe"], { MCP_CONSOLE_TOKEN: "short" });
  let said = "";
  child.stderr?.on("data", (chunk: Buffer) => (said += chunk.toString()));
  await expect.poll(() => said).toMatch(/at least 20 characters.*Press Enter/s);
  expect(child.exitCode).toBeNull();
  child.stdin?.write("\r\n");
  expect(await once(child, "exit")).toEqual([1, null]);
});

// Wine's cmd.exe expands each % in a script's arguments again, so only the last way can show those.
const ways: [string, string[], string[]][] = [
  ["npx", ["probe"], awkward],
  ["cmd", ["/c", "npx", "probe"], awkward],
  ["cmd", ["/c", "node", "probe.cjs"], [...awkward, "100%", "a%20b%3Fc"]],
];
for (const [command, args, given] of ways) {
  test(`${command} ${args.join(" ")} gets its arguments, and all of it ends when it is disabled`, async ({ world }) => {
    const script = windowsPath(join(world.folder, bot, "node_modules/.bin/probe.cjs"));
    install(world, localEntry("probe", command, [...args.map((word) => word.replace("probe.cjs", script)), ...given]));
    await serve(world);
    expect(await inspect(world)).toEqual({ args: given, cwd: windowsPath(join(world.folder, bot)) });
    const status = await world.api<{ memory_bytes: number }>("GET", "/services/probe/status");
    expect(status.memory_bytes).toBeGreaterThan(20e6);
    expect(probes(world)).toBe(1);
    await world.api("PATCH", "/services/probe", { enabled: false });
    await expect.poll(() => probes(world)).toBe(0);
  });
}

test("services end with a console that is killed", async ({ world }) => {
  install(world, localEntry("probe", "npx", ["probe"]));
  const child = await serve(world);
  await world.allConnected();
  expect(probes(world)).toBe(1);
  child.kill("SIGKILL");
  await expect.poll(() => probes(world)).toBe(0);
});

test("a Chinese system gets a Chinese terminal, and a service's GBK is read", async ({ world }) => {
  install(world, localEntry("probe", String.raw`node_modules\.bin\probe.cmd`));
  await serve(world, { LC_ALL: "zh_CN.UTF-8", LOCPATH: process.env.CHINESE_LOCALE ?? "" });
  await world.allConnected();
  const { lines } = await world.api<{ lines: { text: string }[] }>("GET", "/services/probe/log");
  expect(lines.map((line) => line.text)).toEqual(expect.arrayContaining(["找不到", "已启动"]));
});

test("a file that another program holds is left alone, and saved once it is free", async ({ world }) => {
  install(world, localEntry("probe", "npx", ["probe"]));
  await serve(world);
  await world.allConnected();
  const before = world.read(config);
  const holder = wine(world, ["hold.exe", String.raw`config\bot_config.toml`]);
  await firstLine(holder, "held");
  const refused = await fetch(`${world.url}/api/v1/services/probe`, {
    method: "DELETE",
    headers: { authorization: `Bearer ${token}` },
  });
  expect(await refused.text()).toContain("file_in_use");
  expect([world.read(config), probes(world)]).toEqual([before, 1]);
  holder.stdin?.end();
  await expect.poll(() => world.api("GET", "/state")).toMatchObject({ broken: false, read_only: null });
  await world.api("DELETE", "/services/probe");
});

test("secrets are for their owner alone", async ({ world }) => {
  install(world);
  await serve(world);
  await world.api("POST", "/maibot", {});
  // Wine keeps an access list as a Unix mode, in which the user's own access also shows as the group's.
  const ofOthers = (name: string) => statSync(join(world.folder, bot, "config", name)).mode & 0o007;
  await once(wine(world, ["cmd", "/c", String.raw`echo>config\ordinary`]), "exit");
  expect(ofOthers("ordinary")).not.toBe(0);
  expect([".mcp-console", "mcp-console.toml", "mcp-services.toml"].map(ofOthers)).toEqual([0, 0, 0]);
});

test("a missing uvx says how to install it on Windows", async ({ world }) => {
  install(world, localEntry("time", "uvx", ["mcp-server-time"]));
  await serve(world);
  await expect
    .poll(async () => JSON.stringify(await world.api("GET", "/state")))
    .toContain("winget install astral-sh.uv");
});
