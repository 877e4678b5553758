// The "client" of the conformance suite: the real binary, with this script in the places of the admin and the agent.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

interface State {
  services: { state: string; sign_in: string; reason?: { code: string } }[];
  questions: { id: string }[];
}

const [binary, url] = process.argv.slice(2);
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const folder = mkdtempSync(join(tmpdir(), "mcp-conformance-"));
const client = "[mcp.client.roots]\nenable = true\n[mcp.client.elicitation]\nenable = true\n";
writeFileSync(
  join(folder, "bot_config.toml"),
  `${client}[[mcp.servers]]\nname = "a"\ntransport = "streamable_http"\nurl = "${url}"\n`,
);
const given = context.client_id
  ? `oauth_client_id = "${context.client_id}"\noauth_client_secret = "${context.client_secret}"\n`
  : "";
// An identifier that the suite expects; nothing fetches it.
const document = 'oauth_client_metadata_url = "https://conformance-test.local/client-metadata.json"\n';
writeFileSync(join(folder, "mcp-console.toml"), `[services.a]\n${given}${document}`);

const token = "admin-token-for-tests";
const child = spawn(binary, ["serve", "--listen", "127.0.0.1:0"], {
  cwd: folder,
  env: { MCP_CONSOLE_TOKEN: token },
  stdio: ["ignore", "pipe", "inherit"],
});
let base = "";
for await (const line of createInterface(child.stdout))
  if ((base = /^Sign in: (.*)\/login/.exec(line)?.[1] ?? "")) break;

async function api<T>(path: string, body?: object): Promise<T & { ok: boolean }> {
  const response = await fetch(`${base}/api/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  return { ...JSON.parse((await response.text()) || "{}"), ok: response.ok };
}

let signInsLeft = 3;

/** Waits for the connection, signing in while the row asks for it. */
async function connected(): Promise<boolean> {
  for (let looks = 0; looks < 400; looks++) {
    const [row] = (await api<State>("/state")).services;
    if (row.sign_in === "needed") {
      if (row.reason?.code === "sign_in_failed" || signInsLeft-- === 0) return false;
      const page = await api<{ url: string }>("/services/a/sign-in", {});
      if (!page.ok) return false;
      const callback = (await fetch(page.url, { redirect: "manual" })).headers.get("location") ?? "";
      await fetch(callback, { redirect: "manual" });
    } else if (row.state !== "not_connected") return row.state === "connected";
    await sleep(50);
  }
  return false;
}

async function call(method: string, params: object): Promise<void> {
  let done = false;
  const result = api("/calls/1", { method, params }).finally(() => (done = true));
  while (!done) {
    for (const { id } of (await api<State>("/state")).questions)
      await api(`/questions/${id}`, { action: "accept", content: {} });
    await sleep(30);
  }
  const needsSignIn = (await api<State>("/state")).services[0].sign_in === "needed";
  if (!(await result).ok && needsSignIn && (await connected())) await call(method, params);
}

try {
  if (await connected()) {
    const { tools } = await api<{ tools: { name: string }[] }>("/tools");
    const calls =
      context.toolCalls ?? tools.map(({ name }) => ({ name, arguments: { a: 2, b: 3, region: "us-west1" } }));
    for (const params of calls) await call("tools/call", params);
    const { prompts, resources } = await api<{ prompts: { name: string }[]; resources: { uri: string }[] }>("/offers");
    for (const { name } of prompts) await call("prompts/get", { name });
    for (const { uri } of resources) await call("resources/read", { uri });
  }
} finally {
  child.kill("SIGTERM");
  await once(child, "exit");
  rmSync(folder, { recursive: true, force: true });
}
