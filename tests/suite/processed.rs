//! The processed format: versions, damage, and agreement with the real loader.

use serde_json::{Value, json};

use crate::support::loader::Loader;
use crate::support::*;

fn browser() -> Value {
    read_json(fixture("processed/browser-v41.json"))
}

pub fn in_every_version() -> Vec<Value> {
    let lines = read_text(fixture("versions/browser-v41-to-v75.jsonl.gz"));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn described(profile: &Value) -> String {
    Sandbox::new().write("in.json", profile.to_string()).describe(&["in.json", PLAIN])
}

#[test]
fn every_version_of_one_profile_gives_the_same() {
    let versions = in_every_version();
    assert_eq!((versions.len(), &versions[0]), (35, &browser()));
    let expected = described(&browser());
    for profile in versions {
        assert_eq!(
            described(&profile),
            expected,
            "version {}",
            profile["meta"]["preprocessedProfileVersion"]
        );
    }
}

#[test]
fn counters_are_drawn_as_the_viewer_would_draw_them() {
    let ours =
        Sandbox::new().run(&["convert", &fixture("processed/browser-v41.json"), PLAIN]).ok().json();
    assert_eq!(ours["counters"], in_every_version()[70 - 41]["counters"]);
}

#[test]
fn a_profile_of_the_version_we_write_keeps_every_table() {
    let path = fixture("processed/source-maps-v70.json");
    let (mut input, output) =
        (read_json(&path), Sandbox::new().run(&["convert", &path, PLAIN]).ok().json());
    assert_eq!(output["shared"]["funcTable"]["length"], 3, "two functions of one name stay two");
    assert_eq!(output["shared"]["sources"]["content"], json!([null, "total()"]));
    assert_eq!(output["meta"]["categories"][2]["color"], "grey");
    input["counters"] = json!([]);
    assert_eq!(describe::describe(&output), describe::describe(&input));
}

#[test]
fn the_events_of_the_old_javascript_tracer_keep_their_text() {
    let mut profile = browser();
    profile["threads"][1]["stringArray"].as_array_mut().unwrap().push("Interpreter".into());
    profile["threads"][1]["jsTracer"] = json!({"events": [6], "timestamps": [1], "length": 1});
    let output = Sandbox::new()
        .write("in.json", profile.to_string())
        .run(&["convert", "in.json", PLAIN])
        .ok()
        .json();
    let event = output["threads"][1]["jsTracer"]["events"][0].as_u64().unwrap();
    assert_eq!(output["shared"]["stringArray"][event as usize], "Interpreter");
}

#[test]
fn meta_is_found_behind_large_threads_in_a_file_and_in_a_pipe() {
    let mut profile = browser();
    profile["threads"][0]["padding"] = "x".repeat(1 << 20).into();
    let members = ["threads", "libs", "meta"].map(|key| format!("{key:?}: {}", profile[key]));
    let text = format!("{{{}}}", members.join(",\n"));
    let sandbox = Sandbox::new();
    let expected = sandbox.folded(&[&fixture("processed/browser-v41.json"), PLAIN]);
    assert_eq!(sandbox.write("late", &text).folded(&["late", PLAIN]), expected);
    assert_eq!(
        sandbox.run_with_input(&["convert", "-", "--to", "folded", PLAIN], &text).ok().stdout,
        expected
    );
}

#[test]
fn damage_is_named_with_its_place() {
    let cases: [(&str, Value, &str); 14] = [
        (
            "/meta/preprocessedProfileVersion",
            json!(81),
            "meta: version 81 of the processed format is not supported; versions 41 to 75 are",
        ),
        (
            "/meta/preprocessedProfileVersion",
            json!(40),
            "version 40 of the processed format is not supported",
        ),
        ("/meta/interval", json!("fast"), "meta: interval: invalid type: string"),
        (
            "/threads/1/samples/stack/1",
            json!(2),
            "threads[1]: samples.stack[1]: index 2 is out of range: the table it refers to has 2 rows",
        ),
        (
            "/threads/0/stackTable/frame/4",
            json!(5),
            "threads[0]: stackTable.frame[4]: index 5 is out of range",
        ),
        (
            "/threads/0/stackTable/prefix/1",
            json!(3),
            "threads[0]: stackTable.prefix[1]: 3 is out of range: a stack's parent must be an earlier row",
        ),
        (
            "/threads/0/stackTable/prefix/1",
            json!(0.5),
            "in threads[0].stackTable.prefix[1]: 0.5 is not a valid index",
        ),
        (
            "/threads/0/funcTable/name/2",
            json!(99),
            "threads[0]: funcTable.name[2]: index 99 is out of range",
        ),
        (
            "/threads/0/frameTable/category/0",
            json!(3),
            "frameTable.category[0]: category 3 is out of range: there are 3",
        ),
        (
            "/threads/0/markers/data/0/target",
            json!(99),
            "markers.data[0]: target: string index 99 is out of range",
        ),
        (
            "/threads/0/samples/length",
            json!(4_000_000_000_u64),
            "samples.stack: has 4 entries, but the table's length is 4000000000",
        ),
        (
            "/threads/0/samples/time",
            json!([1]),
            "samples.time: has 1 entries, but the table's length is 4",
        ),
        (
            "/threads/1/samples/weight/1",
            json!(null),
            "thread \"Decoder\": the weight of sample 1 is not a finite number",
        ),
        (
            "/counters/0/mainThreadIndex",
            json!(2),
            "counters[0]: mainThreadIndex: index 2 is out of range",
        ),
    ];
    for (pointer, value, message) in cases {
        let mut profile = browser();
        *profile.pointer_mut(pointer).unwrap() = value;
        Sandbox::new().write("bad.json", profile.to_string()).refuses(
            &["bad.json"],
            1,
            &["error: bad.json: ", message],
        );
    }
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    let text = read(fixture("processed/browser-v41.json"));
    let recording = std::fs::read(example("lean-small.json.gz")).unwrap();
    let sandbox = Sandbox::new();
    for cut in [&text[..20], &text[..text.len() / 2], &text[..text.len() - 2]] {
        sandbox.write("cut.json", cut).refuses(
            &["cut.json"],
            1,
            &["cut.json: line ", "the file is cut short"],
        );
    }
    for cut in
        [&recording[..30], &recording[..recording.len() / 2], &recording[..recording.len() - 4]]
    {
        sandbox.write("cut.json", cut).refuses(
            &["cut.json"],
            1,
            &["cut.json: ", "the gzip data is cut short"],
        );
    }
}

#[test]
fn an_input_of_no_known_format_is_described() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"name": "app"}"#).refuses(
        &["a.json"],
        1,
        &["it is JSON with the keys \"name\"", "`profpipe plugins`"],
    );
    sandbox.write("a.json", "").refuses(&["a.json"], 1, &["it is empty"]);
    sandbox.write("a.json", "{}").refuses(
        &["a.json", "--from", "samply"],
        1,
        &["it has no `meta`"],
    );
    sandbox.refuses(&["absent.json"], 1, &["absent.json: "]);
}

