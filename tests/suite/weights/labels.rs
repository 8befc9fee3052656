//! Labels on samples.

use super::with_inputs;
use crate::support::*;

#[test]
fn a_heap_is_split_by_its_label_also_after_it_was_stored() {
    let sandbox = with_inputs();
    sandbox.run(&["convert", "heap.pb", "-o", "heap.json", "-o", "copy.pb.gz"]).ok();
    sandbox.run(&["convert", "heap.json", "-o", "back.pb.gz"]).ok();
    for file in ["heap.pb", "heap.json", "copy.pb.gz", "back.pb.gz", "heap-by-0.1.json"] {
        let framed = sandbox.folded(&[file, "--strict", "-t", "label-frames=route"]);
        assert_eq!(framed, "route=/a;accept 100\nroute=/b;cache 900\n", "{file}");
        assert_eq!(
            sandbox.folded(&[file, "--strict", "-t", "label=route=b$"]),
            "cache 900\n",
            "{file}"
        );
    }
}

#[test]
fn a_label_that_was_filtered_out_leaves_no_trace() {
    let written = with_inputs().run(&["convert", "heap.pb", "-t", "label=route=/b"]).ok().stdout;
    assert!(written.contains("\"/b\"") && !written.contains("\"/a\""), "{written}");
}

#[test]
fn perf_s_cpu_is_a_number_that_matches_as_a_whole() {
    let sandbox = Sandbox::new();
    let line =
        |(time, cpu): (usize, &str)| format!("a 1 [{cpu}] {}.0: e: 4a0 on{cpu} (/a)\n", 9 - time);
    sandbox.write(
        "in",
        ["000", "001", "012", "-01"].into_iter().enumerate().map(line).collect::<String>(),
    );
    sandbox.run(&["convert", "in", "-o", "o.pb.gz", "-o", "o.json"]).ok();
    for file in ["in", "o.pb.gz", "o.json"] {
        assert_eq!(sandbox.folded(&[file, "-t", "label=cpu=0|1"]), "on000 1\non001 1\n", "{file}");
        let framed = sandbox.folded(&[file, "-t", "merge-threads", "-t", "label-frames=cpu"]);
        assert_eq!(framed, "cpu=0;on000 1\ncpu=12;on012 1\ncpu=1;on001 1\non-01 1\n", "{file}");
    }
}

#[test]
fn an_output_without_labels_says_that_it_loses_them() {
    let sandbox = with_inputs();
    for (format, loses) in [
        ("folded", true),
        ("speedscope", true),
        ("gecko-sym", true),
        ("processed", false),
        ("pprof", false),
    ] {
        let said =
            sandbox.run(&["convert", "heap.pb", "-v", "--to", format, "-o", "out"]).ok().stderr;
        assert_eq!(
            said.contains(&format!("{format} cannot hold this profile's labels")),
            loses,
            "{said}"
        );
    }
}

#[test]
fn a_mistaken_key_or_filter_is_told() {
    let sandbox = with_inputs();
    for transform in ["label=rout=a", "label-frames=rout"] {
        sandbox.refuses(&["heap.pb", "--strict", "-t", transform], 1, &["did you mean `route`"]);
    }
    sandbox.refuses(&["heap.pb", "--strict", "-t", "label=route=z"], 1, &["leaves no samples"]);
    sandbox.refuses(&["heap.pb", "-t", "label=route"], 2, &["expected KEY=REGEX"]);
    sandbox.refuses(&["heap.pb", "-t", "label=route=("], 2, &["not a regular expression"]);
}
