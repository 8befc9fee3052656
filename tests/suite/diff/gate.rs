//! `profpipe diff` over several runs, and `--fail-slower`.

use serde_json::json;

use crate::queries::report;
use crate::support::*;

/// A folder for each side, with a file for each run. `rest` always weighs 1000.
fn with_runs(sides: &[(&str, &[u32])]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (side, runs) in sides {
        for (run, weight) in runs.iter().enumerate() {
            sandbox.write(
                &format!("{side}/{run}.folded"),
                format!("main;load;parse;lex {weight}\nmain;rest 1000\n"),
            );
        }
    }
    sandbox
}

#[test]
fn a_speed_up_passes_and_growth_that_is_spread_over_callees_trips() {
    let run = |name: &str| {
        let [a, b] = ["a", "b"].map(|side| fixture(&format!("gate/{name}-{side}.folded")));
        Sandbox::new().run(&["diff", &a, &b, "--fail-slower", "5", "--json"])
    };
    let first = &run("fast").ok().json()["changes"]["self"][0];
    assert_eq!((&first["name"], &first["change"]), (&json!("slow"), &json!(-500)));
    let first = &run("spread").fails(3, &["the total grew by 50.0%"]).json()["changes"]["total"][0];
    assert_eq!((&first["name"], &first["change"]), (&json!("parse"), &json!(500)));
}

#[test]
fn the_report_over_runs_is_as_its_snapshot_shows_and_is_written_though_the_gate_trips() {
    let sandbox = with_runs(&[("base", &[90, 100, 110]), ("new", &[290, 300, 310])]);
    sandbox.write("new/0.folded", sandbox.read("new/0.folded") + "main;log 30\n");
    let written = |file| {
        sandbox
            .run(&["diff", "base", "new/*.folded", "--watch=^load", "--fail-slower=5", "-o", file])
            .fails(3, &[]);
        sandbox.read(file)
    };
    snapshot("diff-of-runs", &["c.txt", "c.md", "c.json"].map(written).join("\n"));
}

#[test]
fn growth_must_pass_both_the_limit_and_the_noise() {
    let sandbox = with_runs(&[
        ("base", &[99, 100, 101]),
        ("slower", &[139, 140, 141]),
        ("noisy", &[0, 300, 600]),
    ]);
    let diff = |new, args: &[&str]| sandbox.run(&[&["diff", "base", new], args].concat());
    assert!(diff("slower", &["--fail-slower=5"]).ok().stdout.contains("3.6% ± 0.2% slower"));
    diff("slower", &["--fail-slower=3"]).fails(3, &["the total grew by 3.6%"]);
    diff("slower", &["--fail-slower=5", "--watch=parse"]).fails(3, &["`parse` grew by 40.0%"]);
    let text = diff("noisy", &["--fail-slower=5"]).ok().says(&["too few runs"]).stdout;
    // (1.97 + 0.84)² × 300² / 55² is 235.
    assert!(
        text.contains("~ no change beyond noise") && text.contains("about 235 runs a side"),
        "{text}"
    );
    sandbox.run(&["diff", "slower", "base", "--fail-slower=0", "--watch=parse"]).ok();
    diff("slower", &["--fail-slower=-1"]).fails(2, &["0 or more"]);
    let single =
        sandbox.run(&["diff", "base/1.folded", "slower/1.folded", "--fail-slower=1"]).ok().stdout;
    assert!(single.contains("the noise between runs is not known"), "{single}");
}

#[test]
fn bytes_are_gated_as_time_is_but_not_against_it() {
    let (sandbox, heap) = (with_runs(&[("base", &[1])]), fixture("weights/heap.pb"));
    sandbox.run(&["convert", &heap, &heap, "-t", "sum", "-o", "leak.pb"]).ok();
    let text = sandbox.run(&["diff", &heap, "leak.pb", "--fail-slower=5"]).fails(3, &[]).stdout;
    assert!(text.contains("100.0% more: total went from 1000 bytes to 1.95 KiB"), "{text}");
    sandbox.run(&["diff", "base", &heap, "--fail-slower=5"]).fails(1, &["no weight in common"]);
    sandbox.write("base/heap.pb", read(&heap));
    sandbox.run(&["diff", "base", "base"]).fails(1, &["heap.pb", "samples"]);
}

