//! Numbers mean what they say: what a weight measures decides what is summed, compared and idle.

mod joined;
mod labels;
mod real_tools;
mod stretches;
mod sum;

use serde_json::{Value, json};

use crate::support::*;

/// A folder with the files of `tests/fixtures/weights`.
fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in files_in(&fixture("weights")) {
        sandbox.write(file_name(&file), std::fs::read(&file).unwrap());
    }
    sandbox
}

fn digest(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[&["digest", "--json"], args].concat()).ok().json()
}

/// The weight's name, and each function's self weight.
fn hotspots(sandbox: &Sandbox, args: &[&str]) -> String {
    let digest = digest(sandbox, &[args, &["--set=digest.min_share=0"]].concat());
    let row = |row: &Value| format!("{} {}", row["name"].as_str().unwrap(), row["self"]);
    let rows: Vec<String> = digest["hotspots"].as_array().unwrap().iter().map(row).collect();
    format!("{}: {}", digest["weight"].as_str().unwrap(), rows.join(", "))
}

fn perf_text(event: &str, samples: &[(u64, &str)]) -> String {
    let lines = (1..)
        .zip(samples)
        .map(|(time, (period, name))| format!("a 1 {time}.0: {period} {event}: 4a0 {name} (/a)\n"));
    lines.collect()
}

#[test]
fn samples_weigh_their_period_where_that_varies() {
    let sandbox = with_inputs();
    assert_eq!(hotspots(&sandbox, &["periods.perf", "--strict"]), "cycles: heavy 999, light 1");
    assert!(
        sandbox
            .run(&["digest", "periods.perf"])
            .ok()
            .stdout
            .contains("in cycles\n    99.9%     999  heavy")
    );
    assert_eq!(
        hotspots(&sandbox, &["periods.perf", "--weight", "samples"]),
        "samples: heavy 1, light 1"
    );
    let viewed = sandbox
        .run(&["convert", "periods.perf"])
        .ok()
        .says(&["the viewer shows the weight cycles (also kept: samples)"]);
    assert_eq!(viewed.json()["threads"][0]["samples"]["weight"], json!([1, 999]));

    sandbox.write("constant", perf_text("cycles:u", &[(5, "f"), (5, "f")]));
    assert_eq!(hotspots(&sandbox, &["constant"]), "samples: f 2");
    assert_eq!(hotspots(&sandbox, &["constant", "--weight", "cycles"]), "cycles:u: f 10");
}

#[test]
fn one_event_is_shown_at_a_time() {
    let sandbox = with_inputs();
    assert_eq!(hotspots(&sandbox, &["two-events.perf"]), "cycles: knead 100");
    let ran = sandbox
        .run(&["digest", "two-events.perf", "--strict"])
        .ok()
        .says(&["left out: samples, cache-misses"]);
    assert!(
        ran.stdout.contains("weight cycles   others: samples, cache-misses\n"),
        "{}",
        ran.stdout
    );
    assert_eq!(
        hotspots(&sandbox, &["two-events.perf", "--weight=samples", "--strict"]),
        "samples: knead 1"
    );

    let second = ["two-events.perf", "--weight=cache-misses", "--strict"];
    assert_eq!(hotspots(&sandbox, &second), "cache-misses: fetch 300");
    for output in ["o.json", "o.sym", "o.pb.gz", "o.speedscope.json", "o.folded"] {
        sandbox.run(&[&["convert", "-o", output], &second[..]].concat()).ok();
        assert_eq!(sandbox.folded(&[output]), "fetch 300\n", "{output}");
    }
    // A filter that leaves only the other event's samples does not make it the default.
    assert_eq!(hotspots(&sandbox, &["two-events.perf", "-t", "focus=fetch"]), "cycles: ");
    sandbox.refuses(
        &["two-events.perf", "--weight=cache-mises"],
        1,
        &["did you mean `cache-misses`"],
    );
}

#[test]
fn the_cores_of_a_hybrid_processor_count_one_event() {
    let sandbox = with_inputs();
    assert_eq!(hotspots(&sandbox, &["hybrid.perf", "--strict"]), "cycles: knead 400");
    assert_eq!(
        sandbox.folded(&["hybrid.perf", "--set=folded.weight=cpu_core/cycles/"]),
        "knead 300\n"
    );
}

