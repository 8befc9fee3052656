//! Real recordings of Lean, against names from samply's server and Lean's own demangler.

use std::collections::BTreeMap;

use super::{func_name, index};
use crate::support::{Sandbox, corpus, read_json, read_text};

const SIDECAR_ONLY: [&str; 2] = ["--set", r#"symbolicate.sources=["sidecar"]"#];

/// Shows only the first difference, since the texts are long.
#[track_caller]
fn assert_same_lines(ours: &str, expected: &str) {
    ours.lines().zip(expected.lines()).for_each(|(ours, expected)| assert_eq!(ours, expected));
    assert_eq!(ours.lines().count(), expected.lines().count());
}

#[test]
#[ignore = "needs the corpus"]
fn lean_small_gives_the_expected_stacks() {
    let input = corpus("samply/lean-small.json.gz");
    let folded = Sandbox::new().folded(&[&input, SIDECAR_ONLY[0], SIDECAR_ONLY[1]]);
    // The file is sorted frame by frame, and our output by whole lines.
    let expected = read_text(corpus("samply/lean-small.folded.gz"));
    let mut lines: Vec<&str> = expected.lines().collect();
    lines.sort_unstable();
    assert_same_lines(&folded, &lines.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn lean_large_gives_the_expected_self_weights() {
    let (sandbox, input) = (Sandbox::new(), corpus("samply/lean-large.json.gz"));
    sandbox.run(&["convert", &input, SIDECAR_ONLY[0], SIDECAR_ONLY[1], "-o", "out.json"]).ok();
    let profile = read_json(sandbox.path("out.json"));
    let shared = &profile["shared"];

    let mut weights: BTreeMap<&str, u64> = BTreeMap::new();
    for thread in profile["threads"].as_array().unwrap() {
        let samples = &thread["samples"];
        let stacks = samples["stack"].as_array().unwrap().iter().enumerate();
        for (row, stack) in stacks.filter(|(_, stack)| !stack.is_null()) {
            let frame = index(&shared["stackTable"]["frame"][index(stack)]);
            let name = func_name(shared, index(&shared["frameTable"]["func"][frame]));
            *weights.entry(name).or_default() += samples["weight"][row].as_u64().unwrap_or(1);
        }
    }
    let mut rows: Vec<_> = weights.into_iter().collect();
    rows.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
    let table: String = rows.iter().map(|(name, weight)| format!("{weight}\t{name}\n")).collect();
    assert_same_lines(&table, &read_text(corpus("samply/lean-large.self.tsv")));
}

#[test]
#[ignore = "needs the corpus"]
fn a_sidecar_that_samply_wrote_on_macos_resolves_its_profile() {
    // Of the 4,341 addresses in its libraries, the sidecar lists 4,320.
    let ran =
        Sandbox::new().run(&["convert", &corpus("samply/lix-macos.json.gz"), "--to", "folded"]);
    let ran = ran.ok().says(&["resolved 4,320 addresses", "no names for 21 addresses"]);
    assert!(ran.stdout.contains("start;main;"));
}

#[test]
#[ignore = "needs the corpus"]
fn every_lean_name_is_as_lean_shows_it() {
    let table = read_text(corpus("lean/names.tsv.gz"));
    let (symbols, names): (Vec<&str>, Vec<&str>) =
        table.lines().map(|line| line.split_once('\t').unwrap()).unzip();
    let shown = Sandbox::new().run_with_input(&["demangle"], symbols.join("\n") + "\n").ok().stdout;
    assert_same_lines(&shown, &names.join("\n"));
}
