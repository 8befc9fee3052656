//! What must hold for all formats. The plugins come from the registry and their known losses from
//! docs/formats.md, so a new one fails here until it has a fixture and is documented.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::fixtures::importer_fixtures;
use crate::support::stacks::{Stacks, processed_samples};
use crate::support::*;

/// The table of docs/formats.md that starts with this heading: by format, then by column.
fn documented(heading: &str) -> BTreeMap<String, BTreeMap<String, String>> {
    let text = read_text(repository().join("docs/formats.md"));
    let lines = text.lines().skip_while(|line| !line.starts_with(&format!("| {heading} |")));
    let cells =
        |line: &str| line.split('|').map(|cell| cell.trim_matches([' ', '`']).into()).collect();
    let rows: Vec<Vec<String>> = lines.take_while(|line| !line.is_empty()).map(cells).collect();
    let row = |cells: &Vec<String>| {
        (cells[1].clone(), rows[0].iter().cloned().zip(cells.clone()).collect())
    };
    rows[2..].iter().map(row).collect()
}

/// The exporters that write reports, which hold totals and not every stack.
const REPORTS: [&str; 2] = ["diff", "digest"];

fn convert(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.run(&[&["convert", "--no-default-transforms"], args].concat()).ok()
}

/// Exports a file, and returns the stacks that are then in the output, with the warnings.
fn through(exporter: &str, file: &str, sandbox: &Sandbox) -> (Stacks, String) {
    let export =
        |more: &[&str]| convert(sandbox, &[&[file, "--to", exporter, "-o", "out"], more].concat());
    #[cfg(feature = "flamegraph")]
    if exporter == "flamegraph" {
        let warnings = export(&["--set=flamegraph.min_width=0"]).stderr;
        return (Stacks::of_flamegraph(&sandbox.read("out")), warnings);
    }
    let warnings = export(&[]).stderr;
    let back = convert(sandbox, &["out", "--strict"]).says(&[&format!("({exporter}: ")]);
    (Stacks::of_processed(&back.json()), warnings)
}

/// The factor from the weights of `processed`, which holds any time in milliseconds, to this unit.
fn per_millisecond(unit: &Value) -> f64 {
    match unit.as_str() {
        Some("seconds") => 1e-3,
        Some("microseconds") => 1e3,
        Some("nanoseconds") => 1e6,
        _ => 1.0,
    }
}

fn assert_conserved(exporter: &str, file: &str, original: &Value, sandbox: &Sandbox) {
    let what = format!("{file} as {exporter}");
    let losses = &documented("Written as")[exporter];
    let (found, warnings) = through(exporter, file, sandbox);
    let loses = |column: &str, applies: bool, warning: &str| {
        let loses = applies && losses[column] != "kept";
        assert!(!loses || warnings.contains(warning), "{what}: no {warning:?} in {warnings}");
        loses
    };

    let mut samples = processed_samples(original);
    if loses("Samples without a stack", samples.iter().any(|s| s.0.is_empty()), "without a stack") {
        samples.retain(|(names, _)| !names.is_empty());
    }
    if loses("Negative weights", samples.iter().any(|s| s.1 < 0.0), "negative") {
        samples.retain(|(_, weight)| *weight >= 0.0);
    }
    let factor = match exporter == "flamegraph" || losses["Unit"] == "lost" {
        true => per_millisecond(
            &convert(sandbox, &[file, "--to=speedscope"]).json()["profiles"][0]["unit"],
        ),
        false => 1.0,
    };
    let spell = |names: Vec<&str>| names.into_iter().map(|name| spelled(exporter, name)).collect();
    let mut expected: Stacks =
        samples.into_iter().map(|(names, w)| (spell(names), w * factor)).collect();

    let threads = original["threads"].as_array().unwrap();
    let is_time = threads.iter().any(|thread| thread["samples"]["weightType"] == "tracing-ms");
    if loses(
        "Fractional counts",
        !is_time && expected.0.values().any(|w| w.fract() != 0.0),
        "rounded",
    ) {
        expected.0.values_mut().for_each(|weight| *weight = weight.round());
    }
    found.assert_same_as(&expected, &what);
}

/// A name as docs/formats.md says that the exporter writes it.
fn spelled(exporter: &str, name: &str) -> String {
    match exporter {
        "folded" => name.replace(';', ":").replace(['\n', '\r'], " "),
        "flamegraph" => visible(name),
        _ => name.into(),
    }
}

