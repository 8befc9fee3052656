//! Formats that are recognised only to tell the user a workaround.

use profpipe_core::plugin::{
    Probe, UnreadEndings, UnreadFolder, UnreadFormat, UnreadReport, is_file, is_folder,
};
use profpipe_core::register_outside_tests;
use prost::Message;

register_outside_tests!(UnreadEndings(&[".trace", ".etl", ".pftrace", ".hprof", ".ips"]));

register_outside_tests!(UnreadFormat {
    name: "a perf.data recording in the format of Linux 3.3 and earlier",
    advice: Some("pipe it through perf: `perf script -i perf.data | profpipe convert -`"),
    sniff: |probe| probe.bytes().starts_with(b"PERFFILE"),
});

register_outside_tests!(UnreadFormat {
    name: "a log of V8's `--prof`",
    advice: Some(
        "record with `node --cpu-prof` instead, or open the output of \
         `node --prof-process --preprocess` in speedscope and save it",
    ),
    sniff: |probe| first_line(probe).starts_with("v8-version,"),
});

register_outside_tests!(UnreadFormat {
    name: "a pprof profile in the old text form",
    advice: Some(
        "convert it with `go tool pprof -proto PROGRAM FILE`, or get it without `debug=1`"
    ),
    sniff: |probe| {
        let line = first_line(probe);
        let titles = ["heap profile: ", "--- contention", "--- mutex:", "--- threadz "];
        let total = line
            .split_once(" profile: total ")
            .filter(|(kind, _)| !kind.contains(';') && *kind != "goroutine");
        titles.iter().any(|title| line.starts_with(title))
            || total.is_some_and(|(_, total)| total.parse::<u64>().is_ok())
    },
});

register_outside_tests!(UnreadFormat {
    name: "an Apple crash report",
    advice: Some("it holds no samples, so record the process with `sample` or `spindump`"),
    sniff: is_crash_report,
});

register_outside_tests!(UnreadFormat {
    name: "a Perfetto trace",
    advice: Some(
        "Perfetto's `traceconv json` turns it into trace events, and `traceconv profile` into pprof",
    ),
    sniff: is_perfetto,
});

register_outside_tests!(UnreadReport(UnreadFormat {
    name: "a flame graph as a picture (SVG)",
    advice: Some(
        "it lacks the smallest calls, so use the folded stacks that it was drawn from, \
         or record with `py-spy record --format speedscope`",
    ),
    sniff: |probe| {
        let text = probe.text();
        first_line(probe).starts_with('<')
            && text.contains("<svg")
            && text.to_lowercase().contains("flame")
    },
}));

register_outside_tests!(UnreadFormat {
    name: "a capture of memray",
    advice: Some("`memray transform speedscope -o NAME.json FILE` turns it into speedscope's JSON"),
    // memray compresses it with LZ4, whose first block starts with the bytes as they are.
    sniff: |probe| match probe.bytes().strip_prefix(b"\x04\x22\x4d\x18") {
        Some(packed) => packed.windows(7).take(32).any(|bytes| bytes == b"memray\0"),
        None => probe.bytes().starts_with(b"memray\0"),
    },
});

register_outside_tests!(UnreadFormat {
    name: "a heap snapshot of V8",
    advice: Some(
        "it holds objects and no stacks, so open it in Chrome's DevTools, \
         or record allocations with `node --heap-prof`",
    ),
    sniff: |probe| probe.json()["snapshot"]["meta"].get("node_fields").is_some(),
});

register_outside_tests!(UnreadFormat {
    name: "a report of Scalene",
    advice: Some("it is by line, so record with `py-spy record --format speedscope` instead"),
    sniff: |probe| ["files", "elapsed_time_sec"].iter().all(|key| probe.json().get(key).is_some()),
});

register_outside_tests!(UnreadFormat {
    name: "a profile of gprof",
    advice: Some("it holds no stacks, so build without `-pg` and use `profpipe record -- PROGRAM`"),
    sniff: |probe| {
        matches!(probe.bytes(), [b'g', b'm', b'o', b'n', 0 | 1, 0, 0, 0 | 1, ..])
            || first_line(probe).starts_with("Flat profile:")
    },
});

register_outside_tests!(UnreadFormat {
    name: "an execution trace of Go",
    advice: Some(
        "`go tool trace -pprof=sync FILE > NAME.pb.gz` gives its waits as pprof, \
         as do `net`, `syscall` and `sched`",
    ),
    sniff: |probe| {
        probe.bytes().starts_with(b"go 1.")
            && probe.bytes().windows(7).take(8).any(|it| it == b" trace\0")
    },
});

register_outside_tests!(UnreadFormat {
    name: "a binary profile of Python's sampler",
    advice: Some(
        "`python -m profiling.sampling replay --gecko -o NAME.json FILE` turns it into JSON"
    ),
    // `TACH` as a number, in either byte order, and then a small version.
    sniff: |probe| matches!(
        probe.bytes(),
        [b'H', b'C', b'A', b'T', _, 0, 0, 0, ..] | [b'T', b'A', b'C', b'H', 0, 0, 0, ..]
    ),
});

const INSTRUMENTS: UnreadFormat = UnreadFormat {
    name: "an Instruments trace",
    advice: Some(
        "export its samples as XML: `xctrace export --input NAME.trace --xpath \
         '/trace-toc/run[@number=\"1\"]/data/table[@schema=\"time-profile\"]'`",
    ),
    sniff: is_instruments,
};

register_outside_tests!(INSTRUMENTS);

register_outside_tests!(UnreadFolder {
    format: INSTRUMENTS,
    sniff: |folder| is_file(&folder.join("form.template")) || is_folder(&folder.join("corespace")),
});

fn first_line(probe: &Probe) -> &str {
    probe.text().trim_start().lines().next().unwrap_or_default()
}

/// Its table of contents, a copied call tree, or a file from within its folder.
fn is_instruments(probe: &Probe) -> bool {
    let (text, line) = (probe.text(), first_line(probe));
    (line.starts_with('<') && text.contains("<trace-toc"))
        || (line.contains("\tSymbol Name") && line.contains("Self"))
        || (line.starts_with("bplist") && text.contains("com.apple.xray"))
}

/// An `.ips` file is a line of JSON and then the report, which since macOS 12 is JSON too.
fn is_crash_report(probe: &Probe) -> bool {
    let report = probe.text().trim_start().split_once('\n').map_or("", |(_, rest)| rest);
    let has = |start| probe.has_line(start);
    (probe.json().get("bug_type").is_some() && report.trim_start().starts_with('{'))
        || (has("Exception Type:") && (has("Crashed Thread:") || has("Triggered by Thread:")))
}

#[derive(Message)]
struct TracePacket {
    #[prost(uint32, optional, tag = "10")]
    trusted_packet_sequence_id: Option<u32>,
}

/// It has no magic, but is a list of packets in field 1, most of which name their sequence.
fn is_perfetto(probe: &Probe) -> bool {
    const PACKETS: usize = 16;
    let mut rest = probe.bytes();
    let packets = std::iter::from_fn(|| {
        rest = rest.strip_prefix(b"\x0a")?;
        TracePacket::decode_length_delimited(&mut rest).ok()
    });
    packets.take(PACKETS).filter(|packet| packet.trusted_packet_sequence_id.is_some()).count() >= 2
}
