//! The text of DTrace, bpftrace and bcc.

use super::*;

fn folded(text: &str) -> String {
    Sandbox::new().write("in", text).folded(&["in", "--strict"])
}

#[test]
fn a_number_before_a_dtrace_stack_is_a_key() {
    assert_eq!(top("dtrace-pid-key.txt", "").number("total"), 100.0);
    assert_eq!(top("dtrace-pid-key.txt", "--thread 4712").own("render"), 70.0);
}

#[test]
fn dtrace_keys_may_follow_a_stack_stand_between_two_or_have_none() {
    let (parse, read) = ("              app`parse+0x1a\n", "              unix`read+0x8\n");
    let text = format!(
        "\n{parse}     4711               30\n\n{parse}  app               5\n\n\
         {read}     4712\n{parse}               20\n     4713\n                2\n"
    );
    let sandbox = Sandbox::new();
    sandbox.write("in", text);
    assert_eq!(sandbox.top("in", "--strict").number("total"), 57.0);
    for (thread, total) in [("4711", 30.0), ("app", 5.0), ("4712", 20.0), ("4713", 2.0)] {
        assert_eq!(sandbox.top("in", &format!("--thread {thread}")).number("total"), total);
    }
    assert_eq!(sandbox.top("in", "--thread 4712").own("read"), 20.0);
}

#[test]
fn bpftrace_s_lines_do_not_split_a_function() {
    assert_eq!(top("bpftrace-inlined.txt", "").own("square"), 60.0);
    assert_eq!(top("bpftrace-inlined.txt", "--by line").own("square a.c:4"), 30.0);
}

#[test]
fn bpftrace_s_raw_mode_gives_addresses() {
    assert_eq!(
        Sandbox::new().folded(&[&input("bpftrace-raw-mode.txt")]),
        "0x55d0c0a01200;0x55d0c0a01139 30\n0x55d0c0a01200;0x55d0c0a01150 70\n"
    );
}

#[test]
fn a_map_that_is_printed_again_counts_once_unless_it_was_cleared() {
    let ran = Sandbox::new().run(&["top", &input("bpftrace-printed-thrice.txt"), "--json"]).ok();
    assert_eq!(ran.says(&["printed several times"]).json()["total"], 300);
    let entry = |count: u32| format!("@[\n    work+1\n]: {count}\n");
    assert_eq!(folded(&[entry(7), entry(9), entry(4)].join("\n")), "work 20\n");
    // Within one print, these are two processes.
    assert_eq!(folded(&[entry(7), entry(9)].concat()), "work 16\n");
}

#[test]
fn a_map_without_stacks_is_no_weight_and_stats_give_their_total() {
    let answer = top("bpftrace-stats.txt", "--strict");
    assert_eq!(
        (answer.own("work"), &answer.json["other_weights"]),
        (100.0, &serde_json::json!([]))
    );
    assert_info_shows("bpftrace-stats.txt", &[], "@start");
}

#[test]
fn bcc_s_tools_each_give_their_weight() {
    assert_eq!(top("bcc-profile.txt", "--strict").number("total"), 12.0);
    assert_eq!(top("bcc-profile.txt", "--thread oven").total("main"), 10.0);
    assert_info_shows("bcc-profile.txt", &[], "every 20.4 ms");
    let allocated = top("bcc-mallocstacks.txt", "--strict --weight alloc_space");
    assert_eq!((allocated.number("total"), allocated.total("knead")), (5120.0, 4096.0));

    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.top(&fixture("bcc/offcputime.txt"), "--weight offcpu-time").total("rest"),
        250_000.0
    );
    // Only the last report counts.
    assert_eq!(sandbox.folded(&[&fixture("bcc/memleak.txt")]), "main;bake 48\nmain;knead 160\n");
    let counted = "Tracing 1 functions for \"f\"... Hit Ctrl-C to end.\n^C\n  b'f'\n  g\n    tar [15]\n    3\n\nDetaching...\n";
    assert_eq!(folded(counted), "g;f 3\n");
}
