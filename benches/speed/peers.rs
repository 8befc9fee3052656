//! profpipe beside other tools.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::check::{leaves_of_folded, leaves_of_profile, leaves_of_table, total, total_of_digest};
use crate::corpus;
use crate::measure::{Job, in_turn, megabytes, report};
use crate::synthetic::{self, EXAMPLE_SAMPLES, Recording};

pub const ROUNDS: usize = 7;
pub const FROM_SIDECAR: &str = "--set=symbolicate.sources=sidecar";

const COPIES: u64 = 50;

pub fn large_recording(folder: &Path) -> PathBuf {
    corpus("samply/lean-large.json.gz")
        .unwrap_or_else(|| synthetic::repeated_example(folder, COPIES))
}

pub fn samply(folder: &Path) {
    let input = large_recording(folder);
    let path = input.to_str().unwrap();
    let query = |name: &str, pattern: &[&str]| {
        Job::ours(folder, &[&[name, path, FROM_SIDECAR, "--json"], pattern].concat())
            .into_file(&format!("{name}.json"))
    };
    Job::ours(folder, &["convert", path, "--no-default-transforms", "-o", "in.jslb.gz"]).run();
    std::fs::copy(input.with_extension("syms.json"), folder.join("in.jslb.syms.json")).unwrap();
    let [
        gzip,
        convert,
        slabs,
        digest,
        top,
        tree,
        peek,
        info,
        markers,
        counters,
        addresses,
        also,
        own_code,
    ] = in_turn(
        ROUNDS,
        [
            Job::new(folder, "gzip", &["-dc", path]),
            Job::ours(folder, &["convert", path, FROM_SIDECAR, "-o", "out.json.gz"]),
            Job::ours(folder, &["convert", "in.jslb.gz", FROM_SIDECAR, "-o", "out.jslb.gz"]),
            query("digest", &[]),
            query("top", &[]),
            query("tree", &[]),
            query("peek", &["lean_dec_ref_cold"]),
            query("info", &[]),
            query("markers", &[]),
            query("counters", &[]),
            query("top", &["--by=address"]).into_file("addresses.json"),
            query("top", &["--also=samples"]).into_file("also.json"),
            query("top", &["-t", "own-code"]).into_file("own-code.json"),
        ],
    );
    let leaves = leaves_of_profile(folder, "out.json.gz", &[]);
    match corpus("samply/lean-large.self.tsv") {
        Some(table) => assert!(leaves == leaves_of_table(&table), "the self weights are wrong"),
        None => assert_eq!(total(&leaves), COPIES * EXAMPLE_SAMPLES),
    }
    assert!(leaves_of_profile(folder, "out.jslb.gz", &[]) == leaves);
    for name in [
        "digest",
        "top",
        "tree",
        "peek",
        "info",
        "markers",
        "counters",
        "addresses",
        "also",
        "own-code",
    ] {
        assert_eq!(total_of_digest(&folder.join(format!("{name}.json"))), total(&leaves));
    }
    let sizes = (megabytes(&input), megabytes(&folder.join("out.json.gz")));
    let title = format!(
        "A raw samply recording, symbolicated: {:.1} MB to {:.1} MB, both gzipped",
        sizes.0, sizes.1
    );
    report(
        &title,
        &[
            ("gzip -dc", gzip),
            ("profpipe convert", convert),
            ("the same as JsonSlabs", slabs),
            ("profpipe digest", digest),
            ("profpipe top", top),
            ("profpipe tree", tree),
            ("profpipe peek", peek),
            ("profpipe info", info),
            ("profpipe markers", markers),
            ("profpipe counters", counters),
            ("top --by address", addresses),
            ("top --also", also),
            ("top -t own-code", own_code),
        ],
    );
}

/// The example recording many times over, a third of which is markers.
pub fn markers(folder: &Path) {
    let input = synthetic::repeated_example(folder, COPIES);
    let path = input.to_str().unwrap();
    let [gzip, convert] = in_turn(
        ROUNDS,
        [
            Job::new(folder, "gzip", &["-dc", path]),
            Job::ours(folder, &["convert", path, FROM_SIDECAR, "-o", "out.json.gz"]),
        ],
    );
    assert_eq!(total(&leaves_of_profile(folder, "out.json.gz", &[])), COPIES * EXAMPLE_SAMPLES);
    let title = format!("The example {COPIES} times over: {:.1} MB gzipped", megabytes(&input));
    report(&title, &[("gzip -dc", gzip), ("profpipe convert", convert)]);
}

