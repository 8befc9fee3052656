//! OpenTelemetry's profiles, against its own Python package and Go's pprof.

use crate::support::tools::go;
use crate::support::*;

fn field(number: u8, body: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, body.len() as u8], body].concat()
}

/// One sample of the function `f`. Attribute 1 is `k=v`.
fn message(sample: &[u8]) -> Vec<u8> {
    let profile = [field(1, &[8, 1, 16, 2]), field(2, &[&[8, 1], sample].concat())].concat();
    let tables = [
        (1, vec![]),
        (2, field(3, &[8, 1])),
        (3, vec![8, 3]),
        (6, [vec![8, 4], field(2, &field(1, b"v"))].concat()),
        (7, field(1, &[1])),
    ];
    let tables = tables.iter().flat_map(|(number, row)| [field(*number, &[]), field(*number, row)]);
    let strings = ["", "samples", "count", "f", "k"].map(|text| field(5, text.as_bytes()));
    let dictionary = Vec::from_iter(tables.chain(strings)).concat();
    [field(1, &field(2, &field(2, &profile))), field(2, &dictionary)].concat()
}

#[test]
fn the_layouts_of_a_sample_are_told_apart() {
    let time = field(5, &[9; 8]);
    let sandbox = Sandbox::new();
    for (sample, expected) in [
        ([field(2, &[1]), field(4, &[7])].concat(), "k=v;f 7\n"),
        ([field(2, &[7]), field(3, &[1])].concat(), "k=v;f 7\n"),
        ([field(2, &[1]), time.clone()].concat(), "k=v;f 1\n"),
        ([field(2, &[7]), time].concat(), "f 7\n"),
        (field(2, &[1]), "f 1\n"),
    ] {
        sandbox.write("p", message(&sample));
        let labels = sandbox.run(&["top", "p", "--by", "label:k", "--json"]);
        let label = if labels.stdout.contains(r#""v""#) { "k=v;" } else { "" };
        assert_eq!(
            format!("{label}{}", sandbox.folded(&["p", "--strict"])),
            expected,
            "{sample:?}"
        );
    }
}

#[test]
fn the_messages_of_a_collectors_file_add_up() {
    let sandbox = Sandbox::new();
    let one = message(&field(4, &[7]));
    let framed = [&[0, 0, 0, one.len() as u8], &one[..]].concat().repeat(2);
    assert_eq!(sandbox.write("p", &framed).folded(&["p"]), "f 14\n");
    sandbox.write("p", &framed[..framed.len() - 1]).refuses(
        &["p"],
        1,
        &["the message at byte", "cut short"],
    );
    sandbox.write("p", read(fixture("otlp/agent.otlp.json")).repeat(2));
    assert_eq!(sandbox.folded(&["p", PLAIN]), "checkout 2\ncheckout;0x1234 4\n");
    sandbox.write("p", [&one[..one[1] as usize + 2], &field(2, &field(5, b""))].concat()).refuses(
        &["p"],
        1,
        &["protocol 1.7 or earlier"],
    );
}

#[test]
fn joined_pprof_files_are_told_as_such() {
    let (sandbox, one) = (Sandbox::new(), std::fs::read(&files_in(&fixture("pprof"))[0]).unwrap());
    sandbox.write("p", one.repeat(2)).refuses(&["p"], 1, &["several profiles seem to be joined"]);
}

const DECODE: &str = "
import sys
from google.protobuf import json_format
from opentelemetry.proto.profiles.v1development.profiles_pb2 import ProfilesData
data = ProfilesData.FromString(open('p.otlp', 'rb').read())
text = json_format.Parse(open('p.otlp.json').read(), ProfilesData())
tables = data.dictionary
assert data.resource_profiles[0].scope_profiles == text.resource_profiles[0].scope_profiles and tables.location_table == text.dictionary.location_table
profile = data.resource_profiles[0].scope_profiles[0].profiles[0]
for sample in profile.samples:
    locations = [tables.location_table[it] for it in tables.stack_table[sample.stack_index].location_indices]
    names = [tables.string_table[tables.function_table[line.function_index].name_strindex] for it in locations for line in it.lines]
    print(';'.join(reversed(names)), sum(sample.values))
";

#[test]
#[ignore = "needs go and opentelemetry-proto"]
fn the_real_decoder_reads_ours_and_pprof_comes_back_the_same() {
    let sandbox = Sandbox::new();
    go(sandbox.write("work.go", read(fixture("programs/work.go"))), &["run", "work.go"]);
    for file in ["cpu.pb.gz", "heap.pb.gz"] {
        sandbox
            .run(&["convert", file, PLAIN, "--strict", "-o", "p.otlp", "-o", "p.otlp.json"])
            .ok();
        sandbox
            .write("decoded", Ran::of(sandbox.program("python3").args(["-c", DECODE])).ok().stdout);
        assert_eq!(
            sandbox.folded(&["decoded", PLAIN, "--from", "folded"]),
            sandbox.folded(&[file, PLAIN])
        );
        for form in ["p.otlp", "p.otlp.json"] {
            sandbox.run(&["convert", form, PLAIN, "--strict", "-o", "back.pb.gz"]).ok();
            for view in ["-top", "-tags"] {
                let [back, first] = ["back.pb.gz", file]
                    .map(|it| go(&sandbox, &["tool", "pprof", view, "-lines", it]));
                assert_eq!(back, first, "{file} {form}");
            }
            let difference = go(
                &sandbox,
                &["tool", "pprof", "-top", "-lines", "-diff_base", file, "back.pb.gz"],
            );
            assert!(difference.trim_end().ends_with("cum%"), "{difference}");
        }
    }
}
