//! Files as editors, shells and other systems leave them give what the clean file gives.

use serde_json::Value;

use crate::fixtures::importer_fixtures;
use crate::support::*;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

fn with_keys_reversed(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(with_keys_reversed).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let members = members.iter().rev().map(|(key, value)| {
                format!("{}:{}", Value::from(&**key), with_keys_reversed(value))
            });
            format!("{{{}}}", members.collect::<Vec<_>>().join(","))
        }
        other => other.to_string(),
    }
}

fn variants(clean: &[u8], is_text: bool) -> Vec<(&'static str, Vec<u8>)> {
    let (front, back) = clean.split_at(clean.len() / 2);
    let mut variants = vec![
        ("gzip with several members", [gzip(front), gzip(b""), gzip(back)].concat()),
        ("gzip padded with zeros", [gzip(clean), vec![0; 512]].concat()),
    ];
    let Some(text) = str::from_utf8(clean).ok().filter(|_| is_text) else { return variants };
    variants.extend([
        ("CRLF", crlf(text).into()),
        ("a UTF-8 BOM", format!("\u{feff}{text}").into()),
        ("UTF-16 as PowerShell writes it", utf16(&crlf(text), u16::to_le_bytes)),
        ("big-endian UTF-16, gzipped", gzip(&utf16(text, u16::to_be_bytes))),
        ("blank lines around it", format!("\n \n\r\n{text}\n\n \n").into()),
    ]);
    if let Ok(json) = serde_json::from_str::<Value>(text) {
        variants.push(("pretty-printed, keys sorted", format!("{json:#}").into()));
        variants.push(("keys reversed", with_keys_reversed(&json).into()));
    }
    variants
}

#[test]
fn encoding_layout_and_compression_change_nothing() {
    let sandbox = Sandbox::new();
    for (importer, file) in importer_fixtures() {
        // The name stays, since it may give a thread or process its name.
        let path = format!("dossier privé/{}", file_name(&file));
        let expected = sandbox.describe(&[&file, PLAIN]);
        for (what, bytes) in variants(
            &read(&file),
            !["pprof", "otlp"].contains(&&*importer) && !file.ends_with(".mojo")
                || file.ends_with(".json"),
        ) {
            let ran = sandbox.write(&path, bytes).run(&["convert", &path, PLAIN]);
            assert_eq!(ran.status, Some(0), "{file} with {what}: {}", ran.stderr);
            assert_eq!(describe::describe(&ran.json()), expected, "{file} with {what}");
        }
    }
}

#[test]
fn a_wrong_or_missing_ending_changes_nothing() {
    let sandbox = Sandbox::new();
    for (_, file) in importer_fixtures() {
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
    for (importer, file) in importer_fixtures() {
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
    // perf.data holds addresses, and JFR holds a name in parts.
    for importer in plugin_names("Importers")
        .into_iter()
        .filter(|name| !["perf-data", "jfr"].contains(&&**name))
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
