//! A name that any report prints works in any pattern.

use serde_json::json;

use super::{report, rows};
use crate::support::*;

#[test]
fn cleaned_names_and_names_that_are_no_expressions_match() {
    let (sandbox, file) = (Sandbox::new(), fixture("functions/patterns.folded"));
    let left = |transform| report(&sandbox, &["top", &file, "-t", transform])["total"].clone();
    assert_eq!([left("focus=std::_Rb_tree::_M_lower_bound"), left("drop=^crunch$")], [30, 70]);
    for (pattern, weight) in [("main.(*Cart).Sum", 25), ("List.reverseAux [arity↓]", 15)] {
        assert_eq!(
            report(&sandbox, &["digest", &file, "--watch", pattern])["watch"][0]["busy"],
            weight
        );
    }
}

#[test]
fn every_printed_name_picks_its_own_row() {
    let sandbox = Sandbox::new();
    let names = [
        "Set::operator|(Set)",
        "V::operator[](int)",
        "V::operator()(int)",
        "-[Tin fill:]",
        "0x40",
        "f [λ]",
        "f λx",
        "JS: /a.js:3:1",
        "JS: /a.js:4:1",
        "g (a.py:1)",
        "g (b.py:1)",
        "h<int>(int)",
        "RegExp:a(b",
        "tab\there",
    ];
    let line = |(name, power)| format!("{name} {}\n", 1 << power);
    sandbox.write("p", names.iter().zip(0..).map(line).collect::<String>());
    let mut printed = std::collections::BTreeMap::new();
    for flag in ["--by=function", "--by=line", "--full-names"] {
        let text = sandbox.run(&["top", "p", flag]).ok().stdout;
        for row in text.lines().skip_while(|line| !line.ends_with(" name")).skip(1) {
            let words: Vec<&str> = row.split_whitespace().collect();
            printed.insert(words[4..].join(" "), words[1].parse::<u64>().unwrap());
        }
    }
    assert!(printed.len() > names.len());
    // As an expression, it is part of other names too.
    printed.remove("h");
    for (name, &weight) in &printed {
        let total =
            |transform: &str| report(&sandbox, &["top", "p", "-t", &format!("{transform}={name}")]);
        assert_eq!(total("focus")["total"], weight, "{name}");
        assert_eq!(
            report(&sandbox, &["peek", "p", name])["functions"][0]["total"],
            weight,
            "{name}"
        );
        assert_eq!(
            report(&sandbox, &["digest", "p", "--watch", name])["watch"][0]["busy"],
            weight,
            "{name}"
        );
    }
    assert_eq!(
        report(&sandbox, &["top", "p", "-t", "drop=Set::op…tor|"])["total"],
        (1 << names.len()) - 2
    );
    assert!(
        rows(&sandbox, &["top", "p", "-t", "hide=(anonymous) a.js:3"])
            .contains(&"(no stack) 128 128".into())
    );
}

#[test]
fn a_pattern_that_matches_nothing_is_told() {
    let (sandbox, file) = (Sandbox::new(), fixture("functions/patterns.folded"));
    for args in [
        &["top", &file, "-t", "drop=nope"][..],
        &["top", &file, "-t", "hide=nope"],
        &["top", &file, "-t", "hide-file=nope"],
        &["tree", &file, "--root", "nope"],
        &["peek", &file, "nope"],
        &["digest", &file, "nope"],
        &["diff", &file, &file, "--watch", "nope"],
    ] {
        sandbox.run(args).ok().says(&["`nope` matched nothing"]);
    }
    sandbox.run(&["peek", &file, "a.(*B).c"]).ok().says(&["as a name it matched nothing"]);
    sandbox.run(&["top", &file, "-t", "drop=(a|b"]).fails(2, &["unclosed group"]);
    // `operator|` must not fall back on what it means as an expression.
    assert_eq!(report(&sandbox, &["top", &file, "-t", "drop=operator|"])["total"], 100);
}

#[test]
fn a_library_or_a_file_is_charged_to_its_callers_but_a_wait_stays_idle() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p",
        "f (app.py:1);dumps (/lib/json.py:2) 3\nf (app.py:2);wait (/lib/threading.py:9) 5\n",
    );
    let top = report(&sandbox, &["top", "p", "-t", "hide-file=^/lib/"]);
    assert_eq!(
        (&top::bare(&top["rows"]), &top["idle"]),
        (&json!([{"name": "f", "self": 3, "total": 3}]), &json!(5))
    );

    sandbox.write("q", "app 1 1.0: 1 cpu-clock:\n\t10 sort (/no/libstdc++.so.6)\n\t20 mix (inlined)\n\t20 bake (/no/app)\n\n");
    assert_eq!(
        sandbox.folded(&["q", "--weight=samples", "-t", "hide-library=libstdc++.so.6"]),
        "bake;mix 1\n"
    );
    assert_eq!(sandbox.folded(&["q", "--weight=samples", "-t", "hide-inlined"]), "bake;sort 1\n");
}

#[test]
fn a_report_says_where_it_shows_more_than_was_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "free 1\nint_free 2\nwork(int) 4\nwork(double) 8\n");
    sandbox.run(&["digest", "p", "free"]).ok().says(&["`free` also matches 1 other function"]);
    sandbox.run(&["peek", "p", "work(int)"]).ok().says(&["--full-names keeps overloads apart"]);
    sandbox.run(&["top", "p", "--by=line"]).ok().says(&["does not say which lines ran"]);
    sandbox.run(&["top", "p", "-t", "drop=*free"]).fails(2, &["not a regular expression"]);
}
