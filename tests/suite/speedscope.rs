//! The `speedscope` importer and exporter.

use serde_json::{Value, json};

use crate::fixtures::fixtures_with_stacks;
use crate::support::*;

fn file_of(profile: Value) -> Sandbox {
    let file = json!({"shared": {"frames": [{"name": "a"}, {"name": "b"}]}, "profiles": [profile]});
    let sandbox = Sandbox::new();
    sandbox.write("in.json", file.to_string());
    sandbox
}

fn sampled(samples: Value, weights: Value) -> Value {
    json!({"type": "sampled", "unit": "none", "samples": samples, "weights": weights})
}

fn evented(events: &[(&str, u64, f64)]) -> Value {
    let events =
        events.iter().map(|(kind, frame, at)| json!({"type": kind, "frame": frame, "at": at}));
    json!({"type": "evented", "unit": "bytes", "endValue": 10, "events": Value::from_iter(events)})
}

#[test]
fn the_time_between_events_goes_to_the_open_frames() {
    assert_eq!(
        Sandbox::new().folded(&[&fixture("speedscope/evented.speedscope.json")]),
        "main 2000\nmain;emit 3000\nmain;parse 1500\nmain;parse;parse 2500\npoll 250\n"
    );
}

#[test]
fn frames_that_are_never_closed_last_until_the_end() {
    let sandbox = file_of(evented(&[("O", 0, 1.0), ("O", 1, 3.0)]));
    let ran = sandbox.run(&["convert", "in.json", "--to=folded"]).ok().says(&["never closed"]);
    assert_eq!(ran.stdout, "a 2\na;b 7\n");
}

#[test]
fn the_end_may_be_in_quotes() {
    let mut profile = evented(&[("O", 0, 1.0)]);
    profile["endValue"] = "2.5".into();
    assert_eq!(file_of(profile).folded(&["in.json"]), "a 15\n");
}

#[test]
fn faults_are_named() {
    for (profile, words) in [
        (
            sampled(json!([[0], [1]]), json!([1])),
            "profiles[0]: the profile has 2 samples and 1 weight",
        ),
        (
            sampled(json!([[0, 4_000_000_000_u32]]), json!([1])),
            "frame 4000000000 is used, but shared.frames has 2",
        ),
        (
            sampled(json!([[0], [-1]]), json!([1, 1])),
            "profiles[0].samples[1]: a frame of the sample is null",
        ),
        (sampled(json!([[0]]), json!(["1"])), "profiles[0].weights[0]"),
        (sampled(json!([[0], [0]]), json!([1e308, 1e308])), "too large"),
        (json!({"type": "sampled", "samples": [[0]]}), "has no `weights`"),
        (json!({"type": "traced"}), r#"not "traced""#),
        (
            evented(&[("O", 0, 1.0), ("O", 1, 2.0), ("C", 0, 3.0)]),
            "events[2]: frame 0 is closed while frame 1 is open",
        ),
        (evented(&[("C", 0, 1.0)]), "events[0]: frame 0 is closed, but is not open"),
        (evented(&[("O", 0, 2.0), ("C", 0, 1.0)]), "events[1]: the event at 1 follows one at 2"),
        (evented(&[("O", u32::MAX.into(), 1.0)]), "shared.frames has 2"),
    ] {
        file_of(profile).refuses(&["in.json"], 1, &["in.json", words]);
    }
}

#[test]
fn each_thread_is_a_profile_that_keeps_its_order_and_places() {
    let file = fixture("speedscope/sampled.speedscope.json");
    let sandbox = Sandbox::new();
    sandbox.run(&["convert", &file, "-o", "out.speedscope.json"]).ok();
    let written = read_json(sandbox.path("out.speedscope.json"));
    let expected = json!({
        "type": "sampled", "name": "MainThread", "unit": "milliseconds", "startValue": 0, "endValue": 60,
        "samples": [[0, 1], [0, 1, 1], [], [0, 2], [0, 1]], "weights": [10, 20, 10, 15, 5],
        "profpipe": {"pid": "0", "tid": "1"},
    });
    assert_eq!(written["profiles"][0], expected);
    assert_eq!(written["profiles"][1]["name"], "Worker 1");
    assert_eq!(
        written["shared"]["frames"][1],
        json!({"name": "walk", "file": "tree.py", "line": 7, "col": 5})
    );
}

#[test]
fn negative_weights_are_left_out_with_a_warning() {
    let sandbox = file_of(sampled(json!([[0], [1]]), json!([2, -1])));
    let ran = sandbox
        .run(&["convert", "in.json", "--to=speedscope"])
        .ok()
        .says(&["left out 1 sample of negative"]);
    assert_eq!(ran.json()["profiles"][0]["weights"], json!([2]));
}

#[test]
#[ignore = "needs ajv, and speedscope in PROFPIPE_TOOLS"]
fn what_we_write_fits_speedscopes_schema() {
    let tools = std::env::var("PROFPIPE_TOOLS").expect("source .ci/tools");
    let schema =
        format!("{tools}/npm/node_modules/speedscope/dist/release/file-format-schema.json");
    let sandbox = Sandbox::new();
    let validate =
        |files| Ran::of(sandbox.program("ajv").args(["validate", "-s", &schema, "-d", files]));
    let mut files: Vec<String> = fixtures_with_stacks().into_iter().map(|(_, file)| file).collect();
    files.push(example("lean-small.json.gz"));
    for (number, file) in files.iter().enumerate() {
        sandbox.run(&["convert", file, "-o", &format!("{number}.speedscope.json")]).ok();
    }
    assert_eq!(validate("*.speedscope.json").ok().stdout.matches(" valid").count(), files.len());

    sandbox.write("wrong.json", sandbox.read("0.speedscope.json").replace("endValue", "end"));
    validate("wrong.json").fails(1, &["endValue"]);
}
