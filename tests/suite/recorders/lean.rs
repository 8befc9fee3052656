//! Lean's own trace, `-Dtrace.profiler.output`.

use super::*;
use crate::support::tools::tool;

const EVAL: &str = "Elab.command: Lean.Parser.Command.eval";

#[test]
fn each_sample_ends_a_stretch() {
    assert_near(top("lean-sleep.json", "-t time-range=1s..2s").own(EVAL), 850.0, 50.0);
    let duration = info(&Sandbox::new(), &input("lean-sleep.json"))["duration_ms"].as_f64();
    assert_near(duration.unwrap(), 4200.0, 1.0);
}

#[test]
fn waiting_for_another_task_is_idle() {
    let blocked = read_text(input("lean-sleep.json")).replace(EVAL, "Elab.block");
    let idle = Sandbox::new().write("in", blocked).top("in", "").number("idle");
    assert_near(idle, top("lean-sleep.json", "").own(EVAL), 1e-6);
}

#[test]
fn heartbeats_are_counted_and_are_no_time() {
    let answer = top("lean-heartbeats.json.gz", "");
    assert_eq!([&answer.json["weight"], &answer.json["unit"]], ["heartbeats", "count"]);
    assert!(answer.names().iter().all(|name| answer.own(name) >= 0.0));
}

const TRACE: &str = "-Dtrace.profiler=true -Dtrace.profiler.output=t.json";

#[test]
#[ignore = "needs Lean"]
fn the_recipe_finds_the_planted_slow_declaration() {
    let sandbox = with_program("Slow.lean");
    tool(&sandbox, &format!("lean {TRACE} -Dtrace.profiler.output.pp=true Slow.lean"));
    let answer = sandbox.top("t.json", "--strict");
    let time_of = |declaration: &str| {
        let steps = answer.names().into_iter().filter(|name| name.contains(declaration));
        steps.map(|name| answer.total(name)).fold(0.0, f64::max)
    };
    assert!(time_of("slowDecide") > 100.0 && time_of("slowDecide") > 5.0 * time_of("cheap"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Lean and perf"]
fn a_trace_and_perf_s_samples_stay_apart_on_one_clock() {
    let sandbox = with_program("N.lean");
    tool(
        &sandbox,
        &format!("perf record -q -k mono -e cpu-clock -o p.data -- lean {TRACE} N.lean"),
    );
    sandbox.run(&["convert", "p.data", "t.json", "-o", "both.json"]).ok();
    for (file, weight) in [("p.data", "samples"), ("t.json", "tracing-ms")] {
        let total = |file| sandbox.top(file, &format!("--weight {weight}")).number("total");
        assert_near(total("both.json"), total(file), 1e-3);
    }

    // Both files count from the machine's start, so they say how far apart they begin.
    let first_sample = tool(&sandbox, "perf script -i p.data -F time");
    let first_sample: f64 = first_sample.split(':').next().unwrap().trim().parse().unwrap();
    let trace = read_json(sandbox.path("t.json"));
    let starts = trace["threads"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|it| it["samples"]["time"][0].as_f64());
    let lead = starts.fold(f64::MAX, f64::min) - first_sample * 1e3;
    assert!((10.0..10_000.0).contains(&lead), "{lead}");
    let traced_until = |ms: f64| {
        let range = format!("time-range=0ms..{ms:.0}ms");
        let ran = sandbox.run(&["top", "both.json", "--json", "--weight=tracing-ms", "-t", &range]);
        ran.ok().json()["total"].as_f64().unwrap()
    };
    assert_eq!(traced_until(lead - 5.0), 0.0);
    assert_near(traced_until(lead + 20.0), 20.0, 5.0);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Lean and perf"]
fn a_digest_of_a_recording_says_that_stacks_were_cut() {
    let sandbox = with_program("Slow.lean");
    sandbox.run(&["record", "--recorder=perf", "-o", "p.json.gz", "--", "lean", "Slow.lean"]).ok();
    let digest = sandbox.run(&["digest", "p.json.gz"]).ok().stdout;
    assert!(digest.contains("of the stacks are cut short"), "{digest}");
}
