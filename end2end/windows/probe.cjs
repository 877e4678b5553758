// A service that reports how it was started, and never exits by itself.
const { createInterface } = require("node:readline");

// "找不到" in GBK, as cmd.exe and Python print it on a Chinese system, and then UTF-8.
process.stderr.write(Buffer.from("d5d2b2bbb5bd0d0a", "hex"));
process.stderr.write("已启动\n");
setInterval(() => undefined, 1000);

const results = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "probe" } },
  "tools/list": { tools: [{ name: "inspect", inputSchema: { type: "object" } }] },
  "tools/call": { content: [], structuredContent: { args: process.argv.slice(2), cwd: process.cwd() } },
};
createInterface(process.stdin).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const outcome = method in results ? { result: results[method] } : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
});
