//! The `flamegraph` exporter.

use crate::support::stacks::{Block, Stacks, blocks};
use crate::support::*;

/// Draws these folded inputs.
fn draw(inputs: &[&str], settings: &[&str]) -> Ran {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["convert", "--from", "folded", "--to", "flamegraph"]);
    for (text, name) in inputs.iter().zip(["a.folded", "b.folded"]) {
        sandbox.write(name, text);
        command.arg(name);
    }
    Ran::of(command.args(settings.iter().map(|setting| format!("--set=flamegraph.{setting}"))))
}

fn tooltips(ran: Ran) -> Vec<String> {
    let mut blocks = blocks(&ran.ok().stdout);
    blocks.sort_by_key(|block| (block.from_root, block.left));
    blocks.iter().map(|block| format!("{}: {}", block.name, block.figures)).collect()
}

/// With the hue of each, sorted.
fn coloured(svg: &str) -> Vec<String> {
    let hue = |block: &Block| match &*block.fill {
        red if red.starts_with("rgb(255,") => "red",
        blue if blue.ends_with(",255)") => "blue",
        _ => "grey",
    };
    let mut found: Vec<String> =
        blocks(svg).iter().map(|b| format!("{} {}: {}", b.name, hue(b), b.figures)).collect();
    found.sort();
    found
}

/// The lines under the title, after the first.
fn notes(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let notes = document.descendants().filter(|node| node.attribute("class") == Some("note"));
    notes.skip(1).map(|node| node.text().unwrap().into()).collect()
}

#[track_caller]
fn assert_stacks(svg: &str, expected: &[(&str, f64)]) {
    let split = |&(stack, weight): &(&str, f64)| {
        (Vec::from_iter(stack.split(';').map(String::from)), weight)
    };
    Stacks::of_flamegraph(svg).assert_same_as(&expected.iter().map(split).collect(), "drawn");
}

#[test]
fn frames_are_in_the_order_of_their_names_with_exact_weights() {
    assert_eq!(
        tooltips(draw(&["m;z 0.25\nm;a 0.5\nm 0.25\n"], &[])),
        [
            "all: 1 samples, 100.00%",
            "m: 1 samples, 100.00%",
            "a: 0.5 samples, 50.00%",
            "z: 0.25 samples, 25.00%"
        ]
    );
}

#[test]
fn a_narrow_frame_leaves_its_weight_with_its_caller() {
    let input = ["m;wide 99999\nm;narrow;leaf 1\n"];
    assert_eq!(
        tooltips(draw(&input, &[]))[1..],
        ["m: 100,000 samples, 100.00%", "wide: 99,999 samples, 100.00%"]
    );
    let whole = [(vec!["m", "wide"], 99999.0), (vec!["m", "narrow", "leaf"], 1.0)];
    Stacks::of_flamegraph(&draw(&input, &["min_width=0"]).ok().stdout)
        .assert_same_as(&Stacks::from_iter(whole), "unpruned");
    draw(&input, &["min_width=101"]).fails(2, &["min_width", "from 0 to 100"]);
}

#[test]
fn a_crowded_graph_draws_only_wider_frames_unless_told_otherwise() {
    let fan: String = (0..4000).map(|n| format!("m;f{n};a;b;c;d;e;f;g 1\n")).collect();
    assert_eq!(tooltips(draw(&[&fan], &[])).len(), 2);
    assert_eq!(tooltips(draw(&[&fan], &["min_width=0.01"])).len(), 32_002);
}

#[test]
fn negative_weights_are_left_out_with_a_warning_and_the_rest_may_be_nothing() {
    let ran = draw(&["a -3\nb 1\nb -1\n"], &[]).says(&["left out 1 stack of negative", "is empty"]);
    assert_eq!(tooltips(ran), ["all: 0 samples, 100.00%"]);
}

#[test]
fn threads_can_be_told_apart() {
    let file = fixture("speedscope/evented.speedscope.json");
    let ran =
        Sandbox::new().run(&["convert", &file, "--to=flamegraph", "--set=flamegraph.threads=true"]);
    assert_eq!(
        tooltips(ran)[1..3],
        ["Compiler: 9,000 microseconds = 9 ms, 97.30%", "Watcher: 250 microseconds, 2.70%"]
    );
}

