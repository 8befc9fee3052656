//! Files as editors, shells and other systems leave them give what the clean file gives.

use profpipe::testing::Conversion;

use crate::fixtures::{fixtures_with_stacks, importer_fixtures};
use crate::support::*;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

#[test]
fn encoding_layout_and_compression_change_nothing() {
    for (_, file) in importer_fixtures() {
        Conversion::new(file, &[]).assert_reencodings();
    }
}

#[test]
fn a_wrong_or_missing_ending_changes_nothing() {
    let sandbox = Sandbox::new();
    for (_, file) in fixtures_with_stacks() {
        let expected = sandbox.folded(&[&file, PLAIN]);
        for name in ["résumé [1] 2.svg.gz", "profile"] {
            assert_eq!(
                sandbox.write(name, read(&file)).folded(&[name, PLAIN]),
                expected,
                "{file} as {name}"
            );
        }
    }
}

#[test]
fn invalid_utf8_in_a_name_is_replaced_with_a_warning() {
    let sandbox = Sandbox::new();
    for (importer, file) in fixtures_with_stacks() {
        let clean = sandbox.folded(&[&file, PLAIN]);
        let mut bytes = read(&file);
        // A plain name that stands in the file just as it is shown.
        let names = clean.lines().flat_map(|line| line.rsplit_once(' ').unwrap().0.split(';'));
        let mut names = names.filter(|name| {
            name.len() > 3
                && name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte))
        });
        let places = |name: &str| {
            (0..bytes.len())
                .filter(|&at| bytes[at..].starts_with(name.as_bytes()))
                .collect::<Vec<_>>()
        };
        let Some((name, at)) = names.find_map(|name| {
            Some((name, *places(name).first().filter(|_| places(name).len() == 1)?))
        }) else {
            continue;
        };
        bytes[at + 1] = 0xff;
        let ran =
            sandbox.write("latin", bytes).run(&["convert", "latin", PLAIN, "--to", "folded"]).ok();
        assert!(
            ran.stdout.contains(&format!("{}\u{fffd}{}", &name[..1], &name[2..])),
            "{importer} {file}: {}",
            ran.stdout
        );
        ran.says(&["warning: latin: ", "not valid UTF-8"]);
        sandbox.write(&format!("checked-{importer}"), "");
    }
    // Two hold addresses, JFR holds a name in parts, .NET writes it in UTF-16,
    // and pstats has no stacks.
    for importer in plugin_names("Importers")
        .into_iter()
        .filter(|name| !["perf-data", "jemalloc", "jfr", "nettrace", "pstats"].contains(&&**name))
    {
        assert!(
            sandbox.path(&format!("checked-{importer}")).exists(),
            "no fixture of {importer} has a plain name"
        );
    }
}

#[test]
fn pipeline_files_and_plugins_toml_may_come_from_windows() {
    let pipeline = crlf("[[input]]\npath = 'é.folded'\n\n[[output]]\nuse = 'folded'\n");
    let defaults = crlf("# mine\n[defaults.folded]\nthreads = true\n");
    let encodings: [fn(&str) -> Vec<u8>; 2] =
        [|text| format!("\u{feff}{text}").into(), |text| utf16(text, u16::to_le_bytes)];
    for encode in encodings {
        let sandbox = Sandbox::new();
        sandbox.write("é.folded", read(fixture("processed/sparse-meta-last.json")));
        sandbox.write("p.toml", encode(&pipeline)).write("d.toml", encode(&defaults));
        assert!(
            sandbox
                .run(&["run", "p.toml", "--plugins", "d.toml"])
                .ok()
                .stdout
                .starts_with("ruby;<main> 2\n")
        );
    }
}