#[test]
fn a_diff_compares_a_weight_that_both_sides_have() {
    let sandbox = with_inputs();
    for (sides, weight) in
        [(["allocs.pb", "heap.pb"], "alloc_space"), (["heap.pb", "allocs.pb"], "inuse_space")]
    {
        let diff = digest(&sandbox, &["--diff", "--strict", sides[0], sides[1]]);
        assert_eq!([&diff["weight"], &diff["a"]["weight"], &diff["b"]["weight"]], [weight; 3]);
        assert_eq!((&diff["busy_change"], &diff["self"]), (&json!(0), &json!([])));
    }
    // Half as many samples, of twice the period.
    sandbox
        .write("fine", perf_text("cycles", &[(5, "f"); 4]))
        .write("coarse", perf_text("cycles", &[(10, "f"); 2]));
    let diff = digest(&sandbox, &["--diff", "fine", "coarse"]);
    assert_eq!((&diff["weight"], &diff["busy_change"]), (&json!("cycles"), &json!(0)));
}

#[test]
fn a_diff_of_unlike_weights_compares_only_shares_and_warns() {
    let sandbox = with_inputs();
    sandbox
        .write("faults", perf_text("faults", &[(1, "f"); 2]))
        .write("clock", perf_text("cpu-clock", &[(1, "f"); 4]));
    sandbox.run(&["convert", "allocs.pb", "-o", "allocs.sym"]).ok();
    sandbox.run(&["convert", "heap.pb", "-o", "heap.sym"]).ok();
    for [a, b] in [["cpu.pb", "mutex.pb"], ["allocs.sym", "heap.sym"], ["faults", "clock"]] {
        let diff = sandbox
            .run(&["digest", "--diff", "--json", a, b])
            .ok()
            .says(&["warning", "only shares"])
            .json();
        assert!(diff["weight"].is_null() && diff["busy_change"].is_null(), "{diff}");
        sandbox
            .run(&["convert", a, b, "-o", "d.svg", "--set=flamegraph.diff=true"])
            .fails(1, &["cannot compare"]);
    }
}

#[test]
fn unlike_weights_stay_apart_in_a_merge_and_a_sum() {
    let sandbox = with_inputs();
    for transform in ["merge", "sum"] {
        sandbox
            .run(&["convert", "cpu.pb", "mutex.pb", "-t", transform, "-o", "m.pb.gz", "--strict"])
            .ok();
        assert_eq!(hotspots(&sandbox, &["m.pb.gz"]), "cpu: work 1000000000");
        assert_eq!(hotspots(&sandbox, &["m.pb.gz", "--weight=delay"]), "delay: lock 9000000000");
    }
    let folded = sandbox.run(&["convert", "cpu.pb", "mutex.pb", "--to=folded"]).ok();
    assert_eq!(
        folded.says(&["warning: left out 1 weighted stack", "weight cpu (left out: delay)"]).stdout,
        "work 1000000000\n"
    );
    sandbox
        .run(&["convert", "cpu.pb", "mutex.pb", "-o", "m.json"])
        .ok()
        .says(&["keep their own (delay)"]);
    assert_eq!(hotspots(&sandbox, &["m.json", "--weight=delay"]), "delay: lock 9000000000");

    // Both are called `samples`.
    sandbox
        .write("faults", perf_text("faults", &[(1, "f"); 2]))
        .write("clock", perf_text("cpu-clock", &[(1, "g"); 4]));
    assert_eq!(sandbox.folded(&["clock", "faults"]), "g 4\n");
    assert_eq!(sandbox.folded(&["clock", "faults", "--weight=page-faults-samples"]), "f 2\n");
    sandbox.write("more", perf_text("page-faults", &[(3, "f"), (4, "h")]));
    assert_eq!(sandbox.folded(&["faults", "more"]), "f 5\nh 4\n");
}

#[test]
fn what_a_weight_measures_survives_our_own_files() {
    let sandbox = with_inputs();
    sandbox
        .write("faults", perf_text("faults", &[(7, "poll"); 2]))
        .write("cycles", perf_text("cycles", &[(7, "poll"); 2]));
    let line = |file: &str| {
        let text = sandbox.run(&["digest", file]).ok().stdout;
        text.lines()
            .find(|line| line.starts_with("weight "))
            .unwrap()
            .split("   ")
            .next()
            .unwrap()
            .to_owned()
    };
    for (input, expected) in [
        ("faults", "weight samples (page-faults, 1 in 7)"),
        ("cycles", "weight samples (CPU time, every 7 cycles)"),
        ("periods.perf", "weight cycles"),
        ("mutex.pb", "weight delay (waiting)"),
        ("heap.pb", "weight inuse_space (retained memory)"),
        (&fixture("macos-sample/forms.txt"), "weight samples (wall time, every 10 ms)"),
    ] {
        assert_eq!(line(input), expected);
        for output in ["o.json", "o.sym", "o.pb.gz"] {
            sandbox.run(&["convert", input, "-o", output]).ok();
            assert_eq!(line(output), expected, "{input} as {output}");
        }
    }
}

