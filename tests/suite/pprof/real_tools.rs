//! Go's profiles, and ours, as `go tool pprof` reads them.

use super::{row, start};
use crate::support::loader::Loader;
use crate::support::stacks::Stacks;
use crate::support::tools::{go, tool};
use crate::support::*;

/// The stacks of `-traces`, in which a rule precedes each sample: labels, then a weight and frames.
fn traces(sandbox: &Sandbox, file: &str, flags: &[&str]) -> Stacks {
    let text =
        go(sandbox, &[&["tool", "pprof", "-symbolize=none", "-traces"], flags, &[file]].concat());
    let sample = |block: &str| {
        let is_label =
            |line: &&str| line.split_whitespace().next().is_some_and(|w| w.ends_with(':'));
        let mut lines = block.lines().skip(1).skip_while(is_label);
        let (weight, leaf) = lines.next()?.trim_start().split_once("   ")?;
        let names = std::iter::once(leaf).chain(lines.map(str::trim_start));
        let mut names: Vec<String> =
            names.map(|n| n.trim_end_matches(" (inline)").into()).collect();
        names.reverse();
        Some((names, weight.trim_end_matches(char::is_alphabetic).parse().unwrap()))
    };
    let stacks: Stacks = text.split("-----------+").skip(1).filter_map(sample).collect();
    assert!(!stacks.0.is_empty(), "{text}");
    stacks
}

#[test]
#[ignore = "needs go and profiler-cli"]
fn go_profiles_are_read_and_written_as_pprof_reads_them() {
    let sandbox = Sandbox::new();
    go(&sandbox, &["build", "-o", "work", &fixture("programs/work.go")]);
    Ran::of(&mut sandbox.program(sandbox.path("work"))).ok();
    for (file, weight, unit, per_unit) in [
        ("cpu.pb.gz", "", "ns", 1e6),
        ("cpu.pb.gz", "samples", "count", 1.0),
        ("heap.pb.gz", "", "bytes", 1.0),
        ("heap.pb.gz", "alloc_objects", "count", 1.0),
        ("heap.pb.gz", "alloc_space", "bytes", 1.0),
        ("heap.pb.gz", "inuse_objects", "count", 1.0),
    ] {
        let what = format!("{file} {weight}");
        let flags =
            [&*format!("-sample_index={weight}"), &format!("-unit={unit}")].map(String::from);
        let flags = flags.each_ref().map(String::as_str);
        let theirs = traces(&sandbox, file, &flags);

        let mut command =
            sandbox.command(&["convert", file, "--strict", "-o", "p.json", "-o", "p.pb.gz"]);
        Ran::of(
            command.args((!weight.is_empty()).then(|| format!("--set=processed.weight={weight}"))),
        )
        .ok();
        let mut ours = Stacks::of_processed(&read_json(sandbox.path("p.json")));
        let total: f64 = ours.0.values().sum();
        ours.0.values_mut().for_each(|weight| *weight *= per_unit);
        ours.assert_same_as(&theirs, &what);
        traces(&sandbox, "p.pb.gz", &flags).assert_same_as(&theirs, &what);

        let functions = Loader::open(sandbox.path("p.json")).functions(0);
        let loaded: f64 = functions.iter().map(|function| function[2].as_f64().unwrap()).sum();
        assert!((loaded - total).abs() <= 1e-6 * total, "{what}: {loaded}, not {total}");
    }
    for (file, report) in [("cpu.pb.gz", "-tags"), ("heap.pb.gz", "-tags"), ("cpu.pb.gz", "-top")] {
        sandbox.run(&["convert", file, "-o", "p.pb.gz"]).ok();
        let show =
            |file| go(&sandbox, &["tool", "pprof", "-symbolize=none", "-lines", report, file]);
        assert_eq!(show("p.pb.gz"), show(file));
    }
}

#[test]
#[ignore = "needs go"]
fn pprof_finds_the_stacks_and_threads_of_a_samply_recording() {
    let sandbox = Sandbox::new();
    sandbox.run(&["convert", &example("lean-small.json.gz"), "-o", "p.json", "-o", "p.pb.gz"]).ok();
    let mut ours = Stacks::of_processed(&read_json(sandbox.path("p.json")));
    ours.0.remove(&Vec::new());
    traces(&sandbox, "p.pb.gz", &[]).assert_same_as(&ours, "all threads");

    let threads = fixture("speedscope/evented.speedscope.json");
    sandbox.run(&["convert", &threads, "-o", "p.pb.gz"]).ok();
    let watcher = traces(&sandbox, "p.pb.gz", &["-tagfocus=thread=Watcher", "-unit=us"]);
    watcher.assert_same_as(&Stacks::from_iter([(vec!["poll"], 250.0)]), "one thread");
}

#[test]
#[ignore = "needs go"]
fn pprof_does_not_shorten_our_names() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in", "<script>;Vec<T>::push(int) 1\n")
        .run(&["convert", "in", "-o", "p.pb.gz"])
        .ok();
    let expected = Stacks::from_iter([(vec!["<script>", "Vec<T>::push(int)"], 1.0)]);
    traces(&sandbox, "p.pb.gz", &["-symbolize=local"]).assert_same_as(&expected, "names");
}

#[test]
#[ignore = "needs cc, clang, lld and binutils"]
fn offsets_in_the_file_are_resolved_from_the_binary_or_from_its_debug_file_alone() {
    // Sixteen bytes, which could also be a UUID.
    const BUILD_ID: &str = "00112233445566778899AABBCCDDEEFF";
    for linker in [
        "cc",
        "cc -no-pie",
        "cc -Wl,--section-start=.text=0x80000",
        "cc -Wl,-z,noseparate-code",
        "clang -fuse-ld=lld",
    ] {
        let build = Sandbox::new();
        build.write("spin.c", read(fixture("programs/spin.c")));
        tool(&build, &format!("{linker} -g -Wl,--build-id=0x{BUILD_ID} -o spin spin.c"));
        let listing = tool(&build, "objdump -dF spin");
        let offset =
            listing.split_once("<main> (File Offset: 0x").unwrap().1.split(')').next().unwrap();
        let main = 0x500000 + i64::from_str_radix(offset, 16).unwrap();
        let profile = start()
            .strings(&[build.path("spin").to_str().unwrap(), BUILD_ID])
            .bytes(3, row(&[1, 0x500000, 0x600000, 0, 5, 6]))
            .bytes(4, row(&[1, 1, main]))
            .bytes(4, row(&[2, 1, main + 1]))
            .sample(&[1, 2], &[1], &[]);
        build.write("in", profile);
        let folded = || build.folded(&["in", "--strict", "--symbol-dir=debug"]);
        tool(&build, "mkdir debug");
        assert_eq!(folded(), "main;main 1\n", "{linker}");
        tool(&build, "objcopy --only-keep-debug spin debug/spin.debug");
        for line in ["strip spin", "rm spin"] {
            tool(&build, line);
            assert_eq!(folded(), "main;main 1\n", "{linker}, after {line}");
        }
    }
}
