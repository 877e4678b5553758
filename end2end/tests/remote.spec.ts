// Remote services: real sign-in providers, and private certificates.
import { once } from "node:events";
import { createSecureServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { answer, guardedService } from "../support/authorisation";
import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { openIdService } from "../support/openid";
import type { World } from "../support/world";

const hosted = (url: string) => `[[mcp.servers]]\nname = "hosted"\ntransport = "streamable_http"\nurl = "${url}"\n`;

const called = async (world: World) =>
  JSON.stringify(await world.api("POST", "/calls/1", { method: "tools/call", params: { name: "private" } }));

test("oidc-provider signs in, and its rotating tokens outlive a restart", async ({ page, world }) => {
  const service = await openIdService(world);
  await world.start(hosted(service.url));
  // The provider's own pages ask for a font from elsewhere.
  await page.route(/^https:/, (route) => route.fulfill({ contentType: "text/css", body: "" }));
  await signIn(page, world, "/plugins/mcp");
  await button(row(page, "hosted"), "Sign in").click();
  await button(page, "Continue").click();
  await page.getByPlaceholder("Enter any login").fill("me");
  await page.getByPlaceholder("and password").fill("any");
  await button(page, "Sign-in").click();
  await button(page, "Continue").click();
  await expect(page).toHaveURL(/\/plugins\/mcp$/);
  await expect(row(page, "hosted")).toContainText("Connected");
  await page.goto("about:blank");

  service.expire();
  expect(await called(world)).toContain("let in");
  service.expire();
  await world.crashAndRestart();
  await world.allConnected();
  expect(await called(world)).toContain("let in");
  expect(service.grants).toEqual(["authorization_code", "refresh_token", "refresh_token"]);
});

test("a provider that names another issuer can be accepted", async ({ page, world }) => {
  await world.start(hosted(await guardedService(world, { issuer: "https://issuer.invalid" })));
  await signIn(page, world);
  await button(row(page, "hosted"), "Sign in").click();
  await expect(page.getByRole("dialog")).toContainText("calls itself https://issuer.invalid");
  expect(await audit(page, "accept-issuer")).toEqual([]);
  await confirm(page, "Accept");
  await button(page, "Continue").click();
  await button(page, "Allow").click();
  await expect(row(page, "hosted")).toContainText("Connected");
});

test("a refused registration leads to the token field", async ({ page, world }) => {
  const refusing = await world.serve((_, response) => response.writeHead(403).end());
  await world.start(hosted(await guardedService(world, { registration_endpoint: refusing })));
  await signIn(page, world);
  await button(row(page, "hosted"), "Sign in").click();
  await button(page, "Enter a token").click();
  await expect(page).toHaveURL(/field=authorization/);
});

test("a service with a private certificate needs its CA file, and is spoken to over HTTP/2", async ({
  page,
  world,
}) => {
  const make = (name: string, ...more: string[]) => {
    const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`];
    return world.run("openssl", [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-subj",
      `/CN=${name}`,
      ...files,
      ...more,
    ]);
  };
  await make("ca");
  const extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  await make("site", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions);
  // Without `allowHTTP1`, this server speaks nothing older.
  const server = createSecureServer({ key: world.read("site.key"), cert: world.read("site.pem") });
  server.on("request", async (request, response) => {
    const reply = JSON.stringify(answer(await text(request)));
    response.writeHead(200, { "content-type": "application/json" }).end(reply);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  await world.start(hosted(`https://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`));
  await signIn(page, world);
  await expect(row(page, "hosted")).toContainText("CA file");
  await link(row(page, "hosted"), "Edit").click();
  await field(page, "CA file").fill("ca.pem");
  expect(await audit(page, "ca-file")).toEqual([]);
  await save(page);
  await world.allConnected();
  expect(await called(world)).toContain("let in");
  server.close();
});
