//! `profpipe digest --diff`, and `profpipe diff`.

mod gate;
mod outcomes;
mod simulation;

use serde_json::{Value, json};

use crate::digest::{digest, digest_json, snapshot_styles, with_report};
use crate::support::*;

/// From 100 samples to 200. `parse` goes from 20% to 30%, and `rare` is too small to list.
fn before_and_after() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", "main;load;parse 20\nmain;load 30\nmain;draw 50\nmain;poll 9\n");
    sandbox.write("b", "main;load;parse 60\nmain;load 60\nmain;draw 79.5\nmain;rare 0.5\n");
    sandbox
}

fn diff(sandbox: &Sandbox, args: &[&str]) -> Value {
    digest_json(sandbox, &[&["--diff"], args].concat())
}

#[test]
fn the_report_is_as_its_snapshot_shows() {
    let args = ["--diff", "a", "b", "load|parse", "--fail-above", "5"];
    snapshot_styles("diff", &before_and_after(), &args);
}

#[test]
fn the_gate_trips_only_above_its_limit_and_the_report_is_still_written() {
    let sandbox = before_and_after();
    digest(&sandbox, &["--diff", "a", "b", "--fail-above", "10"]).ok();
    digest(&sandbox, &["--diff", "a", "b", "--fail-above", "9.9", "-o", "out.txt"])
        .fails(3, &["`parse` went from 20.00% to 30.00%"]);
    assert!(sandbox.read("out.txt").contains("GATE TRIPPED: parse"));

    let args = ["--diff", "a", "b", "--fail-above", "0.1", "--set", "diff.max_changes=0", "--json"];
    let gate = &digest(&sandbox, &args).fails(3, &[]).json()["gate"];
    assert_eq!(
        top::bare(&gate["functions"])[1],
        json!({"name": "rare", "a": 0, "b": 0.25, "change": 0.25})
    );
}

#[test]
fn a_profile_does_not_differ_from_itself_in_any_format() {
    let sandbox = with_report();
    sandbox.run(&["convert", "forms.txt", "-o", "same.json"]).ok();
    for other in ["forms.txt", "same.json"] {
        let report = diff(&sandbox, &["forms.txt", other, "--fail-above", "0"]);
        assert_eq!([&report["self"], &report["inclusive"]], [&json!([]); 2]);
        assert_eq!(report["busy_change"], 0);
    }
    let old = fixture("macos-sample/snow-leopard.txt");
    sandbox.run(&["convert", &old, "-o", "same.folded"]).ok();
    assert_eq!(diff(&sandbox, &[&old, "same.folded", "--thread", "all"])["self"], json!([]));
    let uneven = digest(&sandbox, &["--diff", &old, "same.folded"]).ok().stdout;
    assert!(uneven.contains("one thread is compared with all threads"), "{uneven}");
}

#[test]
fn totals_are_compared_as_time_where_samples_differ_in_length() {
    let sandbox = with_report();
    sandbox.write("fast.txt", sandbox.read("forms.txt").replace("every 10 milli", "every 5 milli"));
    let text = digest(&sandbox, &["--diff", "forms.txt", "fast.txt"]).ok().stdout;
    assert!(text.contains("faster: busy went from 540 ms to 270 ms"), "{text}");
}

#[test]
fn totals_of_unrelated_units_are_not_compared() {
    let sandbox = before_and_after();
    let mut profile = sandbox.run(&["convert", "b"]).ok().json();
    profile["threads"][0]["samples"]["weightType"] = "bytes".into();
    sandbox.write("bytes", profile.to_string());
    let ran = digest(&sandbox, &["--diff", "a", "bytes", "--json"]).ok();
    let report = ran.says(&["no weight in common (samples and bytes)"]).json();
    assert_eq!((&report["busy_change"], &report["b"]["unit"]), (&Value::Null, &json!("bytes")));
}

#[test]
fn a_side_without_busy_samples_does_not_pass_the_gate_silently() {
    let sandbox = before_and_after();
    sandbox.write("idle", "poll 5\n");
    let args = ["--diff", "a", "idle", "--fail-above", "1"];
    digest(&sandbox, &args).ok().says(&["idle: no sample is busy"]);
    digest(&sandbox, &["--diff", "a"]).fails(2, &["takes two profiles"]);
}

#[test]
fn the_users_lists_for_digests_hold_for_diffs_too() {
    let sandbox = before_and_after();
    sandbox.write("mine.toml", "[defaults.digest]\nidle_linux = ['dr*']\n");
    assert_eq!(diff(&sandbox, &["a", "b", "--plugins", "mine.toml"])["b"]["idle"], 79.5);
}
