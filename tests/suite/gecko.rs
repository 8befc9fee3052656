//! The `gecko`, `gecko-sym` and `servo` formats, and their pipelines.

use serde_json::{Value, json};

use crate::fixtures::fixtures_with_stacks;
use crate::support::loader::Loader;
use crate::support::timeline::timeline;
use crate::support::*;

const BY_THREAD: [&str; 2] = ["--set", "folded.threads=true"];

fn b2g_files() -> Vec<String> {
    read_text(fixture("pipelines/b2g-merge.inputs")).lines().map(fixture).collect()
}

fn assert_is_merged_b2g(sandbox: &Sandbox, inputs: &[&str]) {
    let folded = sandbox.folded(&[inputs, &BY_THREAD].concat());
    assert_eq!(folded, read_text(fixture("expected/b2g.folded")));

    let profile = sandbox.run(&[&["convert"], inputs].concat()).ok().json();
    let times = |column: &Value| {
        column.as_array().unwrap().iter().map(Value::to_string).collect::<Vec<_>>().join(" ")
    };
    let mut table = "thread\tsample times\tmarker times\n".to_owned();
    for thread in profile["threads"].as_array().unwrap() {
        let (samples, markers) = (&thread["samples"]["time"], &thread["markers"]["startTime"]);
        table += &format!(
            "{}\t{}\t{}\n",
            thread["name"].as_str().unwrap(),
            times(samples),
            times(markers)
        );
    }
    assert_eq!(table, read_text(fixture("expected/b2g.times.tsv")));
}

#[test]
fn b2g_files_merge_directly_and_by_way_of_a_sym_file() {
    let (sandbox, files) = (Sandbox::new(), b2g_files());
    let files: Vec<&str> = files.iter().map(String::as_str).collect();
    assert_is_merged_b2g(&sandbox, &files);

    let merged = sandbox.run(&[&["run", "b2g-merge", "--strict"], &files[..]].concat()).ok();
    assert_eq!(merged.json()["symbolicationTable"]["101:0xbeef0000"], "0xbeef0000");
    sandbox.write("merged.sym", &merged.stdout);
    assert_is_merged_b2g(&sandbox, &["merged.sym"]);
    assert_is_merged_b2g(&sandbox, &["merged.sym", "-t", "merge"]);
}

#[test]
fn a_weight_column_counts_although_the_viewer_ignores_it() {
    let thread = json!({
        "samples": {"schema": {"stack": 0, "time": 1, "weight": 2}, "data": [[0, 1, 5], [0, 2]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[null, 0]]},
        "frameTable": {"schema": {"location": 0}, "data": [[0]]},
        "stringTable": ["main"],
    });
    let profile = json!({"meta": {"version": 24, "interval": 1}, "threads": [thread]});
    assert_eq!(
        Sandbox::new().write("in.json", profile.to_string()).folded(&["in.json"]),
        "main 6\n"
    );
}

#[test]
fn the_servo_pipeline_gives_the_expected_stacks() {
    let sandbox = Sandbox::new();
    let profile = sandbox.run(&["run", "servo", &fixture("servo/samples.json")]).ok();
    sandbox.write("profile.json", &profile.stdout);
    let folded = sandbox.folded(&[&["profile.json", PLAIN], &BY_THREAD[..]].concat());
    assert_eq!(folded, read_text(fixture("expected/servo.folded")));
}

fn assert_survives_a_sym_file(file: &str) {
    let sandbox = Sandbox::new();
    let before = sandbox.run(&["convert", file, PLAIN]).ok().json();
    sandbox.run(&["convert", file, PLAIN, "-o", "once.sym"]).ok();
    let after = sandbox.run(&["convert", "once.sym", PLAIN]).ok().says(&["(gecko-sym: "]).json();
    loader::assert_same_rows(&timeline(&after, 0.0), &timeline(&before, 0.0), file);
}

#[test]
fn a_sym_file_gives_back_the_stacks_weights_times_and_markers_of_every_fixture() {
    fixtures_with_stacks().iter().for_each(|(_, file)| assert_survives_a_sym_file(file));
}

#[test]
fn names_that_look_like_locations_survive_a_sym_file() {
    let sandbox = Sandbox::new();
    let stacks = "0;0x10;a.py:3;f (a:1);f (in b);g (in );non-virtual thunk to h 1000000000000\n";
    sandbox.write("in.folded", stacks).run(&["convert", "in.folded", "-o", "out.sym"]).ok();
    assert_eq!(sandbox.folded(&["out.sym"]), stacks);
}

