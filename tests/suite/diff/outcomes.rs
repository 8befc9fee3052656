//! What a diff makes of the elapsed time and the ending that `record` stores.

use serde_json::{Value, json};

use crate::support::*;

/// Writes a run of 400 samples, in the form that `record` gives it.
fn write_run(sandbox: &Sandbox, file: &str, outcome: Value) {
    let sample = |ms| format!("app 7/7 1.{ms:03}000: 1000000 cpu-clock:\n\t10 work (/app)\n\n");
    sandbox.write("run.perf", (0..400).map(sample).collect::<String>());
    let mut profile = sandbox.run(&["convert", "run.perf", "--no-default-transforms"]).ok().json();
    profile["meta"]["profpipe"]["duration"] = outcome["elapsedMs"].clone();
    profile["meta"]["profpipe"]["outcome"] = outcome;
    sandbox.write(file, profile.to_string());
}

fn with_elapsed(sides: &[(&str, &[u32])]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (side, runs) in sides {
        for (run, ms) in runs.iter().enumerate() {
            write_run(&sandbox, &format!("{side}/{run}.json"), json!({"elapsedMs": ms}));
        }
    }
    sandbox
}

#[test]
fn added_waiting_trips_the_gate() {
    let sandbox = with_elapsed(&[("base", &[490, 500, 510]), ("new", &[1490, 1500, 1510])]);
    let args = ["diff", "base", "new", "--fail-slower=5"];
    let text = sandbox.run(&args).fails(3, &["the elapsed time grew by 200.0%"]).stdout;
    // 2.776 × 10 ms × √(2/3) is 4.5% of 500 ms.
    assert!(
        text.contains("200.0% ± 4.5% slower: elapsed time went from 500 ms to 1.5 s"),
        "{text}"
    );
    assert!(text.contains("new: 3 runs of 1.5 s"), "{text}");

    let report = sandbox.run(&[&args[..], &["--json"]].concat()).json();
    assert_eq!([&report["busy"]["change"], &report["elapsed"]["change"]], [0, 1000]);
    let checks = &report["slower_gate"]["checks"];
    assert_eq!([&checks[0]["of"], &checks[1]["of"]], ["busy", "elapsed"]);

    sandbox.run(&["diff", "new", "base", "--fail-slower=5"]).ok();
    let rates = sandbox.run(&[&args[..], &["--per-second", "--json"]].concat()).ok().json();
    assert_eq!(rates["elapsed"], Value::Null);
}

#[test]
fn single_runs_trip_on_much_waiting_but_not_on_jitter() {
    let sandbox = with_elapsed(&[("runs", &[500, 560, 1500])]);
    let diff = |new| sandbox.run(&["diff", "runs/0.json", new, "--fail-slower=5"]);
    assert!(diff("runs/1.json").ok().stdout.contains("elapsed time is taken to vary by 10%"));
    diff("runs/2.json").fails(3, &["the elapsed time grew by 200.0%"]);
}

#[test]
fn elapsed_time_is_kept_while_a_profile_is_of_whole_runs() {
    let sandbox = with_elapsed(&[("runs", &[500, 700])]);
    let diff_after = |args: &[&str], file| {
        sandbox.run(&[&["convert", "-o", file], args].concat()).ok();
        sandbox.run(&["diff", "runs/0.json", file, "--json"]).ok().json()["elapsed"]["new"].clone()
    };
    assert_eq!(diff_after(&["runs/1.json"], "same.jslb"), 700);
    assert_eq!(diff_after(&["runs/1.json", "-t", "focus=work"], "focused.json"), 700);
    assert_eq!(diff_after(&["runs", "-t", "sum"], "sum.json"), 1200);
    assert_eq!(diff_after(&["runs"], "merged.json"), Value::Null);
    assert_eq!(diff_after(&["runs/1.json", "-t", "time-range=..0.1s"], "cut.json"), Value::Null);
    let text = sandbox.run(&["diff", "runs/0.json", "cut.json"]).ok().stdout;
    assert!(text.contains("only some runs have an elapsed time"), "{text}");
}

#[test]
fn a_failed_run_is_never_a_fast_one() {
    let sandbox = with_elapsed(&[("base", &[500, 510])]);
    write_run(&sandbox, "crash.json", json!({"elapsedMs": 5, "failure": "failed"}));
    sandbox.run(&["convert", "base", "crash.json", "-t", "sum", "-o", "sum.json"]).ok();
    sandbox.run(&["convert", "crash.json", "-t", "time-range=..0.1s", "-o", "cut.json"]).ok();
    for new in ["crash.json", "sum.json", "cut.json"] {
        let cause = format!("the command of {new} (new) failed");
        for gate in ["--fail-slower=5", "--fail-above=5"] {
            sandbox.run(&["diff", "base", new, gate]).fails(1, &[&cause]);
        }
        let text = sandbox.run(&["diff", "base", new]).ok().says(&[&cause]).stdout;
        assert!(text.contains("only shares are compared") && !text.contains("faster"), "{text}");
    }
}

#[test]
fn an_interrupted_run_has_a_rate_but_no_total() {
    let sandbox = with_elapsed(&[("base", &[800])]);
    write_run(&sandbox, "new.json", json!({"elapsedMs": 400, "failure": "interrupted"}));
    let args = ["diff", "base", "new.json", "--fail-slower=5", "--per-second"];
    sandbox.run(&args[..4]).fails(1, &["was interrupted", "--per-second"]);
    sandbox.run(&args).fails(3, &["the total grew by 100.0%"]);
}
