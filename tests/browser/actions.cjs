// What a reader can do on the page. The expected values follow from STACKS.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const { fixture, report } = require("./command.cjs");
const { withPage, rowsOf, levelsOf, block } = require("./support.cjs");

const STACKS =
  "main;parse;lex 50\nmain;parse;parse;lex 10\nmain;parse 10\nmain;emit;lex 5\nmain;emit 20\nmain 5\n";
const LEVELS = [["all"], ["main"], ["parse", "emit"], ["lex", "parse", "lex"], ["lex"]];

function withStacks(stacks, visit, options) {
  fs.writeFileSync("in.folded", stacks);
  return withPage(["convert", "in.folded"], visit, options);
}

test("a click zooms, and the trail and Back lead out", () =>
  withStacks(STACKS, async (page, then) => {
    assert.deepEqual(await levelsOf(page), LEVELS);
    const width = async (name) => (await block(page, name).boundingBox()).width;
    assert.ok(Math.abs((await width("emit")) / (await width("all")) - 0.25) < 0.002);
    await then(block(page, "parse").click());
    const zoomed = [["parse"], ["lex", "parse"], ["lex"]];
    assert.deepEqual(await levelsOf(page), zoomed);
    assert.equal(await page.textContent("#trail"), "all › main › parse 70 samples (70.0%)");
    await then(page.locator("#trail").getByRole("button", { name: "main" }).click());
    assert.deepEqual(await levelsOf(page), LEVELS.slice(1));
    await then(page.goBack());
    assert.deepEqual(await levelsOf(page), zoomed);
    await then(page.reload());
    assert.deepEqual(await levelsOf(page), zoomed);
    await then(page.goBack());
    assert.deepEqual(await levelsOf(page), LEVELS);
  }));

test("a damaged link opens what is left of it", () =>
  withStacks(STACKS, async (page, then) => {
    await then(
      page.goto(
        `${page.url()}#thread=9&weight=x&label=1.&from=q&zoom=77.z&function=-4&sort=%3Cb%3E&color=no`,
      ),
    );
    assert.deepEqual(await levelsOf(page), LEVELS);
    assert.equal((await rowsOf(page, "top")).length, 4);
  }));

test("hovering shows the name, total, self, file and line", async () => {
  await withStacks(STACKS, async (page) => {
    await block(page, "parse").hover();
    assert.deepEqual(await page.locator("#tip p").allTextContents(), [
      "parse",
      "Total 70 samples (70.0%)",
      "Self 10 samples (10.0%)",
      "",
    ]);
  });
  const file = fixture("pprof/go-cpu.pb.gz");
  const [{ name, lines }] = report("peek", file, "main.main").functions;
  await withPage(["convert", file], async (page) => {
    await block(page, name).hover();
    assert.ok((await page.textContent("#tip")).includes(`${lines[0].file}:${lines[0].line}`));
  });
});

test("a search highlights, and counts nested matches once", () =>
  withStacks(STACKS, async (page, then) => {
    await page.keyboard.press("/");
    await then(page.keyboard.type("parse|lex"));
    assert.equal(await page.textContent("#matched"), "Matches 75 samples (75.0%) as an expression");
    assert.deepEqual(await page.locator(".block.match").allTextContents(), [
      "parse",
      "lex",
      "parse",
      "lex",
      "lex",
    ]);
    assert.deepEqual(await rowsOf(page, "top"), [
      ["lex", 65, 65],
      ["parse", 10, 70],
    ]);
    await then(page.fill("#search", "["));
    assert.equal(await page.textContent("#matched"), "Matches 0 samples (0.0%) as text; it is no valid expression");
    await then(page.goBack());
    assert.equal(await page.inputValue("#search"), "");
  }));

test("a name is searched literally, and in any case only if it must be", () =>
  withStacks("m;get? 1\nm;a.get? 2\nm;gem 4\nm;Gem 8\nm;[init] Lean 16\nm;t Lean 69\n", async (page, then) => {
    for (const [text, told] of [
      ["get?", "1 samples (1.0%)"],
      [".get?", "2 samples (2.0%) as text"],
      ["[init] Lean", "16 samples (16.0%)"],
      ["gem", "4 samples (4.0%)"],
      ["GEM", "12 samples (12.0%) in any case"],
      ["^ge", "5 samples (5.0%) as an expression"],
    ]) {
      await then(page.fill("#search", text));
      assert.equal(await page.textContent("#matched"), `Matches ${told}`);
    }
  }));

