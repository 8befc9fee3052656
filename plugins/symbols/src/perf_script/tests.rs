use profpipe_core::Result;
use profpipe_core::model::{Profile, Start, Unit};
use profpipe_core::plugin::{Context, Importer, Input, Match, Probe};
use proptest::prelude::*;

use super::frame::{FrameLine, SourceLine};
use super::header::Header;
use super::read::PerfScriptImporter;
use crate::perf::SampleFields;

fn import(text: &str) -> Result<(Profile, Vec<String>)> {
    let mut cx = Context::default();
    let profile = PerfScriptImporter {}.import(Input::from_bytes(text), &mut cx)?;
    profile.validate().unwrap();
    Ok((profile, cx.warnings()))
}

/// Each sample as `thread: root;leaf`.
fn samples(profile: &Profile) -> Vec<String> {
    let mut lines = Vec::new();
    for thread in &profile.threads {
        for stack in &thread.tables[0].stacks {
            let names = stack.map(|stack| profile.stack_names(stack)).unwrap_or_default();
            lines.push(format!("{}: {}", thread.name, names.join(";")));
        }
    }
    lines
}

#[track_caller]
fn clean(text: &str) -> Profile {
    assert_eq!(super::sniff(&Probe::from_bytes(text)), Match::Certain, "{text}");
    let (profile, warnings) = import(text).unwrap();
    assert_eq!(warnings, [""; 0], "{text}");
    profile
}

#[test]
fn every_field_of_a_header_is_optional() {
    fn shown(field: Option<impl ToString>) -> String {
        field.map(|field| field.to_string()).unwrap_or_default()
    }
    // name|pid|tid|microseconds|period|event|frame
    for (line, expected) in [
        ("Pool 2 41/42 [003] 9.5:", "Pool 2|41|42|9500000|||"),
        ("a 7   571.787502:    1001001 cpu-clock: ", "a||7|571787502|1001001|cpu-clock|"),
        ("Pool 2 [x]  3591  1.000001: cycles:u: ", "Pool 2 [x]||3591|1000001||cycles:u|"),
        ("[001] 12 [002] 1.0: 5 cpu_core/cycles/: ", "[001]||12|1000000|5|cpu_core/cycles/|"),
        ("123 45 1.0: 5", "123||45|1000000|5||"),
        ("v 1.5: x 9 2.0: e:", "v 1.5: x||9|2000000||e|"),
        (":-1    -1/-1    [000] 1.0: e:", ":-1|-1|-1|1000000||e|"),
        ("w  36 [001] K      2.000001999:  1 faults: ", "w||36|2000001|1|faults|"),
        ("w 36 2024-05-01 10:00:00.5 2.0: e:", "w||36|2000000||e|"),
        ("w\t3/4 [000] 1.0: 9 e:", "w|3|4|1000000|9|e|"),
        ("w [001] 1.0: e:", "w|||1000000||e|"),
        (" 2.5: ", "|||2500000|||"),
        ("tmux: server  3663 ", "tmux: server||3663||||"),
        ("Pool 2    41 cycles: ", "Pool 2||41|||cycles|"),
        ("Pool 2    41       1000 cycles: ", "Pool 2||41||1000|cycles|"),
        ("w 1/2 1000 cycles: ", "w|1|2||1000|cycles|"),
        ("w cycles: ", "w|||||cycles|"),
        ("  cc1  36  1.0:  5 e:      7f81 f+0x3 (/a b)", "cc1||36|1000000|5|e|7f81 f+0x3 (/a b)"),
        ("a 1 1.0: 401136 main (/a)", "a||1|1000000|||401136 main (/a)"),
        (" 3684  1.0:            401136", "||3684|1000000|||401136"),
        ("    w  3684          1      7f8182269b70 f", "w||3684||1||7f8182269b70 f"),
        ("     7f8182269b70 _start", "||||||7f8182269b70 _start"),
        ("t 4 [001] 1.0: sys:enter: NR 12 (0, 7ffc, 0)", "t||4|1000000||sys:enter|"),
        ("t 4 1.0: wq:run: work ffff8800aabbccdd", "t||4|1000000||wq:run|"),
        (
            "t 4 1.0: s:w: a=1 ffffffff823e9b3e f ([k])",
            "t||4|1000000||s:w|ffffffff823e9b3e f ([k])",
        ),
        (
            "w 3 1.0: e:     5636bd3f2030 d (/w)      5636bd3f0000 f (/w)",
            "w||3|1000000||e|5636bd3f0000 f (/w)",
        ),
    ] {
        let Header { fields, frame } = Header::parse(line).unwrap();
        let SampleFields { name, pid, tid, time, period, event, .. } = fields;
        let time = time.map(|time| time / 1000);
        let fields =
            [shown(pid), shown(tid), shown(time), shown(period), shown(event), shown(frame)];
        assert_eq!(format!("{name}|{}", fields.join("|")), expected, "{line}");
    }
}

