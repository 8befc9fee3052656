//! The smaller formats' faults, and real files of all the formats from other ecosystems.

use crate::support::*;

#[test]
fn a_stack_without_its_count_is_told() {
    let sandbox = Sandbox::new();
    for (file, end, words) in [
        ("dtrace/stacks.txt", "                5", "the file ends before this stack's count"),
        ("bpftrace/stacks.txt", "]: 4096", "the file ends within this entry"),
    ] {
        let text = read_text(fixture(file));
        sandbox
            .write("p", &text[..text.find(end).unwrap()])
            .run(&["convert", "p"])
            .ok()
            .says(&[words]);
    }
}

#[test]
fn the_kernel_is_called_by_the_program_in_either_order_of_keys() {
    let (kernel, program) =
        ("    vfs_read+1\n    entry_SYSCALL_64+2\n", "    read+3\n    main+4\n");
    let text = format!("@[\n{kernel}, \n{program}]: 1\n@[\n{program},\n{kernel}]: 2\n");
    assert_eq!(
        Sandbox::new().write("p", text).folded(&["p"]),
        "main;read;entry_SYSCALL_64;vfs_read 3\n"
    );
}

#[test]
fn stackprof_s_faults_are_told() {
    let sandbox = Sandbox::new();
    sandbox.write("p", r#"{"mode": "cpu", "samples": 3, "frames": {}}"#).refuses(
        &["p"],
        1,
        &["has 3 samples, but has stacks for 0"],
    );
    sandbox.write("p", b"\x04\x08{\x0c:\x13missed_samplesi\0").refuses(
        &["p"],
        1,
        &["stackprof --json"],
    );
}

mod corpus {
    use super::*;
    use crate::support::stacks::processed_samples;

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn each_file_gives_its_totals_without_its_name_and_opens_in_the_loader() {
        let sandbox = Sandbox::new();
        for (file, weight, rows, total) in [
            ("jfr/async-cpu-alloc-lock.jfr.gz", "samples", Some(1031), Some(1031)),
            ("jfr/async-cpu-alloc-lock.jfr.gz", "alloc_space", Some(290), None),
            ("jfr/async-cpu-alloc-lock.jfr.gz", "lock_wait", Some(13), None),
            ("jfr/async-wall.jfr.gz", "wall", Some(352), Some(2579)),
            ("jfr/three-chunks.jfr.gz", "samples", Some(1012), Some(1012)),
            ("trace-events/chrome-116.json.gz", "samples", Some(1600), Some(1600)),
            ("trace-events/chrome-141.json", "samples", Some(421), Some(421)),
            ("trace-events/hermes.json", "samples", Some(7), Some(7)),
            ("otlp/ebpf-1.8.otlp", "samples", Some(189), Some(189)),
            ("otlp/collector-1.8.otlp", "samples", Some(165), Some(165)),
            ("stackprof/object.json", "samples", Some(103), Some(103)),
            ("heapprofile/chrome-69.heapprofile", "inuse_space", None, Some(10_030_888)),
        ] {
            let args = ["convert", "-", "--weight", weight, "-o", "out.json"];
            let ran = sandbox.run_with_input(&args, read(corpus(file))).ok();
            ran.says(&[&format!("({}: ", file.split('/').next().unwrap())]);
            let profile = read_json(sandbox.path("out.json"));
            let samples = processed_samples(&profile);
            let sum: f64 = samples.iter().map(|(_, weight)| weight).sum();
            assert_eq!(
                (rows.map(|_| samples.len()), total.map(|_| sum as u64)),
                (rows, total),
                "{file} {weight}"
            );
            let threads = loader::Loader::open(sandbox.path("out.json")).threads().len();
            assert_eq!(threads, profile["threads"].as_array().unwrap().len(), "{file}");
        }
        let ran =
            sandbox.run(&["convert", &corpus("simpleperf/cpu-clock.trace.gz"), "-o", "out.json"]);
        ran.ok().says(&["simpleperf: 1,234 samples"]);
        assert!(!loader::Loader::open(sandbox.path("out.json")).threads().is_empty());
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn dtrace_has_the_depths_and_counts_of_infernos_stacks() {
        // inferno shortens names and joins the stacks that then agree.
        let by_depth = |folded: &str| {
            let mut sums = std::collections::BTreeMap::<usize, u64>::new();
            for (stack, count) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
                *sums.entry(stack.split(';').count()).or_default() += count.parse::<u64>().unwrap();
            }
            sums
        };
        for name in ["hex-addresses", "stack-ustack"] {
            let ours =
                Sandbox::new().folded(&[&corpus(&format!("dtrace/{name}.txt")), PLAIN, "--strict"]);
            assert_eq!(
                by_depth(&ours),
                by_depth(&read_text(corpus(&format!("dtrace/{name}.folded")))),
                "{name}"
            );
        }
    }
}