test("stripes and hidden boilerplate show a match, and stripes lead to it", () => {
  const fan = Array.from({ length: 4000 }, (_, at) => `main;f${at};${at === 777 ? "needle" : "hay"} 1\n`);
  return withStacks(fan.join(""), async (page, then) => {
    await then(page.check("#hide"));
    await then(page.fill("#search", "needle"));
    for (let opened = 0; opened < 2; opened++) {
      assert.equal(await page.locator(".slivers.holds-match").count(), 1);
      await then(page.click(".slivers.holds-match"));
    }
    assert.equal(await page.locator(".block.match").getAttribute("aria-label"), "needle");
    await then(page.reload());
    await then(page.fill("#search", "main"));
    assert.equal(await block(page, "f777").evaluate((it) => it.matches(".holds-match")), true);
    assert.equal(await block(page, "needle").evaluate((it) => it.matches(".holds-match")), false);
  });
});

test("a double click zooms once", () =>
  withStacks("a;b;c;d;e;f 1\n", async (page, then) => {
    await then(block(page, "b").dblclick({ delay: 100 }));
    assert.deepEqual((await levelsOf(page))[0], ["b"]);
  }));

test("Tab goes from a chosen function to its callers, and closing leads back", () =>
  withStacks(STACKS, async (page, then) => {
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    await then(page.locator("#top td button").first().press("Enter"));
    await page.keyboard.press("Tab");
    assert.equal(await focused(), "parse");
    await then(page.press("#close-details", "Enter"));
    assert.equal(await focused(), "lex");
  }));

test("typing a time keeps the text, and the next click counts", () =>
  withPage(["convert", fixture("speedscope/evented.speedscope.json")], async (page, then) => {
    await then(page.locator("#from").pressSequentially("0.0010", { delay: 40 }));
    assert.equal(await page.inputValue("#from"), "0.0010");
    await then(page.locator("#top td button").first().click({ delay: 100 }));
    assert.equal(await page.locator("#chosen").count(), 1);
  }));

test("Java is coloured by package", () =>
  withStacks("com.shop.cart.Cart.sum;java.util.HashMap.get 2\ncom.shop.cart.tax.Rate$1.of 1\n", async (page) => {
    assert.deepEqual((await page.locator("#legend button").allTextContents()).sort(), ["com.shop.cart", "java.util"]);
  }));

test("the graph is inverted, and hides boilerplate except where samples end", () =>
  withStacks(STACKS, async (page, then) => {
    await then(page.check("#inverted"));
    assert.deepEqual((await levelsOf(page)).slice(1, 3), [
      ["lex", "emit", "parse", "main"],
      ["parse", "emit", "main", "main"],
    ]);
    await block(page, "lex").hover();
    assert.match(await page.textContent("#tip"), /Total 65 samples.*Self 65 samples/);
    await then(page.check("#hide"));
    assert.deepEqual((await levelsOf(page)).slice(1), [
      ["lex", "emit", "parse", "main"],
      ["parse", "emit"],
      ["parse"],
    ]);
    await then(page.uncheck("#inverted"));
    assert.deepEqual(await levelsOf(page), [["all"], ["parse", "emit", "main"], ...LEVELS.slice(3)]);
    await block(page, "main").hover();
    assert.match(await page.textContent("#tip"), /Total 5 samples.*Self 5 samples/);
  }));

test("the table sorts by each column, either way", () =>
  withStacks(STACKS, async (page, then) => {
    const names = async () => (await rowsOf(page, "top")).map(([name]) => name).join(" ");
    assert.equal(await names(), "lex emit parse main");
    await then(page.click("#sort-total"));
    assert.equal(await names(), "main parse lex emit");
    await then(page.click("#sort-total"));
    assert.equal(await names(), "emit lex parse main");
    await then(page.click("#sort-name"));
    assert.equal(await names(), "emit lex main parse");
  }));

