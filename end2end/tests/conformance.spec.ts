// The official suite: through the gateway in front of the testkit, and against the hub as a client.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "../support/fixtures";
import { binary, kitEntry, nodeProgram } from "../support/world";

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

for (const [revision, scenarios] of [
  ["2025-11-25", 18],
  ["2026-07-28", 32],
] as const) {
  test(`the ${scenarios} client scenarios of ${revision} pass`, async ({ world }) => {
    // One at a time: a scenario that times a reconnection fails when dozens share two cores.
    const list = readFileSync(
      join(import.meta.dirname, `../node_modules/@modelcontextprotocol/conformance/requirements/${revision}.yaml`),
      "utf8",
    );
    const required = /^client:\n((?: {2}- .*\n| *#.*\n)+)/m.exec(list)?.[1].match(/(?<=^ {2}- ).*/gm) ?? [];
    expect(required).toHaveLength(scenarios);
    const command = `node ${join(import.meta.dirname, "../support/conformance-client.ts")} ${binary}`;
    for (const scenario of required) {
      const args = ["client", "--command", command, "--scenario", scenario, "--spec-version", revision];
      const { code, output } = await world.run("node", [...nodeProgram("conformance"), ...args]);
      expect
        .soft(
          code,
          `${scenario}\n${output
            .split("\n")
            .filter((line) => /FAIL|WARN|rror/.test(line))
            .join("\n")}`,
        )
        .toBe(0);
    }
  });
}
