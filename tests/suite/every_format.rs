//! What must hold for all formats. The plugins and what they hold come from their descriptors, so a
//! new one fails here until it has a fixture and a fuzz target, and says what is true.

use std::collections::BTreeSet;

use profpipe::model::Profile;
use profpipe::plugin::{Context, Feature, Input, Kind, Plugin, ProfileCount};
use profpipe_core::pipeline::{Registry, Setup, Stage};
use serde_json::{Value, json};

use crate::fixtures::{fixtures_with_stacks, importer_fixtures};
use crate::support::stacks::{Stacks, processed_samples};
use crate::support::*;

fn plugins(kind: Kind) -> Vec<Plugin> {
    Registry::linked().unwrap().of_kind(kind).copied().collect()
}

fn holds(plugin: &Plugin, part: Feature) -> bool {
    plugin
        .features()
        .unwrap_or_else(|| panic!("{} does not say what it holds", plugin.name()))
        .contains(&part)
}

fn convert(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.run(&[&["convert", "--no-default-transforms"], args].concat()).ok()
}

/// Exports a file, and returns the stacks that are then in the output, with the warnings.
fn through(exporter: &str, file: &str, sandbox: &Sandbox) -> (Stacks, String) {
    let _ = std::fs::remove_file(sandbox.path("out"));
    let export =
        |more: &[&str]| convert(sandbox, &[&[file, "--to", exporter, "-o", "out"], more].concat());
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

fn assert_conserved(plugin: &Plugin, file: &str, original: &Value, sandbox: &Sandbox) {
    let exporter = plugin.name();
    let what = format!("{file} as {exporter}");
    let (found, warnings) = through(exporter, file, sandbox);
    let loses = |part: Feature, applies: bool, warning: &str| {
        let loses = applies && !holds(plugin, part);
        assert!(!loses || warnings.contains(warning), "{what}: no {warning:?} in {warnings}");
        loses
    };

    let mut samples = processed_samples(original);
    if loses(
        Feature::SamplesWithoutStack,
        samples.iter().any(|s| s.0.is_empty()),
        "without a stack",
    ) {
        samples.retain(|(names, _)| !names.is_empty());
    }
    if loses(Feature::NegativeWeights, samples.iter().any(|s| s.1 < 0.0), "negative") {
        samples.retain(|(_, weight)| *weight >= 0.0);
    }
    let factor = match exporter {
        "flamegraph" => per_millisecond(
            &convert(sandbox, &[file, "--to=speedscope"]).json()["profiles"][0]["unit"],
        ),
        // Its counts are whole, in whichever unit that takes.
        "folded" => {
            let gross = |stacks: &Stacks| stacks.0.values().map(|weight| weight.abs()).sum::<f64>();
            assert!(found.0.values().all(|count| count.fract() == 0.0), "{what}");
            gross(&found) / gross(&samples.iter().cloned().collect())
        }
        _ => 1.0,
    };
    let spell = |names: Vec<&str>| names.into_iter().map(|name| spelled(exporter, name)).collect();
    let mut expected: Stacks =
        samples.into_iter().map(|(names, w)| (spell(names), w * factor)).collect();

    let threads = original["threads"].as_array().unwrap();
    let is_time = threads.iter().any(|thread| thread["samples"]["weightType"] == "tracing-ms");
    if loses(
        Feature::FractionalCounts,
        exporter != "folded" && !is_time && expected.0.values().any(|w| w.fract() != 0.0),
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
fn every_importer_has_endings_and_a_fuzz_target() {
    let targets = read_text(repository().join("fuzz/Cargo.toml"));
    for importer in plugins(Kind::Importer) {
        let name = importer.name();
        assert!(!importer.endings().is_empty(), "{name}");
        assert!(targets.contains(&format!("\"fuzz_targets/{name}.rs\"")), "{name}");
        let target = read_text(repository().join(format!("fuzz/fuzz_targets/{name}.rs")));
        assert!(target.contains(&format!("import(\"{name}\"")), "{name}");
    }
}

fn import(setup: &Setup, name: &str, bytes: Vec<u8>) -> Profile {
    let importer =
        setup.importer(setup.registry.find(Kind::Importer, name).unwrap(), &Stage::default());
    let mut profile =
        importer.unwrap().import(Input::from_bytes(bytes), &mut Context::default()).unwrap();
    profpipe::import::finish(&mut profile).unwrap();
    profile
}

/// Whatever comes out of an importer is declared, and an exporter keeps just what it declares.
#[test]
fn descriptors_say_what_formats_hold() {
    let setup = built_in_setup();
    let parts_in = |profile: &Profile| -> BTreeSet<Feature> {
        Feature::CONTEXT
            .into_iter()
            .chain(Feature::WEIGHTS)
            .filter(|part| part.is_in(profile))
            .collect()
    };
    let mut profiles = Vec::new();
    for (name, file) in importer_fixtures() {
        let profile = import(&setup, &name, read(&file));
        let importer = setup.registry.find(Kind::Importer, &name).unwrap();
        parts_in(&profile)
            .into_iter()
            .for_each(|part| assert!(holds(importer, part), "{file}: {part:?}"));
        profiles.push(profile);
    }
    for plugin in plugins(Kind::Exporter) {
        if setup.registry.find(Kind::Importer, plugin.name()).is_err() {
            continue;
        }
        let mut kept = BTreeSet::new();
        for profile in &profiles {
            let (exporter, mut bytes) =
                (setup.exporter(&plugin, &Stage::default()).unwrap(), Vec::new());
            exporter
                .export(std::slice::from_ref(profile), &mut bytes, &mut Context::default())
                .unwrap();
            kept.extend(&parts_in(&import(&setup, plugin.name(), bytes)) & &parts_in(profile));
        }
        assert_eq!(kept, plugin.features().unwrap().iter().copied().collect(), "{}", plugin.name());
    }
}

#[test]
fn every_fixture_keeps_its_stacks_and_weights_through_every_exporter() {
    let sandbox = Sandbox::new();
    for (_, file) in fixtures_with_stacks() {
        assert_exporters_conserve(&file, &sandbox);
    }
}

/// Returns the file as `processed`, which is what the others are compared with.
fn assert_exporters_conserve(file: &str, sandbox: &Sandbox) -> Value {
    let original = convert(sandbox, &[file]).json();
    let total: f64 = processed_samples(&original).iter().map(|(_, weight)| weight).sum();
    let setup = built_in_setup();
    for plugin in plugins(Kind::Exporter) {
        if plugin.name() == "snapshot" {
            continue; // Nothing reads it.
        }
        if !plugin.is_report() {
            assert_conserved(&plugin, file, &original, sandbox);
            continue;
        }
        let exporter = plugin.name();
        if exporter == "html" {
            continue; // Only a browser can read it, and one opens every fixture's page.
        }
        let compares = setup.profile_count(&Stage::new(Some(exporter), None)).unwrap()
            == ProfileCount::TwoSides;
        let json = report(exporter, &[file, file][..if compares { 2 } else { 1 }], sandbox).json();
        assert!(json["weight"].is_string(), "{file} as {exporter}");
        let summaries = if compares { vec![&json["a"], &json["b"]] } else { vec![&json] };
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

/// A report on all threads.
fn report(exporter: &str, files: &[&str], sandbox: &Sandbox) -> Ran {
    let settings = [format!("--set={exporter}.style=json"), format!("--set={exporter}.thread=all")];
    convert(sandbox, &[&[&*settings[0], &settings[1], "--to", exporter], files].concat())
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

    let original = assert_exporters_conserve("in", &sandbox);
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
    "f (a:8)",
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
