// The official suite: through the gateway in front of the testkit, and against the hub as a client.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "../support/fixtures";
import { type World, binary, kitEntry, nodeProgram } from "../support/world";

const client = ["roots", "sampling", "elicitation"].map((name) => `[mcp.client.${name}]\nenable = true\n`).join("");

/** The scenarios that a revision requires of a server or of a client. */
function required(revision: string, side: "server" | "client"): string[] {
  const folder = join(import.meta.dirname, "../node_modules/@modelcontextprotocol/conformance/requirements");
  const list = new RegExp(`^${side}:\\n((?: {2}- .*\\n| *#.*\\n)+)`, "m");
  return list.exec(readFileSync(join(folder, `${revision}.yaml`), "utf8"))?.[1].match(/(?<=^ {2}- ).*/gm) ?? [];
}

async function startWithFixtures(world: World, modern: boolean): Promise<void> {
  const fixtures = kitEntry("fixtures", { conformance: true, modern, tools: [] });
  await world.start(client + fixtures, "[gateway]\nallow_anonymous = true\n");
  await world.allConnected();
}

for (const [revision, scenarios, modern] of [
  ["2025-11-25", 30, false],
  ["2025-11-25", 30, true],
  ["2026-07-28", 37, true],
] as const) {
  test(`the ${scenarios} server scenarios of ${revision} pass before a ${modern ? "modern" : "legacy"} service`, async ({
    world,
  }) => {
    await startWithFixtures(world, modern);
    const args = ["server", "--url", `${world.url}/mcp`, "--requirements", revision];
    const { code, output } = await world.run("node", [...nodeProgram("conformance"), ...args]);
    const summary = output.slice(output.lastIndexOf("=== SUMMARY"));
    expect(code, summary).toBe(0);
    expect(summary.match(/^✓ /gm)?.length, summary).toBeGreaterThanOrEqual(scenarios);
  });
}

/** What these scenarios want of their fixture, no legacy service can do. */
const BEYOND_A_LEGACY_SERVICE = [
  // It cannot choose the key of its question.
  "input-required-result-basic-elicitation",
  // It keeps its roots for every client, so the console answers for them.
  "input-required-result-basic-list-roots",
  // It asks one question at a time.
  "input-required-result-multiple-input-requests",
  // It is told capabilities once, and not with each call.
  "input-required-result-capability-check",
];

test("33 of the 37 server scenarios of 2026-07-28 pass before a legacy service", async ({ world }) => {
  const scenarios = required("2026-07-28", "server").filter((name) => !BEYOND_A_LEGACY_SERVICE.includes(name));
  expect(scenarios).toHaveLength(33);
  await startWithFixtures(world, false);
  for (const scenario of scenarios) {
    const args = ["server", "--url", `${world.url}/mcp`, "--scenario", scenario, "--spec-version", "2026-07-28"];
    const { code, output } = await world.run("node", [...nodeProgram("conformance"), ...args]);
    expect.soft(code, `${scenario}\n${output}`).toBe(0);
    // A scenario may leave a call open, and a legacy service's next question could then be either client's.
    await world.api("POST", "/services/fixtures/restart");
    await world.allConnected();
  }
});

for (const [revision, scenarios] of [
  ["2025-11-25", 18],
  ["2026-07-28", 32],
] as const) {
  test(`the ${scenarios} client scenarios of ${revision} pass`, async ({ world }) => {
    // One at a time: a scenario that times a reconnection fails when dozens share two cores.
    const names = required(revision, "client");
    expect(names).toHaveLength(scenarios);
    const command = `node ${join(import.meta.dirname, "../support/conformance-client.ts")} ${binary}`;
    for (const scenario of names) {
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
