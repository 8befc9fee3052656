// Prints the first functions of the page at this path, each with its self weight, as JSON.

const { pathToFileURL } = require("node:url");
const { launch, drawn } = require("./chromium.cjs");

launch().then(async (browser) => {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(process.argv[2]).href);
  await drawn(page);
  const rows = await page.$$eval("#top tr:has(td)", (all) =>
    all.map((row) => [row.lastChild.textContent, +row.querySelector("data").value]),
  );
  console.log(JSON.stringify(rows));
  await browser.close();
});
