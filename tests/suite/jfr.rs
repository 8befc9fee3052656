//! Java Flight Recorder files, against the JDK's own tool.

use serde_json::Value;

use crate::support::stacks::Stacks;
use crate::support::tools::tool;
use crate::support::*;

#[test]
fn whole_chunks_are_kept_where_the_last_is_unfinished() {
    let (sandbox, chunk) = (Sandbox::new(), read(fixture("jfr/shop.jfr.gz")));
    let mut killed = chunk.clone();
    killed[24..32].fill(0);
    for last in [&chunk[..30], &chunk[..5000], &killed] {
        sandbox.write("p", [&chunk, &chunk, last].concat());
        let ran = sandbox.run(&["top", "p", "--json"]).ok();
        let ran = ran.says(&[&format!("left out the chunk at byte {}", 2 * chunk.len())]);
        // `jfr summary` counts 3 in the fixture.
        assert_eq!(ran.json()["total"], 6);
        sandbox.write("p", last).refuses(&["p"], 1, &["the chunk at byte 0", "unfinished"]);
    }
}

#[test]
fn invalid_utf8_in_a_name_is_replaced_with_a_warning() {
    let mut bytes = read(fixture("jfr/shop.jfr.gz"));
    let at = bytes.windows(6).position(|it| it == b"\x05serve").unwrap();
    bytes[at + 2] = 0xff;
    let ran = Sandbox::new().run_with_input(&["convert", "-", "--to", "folded"], bytes).ok();
    assert!(ran.says(&["not valid UTF-8"]).stdout.contains(";Shop.s\u{fffd}rve;"));
}

#[test]
#[ignore = "needs a JDK"]
fn a_fresh_recording_agrees_with_jfr_print() {
    let sandbox = Sandbox::new();
    sandbox.write("Shop.java", read(fixture("programs/Shop.java")));
    tool(&sandbox, "javac Shop.java");
    tool(&sandbox, "java -XX:StartFlightRecording=filename=p.jfr,settings=profile Shop 2000");
    type Weigh = fn(&Value) -> f64;
    let seconds: Weigh =
        |it| it["duration"].as_str().unwrap()[2..].trim_end_matches('S').parse().unwrap();
    let cases: [(&str, &str, Weigh, f64); 2] = [
        ("ExecutionSample", "samples", |_| 1.0, 1.0),
        ("JavaMonitorEnter", "lock_wait", seconds, 1e3),
    ];
    for (event, weight, weigh, factor) in cases {
        let printed =
            tool(&sandbox, &format!("jfr print --json --stack-depth 2048 --events {event} p.jfr"));
        let printed: Value = serde_json::from_str(&printed).unwrap();
        let name = |frame: &Value| {
            let [class, name] = [&frame["method"]["type"]["name"], &frame["method"]["name"]];
            format!("{}.{}", class.as_str().unwrap().replace('/', "."), name.as_str().unwrap())
        };
        let samples = printed["recording"]["events"].as_array().unwrap().iter().map(|event| {
            let frames = event["values"]["stackTrace"]["frames"].as_array().into_iter().flatten();
            (frames.rev().map(name).collect(), weigh(&event["values"]) * factor)
        });
        let theirs = Stacks::from_iter(samples);
        assert!(theirs.0.keys().flatten().any(|name| name == "Shop.serve"), "{event}");
        let ours = Stacks::of_processed(
            &sandbox.run(&["convert", "p.jfr", "--weight", weight]).ok().json(),
        );
        assert!(ours.0.keys().eq(theirs.0.keys()), "{event}");
        for (own, other) in ours.0.values().zip(theirs.0.values()) {
            // `jfr` rounds times to nanoseconds in its own way.
            assert!((own - other).abs() < 1e-3, "{event}: {own}, not {other}");
        }
    }
}