#[test]
fn symbols_and_paths_are_kept_whole() {
    let template = "std::function<void (int)>::operator()(int) const";
    for (line, symbol, path) in [
        ("\t 1f f+0x2c (/tmp/a b (c)/w)", Some("f"), Some("/tmp/a b (c)/w")),
        ("\t 1f f (/tmp/a b (c)/w)", Some("f"), Some("/tmp/a b (c)/w")),
        ("\t 1f f+0x2c (/tmp/a (b/w)", Some("f"), Some("/tmp/a (b/w")),
        ("\t 1f f (/tmp/a)b/w)", Some("f"), Some("/tmp/a)b/w")),
        ("\t 1f f+0x2c (/w (deleted))", Some("f"), Some("/w")),
        ("\t 1f f+0x2c (/w+0x101f)", Some("f"), Some("/w")),
        ("\t 1f f+0x0 (/w) ilen: 3 insn: 48 89 e7", Some("f"), Some("/w")),
        (&format!("\t 1f {template}+0x1 (/w)"), Some(template), Some("/w")),
        (&format!("\t 1f {template} (/w)"), Some(template), Some("/w")),
        ("\t 1f f(void (*)(int))", Some("f(void (*)(int))"), None),
        ("\t 1f (anonymous namespace)::a->b+0x1", Some("(anonymous namespace)::a->b"), None),
        ("\t 1f JS:*f /a.js:1:2+0x5 (/tmp/p.map)", Some("JS:*f /a.js:1:2"), Some("/tmp/p.map")),
        ("\t 1f f+0x2c (inlined)", Some("f"), None),
        ("\t 1f [unknown] (/w)", None, Some("/w")),
        ("\t 1f [unknown] ([unknown])", None, None),
        ("\t 1f ([vdso])", None, Some("[vdso]")),
        ("\t 1f", None, None),
    ] {
        let frame = FrameLine::parse(line).unwrap();
        assert_eq!((frame.address, frame.symbol, frame.path()), (0x1f, symbol, path), "{line}");
    }
}

#[test]
fn a_source_line_may_name_no_place() {
    for (line, place, is_inlined) in [
        ("  a b.c:12", Some(("a b.c", 12)), false),
        ("  a.c:12 (discriminator 3) (inlined)", Some(("a.c", 12)), true),
        ("  ??:0", None, false),
        ("  ??:?", None, false),
        ("  :0", None, false),
        ("  memcpy+18", None, false),
        ("  [kernel.kallsyms][ffffffff8187cfb8]", None, false),
    ] {
        assert_eq!(SourceLine::parse(line), Some(SourceLine { place, is_inlined }), "{line}");
    }
}