/// The page of the large recording, and how soon Chromium answers in it.
pub fn html(folder: &Path) {
    let input = large_recording(folder);
    let path = input.to_str().unwrap();
    let [gzip, convert] = in_turn(
        ROUNDS,
        [
            Job::new(folder, "gzip", &["-dc", path]),
            Job::ours(folder, &["convert", path, FROM_SIDECAR, "-o", "page.html"]),
        ],
    );
    let title = format!("The same as a page of {:.1} MB", megabytes(&folder.join("page.html")));
    report(&title, &[("gzip -dc", gzip), ("profpipe convert", convert)]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/page.cjs");
    Job::new(folder, "node", &[script, "page.html"]).into_file("times.txt").run();
    print!("{}", std::fs::read_to_string(folder.join("times.txt")).unwrap());
}

pub fn perf(folder: &Path) {
    let input = folder.join("in.txt");
    let samples = match corpus("perf/lean-small.perf.txt.gz") {
        Some(real) => {
            let mut out = File::create(&input).unwrap();
            for _ in 0..10 {
                io::copy(&mut MultiGzDecoder::new(File::open(&real).unwrap()), &mut out).unwrap();
            }
            10 * EXAMPLE_SAMPLES
        }
        None => Recording::new(100_000).write("perf-script", &input),
    };
    against_inferno(folder, "perf script text", &["inferno-collapse-perf"], samples);
    // It weighs each sample by its period, which is the same for all.
    assert!(total(&leaves_of_folded(&folder.join("theirs.folded"))).is_multiple_of(samples));
}

/// Needs `lean`, which it records.
pub fn perf_data(folder: &Path) {
    let declarations = (0..40).map(|n| {
        format!(
            "structure S{n} where\n  x : Nat\n  y : List String\n  deriving Repr, BEq, Hashable, Lean.ToJson\n\
             theorem t{n} (a b c : Nat) (h : a < b) (g : b + {n} < c) : a + 1 < c := by omega\n"
        )
    });
    let source = format!("import Lean\n{}", String::from_iter(declarations));
    std::fs::write(folder.join("Work.lean"), source).unwrap();
    let shell =
        |script: &str| Job::new(folder, "sh", &["-c", script, env!("CARGO_BIN_EXE_profpipe")]);
    shell("perf record -q -N -m 16M -e cpu-clock --call-graph dwarf lean Work.lean").run();
    // Once only, since it can take minutes.
    let perf =
        shell("perf script --no-inline | inferno-collapse-perf").into_file("theirs.folded").run();
    let [samply, ours] = in_turn(
        ROUNDS,
        [
            shell(
                "samply import -s -o raw.json perf.data 2>&- && \"$0\" convert -q raw.json -o samply.folded",
            ),
            Job::ours(
                folder,
                &["convert", "perf.data", "--weight", "cpu-clock", "-o", "ours.folded"],
            ),
        ],
    );
    let [theirs, own] =
        ["theirs.folded", "ours.folded"].map(|name| leaves_of_folded(&folder.join(name)));
    assert_eq!(total(&theirs), total(&own));
    assert!(own.keys().any(|name| name.starts_with("Lean.Meta.")));
    report(
        &format!(
            "perf.data of Lean with DWARF stacks, to folded: {:.0} MB",
            megabytes(&folder.join("perf.data"))
        ),
        &[
            ("perf script | inferno", perf),
            ("samply import, convert", samply),
            ("profpipe convert", ours),
        ],
    );
}

/// Records Java's allocations, each under one of some thousand stacks.
pub fn jfr(folder: &Path) {
    let source = "class Work { static Object kept;
        static void left(int path) { if (path > 1) either(path >> 1); else kept = new byte[4096]; }
        static void right(int path) { either(path >> 1); }
        static void either(int path) { if (path % 2 == 1) left(path); else right(path); }
        public static void main(String[] none) { for (int n = 0; n < 1_300_000; n++) either(4096 + n % 4096); } }";
    std::fs::write(folder.join("Work.java"), source).unwrap();
    let event = "+jdk.ObjectAllocationOutsideTLAB";
    let flag = format!(
        "-XX:StartFlightRecording=filename=in.jfr,settings=none,{event}#enabled=true,{event}#stackTrace=true"
    );
    Job::new(folder, "javac", &["Work.java"]).run();
    Job::new(folder, "java", &["-XX:-UseTLAB", &flag, "Work"]).run();
    let baseline = std::env::var("PROFPIPE_BASELINE");
    let baseline = baseline.as_deref().unwrap_or(env!("CARGO_BIN_EXE_profpipe"));
    let [theirs, ours] = in_turn(
        ROUNDS,
        [
            Job::new(folder, baseline, &["convert", "in.jfr", "-q", "-o", "theirs.folded"]),
            Job::ours(folder, &["convert", "in.jfr", "-o", "ours.folded"]),
        ],
    );
    // An array has a header of 16 bytes.
    assert_eq!(leaves_of_folded(&folder.join("ours.folded"))["Work.left"], 1_300_000 * (4096 + 16));
    let title = format!("A JFR recording to folded: {:.0} MB", megabytes(&folder.join("in.jfr")));
    report(&title, &[("PROFPIPE_BASELINE, or itself", theirs), ("profpipe convert", ours)]);
}

