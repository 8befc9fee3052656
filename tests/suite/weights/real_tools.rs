//! Our weights on fresh recordings, held against `perf report` and `go tool pprof`.

use std::collections::BTreeMap;

use crate::support::tools::{go, tool};
use crate::support::*;

/// By function, without those of no weight.
type SelfWeights = BTreeMap<String, u64>;

fn ours(sandbox: &Sandbox, args: &[&str]) -> SelfWeights {
    let top = crate::queries::report(sandbox, &[&["top", "--full-names"], args].concat());
    let mut weights = SelfWeights::new();
    for row in top["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["self"] != 0 && row["name"] != "(no stack)")
    {
        // perf does not tell the namesakes of different libraries apart.
        let name = row["name"].as_str().unwrap().split(" (in ").next().unwrap();
        *weights.entry(name.into()).or_default() += row["self"].as_u64().unwrap();
    }
    weights
}

/// For each event, in the order of the recording.
fn perf_report(sandbox: &Sandbox) -> Vec<SelfWeights> {
    let report =
        tool(sandbox, "perf report --stdio --no-children -g none -F period,sym -i perf.data");
    let of_event = |section: &str| {
        let mut weights = SelfWeights::new();
        for line in section.lines().skip(1).filter(|line| !line.starts_with('#')) {
            if let [period, _, name, ..] = line.split_whitespace().collect::<Vec<_>>()[..] {
                *weights.entry(name.into()).or_default() += period.parse::<u64>().unwrap();
            }
        }
        weights
    };
    report.split("# Samples: ").skip(1).map(of_event).collect()
}

#[track_caller]
fn assert_same_shares(ours: &SelfWeights, theirs: &SelfWeights) {
    // perf lists a clone, such as `open.isra.0`, apart from its function.
    let share = |weights: &SelfWeights, name: &str| {
        let clones =
            weights.iter().filter(|(it, _)| it.split('.').next() == name.split('.').next());
        clones.map(|(_, own)| own).sum::<u64>() as f64 / weights.values().sum::<u64>() as f64
    };
    assert!(theirs.contains_key("slowfaults"), "{theirs:?}");
    // The two spell an unknown address differently.
    for name in theirs.keys().filter(|name| !name.starts_with("0x")) {
        assert!(
            (share(ours, name) - share(theirs, name)).abs() < 1e-9,
            "{name}: {ours:?}, {theirs:?}"
        );
    }
}

#[test]
#[ignore = "needs perf and profiler-cli"]
fn page_faults_alone_and_beside_a_clock_have_the_shares_of_perf_report() {
    let sandbox = Sandbox::new();
    sandbox.write("faults.c", read(fixture("programs/page-faults.c")));
    tool(&sandbox, "cc -O1 -fno-omit-frame-pointer faults.c -o faults");
    for events in [&["page-faults"][..], &["cpu-clock", "page-faults"]] {
        tool(
            &sandbox,
            &format!("perf record -q -N -e {} -F 999 -g -o perf.data ./faults", events.join(",")),
        );
        sandbox.write("script", tool(&sandbox, "perf script --header -i perf.data"));
        let theirs = perf_report(&sandbox);
        assert_eq!(theirs.len(), events.len());
        assert_same_shares(&ours(&sandbox, &["script"]), &theirs[0]);
        for (event, theirs) in events.iter().zip(&theirs) {
            assert_same_shares(&ours(&sandbox, &["script", "--weight", event]), theirs);
        }

        let faults = theirs.last().unwrap();
        sandbox.run(&["convert", "script", "--weight=page-faults", "-o", "p.json"]).ok();
        let loader = loader::Loader::open(sandbox.path("p.json"));
        let functions: Vec<_> =
            (0..loader.threads().len()).flat_map(|thread| loader.functions(thread)).collect();
        let viewed = functions.iter().find(|function| function[0] == "slowfaults").unwrap();
        assert_eq!(viewed[2].as_f64(), Some(faults["slowfaults"] as f64));
    }
}

fn pprof(sandbox: &Sandbox, args: &[&str]) -> String {
    go(sandbox, &[&["tool", "pprof"], args].concat())
}

/// The rows of `-top`: self weight, total weight and name.
fn top_rows(sandbox: &Sandbox, args: &[&str]) -> Vec<(i64, i64, String)> {
    let text = pprof(sandbox, &[&["-top", "-nodefraction=0"], args].concat());
    let row = |line: &str| {
        let words: Vec<&str> = line
            .trim_end_matches(" (inline)")
            .trim_end_matches(" (partial-inline)")
            .split_whitespace()
            .collect();
        let number = |word: &str| word.trim_end_matches(char::is_alphabetic).parse().unwrap();
        (number(words[0]), number(words[3]), words[5..].join(" "))
    };
    text.split_once("cum%\n").unwrap().1.lines().map(row).collect()
}

fn top(sandbox: &Sandbox, args: &[&str]) -> SelfWeights {
    // Or pprof would shorten the names of generic functions.
    let rows = top_rows(sandbox, &[&["-symbolize=none"], args].concat()).into_iter();
    let weights: SelfWeights =
        rows.filter(|row| row.0 != 0).map(|(own, _, name)| (name, own as u64)).collect();
    assert!(!weights.is_empty());
    weights
}

const GO_PROFILES: [(&str, &str); 4] =
    [("cpu", "-unit=ns"), ("heap", "-unit=B"), ("allocs", "-unit=B"), ("mutex", "-unit=ns")];

#[test]
#[ignore = "needs go"]
fn go_s_profiles_and_their_sums_have_the_weights_that_pprof_gives() {
    let sandbox = Sandbox::new();
    go(&sandbox, &["build", "-o", "service", &fixture("programs/service.go")]);
    GO_PROFILES.iter().for_each(|(kind, _)| std::fs::create_dir(sandbox.path(kind)).unwrap());
    for run in 10..60 {
        Ran::of(sandbox.program(sandbox.path("service")).arg(run.to_string())).ok();
    }
    for (kind, unit) in GO_PROFILES {
        let files: Vec<String> = (10..60).map(|run| format!("{kind}/{run}.pb.gz")).collect();
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        assert_eq!(
            ours(&sandbox, &[files[0], "--strict"]),
            top(&sandbox, &[unit, files[0]]),
            "{kind}"
        );
        assert_eq!(
            ours(&sandbox, &[kind, "-t", "sum", "--strict"]),
            top(&sandbox, &[&[unit], &files[..]].concat()),
            "{kind}"
        );

        pprof(&sandbox, &[&["-proto", "-output=merged.pb.gz"], &files[..]].concat());
        sandbox.run(&["convert", kind, "-t", "sum", "-o", "sum.pb.gz"]).ok();
        sandbox.run(&["convert", files[0], "-o", "copy.pb.gz"]).ok();
        for (theirs, ours) in [(files[0], "copy.pb.gz"), ("merged.pb.gz", "sum.pb.gz")] {
            for granularity in ["-functions", "-lines"] {
                let changes = top_rows(&sandbox, &[granularity, unit, "-diff_base", theirs, ours]);
                assert!(changes.iter().all(|row| row.0 == 0 && row.1 == 0), "{kind}: {changes:?}");
            }
            let outline = |file| {
                let raw = pprof(&sandbox, &["-raw", file]);
                let (head, rest) = raw.split_once("Samples:\n").unwrap();
                let head = head.lines().filter(|line| !line.starts_with("Time:"));
                (
                    head.chain(rest.lines().take(1)).collect::<Vec<_>>().join("\n"),
                    pprof(&sandbox, &["-tags", file]),
                )
            };
            assert_eq!(outline(ours), outline(theirs), "{kind}");
        }
        if kind == "cpu" {
            let focused = top(&sandbox, &[&[unit, "-tagfocus=route=cart"], &files[..]].concat());
            assert_eq!(ours(&sandbox, &[kind, "-t", "sum", "-t", "label=route=cart"]), focused);
            // The compiler refuses a profile without the lines on which functions start.
            sandbox.run(&["convert", kind, "-t", "sum", "-o", "default.pgo"]).ok();
            assert!(
                go(&sandbox, &["tool", "preprofile", "-i", "default.pgo"]).contains("main.spin")
            );
        }
    }
}

#[test]
#[ignore = "needs go, perf and samply"]
fn pprof_resolves_what_we_left_unresolved() {
    let sandbox = Sandbox::new();
    sandbox.write("spin.c", read(fixture("programs/spin.c")));
    tool(&sandbox, "cc -g -O1 -Wl,--build-id,--section-start=.text=0x80000 spin.c -o spin");
    tool(&sandbox, "perf record -q -N -e cpu-clock -F 499 -o perf.data ./spin");
    tool(&sandbox, "samply import --save-only -o raw.json perf.data");
    sandbox.run(&["convert", "raw.json", PLAIN, "-o", "raw.pb.gz"]).ok();
    let theirs = top_rows(
        &sandbox,
        &["-symbolize=local", "-noinlines", "-sample_index=samples", "raw.pb.gz"],
    );
    let (own, _, name) = &theirs[0];
    assert_eq!(
        ours(&sandbox, &["raw.json", "--set=symbolicate.inlines=false"]).get(name),
        Some(&(*own as u64)),
        "{theirs:?}"
    );
}
