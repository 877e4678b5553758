// A folder, the real binary running in it, and the other processes of one test.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type RequestListener, type Server, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";

const root = resolve(import.meta.dirname, "..");
const built = join(process.env.CARGO_TARGET_DIR ?? join(root, "../target"), "debug");
export const binary = process.env.MCP_CONSOLE_BINARY ?? join(built, "mcp-console");
export const testkit = join(built, "examples/testkit");
export const token = "admin-token-for-tests";

/** Node's arguments for a package's program, kept on loopback. */
export const nodeProgram = (name: string): string[] => [
  "-r",
  join(root, "loopback.cjs"),
  join(root, "node_modules/@modelcontextprotocol", name, "dist/index.js"),
];

export const localEntry = (name: string, command: string, args: string[] = []): string =>
  `\n[[mcp.servers]]\nname = ${JSON.stringify(name)}\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`;

export const kitEntry = (name: string, script: object = {}): string =>
  localEntry(name, testkit, [JSON.stringify(script)]);

export const everythingEntry = localEntry("everything", "node", [...nodeProgram("server-everything"), "stdio"]);

export class World {
  readonly folder = mkdtempSync(join(tmpdir(), "mcp-console-"));
  readonly env = { PATH: process.env.PATH ?? "", HOME: this.folder };
  url = "";
  link = "";
  console?: ChildProcess;
  private readonly processes: ChildProcess[] = [];
  private readonly servers: Server[] = [];

  read(name = "bot_config.toml"): string {
    const path = join(this.folder, name);
    return existsSync(path) ? readFileSync(path, "utf8") : "";
  }

  write(name: string, content: string | Buffer): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  spawn(command: string, args: string[], env: Record<string, string> = {}): ChildProcess {
    const child = spawn(command, args, {
      cwd: this.folder,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    return this.adopt(child);
  }

  /** Makes the process end with the test. */
  adopt(child: ChildProcess): ChildProcess {
    this.processes.push(child);
    return child;
  }

  /** Runs a command to its end. */
  async run(
    command: string,
    args: string[],
    env: Record<string, string> = {},
  ): Promise<{ code: number; output: string }> {
    const child = this.spawn(command, args, env);
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream?.on("data", (chunk: Buffer) => (output += chunk.toString()));
    const [code] = await once(child, "close");
    return { code, output };
  }

  async start(config = "", settings = "", args: string[] = [], env: Record<string, string> = {}): Promise<void> {
    if (config) this.write("bot_config.toml", config);
    if (settings) this.write("mcp-console.toml", settings);
    const listen = args.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
    // No test may reach the real registry or GitHub.
    const down = await this.serve((_, response) => response.writeHead(503).end());
    const local = { MCP_CONSOLE_REGISTRY: down, MCP_CONSOLE_GITHUB_API: down, MCP_CONSOLE_GITHUB_RAW: down };
    this.console = this.spawn(binary, ["serve", ...listen, ...args], { MCP_CONSOLE_TOKEN: token, ...local, ...env });
    this.console.stderr?.resume();
    this.link = (await firstLine(this.console, "Sign in: ")).slice("Sign in: ".length);
    this.url = this.link.split("/login")[0];
  }

  async api<T>(method: string, path: string, body?: object): Promise<T> {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${this.url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return JSON.parse(text || "null");
  }

  /** The tools that an agent is offered; nothing if it is refused. */
  async listed(path = "/mcp", key = token): Promise<string[] | undefined> {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
    const response = await fetch(this.url + path, {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      body,
    });
    return (await response.json()).result?.tools.map((tool: { name: string }) => tool.name);
  }

  async newKey(name: string): Promise<string> {
    return (await this.api<{ key: string }>("POST", "/keys", { name })).key;
  }

  /** Kills the console, and starts it again at the same address. */
  async crashAndRestart(): Promise<void> {
    if (this.console?.kill("SIGKILL")) await once(this.console, "exit");
    await this.start("", "", ["--listen", new URL(this.url).host]);
  }

  async allConnected(): Promise<void> {
    const states = async () => (await this.api<{ services: { state: string }[] }>("GET", "/state")).services;
    await expect.poll(async () => (await states()).filter((row) => row.state !== "connected")).toEqual([]);
  }

  /** server-everything over HTTP. */
  async everything(mode: "sse" | "streamableHttp"): Promise<{ url: string; process: ChildProcess }> {
    const port = await freePort();
    const child = this.spawn("node", [...nodeProgram("server-everything"), mode], { PORT: String(port) });
    child.stdout?.resume();
    child.stderr?.resume();
    await expect(() => fetch(`http://127.0.0.1:${port}/`)).toPass();
    return { url: `http://127.0.0.1:${port}/${mode === "sse" ? "sse" : "mcp"}`, process: child };
  }

  async serve(listener: RequestListener): Promise<string> {
    const server = createServer(listener).listen(0, "127.0.0.1");
    this.servers.push(server);
    await once(server, "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  async end(): Promise<void> {
    const running = this.processes.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill("SIGTERM") && once(child, "exit")));
    for (const server of this.servers) server.close().closeAllConnections();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export async function firstLine(child: ChildProcess, start = ""): Promise<string> {
  if (child.stdout) {
    for await (const line of createInterface(child.stdout)) if (line.startsWith(start)) return line;
  }
  throw new Error(`${child.spawnfile} ended without printing "${start}"`);
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
