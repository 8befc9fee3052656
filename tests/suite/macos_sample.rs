//! Reports of macOS's `sample`: whole, pasted, cut and damaged.

use crate::support::*;

const TO_FOLDED: [&str; 7] =
    ["convert", "-", "--no-default-transforms", "--to", "folded", "--set", "folded.threads=true"];

fn report() -> String {
    read_text(fixture("macos-sample/forms.txt"))
}

fn folded(report: &str) -> Ran {
    Sandbox::new().run_with_input(&TO_FOLDED, report)
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn old_reports_show_own_time_as_a_call_and_that_is_not_recursion() {
    assert_eq!(
        folded(&read_text(fixture("macos-sample/snow-leopard.txt"))).ok().stdout,
        "Thread_1a03;start;main;0x1009a1611 15\n\
         Thread_1a03;start;main;Thread_add 5\n\
         Thread_1a03;start;main;total(int) 10\n\
         Thread_1a03;start;main;total(int);total(int) 20\n\
         Thread_2703 (com.apple.libdispatch-manager);start_wqthread;kevent 50\n\
         io: disk;start_wqthread;write 4\n"
    );
}

#[test]
fn a_thread_with_a_hexadecimal_name_is_not_taken_for_perfs_text() {
    let paste = "6 Thread_39: M_ a745ab7cba6f884e 2024\n+ 6 start  (in dyld) + 8  [0x1274]\n";
    folded(paste).ok().says(&["(macos-sample: 6 samples"]);
}

#[test]
fn a_pasted_report_reads_as_the_original() {
    let whole = report();
    let graph = &whole[whole.find("    100 Thread_501").unwrap()..whole.find("\nTotal").unwrap()];
    let expected = folded(&whole).ok().stdout;
    for (how, paste) in [
        ("fenced", format!("It hangs 3\n\n```text\n{whole}```\n2 of us see it.\n")),
        ("fenced graph", format!("Look:\n```\n{graph}```\n2 of us see it.\n+1 from me\n")),
        ("prose below", format!("{graph}\n2 of us see it.\n")),
        ("graph alone", graph.into()),
        ("from the first count", graph.trim_start().into()),
        ("outdented", each_line(graph, |line| line[4..].into())),
        ("indented", each_line(&whole, |line| format!("\t{line}"))),
        ("quoted", each_line(&whole, |line| format!("> {line}"))),
        ("quoted twice", each_line(graph, |line| format!("> > {line}"))),
        ("double-spaced", whole.replace('\n', "\r\n\r\n")),
        ("no-break spaces", each_line(graph, |line| line.replace("  ", "\u{a0} "))),
        ("trimmed", each_line(&whole, |line| line.trim().into())),
    ] {
        let ran = folded(&paste);
        assert_eq!(ran.stdout, expected, "{how}: {}", ran.stderr);
    }
}

#[test]
fn lost_indentation_is_recovered_only_where_one_reading_remains() {
    let provable = "9 Thread_1\n9 a\n6 b\n+ 6 c\n+ 5 d\n3 e\n2 f\n";
    assert_eq!(
        folded(provable).ok().stdout,
        "Thread_1;a;b;c 1\nThread_1;a;b;c;d 5\nThread_1;a;e 1\nThread_1;a;e;f 2\n"
    );
    // 30 samples fit beside the 70 on the line before, and also under them.
    folded(&each_line(&report(), squeezed)).fails(1, &["line 22: the indentation is lost"]);
}

#[test]
fn a_report_cut_anywhere_in_its_graph_gives_a_warning_and_no_half_name() {
    let whole = report();
    let start = whole.find("+     ! 15 closure").unwrap();
    // 40 are missing under `main` and 25 under its callee, and the last line's 6 may have callees.
    for length in [0, 3, 9, 11, 16, 45] {
        let ran = folded(&whole[..start + length]).ok().says(&["cut short", "up to 71 samples"]);
        assert!(ran.stdout.contains("sendEvent:] 25\n"), "{length}: {}", ran.stdout);
    }
    let header = &whole[..whole.find("Call graph").unwrap()];
    assert_eq!(folded(header).ok().says(&["no samples"]).stdout, "");
    assert!(!folded(&whole).ok().stderr.contains("warning"));
}

#[test]
fn damage_is_an_error_with_its_line() {
    for (from, to, message) in [
        ("! 15 closure", "! 26 closure", "line 33: the counts under line 26 add up to 61"),
        ("100 Thread_501", "99 Thread_501", "line 18: the counts under line 17 add up to 100"),
        ("! 15 closure", "! 1x closure", "line 33: expected a count"),
        ("  5 <dedup", "  -5 <dedup", "line 39: expected a count"),
        ("100 Thread_500", "1O0 Thread_500", "line 23: expected a count"),
        ("! 15 closure", "! 99999999999999999999 closure", "line 33: the count is too large"),
        ("! 15 closure", "!  15 closure", "line 33: its indentation fits no line"),
        ("    +     ! 15", "    [...]\n    +     ! 15", "line 33: expected a count"),
        ("    100 Thread_501\n", "", "line 17: this frame is in no thread"),
    ] {
        folded(&report().replacen(from, to, 1)).fails(1, &[message]);
    }
    let args = ["convert", "-", "--from", "macos-sample"];
    Sandbox::new().run_with_input(&args, "hello\n").fails(1, &["there is no call graph"]);
}

#[test]
fn what_cannot_be_read_is_not_dropped_silently() {
    let whole = report();
    let from_the_middle = &whole[whole.find("    +       70").unwrap()..];
    folded(from_the_middle).ok().says(&["left out a frame above the first thread (2 times)"]);
    folded(&report().repeat(2)).ok().says(&["left out a second report"]);
}

#[test]
fn the_reports_of_memory_tools_are_not_taken_for_samples() {
    let leaks = "Process: a [1]\nAnalysis Tool:   /usr/bin/malloc_history\n\nCall graph:\n\
                 \x20   9 Thread_1\n      9 malloc  (in a) + 1  [0x1]\n";
    folded(leaks).fails(1, &["not recognised"]);
}

#[test]
fn huge_counts_and_deep_stacks_are_kept() {
    let report =
        format!("1000000000000 Thread_1\n{}", "1000000000000 f (in a) [0x1]\n".repeat(100_000));
    let expected = format!("Thread_1{} 1000000000000\n", ";f".repeat(100_000));
    assert!(folded(&report).ok().stdout == expected);
}

mod corpus {
    use std::collections::BTreeMap;

    use serde_json::Value;

    use super::*;

    /// By function and library, over all threads.
    type SelfWeights = BTreeMap<(String, String), u64>;

    fn self_weights(profile: &Value) -> SelfWeights {
        let shared = &profile["shared"];
        let at = |column: &Value, row: &Value| Some(column[row.as_u64()? as usize].clone());
        let cell = |table: &str, column: &str, row: &Value| at(&shared[table][column], row);
        let text = |index: Value| Some(at(&shared["stringArray"], &index)?.as_str()?.to_owned());
        let mut weights = SelfWeights::new();
        for samples in profile["threads"].as_array().unwrap().iter().map(|it| &it["samples"]) {
            for (row, stack) in samples["stack"].as_array().unwrap().iter().enumerate() {
                let frame = cell("stackTable", "frame", stack).unwrap();
                let func = cell("frameTable", "func", &frame).unwrap();
                let name = cell("funcTable", "name", &func).and_then(text).unwrap();
                let resource = cell("funcTable", "resource", &func).unwrap();
                let library = cell("resourceTable", "name", &resource).and_then(text);
                let key = (name, library.unwrap_or("<unknown binary>".into()));
                *weights.entry(key).or_default() += samples["weight"][row].as_u64().unwrap_or(1);
            }
        }
        weights
    }

    fn top_of_stack(report: &str) -> SelfWeights {
        let section = report.lines().skip_while(|line| !line.starts_with("Sort by top")).skip(1);
        let entry = |line: &str| {
            let (frame, count) = line.rsplit_once(' ').unwrap();
            let (name, rest) = frame.split_once("  (in ").unwrap();
            let (library, address) = rest.rsplit_once(')').unwrap();
            let name = match (name, address.split_once(" + ")) {
                ("???", Some((_, offset))) => offset.split(' ').next().unwrap(),
                ("???", None) => address.trim_matches([' ', '[', ']']),
                _ => name,
            };
            ((name.into(), library.into()), count.parse().unwrap())
        };
        section.map(str::trim).take_while(|line| !line.is_empty()).map(entry).collect()
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn self_weights_are_those_that_each_report_lists() {
        let mut compared = 0;
        for file in files_in(&corpus("macos-sample")) {
            let theirs = top_of_stack(&read_text(&file));
            // One report has had that section removed.
            if !theirs.is_empty() {
                let ran = Sandbox::new().run(&["convert", &file, "--no-default-transforms"]).ok();
                let mut ours = self_weights(&ran.json());
                ours.retain(|_, weight| *weight >= 5);
                assert_eq!(ours, theirs, "{file}");
                compared += 1;
            }
        }
        assert!(compared >= 4);
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn a_thread_that_lost_its_spaces_is_read_rightly_or_refused() {
        let mut recovered = 0;
        for file in files_in(&corpus("macos-sample")) {
            let report = read_text(&file);
            let graph = report.split("Call graph:\n").nth(1).unwrap().split("\n\n").next().unwrap();
            let mut threads: Vec<String> = Vec::new();
            for line in graph.lines() {
                if line.as_bytes()[4].is_ascii_digit() {
                    threads.push(String::new());
                }
                threads.last_mut().unwrap().extend([line, "\n"]);
            }
            for thread in threads {
                let expected = folded(&thread).ok().stdout;
                for change in [squeezed, |line: &str| line.trim().to_owned()] {
                    let ran = folded(&each_line(&thread, change));
                    if ran.status == Some(0) {
                        assert!(ran.stdout == expected, "{file}: {}", &thread[..40]);
                        recovered += 1;
                    } else {
                        ran.fails(1, &["the indentation is lost"]);
                    }
                }
            }
        }
        assert!(recovered > 100, "{recovered}");
    }

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn the_real_loader_finds_every_thread_with_its_count() {
        let sandbox = Sandbox::new();
        for file in files_in(&corpus("macos-sample")) {
            sandbox.run(&["convert", &file, "-o", "out.json.gz"]).ok();
            let counts: Vec<f64> = (read_text(&file).lines())
                .filter_map(|line| {
                    line.strip_prefix("    ")?.split_once(" Thread_")?.0.parse().ok()
                })
                .collect();
            let loader = loader::Loader::open(sandbox.path("out.json.gz"));
            assert_eq!(loader.threads().len(), counts.len(), "{file}");
            // Each question starts a program, so not every thread is asked for.
            for thread in [0, counts.len() / 2, counts.len() - 1] {
                let functions = loader.functions(thread);
                let found: f64 = functions.iter().map(|row| row[2].as_f64().unwrap()).sum();
                assert_eq!(found, counts[thread], "{file}, thread {thread}");
            }
        }
    }
}
