//! No file causes a panic, a hang or a runaway allocation, and no accident damages an output.

use profpipe::testing::{Conversion, Exerciser, mutant};

use crate::fixtures::importer_fixtures;
use crate::support::*;

#[test]
fn a_few_mutants_of_each_fixture_give_a_valid_profile_or_an_error() {
    let (exerciser, mut valid) = (Exerciser::default(), 0);
    for (importer, file) in importer_fixtures() {
        let clean = read(file);
        valid += (0..15).filter(|&seed| exerciser.run(&importer, &mutant(&clean, seed))).count();
    }
    assert!(valid > 100, "{valid} valid mutants test too little");
}

#[test]
#[ignore = "takes minutes, and finds overflows only in a debug build"]
fn all_mutants_give_a_valid_profile_or_an_error() {
    let (mut valid, mut refused) = (0, 0);
    for (_, file) in importer_fixtures() {
        let counts = Conversion::new(file, &[]).assert_mutations();
        (valid, refused) = (valid + counts.0, refused + counts.1);
    }
    assert!(
        valid > refused / 10 && refused > valid / 10,
        "{valid} valid and {refused} refused test too little"
    );
}

#[test]
fn mutants_pass_through_every_transform_that_reads_no_files() {
    let (exerciser, mut others) = (Exerciser::default(), plugin_names("Transforms"));
    others.retain(|name| exerciser.transforms().all(|it| it != name));
    // `shrink` acts only through an output.
    assert_eq!(others, ["shrink", "source-map", "symbolicate"]);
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
            exerciser.demangle(&String::from_utf8_lossy(&mutant(symbol.as_bytes(), seed)));
        }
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
