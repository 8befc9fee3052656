//! Many inputs, which are let go one by one, and shapes that tempt a report into quadratic work.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::top::assert_near;
use crate::support::*;

fn jsonl(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

/// Of `work` 3 samples, and one of each of 300 other functions.
fn sampled_every(ms: f64, pid: usize) -> String {
    let header = [
        json!({"type": "profile", "version": 1, "interval": ms, "caveats": [{"kind": "lost-samples", "text": format!("{pid} samples were lost")}]}),
        json!({"type": "weight", "name": "samples", "unit": "samples"}),
        json!({"type": "thread", "thread": "t", "name": "worker", "pid": pid, "tid": pid}),
    ];
    let sample = |name: String, count| json!({"stack": ["main", name], "weights": {"samples": count}, "thread": "t"});
    let others = (0..300).map(|number| sample(format!("f{number}"), 1));
    jsonl(header.into_iter().chain([sample("work".into(), 3)]).chain(others))
}

#[test]
fn a_sum_in_batches_is_the_sum_of_all() {
    let sandbox = Sandbox::new();
    for folder in ["two", "each"] {
        std::fs::create_dir(sandbox.path(folder)).unwrap();
    }
    for number in 0..120 {
        sandbox.write(
            &format!("two/{number:03}.jsonl"),
            sampled_every([1.0, 2.0][number % 2], number),
        );
        sandbox
            .write(&format!("each/{number:03}.jsonl"), sampled_every((1 + number) as f64, number));
    }
    for (folder, ms_of_one_sample_each) in [("two", 180.0), ("each", 120.0 * 121.0 / 2.0)] {
        let top = sandbox.top(folder, "");
        assert_eq!(top.own("work"), 3.0 * ms_of_one_sample_each);
        assert_eq!(top.json["other_weights"], json!(["samples"]));
        assert_eq!(
            top.json["caveats"],
            json!(["in 120 of 120 inputs, as in one: 0 samples were lost"])
        );
        assert_eq!(sandbox.top(folder, "--weight=samples").own("work"), 360.0);
        assert_eq!(top.json["rows"], sandbox.top(folder, "-t merge").json["rows"]);
    }
    let on_threads = |threads| {
        let mut command = sandbox.command(&["convert", "two", "-t", "sum", "--to", "snapshot"]);
        Ran::of(command.env("RAYON_NUM_THREADS", threads)).ok().stdout
    };
    assert!(on_threads("1") == on_threads("5"));
}

#[test]
fn inputs_are_merged_only_where_threads_or_times_matter() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", sampled_every(1.0, 1)).write("b.jsonl", sampled_every(1.0, 2));
    for (command, join) in [
        ("top -t hide=f1", "summed"),
        ("convert --to flamegraph -o out.svg", "summed"),
        ("top -t merge", "merged"),
        ("top --by process", "merged"),
        ("tree --thread 2", "merged"),
        ("top -t threads=worker", "merged"),
        ("top --set merge.align=zero", "merged"),
        ("convert --to folded --set folded.threads=true", "merged"),
    ] {
        let args = Vec::from_iter(command.split(' ').chain(["a.jsonl", "b.jsonl"]));
        sandbox.run(&args).ok().says(&[&format!("{join} 2 profiles")]);
    }
}

#[test]
fn a_report_on_a_fleet_adds_up_the_inputs_that_have_no_timeline() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("fleet")).unwrap();
    let info =
        |flags: &[&str]| sandbox.run(&[&["info", "fleet", "--json"], flags].concat()).ok().json();
    let totals = |info: Value| {
        Vec::from_iter(
            info["threads"].as_array().unwrap().iter().map(|it| it["total"].as_u64().unwrap()),
        )
    };
    for number in 0..20 {
        sandbox.write(&format!("fleet/{number:02}.folded"), "main;work 3\n");
    }
    assert_eq!(totals(info(&[])), [3; 20]);
    sandbox.write("fleet/20.folded", "main;rest 4\n");
    assert_eq!(totals(info(&[])), [64]);
    assert_eq!(totals(info(&["-t", "merge"])).len(), 21);
    assert_eq!(sandbox.top("fleet", "--thread=rest").number("total"), 4.0);
    for (output, join) in [("page.html", "summed"), ("all.json", "merged")] {
        sandbox
            .run(&["convert", "fleet", "-o", output])
            .ok()
            .says(&[&format!("{join} 21 profiles")]);
    }

    // An input with a timeline keeps it, beside the sum of the others.
    let timed = [
        json!({"type": "profile", "version": 1, "interval": 1}),
        json!({"stack": ["main", "late"], "time": 5}),
        json!({"type": "marker", "name": "request", "start": 4, "end": 6}),
    ];
    sandbox.write("fleet/10.jsonl", jsonl(timed));
    let mixed = info(&[]);
    assert_eq!(mixed["markers"], 1);
    assert_eq!(totals(mixed), [64, 1]);
}

