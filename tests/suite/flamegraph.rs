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
    blocks.sort_by_key(|block| (std::cmp::Reverse(block.y), block.left));
    blocks.iter().map(|block| format!("{}: {}", block.name, block.figures)).collect()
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
    draw(&input, &["min_width=101"]).fails(2, &["min_width", "between 0 and 100"]);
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
        ["Compiler: 9,000 microseconds, 97.30%", "Watcher: 250 microseconds, 2.70%"]
    );
}

#[test]
fn a_comparison_colours_each_frame_by_its_own_change() {
    let inputs = [
        "m;grew 10\nm;same 5\nm;same;gone 0\nm;shrank 9\nm;gone 6\n",
        "m;grew 30\nm;same 5\nm;shrank 4\nm;new 1\n",
    ];
    let ran = draw(&inputs, &["diff=true"]).ok();
    assert!(ran.stdout.contains("a.folded → b.folded"));
    let hue = |block: &Block| match &*block.fill {
        red if red.starts_with("rgb(255,") => "red",
        blue if blue.ends_with(",255)") => "blue",
        _ => "grey",
    };
    let mut found: Vec<String> = blocks(&ran.stdout)
        .iter()
        .map(|b| format!("{} {}: {}", b.name, hue(b), b.figures))
        .collect();
    found.sort();
    let expected = [
        "all grey: 40 samples, 100.00%; was 30, +10",
        "grew red: 30 samples, 75.00%; was 10, +20",
        "m blue: 40 samples, 100.00%; was 30, +10",
        "new red: 1 samples, 2.50%; was 0, +1",
        "same grey: 5 samples, 12.50%; was 5, +0",
        "shrank blue: 4 samples, 10.00%; was 9, -5",
    ];
    assert_eq!(found, expected);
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
    assert!(searched.contains(">&lt;b&gt;(x) </text>"), "{searched}");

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
