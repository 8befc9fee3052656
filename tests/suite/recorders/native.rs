//! perf, simpleperf, spindump, OTLP, Go and folded stacks.

use super::*;

#[test]
fn otlp_is_read_whatever_its_packing_and_columns() {
    assert_eq!(top("ap-cpu.otlp", "--strict").number("total"), 205.0);
    assert_eq!(top("unpacked-1.9.otlp", "--strict").number("total"), 200.0);
    let heap = top("otlp-heap-columns-differ.json", "--weight alloc_space");
    assert_eq!(heap.number("total"), 4000.0);
    assert_eq!(top("otlp-two-resources-column-sets.json", "--weight cpu").number("total"), 4e9);
}

#[test]
fn perf_s_off_cpu_samples_have_no_time_and_may_be_raw() {
    let duration = info(&Sandbox::new(), &input("perf-offcpu-6.0.data"))["duration_ms"].as_f64();
    assert_near(duration.unwrap(), 100.0, 1.0);
    assert_eq!(top("perf-offcpu-6.16-raw.data", "--weight offcpu-time").number("total"), 2e9);
}

#[test]
fn perf_may_use_any_clock() {
    assert_eq!(top("perf-clockid-11.data", "").number("total"), 100.0);
}

#[test]
fn a_thread_that_never_resumes_adds_no_time_off_the_cpu() {
    let waits = top("simpleperf-offcpu-exited-thread.trace", "--weight offcpu-time");
    assert_eq!(waits.number("total"), 1e9);
}

#[test]
fn a_spindump_s_thread_may_run_several_queues() {
    let info = info(&Sandbox::new(), &input("spindump-queues.txt"));
    assert_eq!(info["threads"][0]["thread"], "Oven: com.apple.main-thread");
    assert_eq!(info["duration_ms"], 10_000);
}

#[test]
fn two_counts_on_most_lines_are_pointed_out() {
    let ran = Sandbox::new().run(&["top", &input("two-counts-mixed.folded")]).ok();
    ran.says(&["most lines end in two numbers", "folded.two_counts=true"]);
}

#[test]
fn go_s_heap_and_allocs_of_one_moment_count_once() {
    let ran = Sandbox::new().run(&["top", &input("gobundle"), "--json"]).ok();
    let total = ran.says(&["would count twice"]).json()["total"].as_f64().unwrap();
    assert_eq!(total, top("gobundle/allocs.pprof", "").number("total"));
    assert_near(total / f64::from(1 << 20), 117.0, 0.5);
}

#[test]
fn samples_that_all_weigh_nothing_are_no_quiet_success() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "main;work 0\n").run(&["top", "in"]).ok().says(&["warning"]);
}
