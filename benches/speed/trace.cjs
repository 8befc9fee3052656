// Records Chromium as its developer tools do, while a page works, and saves the trace at this path.

const { launch } = require("../../tests/browser/chromium.cjs");

/** Gives about 60 MB. */
const ROUNDS = 4000;

async function work(rounds) {
  const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
  for (let round = 0; round < rounds; round++) {
    const item = document.body.appendChild(document.createElement("p"));
    item.textContent = `${fibonacci(18 + (round % 5))} ${document.body.offsetHeight}`;
    if (round % 50 === 0) document.body.replaceChildren();
    await new Promise((resolve) => setTimeout(resolve));
  }
}

async function main() {
  const browser = await launch();
  const page = await browser.newPage();
  await browser.startTracing(page, { path: process.argv[2] });
  await page.evaluate(work, ROUNDS);
  await browser.stopTracing();
  await browser.close();
}

main();
