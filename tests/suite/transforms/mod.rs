//! The transforms that filter and reshape a profile.

mod own_code;
mod redact;
mod shrink;
mod source_map;
mod stacks;
mod threads_and_time;

use crate::support::*;

const BROWSER: &str = "processed/browser-v41.json";

fn transformed(text: &str, transform: &str) -> Ran {
    Sandbox::new().run_with_input(&["convert", "-", "--to", "folded", "-t", transform], text)
}

/// A fixture after a transform, as processed JSON.
fn processed(name: &str, transform: &str) -> Ran {
    Sandbox::new()
        .run(&["convert", &fixture(name), "--no-default-transforms", "-t", transform])
        .ok()
}

fn described(name: &str, transform: &str) -> String {
    describe::describe(&processed(name, transform).json())
}

#[track_caller]
fn assert_holds(text: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
    absent.iter().for_each(|part| assert!(!text.contains(part), "{part:?} in {text}"));
}

#[test]
fn a_filter_that_leaves_nothing_warns() {
    let browser = fixture(BROWSER);
    for filter in ["focus=nowhere", "threads=nowhere", "time-range=5s..", "hide=."] {
        let ran = Sandbox::new().run(&["convert", &browser, "-t", filter]).ok();
        ran.says(&[&format!("`{filter}` leaves no samples")]);
    }
    transformed("a 1\n", "drop=a").ok().says(&["`drop=a` leaves no samples"]);
    processed(BROWSER, "threads=x").says(&[r#"the threads "GeckoMain", "Decoder""#]);
}

#[test]
fn a_bad_value_is_wrong_usage() {
    for (transform, words) in [
        ("focus", "pattern"),
        ("hide=(", "not a regular expression"),
        ("rename=a", "expected REGEX=>TEXT"),
        ("rename=(a)=>$1_x", "no group `1_x`"),
        ("time-range=1s", "expected a range"),
        ("time-range=1..2", "`1` is not a time"),
        ("time-range=1s...2s", "`.2s` is not a time"),
        ("time-range=2s..1s", "does not end after it starts"),
        ("merge-threads=some", "unknown value"),
    ] {
        transformed("a 1\n", transform).fails(2, &[words]);
    }
}

#[test]
fn transforms_run_in_order_from_a_pipeline_file() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "main;a1;glue;a2;work 3\nmain;other 1\n").write(
        "p.toml",
        r#"input = [{ path = "in.folded" }]
           output = [{ use = "folded" }]
           transform = [
               { use = "threads", pattern = "all" }, { use = "merge-threads", by = "all" },
               { use = "focus", pattern = "glue" }, { use = "hide", pattern = "glue" },
               { use = "rename", rule = '\d=>' }, { use = "collapse-recursion" },
           ]"#,
    );
    assert_eq!(sandbox.run(&["run", "p.toml"]).ok().stdout, "main;a;work 3\n");
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_real_loader_opens_what_each_transform_leaves() {
    // Of the fixture's weight, 6.5 has a stack.
    for (transform, weight) in [
        ("focus=paint", 5.0),
        ("drop=onTap", 5.5),
        ("hide=paint|main", 6.5),
        ("rename=paint|blend=>draw", 6.5),
        ("collapse-recursion", 6.5),
        ("threads=Decoder", 3.5),
        ("merge-threads=all", 6.5),
        ("time-range=1ms..4.5ms", 4.0),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("out.json", processed(BROWSER, transform).stdout);
        let loader = loader::Loader::open(sandbox.path("out.json"));
        let threads = 0..loader.threads().len();
        assert!(threads.clone().all(|thread| !loader.markers(thread).is_empty()), "{transform}");
        let functions = threads.flat_map(|thread| loader.functions(thread));
        assert_eq!(functions.map(|f| f[2].as_f64().unwrap()).sum::<f64>(), weight, "{transform}");
    }
}
