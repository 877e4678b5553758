// Published servers, and what each official client gets from one. None of them is asked to reach the network.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { ClientCapabilities } from "@modelcontextprotocol/sdk/types.js";
import { chromium } from "./chromium";
import { type World, nodeProgram } from "./world";

export interface Program {
  command: string;
  args: string[];
}

export type Target = Program | { url: string; key: string };

export interface Job {
  calls: [string, Record<string, unknown>][];
  reads: string[];
  /** Survey again, in the same session, once this file exists. */
  wait_for?: string;
}

export interface Survey {
  instructions?: string | null;
  tools: { name: string }[];
  prompts: object[];
  resources: object[];
  results: Record<string, unknown>[];
}

export const ofMcp1 = (program: string) => join(process.env.MCP_CONSOLE_CACHE ?? "", "python-mcp1/bin", program);

const node = (name: string, ...args: string[]): Program => ({ command: "node", args: [...nodeProgram(name), ...args] });

export const browserServer: Program = {
  command: "node",
  args: [
    join(import.meta.dirname, "../node_modules/@playwright/mcp/cli.js"),
    "--isolated",
    "--headless",
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ...(chromium ? ["--executable-path", chromium] : []),
  ],
};

export function publishedServers(world: World): Record<string, Program & Job> {
  const note = world.write("note.txt", "你好");
  execFileSync("git", ["init", "--quiet", world.folder]);
  const server = (program: Program, calls: Job["calls"] = [], reads: string[] = []) => ({ ...program, calls, reads });
  const thought = { thought: "a", thoughtNumber: 1, totalThoughts: 1, nextThoughtNeeded: false };
  return {
    everything: server(
      node("server-everything", "stdio"),
      [
        ["get-structured-content", { location: "Chicago" }],
        ["get-resource-links", { count: 2 }],
        ["get-tiny-image", {}],
      ],
      ["demo://resource/static/document/features.md"],
    ),
    files: server(node("server-filesystem", world.folder), [
      ["read_text_file", { path: note }],
      ["read_text_file", { path: "/outside" }],
    ]),
    memory: server(node("server-memory"), [["search_nodes", { query: "nothing" }]]),
    thinking: server(node("server-sequential-thinking"), [["sequentialthinking", thought]]),
    app: server(node("server-basic-vanillajs", "--stdio"), [], ["ui://get-time/mcp-app.html"]),
    browser: server(browserServer),
    time: server({ command: "mcp-server-time", args: [] }, [["get_current_time", { timezone: "Nowhere" }]]),
    git: server({ command: "mcp-server-git", args: [] }, [["git_diff_staged", { repo_path: world.folder }]]),
    fetch: server({ command: "mcp-server-fetch", args: [] }),
    sqlite: server(
      { command: ofMcp1("mcp-server-sqlite"), args: ["--db-path", join(world.folder, "test.db")] },
      [
        ["create_table", { query: "CREATE TABLE IF NOT EXISTS a (b)" }],
        ["list_tables", {}],
      ],
      ["memo://insights"],
    ),
    calculator: server({ command: ofMcp1("mcp-server-calculator"), args: [] }, [["calculate", { expression: "6*7" }]]),
  };
}

export async function connect(target: Target, capabilities: ClientCapabilities = {}): Promise<Client> {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  if ("url" in target) {
    const requestInit = { headers: { authorization: `Bearer ${target.key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(target.url), { requestInit }));
  } else {
    await client.connect(new StdioClientTransport({ command: target.command, args: target.args, stderr: "ignore" }));
  }
  return client;
}

type Surveyor = (world: World, target: Target, job: Job) => AsyncGenerator<Survey, void>;

const typeScript: Surveyor = async function* (_world, target, job) {
  const client = await connect(target);
  const survey = async (): Promise<Survey> => {
    const offers = client.getServerCapabilities();
    const { tools } = await client.listTools();
    const prompts = offers?.prompts ? (await client.listPrompts()).prompts : [];
    const resources = offers?.resources ? (await client.listResources()).resources : [];
    const results = [];
    for (const [name, values] of job.calls) results.push(await client.callTool({ name, arguments: values }));
    for (const uri of job.reads) results.push(await client.readResource({ uri }));
    return { instructions: client.getInstructions(), tools, prompts, resources, results };
  };
  yield await survey();
  if (job.wait_for) {
    while (!existsSync(job.wait_for)) await setTimeout(100);
    yield await survey();
  }
  await client.close();
};

const python = (program: string): Surveyor =>
  async function* (world, target, { calls, reads, wait_for }) {
    const job = JSON.stringify({ ...target, calls, reads, wait_for });
    const child = world.spawn(program, [join(import.meta.dirname, "survey.py"), job]);
    let errors = "";
    child.stderr?.on("data", (chunk: Buffer) => (errors += chunk.toString()));
    const closed = once(child, "close");
    if (child.stdout) for await (const line of createInterface(child.stdout)) yield JSON.parse(line);
    if ((await closed)[0] !== 0) throw new Error(errors);
  };

export const officialClients: Record<string, Surveyor> = {
  "TypeScript 1": typeScript,
  "Python 1.27": python(ofMcp1("python")),
  "Python 2": python("python"),
};
