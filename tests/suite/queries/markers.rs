//! `markers`, `counters` and `during`.

use serde_json::{Value, json};

use crate::support::*;

/// Thread `a` is sampled each 10 ms from 0 to 90. An event waits from 10 to 70.
fn sandbox() -> Sandbox {
    let delays = [0, 0, 10, 20, 30, 40, 50, 60, 0, 5];
    let samples = (0..).zip(delays).map(|(at, delay)| {
        json!({"stack": [format!("f{at}")], "thread": "a", "time": at * 10, "event_delay": delay})
    });
    let marker = |name: &str, mut fields: Value| {
        let common = json!({"type": "marker", "name": name, "thread": "a"});
        fields.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        fields
    };
    let reading = |name: &str, kind: &str, time: u32, change: i32| json!({"type": "counter", "name": name, "kind": kind, "unit": "bytes", "thread": "a", "time": time, "change": change});
    let others = [
        json!({"type": "profile", "version": 1, "interval": 10}),
        json!({"stack": ["other"], "thread": "b", "time": 20}),
        marker("Paint", json!({"start": 10, "end": 30})),
        marker("Paint", json!({"start": 20, "end": 21})),
        marker("Paint", json!({"start": 50})),
        marker("Paint", json!({"end": 55, "details": {"type": "Text", "name": "late"}})),
        marker("Load", json!({"start": 85})),
        marker("Click", json!({"time": 40})),
        reading("heap", "memory", 0, 100),
        reading("heap", "memory", 50, 400),
        reading("heap", "memory", 90, -450),
        reading("net", "bandwidth", 0, 7000),
        reading("net", "bandwidth", 90, 25),
    ];
    let sandbox = Sandbox::new();
    sandbox
        .write("p.jsonl", String::from_iter(samples.chain(others).map(|line| format!("{line}\n"))));
    sandbox
}

fn columns(rows: &Value, keys: &[&str]) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| Value::from_iter(keys.iter().map(|&key| row[key].clone())))
        .collect()
}

#[test]
fn markers_are_joined_derived_and_summed_by_name() {
    let sandbox = sandbox();
    let keys = ["name", "count", "total_ms", "median_ms", "p95_ms", "max_ms", "incomplete"];
    let expected = json!([
        ["Jank", 1, 60, 60, 60, 60, 0],
        ["Paint", 3, 26, 5, 20, 20, 0],
        ["Load", 1, 15, 15, 15, 15, 1],
        ["Click", 1, null, null, null, null, 0]
    ]);
    for file in ["p.jsonl", "q.jsonl", "q.json"] {
        sandbox.run(&["convert", "p.jsonl", "-o", "q.jsonl", "-o", "q.json"]).ok();
        assert_eq!(
            columns(&sandbox.run(&["markers", file, "--json"]).ok().json()["rows"], &keys),
            expected
        );
    }
    let info = sandbox.run(&["info", "p.jsonl"]).ok().stdout;
    assert!(
        info.contains("6 markers: see `profpipe markers`") && info.contains("2 counters"),
        "{info}"
    );
}

#[test]
fn a_pattern_lists_the_longest_by_name_or_else_by_details() {
    let sandbox = sandbox();
    let longest = |pattern| {
        sandbox.run(&["markers", "p.jsonl", pattern, "--json"]).ok().json()["markers"].take()
    };
    assert_eq!(
        columns(&longest("^Pa"), &["start_ms", "duration_ms"]),
        json!([[10, 20], [50, 5], [20, 1]])
    );
    assert_eq!(
        columns(&longest("late"), &["details"]),
        json!([[{"type": "Text", "name": "late"}]])
    );
    sandbox.run(&["markers", "p.jsonl", "absent"]).ok().says(&["`absent` matched nothing"]);
}

#[test]
fn during_keeps_the_samples_of_the_markers_own_thread() {
    let sandbox = sandbox();
    assert_eq!(sandbox.folded(&["p.jsonl", "-t", "during=Paint"]), "f1 1\nf2 1\nf5 1\n");
    assert_eq!(sandbox.top("p.jsonl", "-t during=Jank").number("total"), 6.0);
    sandbox.run(&["top", "p.jsonl", "-t", "during=Click"]).ok().says(&["no marker that lasts"]);
    sandbox.write("a.folded", "main 1\n").refuses(
        &["a.folded", "-t", "during=x"],
        1,
        &["during needs times"],
    );
}

