//! What is idle, what a weight means and which function is which: each is decided once, and stays.

use serde_json::{Value, json};

use crate::support::top::assert_near;
use crate::support::*;

const CONVERSIONS: [&str; 3] = ["c.pb.gz", "c.otlp", "c.speedscope.json"];

fn input(name: &str) -> String {
    fixture(&format!("meaning/{name}"))
}

fn diff(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[&["diff", "--json"], args].concat()).ok().json()
}

#[test]
fn a_recorders_idle_mark_outlives_a_conversion() {
    let sandbox = Sandbox::new();
    for copy in CONVERSIONS {
        sandbox.run(&["convert", &input("idle.austin"), "-o", copy]).ok();
        let top = sandbox.top(copy, "");
        assert_eq!([top.number("idle"), top.number("busy"), top.own("work")], [9e3, 1e3, 1e3]);
    }
}

#[test]
fn cpu_time_in_a_blocking_call_stays_busy() {
    let sandbox = Sandbox::new();
    for copy in CONVERSIONS {
        sandbox.run(&["convert", &input("cpu-epoll.perf"), "-o", copy]).ok();
        let top = sandbox.top(copy, "");
        assert_eq!((&top.json["measures"], top.number("idle")), (&json!("CPU time"), 0.0));
    }
}

#[test]
fn functions_on_one_line_stay_apart() {
    let sandbox = Sandbox::new();
    for copy in CONVERSIONS {
        sandbox.run(&["convert", &input("columns.cpuprofile"), "-o", copy]).ok();
        let top = sandbox.top(copy, "");
        let names = ["(anonymous) app.min.js:1:11", "(anonymous) app.min.js:1:501"];
        assert_eq!(names.map(|name| top.own(name)), [2.0, 1.0], "{copy}");
    }
}

#[test]
#[cfg(unix)]
fn a_command_that_speaks_processed_passes_every_weight_on() {
    let (sandbox, heap) = (Sandbox::new(), fixture("pprof/go-heap.pb.gz"));
    let cat = "[external.cat]\nkind = 'transform'\ncommand = ['cat']\nspeaks = 'processed'";
    sandbox.write("config/profpipe/plugins.toml", cat);
    let weights = |more: &[&str]| {
        sandbox.run(&[&["info", &heap, "--json"], more].concat()).ok().json()["weights"].take()
    };
    assert_eq!(weights(&[]).as_array().unwrap().len(), 4);
    assert_eq!(weights(&["-t", "cat"]), weights(&[]));
}

#[test]
fn hiding_the_frames_of_a_wait_leaves_it_idle() {
    let sandbox = Sandbox::new();
    let top = sandbox.top(&input("all-hidden.txt"), "--thread all -t hide-library=libsystem");
    assert_eq!([top.number("idle"), top.number("busy"), top.own("work")], [100.0; 3]);
    let top = sandbox.top(&input("both.otlp.json"), "--weight wall -t hide-library=libc");
    assert_near(top.number("busy") / top.number("total"), 0.1, 1e-9);
}

#[test]
fn hiding_the_work_under_a_blocking_call_leaves_it_busy() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "main;poll;callback 3\nmain;poll 5\n");
    assert_eq!(sandbox.top("p", "-t hide=callback").number("busy"), 3.0);
    sandbox.run(&["convert", "p", "-t", "hide=callback", "-o", "hidden.pb.gz"]).ok();
    assert_eq!(sandbox.top("hidden.pb.gz", "").number("busy"), 3.0);
}

#[test]
fn a_call_of_a_namesake_is_no_recursion() {
    let top = Sandbox::new().top(&input("init.speedscope.json"), "-t collapse-recursion");
    assert_eq!([top.total("__init__ child.py:5"), top.total("__init__ base.py:9")], [10.0, 7.0]);
}

#[test]
fn a_java_lambda_is_the_same_function_in_every_run() {
    let sandbox = Sandbox::new();
    let changes = diff(&sandbox, &[&input("lambda-a.folded"), &input("lambda-b.folded")]);
    assert_eq!([&changes["self"], &changes["inclusive"]], [&json!([]); 2]);
    for (a, b) in [
        ("$88+0x00007f01.360062456", "$91+0x00007f55.12"),
        (".0x00007f01", ".0x00007fab"),
        ("$serve$5ca1ab1e.0x00007f01", "$serve$0ddba11.0x00007fab"),
    ] {
        sandbox.write("p", format!("App$$Lambda{a}.run 1\nApp$$Lambda{b}.run 2\n"));
        assert_eq!(sandbox.top("p", "").names().len(), 1, "{a}");
    }
}

#[test]
fn the_lines_and_threads_in_pythons_stacks_are_fields() {
    let (sandbox, before) = (Sandbox::new(), input("py315-a.txt"));
    assert_eq!(sandbox.top(&before, "--by line").own("dedupe app.py:9"), 246.0);
    assert_eq!(sandbox.top(&before, "--by thread").names(), ["Thread 31575"]);
    let changes = diff(&sandbox, &[&before, &input("py315-b.txt")]).to_string();
    assert!(!changes.contains("dedupe:") && !changes.contains("tid:"), "{changes}");
    assert!(sandbox.top(&input("py315-b.txt"), "").own("dedupe") > 0.0);
}