#[test]
fn a_summed_fleet_has_the_weights_duration_and_processes_of_its_merge() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("fleet")).unwrap();
    for pid in 1..=21 {
        // Each lasts 10 s, and starts 1 s after the one before.
        let start = 1.7e12 + 1000.0 * f64::from(pid);
        let lines = [
            json!({"type": "profile", "version": 1, "interval": 10, "date": start, "duration": 10_000}),
            json!({"type": "thread", "thread": "t", "name": "main", "pid": pid, "tid": 1, "process": "app"}),
            json!({"stack": ["work"], "thread": "t"}),
        ];
        sandbox.write(&format!("fleet/{pid:02}.jsonl"), jsonl(lines));
    }
    let info =
        |more: &[&str]| sandbox.run(&[&["info", "fleet", "--json"], more].concat()).ok().json();
    let summed = info(&[]);
    assert_eq!((&summed["duration_ms"], &summed["total"]), (&json!(30_000), &json!(21)));
    assert_eq!(summed["threads"][0]["thread"], "main (app:1)");

    // The folded sample takes its interval by all inputs, and not by the summed ones alone.
    let timed = [
        json!({"type": "profile", "version": 1, "interval": 2}),
        json!({"stack": ["late"], "time": 5}),
    ];
    sandbox.write("a.folded", "main 1\n").write("b.jsonl", jsonl(timed));
    let merged = info(&["a.folded", "b.jsonl", "-t", "merge"]);
    assert_eq!(merged["total"], 21 * 10 + 1 + 2);
    assert_eq!(info(&["a.folded", "b.jsonl"])["total"], merged["total"]);
}

#[test]
fn a_diff_counts_the_runs_that_it_has_let_go() {
    let sandbox = Sandbox::new();
    for side in ["base", "new"] {
        std::fs::create_dir(sandbox.path(side)).unwrap();
    }
    for run in 0..20 {
        let work = 1000 + 100 * (run % 2);
        sandbox.write(&format!("base/{run:02}.folded"), format!("main;step;work {work}\n"));
        let late = if run >= 10 { "main;late;leaf 400\n" } else { "" };
        sandbox.write(
            &format!("new/{run:02}.folded"),
            format!("main;step;work {}\n{late}", work + 500),
        );
    }
    let diff = sandbox.run(&["diff", "base", "new", "--json", "--watch", "late"]).ok().json();
    assert_eq!((&diff["a"]["runs"], &diff["b"]["busy"]), (&json!(20), &json!(1750)));
    let work = &diff["changes"]["self"][0];
    assert_eq!((&work["name"], &work["change"]), (&json!("work"), &json!(500)));
    // Each side has a variance of 50² × 20 / 19, and tables have t = 2.0244 for 38 degrees of freedom.
    assert_near(work["margin"].as_f64().unwrap(), 2.0244 * (2.0 * 2500.0 / 19.0_f64).sqrt(), 0.01);
    assert_eq!(diff["watch"][0]["weight"]["new"], 200);
    let new = diff["changes"]["new"].as_array().unwrap();
    assert_eq!(Vec::from_iter(new.iter().map(|it| &it["name"])), ["late", "leaf"]);

    // With a second output, all runs are held.
    let pipeline = "input = [{ path = 'base', side = 'base' }, { path = 'new', side = 'new' }]\n\
        output = [{ use = 'diff', path = 'held.json', watch = ['late'] }, { use = 'diff', path = 'held.html' }]";
    sandbox.write("p.toml", pipeline).run(&["run", "p.toml"]).ok();
    assert_eq!(read_json(sandbox.path("held.json"))["changes"], diff["changes"]);

    sandbox.write("new/20.folded", "main;wo?rk 5\n");
    let ran = sandbox.run(&["diff", "base", "new", "--watch", "wo?rk"]);
    ran.fails(1, &["20.folded", "`wo?rk` is a function's name here"]);
}

