//! How cost grows with the input.

use std::path::Path;

use crate::check::{leaves_of_profile, total, total_of_digest};
use crate::measure::{Job, in_turn, megabytes};
use crate::peers::FROM_SIDECAR;
use crate::shapes;
use crate::synthetic::{self, EXAMPLE_SAMPLES, Recording};

const SIZES: [u64; 2] = [20_000, 200_000];
const SHAPE_SIZES: [usize; 2] = [3_000, 30_000];
const PLAIN: &str = "--no-default-transforms";

/// The formats that are generated, and those that profpipe makes from one of them.
const WRITTEN: [&str; 24] = [
    "perf-script",
    "folded",
    "macos-sample",
    "spindump",
    "xctrace",
    "gecko",
    "servo",
    "cpuprofile",
    "jfr",
    "trace-events",
    "heapprofile",
    "stackprof",
    "simpleperf",
    "dtrace",
    "bpftrace",
    "callgrind",
    "pstats",
    "dhat",
    "massif",
    "heaptrack",
    "jemalloc",
    "goroutines",
    "java-threads",
    "nettrace",
];
const GRAPHS: [&str; 2] = ["callgrind", "pstats"];
const EXPORTED: [&str; 6] = ["processed", "jslb", "gecko-sym", "pprof", "otlp", "speedscope"];

pub fn importers(folder: &Path) {
    println!("\nFrom {} to {} samples, to processed", SIZES[0], SIZES[1]);
    for format in WRITTEN.into_iter().chain(EXPORTED) {
        let jobs = SIZES.map(|samples| {
            let input = format!("{format}-{samples}");
            if WRITTEN.contains(&format) {
                Recording::new(samples).write(format, &folder.join(&input));
            } else {
                Job::ours(
                    folder,
                    &["convert", &format!("gecko-{samples}"), PLAIN, "--to", format, "-o", &input],
                )
                .run();
            }
            let estimate: &[&str] =
                if GRAPHS.contains(&format) { &["-t", "estimate-stacks"] } else { &[] };
            Job::ours(
                folder,
                &[&["convert", &input, PLAIN, "-o", &format!("{samples}.json")], estimate].concat(),
            )
        });
        compare(format, jobs);
        assert_converted(folder, format);
    }

    const SAMPLES_A_FILE: u64 = 200;
    let jobs = SIZES.map(|samples| {
        for number in 0..samples / SAMPLES_A_FILE {
            Recording { seed: number, samples: SAMPLES_A_FILE }
                .write("gecko", &folder.join(format!("part-{samples}-{number}")));
        }
        Job::ours(
            folder,
            &["convert", &format!("part-{samples}-*"), PLAIN, "-o", &format!("{samples}.json")],
        )
    });
    compare("merge of 100, 1000 files", jobs);
    assert_converted(folder, "merge");
}

/// Every report and exporter, and then the shapes that tempt one into quadratic work.
pub fn outputs(folder: &Path) {
    println!("\nFrom {} to {} samples, from processed", SIZES[0], SIZES[1]);
    for samples in SIZES {
        Recording::new(samples).write("gecko", &folder.join("gecko"));
        Job::ours(folder, &["convert", "gecko", PLAIN, "-o", &format!("{samples}.json")]).run();
    }
    Job::new(folder, env!("CARGO_BIN_EXE_profpipe"), &["plugins"]).into_file("plugins").run();
    let listing = std::fs::read_to_string(folder.join("plugins")).unwrap();
    let exporters = listing.lines().skip_while(|&line| line != "Exporters:").skip(1);
    for exporter in exporters.map_while(|line| line.split_whitespace().next()) {
        let jobs = SIZES.map(|samples| {
            let input = format!("{samples}.json");
            let inputs = vec![&*input; if exporter == "diff" { 2 } else { 1 }];
            Job::ours(folder, &[&["convert", PLAIN, "--to", exporter], &inputs[..]].concat())
        });
        compare(exporter, jobs);
    }

    println!("\nFrom {} to {} levels, keys, weights or runs", SHAPE_SIZES[0], SHAPE_SIZES[1]);
    let inverted_graph = "convert --to flamegraph --set flamegraph.inverted=true";
    for (name, command, write) in [
        ("recursion, inverted tree", "tree --inverted", shapes::recursion as fn(&Path, usize)),
        ("recursion, inverted graph", inverted_graph, shapes::recursion),
        ("recursion, page", "convert --to html", shapes::recursion),
        ("label keys, info", "info", shapes::label_keys),
        ("weights, info", "info", shapes::weights),
    ] {
        let jobs = SHAPE_SIZES.map(|size| {
            let input = format!("shape-{size}");
            write(&folder.join(&input), size);
            Job::ours(folder, &Vec::from_iter(command.split(' ').chain([&*input])))
        });
        compare(name, jobs);
    }
    let jobs = SHAPE_SIZES.map(|size| {
        let sides = ["base", "new"].map(|side| format!("{side}-{size}"));
        sides.iter().for_each(|side| shapes::runs_with_own_names(&folder.join(side), size / 2));
        Job::ours(folder, &["diff", &sides[0], &sides[1]])
    });
    compare("runs with own names, diff", jobs);
}

fn compare(name: &str, jobs: [Job; 2]) {
    let [small, large] = in_turn(3, jobs);
    println!(
        "  {name:28} {:6.3} to {:6.3} s {:5.1} x {:5.0} to {:4.0} MiB {:5.1} x",
        small.seconds,
        large.seconds,
        large.seconds / small.seconds,
        small.mebibytes,
        large.mebibytes,
        large.mebibytes / small.mebibytes
    );
}

fn assert_converted(folder: &Path, name: &str) {
    // Its first weight is time.
    let flags: &[&str] = if name == "xctrace" { &["--weight=samples"] } else { &[] };
    for samples in SIZES {
        let leaves = leaves_of_profile(folder, &format!("{samples}.json"), flags);
        assert_eq!(total(&leaves), samples, "{name}");
    }
}

pub fn gigabyte(folder: &Path) {
    const COPIES: u64 = 420;
    let input = synthetic::repeated_example(folder, COPIES);
    println!("\nProcessed profiles of over a gigabyte, to gzipped processed");
    let convert = |name: &str, input: &Path, flag: &str| {
        let path = input.to_str().unwrap();
        Job::new(folder, "gzip", &["-dcf", path]).into_file("plain.json").run();
        let cost = Job::ours(folder, &["convert", path, flag, "-o", "out.json.gz"]).run();
        Job::ours(folder, &["digest", "out.json.gz", PLAIN, "--json"])
            .into_file("digest.json")
            .run();
        assert_eq!(total_of_digest(&folder.join("digest.json")), COPIES * EXAMPLE_SAMPLES);
        let size = megabytes(&folder.join("plain.json"));
        let memory = cost.mebibytes * f64::from(1 << 20) / 1e6;
        println!(
            "  {name:28} {size:5.0} MB of JSON {:6.1} s {memory:5.0} MB of memory {:5.2} x",
            cost.seconds,
            memory / size
        );
    };
    convert("as samply writes it", &input, FROM_SIDECAR);
    std::fs::rename(folder.join("out.json.gz"), folder.join("ours.json.gz")).unwrap();
    convert("as profpipe writes it", &folder.join("ours.json.gz"), PLAIN);
}
