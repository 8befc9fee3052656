//! Chrome's trace events, and V8's heap profiles.

use serde_json::{Value, json};

use crate::support::stacks::{Stacks, processed_samples};
use crate::support::tools::tool;
use crate::support::*;

fn convert(trace: impl ToString) -> Ran {
    Sandbox::new().run_with_input(&["convert", "-", "--to", "folded"], trace.to_string())
}

#[test]
fn an_array_needs_no_end() {
    let event = r#"{"ph":"X","name":"a","ts":0,"dur":5}"#;
    for end in ["]", "", ",\n", ",]", ",{}]"] {
        assert_eq!(convert(format!("[{event},{event}{end}")).ok().stdout, "a;a 5\n", "{end}");
    }
    convert(format!("[{event},{}", &event[..20])).fails(1, &["cut short"]);
}

#[test]
fn events_that_do_not_nest_are_mended_and_counted() {
    let event = |ph, name, ts, dur| json!({"ph": ph, "name": name, "ts": ts, "dur": dur});
    let trace = json!([
        event("E", "", 0, 0),
        event("X", "late", 20, 30),
        event("X", "outer", 10, 20),
        event("B", "open", 60, 0),
        event("I", "last", 100, 0),
    ]);
    let ran = convert(trace).ok().says(&[
        "1 event ended nothing",
        "1 event never ended",
        "1 event outlasted",
        "20 µs",
    ]);
    assert_eq!(ran.stdout, "late 20\nopen 40\nouter 10\nouter;late 10\n");
}

#[test]
fn a_threads_profiles_follow_each_other_or_get_threads_of_their_own() {
    let profile = |id: u32, ts: u32| {
        let nodes = json!([{"id": 1, "callFrame": {"functionName": "f"}}]);
        let data =
            json!({"cpuProfile": {"nodes": nodes, "samples": [1, 1]}, "timeDeltas": [10, 10]});
        [
            json!({"ph": "P", "name": "Profile", "id": id, "tid": 1, "ts": ts}),
            json!({"ph": "P", "name": "ProfileChunk", "id": id, "tid": 2, "ts": ts, "args": {"data": data}}),
        ]
    };
    let folded = |events: &[Value]| {
        let args = ["convert", "-", "--to", "folded", "--set", "folded.threads=true"];
        Sandbox::new().run_with_input(&args, json!(events).to_string()).ok()
    };
    assert_eq!(folded(&[profile(1, 0), profile(2, 500)].concat()).stdout, "Thread 1;f 4\n");
    let ran = folded(&[profile(1, 0), profile(2, 5)].concat()).says(&["profiled twice"]);
    assert_eq!(ran.stdout, "Thread 1 (another profile);f 2\nThread 1;f 2\n");
    let mut incomplete = profile(1, 0);
    incomplete[1]["args"]["data"]["cpuProfile"]["nodes"][0]["parent"] = 9.into();
    assert_eq!(folded(&incomplete).says(&["lacks parts"]).stdout, "Thread 1;(missing);f 2\n");
    folded(&profile(1, 0)[1..]).says(&["left out 2 samples", "whose start is missing"]);
}

#[test]
#[ignore = "needs chromium"]
fn a_trace_from_chromium_has_all_its_samples() {
    let sandbox = Sandbox::new();
    let script =
        "function spin() { let s = 0; for (let i = 0; i < 1e8; i++) s += i % 7; return s; } spin()";
    sandbox.write("page.html", format!("<script>{script}</script>"));
    let flags = [
        "--trace-startup=devtools.timeline,v8,disabled-by-default-v8.cpu_profiler",
        "--trace-startup-format=json",
        "--trace-startup-duration=0",
        &format!("--trace-startup-file={}", sandbox.path("trace.json").display()),
    ];
    browser::dump_dom_with(&flags, &format!("file://{}", sandbox.path("page.html").display()));
    let trace = read_json(sandbox.path("trace.json"));
    let chunks = trace["traceEvents"].as_array().unwrap().iter();
    let chunks =
        chunks.filter_map(|event| event["args"]["data"]["cpuProfile"]["samples"].as_array());
    let profile = sandbox.run(&["convert", "trace.json"]).ok().json();
    let samples = processed_samples(&profile);
    assert_eq!(samples.len(), chunks.map(Vec::len).sum::<usize>());
    assert!(samples.iter().any(|(names, _)| names.contains(&"spin")));
}