#[test]
fn during_cuts_a_stretch_to_each_marker() {
    let lines = r#"{"stack":["wait"],"time":0,"duration":100,"weights":{"ms":100}}
{"type":"marker","name":"M","start":10,"end":20}
{"type":"marker","name":"M","start":15,"end":25}
{"type":"marker","name":"M","start":90,"end":130}"#;
    assert_eq!(
        Sandbox::new().write("p.jsonl", lines).top("p.jsonl", "-t during=M").own("wait"),
        25.0
    );
}

#[test]
fn a_counter_has_its_range_and_its_course() {
    let sandbox = sandbox();
    let rows = |flags: &[&str]| {
        sandbox.run(&[&["counters", "p.jsonl", "--json"], flags].concat()).ok().json()["rows"]
            .take()
    };
    let keys = ["name", "range", "min", "max"];
    assert_eq!(
        columns(&rows(&[]), &keys),
        json!([["heap", 450, 50, 500], ["net", 25, null, null]])
    );
    let strip = rows(&[])[0]["strip"].take();
    assert_eq!(
        json!([0, 14, 15, 26, 27, 29].map(|at| &strip[at])),
        json!([100, 100, 500, 500, 50, null])
    );
    assert_eq!(
        columns(&rows(&["-t", "time-range=40ms.."]), &keys)[0],
        json!(["heap", 450, 50, 500])
    );
}

mod corpus {
    use std::collections::BTreeMap;

    use super::*;
    use crate::support::loader::Loader;
    use crate::support::top::assert_near;

    #[test]
    #[ignore = "needs profiler-cli and the corpus"]
    fn markers_and_counters_equal_the_firefox_profiler_s() {
        let (sandbox, mut compared) = (Sandbox::new(), [0, 0]);
        let files = files_in(&corpus("processed")).into_iter().chain(files_in(&corpus("gecko")));
        for file in files.filter(|file| file.ends_with(".json") || file.ends_with(".json.gz")) {
            let ours = |command| {
                sandbox.run(&[command, &file, PLAIN, "--json"]).ok().json()["rows"].take()
            };
            let (markers, counters) = (ours("markers"), ours("counters"));
            if markers == json!([]) && counters == json!([]) {
                continue;
            }
            let loader = Loader::open(&file);
            // By name: the count, the total and the longest over all threads, and each thread's statistics.
            let mut theirs: BTreeMap<String, (u64, f64, Vec<Value>)> = BTreeMap::new();
            for thread in 0..loader.threads().len() {
                let answer = loader.ask(&format!("thread markers --thread t-{thread} --limit 0"));
                for group in answer["byType"].as_array().unwrap() {
                    let all =
                        theirs.entry(group["markerName"].as_str().unwrap().into()).or_default();
                    all.0 += group["count"].as_u64().unwrap();
                    all.1 = all.1.max(group["durationStats"]["max"].as_f64().unwrap_or(0.0));
                    all.2.push(group["durationStats"].clone());
                }
            }
            assert_eq!(markers.as_array().unwrap().len(), theirs.len(), "{file}");
            for row in markers.as_array().unwrap() {
                let (count, longest, stats) = &theirs[row["name"].as_str().unwrap()];
                let is_near = |ours: &Value, theirs: f64| {
                    (ours.as_f64().unwrap_or(0.0) - theirs).abs() < 1e-4
                };
                assert!(
                    row["count"] == *count && is_near(&row["max_ms"], *longest),
                    "{file}: {row} {count} {stats:?}"
                );
                if let [only] = &stats[..]
                    && only.is_object()
                {
                    for key in ["median", "p95"] {
                        assert!(
                            is_near(&row[format!("{key}_ms")], only[key].as_f64().unwrap()),
                            "{file}: {row} {only}"
                        );
                    }
                    compared[0] += 1;
                }
            }
            let listed = loader.ask("counter list")["counters"].take();
            assert_eq!(
                counters.as_array().unwrap().len(),
                listed.as_array().unwrap().len(),
                "{file}"
            );
            for counter in listed.as_array().unwrap() {
                let index: usize = counter["counterHandle"].as_str().unwrap()[2..].parse().unwrap();
                let ranges = counter["stats"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(|it| it["source"] == "count-range");
                for range in ranges {
                    assert_near(
                        counters[index]["range"].as_f64().unwrap(),
                        range["value"].as_f64().unwrap(),
                        0.5,
                    );
                    compared[1] += 1;
                }
            }
        }
        assert!(compared[0] > 50 && compared[1] > 3, "{compared:?}");
    }
}
