import { defineConfig } from "@playwright/test";
import shared from "../playwright.config";

// A double click always takes the usual port, so these run one at a time.
export default defineConfig(shared, { testDir: ".", workers: 1, expect: { timeout: 60_000 } });
