// Inviting people, and signing in through a provider.
import type { Page } from "@playwright/test";
import Provider from "oidc-provider";
import { audit, button, confirm, expect, field, link, row, save, signIn, test } from "../support/fixtures";
import { type World, kitEntry } from "../support/world";

test("a viewer is invited, looks at everything, and is signed out by an admin", async ({ page, browser, world }) => {
  await world.start(kitEntry("kit") + 'env = { KEY = "our-secret" }\n');
  await signIn(page, world, "/team");
  await button(page, "Invite").click();
  await field(page, "Name").fill("Vera");
  expect(await audit(page, "invite")).toEqual([]);
  await confirm(page, "Make a link");
  const invitation = await page.getByText("/join#").innerText();

  const viewer = await (await browser.newContext()).newPage();
  await viewer.goto(invitation);
  await expect(viewer.locator("html[data-hydrated]")).toBeAttached();
  await button(viewer, "Accept the invitation").click();
  const ownToken = await viewer.getByText(/^mcpp_/).innerText();
  expect(await audit(viewer, "joined")).toEqual([]);
  await link(viewer, "Open the console").click();
  await expect(viewer.getByText("Vera (viewer)")).toBeVisible();
  for (const path of ["/plugins/mcp", "/connect", "/tools", "/history?tab=toml", "/plugins/mcp/kit"]) {
    await viewer.goto(world.url + path);
    await expect(viewer.locator("html[data-hydrated]")).toBeAttached();
    await expect(viewer.getByText("Loading…")).toHaveCount(0);
    await expect(viewer.getByRole("alert")).toHaveCount(0);
    await expect(viewer.getByRole("button", { name: /Save|Delete|Reveal|Create|Restart/ })).toHaveCount(0);
    expect(await audit(viewer, `viewer${path.replaceAll(/\W/g, "-")}`), path).toEqual([]);
  }
  await expect(field(viewer, "Command")).toBeDisabled();

  const signedIn = row(page, "Vera").filter({ hasText: "Chrome" });
  await expect(button(signedIn, "End")).toBeVisible();
  expect(await audit(page, "team")).toEqual([]);
  await button(signedIn, "End").click();
  await confirm(page, "End");
  await viewer.reload();
  await expect(viewer.locator("html[data-hydrated]")).toBeAttached();
  await field(viewer, "Admin token").fill(ownToken);
  await button(viewer, "Sign in").click();
  await expect(viewer).toHaveURL(/plugins\/mcp\/kit$/);
  await world.api("PATCH", "/people/Vera", { role: "admin" });
  await expect(link(viewer, "Team")).toBeVisible();
  await viewer.context().close();
});

/** Whatever is typed as the login is the address. Those of `unverified.example` are not verified. */
async function startProvider(world: World): Promise<string> {
  const issuer = await world.serve((request, response) => void handle(request, response));
  const provider = new Provider(issuer, {
    clients: [{ client_id: "console", client_secret: "shared", redirect_uris: [`${world.url}/login/oidc/callback`] }],
    claims: { email: ["email", "email_verified"] },
    findAccount: (_, id) => ({
      accountId: id,
      claims: () => ({ sub: id, email: id, email_verified: !id.endsWith("unverified.example") }),
    }),
  });
  const handle = provider.callback();
  return issuer;
}

async function signInAs(page: Page, world: World, email: string): Promise<void> {
  await page.context().clearCookies();
  await page.goto(`${world.url}/history`);
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
  expect(await audit(page, "company-sign-in")).toEqual([]);
  await button(page, "Sign in with your company account").click();
  await page.locator("[name=login]").fill(email);
  await page.locator("[name=password]").fill("any");
  await button(page, "Sign-in").click();
  await button(page, "Continue").click();
}

test("people on the list sign in through the provider, and nobody else", async ({ page, world }) => {
  // The provider's own pages ask for a font from the internet.
  await page.route(/^https:/, (route) => route.abort());
  await world.start(kitEntry("kit"));
  const issuer = await startProvider(world);
  await signIn(page, world, "/team");
  await field(page, "Issuer").fill(issuer);
  await field(page, "Client ID").fill("console");
  await field(page, "Client secret").fill("shared");
  await save(page);
  await world.api("PATCH", "/settings", { oidc: { admins: ["ann@a.example", "*@unverified.example"] } });

  await signInAs(page, world, "eve@a.example");
  await expect(page.getByText("“eve@a.example” is not on this console's list.")).toBeVisible();
  await signInAs(page, world, "eve@unverified.example");
  await expect(page.getByText("The provider gave no verified email address.")).toBeVisible();

  await signInAs(page, world, "ann@a.example");
  await expect(page).toHaveURL(`${world.url}/history`);
  await expect(page.locator("html[data-hydrated]")).toBeAttached();
  const patched = await page.request.patch(`${world.url}/api/v1/services/kit`, { data: { enabled: false } });
  expect(patched.ok()).toBe(true);
  await expect(row(page, "Disabled kit")).toContainText("ann@a.example");
  expect(await audit(page, "history-by")).toEqual([]);

  await world.api("PATCH", "/settings", { oidc: { admins: [] } });
  expect((await page.request.get(`${world.url}/api/v1/state`)).status()).toBe(401);
  await expect.poll(() => world.read(".mcp-console/team.json")).not.toContain("ann@");
});
