//! Trace events and V8's profiles: clang, PyTorch, Hermes and Node.

use serde_json::json;

use super::*;
use crate::support::tools::tool;

#[test]
fn a_slight_overlap_loses_no_time() {
    let folded = Sandbox::new().folded(&[&input("overlap.json"), "--strict"]);
    assert_eq!(folded, "next 1000\nouter 5000\nouter;a 3000\nouter;b 2000\n");
}

#[test]
fn times_since_1970_with_decimals_make_no_overlap() {
    let events = (0..200).map(|step| {
        let nanoseconds = 1_700_000_000_000_000_000_u64 + step * 100_137;
        let start = format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
        format!(r#"{{"ph":"X","name":"f{}","pid":1,"tid":1,"ts":{start},"dur":100.137}}"#, step % 2)
    });
    let sandbox = Sandbox::new();
    let answer = sandbox
        .write("in", format!("[{}]", Vec::from_iter(events).join(",")))
        .top("in", "--strict");
    for name in ["f0", "f1"] {
        assert_eq!(answer.own(name), answer.total(name));
        assert_near(answer.own(name), 10_013.7, 25.0);
    }
}

#[test]
fn clang_s_headers_and_equal_spans_nest_as_they_ran() {
    let answer = top("clang19-source.json", "--strict");
    assert_eq!((answer.total("Source"), answer.own("Frontend")), (80_000.0, 10_000.0));
    assert_eq!(
        Sandbox::new().folded(&[&input("same-span.json")]),
        "top 3000\ntop;parent;child 2000\n"
    );
}

#[test]
fn pytorch_s_span_of_the_recording_is_no_work() {
    let answer = top("pytorch-span.json", "");
    assert_eq!((answer.number("total"), answer.own("aten::mm")), (8000.0, 6000.0));
}

#[test]
fn a_profile_is_found_in_an_event_of_any_phase() {
    assert_eq!(top("trace-cpuprofile-event-complete.json", "").names(), ["work"]);
}

#[test]
fn counter_events_are_counters_and_an_unsampled_thread_keeps_its_spans() {
    let mut trace = read_json(input("trace-cpuprofile-event-complete.json"));
    let events = if trace.is_array() { &mut trace } else { &mut trace["traceEvents"] };
    events.as_array_mut().unwrap().extend([
        json!({"ph": "C", "name": "queue", "pid": 9, "tid": 9, "ts": 10, "args": {"length": 3}}),
        json!({"ph": "C", "name": "queue", "pid": 9, "tid": 9, "ts": 20, "args": {"length": 5}}),
        json!({"ph": "X", "name": "paint", "pid": 9, "tid": 9, "ts": 10, "dur": 700}),
    ]);
    let sandbox = Sandbox::new();
    sandbox.write("in", trace.to_string());
    assert_eq!(sandbox.top("in", "--weight time").own("paint"), 700.0);
    let counter = &sandbox.run(&["convert", "in"]).ok().json()["counters"][0];
    assert!(counter["name"].as_str().unwrap().starts_with("queue"), "{counter}");
    assert_eq!(counter["samples"]["length"], 2);
}

#[test]
fn hermes_s_functions_are_whole_and_have_their_source_s_names() {
    assert_eq!(top("hermes-lines.json", "").own("knead"), 6.0);
    let sandbox = Sandbox::new();
    for (file, maps) in
        [("hermes.json", "hermes-debug-map"), ("hermes-release.json", "hermes-release-map")]
    {
        let transform = format!("source-map={}", input(maps));
        assert_eq!(sandbox.folded(&[&input(file), "-t", &transform]), "[root];kneadDough 5\n");
    }
}

#[test]
fn v8_s_position_ticks_give_lines() {
    assert_eq!(top("position-ticks.cpuprofile", "--by line").own("dedupe app.js:3"), 399.0);
}

#[test]
#[ignore = "needs Node"]
fn node_s_profile_has_the_samples_and_lines_that_it_counted() {
    let sandbox = with_program("app.js");
    Ran::of(
        sandbox
            .program("node")
            .args(["--cpu-prof", "--cpu-prof-name=p", "app.js"])
            .env("SNAP", "1"),
    )
    .ok();
    sandbox.refuses(&["a.heapsnapshot"], 1, &["heap snapshot", "--heap-prof"]);
    let profile = read_json(sandbox.path("p"));
    let nodes = profile["nodes"].as_array().unwrap().iter();
    let ids =
        nodes.filter(|node| node["callFrame"]["functionName"] == "dedupe").map(|node| &node["id"]);
    let ids = Vec::from_iter(ids);
    let samples =
        profile["samples"].as_array().unwrap().iter().filter(|id| ids.contains(id)).count();
    assert_eq!(sandbox.top("p", "--strict").own("dedupe"), samples as f64);
    assert_near(
        sandbox.top("p", "--by line").own("dedupe app.js:3"),
        samples as f64,
        0.05 * samples as f64,
    );
}

#[test]
#[ignore = "needs clang 19"]
fn clang_s_trace_agrees_with_its_own_totals_and_names_the_slow_header() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.cpp", "#include <regex>\nbool f() { return std::regex(\"a\").mark_count(); }\n");
    tool(&sandbox, "clang-19 -ftime-trace -c a.cpp");
    let trace = read_json(sandbox.path("a.json"));
    let ours = sandbox.top("a.json", "--strict");
    for name in ["ExecuteCompiler", "Frontend", "Source", "Backend"] {
        let mut events = trace["traceEvents"].as_array().unwrap().iter();
        let total = events.find(|it| it["name"] == format!("Total {name}")).unwrap();
        let theirs = total["dur"].as_f64().unwrap();
        // Its totals include the events of under 0.5 ms, which it does not write.
        assert_near(ours.total(name), theirs, 0.01 * theirs + 1000.0);
    }
    let headers = sandbox.top("a.json", "--by label:detail -t focus=Source");
    assert!(headers.names().iter().any(|name| name.contains("/bits/")), "{:?}", headers.names());
}
