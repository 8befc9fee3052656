// Makes pages, and reads what Chromium shows of them.

const assert = require("node:assert/strict");
const { after } = require("node:test");
const { pathToFileURL } = require("node:url");
const { launch, drawn } = require("./chromium.cjs");
const { profpipe, report } = require("./command.cjs");

const browser = launch();
after(async () => (await browser).close());

/** Runs a command that writes a page, and has `visit` use it. It may ask for nothing and log nothing. */
async function withPage(command, visit, options = {}) {
  profpipe(...command, "-o", "page.html");
  const url = pathToFileURL("page.html").href;
  const page = await (await browser).newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const complaints = [];
  page.on("request", (request) => request.url().split("#")[0] === url || complaints.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  try {
    await page.goto(url);
    await drawn(page);
    await visit(page, (action) => action.then(() => drawn(page)), complaints);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}

/** A list's rows, each as its name and then its exact numbers. `all` first shows every row. */
const rowsOf = (page, id, all = true) =>
  page.evaluate(
    ([id, all]) => {
      while (all && document.getElementById(`${id}-more`)) document.getElementById(`${id}-more`).click();
      return [...document.querySelectorAll(`#${id} tr:has(td)`)].map((row) => [
        row.lastChild.textContent,
        ...[...row.querySelectorAll("data")].map((number) => +number.value),
      ]);
    },
    [id, all],
  );

/** The names in the graph, level by level. */
const levelsOf = (page) =>
  page.$$eval(".level", (levels) =>
    levels.map((level) => [...level.querySelectorAll(".block")].map((it) => it.ariaLabel)),
  );

const block = (page, name) => page.locator("#graph").getByRole("button", { name, exact: true }).first();

/** In any order, and to the tenth digit. */
function assertSameRows(shown, expected, message) {
  const rounded = (rows) =>
    rows
      .map(([name, ...numbers]) => JSON.stringify([name, ...numbers.map((it) => +it.toPrecision(10))]))
      .sort();
  assert.deepEqual(rounded(shown), rounded(expected), message);
}

/** Holds the table of functions against `top` with these arguments. */
async function assertShowsTop(page, ...args) {
  const { rows } = report("top", ...args);
  assertSameRows(
    await rowsOf(page, "top"),
    rows.map((row) => [row.name, row.self, row.total]),
    args.join(" "),
  );
  return rows;
}

module.exports = {
  withPage,
  rowsOf,
  levelsOf,
  block,
  assertSameRows,
  assertShowsTop,
};