#[test]
fn a_comparison_colours_each_frame_by_the_change_in_its_tooltip() {
    let inputs = [
        "m;grew 10\nm;same 5\nm;same;gone 0\nm;shrank 9\nm;gone 6\n",
        "m;grew 30\nm;same 5\nm;shrank 4\nm;new 1\n",
    ];
    let ran = draw(&inputs, &["diff=true"]).ok();
    assert!(ran.stdout.contains("a.folded → b.folded"));
    let found = coloured(&ran.stdout);
    let expected = [
        "all red: 40 samples, 100.00%; was 30, +10",
        "grew red: 30 samples, 75.00%; was 10, +20",
        "m red: 40 samples, 100.00%; was 30, +10",
        "new red: 1 samples, 2.50%; was 0, +1",
        "same grey: 5 samples, 12.50%; was 5, +0",
        "shrank blue: 4 samples, 10.00%; was 9, -5",
    ];
    assert_eq!(found, expected);
    assert_eq!(
        notes(&ran.stdout)[1],
        "Calls that are gone, and so not drawn: gone (was 6 samples)."
    );
    let narrow = draw(&["m;a 1\nm;b 9\n", "m;a 1\nm;b 99999\n"], &["diff=true"]).ok().stdout;
    assert_eq!(notes(&narrow).len(), 1);
    draw(&inputs[..1], &["diff=true"]).fails(2, &["two"]);
}

#[test]
fn a_comparison_needs_weights_that_mean_the_same() {
    let sandbox = Sandbox::new();
    let compare = |before: &str, after: &str| {
        sandbox.run(&["convert", before, after, "--to=flamegraph", "--set=flamegraph.diff=true"])
    };
    let [seconds, micros] =
        ["sampled", "evented"].map(|name| fixture(&format!("speedscope/{name}.speedscope.json")));
    assert_eq!(
        tooltips(compare(&seconds, &micros))[0],
        "all: 9.25 milliseconds, 100.00%; was 64.5, -55.25"
    );
    compare(&fixture("pprof/go-heap.pb.gz"), &micros)
        .fails(1, &["in bytes with one in microseconds"]);
}

const CALLS: &str = "m;a;x 4\nm;b;x 2\nm;a 1\nx 3\n";

#[test]
fn an_icicle_has_the_same_frames_with_the_root_at_the_top() {
    let [flame, icicle] =
        ["icicle=false", "icicle=true"].map(|setting| draw(&[CALLS], &[setting]).ok().stdout);
    let rows = |svg: &str| {
        let blocks = blocks(svg);
        let top = blocks.iter().map(|block| block.y).min().unwrap();
        Vec::from_iter(blocks.iter().map(|it| format!("{}{}", it.name, (it.y - top) / 16)))
    };
    assert_eq!(rows(&flame), ["all3", "m2", "a1", "x0", "b1", "x0", "x2"]);
    assert_eq!(rows(&icicle), ["all0", "m1", "a2", "x3", "b2", "x3", "x1"]);
    assert_eq!(coloured(&flame), coloured(&icicle));
}

#[test]
fn an_inverted_graph_goes_from_where_samples_end_to_their_callers() {
    let svg = draw(&[CALLS], &["inverted=true"]).ok().stdout;
    assert_stacks(&svg, &[("x;a;m", 4.0), ("x;b;m", 2.0), ("a;m", 1.0), ("x", 3.0)]);
    assert!(svg.contains("Inverted: "));

    let input = "f;f;f 0.1\ng;f 0.2\nf;f 0.3\nh;f 1\nh;f -1\n";
    let svg = draw(&[input], &["inverted=true"]).ok().stdout;
    assert_stacks(&svg, &[("f;f;f", 0.1), ("f;g", 0.2), ("f;f", 0.3)]);
}

#[test]
fn an_inverted_comparison_colours_each_frame_by_its_whole_change() {
    let inputs = ["m;a;x 4\nm;b;x 2\nm;gone 1\n", "m;a;x 1\nm;b;x 5\n"];
    let expected = [
        "a blue: 1 samples, 16.67%; was 4, -3",
        "all blue: 6 samples, 100.00%; was 7, -1",
        "b red: 5 samples, 83.33%; was 2, +3",
        "m blue: 1 samples, 16.67%; was 4, -3",
        "m red: 5 samples, 83.33%; was 2, +3",
        "x grey: 6 samples, 100.00%; was 6, +0",
    ];
    assert_eq!(coloured(&draw(&inputs, &["diff=true", "inverted=true"]).ok().stdout), expected);
}

