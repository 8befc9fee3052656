// The main actions of the page and the SVG in Firefox, which Playwright can drive only in a build of its own.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { after, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");
const { fixture, profpipe, report } = require("./command.cjs");

const browser = puppeteer.launch({
  browser: "firefox",
  executablePath: execFileSync("sh", ["-c", "command -v firefox-esr"], { encoding: "utf8" }).trim(),
  defaultViewport: { width: 1280, height: 800 },
  // It can reach no host.
  extraPrefsFirefox: { "network.dns.disabled": true, "network.proxy.type": 0 },
});
after(async () => (await browser).close());

fs.writeFileSync("in.folded", "main;parse;lex 50\nmain;parse 20\nmain;emit;lex 5\nmain;emit 25\n");

async function open(file, ...command) {
  profpipe(...command, "-o", file);
  const page = await (await browser).newPage();
  page.on("pageerror", (error) => assert.fail(error));
  await page.goto(pathToFileURL(file).href);
  return page;
}

/** Waits for the elements of this selector to have these texts. */
async function shows(page, selector, expected) {
  const texts = () => page.$$eval(selector, (all) => all.map((it) => it.textContent));
  for (let tries = 0; tries < 200 && `${await texts()}` !== `${expected}`; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  assert.deepEqual(await texts(), expected);
}

const back = (page) => page.evaluate(() => history.back());

test("the table has top's numbers", async () => {
  const file = fixture("pprof/go-cpu.pb.gz");
  const rows = report("top", file).rows.slice(0, 3);
  const page = await open("top.html", "convert", file);
  await page.waitForSelector("#top td");
  const shown = await page.$$eval("#top tr:has(td)", (all) =>
    all.map((row) => [row.lastChild.textContent, ...[...row.querySelectorAll("data")].map((it) => +it.value)]),
  );
  assert.deepEqual(
    shown.slice(0, 3),
    rows.map((row) => [row.name, row.self, row.total]),
  );
});

test("the page zooms, goes back, inverts, searches and lists callers", async () => {
  const page = await open("page.html", "convert", "in.folded");
  const whole = ["all", "main", "parse", "emit", "lex", "lex"];
  await shows(page, ".block", whole);
  await page.click('.block[aria-label="emit"]');
  await shows(page, "#trail", ["all › main › emit 30 samples (30.0%)"]);
  await shows(page, "#callers td:last-child", ["main"]);
  await back(page);
  await shows(page, ".block", whole);

  await page.keyboard.press("/");
  await page.keyboard.type("lex");
  await shows(page, "#matched", ["Matches 55 samples (55.0%)"]);
  await page.click("#inverted");
  await shows(page, ".level:nth-of-type(2) .block", ["lex", "emit", "parse"]);
});

test("a range is typed", async () => {
  const file = fixture("cpuprofile/nodes.cpuprofile");
  const names = report("top", file, "-t", "time-range=..2ms").rows.map((row) => row.name);
  assert.notEqual(names.length, report("top", file).rows.length);
  const page = await open("range.html", "convert", file);
  await page.waitForSelector("#top td");
  await page.click("#to", { count: 3 });
  await page.keyboard.type("0.002\n");
  await shows(page, "#top td:last-child", names);
});

test("the SVG searches, zooms and goes back", async () => {
  const page = await open("graph.svg", "convert", "in.folded");
  await page.click("#search");
  await page.keyboard.type("lex");
  await shows(page, "#matched", ["Matched: 55%"]);
  const emit = await page.evaluateHandle(
    () => [...document.querySelectorAll("#frames title")].find((it) => it.textContent.startsWith("emit")).nextSibling,
  );
  await emit.click();
  await shows(page, "#matched", ["Matched: 55% of all, 16.67% of the zoom"]);
  await back(page);
  await shows(page, "#matched", ["Matched: 55%"]);
});
