//! No file causes a panic, a hang or a runaway allocation, and no accident damages an output.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use crate::fixtures::importer_fixtures;
use crate::support::exercise::Exerciser;
use crate::support::*;

const MUTANTS_A_FIXTURE: u64 = 150;
const ODD_VALUES: [&str; 18] = [
    "0",
    "1",
    "2",
    "-1",
    "-0.0",
    "0.5",
    "4294967295",
    "4294967296",
    "1000000000000",
    "9223372036854775807",
    "18446744073709551616",
    "1e308",
    "-1e308",
    "5e-324",
    "NaN",
    "null",
    "[]",
    "\"é\"",
];

/// Mostly replaces a number, which keeps the file well-formed and so reaches deep into a reader.
fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..bytes.len());
    let run = |from: usize, is_in: fn(&u8) -> bool| {
        let start = from + bytes[from..].iter().position(is_in).unwrap_or(0);
        start..start + bytes[start..].iter().take_while(|byte| is_in(byte)).count()
    };
    let span = at..(at + random.usize(1..60)).min(bytes.len());
    let (range, replacement): (_, Vec<u8>) = match random.u8(..10) {
        0 => (at..at + 1, vec![random.u8(..)]),
        1 => (span, b" ".into()),
        2 => (at..at, bytes[span].into()),
        3 => (at + 1..bytes.len(), Vec::new()),
        4 => (run(at, u8::is_ascii_alphabetic), "λ".into()),
        _ => (run(at, u8::is_ascii_digit), random.choice(ODD_VALUES).unwrap().into()),
    };
    bytes.splice(range, replacement);
}

/// Overwrites a number of a binary file in place, so that what follows stays where it is.
fn overwrite(bytes: &mut [u8], random: &mut Rng) {
    let width = 1 << random.u8(..4);
    let values = [0, 1, 7, u64::MAX, u64::MAX >> 1, 1 << (8 * width - 1), random.u64(..)];
    let value = random.choice(values).unwrap().to_le_bytes();
    let at = random.usize(..bytes.len()) / width * width;
    bytes[at..].iter_mut().zip(&value[..width]).for_each(|(byte, new)| *byte = *new);
}

#[test]
fn mutated_fixtures_give_a_valid_profile_or_an_error() {
    let exerciser = Exerciser::default();
    let (mut valid, mut refused) = (0, 0);
    for (importer, file) in importer_fixtures() {
        let clean = read(&file);
        assert!(exerciser.run(&importer, &clean), "{file}");
        for seed in 0..MUTANTS_A_FIXTURE {
            let (mut bytes, mut random) = (clean.clone(), Rng::with_seed(seed));
            if seed % 3 > 0 && str::from_utf8(&clean).is_err() {
                (0..random.u8(1..20)).for_each(|_| overwrite(&mut bytes, &mut random));
            } else {
                (0..random.u8(1..3)).for_each(|_| mutate(&mut bytes, &mut random));
            }
            let outcome = catch_unwind(AssertUnwindSafe(|| exerciser.run(&importer, &bytes)));
            *(if outcome.unwrap_or_else(|_| panic!("{file}, seed {seed}")) {
                &mut valid
            } else {
                &mut refused
            }) += 1;
        }
    }
    assert!(
        valid > refused / 10 && refused > valid / 10,
        "{valid} valid and {refused} refused test too little"
    );
}