#[test]
fn rates_are_compared_where_asked() {
    let sandbox = with_runs(&[("base", &[1])]);
    let long = fixture("weights/long-call.speedscope.json");
    sandbox.run(&["convert", &long, "-t", "time-range=..50s", "-o", "short.json"]).ok();
    let text = sandbox.run(&["diff", "short.json", &long, "--fail-slower=5"]).fails(3, &[]).stdout;
    assert!(text.contains("base: 1 run of 50 s") && text.contains("--per-second"), "{text}");
    let rates = report(&sandbox, &["diff", "short.json", &long, "--fail-slower=5", "--per-second"]);
    assert!(rates["busy_change"].as_f64().unwrap().abs() < 0.01, "{rates}");
    sandbox
        .run(&["diff", "base", "base", "--per-second"])
        .fails(1, &["0.folded", "duration is not known"]);
}

#[test]
fn a_pipeline_file_names_the_sides() {
    let sandbox = with_runs(&[("base", &[1, 2]), ("new", &[1, 2, 3])]);
    let args = ["diff", "base", "new", "--json"];
    let pipeline = sandbox.run(&[&args[..], &["--print-pipeline"]].concat()).ok().stdout;
    assert_eq!(
        sandbox.write("p.toml", &pipeline).run(&["run", "p.toml"]).ok().stdout,
        sandbox.run(&args).stdout
    );

    let file = "input = [{ path = 'new', side = 'new' }, { path = 'base/*', side = 'base' }]\n\
                output = [{ use = 'diff', style = 'json' }]";
    let runs = |args: &[&str]| {
        let diff = sandbox.run(&[&["run", "p.toml"], args].concat()).ok().json();
        ["a", "b"].map(|side| diff[side]["runs"].as_u64().unwrap())
    };
    sandbox.write("p.toml", file);
    assert_eq!([runs(&[]), runs(&["base", "new"])], [[2, 3], [3, 2]]);
    sandbox
        .write("p.toml", file.replace(", side = 'new'", ""))
        .run(&["run", "p.toml"])
        .fails(2, &["`side`"]);
    sandbox
        .write("p.toml", file.replace("side = 'new'", "side = 'old'"))
        .run(&["run", "p.toml"])
        .fails(2, &["p.toml:1", "`side`"]);
}

#[test]
fn nothing_trips_only_because_the_sides_are_read_differently() {
    let sandbox = Sandbox::new();
    for (base, new, flag) in [
        ("find? 100\nfindIdx 900\n", "findIdx 900\n", "--watch=find?"),
        ("find? 100\nfindIdx 900\n", "findIdx 900\n", "--transform=focus=find?"),
        ("int_free 500\nf 500\n", "_int_free 500\nf 500\n", "--watch=_int_free"),
        ("work 1000\npoll 5000\n", "work 1000\npoll 5000\nentry_SYSCALL_64 1\n", "--watch=poll"),
    ] {
        sandbox.write("a.folded", base).write("b.folded", new);
        let ran = sandbox.run(&["diff", "a.folded", "b.folded", flag, "--fail-slower=5"]);
        // Nothing is left of the new side, and that is no run to judge by.
        let status = i32::from(flag.contains("focus"));
        assert_eq!(ran.status, Some(status), "{flag}: {}{}", ran.stdout, ran.stderr);
    }
    sandbox.write("a.folded", "f (a.py:3) 500\n").write("b.folded", "f (a.py:4) 500\n");
    sandbox.run(&["diff", "a.folded", "b.folded", "--watch=f a.py:4"]).ok().says(&["names a line"]);
}

#[test]
fn a_broken_run_is_named() {
    let sandbox = with_runs(&[("base", &[1, 2, 3]), ("new", &[1, 2])]);
    let text = sandbox.write("new/x.folded", "main 3\n").run(&["diff", "base", "new"]).ok().stdout;
    assert!(text.contains("perhaps broken: new/x.folded\n"), "{text}");
}

