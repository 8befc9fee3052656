//! The `html` exporter, and reports as HTML. What a page does is tested in `tests/browser/`.

use crate::fixtures::fixtures_with_stacks;
use crate::support::*;

#[test]
fn the_example_makes_a_page_of_under_a_megabyte_that_names_no_url() {
    let sandbox = Sandbox::new();
    let input = example("lean-small.json.gz");
    sandbox.run(&["convert", &input, "--set=symbolicate.sources=sidecar", "-o", "a.html"]).ok();
    let page = sandbox.read("a.html");
    assert!(page.len() < 1_000_000, "{}", page.len());
    assert!(
        page.contains("<title>lean-small.json.gz</title>") && page.contains("default-src 'none'")
    );
    assert!(!page.contains("://"));
}

#[test]
fn a_report_in_an_html_file_is_html_and_its_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "main;<img src=x>&a 3\n");
    for report in ["digest", "top", "tree"] {
        sandbox.run(&[report, "in.folded", "--full-names", "-o", "out.html"]).ok();
        let page = sandbox.read("out.html");
        assert!(page.contains("<code>&lt;img src=x&gt;&amp;a</code>"), "{page}");
        assert!(!page.contains("<img"));
    }
}

#[test]
fn a_static_page_keeps_the_case_of_names_and_the_depth_of_calls() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "main;a;malloc 3\nmain;a;free 2\nmain;b 1\n");
    sandbox.run(&["peek", "in.folded", "malloc", "-o", "peek.html"]).ok();
    assert!(!sandbox.read("peek.html").contains("text-transform"));
    sandbox.run(&["tree", "in.folded", "-o", "tree.html"]).ok();
    assert!(sandbox.read("tree.html").contains("<td>· · <code>malloc</code>"));
}

#[test]
fn a_page_is_written_although_the_gate_trips() {
    let sandbox = Sandbox::new();
    sandbox.write("a.folded", "f 1000\n").write("b.folded", "f 2000\n");
    sandbox.run(&["diff", "a.folded", "b.folded", "--fail-slower=5", "-o", "d.html"]).fails(3, &[]);
    assert!(sandbox.read("d.html").contains("<strong>GATE TRIPPED</strong>"));
}

fn in_browser(script: &str) {
    let profiles = Vec::from_iter(fixtures_with_stacks().into_iter().map(|(_, file)| file));
    let sandbox = Sandbox::new();
    let mut node = sandbox.program("node");
    node.arg(repository().join("tests/browser").join(script));
    node.env("PROFPIPE", env!("CARGO_BIN_EXE_profpipe"));
    let ran = Ran::of(node.env("PROFILES", serde_json::to_string(&profiles).unwrap()));
    assert_eq!(ran.status, Some(0), "{}{}", ran.stdout, ran.stderr);
}

#[test]
#[ignore = "needs chromium and playwright"]
fn a_browser_shows_the_numbers_of_top_and_peek() {
    in_browser("numbers.cjs");
}

#[test]
#[ignore = "needs chromium and playwright"]
fn a_browser_answers_each_action() {
    in_browser("actions.cjs");
}

#[test]
#[ignore = "needs firefox-esr and puppeteer"]
fn firefox_answers_the_main_actions() {
    in_browser("firefox.cjs");
}