#[test]
fn samples_are_found_in_every_layout() {
    let padded = "\t            1195 f\n\t            11fd main\n";
    for (text, expected) in [
        ("# a: 1\n#\na 1 1.0: e:\n\t1 f (/a)\n\t2 main (/a)", &["a: main;f"][..]),
        ("a 1 1.0: e:\n\na 1 2.0: e:\n\t1f [unknown] (/a)\n", &["a: ", "a: 0x1f"]),
        ("a 1 1.0: e:\n    1 f (/a)\n                    2 main (/a)\n", &["a: main;f"]),
        ("  cc1 1 1.0: e: 1 f (/a)\n  a.c:1\n  cc1 1 2.0: e: 2 g (/a)\n", &["cc1: f", "cc1: g"]),
        ("  dd 1 1.0: s:w: a=1\n  dd 1 2.0: s:w: dev 8:1\n", &["dd: ", "dd: "]),
        ("a 1 1.0: e: 1 f (/a)\n|6    x += 1;\n#b 2 2.0: e: 1 f (/a)\n", &["a: f", "#b: f"]),
        ("     7f8182269b70 f\n     7f8182269b71 g\n", &["thread 0: f", "thread 0: g"]),
        ("a 1 1.0: e:\n\t1 f (/a)\n ilen: 1 insn: 90\na 1 2.0: e:\n ilen: 0\n", &["a: f", "a: "]),
        ("a 1 1.0: e: 7f data (/a)\n\t1 f (/a)\n", &["a: f"]),
        ("a 1 1.0: e: 1 f (/a)\nb 1 2.0: e: 1 f (/a)\n", &["a: f", "b: f"]),
        ("a 1 1.0: PERF_RECORD_NAMESPACES 1/1\n\t\t[0/net: 4]\na 1 2.0: e: 1 f (/a)", &["a: f"]),
        (&format!("w  3663 \n{padded}\nw  3663 \n\n"), &["w: main;f", "w: "]),
        (&format!("w 3663\n{padded}\nw\n{padded}"), &["w: main;f", "w: main;f"]),
        (&format!("\n{padded}\n\n{padded}"), &["thread 0: main;f", "thread 0: main;f"]),
    ] {
        assert_eq!(samples(&clean(text)), expected, "{text}");
    }
}

#[test]
fn inlined_calls_take_their_hosts_library_with_or_without_source_lines() {
    let plain =
        "a 1 1.0: e:\n\t7 in (inlined)\n\t7 mid (inlined)\n\t7 f (/a)\n\t9 alias (inlined)\n";
    let with_lines = "a 1 1.0: e:\n\t7 in\n  a.h:6 (inlined)\n\t7 mid\n  a.c:7 (inlined)\n\
                      \t7 f (/a)\n  a.c:8\n\t9 alias\n  ??:0 (inlined)\n";
    for (text, lines) in [(plain, [None; 3]), (with_lines, [Some(6), Some(7), Some(8)])] {
        let profile = clean(text);
        let stack = profile.threads.iter().next().unwrap().tables[0].stacks[0].unwrap();
        let frames = profile.stacks.frames(stack).map(|frame| profile.frames.get(frame));
        let found: Vec<_> = frames.map(|f| (f.inline_depth, f.lib.is_some(), f.line)).collect();
        let expected =
            [(2, true, lines[0]), (1, true, lines[1]), (0, true, lines[2]), (0, false, None)];
        assert_eq!(found, expected);
        assert_eq!(profile.funcs.len(), 4);
    }
}

#[test]
fn kinds_of_core_share_an_event_and_each_process_has_its_own_threads() {
    let profile = clean(
        "a 1/5 2.0: 30 cpu_core/cycles/: 1 f (/a)\n\
         a 1/5 1.5: 1000000000000 cpu_atom/cycles/: 1 f (/a)\n\
         a 2/5 3.0: 7 cpu_core/cycles/: 1 f (/a)\n",
    );
    let tables: Vec<_> = profile.threads.iter().map(|thread| &thread.tables[0]).collect();
    let weights = |thread: usize| -> Vec<_> {
        tables[thread].weights.iter().map(|w| (&*w.kind.name, w.values.clone())).collect()
    };
    let (core, atom) = ("cpu_core/cycles/", "cpu_atom/cycles/");
    assert_eq!(
        weights(0),
        [
            ("cycles", vec![1e12, 30.]),
            ("samples", vec![1., 1.]),
            (core, vec![0., 30.]),
            (atom, vec![1e12, 0.])
        ]
    );
    assert_eq!(weights(1)[0], ("cycles", vec![7.]));
    assert_eq!(tables[0].times, Some(vec![0.0, 500.0]));
    assert_eq!((profile.meta.start, profile.meta.interval), (Start::Clock(1500.0), None));
}

