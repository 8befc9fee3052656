//! What is idle stays so, and what is busy too, through merges and other formats.

use serde_json::{Value, json};

use super::digest_json;
use crate::support::*;

const PERF: &str = "app 7 1.0: 9 cycles:\n\t10 poll+0x1 (/lib/libc.so.6)\n\n";
const MACOS: &str = "6 Thread_1\n  4 epoll_wait\n  2 kevent\n";

fn idle(sandbox: &Sandbox, file: &str) -> Value {
    digest_json(sandbox, &[file, "--thread", "all"])["idle"].clone()
}

#[test]
fn merged_threads_are_judged_as_in_their_own_inputs() {
    let sandbox = Sandbox::new();
    sandbox.write("perf", PERF).write("macos", MACOS);
    sandbox.write("kernel", "poll 8\nf;do_syscall_64;g 1\n").write("plain", "epoll_wait 16\n");
    for output in ["m.json", "m.sym"] {
        sandbox.run(&["convert", "perf", "macos", "kernel", "-o", output]).ok();
        assert_eq!(idle(&sandbox, output), 2, "{output}");
        sandbox.run(&["convert", output, "plain", "-o", "again.json"]).ok();
        assert_eq!(idle(&sandbox, "again.json"), 18, "{output}");
    }
    sandbox.run(&["convert", "m.json", "-t", "merge-threads=all", "-o", "joined.json"]).ok();
    assert_eq!(idle(&sandbox, "joined.json"), 2);
}

#[test]
fn pprof_remembers_that_a_recording_has_only_time_on_the_cpu() {
    let sandbox = Sandbox::new();
    sandbox.write("perf", PERF).run(&["convert", "perf", "-o", "p.pb.gz"]).ok();
    assert_eq!(idle(&sandbox, "p.pb.gz"), 0);
}

#[test]
fn blocking_calls_are_known_by_all_their_names() {
    let names = "(idle) select$DARWIN_EXTSN poll$UNIX2003 accept$UNIX2003 _ppoll _pselect \
                 semaphore_timedwait_signal_trap mach_msg_overwrite_trap poll@@GLIBC_2.2.5 \
                 epoll_wait@@GLIBC_2.3.2 __futex_wait __futex_syscall3 __GI___sigwait";
    let lines: String = names.split(' ').map(|name| format!("main;{name} 1\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("p", lines + "poll@plt 100\naccept$1 100\nselect (q.py:3) 100\n");
    assert_eq!(idle(&sandbox, "p"), 13);
    sandbox.write("p", "7 Thread_1\n  1 select$DARWIN_EXTSN\n  2 accept$UNIX2003\n  4 (idle)\n");
    assert_eq!(idle(&sandbox, "p"), 7);
}

#[test]
fn a_scripts_function_is_no_blocking_call() {
    let frames = ["a.py", "a.rb", "a.c"].map(|file| json!({"name": "accept", "file": file}));
    let file = json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": frames},
        "profiles": [{
            "type": "sampled", "name": "t", "unit": "none", "startValue": 0, "endValue": 7,
            "samples": [[0], [1], [2]], "weights": [1, 2, 4],
        }],
    });
    assert_eq!(idle(Sandbox::new().write("p", file.to_string()), "p"), 4);
}

/// As Vernier writes it, but for the library without a name.
fn one_frame_in_two_stacks() -> String {
    let categories = ["Default", "Idle"].map(|name| json!({"name": name, "color": "grey"}));
    let meta = json!({"preprocessedProfileVersion": 48, "interval": 1, "categories": categories});
    let thread = r#"{
        "stringArray": ["0x10", ""],
        "resourceTable": {"name": [1], "type": [1], "length": 1},
        "funcTable": {"name": [0], "resource": [0], "length": 1},
        "frameTable": {"func": [0], "address": [16], "category": [0], "length": 1},
        "stackTable": {"frame": [0, 0], "prefix": [null, null], "category": [1, 0], "length": 2},
        "samples": {"stack": [0, 1], "time": [0, 100], "weight": [100, 3], "length": 2}
    }"#;
    format!(r#"{{"meta": {meta}, "libs": [], "threads": [{thread}]}}"#)
}

#[test]
fn a_stack_may_be_idle_where_its_frame_is_not() {
    let sandbox = Sandbox::new();
    sandbox.write("p", one_frame_in_two_stacks()).run(&["convert", "p", "-o", "q.json"]).ok();
    assert_eq!([idle(&sandbox, "p"), idle(&sandbox, "q.json")], [100, 100]);
}

#[test]
fn a_library_without_a_name_is_unknown() {
    let report = digest_json(Sandbox::new().write("p", one_frame_in_two_stacks()), &["p"]);
    assert_eq!(
        top::bare(&report["hotspots"]),
        json!([{"name": "??? (in <unknown binary>)", "self": 3}])
    );
}
