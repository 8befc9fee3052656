//! Formats that are recognised only to be refused by name.

use crate::support::*;

const SPINDUMP_THREAD: &str = "  Thread 0x1a2b    DispatchQueue \"com.apple.main-thread\"(1)    \
    100 samples (1-100)    priority 46 (base 46)\n  100  start + 1 (dyld + 24) [0x1804]\n";

#[test]
fn each_is_named_with_the_way_round() {
    let spindump = format!(
        "Date/Time:        2026-01-01 10:00:00.000 +0100\nReport Version:   44\n\
         PID:              27952\nSteps:            100\nActive cpus:      8\n\n{SPINDUMP_THREAD}"
    );
    let event = r#"{"args":{"data":{"cpuProfile":{"nodes":[{"callFrame":{}}]}}},"ph":"P"}"#;
    let late = format!(r#"{{"metadata":"{}","traceEvents":[{event}]}}"#, "x".repeat(300_000));
    let cases: [(&[u8], &[&str]); 10] = [
        (b"PERFFILE\x68\0\0\0", &["perf.data", "`perf script"]),
        (b"FLR\0\0\x02\0\x01", &["JFR", "jfrconv"]),
        (spindump.as_bytes(), &["spindump", "`sample"]),
        (SPINDUMP_THREAD.as_bytes(), &["spindump"]),
        (&format!(r#"{{"traceEvents":[{event}]}}"#).into_bytes(), &["Chrome trace"]),
        (&format!("[{event},\n").into_bytes(), &["Chrome trace"]),
        (late.as_bytes(), &["Chrome trace"]),
        (b"<?xml version=\"1.0\"?>\n<trace-query-result>\n", &["Instruments", "xctrace"]),
        (b"Weight\tSelf Weight\t\tSymbol Name\n2.00 s  100.0%\t0 s\t \tapp 1\n", &["Instruments"]),
        (b"bplist00\xd4\x01com.apple.xray.run", &["Instruments"]),
    ];
    let sandbox = Sandbox::new();
    for (content, words) in cases {
        sandbox.write("in", content).refuses(&["in"], 1, &[words, &["does not read"]].concat());
    }
}

#[test]
fn an_instruments_folder_is_told_from_other_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("a.trace/form.template", "").write("b.trace/notes", "");
    sandbox.refuses(&["a.trace"], 1, &["Instruments", "speedscope"]);
    sandbox.refuses(&["b.trace"], 1, &["no profile in this folder"]);
}
