//! Which weights meet when inputs have several.

use serde_json::json;

use super::{digest, hotspots, perf_text, with_inputs};
use crate::support::*;

#[test]
fn a_measured_time_is_not_replaced_by_a_count_times_the_interval() {
    let sandbox = Sandbox::new();
    let node = |id: u32, name: &str| json!({"id": id, "callFrame": {"functionName": name}});
    for (file, long) in [("a", 9000), ("b", 19000)] {
        let profile = json!({"nodes": [node(1, "slow"), node(2, "quick")], "samples": [1, 2, 2],
            "timeDeltas": [0, long, 500], "startTime": 0, "endTime": long + 1000});
        sandbox.write(file, profile.to_string());
    }
    assert_eq!(hotspots(&sandbox, &["a", "b", "-t", "sum"]), "time: slow 28, quick 2");
    assert_eq!(
        hotspots(&sandbox, &["a", "b", "-t", "sum", "--weight=samples"]),
        "samples: quick 4, slow 2"
    );
}

#[test]
fn the_same_weight_is_preferred_to_an_alike_default() {
    let (sandbox, input) = (Sandbox::new(), fixture("austin/full.txt"));
    sandbox.run(&["convert", &input, "-o", "wall.pb"]).ok();
    sandbox.run(&["convert", &input, "--weight=cpu", "-o", "cpu.pb"]).ok();
    let diff = digest(&sandbox, &["--diff", "wall.pb", "cpu.pb", "--strict"]);
    assert_eq!((&diff["weight"], &diff["busy_change"]), (&json!("wall"), &json!(0)));
    for (weight, total) in [("wall", 12250), ("cpu", 10240)] {
        assert_eq!(
            digest(&sandbox, &["wall.pb", "cpu.pb", "-t", "sum", "--strict", "--weight", weight])["total"],
            total
        );
    }
}

#[test]
fn samples_of_unequal_periods_are_not_counted_as_equal_unsaid() {
    let sandbox = with_inputs();
    sandbox.write("user", perf_text("cycles:u", &[(9000, "light"), (1000, "heavy")]));
    let gate = ["digest", "--diff", "periods.perf", "user", "--fail-above", "5"];
    sandbox.run(&gate).fails(3, &["only shares", "`light` went from 0.10% to 90.00%"]);
    sandbox
        .run(&["digest", "periods.perf", "user", "-t", "sum"])
        .ok()
        .says(&["warning", "periods differ"]);
}

#[test]
fn an_event_is_summed_whichever_place_it_has_in_each_input() {
    let sandbox = Sandbox::new();
    let (clock, faults) = (
        perf_text("cpu-clock", &[(1_000_000, "f"); 2]),
        perf_text("faults", &[(3, "g"), (4, "g")]),
    );
    sandbox.write("a", format!("{clock}{faults}")).write("b", format!("{faults}{clock}"));
    assert_eq!(hotspots(&sandbox, &["a", "b", "-t", "sum"]), "time: f 4");
    assert_eq!(hotspots(&sandbox, &["b", "a", "-t", "sum"]), "faults: g 14");
    assert_eq!(hotspots(&sandbox, &["a", "b", "-t", "sum", "--weight=faults"]), "faults: g 14");

    sandbox.write("other", "h 5\n");
    sandbox
        .run(&["digest", "a", "other", "-t", "merge", "--weight=faults"])
        .ok()
        .says(&["left out 5 samples"]);
    sandbox
        .write("faults", faults)
        .write("clock", clock)
        .run(&["convert", "faults", "clock", "-o", "m.pb"])
        .ok();
    assert_eq!(digest(&sandbox, &["m.pb", "--weight=samples"])["measures"], "CPU time");
}
