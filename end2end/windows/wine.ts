// The Windows program under Wine, in a folder whose name has a space and Chinese in it.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type World, firstLine, token } from "../support/world";

export const bot = "麦麦 bot";
export const config = `${bot}/config/bot_config.toml`;

export const windowsPath = (path: string): string => `Z:${path.replaceAll("/", "\\")}`;

export function wine(world: World, args: string[], env: Record<string, string> = {}): ChildProcess {
  const { WINEPREFIX, WINEDEBUG, WINEDLLOVERRIDES } = process.env;
  const own = { WINEPREFIX, WINEDEBUG, WINEDLLOVERRIDES, WINEPATH: String.raw`C:\Program Files\nodejs` };
  const child = spawn("/usr/lib/wine/wine64", args, {
    cwd: join(world.folder, bot),
    env: { ...world.env, ...own, LANG: "C.UTF-8", MCP_CONSOLE_TOKEN: token, npm_config_offline: "true", ...env },
  });
  return world.adopt(child);
}

/** MaiBot's folder, with the program and with a package that `npx probe` runs. */
export function install(world: World, services = ""): void {
  world.write(config, `[inner]\r\nversion = "8.0.0"\r\n\r\n[mcp] # 我的服务\r\nenable = true\r\n${services}`);
  mkdirSync(join(world.folder, bot), { recursive: true });
  copyFileSync(process.env.MCP_CONSOLE_EXE ?? "", join(world.folder, bot, "mcp-console.exe"));
  world.write(`${bot}/package.json`, "{}");
  world.write(`${bot}/node_modules/.bin/probe`, "");
  world.write(`${bot}/node_modules/.bin/probe.cmd`, '@node "%~dp0probe.cjs" %*\r\n');
  world.write(`${bot}/node_modules/.bin/probe.cjs`, readFileSync(join(import.meta.dirname, "probe.cjs")));
}

export async function serve(world: World, env: Record<string, string> = {}): Promise<ChildProcess> {
  const child = wine(world, ["mcp-console.exe", "serve", "--listen", "127.0.0.1:0"], env);
  child.stderr?.resume();
  const line = await firstLine(child, env.LC_ALL ? "登录链接" : "Sign in");
  world.link = line.slice(line.indexOf("http"));
  world.url = world.link.split("/login")[0];
  return child;
}

/** How many of this test's probes run. Wine's processes are the system's too. */
export function probes(world: World): number {
  const lines = execFileSync("ps", ["-eww", "-o", "args"], { encoding: "utf8" }).split("\n");
  return lines.filter((line) => line.includes(windowsPath(world.folder)) && line.includes("probe.cjs")).length;
}
