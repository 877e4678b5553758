// The official clients connect by OAuth alone, refresh, and stop when their key is revoked.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as second from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Page } from "@playwright/test";
import { audit, button, expect, field, test } from "../support/fixtures";
import { ofMcp1 } from "../support/published";
import { type World, kitEntry, token } from "../support/world";

const TOKEN_SECONDS = 3;

async function start(world: World): Promise<string> {
  await world.start(kitEntry("kit"), `[gateway]\naccess_token_seconds = ${TOKEN_SECONDS}\n`);
  return (await world.serve((_, response) => response.end("Done"))) + "/back";
}

/** The admin is not signed in yet. Returns the address that the browser is sent back to. */
async function allow(page: Page, url: string, redirect: string): Promise<URL> {
  await page.goto(url);
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
  await field(page, "Admin token").fill(token);
  await button(page, "Sign in").click();
  await expect(page.getByText(redirect)).toBeVisible();
  await field(page, "Name of its key").fill("connector");
  expect(await audit(page, "consent")).toEqual([]);
  await button(page, "Allow").click();
  await page.waitForURL(`${redirect}?*`);
  return new URL(page.url());
}

/** What a client keeps between requests. */
function storage(redirect: string) {
  const kept: Record<string, never> = {};
  const seen = { pages: [] as string[], refreshTokens: [] as unknown[] };
  const keep = (name: string) => (value: unknown) => void (kept[name] = value as never);
  const provider = {
    redirectUrl: redirect,
    clientMetadata: { client_name: "TypeScript client", redirect_uris: [redirect] },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    tokens: () => kept.tokens,
    saveTokens: (tokens: { refresh_token?: string }) => {
      seen.refreshTokens.push(tokens.refresh_token);
      keep("tokens")(tokens);
    },
    invalidateCredentials: () => keep("tokens")(undefined),
    redirectToAuthorization: (url: URL) => void seen.pages.push(url.href),
  };
  return { provider, seen };
}

type Provider = ReturnType<typeof storage>["provider"];
const info = { name: "test", version: "1" };
const typeScript = {
  "1": (url: URL, authProvider: Provider) => {
    const [client, transport] = [new Client(info), new StreamableHTTPClientTransport(url, { authProvider })];
    const finish = (back: URL) => transport.finishAuth(back.searchParams.get("code") ?? "");
    return { client, finish, connect: () => client.connect(transport) };
  },
  "2": (url: URL, authProvider: Provider) => {
    const client = new second.Client(info, { versionNegotiation: { mode: "auto" } });
    const transport = new second.StreamableHTTPClientTransport(url, { authProvider });
    const finish = (back: URL) => transport.finishAuth(back.searchParams);
    return { client, finish, connect: () => client.connect(transport) };
  },
};

for (const [version, make] of Object.entries(typeScript)) {
  test(`the TypeScript client ${version}`, async ({ page, world }) => {
    const redirect = await start(world);
    const { provider, seen } = storage(redirect);
    const url = new URL(`${world.url}/mcp`);
    const first = make(url, provider);
    await expect(first.connect()).rejects.toThrow();
    await first.finish(await allow(page, seen.pages[0], redirect));

    const { client, connect } = make(url, provider);
    await connect();
    const call = async () => JSON.stringify(await client.callTool({ name: "echo", arguments: { text: "hello" } }));
    expect(await call()).toContain("hello");
    await sleep((TOKEN_SECONDS + 1) * 1000);
    // Each of these finds its token expired, and refreshes it.
    expect(await Promise.all([call(), call(), call()])).toEqual(Array(3).fill(expect.stringContaining("hello")));
    expect(new Set(seen.refreshTokens).size).toBeGreaterThan(1);
    expect(seen.pages).toHaveLength(1);

    await world.api("DELETE", "/keys/connector");
    await expect(call()).rejects.toThrow();
    await client.close();
  });
}

for (const [version, python] of Object.entries({ "1": ofMcp1("python"), "2": "python" })) {
  test(`the Python client ${version}`, async ({ page, world }) => {
    const redirect = await start(world);
    const script = join(import.meta.dirname, "../support/oauth_client.py");
    const child = spawn(python, [script, `${world.url}/mcp`, redirect], { env: world.env });
    world.adopt(child);
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk: Buffer) => (output += chunk.toString()));
    const printed = (word: string) => output.match(new RegExp(`(?<=^${word} ).*`, "gm")) ?? [];

    await expect.poll(() => output).toContain("open http");
    child.stdin.write(`${(await allow(page, printed("open")[0] ?? "", redirect)).href}\nfirst\n`);
    await expect.poll(() => output).toContain("result first");
    await sleep((TOKEN_SECONDS + 1) * 1000);
    child.stdin.write("second\n");
    await expect.poll(() => output).toContain("result second");
    expect(new Set(printed("token")).size).toBeGreaterThan(1);
    expect(printed("open")).toHaveLength(1);

    await world.api("DELETE", "/keys/connector");
    child.stdin.write("third\n");
    await expect.poll(() => printed("open")).toHaveLength(2);
    expect(output).not.toContain("result third");
  });
}
