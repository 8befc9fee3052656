// The page's numbers equal those of the text reports.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { repository, fixture, profpipe, report } = require("./command.cjs");
const { withPage, rowsOf, assertSameRows, assertShowsTop } = require("./support.cjs");

const LEAN = [path.join(repository, "examples/lean-small.json.gz"), "--set=symbolicate.sources=sidecar"];

async function choose(page, menu, start) {
  const value = await page.$$eval(
    `#${menu} option`,
    (all, start) => all.find((it) => it.text.startsWith(start)).value,
    start,
  );
  await page.selectOption(`#${menu}`, value);
}

async function assertShowsPeek(page, then, input, name) {
  // A search keeps the table short, which Playwright needs to be quick.
  await page.fill("#search", name);
  await then(page.locator("#top").getByText(name, { exact: true }).click());
  const peeked = report("peek", ...input, name).functions.find((it) => it.name === name);
  for (const list of ["callers", "callees"]) {
    assertSameRows(
      await rowsOf(page, list),
      peeked[list].map((it) => [it.name, it.weight]),
      `${list} of ${name}`,
    );
  }
  const lines = peeked.lines.map((it) => [`${path.basename(it.file)}:${it.line}`, it.self, it.total]);
  assertSameRows(await rowsOf(page, "lines"), lines, `lines of ${name}`);
  return peeked;
}

test("every fixture's page has top's rows, in every weight", async () => {
  const files = JSON.parse(process.env.PROFILES);
  assert.ok(files.length > 30);
  for (const file of files) {
    const input = [file, "--no-default-transforms"];
    await withPage(["convert", ...input, "--set=html.idle=false"], async (page, then) => {
      await assertShowsTop(page, ...input);
      const { weights } = report("info", ...input);
      assert.equal(await page.locator("#weight option").count(), Math.max(weights.length, 1), file);
      for (const { name } of weights.filter((it) =>
        weights.every((other) => other === it || other.name !== it.name),
      )) {
        const value = await page.$$eval(
          "#weight option",
          (all, name) => all.find((it) => `${it.text} (`.startsWith(`${name} (`)).value,
          name,
        );
        await then(page.selectOption("#weight", value));
        await assertShowsTop(page, ...input, "--weight", name);
      }
    });
  }
});

test("shares read as in top's text, and amounts have their units", async () => {
  for (const [input, first] of [
    [LEAN],
    [[fixture("pprof/go-heap.pb.gz")], ["97.6%", "20 MiB", "97.6%", "20 MiB", "main.hoard"]],
    [[fixture("pprof/go-cpu.pb.gz")]],
    [[fixture("folded/negative.folded")]],
  ]) {
    await withPage(["convert", ...input], async (page) => {
      const shown = await page.$$eval("#top tr:has(td)", (rows) =>
        rows.map((row) => [...row.cells].map((it) => it.textContent)),
      );
      const lines = profpipe("top", ...input).split("\n");
      const told = lines.map((line) => line.replace(/^ *(\S+%) +\S+ +(\S+%) +\S+ +/, "$1 $2 "));
      assert.ok(shown.length > 1);
      if (first) assert.deepEqual(shown[0], first);
      for (const [own, , total, , name] of shown) {
        // The text shortens long names in the middle.
        const start = `${own} ${total} ${name}`.slice(0, 50);
        assert.ok(told.some((line) => line.startsWith(start)), `${start} in ${told.join("\n")}`);
      }
    });
  }
});

test("callers, callees and hot lines are peek's", async () => {
  await withPage(["convert", ...LEAN], async (page, then) => {
    const rows = await assertShowsTop(page, ...LEAN);
    const heaviest = rows.toSorted((a, b) => b.total - a.total);
    for (const { name } of [...rows.slice(0, 3), ...heaviest.slice(0, 4)])
      await assertShowsPeek(page, then, LEAN, name);
  });
  const go = [fixture("pprof/go-cpu.pb.gz")];
  await withPage(["convert", ...go], async (page, then) => {
    for (const { name } of await assertShowsTop(page, ...go)) {
      assert.ok((await assertShowsPeek(page, then, go, name)).lines.length > 0);
    }
  });
});

test("a thread is chosen, and idle is counted or not", async () => {
  const file = fixture("macos-sample/forms.txt");
  await withPage(["convert", file, "--set=html.idle=false"], async (page, then) => {
    await assertShowsTop(page, file);
    await then(page.selectOption("#thread", "all"));
    const busy = await assertShowsTop(page, file, "--thread=all");
    await then(page.check("#idle"));
    assert.notDeepEqual(await assertShowsTop(page, file, "--thread=all", "--idle"), busy);
    const { tid } = report("info", file).threads.at(-1);
    await then(
      page.selectOption(
        "#thread",
        await page.locator("#thread option", { hasText: tid }).getAttribute("value"),
      ),
    );
    await assertShowsTop(page, file, "--thread", tid, "--idle");
  });
});

test("a search has the share of the digest's watchlist", () =>
  withPage(["convert", ...LEAN], async (page, then) => {
    for (const [text, pattern = text] of [["[module_init] Lean"], ["get?", String.raw`get\?`], ["^lean_whnf"]]) {
      const [{ busy }] = report("digest", ...LEAN, "--watch", pattern).watch;
      await then(page.fill("#search", text));
      assert.ok(busy > 0 && (await page.textContent("#matched")).startsWith(`Matches ${busy} samples`), text);
    }
  }));

