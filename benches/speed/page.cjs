// Prints how long a page takes to show its graph, and to answer each kind of click.

const { pathToFileURL } = require("node:url");
const { launch, drawn } = require("../../tests/browser/chromium.cjs");

const ROUNDS = 5;
const CLICKS = {
  "zoom into a block": ".level:nth-child(3) .block",
  "zoom out": "#trail-0",
  "choose a function": "#top td button",
  "sort the table": "#sort-total",
  "invert the graph": "#inverted",
  "show boilerplate": "#hide",
};

/** The page's own clock once the next frame has been painted. */
const painted = () =>
  new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));

async function main() {
  const browser = await launch();
  const times = {};
  for (let round = 0; round < ROUNDS; round++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(pathToFileURL(process.argv[2]).href);
    await drawn(page);
    (times["show the graph"] ??= []).push(await page.evaluate(painted));
    for (const [name, selector] of Object.entries(CLICKS)) {
      const elapsed = await page
        .locator(selector)
        .first()
        .evaluate(async (target) => {
          const start = performance.now();
          const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
          target.click();
          await changed;
          await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
          return performance.now() - start;
        });
      (times[name] ??= []).push(elapsed);
    }
    await page.close();
  }
  await browser.close();
  for (const [name, all] of Object.entries(times)) {
    const median = all.sort((a, b) => a - b)[ROUNDS >> 1];
    console.log(`  ${name.padEnd(28)} ${(median / 1e3).toFixed(3).padStart(7)} s`);
  }
}

main();