#[test]
fn a_speedscope_file_of_ours_does_not_turn_waiting_or_events_into_time() {
    let sandbox = with_inputs();
    for (input, weight) in [("mutex.pb", "delay"), ("periods.perf", "cycles")] {
        sandbox.run(&["convert", input, "-o", "o.speedscope.json"]).ok();
        assert_eq!(digest(&sandbox, &["--diff", input, "o.speedscope.json"])["weight"], weight);
        assert!(digest(&sandbox, &["--diff", "cpu.pb", "o.speedscope.json"])["weight"].is_null());
    }
}

#[test]
fn only_time_can_be_idle() {
    let sandbox = with_inputs();
    let objects = digest(&sandbox, &["heap.pb", "--set", "digest.weight=alloc_objects"]);
    assert_eq!([&objects["idle"], &objects["busy"]], [0, 100]);
    assert_eq!(digest(sandbox.write("time", "accept 90\ncache 10\n"), &["time"])["idle"], 90);
}

#[test]
fn an_empty_pprof_file_keeps_its_types() {
    let sandbox = with_inputs();
    sandbox.run(&["convert", "empty.pb.gz", "-o", "x.pb.gz"]).ok();
    assert_eq!(hotspots(&sandbox, &["x.pb.gz"]), "cpu: ");
    let strings = b"\x32\x07samples\x32\x05count\x32\x03cpu\x32\x0bnanoseconds";
    assert!(read(sandbox.path("x.pb.gz")).ends_with(strings));
}

#[test]
fn go_s_endings_choose_pprof() {
    let sandbox = with_inputs();
    for output in ["o.pb", "o.prof", "default.pgo"] {
        sandbox
            .run(&["convert", "cpu.pb", "-o", output])
            .ok()
            .says(&[&format!("wrote {output} (pprof)")]);
    }
}

#[test]
fn austin_s_numbers_are_microseconds_and_its_ids_are_threads() {
    let (sandbox, wall) = (Sandbox::new(), fixture("austin/wall.txt"));
    let found = digest(&sandbox, &[&wall, "--strict"]);
    assert_eq!(
        [&found["total"], &found["unit"], &found["measures"]],
        [&json!(20739), &json!("microseconds"), &json!("wall time")]
    );
    assert_eq!(hotspots(&sandbox, &[&wall]), "wall: Cart.total 10200, fetch 10200, (no stack) 339");
    assert_eq!(
        digest(&sandbox, &[&wall, "--list-threads"])["threads"].as_array().unwrap().len(),
        2
    );

    let full = fixture("austin/full.txt");
    let totals = |weight: &str| {
        let found = digest(&sandbox, &[&full, "--weight", weight]);
        ["total", "idle"].map(|key| found[key].as_i64().unwrap())
    };
    assert_eq!(["wall", "cpu", "memory"].map(totals), [[6125, 1005], [5120, 0], [3072, 0]]);
    sandbox
        .write("bare", "P1;T1;a.py:f:1 5\n")
        .run(&["digest", "bare"])
        .ok()
        .says(&["(austin: ", "no line `# mode:`"]);
    sandbox.write("odd", "# austin: 9\n# mode: heat\n").refuses(
        &["odd"],
        1,
        &["odd: line 2: the mode \"heat\""],
    );
}

#[test]
fn a_cpuprofile_s_samples_last_until_the_next() {
    let node =
        |id: u32, name: &str| json!({"id": id, "parent": 1, "callFrame": {"functionName": name}});
    let root = json!({"id": 1, "callFrame": {"functionName": "(root)"}});
    let profile = json!({
        "nodes": [root, node(2, "slow"), node(3, "quick")],
        "samples": [2, 3, 3, 3], "timeDeltas": [50, 7000, 1000, 1000], "startTime": 0, "endTime": 9550,
    });
    let sandbox = Sandbox::new();
    sandbox.write("in", profile.to_string());
    assert_eq!(hotspots(&sandbox, &["in"]), "samples: quick 3, slow 1");
    assert_eq!(hotspots(&sandbox, &["in", "--weight=time"]), "time: slow 7000, quick 2500");
}
