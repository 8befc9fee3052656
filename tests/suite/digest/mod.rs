//! `profpipe digest`.

mod corpus;
mod honesty;
mod idle;

use serde_json::{Value, json};

use crate::support::*;

/// A sandbox with the made-up report as `forms.txt`.
pub fn with_report() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("forms.txt", read(fixture("macos-sample/forms.txt")));
    sandbox
}

pub fn digest(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.run(&[&["digest"], args].concat())
}

pub fn digest_json(sandbox: &Sandbox, args: &[&str]) -> Value {
    digest(sandbox, &[args, &["--json"]].concat()).ok().json()
}

fn totals(report: &Value) -> [f64; 3] {
    ["total", "idle", "busy"].map(|key| report[key].as_f64().unwrap())
}

/// Snapshots a report in each style.
pub fn snapshot_styles(name: &str, sandbox: &Sandbox, args: &[&str]) {
    let in_style = |style: &str| {
        digest(sandbox, &[args, &["--set", &format!("digest.style={style}")]].concat()).stdout
    };
    snapshot(name, &["text", "markdown", "json"].map(in_style).join("\n"));
}

#[test]
fn reports_are_as_their_snapshots_show() {
    let sandbox = with_report();
    snapshot_styles("digest", &sandbox, &["forms.txt", "Scene::Update", "mach_msg", "Absent"]);
    snapshot_styles("digest-of-a-minor-thread", &sandbox, &["forms.txt", "--thread", "thread_5"]);
    snapshot_styles("digest-threads", &sandbox, &["forms.txt", "--list-threads"]);
}

#[test]
fn a_thread_is_found_by_name_id_header_or_function() {
    let sandbox = with_report();
    assert_eq!(totals(&digest_json(&sandbox, &["forms.txt"])), [100.0, 46.0, 54.0]);
    for (words, expected) in [
        ("MESH_worker", [100.0, 70.0, 30.0]),
        ("501", [100.0, 70.0, 30.0]),
        ("main thread", [100.0, 46.0, 54.0]),
        ("Thread_500", [100.0, 46.0, 54.0]),
        ("DispatchQueue_7", [7.0, 0.0, 7.0]),
        ("all", [207.0, 116.0, 91.0]),
    ] {
        let report = digest_json(&sandbox, &["forms.txt", "--thread", words]);
        assert_eq!(totals(&report), expected, "{words}");
    }
    digest(&sandbox, &["forms.txt", "--thread", "Refine", "--set", "digest.thread_frames=4"])
        .fails(
            1,
            &["forms.txt: no thread matches `Refine`", "\n  Main Thread (500)\n  Thread_501"],
        );
}

#[test]
fn an_exact_id_beats_an_earlier_thread_that_contains_it() {
    let sandbox = Sandbox::new();
    sandbox.write("s.txt", "2 Thread_123\n  2 a\n1 Thread_12\n  1 b\n");
    let report = digest_json(&sandbox, &["s.txt", "--thread", "12"]);
    assert_eq!(report["tid"], "12");
    assert_eq!(report["also_matching"], json!([{"thread": "Thread_123", "tid": "123"}]));
}

#[test]
fn the_default_thread_and_idle_survive_conversion() {
    let sandbox = with_report();
    sandbox.run(&["convert", "forms.txt", "-o", "forms.json"]).ok();
    let mut converted = digest_json(&sandbox, &["forms.json"]);
    converted["input"] = "forms.txt".into();
    assert_eq!(converted, digest_json(&sandbox, &["forms.txt"]));
}

#[test]
fn a_pattern_sees_arguments_only_if_it_spells_them_out() {
    let args = ["forms.txt", "--watch", "vector", "--watch", r"Update\(std::vector", "Update$"];
    let report = digest_json(&with_report(), &args);
    assert_eq!(report["unmatched"], json!(["vector"]));
    assert_eq!(
        report["watch"],
        json!([
            {"pattern": "Update$", "busy": 29, "idle": 6},
            {"pattern": r"Update\(std::vector", "busy": 29, "idle": 6},
        ])
    );
}

#[test]
fn a_path_ends_where_no_callee_dominates_and_is_not_repeated() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "main;a;b;c;d;e 60\nmain;a;b;c;d;tiny 1\nmain;x;y 20\nmain;y 19\n");
    // `y` alone lies within `x > y`, whose weight is nearly the same.
    assert_eq!(
        digest_json(&sandbox, &["p"])["paths"],
        json!([{"frames": ["b", "c", "d", "e"], "busy": 60}, {"frames": ["x", "y"], "busy": 20}])
    );
}

#[test]
fn several_inputs_give_a_digest_each_and_a_file_can_take_them() {
    let sandbox = with_report();
    sandbox.write("second", "a 1\n");
    let ran = digest(&sandbox, &["forms.txt", "second", "--json", "-o", "out.jsonl"]).ok();
    let input = |line| serde_json::from_str::<Value>(line).unwrap()["input"].clone();
    let written = sandbox.read("out.jsonl");
    assert_eq!(written.lines().map(input).collect::<Vec<_>>(), ["forms.txt", "second"]);
    assert_eq!(ran.stdout, "");
}

#[test]
fn mistakes_are_named() {
    let sandbox = with_report();
    digest(&sandbox, &["forms.txt", "--watch", "a("]).fails(2, &["`a(` is not a"]);
    digest(&sandbox, &["forms.txt", "typo.json"]).fails(1, &["typo.json"]);
    digest(&sandbox, &["forms.txt", "--set", "digest.min_share=-1"]).fails(2, &["percentage"]);
    digest(&sandbox, &["forms.txt", "--fail-above", "1"]).fails(2, &["--diff"]);
}

#[test]
fn the_example_pipelines_run() {
    let sandbox = with_report();
    let ran = sandbox.run(&["run", &example("profile-and-digest.toml"), "-o", "out.json.gz"]).ok();
    assert!(ran.stdout.contains("  ^Lean\\.importModules\n"), "{}", ran.stdout);
    assert_eq!(digest_json(&sandbox, &["out.json.gz"])["busy"], 3960);

    sandbox.write("vsp", "main;Vehicle::Update(bool);Geom::UpdateBBox() 3\nmain;other 1\n");
    let ran = sandbox.run(&["run", &example("openvsp.toml"), "vsp"]).ok();
    assert!(ran.stdout.contains("75.0%       3  Vehicle::Update\\b\n    no match: "), "{ran:?}");
}

#[test]
#[ignore = "needs script, from util-linux"]
fn only_a_terminal_gets_colour_and_only_if_it_is_wanted() {
    let sandbox = with_report();
    let on_terminal = |no_color: &str| {
        let command = format!("'{}' digest -q forms.txt", env!("CARGO_BIN_EXE_profpipe"));
        let mut script = sandbox.program("script");
        script.args(["-qec", &command, "/dev/null"]).env("TERM", "xterm").env("NO_COLOR", no_color);
        Ran::of(&mut script).ok().stdout
    };
    assert!(on_terminal("").contains("\x1b[1m== forms.txt\x1b[0m"));
    assert_eq!(on_terminal("1").replace('\r', ""), digest(&sandbox, &["forms.txt"]).ok().stdout);
}
