import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));

/** Without one on the PATH, Playwright uses its own. */
export const chromium = onPath.find(existsSync);