#[test]
fn a_gate_does_not_watch_what_neither_side_has() {
    let sandbox = with_runs(&[("base", &[1, 2]), ("new", &[1, 2])]);
    let args = ["diff", "base", "new", "--watch=prase"];
    let text = sandbox.run(&args).ok().says(&["`prase` matched nothing"]).stdout;
    assert!(text.contains("no match: prase"), "{text}");
    for gate in ["--fail-slower=5", "--fail-above=5"] {
        sandbox.run(&[&args[..], &[gate]].concat()).fails(1, &["`prase` has no weight on either"]);
    }
}

#[test]
fn a_plainly_new_or_gone_function_is_found_among_many() {
    let sandbox = Sandbox::new();
    let others: String = (0..80).map(|number| format!("main;f{number} 50\n")).collect();
    for (run, count) in [43, 53, 64, 80, 75].into_iter().enumerate() {
        let once = if run == 0 { "main;once 300\n" } else { "" };
        sandbox.write(&format!("without/{run}.folded"), &others);
        sandbox.write(&format!("with/{run}.folded"), format!("{others}{once}main;log {count}\n"));
    }
    for (base, new, list) in [("without", "with", "new"), ("with", "without", "gone")] {
        let report = report(&sandbox, &["diff", base, new]);
        let rows = report["changes"][list].as_array().unwrap();
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["name"])), ["log"]);
    }
}

#[test]
fn a_side_has_the_counts_of_its_runs_though_their_rates_differ() {
    let sandbox = with_runs(&[("source", &[200])]);
    let mut profile = sandbox.run(&["convert", "source"]).ok().json();
    profile["meta"]["profpipe"]["intervalIsMadeUp"] = false.into();
    for interval in [1, 2] {
        profile["meta"]["interval"] = interval.into();
        sandbox.write(&format!("runs/{interval}.json"), profile.to_string());
    }
    let diff = report(&sandbox, &["diff", "runs", "runs"]);
    // 1200 samples each, of 1 ms and of 2 ms.
    assert_eq!([&diff["a"]["busy"], &diff["busy"]["base"]], [1200, 1800]);
    let text = sandbox.run(&["diff", "runs", "runs"]).ok().stdout;
    assert!(text.contains("sampled at different rates"), "{text}");
}

#[test]
fn the_gate_on_shares_says_that_it_is_blind_to_speed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.folded", "f 100\n").write("b.folded", "f 500\n");
    let text = sandbox.run(&["diff", "a.folded", "b.folded", "--fail-above=2"]).ok().stdout;
    let verdict = text.lines().find(|line| line.starts_with("gate passed")).unwrap();
    assert!(text.contains("400.0%") && verdict.contains("shares alone"), "{text}");
}

#[test]
fn the_number_of_rows_is_chosen_as_in_other_reports() {
    let sandbox = Sandbox::new();
    let profile = |count| (0..30).map(|number| format!("f{number} {count}\n")).collect::<String>();
    sandbox.write("a.folded", profile(100)).write("b.folded", profile(900));
    let rows = |most| {
        let diff = report(&sandbox, &["diff", "a.folded", "b.folded", "-n", most]);
        diff["changes"]["self"].as_array().unwrap().len()
    };
    assert_eq!(["2", "0"].map(rows), [2, 30]);
}

#[test]
fn a_side_may_be_a_folder_of_folders_of_runs() {
    let sandbox = with_runs(&[("base/1", &[1]), ("base/2", &[2, 3]), ("new/1", &[1])]);
    let diff = report(&sandbox, &["diff", "base", "new"]);
    assert_eq!([&diff["a"]["runs"], &diff["b"]["runs"]], [3, 1]);
    assert_eq!(diff["a"]["input"], "base");
    assert_eq!(report(&sandbox, &["digest", "--diff", "new", "base"])["b"]["runs"], 3);

    // What `record` leaves of a run that failed.
    std::fs::create_dir(sandbox.path("new/2")).unwrap();
    sandbox.run(&["diff", "base", "new"]).fails(1, &["new/2", "there is no profile"]);
}
