//! `-t sum`, and folders as inputs.

use super::{digest, with_inputs};
use crate::support::*;

#[test]
fn equal_stacks_and_labels_become_one_row_of_one_thread() {
    let sandbox = with_inputs();
    let sum = sandbox
        .run(&["convert", "heap.pb", "allocs.pb", "heap.pb", "-t", "sum", "--strict"])
        .ok()
        .json();
    let [thread] = &sum["threads"].as_array().unwrap()[..] else { panic!("{sum}") };
    assert_eq!(thread["name"], "all");
    assert_eq!(thread["samples"]["weight"].to_string(), "[300,2700]");
    assert_eq!(
        sum["meta"]["profpipe"]["labelSets"].to_string(),
        r#"[[["route","/a"]],[["route","/b"]]]"#
    );
}

#[test]
fn recorded_threads_stay_and_times_go() {
    let (sandbox, input) = (Sandbox::new(), fixture("gecko/v36-wrapped-meta-last.json"));
    let threads = |args: &[&str]| -> Vec<(String, f64)> {
        let list = digest(&sandbox, &[args, &["--list-threads", PLAIN]].concat());
        let row = |row: &serde_json::Value| {
            (format!("{} {}", row["thread"], row["tid"]), row["total"].as_f64().unwrap())
        };
        list["threads"].as_array().unwrap().iter().map(row).collect()
    };
    let doubled: Vec<_> =
        threads(&[&input]).into_iter().map(|(name, total)| (name, 2.0 * total)).collect();
    assert!(doubled.len() > 1);
    assert_eq!(threads(&[&input, &input, "-t", "sum"]), doubled);
    sandbox.refuses(&[&input, "-t", "sum", "-t", "time-range=..1s"], 1, &["needs times"]);
}

#[test]
fn keep_inputs_labels_each_sample_with_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "f 1\ng 2\n").write("b", "f 4\n");
    let keeping = ["-t", "sum", "--set", "sum.keep_inputs=true"];
    sandbox.run(&[&["convert", "a", "b", "-o", "ab.pb.gz"], &keeping[..]].concat()).ok();
    let again =
        sandbox.folded(&[&["ab.pb.gz", "b"], &keeping[..], &["-t", "label-frames=input"]].concat());
    assert_eq!(again, "input=a;f 1\ninput=a;g 2\ninput=b;f 8\n");
}

#[test]
fn a_folder_means_the_profiles_in_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("runs/1.folded", "f 1\n")
        .write("runs/two.txt", "f 2\n")
        .write("runs/3.folded.gz", gzip(b"g 4\n"));
    sandbox.write("runs/.hidden", "f 8\n").write("runs/old/4.folded", "f 16\n");
    sandbox.write("runs/1.syms.json", "{}").write("runs/README.md", "Our runs.\n");
    // The second time, the first result is in the folder too.
    for _ in 0..2 {
        let ran = sandbox
            .run(&["convert", "runs", "-t", "sum", "-o", "runs/sum.folded", "--strict"])
            .ok();
        ran.says(&["read 3 files", "skipped", "README.md"]);
        assert_eq!(sandbox.read("runs/sum.folded"), "f 3\ng 4\n");
    }
    assert_eq!(digest(&sandbox, &["runs/two.txt", "runs/old", "-t", "sum"])["total"], 18);

    sandbox
        .write("runs/cut.json", "{\"meta\": {")
        .write("runs/recording", "PERFFILE")
        .write("runs/VERSION", "build 2024\n");
    sandbox.refuses(
        &["runs", "--strict"],
        1,
        &[
            "warning: skipped runs/cut.json: ",
            "warning: skipped runs/recording: ",
            "warning: skipped runs/VERSION: ",
        ],
    );
    sandbox.write("runs/empty.pb.gz", "").refuses(
        &["runs"],
        1,
        &["runs/empty.pb.gz", "it is empty"],
    );
    sandbox.write("none/README.md", "Nothing.\n").refuses(
        &["none"],
        1,
        &["none: there is no profile in this folder"],
    );
}