#[test]
fn the_first_event_is_the_headers_if_there_is_one() {
    let samples = "a 1 1.0: 5 faults: 1 f (/a)\na 1 2.0: 7 cycles: 1 g (/a)\n";
    let header = "# event : name = dummy, , type = 1\n# event : name = cycles, , id = { 3 }\n";
    for (text, first) in [(samples.to_owned(), "faults"), (format!("{header}{samples}"), "cycles")]
    {
        assert_eq!(clean(&text).find_weight(None).unwrap().kind.name, first);
    }
}

#[test]
fn a_clocks_period_is_the_interval() {
    let profile = clean("a 1 1.0: 250000 cpu-clock:u: 1 f (/bin/a)\n");
    assert_eq!(profile.meta.interval, Some(0.25));
    assert_eq!(profile.weight_types()[1].unit, Unit::Nanoseconds);
    assert_eq!(profile.meta.main_executable.as_deref(), Some("a"));
}

#[test]
fn bad_lines_and_lost_events_are_reported() {
    let good = "a 1 1.0: e:\n\t1 f (/a)\n\t2 main (/a)\n\n";
    for (bad, warning, count) in [
        ("a 1 2.0: e:\n\tzz g (/a)\n", "line 6: expected a frame", 2),
        ("a 1 2.0: e:\nWarning:\n\t1 f (/a)\n", "line 6: expected a frame or a blank", 2),
        ("a 1 2.\n\t1 f (/a)\n", "left out 2 malformed lines (also line 6)", 1),
        ("a 1\n", "line 5: expected a sample", 1),
        ("a 1  ", "line 5: the file ends in mid-line", 1),
        ("a 1 2.0: e:\n\t1 f (/a)\n\t2 main (/", "line 7: the file ends in mid-line", 1),
        ("a 1 2.0: e: 1 f (/a)\na 1 3.0: e: 401136 ma", "line 6: the file ends in mid-line", 2),
        ("a 1 2.0: PERF_RECORD_LOST lost 1200\n", "perf lost 1,200 events", 1),
    ] {
        let (profile, warnings) = import(&format!("{good}{bad}")).unwrap();
        assert!(warnings.len() == 1 && warnings[0].contains(warning), "{warnings:?}");
        assert_eq!((profile.sample_count(), &*samples(&profile)[0]), (count, "a: main;f"));
    }
    for text in ["main;f 1\nmain;g 2\n", "a 1 1.0: e: 1 f (/a)\nsome\nprose\n"] {
        assert!(import(text).unwrap_err().to_string().contains("cannot read 2 of"), "{text}");
    }
}

proptest! {
    #[test]
    fn no_text_causes_a_panic(
        text in r"(\n|\n\t|\n  | | {16}|λ|1|f|1\.5:|e:|1/2|\[001\]|K|\(|\)|\+0x|:|inlined|#|PERF_RECORD_LOST|18446744073709551615){0,40}",
    ) {
        super::sniff(&Probe::from_bytes(&*text));
        if let Ok((profile, _)) = import(&text) {
            prop_assert!(profile.threads.iter().all(|thread| thread.tables.iter().any(|t| !t.is_empty())));
        }
    }
}

#[test]
fn a_cut_sample_leaves_no_thread_behind() {
    let (profile, _) = import("a 1 1.0: e:\n\t1 f (/a)\n\nb 2 2.0: e:\n\t1 g").unwrap();
    assert_eq!(profile.threads.len(), 1);
}
