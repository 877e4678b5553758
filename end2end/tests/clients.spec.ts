// The official clients call the real reference servers through the console.
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, test } from "../support/fixtures";
import { type World, binary, everythingEntry, localEntry, nodeProgram, token } from "../support/world";

const info = { name: "test", version: "1" };
const authorised = { requestInit: { headers: { authorization: `Bearer ${token}` } } };
const bridge = (world: World) => ({
  command: binary,
  args: ["stdio", "--url", `${world.url}/mcp`],
  env: { MCP_CONSOLE_TOKEN: token },
});

const connectors = {
  "1.x": async (world: World, way: string) => {
    const client = new ClientV1(info);
    await client.connect(
      way === "stdio" ? new StdioV1(bridge(world)) : new HttpV1(new URL(`${world.url}/mcp`), authorised),
    );
    return client;
  },
  "2.x": async (world: World, way: string) => {
    const client = new Client(info, { versionNegotiation: { mode: "auto" } });
    const url = new URL(`${world.url}/mcp`);
    await client.connect(
      way === "stdio" ? new StdioClientTransport(bridge(world)) : new StreamableHTTPClientTransport(url, authorised),
    );
    expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
    return client;
  },
};

test.beforeEach(async ({ world }) => {
  const files = localEntry("files", "node", [...nodeProgram("server-filesystem"), world.folder]);
  await world.start(everythingEntry + files + localEntry("time", "mcp-server-time"));
  await world.allConnected();
});

test("the TypeScript clients, over HTTP and the bridge", async ({ world }) => {
  const note = world.write("note.txt", "你好");
  for (const connect of Object.values(connectors)) {
    for (const way of ["http", "stdio"]) {
      const client = await connect(world, way);
      const call = async (name: string, values: Record<string, unknown>) =>
        JSON.stringify(await client.callTool({ name, arguments: values }));
      expect((await client.listTools()).tools).toHaveLength(13 + 14 + 2);
      expect(await call("get-sum", { a: 2, b: 3 })).toContain("is 5");
      expect(await call("read_text_file", { path: note })).toContain("你好");
      expect(await call("get_current_time", { timezone: "Asia/Tokyo" })).toContain("+09:00");
      expect((await client.getPrompt({ name: "simple-prompt" })).messages).toHaveLength(1);
      expect((await client.readResource({ uri: "demo://resource/dynamic/text/7" })).contents).toHaveLength(1);
      await client.close();
    }
  }
});

test("a client finds a tool by search, and calls it both ways", async ({ world }) => {
  await world.api("PATCH", "/settings", { discovery: { enabled: true } });
  for (const [version, connect] of Object.entries(connectors)) {
    const client = await connect(world, "http");
    const names = async () => (await client.listTools()).tools.map((tool) => tool.name);
    const call = async (name: string, values: Record<string, unknown>) =>
      JSON.stringify(await client.callTool({ name, arguments: values }));
    expect(await names()).toEqual(["tool_search_tool_bm25", "tool_call"]);
    expect(await call("tool_search_tool_bm25", { query: "add two numbers" })).toMatch(/tool_reference_bundle.*get-sum/);
    expect(await call("tool_call", { name: "get-sum", arguments: { a: 2, b: 3 } })).toContain("is 5");
    expect(await call("get-sum", { a: 2, b: 4 })).toContain("is 6");
    expect((await names()).includes("get-sum")).toBe(version === "1.x");
    await client.close();
  }
});

test("the Python client in both eras, over HTTP and the bridge", async ({ world }) => {
  const script = join(import.meta.dirname, "../support/python_client.py");
  for (const [mode, version] of Object.entries({ auto: "2026-07-28", legacy: "2025-11-25" })) {
    for (const way of ["http", "stdio"]) {
      const { code, output } = await world.run("python", [script, way, mode, `${world.url}/mcp`, binary], {
        MCP_CONSOLE_TOKEN: token,
      });
      expect(code, output).toBe(0);
      for (const part of [`["${version}"`, "read_text_file", "is 5", "+09:00", "simple prompt"])
        expect(output).toContain(part);
    }
  }
});