#[test]
fn a_library_without_a_name_keeps_its_addresses_in_a_sym_file() {
    let thread = json!({
        "samples": {"schema": {"stack": 0, "time": 1}, "data": [[0, 1]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[null, 0]]},
        "frameTable": {"schema": {"location": 0}, "data": [[0]]},
        "stringTable": ["0x1010"],
    });
    let lib = json!({"start": 4096, "end": 8192, "name": "", "path": "", "codeId": "c0de"});
    let profile =
        json!({"meta": {"version": 24, "interval": 1}, "libs": [lib], "threads": [thread]});
    let sandbox = Sandbox::new();
    sandbox.write("in.json", profile.to_string());
    sandbox.run(&["convert", "in.json", "-o", "out.sym"]).ok();
    for file in ["in.json", "out.sym"] {
        let top = sandbox.run(&["top", file, "--json"]).ok().json();
        assert_eq!(top["rows"][0]["name"], "??? (in c0de)", "{file}");
    }
}

#[test]
fn what_a_sym_file_cannot_hold_is_said_once() {
    let file = fixture("gecko/v36-wrapped-meta-last.json");
    let ran = Sandbox::new().run(&["convert", &file, PLAIN, "-v", "-o", "out.sym"]).ok();
    let note = "gecko-sym cannot hold this profile's counters, CPU use\n";
    assert_eq!(ran.stderr.matches(note).count(), 1, "{}", ran.stderr);
}

/// The processes have the library at different addresses, and 0x10 is both a leaf and a caller.
#[test]
fn addresses_are_resolved_with_callers_moved_back_also_after_a_merge_or_a_sym_file() {
    let sandbox = Sandbox::new();
    let symbol = |rva: u32, name: u32| json!({"rva": rva, "size": 16, "symbol": name});
    let sidecar = json!({"string_table": ["before", "at", "leaf"], "data": [{
        "debug_name": "libapp.so",
        "debug_id": "01234567-89ab-cdef-0123-456789abcdef",
        "symbol_table": [symbol(0, 0), symbol(16, 1), symbol(32, 2)],
        "known_addresses": [[15, 0], [16, 1], [32, 2]],
    }]});
    sandbox.write("p.json", read(fixture("gecko/v36-wrapped-meta-last.json")));
    sandbox.write("p.syms.json", sidecar.to_string()).write("first.folded", "other 1\n");
    let expected = "(root);at 1\n(root);before;leaf 1\n(root);hook 1\nat 1\nbefore;run 1\n";
    assert_eq!(sandbox.folded(&["p.json", "--strict"]), expected);

    sandbox.run(&["run", "b2g-merge", "p.json", "-o", "p.sym"]).ok();
    assert_eq!(sandbox.folded(&["p.sym", "--strict"]), expected);
    let late =
        sandbox.folded(&["first.folded", "p.json", PLAIN, "-t", "merge", "-t", "symbolicate"]);
    assert_eq!(late, format!("{expected}other 1\n"));
}