test("a hang opens with idle counted, and the menus follow", async () => {
  const thread = (name, stacks) => ({
    ...{ type: "sampled", name, unit: "none", startValue: 0, endValue: 100 },
    ...{ samples: stacks.map(([frame]) => [frame]), weights: stacks.map(([, weight]) => weight) },
  });
  const write = (busy) => {
    const profiles = [thread("a", [[0, busy], [1, 100 - busy]]), thread("b", [[1, 90]])];
    const shared = { frames: [{ name: "work" }, { name: "poll" }] };
    const $schema = "https://www.speedscope.app/file-format-schema.json";
    fs.writeFileSync("hang.json", JSON.stringify({ $schema, shared, profiles }));
  };
  const amounts = async (page) =>
    (await page.locator("#thread option").allTextContents()).slice(1).map((it) => parseFloat(it.split(": ")[1]));
  write(10);
  await withPage(["convert", "hang.json", "--set=html.thread=all"], async (page, then) => {
    assert.match(await page.textContent("#load"), /mostly blocked/);
    await assertShowsTop(page, "hang.json", "--thread=all", "--idle");
    assert.deepEqual(await amounts(page), [100, 90]);
    await then(page.uncheck("#idle"));
    assert.deepEqual(await amounts(page), [10]);
  });
  write(60);
  await withPage(["convert", "hang.json", "--set=html.thread=all"], async (page) => {
    assert.equal(await page.isChecked("#idle"), false);
  });
});

test("a diff sets what is real apart from noise, and rates show as rates", async () => {
  fs.writeFileSync("a.folded", "app;real 1000\napp;noisy 1000\napp;old 200\n");
  fs.writeFileSync("b.folded", "app;real 2000\napp;noisy 1010\n");
  const real = report("diff", "a.folded", "b.folded").changes.self.filter((it) => !it.within_noise);
  await withPage(["diff", "a.folded", "b.folded"], async (page, then) => {
    const listed = (title) => page.locator("#changes p", { hasText: title }).locator("button");
    assert.deepEqual(await listed("Self weight").allTextContents(), ["real +1000", "old -200"]);
    assert.deepEqual(real.map((it) => it.name), ["real", "old"]);
    assert.deepEqual(await page.locator(".block.noise").allTextContents(), ["noisy"]);
    assert.deepEqual(await page.locator("#top td.faint").allTextContents(), ["~ +10", "~ +10"]);
    await then(listed("Gone").click());
    assert.equal(await page.textContent("#chosen"), "old");
  });
  const timed = fixture("pprof/go-cpu.pb.gz");
  await withPage(["diff", timed, timed, "--per-second"], async (page) => {
    assert.match(await page.textContent("#load"), /s\/s → .*s\/s/);
  });
});

test("a label is chosen", async () => {
  const file = fixture("pprof/go-heap.pb.gz");
  const [{ key, values }] = report("info", file).labels;
  await withPage(["convert", file], async (page, then) => {
    await then(choose(page, "label", `${key}=${values[1].value}:`));
    assert.ok((await assertShowsTop(page, file, "-t", `label=${key}=${values[1].value}`)).length > 0);
  });
});

test("a range is dragged or typed, and cuts as time-range does", async () => {
  const inputs = [
    LEAN,
    [fixture("speedscope/evented.speedscope.json")],
    [fixture("trace-events/nested.json")],
  ];
  for (const input of inputs) {
    await withPage(["convert", ...input], async (page, then) => {
      const whole = await assertShowsTop(page, ...input);
      await page.locator("#strip").scrollIntoViewIfNeeded();
      const { x, y, width } = await page.locator("#strip").boundingBox();
      await page.mouse.move(x + 0.63 * width, y + 10);
      await page.mouse.down();
      await page.mouse.move(x + 0.21 * width, y + 10);
      await then(page.mouse.up());
      const [from, to] = [await page.inputValue("#from"), await page.inputValue("#to")];
      assert.ok(Math.abs(to / from - 3) < 0.1, `${from}..${to}`);
      assert.notDeepEqual(await assertShowsTop(page, ...input, "-t", `time-range=${from}s..${to}s`), whole);
      await page.fill("#from", "");
      await then(page.press("#from", "Enter"));
      await assertShowsTop(page, ...input, "-t", `time-range=..${to}s`);
      await then(page.click("#all-time"));
      await assertShowsTop(page, ...input);
    });
  }
});

test("a diff has its verdict, the means of its runs, and what is gone", async () => {
  for (const [side, runs] of Object.entries({
    base: [
      [100, 40],
      [104, 44],
    ],
    new: [
      [200, 0],
      [206, 0],
    ],
  })) {
    fs.mkdirSync(side);
    runs.forEach(([grew, gone], run) =>
      fs.writeFileSync(`${side}/${run}.folded`, `app;grew ${grew}\napp;gone ${gone}\napp;same 50\n`),
    );
  }
  const verdict = profpipe("diff", "base", "new").split("\n")[1];
  assert.match(verdict, /slower: busy went from 194 samples to 253 samples/);
  await withPage(["diff", "base", "new"], async (page) => {
    assert.equal(await page.locator("header p").first().textContent(), verdict);
    assert.deepEqual(await rowsOf(page, "top"), [
      ["grew", 102, 203, 101, 102, 203, 101],
      ["gone", 42, 0, -42, 42, 0, -42],
      ["app", 0, 0, 0, 194, 253, 59],
      ["same", 50, 50, 0, 50, 50, 0],
    ]);
    assert.deepEqual(await page.locator(".block").allTextContents(), [
      "+ all",
      "+ app",
      "+ grew",
      "same",
      "− gone",
    ]);
    await page.hover(".block.gone");
    assert.match(await page.textContent("#tip"), /^goneTotal 42 → 0 samples \(-42\)/);
    assert.match(await page.locator(".report").first().textContent(), /self weight[^]*grew/);
  });
});
