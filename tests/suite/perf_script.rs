//! `perf script` text against real perf and inferno. Its forms are tested beside the importer.

use std::collections::BTreeMap;

use crate::support::tools::tool;
use crate::support::*;

/// Sums folded lines, with one name for all unknown code, which the two tools name differently,
/// and without the arguments that inferno cuts off.
fn totals(folded: &str) -> BTreeMap<String, u64> {
    let mut totals = BTreeMap::new();
    for (stack, weight) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
        let is_unknown = |name: &str| name.starts_with("0x") || name.starts_with('[');
        let names = stack.split(';').map(|name| name.split('(').next().unwrap());
        let names: Vec<_> = names.map(|n| if is_unknown(n) { "?" } else { n }).collect();
        *totals.entry(names.join(";")).or_default() += weight.parse::<u64>().unwrap();
    }
    totals
}

/// Compares the periods of each stack in `script.txt`, and returns them.
fn compare_with_inferno(sandbox: &Sandbox) -> BTreeMap<String, u64> {
    let theirs = Ran::of(sandbox.program("inferno-collapse-perf").arg("script.txt")).ok().stdout;
    let options = ["--set", "folded.threads=true", "--set", "folded.weight=cpu-clock", "--strict"];
    let ours = sandbox.folded(&[&["script.txt", "--no-default-transforms"], &options[..]].concat());
    assert!(!ours.is_empty());
    let (ours, theirs) = (totals(&ours), totals(&theirs));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours.len(), theirs.len());
    ours
}

fn self_weight_in_loader(sandbox: &Sandbox) -> f64 {
    sandbox.run(&["convert", "script.txt", "-o", "out.json"]).ok();
    let loader = loader::Loader::open(sandbox.path("out.json"));
    let functions = (0..loader.threads().len()).flat_map(|thread| loader.functions(thread));
    functions.map(|function| function[2].as_f64().unwrap()).sum()
}

fn record(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("spin.c", read(fixture("programs/spin.c")));
    tool(&sandbox, "cc -g -O1 -fno-omit-frame-pointer spin.c -o spin");
    tool(&sandbox, &format!("perf record -q -N -e cpu-clock -F 499 {options} -o perf.data ./spin"));
    sandbox
}

#[test]
#[ignore = "needs perf, inferno and profiler-cli"]
fn recordings_with_and_without_call_graphs_agree_with_inferno_and_the_loader() {
    for (options, stack) in [
        ("", "spin;l_alloc"),
        ("-g", ";l_alloc"),
        ("--call-graph dwarf", ";main;initialize_signals;l_alloc;churn;mix"),
    ] {
        let sandbox = record(options);
        let script = tool(&sandbox, "perf script -i perf.data");
        sandbox.write("script.txt", &script);
        let totals = compare_with_inferno(&sandbox);
        assert!(totals.keys().any(|key| key.ends_with(stack)), "{options}: {totals:?}");
        assert_eq!(self_weight_in_loader(&sandbox), script.matches("cpu-clock:").count() as f64);
    }
}

#[test]
#[ignore = "needs perf"]
fn the_choice_of_fields_does_not_change_the_stacks() {
    for options in ["", "--call-graph dwarf"] {
        let sandbox = record(options);
        let folded = |fields: &str| {
            let script = tool(&sandbox, &format!("perf script -i perf.data {fields}"));
            let args = ["convert", "-", "--to", "folded", "--no-default-transforms", "--strict"];
            sandbox.run_with_input(&args, script).ok().stdout
        };
        let usual = folded("");
        for fields in [
            "--header --ns -F +pid,+misc,+srcline",
            "--show-task-events --show-mmap-events",
            "-F comm,tid,ip,sym",
            "-F comm,period,event,ip,sym,dso",
            "-F ip,sym",
            "-F +insn,+insnlen",
        ] {
            assert_eq!(folded(fields), usual, "{options} {fields}");
        }
    }
}

#[test]
fn a_deep_call_graph_is_kept() {
    let text = format!("a 1 1.0: e:\n\t1 leaf (/a)\n{}", "\t2 f (inlined)\n".repeat(100_000));
    let folded = Sandbox::new().write("deep.txt", text).folded(&["deep.txt"]);
    assert!(folded == format!("{}leaf 1\n", "f;".repeat(100_000)));
}

#[test]
fn odd_thread_names_need_no_times() {
    let names = ["w", "[x] 1.5: y", "#1 w", "cafe", "a: b", "12"];
    let one_line = names.map(|name| format!("{name:>16} 13619      564d383ab29f face\n"));
    let graphs =
        names.map(|name| format!("{name} 13619    2004008 cpu-clock: \n\t12 face (/w)\n\n"));
    for text in [one_line.concat(), graphs.concat()] {
        let args = ["p", "--from", "perf-script", "--strict", "--set", "folded.threads=true"];
        let mut expected = names.map(|name| format!("{name};face 1"));
        let folded = Sandbox::new().write("p", text).folded(&args);
        let mut lines: Vec<&str> = folded.lines().map(str::trim_start).collect();
        lines.sort();
        expected.sort();
        assert_eq!(lines, expected);
    }
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus, inferno and profiler-cli"]
    fn lean_agrees_with_inferno_and_the_loader() {
        let sandbox = Sandbox::new();
        sandbox.write("script.txt", read(corpus("perf/lean-small.perf.txt.gz")));
        assert_eq!(compare_with_inferno(&sandbox).values().sum::<u64>(), 3960 * 1_001_001);
        assert_eq!(self_weight_in_loader(&sandbox), 3960.0);
    }
}
