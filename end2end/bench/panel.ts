// Prints how long the panel takes, layout included, to apply a keystroke and a poll. bench/paths.py runs it.
import { chromium } from "@playwright/test";
import { chromium as executablePath } from "../support/chromium.ts";

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${process.env.MCP_CONSOLE_TOKEN}` } });
await page.clock.install();
await page.goto(`${process.argv[2]}/plugins`);
await page.locator("html[data-hydrated]").waitFor();

/** The median time from `began` to the changed list's layout. */
async function measure(act: (round: number) => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 8; round++) {
    const watch = await page.evaluateHandle(() => ({
      time: new Promise<number>((resolve) => {
        const observer = new MutationObserver(() => {
          observer.disconnect();
          // After the rest of this update's microtasks.
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = () => {
            document.body.getBoundingClientRect();
            resolve(new Event("").timeStamp - Number(document.body.dataset.began));
          };
          port2.postMessage(0);
        });
        observer.observe(document.querySelector(".rows") ?? document, {
          subtree: true,
          childList: true,
          attributes: true,
        });
      }),
    }));
    await act(round);
    times.push(await watch.evaluate(({ time }) => time));
  }
  return times.sort((a, b) => a - b)[times.length / 2];
}

await page.evaluate(() => {
  const mark = () => (document.body.dataset.began = String(new Event("").timeStamp));
  document.addEventListener("input", mark, true);
  const text = Response.prototype.text;
  Response.prototype.text = function () {
    return text.call(this).finally(mark);
  };
});
const typing = await measure((round) => page.getByRole("searchbox").fill(round % 2 ? "" : "s01"));
const polling = await measure(async (round) => {
  await page.request.patch(`${process.argv[2]}/api/v1/services/s02`, { data: { enabled: round % 2 === 1 } });
  await page.waitForTimeout(100);
  await page.clock.fastForward(5000);
});
await browser.close();
console.log(
  JSON.stringify({ "Keystroke that hides or shows every row (ms)": typing, "Applying a poll (ms)": polling }),
);