test("the keyboard reaches the graph, moves in it and zooms", () =>
  withStacks(STACKS, async (page, then) => {
    const focused = () => page.evaluate(() => document.activeElement.ariaLabel);
    for (let tabs = 0; tabs < 12 && (await focused()) !== "all"; tabs++) await page.keyboard.press("Tab");
    for (const key of ["ArrowDown", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
    assert.match(await page.textContent("#tip"), /^emitTotal 25 samples/);
    await then(page.keyboard.press("Enter"));
    assert.deepEqual([await levelsOf(page), await focused()], [[["emit"], ["lex"]], "emit"]);
    assert.deepEqual(await rowsOf(page, "callers"), [["main", 25]]);
    await then(page.keyboard.press("Escape"));
    assert.equal(await focused(), "main");
  }));

test("colours follow the library, and the legend picks one out", async () => {
  const file = fixture("macos-sample/forms.txt");
  const libraries = report("top", file, "--by=library").rows.map((row) => row.name);
  await withPage(["convert", file], async (page, then) => {
    await then(page.selectOption("#color", "library"));
    const entry = page.locator("#legend button").first();
    const library = await entry.textContent();
    assert.ok(libraries.includes(library));
    await then(entry.click());
    const color = (locator) => locator.evaluate((it) => getComputedStyle(it).backgroundColor);
    const kept = await page.locator(".block:not(.dim)").all();
    assert.ok(kept.length > 0 && (await page.locator(".block.dim").count()) > 0);
    for (const it of kept) {
      await it.hover();
      assert.ok((await page.textContent("#tip")).includes(library));
      assert.equal(await color(it), await color(entry.locator(".swatch")));
    }
  });
});

test("a deep graph is drawn as it is made taller or scrolled", () =>
  withStacks(`${Array.from({ length: 300 }, (_, depth) => `f${depth}`).join(";")} 1\n`, async (page) => {
    assert.ok((await levelsOf(page)).length < 100);
    await page.locator("#graph").evaluate((graph) => (graph.style.height = "calc(120 * var(--row))"));
    await page.locator(".level:nth-child(120)").waitFor({ state: "attached" });
    await page.locator("#graph").evaluate(async (graph) => {
      for (let frame = 0; frame < 60; frame++) {
        graph.scrollTop += 400;
        await new Promise(requestAnimationFrame);
      }
    });
    assert.deepEqual((await levelsOf(page)).at(-1), ["f299"]);
  }));

test("it is dark when asked to be, and fits a phone", () =>
  withStacks(
    `${STACKS}main;${"long".repeat(60)} 30\n`,
    async (page, then) => {
      await then(page.locator("#top td button").nth(1).tap());
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      assert.equal(
        await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
        "rgb(22, 25, 29)",
      );
    },
    { colorScheme: "dark", viewport: { width: 360, height: 700 }, hasTouch: true },
  ));

test("names stay text, in a diff too, and the policy forbids requests", async () => {
  const name = "</script><img src=x onerror=alert(1)>&amp<!--";
  fs.writeFileSync("<b>.folded", `${name} 300\na\u202eb 1\n`);
  fs.writeFileSync("other.folded", `${name} 900\n`);
  for (const command of [
    ["convert", "<b>.folded"],
    ["diff", "<b>.folded", "other.folded"],
  ]) {
    await withPage([...command, "--no-default-transforms"], async (page, then, complaints) => {
      assert.deepEqual(
        (await rowsOf(page, "top")).map(([it]) => it),
        [name, String.raw`a\u{202e}b`],
      );
      await then(block(page, name).click());
      assert.equal(await page.textContent("#details h2"), name);
      assert.match(await page.title(), /<b>\.folded/);
      assert.equal(await page.locator("img, b").count(), 0);
      assert.deepEqual(complaints, []);
      assert.equal(
        await page.evaluate(() =>
          fetch("data:,").then(
            () => "fetched",
            () => "refused",
          ),
        ),
        "refused",
      );
      await page.evaluate(() => new Promise(requestAnimationFrame));
      assert.match(complaints.splice(0).join(), /Content Security Policy/);
    });
  }
});