fn visible(name: &str) -> String {
    let is_unseen = |c: char| c.is_control() || c == '\u{ffff}';
    name.chars()
        .map(|c| if is_unseen(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

#[test]
fn the_docs_list_what_is_read_and_written() {
    let table = documented("Format");
    let listed = |column: &str| -> Vec<String> {
        let names =
            table.iter().filter(|(_, row)| row[column] == "yes").map(|(name, _)| name.clone());
        names.filter(|name| cfg!(feature = "flamegraph") || name != "flamegraph").collect()
    };
    assert_eq!(listed("Read"), plugin_names("Importers"));
    let mut formats = plugin_names("Exporters");
    formats.retain(|name| !REPORTS.contains(&&**name));
    assert_eq!(listed("Written"), formats);
}

#[test]
fn every_fixture_keeps_its_stacks_and_weights_through_every_exporter() {
    let (sandbox, exporters) = (Sandbox::new(), plugin_names("Exporters"));
    for (_, file) in importer_fixtures() {
        assert_exporters_conserve(&exporters, &file, &sandbox);
    }
}

/// Returns the file as `processed`, which is what the others are compared with.
fn assert_exporters_conserve(exporters: &[String], file: &str, sandbox: &Sandbox) -> Value {
    let original = convert(sandbox, &[file]).json();
    let total: f64 = processed_samples(&original).iter().map(|(_, weight)| weight).sum();
    for exporter in exporters {
        if !REPORTS.contains(&&**exporter) {
            assert_conserved(exporter, file, &original, sandbox);
            continue;
        }
        let json = report(exporter, "json", file, sandbox).json();
        let summaries = if exporter == "diff" { vec![&json["a"], &json["b"]] } else { vec![&json] };
        for summary in summaries {
            let expected = total * per_millisecond(&summary["unit"]);
            let found = summary["total"].as_f64().unwrap();
            assert!(
                (found - expected).abs() <= 1e-9 * expected.abs(),
                "{file} as {exporter}: {found}, not {expected}"
            );
        }
    }
    original
}

/// A digest of all threads, or their diff with themselves.
fn report(exporter: &str, style: &str, file: &str, sandbox: &Sandbox) -> Ran {
    let settings =
        [format!("--set={exporter}.style={style}"), format!("--set={exporter}.thread=all")];
    let args = [&*settings[0], &settings[1], "--to", exporter, file, file];
    convert(sandbox, if exporter == "diff" { &args } else { &args[..5] })
}

/// Takes these samples through every exporter.
fn assert_all_conserve(samples: &[(Vec<&str>, f64)]) -> Sandbox {
    let (mut frames, mut stacks) = (Vec::new(), Vec::new());
    for (names, _) in samples {
        stacks.push(Vec::from_iter(frames.len()..frames.len() + names.len()));
        frames.extend(names.iter().map(|name| json!({"name": name})));
    }
    let weights: Vec<f64> = samples.iter().map(|sample| sample.1).collect();
    let thread =
        json!({"type": "sampled", "name": "<t>;\n\x1b", "samples": stacks, "weights": weights});
    let sandbox = Sandbox::new();
    sandbox.write("in", json!({"shared": {"frames": frames}, "profiles": [thread]}).to_string());

    let original = assert_exporters_conserve(&plugin_names("Exporters"), "in", &sandbox);
    Stacks::of_processed(&original).assert_same_as(&samples.iter().cloned().collect(), "the input");
    sandbox
}

const AWKWARD_NAMES: [&str; 24] = [
    "<script>",
    "</script><script>alert(1)</script>",
    "]]>&amp;<!--",
    "a;b",
    "\"",
    "'\\",
    "line\nbreak",
    "carriage\rreturn",
    "\x1b[2J\x07",
    "nul\0",
    "\u{ffff}λ😀",
    "kernel_[k]",
    "# comment",
    "worker 7",
    "12",
    "-",
    "--",
    "all",
    " padded ",
    "f (in lib)",
    "f (a.js:8)",
    "url:1",
    "0x10",
    "| `a` *b*",
];

#[test]
fn awkward_names_stay_text_in_every_format() {
    let stacks =
        AWKWARD_NAMES.iter().flat_map(|&name| [vec![name], vec![name, "x"], vec!["x", name]]);
    let sandbox = assert_all_conserve(&stacks.zip((100..).map(f64::from)).collect::<Vec<_>>());

    // Against another profile, every name has changed.
    sandbox.write("other", "x 1\n");
    let digest = ["in", "--to=digest", "--set=digest.max_hotspots=99"];
    let diff = ["other", "in", "--to=diff", "--set=diff.max_changes=99"];
    for (exporter, args) in [("digest", &digest[..]), ("diff", &diff)] {
        let written = |style| {
            convert(&sandbox, &[args, &[&format!("--set={exporter}.style={style}")]].concat())
        };
        let json = written("json").json();
        let rows = json[if exporter == "diff" { "self" } else { "hotspots" }].as_array().unwrap();
        let text = written("text").stdout;
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text}");
        for name in ["<script>", "a;b", "\"", "line\nbreak", "\x1b[2J\x07"] {
            assert!(rows.iter().any(|row| row["name"] == name), "{exporter}: {name:?} in {json}");
            assert!(text.contains(&format!("  {}\n", visible(name))), "{name:?} in {text}");
        }
        let markdown = written("markdown").stdout;
        let outside_code =
            |line: &str| line.split('`').step_by(2).any(|part| part.contains("<script"));
        assert!(markdown.contains("script") && !markdown.lines().any(outside_code), "{markdown}");
    }
}

#[test]
fn huge_fractional_negative_and_stackless_weights_are_kept_or_warned_of() {
    assert_all_conserve(&[(vec!["a"], 1e12), (vec!["a", "b"], 1e12 + 1.0), (vec!["c"], 1.0)]);
    assert_all_conserve(&[(vec!["a"], 0.125), (vec!["a", "b"], 2.75), (vec!["c"], 1e-3)]);
    assert_all_conserve(&[(vec!["a"], 5.0), (vec!["b"], -2.0), (vec![], 3.0)]);
}

#[test]
fn a_stack_100_000_deep_passes_through_every_exporter() {
    let mut names = ["even", "odd"].repeat(50_000);
    names.push("leaf");
    assert_all_conserve(&[(names, 1e12)]);
}