#[test]
fn weight_beyond_the_greatest_depth_stays_with_the_last_frame() {
    let svg = draw(&[CALLS], &["max_depth=2"]).ok().stdout;
    assert_stacks(&svg, &[("m;a", 5.0), ("m;b", 2.0), ("x", 3.0)]);
    assert_eq!(notes(&svg), ["Cut at 2 levels: deeper weight stays with the last frame drawn."]);
    let svg = draw(&[CALLS], &["max_depth=1", "inverted=true"]).ok().stdout;
    assert_stacks(&svg, &[("x", 9.0), ("a", 1.0)]);
    assert_eq!(draw(&[CALLS], &["max_depth=3"]).ok().stdout, draw(&[CALLS], &[]).ok().stdout);
    for bad in ["max_depth=0", "max_depth=-1", "max_dept=1"] {
        draw(&[CALLS], &[bad]).fails(2, &["max_depth"]);
    }

    let svg = draw(&["m;a 1\n", "m;a 3\n"], &["diff=true", "max_depth=1"]).ok().stdout;
    assert_eq!(coloured(&svg)[1], "m red: 3 samples, 100.00%; was 1, +2");
}

#[test]
fn idle_samples_are_drawn_unless_told_otherwise() {
    let input = "m;work 3\nm;epoll_wait 5\nm;poll;handler 2\n";
    let svg = draw(&[input], &[]).ok().stdout;
    assert_stacks(&svg, &[("m;work", 3.0), ("m;epoll_wait", 5.0), ("m;poll;handler", 2.0)]);
    assert!(notes(&svg).is_empty());

    let svg = draw(&[input], &["idle=false"]).ok().stdout;
    assert_stacks(&svg, &[("m;work", 3.0), ("m;poll;handler", 2.0)]);
    assert_eq!(notes(&svg), ["Left out as idle: 5 samples, 50.00% of the profile."]);

    let args =
        ["convert", "-", "--to=flamegraph", "--set=flamegraph.idle=false", "--set=idle.linux=work"];
    let svg = Sandbox::new().run_with_input(&args, input).ok().stdout;
    assert_eq!(notes(&svg), ["Left out as idle: 3 samples, 30.00% of the profile."]);

    let svg = draw(&["m;work 1\nm;poll 9\n", input], &["idle=false", "diff=true"]).ok().stdout;
    assert_eq!(coloured(&svg)[0], "all red: 5 samples, 100.00%; was 1, +4");
    assert_eq!(notes(&svg)[1], "Left out as idle: 5 samples, 50.00% of the profile; was 9.");

    draw(&["m;poll 1\n"], &["idle=false"]).ok().says(&["no sample that is not idle"]);
}

#[test]
fn threads_stay_at_the_root_and_are_no_level() {
    let profile = |work: u32| {
        let thread = |name, weights| {
            serde_json::json!({"type": "sampled", "name": name, "unit": "none", "startValue": 0,
                "endValue": 9, "samples": [[0, 1], [0, 2]], "weights": weights})
        };
        let frames = ["m", "work", "poll"].map(|name| serde_json::json!({"name": name}));
        serde_json::json!({"$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": frames}, "profiles": [thread("A", [work, 4]), thread("B", [1, 2])]})
        .to_string()
    };
    let sandbox = Sandbox::new();
    sandbox.write("a.json", profile(1)).write("b.json", profile(3));
    let mut command = sandbox.command(&["convert", "a.json", "b.json", "--to=flamegraph"]);
    let settings = "diff=true threads=true inverted=true icicle=true idle=false max_depth=1";
    command.args(settings.split(' ').map(|setting| format!("--set=flamegraph.{setting}")));
    let svg = Ran::of(&mut command).ok().stdout;
    assert_stacks(&svg, &[("A;work", 3.0), ("B;work", 1.0)]);
    let expected = [
        "A red: 3 samples, 75.00%; was 1, +2",
        "B grey: 1 samples, 25.00%; was 1, +0",
        "all red: 4 samples, 100.00%; was 2, +2",
        "work grey: 1 samples, 25.00%; was 1, +0",
        "work red: 3 samples, 75.00%; was 1, +2",
    ];
    assert_eq!(coloured(&svg), expected);
    assert_eq!(notes(&svg)[2], "Left out as idle: 6 samples, 60.00% of the profile; was 6.");
}