pub fn one_thread(stacks: Value, samples: Value) -> Value {
    json!({"meta": {"version": 30}, "threads": [{
        "stringTable": ["f"],
        "frameTable": {"schema": {"location": 0}, "data": [[0]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": stacks},
        "samples": {"schema": {"stack": 0, "time": 1}, "data": samples},
    }]})
}

#[test]
fn bad_files_are_refused_with_place_and_cause() {
    let good = || one_thread(json!([[null, 0]]), json!([[0, 1]]));
    let with = |pointer: &str, value: Value| {
        let mut profile = good();
        *profile.pointer_mut(pointer).unwrap() = value;
        profile.to_string()
    };
    let nested = r#"{"meta": {"version": 5}, "threads": [], "processes": ["#.repeat(100_000);
    let cases: [(String, &[&str]); 12] = [
        (with("/meta/version", json!(42)), &["version 42", "up to 36"]),
        (
            with("/threads/0/stackTable/data", json!([[1, 0], [0, 0]])),
            &["stackTable", "its own caller"],
        ),
        (
            with("/threads/0/stackTable/data/0/1", json!(4e15)),
            &["thread 0: stackTable, row 0, `frame`", "out of range"],
        ),
        (
            with("/threads/0/samples/data/0/0", json!(-1)),
            &["samples, row 0, `stack`", "out of range"],
        ),
        (with("/threads/0/samples/data/0/1", json!("noon")), &["`time`", "expected a number"]),
        (with("/threads/0/samples/schema", json!({"time": 1})), &["has no `stack`"]),
        (
            with("/threads/0/frameTable/schema/location", json!(u32::MAX)),
            &["`location`: it is missing"],
        ),
        (nested + &"]}".repeat(100_000), &["nested more than"]),
        (
            json!({"meta": {"version": 3}, "threads": ["{\"threads\": ["]}).to_string(),
            &["threads[0]", "cut short"],
        ),
        (
            json!({"profileJSON": [{"frames": [{"line": 1}]}]}).to_string(),
            &["frames[0]", "no `location`"],
        ),
        (
            json!({"format": "profileStringWithSymbolicationTable,1"}).to_string(),
            &["does not read"],
        ),
        (
            json!({"rate": 1, "start": 0, "data": [{"frames": []}]}).to_string(),
            &["data[0]", "missing field"],
        ),
    ];
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.write("in.json", good().to_string()).folded(&["in.json"]), "f 1\n");
    for (text, words) in cases {
        sandbox.write("in.json", text).refuses(&["in.json"], 1, &[words, &["in.json"]].concat());
    }
}

#[test]
fn processes_within_processes_are_kept_on_one_clock() {
    let mut profile = Value::Null;
    for start in [1030, 1020, 1000] {
        let inner =
            std::mem::replace(&mut profile, one_thread(json!([[null, 0]]), json!([[0, 1]])));
        profile["meta"]["startTime"] = start.into();
        profile["processes"] = if inner.is_null() { json!([]) } else { json!([inner]) };
    }
    let read = Sandbox::new().run_with_input(&["convert", "-"], profile.to_string()).ok().json();
    let times = [0, 1, 2].map(|thread| &read["threads"][thread]["samples"]["time"][0]);
    assert_eq!(times, [1, 21, 31]);
}

#[test]
fn stacks_100_000_deep_are_read_and_written() {
    const DEPTH: usize = 100_000;
    let stacks = (0..DEPTH).map(|row| json!([row.checked_sub(1), 0])).collect();
    let sample = json!({"namespace": 1, "index": 1, "type": "A", "time": 0, "frames": vec![json!({"name": "f"}); DEPTH]});
    let sandbox = Sandbox::new();
    sandbox.write("gecko.json", one_thread(stacks, json!([[DEPTH - 1, 0]])).to_string());
    sandbox.write("servo.json", json!({"rate": 1, "data": [sample]}).to_string());
    sandbox.run(&["run", "b2g-merge", "gecko.json", "servo.json", "-o", "deep.sym"]).ok();
    assert!(sandbox.folded(&["deep.sym"]) == vec!["f"; DEPTH].join(";") + " 2\n");
}

fn assert_loader_agrees(file: &str) {
    let sandbox = Sandbox::new();
    sandbox.run(&["convert", file, PLAIN, "-o", "out.json"]).ok();
    Loader::open(sandbox.path("out.json")).assert_close_to(&Loader::open(file), file_name(file));
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_real_loader_reads_each_version_as_we_do() {
    files_in(&fixture("gecko")).iter().for_each(|file| assert_loader_agrees(file));
}

#[test]
fn a_bare_list_of_samples_may_start_with_null() {
    let samples = r#"[null, {"frames": ["a", "b"]}]"#;
    assert_eq!(Sandbox::new().write("p", samples).folded(&["p"]), "a;b 1\n");
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn the_real_loader_reads_real_files_as_we_do() {
        files_in(&corpus("gecko")).iter().for_each(|file| assert_loader_agrees(file));
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn real_files_survive_a_sym_file() {
        assert_survives_a_sym_file(&corpus("gecko/firefox-v34.json.gz"));
        assert_survives_a_sym_file(&corpus("gecko-sym/firefox-2012.sym.gz"));
    }

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn a_profile_of_2012_keeps_its_samples_and_markers() {
        let sandbox = Sandbox::new();
        sandbox.run(&["convert", &corpus("gecko-sym/firefox-2012.sym.gz"), "-o", "out.json"]).ok();
        let loader = Loader::open(sandbox.path("out.json"));
        let samples: f64 = loader.functions(0).iter().map(|row| row[2].as_f64().unwrap()).sum();
        assert_eq!(samples, 4918.0);
        let mut names: Vec<Value> = loader.markers(0).iter().map(|m| m["name"].clone()).collect();
        // The viewer derives these from the samples.
        names.retain(|name| name != "Jank");
        assert_eq!(names, ["Shutdown early", "Shutdown xpcom"]);
        let written = read_json(sandbox.path("out.json"));
        assert_eq!(written["threads"][0]["markers"]["startTime"], json!([133449, 136641]));
    }
}
