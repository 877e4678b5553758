import init, { hydrate } from "./console.js";

await init({ module_or_path: new URL("console_bg.wasm", import.meta.url) });
hydrate();