#[test]
#[ignore = "needs clang"]
fn the_time_of_a_compiler_is_that_of_its_outermost_event() {
    let sandbox = Sandbox::new();
    tool(
        sandbox.write("a.c", read(fixture("programs/spin.c"))),
        "clang -ftime-trace -ftime-trace-granularity=0 -c a.c",
    );
    let trace = read_json(sandbox.path("a.json"));
    let whole =
        trace["traceEvents"].as_array().unwrap().iter().find(|it| it["name"] == "ExecuteCompiler");
    let top = sandbox.run(&["top", "a.json", "--json", "--strict"]).ok().json();
    assert_eq!(top["total"], whole.unwrap()["dur"]);
}

#[test]
#[ignore = "needs node"]
fn a_heap_profile_of_node_has_the_bytes_of_its_tree() {
    fn bytes(node: &Value, is_within: bool) -> f64 {
        let is_within = is_within || node["callFrame"]["functionName"] == "hoard";
        let own = if is_within { node["selfSize"].as_f64().unwrap() } else { 0.0 };
        own + node["children"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| bytes(it, is_within))
            .sum::<f64>()
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.js", "function hoard() { return Array.from({length: 3e5}, (_, n) => ({n})); } global.kept = hoard()");
    tool(&sandbox, "node --heap-prof --heap-prof-name=heap a.js");
    let head = &read_json(sandbox.path("heap"))["head"];
    let ours = Stacks::of_processed(&sandbox.run(&["convert", "heap", "--strict"]).ok().json()).0;
    let hoarded = ours.iter().filter(|(names, _)| names.contains(&"hoard".into())).map(|it| it.1);
    assert_eq!(
        [ours.values().sum::<f64>(), hoarded.sum()],
        [bytes(head, true), bytes(head, false)]
    );
    assert!(bytes(head, false) > 1e6);
}

#[test]
fn nodes_workers_merge_in_their_true_order_under_their_own_names() {
    let sandbox = Sandbox::new();
    for (worker, start, name) in [(0, 5_000_000, "serve"), (1, 5_030_000, "work")] {
        let nodes = json!([{"id": 1, "callFrame": {"functionName": name}}]);
        let profile = json!({"nodes": nodes, "samples": [1, 1], "timeDeltas": [1000, 50_000], "startTime": start});
        sandbox.write(
            &format!("run/CPU.20260101.100000.77.{worker}.001.cpuprofile"),
            profile.to_string(),
        );
    }
    let folded = sandbox.folded(&[
        "run",
        "--strict",
        "-t",
        "time-range=20ms..40ms",
        "--set",
        "folded.threads=true",
    ]);
    assert!(
        folded.starts_with("worker 1")
            && folded.ends_with(";work 1\n")
            && !folded.contains("serve"),
        "{folded}"
    );
}

#[test]
fn a_line_is_read_however_its_number_is_written() {
    for line in ["12", "12.0", r#""12""#] {
        let args = format!(r#"{{"filename":"a.py","line":{line}}}"#);
        let trace = format!(r#"[{{"ph":"X","name":"f","ts":0,"dur":5,"args":{args}}}]"#);
        assert_eq!(Sandbox::new().write("t", trace).top("t", "--by line").names(), ["f a.py:12"]);
    }
}

#[test]
fn only_metadata_and_a_closing_empty_object_may_lack_a_time() {
    let sandbox = Sandbox::new();
    sandbox.write("t", r#"[{"ph":"X","name":"f","ts":0,"dur":5},{"ph":"M","name":"x"},{}]"#);
    assert_eq!(sandbox.top("t", "").names(), ["f"]);
    sandbox.write("t", r#"[{"ph":"X","name":"f","dur":5}]"#);
    sandbox.run(&["top", "t"]).fails(1, &["in [0]: the event has no `ts`"]);
}
