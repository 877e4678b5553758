// Behind Debian's nginx, with the configuration that the docs give.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { guardedService } from "../support/authorisation";
import { button, expect, link, row, signIn, test } from "../support/fixtures";
import { type World, binary, firstLine, freePort, kitEntry, token } from "../support/world";

test.use({ ignoreHTTPSErrors: true });

/** Returns the public URL. */
async function startNginx(world: World, ports: number[]): Promise<string> {
  const [port, at] = [await freePort(), (name: string) => join(world.folder, name)];
  const certificate = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"];
  await world.run("openssl", ["req", ...certificate, "-keyout", "example.com.key", "-out", "example.com.crt"]);
  const site = readFileSync(join(import.meta.dirname, "../../deploy/nginx.conf"), "utf8")
    .replace("server 127.0.0.1:8741;", ports.map((each) => `server 127.0.0.1:${each};`).join(" "))
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/ssl", world.folder);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${at(use)};`);
  const main = `daemon off; master_process off; pid ${at("pid")}; events {} http { access_log off; ${folders.join(" ")}\n${site} }`;
  world.spawn("/usr/sbin/nginx", ["-e", at("nginx.log"), "-c", world.write("nginx.conf", main)]);
  await expect.poll(() => world.read("pid"), { message: "nginx starts" }).not.toBe("");
  return `https://127.0.0.1:${port}/hub`;
}

const modern = (name: string, args: object, key: string, meta: object = {}) => ({
  headers: {
    authorization: `Bearer ${key}`,
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": name,
  },
  data: {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: {
      name,
      arguments: args,
      _meta: {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        ...meta,
      },
    },
  },
});

test("fault 26: with TLS and at a sub-path, sign-in, pages, streams and OAuth work", async ({ page, world }) => {
  const port = await freePort();
  const url = await startNginx(world, [port]);
  const hosted = `[[mcp.servers]]\nname = "hosted"\ntransport = "streamable_http"\nurl = "${await guardedService(world)}"\n`;
  await world.start(kitEntry("kit") + hosted, "", ["--listen", `127.0.0.1:${port}`, "--public-url", `${url}/`]);
  const strays: string[] = [];
  page.on("response", (response) => {
    const isOurs = response.url().startsWith("https:");
    if (isOurs && (response.status() >= 400 || !response.url().startsWith(url))) strays.push(response.url());
  });
  await signIn(page, world);
  await button(row(page, "hosted"), "Sign in").click();
  await button(page, "Continue").click();
  await button(page, "Allow").click();
  await expect(row(page, "hosted")).toContainText("Connected");
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
  await row(page, "kit").getByRole("link").click();
  await link(page, "Log").click();
  await expect(page.getByRole("log")).toContainText("connected");
  await link(page, "Connect").click();
  await expect(page.getByText(`${url}/mcp`).first()).toBeVisible();
  expect(strays).toEqual([]);

  // The call would go on for ten minutes, so its first progress can only arrive unbuffered.
  const first = await page.evaluate(
    async ({ endpoint, headers, data }) => {
      const response = await fetch(endpoint, { method: "POST", headers, body: JSON.stringify(data) });
      return new TextDecoder().decode((await response.body?.getReader().read())?.value);
    },
    { endpoint: `${url}/mcp`, ...modern("sleep", { ms: 600_000, steps: 600 }, token, { progressToken: 1 }) },
  );
  expect(first).toContain("notifications/progress");
});

test("two replicas of a read-only config take the same key, and survive the loss of one", async ({
  request,
  world,
}) => {
  await world.start(kitEntry("kit"));
  const { key } = await world.api<{ key: string }>("POST", "/keys", { name: "agent" });
  for (const name of ["bot_config.toml", "mcp-console.toml"]) chmodSync(join(world.folder, name), 0o400);
  const ports = [await freePort(), await freePort()];
  const url = await startNginx(world, ports);
  const replicas = ports.map((port) =>
    world.spawn(binary, ["serve", "--listen", `127.0.0.1:${port}`, "--public-url", url, "--data-dir", `data-${port}`]),
  );
  await Promise.all(replicas.map((replica) => firstLine(replica, "Sign in")));
  const answering = async () => {
    const pids = new Set<number | undefined>();
    for (let call = 0; call < 10; call++) {
      const { result } = await (await request.post(`${url}/mcp`, modern("inspect", {}, key))).json();
      pids.add(result && JSON.parse(result.content[0].text).pid);
    }
    return [...pids];
  };
  await expect.poll(answering).toEqual([expect.any(Number), expect.any(Number)]);
  await new Promise((gone) => replicas[0].once("exit", gone).kill("SIGKILL"));
  expect(await answering()).toEqual([expect.any(Number)]);
});
