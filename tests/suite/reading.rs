//! Inputs that are easily misread.

use crate::support::*;

fn convert(name: &str, args: &[&str]) -> Ran {
    let file = fixture(&format!("reading/{name}"));
    Sandbox::new().run(&[&["convert", &file, "--to", "folded"], args].concat())
}

#[test]
fn two_counts_on_every_line_are_pointed_out_and_can_be_weights() {
    let option = "--set=folded.two_counts=true";
    convert("two-columns.folded", &[])
        .ok()
        .says(&["ends in two numbers", "folded.two_counts=true"]);
    let read =
        |args: &[&str]| convert("two-columns.folded", &[&[option, "--strict"], args].concat());
    assert_eq!(read(&["--weight", "before"]).ok().stdout, "top;knead 10\ntop;rise 5\n");
    assert_eq!(read(&["--weight", "after"]).ok().stdout, "top;knead 30\ntop;rise 5\n");
    assert_eq!(read(&[]).ok().stdout, "top;knead 30\ntop;rise 5\n");
    convert("long-count.folded", &[option]).fails(1, &["line 1: expected two counts"]);

    let mixed = "worker 7 12\nmain 3\n";
    assert_eq!(
        Sandbox::new().write("in", mixed).folded(&["in", "--strict"]),
        "main 3\nworker 7 12\n"
    );
}

#[test]
fn a_count_as_wide_as_an_address_is_a_count() {
    assert_eq!(convert("long-count.folded", &["--strict"]).ok().stdout, "main 1234567890123456\n");
}

#[test]
fn perfs_text_may_have_lost_its_indentation() {
    assert_eq!(convert("unindented.perf", &["--strict"]).ok().stdout, "main;knead 2\n");
}

#[test]
fn a_sample_that_is_cut_off_is_left_out() {
    let ran = convert("cut.perf", &[]).ok().says(&["line 7: the file ends in mid-line"]);
    assert_eq!(ran.stdout, "main;work 1\n");
}

#[test]
fn a_gecko_marker_may_name_its_cause_itself() {
    let stacks = convert("marker-cause.gecko.json", &["--strict"]).ok().stdout;
    assert_eq!(stacks, "top 1\ntop;knead 2\n");
    let described = Sandbox::new().describe(&[&fixture("reading/marker-cause.gecko.json")]);
    let marker = described.lines().find(|line| line.contains("FileIO") && line.contains("knead"));
    assert!(marker.is_some(), "{described}");
}
