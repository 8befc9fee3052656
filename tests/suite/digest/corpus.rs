//! Digests of real profiles.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{digest_json, totals};
use crate::support::*;

const EVERYTHING: [&str; 4] =
    ["--set", "digest.min_share=0", "--set", "digest.max_hotspots=999999"];

fn hotspots(report: &Value) -> Vec<(&str, u64)> {
    let hotspots = report["hotspots"].as_array().unwrap().iter();
    hotspots.map(|it| (it["name"].as_str().unwrap(), it["self"].as_u64().unwrap())).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn the_known_answers_hold() {
    let sandbox = Sandbox::new();
    let of = |file: &str, args: &[&str]| {
        digest_json(&sandbox, &[&[&*corpus(&format!("macos-sample/{file}"))], args].concat())
    };
    let firefox = of("firefox-10.14.txt.gz", &[]);
    assert_eq!(totals(&firefox), [36314.0, 35739.0, 575.0]);
    assert_eq!(hotspots(&firefox)[1..3], [("_pthread_cond_wait", 68), ("__psynch_mutexwait", 66)]);
    assert_eq!(of("firefox-10.14.txt.gz", &["--thread", "user-initiated"])["total"], 51);
    let chrome = of("chrome-15.0.txt", &[]);
    assert_eq!(
        (totals(&chrome), hotspots(&chrome)),
        ([631.0, 625.0, 6.0], vec![("ChromeMain", 6)])
    );
    let ripgrep = of("ripgrep-10.14.txt", &["--thread", "Thread_15758535"]);
    assert_eq!(totals(&ripgrep), [825.0, 0.0, 825.0]);
    assert_eq!(hotspots(&ripgrep)[..2], [("__open", 636), ("read", 118)]);

    let file = corpus("samply/lean-small.json.gz");
    let lean = digest_json(&sandbox, &[&file, "--set", "symbolicate.sources=sidecar"]);
    assert_eq!(totals(&lean), [3960.0, 0.0, 3960.0]);
    let expected = read_text(corpus("samply/lean-small.self.tsv"));
    assert_eq!(hotspots(&lean).len(), 15);
    for ((name, weight), line) in hotspots(&lean).into_iter().zip(expected.lines()) {
        assert!(line.starts_with(&format!("{weight}\t{name}")), "{name}, not {line}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn in_every_thread_the_hotspots_make_up_busy_and_nothing_exceeds_it() {
    let sandbox = Sandbox::new();
    for file in files_in(&corpus("macos-sample")) {
        let list =
            digest_json(&sandbox, &[&file, "--list-threads", "--set", "digest.max_threads=99"]);
        assert_eq!(list["omitted"], 0);
        for thread in list["threads"].as_array().unwrap() {
            let args =
                [&file, "--no-default-transforms", "--thread", thread["tid"].as_str().unwrap()];
            let report = digest_json(&sandbox, &[&args[..], &EVERYTHING].concat());
            assert_eq!(totals(&report), totals(thread), "{file}: {thread}");
            let busy = report["busy"].as_u64().unwrap();
            assert_eq!(hotspots(&report).iter().map(|(_, weight)| weight).sum::<u64>(), busy);
            let rows = ["inclusive", "paths"].map(|key| report[key].as_array().unwrap());
            assert!(rows.into_iter().flatten().all(|row| row["busy"].as_u64().unwrap() <= busy));
        }
    }
}

/// Counts brackets, after taking out operators, arrows and Lean's quoted names.
fn is_balanced(name: &str) -> bool {
    let quoted = name.split(['«', '»']).step_by(2).collect::<String>();
    let operators = ["<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "<", ">"];
    let bare = operators.iter().fold(quoted, |name, it| name.replace(&format!("operator{it}"), ""));
    let bare = bare.replace("->", "");
    let count = |bracket| bare.matches(bracket).count();
    [('(', ')'), ('<', '>'), ('[', ']'), ('{', '}')].iter().all(|&(a, b)| count(a) == count(b))
}

#[test]
#[ignore = "needs the corpus"]
fn no_real_name_is_cleaned_to_an_empty_or_unbalanced_one() {
    let sandbox = Sandbox::new();
    let mut names = BTreeSet::new();
    let folders = ["macos-sample", "processed", "perf"].map(|it| files_in(&corpus(it)));
    let more = [corpus("samply/lix-macos.json.gz")];
    for file in folders.iter().flatten().chain(&more) {
        let profile = sandbox.run(&["convert", file]).ok().json();
        let shared = &profile["shared"];
        let functions = shared["funcTable"]["name"].as_array().unwrap().iter();
        let name = |index: &Value| &shared["stringArray"][index.as_u64().unwrap() as usize];
        names.extend(functions.map(|index| name(index).as_str().unwrap().to_owned()));
    }
    let symbols = read_json(corpus("samply/lean-large.json.syms.json"));
    let symbols = symbols["string_table"].as_array().unwrap().iter();
    names.extend(symbols.map(|name| name.as_str().unwrap().to_owned()));
    let old = read_json(corpus("gecko-sym/firefox-2012.sym.gz"));
    let old = old["symbolicationTable"].as_object().unwrap().values();
    names.extend(old.map(|name| name.as_str().unwrap().to_owned()));
    let lean = read_text(corpus("lean/names.tsv.gz"));
    names.extend(lean.lines().filter_map(|line| Some(line.split_once('\t')?.1.to_owned())));

    let lines = names.iter().map(|name| format!("root;{} 1\n", name.replace([';', '\n'], ":")));
    sandbox.write("names", lines.collect::<String>());
    let args = ["names", "--from", "folded", "--no-default-transforms"];
    let report = digest_json(&sandbox, &[&args[..], &EVERYTHING].concat());
    let cleaned = hotspots(&report);
    assert!(cleaned.len() > 20_000, "{}", cleaned.len());
    // A name that came unbalanced, such as a script's `outer/<`, may stay as it was.
    let came_so = |name: &str| {
        let before_place = format!("{} (", name.split(' ').next().unwrap());
        names.contains(name) || names.iter().any(|it| it.contains(&before_place))
    };
    let is_bad = |name: &&str| name.is_empty() || !is_balanced(name) && !came_so(name);
    let bad: Vec<&str> = cleaned.iter().map(|(name, _)| *name).filter(is_bad).collect();
    assert!(bad.is_empty(), "{bad:#?}");
}
