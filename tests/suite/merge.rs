//! The `merge` transform, from the command line.

use serde_json::{Value, json};

use crate::support::loader::{Loader, assert_same_rows};
use crate::support::timeline::{markers, timeline};
use crate::support::*;

const BROWSER: &str = "gecko/v36-wrapped-meta-last.json";

fn converted(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[&["convert", PLAIN], args].concat()).ok().json()
}

fn of_threads(profile: &Value, pointer: &str) -> Value {
    let threads = profile["threads"].as_array().unwrap().iter();
    threads.map(|thread| thread.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// One marker of type `Note`, whose field `value` has this format if any.
fn with_marker(format: Option<&str>, value: Value) -> String {
    let schema = |format| json!({"name": "Note", "data": [{"key": "value", "format": format}]});
    let profile = json!({
        "meta": {"version": 36, "markerSchema": Vec::from_iter(format.map(schema))},
        "threads": [{
            "stringTable": ["Note", "indexed"],
            "markers": {
                "schema": {"name": 0, "startTime": 1, "data": 2},
                "data": [[0, 1, {"type": "Note", "value": value}]],
            },
        }],
    });
    profile.to_string()
}

#[test]
fn payloads_keep_their_meaning_where_schemas_differ() {
    let index = || (Some("unique-string"), json!(1));
    let cases = [
        (
            index(),
            (Some("string"), json!("plain")),
            json!([["Note", "indexed"], ["Note", "plain"]]),
        ),
        (
            (Some("string"), json!("plain")),
            index(),
            json!([["Note", "plain"], ["Note", "indexed"]]),
        ),
        ((None, json!("plain")), index(), json!([["Note", "plain"], ["Note", "indexed"]])),
        ((Some("string"), json!(7)), index(), json!([["Note", 7], ["Note", "indexed"]])),
        (index(), (Some("string"), json!(7)), json!([["Note", "indexed"], ["Note-2", 7]])),
        (index(), (None, json!(0)), json!([["Note", "indexed"], ["Note-2", 0]])),
        ((None, json!(0)), index(), json!([["Note", 0], ["Note-2", "indexed"]])),
        (
            (Some("bytes"), json!(1)),
            (Some("duration"), json!(2)),
            json!([["Note", 1], ["Note-2", 2]]),
        ),
    ];
    let sandbox = Sandbox::new();
    for (first, second, expected) in cases {
        sandbox.write("a.json", with_marker(first.0, first.1));
        sandbox.write("b.json", with_marker(second.0, second.1));
        let merged = converted(&sandbox, &["a.json", "b.json"]);
        let found = [0, 1].map(|thread| {
            let data = &markers(&merged, thread, 0.0)[0]["data"];
            json!([data["type"], data["value"]])
        });
        assert_eq!(json!(found), expected);
    }
}

#[test]
fn colliding_ids_stay_apart_wherever_they_are_mentioned() {
    let file = fixture(BROWSER);
    let merged = converted(&Sandbox::new(), &[&file, &file]);
    assert_eq!(of_threads(&merged, "/pid"), json!(["50", "51", "50.1", "51.1"]));
    assert_eq!(of_threads(&merged, "/tid"), json!([50, 51, "50.1", "51.1"]));
    assert_eq!(merged["threads"][3]["name"], "GeckoMain (Web Content:51.1)");
    assert_eq!(
        of_threads(&merged, "/markers/data/0/otherPid"),
        json!(["51", "50", "51.1", "50.1"])
    );
    assert_eq!(of_threads(&merged, "/markers/data/0/threadId"), of_threads(&merged, "/tid"));
    assert_eq!(of_threads(&merged, "/markers/data/1/cause/tid"), json!([null, 51, null, "51.1"]));
    assert_eq!(
        [&merged["counters"][1]["pid"], &merged["counters"][1]["mainThreadIndex"]],
        [&json!("51.1"), &json!(3)]
    );

    let [first, second] = [0, 1].map(|page| &merged["pages"][page]);
    assert_ne!(first["tabID"], second["tabID"]);
    let pages = json!([null, first["innerWindowID"], null, second["innerWindowID"]]);
    assert_ne!(pages[1], pages[3]);
    assert_eq!(of_threads(&merged, "/markers/data/1/innerWindowID"), pages);
    assert_eq!(of_threads(&merged, "/usedInnerWindowIDs/0"), pages);
    let of_frames = merged["shared"]["frameTable"]["innerWindowID"].as_array().unwrap();
    assert!(of_frames.contains(&pages[1]) && of_frames.contains(&pages[3]));
}

#[test]
fn only_metadata_that_holds_for_the_whole_is_kept() {
    let (sandbox, browser) = (Sandbox::new(), fixture(BROWSER));
    let later = converted(&sandbox, &[&browser, &browser, "--set", "merge.offsets_ms=[0, 100]"]);
    let keys =
        ["profilingStartTime", "profilingEndTime", "startTimeAsClockMonotonicNanosecondsSinceBoot"];
    assert_eq!(keys.map(|key| &later["meta"][key]), [0, 120, 123]);

    let mixed = converted(&sandbox, &[&browser, &fixture("gecko-sym/profile_101_b2g.sym")]);
    assert_eq!(keys.map(|key| mixed["meta"].get(key)), [None; 3]);
    assert_eq!(mixed["meta"]["product"], "Kiosk");
    assert_eq!(mixed["meta"]["symbolicated"], true);
    assert_eq!(of_threads(&mixed, "/samples/weight/0"), json!([1, 1, 10, 10]));
    assert_eq!(mixed["threads"][0]["samples"]["weightType"], "tracing-ms");
}

#[test]
fn options_place_and_name_the_inputs() {
    let sandbox = Sandbox::new();
    sandbox.write("totals.folded.gz", gzip(b"f 2\ng 1\n"));
    let (b2g, keyboard) =
        ("gecko-sym/profile_101_b2g.sym", "gecko-sym/profile_1_Built-in_Keyboard.sym");
    let inputs = [&*fixture(b2g), &*fixture(keyboard), "totals.folded.gz"];
    let with = |more: &[&str]| converted(&sandbox, &[&inputs, more].concat());
    let starts = |more: &[&str]| of_threads(&with(more), "/samples/time/0");
    assert_eq!(starts(&[]), json!([99.5, 104.5, 1, 1]));
    assert_eq!(starts(&["-t", "merge=zero"]), json!([0, 5, 0, 0]));
    assert_eq!(starts(&["--set", "merge.offsets_ms=[0.5, -3, 7]"]), json!([100, 105, -2, 8]));
    assert_eq!(with(&[])["threads"][3]["name"], "all (totals)");
    assert_eq!(with(&["--set", "merge.rename=false"])["threads"][0]["name"], "GeckoMain");

    let warnings = [
        "start time is unknown or no date in totals.folded.gz",
        "interval is unknown in totals.folded.gz",
    ];
    sandbox.refuses(&[&inputs[..], &["--strict"]].concat(), 1, &warnings);
    let too_few = [&inputs[..], &["--set", "merge.offsets_ms=[1, 2]"]].concat();
    sandbox.refuses(&too_few, 2, &["2 numbers for 3 inputs"]);
}

#[test]
fn bytes_and_time_are_not_summed() {
    let sandbox = Sandbox::new();
    let thread = json!({"samples": [{"frames": ["f"]}], "profpipe": {"weight": ["heap", "bytes"]}});
    sandbox.write("heap.sym", json!({"threads": [thread]}).to_string());
    let inputs = [&*fixture("servo/samples.json"), "heap.sym"];
    assert_eq!(sandbox.folded(&inputs), sandbox.folded(&inputs[..1]));
    assert_eq!(sandbox.folded(&[inputs[0], inputs[1], "--weight=heap"]), "f 1\n");
    sandbox.run(&["convert", inputs[0], inputs[1]]).ok().says(&["keep their own (heap)"]);
}

#[test]
fn a_thousand_profiles_merge_unless_one_is_bad() {
    let sandbox = Sandbox::new();
    let profile = read(fixture(BROWSER));
    let names: Vec<String> = (0..1000).map(|number| format!("p{number}.json")).collect();
    names.iter().for_each(|name| _ = sandbox.write(name, &profile));
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let [hundred, all] = [100, 1000].map(|count| converted(&sandbox, &names[..count]));
    assert_eq!(all["threads"][1999]["pid"], "51.999");
    assert_eq!(timeline(&all, 0.0).len(), 1000 * 10);
    assert!(all.to_string().len() < 11 * hundred.to_string().len());

    sandbox.write("p731.json", &profile[..profile.len() / 2]);
    sandbox.refuses(&names, 1, &["p731.json", "cut short"]);
}

/// Checks each input's markers in the merged file, and then as the loader shows them.
fn assert_markers_survive(files: &[String]) {
    let sandbox = Sandbox::new();
    let files: Vec<&str> = files.iter().map(String::as_str).collect();
    sandbox.run(&[&["convert", "-o", "merged.json"], &files[..]].concat()).ok();
    let merged = read_json(sandbox.path("merged.json"));
    let loader = Loader::open(sandbox.path("merged.json"));
    let start = |profile: &Value| profile["meta"]["startTime"].as_f64().unwrap();
    let (mut next_thread, mut checked) = (0.., 0);
    for file in files {
        sandbox.run(&["convert", file, "-o", "alone.json"]).ok();
        let alone = read_json(sandbox.path("alone.json"));
        let original = Loader::open(sandbox.path("alone.json"));
        let shift = (start(&alone) - start(&merged)).max(0.0);
        for (thread, merged_thread) in (0..original.threads().len()).zip(&mut next_thread) {
            let expected = markers(&alone, thread, shift);
            assert_same_rows(&markers(&merged, merged_thread, 0.0), &expected, file);
            checked += expected.len();
            if !expected.is_empty() {
                let shown = |loader: &Loader, thread| {
                    let row = |m: &Value| {
                        json!([m["name"], m["category"], m["fields"], m["stack"]["frames"]])
                    };
                    let mut rows: Vec<Value> = loader.markers(thread).iter().map(row).collect();
                    rows.sort_by_cached_key(Value::to_string);
                    rows
                };
                assert_same_rows(&shown(&loader, merged_thread), &shown(&original, thread), file);
            }
        }
    }
    assert_eq!(Some(loader.threads().len()), next_thread.next());
    assert!(checked > 0);
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_real_loader_shows_the_markers_of_a_merge() {
    let files = [
        "processed/browser-v41.json",
        "gecko/v15-pages-and-allocations.json",
        "servo/samples.json",
    ];
    assert_markers_survive(&files.map(fixture));
}

#[test]
fn inputs_that_no_date_places_begin_together() {
    let sandbox = Sandbox::new();
    for (name, start, time) in [("late", 1.7e12, 9000), ("early", 1.8e12, 20), ("boot", 5e6, 5000)]
    {
        let samples = json!([{"frames": ["f"], "extraInfo": {"time": time}}]);
        let meta = json!({"version": 2, "interval": 1, "startTime": start});
        sandbox.write(name, json!({"meta": meta, "threads": [{"samples": samples}]}).to_string());
    }
    let starts = |args: &[&str]| of_threads(&converted(&sandbox, args), "/samples/time/0");
    assert_eq!(starts(&["late", "early", "-t", "merge=zero"]), json!([20, 20]));
    assert_eq!(starts(&["late", "boot"]), json!([9000, 9000]));
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn samply_firefox_and_macos_recordings_merge_with_their_markers() {
        let files = [
            "samply/lean-small.json.gz",
            "gecko/firefox-v34.json.gz",
            "macos-sample/python-15.7.txt",
        ];
        assert_markers_survive(&files.map(corpus));
    }
}
