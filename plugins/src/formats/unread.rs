//! Formats that are recognised only to tell the user the way round.

use profpipe_core::plugin::{Probe, UnreadEndings, UnreadFolder, UnreadFormat};
use profpipe_core::register;

register!(UnreadFormat {
    name: "a perf.data recording in the format of Linux 3.3 and earlier",
    advice: Some("pipe it through perf: `perf script -i perf.data | profpipe convert -`"),
    sniff: |probe| probe.bytes().starts_with(b"PERFFILE"),
});

register!(UnreadFormat {
    name: "a Java Flight Recorder (JFR) recording",
    advice: Some("async-profiler's `jfrconv -o collapsed` turns it into folded stacks"),
    sniff: |probe| probe.bytes().starts_with(b"FLR\0"),
});

register!(UnreadFormat {
    name: "a Chrome trace (trace events)",
    advice: Some("open it in the Firefox Profiler or speedscope, and save it from there"),
    sniff: |probe| {
        probe.json().get("traceEvents").is_some() || probe.json()[0]["ph"].is_string()
    },
});

register!(UnreadFormat {
    name: "a spindump report",
    advice: Some("record the process with `sample PID` instead"),
    sniff: is_spindump,
});

const INSTRUMENTS: UnreadFormat = UnreadFormat {
    name: "an Instruments trace",
    advice: Some(
        "speedscope opens a .trace folder or a copied call tree and saves it as JSON, and \
         `inferno-collapse-xctrace` turns the XML of `xctrace export` into folded stacks",
    ),
    sniff: is_instruments,
};

register!(INSTRUMENTS);

register!(UnreadEndings(&[
    ".jfr",
    ".spindump",
    ".trace",
    ".etl",
    ".nettrace",
    ".pftrace",
    ".heapprofile",
    ".hprof",
]));

register!(UnreadFolder {
    format: INSTRUMENTS,
    sniff: |folder| ["form.template", "corespace"].iter().any(|name| folder.join(name).exists()),
});

/// Its header is much like that of `sample` and of a crash report, but they count no steps.
fn is_spindump(probe: &Probe) -> bool {
    let has = |label: &str| probe.text().lines().any(|line| line.trim_start().starts_with(label));
    let is_thread = |line: &str| {
        let details = line.trim_start().strip_prefix("Thread 0x");
        details.is_some_and(|details| details.contains(" priority ") && !details.contains(';'))
    };
    (has("Date/Time:") && (has("Steps:") || has("Data Source:")))
        || has("Heaviest stack for ")
        || probe.bytes().starts_with(b"Spindump binary format")
        || probe.text().lines().any(is_thread)
}

fn is_instruments(probe: &Probe) -> bool {
    let text = probe.text().trim_start();
    let first_line = text.lines().next().unwrap_or_default();
    let is_export = ["<trace-query-result", "<trace-toc"].iter().any(|tag| text.contains(tag));
    (text.starts_with('<') && is_export)
        || (first_line.contains("\tSymbol Name") && first_line.contains("Self"))
        || (text.starts_with("bplist") && text.contains("com.apple.xray"))
}