pub fn assert_the_loader_finds_no_change(file: &str) {
    let sandbox = Sandbox::new();
    sandbox.run(&["convert", file, PLAIN, "-o", "out.json.gz"]).ok();
    Loader::open(sandbox.path("out.json.gz")).assert_same_as(&Loader::open(file), file);
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_real_loader_finds_the_same_in_our_output() {
    assert_the_loader_finds_no_change(&fixture("processed/browser-v41.json"));
    assert_the_loader_finds_no_change(&example("lean-small.json.gz"));
}

pub mod corpus {
    use super::*;

    pub fn profiles_in(folder: &str) -> Vec<String> {
        let mut files = files_in(&corpus(folder));
        files.retain(|file| file.contains(".json") && !file.ends_with(".syms.json"));
        assert!(!files.is_empty());
        files
    }

    fn check_folder(folder: &str) {
        profiles_in(folder).iter().for_each(|file| assert_the_loader_finds_no_change(file));
    }

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn the_real_loader_finds_the_same_in_our_output_of_samply_recordings() {
        check_folder("samply");
    }

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn the_real_loader_finds_the_same_in_our_output_of_processed_profiles() {
        check_folder("processed");
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn inline_depths_are_recovered_from_version_75() {
        let frames = |name| {
            Sandbox::new().run(&["convert", &corpus(name), PLAIN]).ok().json()["shared"]["frameTable"].take()
        };
        let original = read_json(corpus("processed/lean-small-v70.json.gz"));
        assert!(
            frames("processed/lean-small-v75.json.gz")["inlineDepth"]
                == original["shared"]["frameTable"]["inlineDepth"]
        );
    }
}
