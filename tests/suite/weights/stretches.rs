//! Rows that last, and how long a profile does.

use super::{hotspots, with_inputs};
use crate::support::*;

#[test]
fn a_range_keeps_the_part_of_a_call_that_lies_within() {
    let sandbox = with_inputs();
    let input = "long-call.speedscope.json";
    let within = |file: &str, range: &str| {
        sandbox.folded(&[file, "--strict", "-t", &format!("time-range={range}")])
    };
    assert_eq!(within(input, "0s..1s"), "a 1\n");
    assert_eq!(within(input, "50s..101s"), "a 50\nb 1\n");
    assert_eq!(within(input, "100s.."), "b 1\n");
    assert_eq!(within(input, "99.5s..100.25s"), "a 500\nb 250\n");

    // Joined, the two threads' calls overlap, so that only our own column tells how long they last.
    sandbox.run(&["convert", input, "-o", "alone.json"]).ok();
    sandbox
        .run(&[
            "convert",
            input,
            input,
            "-t",
            "merge=zero",
            "-t",
            "merge-threads=all",
            "-o",
            "twice.json",
        ])
        .ok();
    assert_eq!(within("alone.json", "50s..101s"), "a 50\nb 1\n");
    assert_eq!(within("twice.json", "50s..101s"), "a 100\nb 2\n");
    let twice_cut = [input, "-t", "time-range=50s..101s", "-t", "time-range=10s..20s"];
    assert_eq!(hotspots(&sandbox, &twice_cut), "time: a 10");
}

#[test]
fn the_recorded_duration_outlasts_filters_and_made_up_times() {
    let sandbox = with_inputs();
    let duration = |args: &[&str]| {
        sandbox.run(&[&["convert", "-o", "o.pb.gz"], args].concat()).ok();
        sandbox.run(&["convert", "o.pb.gz", "-o", "o.json"]).ok();
        // The viewer would hide what lies beyond it.
        assert!(read_json(sandbox.path("o.json"))["meta"]["profilingEndTime"].is_null());
        sandbox.run(&["info", "o.json", "--json"]).ok().json()["duration_ms"].as_f64().unwrap()
    };
    let (calls, austin) = ("long-call.speedscope.json", fixture("austin/wall.txt"));
    assert_eq!(duration(&[calls, "-t", "focus=b"]), 101e3);
    assert_eq!(duration(&[calls, "-t", "time-range=1s..3s"]), 2e3);
    assert_eq!(duration(&[calls, calls, "-t", "merge=zero"]), 101e3);
    assert_eq!(duration(&[calls, calls, "-t", "sum"]), 202e3);
    for stored in ["a.json", "a.sym"] {
        sandbox.run(&["convert", &austin, "-o", stored]).ok();
        assert_eq!(duration(&[stored]), 20.739);
    }
}
