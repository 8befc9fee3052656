//! Formats that are recognised only to be refused by name.

use crate::support::tools::{go, tool};
use crate::support::*;

#[test]
fn each_is_named_with_the_way_round() {
    let cases: &[(&[u8], &[&str])] = &[
        (b"PERFFILE\x68\0\0\0", &["perf.data", "`perf script"]),
        (b"v8-version,11,3,244,8,-node.38,0\n", &["V8", "--cpu-prof"]),
        (b"threadcreate profile: total 1\n1 @ 0x442df1\n", &["old text form", "go tool pprof"]),
        (b"heap profile: 1: 8 [1: 8] @ heap/1048576\n", &["old text form"]),
        (b"--- mutex:\ncycles/second=1000\n", &["old text form"]),
        (b"{\"app_name\":\"a\",\"bug_type\":\"309\"}\n{\n  \"uptime\" : 1\n}\n", &["crash report"]),
        (
            b"Process: a [1]\nCrashed Thread:  0\nException Type:  EXC_CRASH\n",
            &["crash", "`sample`"],
        ),
        (b"\x0a\x04\x40\x01\x50\x01\x0a\x04\x40\x02\x50\x01", &["Perfetto", "traceconv"]),
        (b"<?xml version=\"1.0\"?>\n<trace-toc>\n", &["Instruments", "xctrace export"]),
        (b"Weight\tSelf Weight\t\tSymbol Name\n2.00 s  100.0%\t0 s\t \tapp 1\n", &["Instruments"]),
        (b"<?xml version=\"1.0\"?><svg><!-- Flame graph -->\n<g>a;b 1\n", &["SVG", "folded"]),
        (b"memray\0\x0c\0\0\0", &["memray transform speedscope"]),
        (b"\x04\x22\x4d\x18\x40\x40\xc0\x10\x02\0\0\xf0\x01memray\0\x0c", &["memray"]),
        (br#"{"snapshot":{"meta":{"node_fields":["type"]}},"nodes":[1]}"#, &["--heap-prof"]),
        (br#"{"alloc_samples":0,"elapsed_time_sec":1.5,"files":{}}"#, &["Scalene", "py-spy"]),
        (b"gmon\x01\0\0\0\0\0\0\0", &["gprof", "profpipe record"]),
        (b"Flat profile:\n\nEach sample counts as 0.01 seconds.\n", &["gprof"]),
        (b"go 1.26 trace\0\0\0\x01", &["execution trace", "go tool trace -pprof="]),
        (b"HCAT\x01\0\0\0\x03\x0f", &["Python's sampler", "replay --gecko"]),
        (b"\x04\x08{\x0b:\x13missed_samplesi\0", &["Marshal", "stackprof --json"]),
        (b"bplist00\xd4\x01com.apple.xray.run", &["Instruments"]),
    ];
    let sandbox = Sandbox::new();
    for &(content, words) in cases {
        sandbox.write("in", content).refuses(&["in"], 1, &[words, &["does not read"]].concat());
    }
}

#[test]
fn stacks_that_resemble_them_are_read() {
    for text in ["goroutine 1 [running]:;main 1\n", "events: a;b 1\n", "a;b profile: total 1\n"] {
        assert_eq!(Sandbox::new().write("in", text).folded(&["in"]), text);
    }
}

#[test]
fn an_old_processed_profile_is_sent_to_the_viewer_wherever_its_version_stands() {
    let meta = r#""meta": {"preprocessedProfileVersion": 20}"#;
    let threads = r#""threads": [{"stringArray": [], "samples": {"stack": [], "length": 0}}]"#;
    for text in [format!("{{{meta}, {threads}}}"), format!("{{{threads}, {meta}}}")] {
        Sandbox::new().write("in", text).refuses(&["in"], 1, &["version 20", "save it again"]);
    }
}

#[test]
fn an_instruments_folder_is_told_from_other_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("a.trace/form.template", "").write("b.trace/notes", "");
    sandbox.refuses(&["a.trace"], 1, &["Instruments", "xctrace export"]);
    sandbox.refuses(&["b.trace"], 1, &["no profile in this folder"]);
}

#[test]
#[ignore = "needs Go and Node"]
fn what_go_and_node_write_is_named_and_pprof_converts_the_old_form() {
    let program = r#"package main
        import ("os"; "runtime/pprof")
        func main() {
            for _, profile := range pprof.Profiles() {
                file, _ := os.Create(profile.Name())
                profile.WriteTo(file, 1)
            }
        }"#;
    let sandbox = Sandbox::new();
    go(sandbox.write("main.go", program), &["build", "-o", "app", "main.go"]);
    Ran::of(&mut sandbox.program(sandbox.path("app"))).ok();
    for name in ["allocs", "block", "heap", "mutex", "threadcreate"] {
        sandbox.refuses(&[name], 1, &["old text form"]);
    }
    go(&sandbox, &["tool", "pprof", "-proto", "-output", "new.pb.gz", "app", "goroutine"]);
    assert!(sandbox.folded(&["new.pb.gz"]).contains("main.main"));

    tool(&sandbox, "node --prof --no-logfile-per-isolate --logfile=v8.log -e 1");
    sandbox.refuses(&["v8.log"], 1, &["V8's `--prof`"]);
}

#[test]
#[ignore = "needs Go and cc"]
fn go_s_trace_and_gprof_s_file_are_named_and_the_trace_gives_its_waits() {
    let program = r#"package main
        import ("os"; "runtime/trace"; "time")
        func main() {
            file, _ := os.Create("t.out")
            trace.Start(file)
            <-time.After(100 * time.Millisecond)
            trace.Stop()
        }"#;
    let sandbox = Sandbox::new();
    go(sandbox.write("main.go", program), &["run", "main.go"]);
    sandbox.refuses(&["t.out"], 1, &["go tool trace -pprof=sync"]);
    let waits = sandbox.program("go").args(["tool", "trace", "-pprof=sync", "t.out"]).output();
    assert!(sandbox.write("p", waits.unwrap().stdout).top("p", "").total("main.main") > 0.9e8);

    tool(sandbox.write("a.c", "int main(void) { return 0; }"), "cc -pg a.c");
    Ran::of(&mut sandbox.program(sandbox.path("a.out"))).ok();
    sandbox.refuses(&["gmon.out"], 1, &["gprof"]);
}
