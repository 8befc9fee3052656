//! Every report on random stacks, held against counts that are made here in the plainest way.

use std::collections::BTreeMap;

use serde_json::Value;

use super::report;
use crate::support::*;

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "poll"];

type Stacks = Vec<(Vec<&'static str>, i64)>;

fn random_stacks(seed: u64) -> Stacks {
    let (mut random, mut stacks) = (fastrand::Rng::with_seed(seed), Stacks::new());
    for _ in 0..random.usize(1..40) {
        // Many share a start with an earlier one, as in a real program.
        let mut names = random.choice(&stacks).map(|(names, _)| names.clone()).unwrap_or_default();
        names.truncate(random.usize(..=names.len()));
        names.extend((0..random.usize(1..5)).map(|_| random.choice(NAMES).unwrap()));
        stacks.push((names, random.i64(1..1000)));
    }
    stacks
}

fn count(stacks: &Stacks, holds: impl Fn(&[&str]) -> bool) -> i64 {
    stacks.iter().filter(|(names, _)| holds(names)).map(|(_, weight)| weight).sum()
}

fn own(stacks: &Stacks, name: &str) -> i64 {
    count(stacks, |names| names.last() == Some(&name))
}

fn total(stacks: &Stacks, name: &str) -> i64 {
    count(stacks, |names| names.contains(&name))
}

fn by_name(weight: impl Fn(&str) -> i64) -> BTreeMap<String, i64> {
    NAMES.iter().map(|&name| (name.into(), weight(name))).filter(|row| row.1 != 0).collect()
}

fn column(rows: &Value, key: &str) -> BTreeMap<String, i64> {
    let row = |row: &Value| (row["name"].as_str().unwrap().into(), row[key].as_i64().unwrap());
    rows.as_array().unwrap().iter().map(row).filter(|row| row.1 != 0).collect()
}

/// By path: self and total.
fn naive_tree(stacks: &Stacks, is_inverted: bool) -> BTreeMap<String, [i64; 2]> {
    let mut tree: BTreeMap<String, [i64; 2]> = BTreeMap::new();
    for (names, weight) in stacks {
        let mut names = names.clone();
        if is_inverted {
            names.reverse();
        }
        for length in 1..=names.len() {
            let [own, total] = tree.entry(names[..length].join(";")).or_default();
            *own += if length == if is_inverted { 1 } else { names.len() } { *weight } else { 0 };
            *total += weight;
        }
    }
    tree
}

fn paths(tree: &Value) -> BTreeMap<String, [i64; 2]> {
    let mut path = Vec::new();
    let row = |row: &Value| {
        path.truncate(row["depth"].as_u64().unwrap() as usize);
        path.push(row["name"].as_str().unwrap().to_owned());
        (path.join(";"), ["self", "total"].map(|key| row[key].as_i64().unwrap()))
    };
    tree["rows"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn all_reports_agree_with_a_naive_count() {
    let sandbox = Sandbox::new();
    let text = |stacks: &Stacks| -> String {
        stacks.iter().map(|(names, weight)| format!("{} {weight}\n", names.join(";"))).collect()
    };
    for seed in 0..16 {
        println!("seed {seed}");
        let (all, other) = (random_stacks(seed), random_stacks(seed + 100));
        sandbox.write("p.folded", text(&all)).write("other.folded", text(&other));
        let busy_of = |stacks: &Stacks| -> Stacks {
            stacks.iter().filter(|(names, _)| names.last() != Some(&"poll")).cloned().collect()
        };
        let busy = busy_of(&all);
        let (stacks, idle) = if seed % 2 == 0 { (&busy, &[][..]) } else { (&all, &["--idle"][..]) };
        let ask = |command, args: &[&str]| {
            report(&sandbox, &[&[command, "p.folded"], args, idle].concat())
        };

        let top = ask("top", &[]);
        assert_eq!(column(&top["rows"], "self"), by_name(|name| own(stacks, name)));
        assert_eq!(column(&top["rows"], "total"), by_name(|name| total(stacks, name)));
        assert_eq!(paths(&ask("tree", &["--min=0"])), naive_tree(stacks, false));
        assert_eq!(paths(&ask("tree", &["--min=0", "--inverted"])), naive_tree(stacks, true));
        let from_a = |(names, weight): &(Vec<&'static str>, i64)| {
            Some((names[names.iter().position(|&name| name == "a")?..].to_vec(), *weight))
        };
        let rooted = naive_tree(&stacks.iter().filter_map(from_a).collect(), false);
        assert_eq!(paths(&ask("tree", &["--min=0", "--root=a"])), rooted);

        let to_a = |(names, weight): &(Vec<&'static str>, i64)| {
            Some((names[..=names.iter().rposition(|&name| name == "a")?].to_vec(), *weight))
        };
        let mut rooted = naive_tree(&stacks.iter().filter_map(to_a).collect(), true);
        rooted.entry("a".into()).and_modify(|row| row[0] = own(stacks, "a"));
        assert_eq!(paths(&ask("tree", &["--min=0", "--root=a", "--inverted"])), rooted);

        let peek = ask("peek", &["."]);
        assert_eq!(column(&peek["functions"], "self"), column(&top["rows"], "self"));
        assert_eq!(column(&peek["functions"], "total"), column(&top["rows"], "total"));
        let edge = |a: &str, b: &str| {
            count(stacks, |names| a != b && names.windows(2).any(|it| it == [a, b]))
        };
        for function in peek["functions"].as_array().unwrap() {
            let name = function["name"].as_str().unwrap();
            assert_eq!(column(&function["callers"], "weight"), by_name(|other| edge(other, name)));
            assert_eq!(column(&function["callees"], "weight"), by_name(|other| edge(name, other)));
        }
        let info = ask("info", &[]);
        assert_eq!(
            [&info["total"], &info["threads"][0]["busy"]],
            [&all, &busy].map(|it| count(it, |_| true)).each_ref()
        );

        let digest =
            report(&sandbox, &["digest", "p.folded", "--set=digest.min_share=0", "^[bc]$"]);
        assert_eq!(column(&digest["hotspots"], "self"), by_name(|name| own(&busy, name)));
        let watched = count(&busy, |names| names.contains(&"b") || names.contains(&"c"));
        assert_eq!(digest["watch"][0]["busy"].as_i64().unwrap_or(0), watched);
        let diff = report(&sandbox, &["diff", "p.folded", "other.folded"]);
        for (key, weight) in [("self", own as fn(&Stacks, &str) -> i64), ("total", total)] {
            for (name, change) in column(&diff["changes"][key], "change") {
                assert_eq!(change, weight(&busy_of(&other), &name) - weight(&busy, &name));
            }
        }
        let lines = naive_tree(&all, false).into_iter().filter(|(_, [own, _])| *own > 0);
        let mut lines: Vec<String> =
            lines.map(|(path, [own, _])| format!("{path} {own}\n")).collect();
        lines.sort();
        assert_eq!(sandbox.folded(&["p.folded"]), lines.concat());
    }
}