const MARKUP: &str = "]]></script><script>alert(1)</script>&\"";

#[test]
fn names_and_titles_stay_text() {
    let svg = draw(&[&format!("{MARKUP};a\u{1}b 1\n")], &[&format!("title={MARKUP}")]).ok().stdout;
    assert_stacks(&svg, &[(&format!(r"{MARKUP};a\u{{1}}b"), 1.0)]);
}

#[test]
fn a_very_deep_stack_is_drawn_whole() {
    let input = "f;".repeat(49_999) + "g 1\n";
    for setting in ["inverted=false", "inverted=true"] {
        assert_eq!(draw(&[&input], &[setting]).ok().stdout.matches("<g><title>").count(), 50_001);
    }
}

/// What `script` passes to `tell` in Chromium, once the page has loaded.
fn told(svg: &str, query: &str, script: &str) -> Vec<String> {
    let probe = format!(
        r#"<script><![CDATA[addEventListener("load", () => {{
            const $ = (id) => document.getElementById(id);
            const box = (name) => [...$("frames").children]
                .find((it) => it.firstChild.textContent.startsWith(name + " (")).children[1];
            const fire = (at, type) => at.dispatchEvent(new Event(type, {{ bubbles: true }}));
            const press = (key, ctrlKey) => dispatchEvent(new KeyboardEvent("keydown", {{ key, ctrlKey }}));
            const isSeen = (it) => {{
                const {{ x, y, width, height }} = it.getBoundingClientRect();
                return document.elementFromPoint(x + width / 2, y + height / 2) === it;
            }};
            const tell = (...values) => $("told").append(values.join(" ") + "\n");
            try {{ {script} }} catch (error) {{ tell(error); }}
        }});]]></script><desc id="told"/></svg>"#
    );
    let sandbox = Sandbox::new();
    sandbox.write("graph.svg", svg.trim_end().strip_suffix("</svg>").unwrap().to_owned() + &probe);
    let dom = opened(&sandbox, query);
    let document = roxmltree::Document::parse(&dom).unwrap();
    let told = document.descendants().find(|node| node.has_tag_name("desc")).unwrap();
    told.text().unwrap_or_default().lines().map(String::from).collect()
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_follows_clicks_and_keys() {
    let long = "n".repeat(300);
    let input = format!("m;f;f;op( 1\nm;f;a+b 1\nm;g;f 2\nm;{long} 3\nm;{MARKUP} 1\n");
    let script = r#"
        const find = (term) => {
            $("search").value = term;
            fire($("search"), "input");
            tell($("matched").textContent, document.querySelectorAll(".match").length);
        };
        press("f", true);
        tell(document.activeElement.id);
        ["op(", "a+b", "]]" + "></script>", "^all$", "^f$"].forEach(find);
        fire(box("g"), "mouseover");
        tell($("details").textContent, isSeen($("reset")));
        fire(box("g"), "click");
        tell(box("g").getAttribute("width"), isSeen(box("a+b")), $("matched").textContent);
        tell(location.search === `?s=%5Ef%24&x=3&y=${box("g").getAttribute("y")}`, isSeen($("reset")));
        fire($("reset"), "click");
        press("Escape");
        tell(box("g").getAttribute("width"), isSeen(box("a+b")), location.search === "");
        const long = box("n".repeat(300));
        const spare = long.getBBox().width - long.nextSibling.getComputedTextLength();
        tell(spare > 0 && spare < 15, $("frames").getBoundingClientRect().width === innerWidth - 20);
    "#;
    let expected = [
        "search",
        "Matched: 12.5% 1",
        "Matched: 12.5% 1",
        "Matched: 12.5% (as text) 1",
        "Matched: 0% 0",
        // The inner of two nested calls adds nothing.
        "Matched: 50% (as an expression) 3",
        "g (2 samples, 25.00%) false",
        "100.0000% false Matched: 50% of all, 100% of the zoom (as an expression)",
        "true true",
        "25.0000% true true",
        "true true",
    ];
    assert_eq!(told(&draw(&[&input], &[]).ok().stdout, "", script), expected);
}

