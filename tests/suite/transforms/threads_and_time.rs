//! `threads`, `merge-threads` and `time-range`.

use serde_json::{Value, json};

use super::*;

const THREADS: &str = "app 10/10 100.0: 5 e: 1 a (/x)\npool 10/11 101.1: 5 e: 1 b (/x)\n\
                       pool 110/111 100.5: 7 e: 1 c (/x)\nnext 110/111 103.0: 5 e: 1 d (/x)\n";

fn leaves(transform: &str) -> String {
    transformed(THREADS, transform).ok().stdout.replace(|c: char| !c.is_alphabetic(), "")
}

#[test]
fn names_match_anywhere_and_ids_as_a_whole() {
    for (pattern, expected) in
        [("oo", "bc"), ("app", "ab"), ("11", "b"), ("10", "ab"), ("111", "cd"), ("^11$|next", "bd")]
    {
        assert_eq!(leaves(&format!("threads={pattern}")), expected, "{pattern}");
    }
}

#[test]
fn a_counter_stays_with_its_process() {
    let text = described(BROWSER, "threads=Decoder");
    assert_holds(&text, &[r#"mainThreadIndex=0 name="malloc""#, "initialVisibleThreads=[0] "], &[]);
}

#[test]
fn threads_of_one_name_are_joined_in_order_of_time_with_all_their_weights() {
    let args = ["convert", "-", "-t", "merge-threads", "--set", "processed.weight=e"];
    let profile = Sandbox::new().run_with_input(&args, THREADS).ok().json();
    let summary = |t: &Value| json!([t["name"], t["samples"]["time"], t["samples"]["weight"]]);
    let threads: Vec<Value> = profile["threads"].as_array().unwrap().iter().map(summary).collect();
    let expected = json!([["app", [0], [5]], ["pool", [500, 1100], [7, 5]], ["next", [3000], [5]]]);
    assert_eq!(Value::from(threads), expected);
}

#[test]
fn joining_all_threads_keeps_cpu_use_columns_allocations_markers_and_counters() {
    let profile = processed(BROWSER, "merge-threads=all").json();
    let [thread] = &profile["threads"].as_array().unwrap()[..] else { panic!("several threads") };
    let samples = &thread["samples"];
    assert_eq!(samples["time"], json!([10, 11, 12, 14, 16, 17]));
    assert_eq!(samples["weight"], json!([1, 3, 1, 1, 1, 0.5]));
    assert_eq!(samples["threadCPUDelta"], json!([null, null, 1500, 0, 2000, null]));
    assert_eq!(samples["eventDelay"], json!([0, null, 0.5, null, 0, null]));
    assert_eq!(thread["nativeAllocations"]["weight"], json!([4096, -4096]));
    assert_eq!(thread["markers"]["length"], 8);
    assert_eq!(profile["counters"][0]["mainThreadIndex"], 0);
}

#[test]
fn a_range_counts_from_the_first_sample_and_excludes_its_end() {
    for (range, expected) in [
        ("0..1.1s", "ac"),
        ("1.1s..3s", "b"),
        ("500ms..", "bcd"),
        ("..500001us", "ac"),
        ("0.05min..1min", "d"),
    ] {
        assert_eq!(leaves(&format!("time-range={range}")), expected, "{range}");
    }
}

#[test]
fn a_range_cuts_everything_that_has_a_time() {
    // The samples start at 10 ms, so this is from 14.5 to 16.5.
    assert_holds(
        &described(BROWSER, "time-range=4.5ms..6.5ms"),
        &[
            "profilingEndTime=16.5 profilingStartTime=14.5",
            "time=16: main",
            "weight=-4096",
            "count=3072",
            "Load 1",
            r#""Layout" phase=2"#,
            r#""Layout" endTime=15"#,
        ],
        &["time=14:", "time=17", "=4096", r#""Tap""#, r#""CC" endTime"#, "profiler-paused"],
    );
    assert_holds(&described(BROWSER, "time-range=5.5ms.."), &[], &[r#""Layout""#]);
}

#[test]
fn a_range_needs_times() {
    transformed("a 1\n", "time-range=0..1s").fails(1, &["time-range needs times"]);
}

/// A sample, 100 more of a wait folded into one, and a last one.
fn with_long_wait(cpu_use: u32) -> String {
    let sandbox = Sandbox::new();
    let mut profile = sandbox.run_with_input(&["convert", "-"], THREADS).ok().json();
    profile["meta"]["interval"] = json!(1);
    profile["meta"]["profpipe"] = json!({"intervalIsMadeUp": false});
    profile["meta"]["sampleUnits"] = json!({"time": "ms", "threadCPUDelta": "µs"});
    profile["threads"].as_array_mut().unwrap().truncate(1);
    profile["threads"][0]["profpipe"] = Value::Null;
    profile["threads"][0]["samples"] = json!({
        "length": 3, "stack": [0, 0, 0], "time": [0, 200, 201], "weight": [1, 100, 1],
        "threadCPUDelta": [5, cpu_use, 5],
    });
    profile.to_string()
}

#[test]
fn a_range_takes_its_part_of_a_folded_wait() {
    for (range, weight) in [("..50ms", 25), ("50ms..61ms", 6), ("61ms..200ms", 69), ("200ms..", 2)]
    {
        let ran = transformed(&with_long_wait(0), &format!("time-range={range}")).ok();
        assert_eq!(ran.stdout, format!("a {weight}\n"), "{range}");
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    }
    let ran = transformed(&with_long_wait(9), "time-range=150ms..").ok();
    assert_eq!(ran.says(&["kept or dropped whole 1 sample"]).stdout, "a 101\n");
}