/// Records Chromium.
pub fn trace(folder: &Path) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/trace.cjs");
    Job::new(folder, "node", &[script, "in.json"]).run();
    Job::new(folder, "gzip", &["-k", "in.json"]).run();
    let [gzip, top] = in_turn(
        ROUNDS,
        [
            Job::new(folder, "gzip", &["-dc", "in.json.gz"]),
            Job::ours(folder, &["top", "in.json.gz"]).into_file("top.txt"),
        ],
    );
    assert!(std::fs::read_to_string(folder.join("top.txt")).unwrap().contains("fibonacci"));
    let title = format!("A Chrome trace of {:.0} MB, gzipped", megabytes(&folder.join("in.json")));
    report(&title, &[("gzip -dc", gzip), ("profpipe top", top)]);
}

/// Records Node.js by lines and by instructions, and PHP with Xdebug. In the generated file, a few
/// thousand functions call each other at random.
pub fn callgrind(folder: &Path) {
    for (file, dumps_instructions) in [("node-lines", "no"), ("node-instructions", "yes")] {
        let flags = format!(
            "-q --tool=callgrind --callgrind-out-file={file} --dump-instr={dumps_instructions} \
             node -e require('http')"
        );
        Job::new(folder, "valgrind", &Vec::from_iter(flags.split(' '))).run();
    }
    let source = "<?php function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }
        function words($text) { return array_map('strtoupper', explode(' ', $text)); }
        for ($i = 0; $i < 20000; $i++) count(words(\"a quick brown fox $i\"));
        fib(25);";
    std::fs::write(folder.join("work.php"), source).unwrap();
    let flags = "-dxdebug.mode=profile -dxdebug.use_compression=0 -dxdebug.output_dir=. \
        -dxdebug.profiler_output_name=xdebug work.php";
    Job::new(folder, "php", &Vec::from_iter(flags.split(' '))).run();
    Recording::new(10_000).write("callgrind", &folder.join("generated"));
    for file in ["node-lines", "node-instructions", "xdebug", "generated"] {
        let [theirs, ours] = in_turn(
            ROUNDS,
            [
                Job::new(folder, "callgrind_annotate", &["--auto=no", file])
                    .into_file("theirs.txt"),
                Job::ours(folder, &["top", file, "--json", "-n=25"]).into_file("top.json"),
            ],
        );
        let annotated = std::fs::read_to_string(folder.join("theirs.txt")).unwrap();
        let first_number = |of: &str| -> u64 {
            let line = annotated.lines().find(|line| line.contains(of)).unwrap();
            line.split_whitespace().next().unwrap().replace(',', "").parse().unwrap()
        };
        if file == "xdebug" {
            // Its total is the time that passed, and it counts tens of nanoseconds.
            assert_eq!(leaves_of_profile(folder, file, &[])["fib"], 10 * first_number(":fib"));
        } else {
            assert_eq!(total_of_digest(&folder.join("top.json")), first_number("PROGRAM TOTALS"));
        }
        let title = format!("The callgrind file `{file}`, {:.0} MB", megabytes(&folder.join(file)));
        report(&title, &[("callgrind_annotate", theirs), ("profpipe top", ours)]);
    }
}

pub fn macos(folder: &Path) {
    let samples = Recording::new(25_000).write("macos-sample", &folder.join("in.txt"));
    against_inferno(
        folder,
        "A macOS sample report",
        &["inferno-collapse-sample", "--no-modules"],
        samples,
    );
    // It leaves out the self weight of a function that has callees, so its weights are at most ours.
    let [theirs, ours] =
        ["theirs.folded", "ours.folded"].map(|name| leaves_of_folded(&folder.join(name)));
    assert!(
        total(&theirs) > samples / 10 && theirs.iter().all(|(name, weight)| *weight <= ours[name])
    );
}

fn against_inferno(folder: &Path, what: &str, peer: &[&str], samples: u64) {
    let [theirs, ours] = in_turn(
        ROUNDS,
        [
            Job::new(folder, peer[0], &[&peer[1..], &["in.txt"]].concat())
                .into_file("theirs.folded"),
            Job::ours(folder, &["convert", "in.txt", "--to", "folded"]).into_file("ours.folded"),
        ],
    );
    assert_eq!(total(&leaves_of_folded(&folder.join("ours.folded"))), samples);
    let title = format!("{what} to folded: {:.0} MB", megabytes(&folder.join("in.txt")));
    report(&title, &[(peer[0], theirs), ("profpipe convert", ours)]);
}