#[test]
#[ignore = "needs chromium"]
fn a_search_finds_what_is_not_drawn() {
    let input = "m;a;x;x 3\nm;a;get? 2\nm;a 45\nm;b;y;x 1\nm;b;gem 49\n";
    let script = r#"
        const find = (term) => {
            $("search").value = term;
            fire($("search"), "input");
            const holders = [...document.querySelectorAll(".holds-match title")];
            tell($("matched").textContent, ...holders.map((it) => it.textContent.split(" ")[0]));
        };
        ["x", "get?", "["].forEach(find);
        fire(box("a"), "click");
        find("x");
    "#;
    let invalid = "Matched: 0% (as text; it is no valid expression)";
    let upright =
        ["Matched: 4% a b", "Matched: 2% a", invalid, "Matched: 4% of all, 6% of the zoom a b"];
    let inverted =
        ["Matched: 4% all", "Matched: 2% all", invalid, "Matched: 4% of all, 0% of the zoom all"];
    for (settings, expected) in [
        (&["min_width=10"][..], upright),
        (&["max_depth=2"], upright),
        (&["min_width=10", "inverted=true"], inverted),
    ] {
        assert_eq!(
            told(&draw(&[input], settings).ok().stdout, "", script),
            expected,
            "{settings:?}"
        );
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_tall_graph_opens_on_its_root_and_keeps_its_controls_in_view() {
    let input = String::from_iter((0..300).map(|level| format!("f{level};"))) + "leaf 1\n";
    let script = r#"
        const look = () => {
            const bars = ["header", "footer"].map((id) => $(id).getBoundingClientRect());
            const arePinned = Math.abs(bars[0].top) < 1 && Math.abs(bars[1].bottom - innerHeight) < 1;
            tell(isSeen(box("all")), isSeen(box("f150")), arePinned && isSeen($("search")));
        };
        look();
        box("f150").scrollIntoView({ block: "center" });
        fire(window, "scroll");
        look();
        press("Escape");
        look();
    "#;
    let [at_root, halfway] = ["true false true", "false true true"];
    for setting in ["icicle=false", "icicle=true"] {
        let svg = draw(&[&input], &[setting]).ok().stdout;
        assert_eq!(told(&svg, "", script), [at_root, halfway, at_root], "{setting}");
        let zoom = format!("x=0&y={}", blocks(&svg)[151].y);
        assert_eq!(told(&svg, &zoom, script), [halfway, halfway, at_root], "{setting}");
    }
}

/// The page as Chromium has it once its script has followed the query.
fn opened(sandbox: &Sandbox, query: &str) -> String {
    browser::dump_dom(&format!("file://{}?{query}", sandbox.path("graph.svg").display()))
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_can_search_and_zoom() {
    let svg =
        draw(&["main;<b>(x);needle 0.25\nmain;<b>(x) 0.25\nmain;other 1.5\n"], &[]).ok().stdout;
    let sandbox = Sandbox::new();
    sandbox.write("graph.svg", &svg);
    let searched = opened(&sandbox, "s=needle");
    assert!(searched.contains(">Matched: 12.5%<"), "{searched}");
    assert!(searched.contains(">&lt;b&gt;(x)</text>"), "{searched}");

    let target = blocks(&svg).into_iter().find(|block| block.name == "<b>(x)").unwrap();
    let zoomed = opened(&sandbox, &format!("x={}&y={}", target.left, target.y));
    let group =
        |name: &str| zoomed.split("<g").find(|g| g.contains(&format!("<title>{name} ("))).unwrap();
    assert!(group("needle").contains(r#"width="50.0000%""#), "{zoomed}");
    assert!(group("other").starts_with(r#" class="hide""#), "{zoomed}");
}

#[test]
fn a_very_long_name_is_cut() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "λ".repeat(5000) + " 1\n").run(&["convert", "p", "-o", "p.svg"]).ok();
    assert!(sandbox.read("p.svg").contains(&format!("<title>{}.. (1 ", "λ".repeat(998))));
}