#[test]
fn thousands_of_stages_take_several_inputs() {
    let (sandbox, stages) = (Sandbox::new(), "[[transform]]\nuse = 'demangle'\n".repeat(3000));
    let pipeline = format!(
        "input = [{{ path = ['a', 'a'] }}]\noutput = [{{ use = 'folded' }}]\n{stages}[[transform]]\nuse = 'sum'"
    );
    sandbox.write("a", "main;work 1\n").write("p.toml", pipeline);
    assert_eq!(sandbox.run(&["run", "p.toml"]).ok().stdout, "main;work 2\n");
}

#[test]
fn a_late_failure_leaves_no_half_of_a_report() {
    let sandbox = Sandbox::new();
    sandbox.write("a.folded", "main 1\n").write("b.pb.gz", gzip(b"\x0a\x7f"));
    let ran =
        sandbox.run(&["digest", "a.folded", "a.folded", "b.pb.gz"]).fails(1, &["error: b.pb.gz: "]);
    assert_eq!(ran.stdout, "");
}

#[cfg(target_os = "linux")]
#[test]
fn many_inputs_fit_where_holding_them_does_not() {
    let sandbox = Sandbox::new();
    let sample = json!({"stack": ["main"], "weights": {"samples": 1}, "labels": {"text": "x".repeat(500_000)}});
    sandbox.write("one", jsonl([json!({"type": "profile", "version": 1}), sample]));
    std::fs::create_dir(sandbox.path("fleet")).unwrap();
    for number in 0..120 {
        std::fs::hard_link(sandbox.path("one"), sandbox.path(&format!("fleet/{number}.jsonl")))
            .unwrap();
    }
    let within_50_mb = |command: &str| {
        let script = format!("ulimit -d 50000; exec \"$0\" {command} --no-default-transforms");
        let mut shell = sandbox.program("sh");
        shell.env("MALLOC_ARENA_MAX", "1").env("RAYON_NUM_THREADS", "2");
        shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_profpipe")])
            .output()
            .unwrap()
            .status
            .success()
    };
    for command in ["convert fleet -t sum -o sum.json", "top fleet", "diff one fleet"] {
        assert!(within_50_mb(command), "{command}");
    }
    assert!(!within_50_mb("top fleet -t merge"));
}

#[test]
fn a_deep_recursion_is_inverted_as_a_shallow_one_is() {
    const DEPTH: usize = 900;
    let names = Vec::from_iter((0..DEPTH).map(|depth| if depth % 300 == 7 { "g" } else { "f" }));
    let (mut folded, mut expected) = (String::new(), BTreeMap::<String, u64>::new());
    for depth in 1..=DEPTH {
        let weight = 1 + depth as u64 % 3;
        folded += &format!("{} {weight}\n", names[..depth].join(";"));
        let mut path = String::new();
        for name in names[..depth].iter().rev() {
            path += name;
            *expected.entry(path.clone()).or_default() += weight;
        }
    }
    let total: u64 = expected["f"] + expected["g"];
    expected.retain(|_, weight| *weight * 100 >= total);

    let sandbox = Sandbox::new();
    let tree =
        sandbox.write("in.folded", folded).run(&["tree", "in.folded", "--inverted", "--json"]);
    let (mut path, mut found) = (String::new(), BTreeMap::new());
    for row in tree.ok().json()["rows"].as_array().unwrap() {
        path.truncate(row["depth"].as_u64().unwrap() as usize);
        path += row["name"].as_str().unwrap();
        found.insert(path.clone(), row["total"].as_u64().unwrap());
    }
    assert!(found.len() > 290 && found == expected);
}