#[test]
fn mutated_symbols_are_demangled_or_left_alone() {
    let exerciser = Exerciser::default();
    for symbol in [
        "l_List_map___at___00Foo_x27_spec__1___redArg",
        "_ZN3std2io5Write9write_all17h0123456789abcdefE",
        "_ZN1a1bIiEEvT_",
        "_RNvCs1_3foo3bar",
    ] {
        assert_eq!(exerciser.demangle(symbol), 1, "{symbol}");
        for seed in 0..2000 {
            let mut bytes = symbol.as_bytes().to_vec();
            mutate(&mut bytes, &mut Rng::with_seed(seed));
            exerciser.demangle(&String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn each_importer_has_a_fuzz_target() {
    for importer in plugin_names("Importers") {
        assert!(
            read_text(repository().join(format!("fuzz/fuzz_targets/{importer}.rs")))
                .contains(&format!("{importer:?}"))
        );
    }
}

#[test]
fn a_million_brackets_are_refused_by_every_importer() {
    let sandbox = Sandbox::new();
    for text in [
        "[".repeat(1_000_000),
        r#"{"meta":{"head":"#.repeat(500_000),
        r#"{"processes":["#.repeat(500_000),
    ] {
        sandbox.write("deep", text).refuses(&["deep"], 1, &["error: deep: "]);
        for importer in plugin_names("Importers") {
            sandbox.refuses(&["deep", "--from", &importer], 1, &["error: deep: "]);
        }
    }
}

#[test]
fn the_size_limit_holds_for_files_pipes_and_gzip_bombs() {
    let sandbox = Sandbox::new();
    let text = "main;work 1\n".repeat(200_000);
    let words = ["more than the limit of 1048576 bytes", "--max-input-size"];
    sandbox.write("plain", &text).refuses(&["plain", "--max-input-size", "1MiB"], 1, &words);
    sandbox.run_with_input(&["convert", "-", "--max-input-size", "1MiB"], &text).fails(1, &words);
    sandbox.write("bomb", gzip(text.as_bytes()).repeat(20));
    sandbox.refuses(&["bomb", "--max-input-size", "1MiB"], 1, &words);
    assert_eq!(sandbox.folded(&["plain", "--max-input-size", "3MiB"]), "main;work 200000\n");
}

#[cfg(unix)]
#[test]
fn an_endless_device_is_refused_at_once() {
    Sandbox::new().refuses(&["/dev/zero"], 1, &["/dev/zero: the format is not recognised"]);
}

#[test]
fn deep_stacks_and_huge_counts_pass_through_every_exporter() {
    let frames: Vec<String> = (0..100_000).map(|depth| format!("f{}", depth % 7)).collect();
    let text = format!("{} 1000000000001\ng 1\n", frames.join(";"));
    let sandbox = Sandbox::new();
    sandbox.write("deep.folded", &text);
    let importers = plugin_names("Importers");
    for exporter in plugin_names("Exporters") {
        let inputs: &[&str] =
            if exporter == "diff" { &["deep.folded"; 2] } else { &["deep.folded"] };
        sandbox.run(&[&["convert", "--to", &exporter, "-o", &exporter], inputs].concat()).ok();
        if importers.contains(&exporter) {
            assert!(sandbox.folded(&[&exporter]) == text, "{exporter}");
        }
    }
}

#[test]
fn a_message_cannot_carry_a_files_control_sequences() {
    let text = r#"{"meta": {"preprocessedProfileVersion": 70}, "shared": {"\u001b]0;owned\u0007": 1}, "\u001b[2J": x}"#;
    let ran = Sandbox::new()
        .write("a.json", text)
        .run(&["convert", "a.json"])
        .fails(1, &[r"shared.\u{1b}]0;owned", r"in \u{1b}[2J"]);
    assert!(!ran.stderr.contains(['\x1b', '\x07']));
}

/// A limit on file sizes stands in for a full disk, whether or not its signal is ignored.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_output_whole() {
    for trap in ["trap '' XFSZ", "ulimit -c 0"] {
        let sandbox = Sandbox::new();
        let script = format!(
            "{trap}; ulimit -f 100; exec \"$0\" convert \"$1\" --no-default-transforms -o kept.json"
        );
        let mut command = sandbox.write("kept.json", "precious").program("sh");
        let ran = Ran::of(command.args([
            "-c",
            &script,
            env!("CARGO_BIN_EXE_profpipe"),
            &example("lean-small.json.gz"),
        ]));
        ran.fails(1, &["writing kept.json: File too large"]);
        assert_eq!(sandbox.read("kept.json"), "precious");
        assert_eq!(sandbox.names(), ["kept.json"]);
    }
}