#[test]
fn py_spys_threads_and_processes_are_told_apart() {
    let sandbox = Sandbox::new();
    let heartbeat = sandbox.top(&input("pyspy-threads.raw"), "--thread heartbeat --idle");
    assert_eq!(heartbeat.total("heartbeat"), heartbeat.number("total"));
    assert_eq!(sandbox.top(&input("pyspy-sub.json.gz"), "--by process --idle").names().len(), 3);
}

#[test]
fn multiples_of_a_period_are_counted_samples() {
    let sandbox = Sandbox::new();
    let args = ["convert", &input("pyspy.json.gz"), "-o", "p.folded"];
    sandbox.run(&args).ok().says(&[
        "313 samples",
        "counts are samples of 10 ms",
        "left out 2 samples without a stack",
    ]);
    let top = sandbox.top("p.folded", "");
    assert_eq!([top.number("total"), top.own("dedupe")], [311.0, 246.0]);

    let args = ["diff", &input("gate-a.json"), &input("gate-b.json"), "--fail-slower", "5"];
    let report = sandbox.run(&args).ok().stdout;
    assert!(report.contains("+6.0%") && report.contains("± 28"), "{report}");
}

#[test]
fn a_wait_in_a_built_in_or_native_function_is_idle() {
    let sandbox = Sandbox::new();
    let top = sandbox.top(&input("viztracer.json.gz"), "");
    assert_near(top.number("idle"), 14.0e6, 0.05e6);
    assert_near(top.number("total"), 19.8e6, 0.05e6);

    let native = input("pyspy-native.json.gz");
    assert!(sandbox.top(&native, "--idle").own("??? (in libc.so.6)") > 0.0);
    let digest = sandbox.run(&["digest", &native]).ok().stdout;
    assert!(digest.contains("PyThread_acquire_lock_timed"), "{digest}");
    assert!(!digest.contains("unknown binary"), "{digest}");
}

#[test]
fn a_caveat_is_stored_and_shown_by_every_report() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "main;a 1\nmain;b 2\nmain;c\nmain;d 4\n");
    let caveat = "left out 1 malformed line";
    for copy in [&CONVERSIONS[..], &["c.json", "c.jslb", "c.sym"]].concat() {
        sandbox.run(&["convert", "in", "-o", copy]).ok();
        assert_eq!(sandbox.top(copy, "--strict").json["caveats"], json!([caveat]), "{copy}");
    }
    for report in ["top", "tree", "info", "digest", "html", "flamegraph"] {
        let shown = sandbox.run(&["convert", "c.json", "--to", report]).ok().stdout;
        assert!(shown.contains(caveat), "{report}");
    }
    for args in [["peek", "c.json", "a"], ["diff", "c.json", "c.json"]] {
        assert!(sandbox.run(&args).ok().stdout.contains(caveat), "{args:?}");
    }
}

#[test]
fn the_digests_options_are_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("config/profpipe/plugins.toml", "[defaults.digest]\nstyle = 'json'");
    sandbox.write("p", "main 1\n");
    assert!(sandbox.run(&["digest", "p"]).ok().stdout.starts_with('{'));
    assert!(!sandbox.run(&["top", "p"]).ok().stdout.starts_with('{'));
}

#[test]
fn the_lists_of_waits_are_set_once_for_all_plugins() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "main;nap 3\nmain;poll 5\n");
    assert_eq!(sandbox.top("p", "--set idle.runtimes=nap").number("idle"), 8.0);
    for table in ["[idle]\nruntimes = ['nap']", "[defaults.top]\nidle_runtimes = ['nap']"] {
        sandbox.write("mine.toml", table);
        assert_eq!(sandbox.top("p", "--plugins mine.toml").number("idle"), 8.0, "{table}");
    }
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus"]
    fn real_waits_stay_idle_and_a_copy_does_not_differ() {
        let sandbox = Sandbox::new();
        let (spindump, wall) =
            (corpus("spindump/shutdown-13.0.txt.gz"), corpus("jfr/async-wall.jfr.gz"));
        for copy in CONVERSIONS {
            sandbox.run(&["convert", &spindump, "-o", copy]).ok();
            assert_eq!(sandbox.top(copy, "--thread all").number("busy"), 308.0, "{copy}");

            sandbox.run(&["convert", &wall, "-o", copy]).ok();
            let top = sandbox.top(copy, "");
            assert_eq!([top.number("idle"), top.total("Main.fib")], [2450.0, top.number("busy")]);
            let changes = diff(&sandbox, &[&wall, copy]);
            assert_eq!((&changes["busy_change"], &changes["self"]), (&json!(0), &json!([])));
        }
    }
}
