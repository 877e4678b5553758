// The official suite, through the gateway, in front of the testkit in each era.
import { expect, test } from "../support/fixtures";
import { kitEntry, nodeProgram } from "../support/world";

const client = ["roots", "sampling", "elicitation"].map((name) => `[mcp.client.${name}]\nenable = true\n`).join("");

for (const [revision, scenarios, modern] of [
  ["2025-11-25", 30, false],
  ["2025-11-25", 30, true],
  ["2026-07-28", 37, true],
] as const) {
  test(`the ${scenarios} server scenarios of ${revision} pass before a ${modern ? "modern" : "legacy"} service`, async ({
    world,
  }) => {
    await world.start(
      client + kitEntry("fixtures", { conformance: true, modern, tools: [] }),
      "[gateway]\nallow_anonymous = true\n",
    );
    await world.allConnected();
    const args = ["server", "--url", `${world.url}/mcp`, "--requirements", revision];
    const { code, output } = await world.run("node", [...nodeProgram("conformance"), ...args]);
    const summary = output.slice(output.lastIndexOf("=== SUMMARY"));
    expect(code, summary).toBe(0);
    expect(summary.match(/^✓ /gm)?.length, summary).toBeGreaterThanOrEqual(scenarios);
  });
}
