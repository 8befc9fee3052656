//! The parts of the manual that follow from the plugins' descriptors. `INSTA_UPDATE=always` rewrites them.

use std::collections::BTreeMap;
use std::fmt::Write;

use profpipe::plugin::{Feature, Kind, Plugin};
use profpipe_core::pipeline::{Registry, Settings};

use crate::support::*;

fn options_page() -> String {
    let setup = built_in_setup();
    let mut page = String::from(
        "# Plugins and their options\n\nSet an option with `--set PLUGIN.KEY=VALUE`, in a stage of a pipeline file, or under\n\
         `[defaults.PLUGIN]` in plugins.toml. This page is generated from the plugins' descriptors; after\n\
         changing one, run the tests with `INSTA_UPDATE=always`.\n",
    );
    for (title, kind) in [
        ("Importers", Kind::Importer),
        ("Transforms", Kind::Transform),
        ("Exporters", Kind::Exporter),
    ] {
        writeln!(page, "\n## {title}").unwrap();
        for plugin in setup.registry.of_kind(kind) {
            let listed = |label: &str, words: &[&str]| {
                if words.is_empty() {
                    String::new()
                } else {
                    format!(" {label}: `{}`.", words.join("`, `"))
                }
            };
            let (aliases, endings) = (
                listed("Alias", plugin.aliases()),
                listed("Endings", if kind == Kind::Exporter { plugin.endings() } else { &[] }),
            );
            writeln!(page, "\n### {}\n\n{}.{aliases}{endings}", plugin.name(), plugin.summary())
                .unwrap();
            if !plugin.options().is_empty() {
                page += "\n| Option | Holds | Default | Effect |\n|---|---|---|---|\n";
            }
            for option in plugin.options() {
                let default = match setup
                    .value_of(plugin, option, &Settings::new())
                    .unwrap()
                    .map(|value| value.to_string())
                {
                    Some(value) if value.len() > 50 => "in [plugins.toml](../plugins.toml)".into(),
                    Some(value) => format!("`{value}`"),
                    None => if option.is_required() { "required" } else { "" }.into(),
                };
                let main = if option.is_main() {
                    format!(", or `-t {}=VALUE`", plugin.name())
                } else {
                    String::new()
                };
                let cells = [
                    format!("`{}`{main}", option.name()),
                    option.value_type().to_string(),
                    default,
                    option.doc().into(),
                ];
                writeln!(page, "| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
                    .unwrap();
            }
        }
    }
    page
}

/// By name: the importer and the exporter of each format or report.
fn formats() -> BTreeMap<&'static str, [Option<Plugin>; 2]> {
    let mut formats: BTreeMap<_, [Option<Plugin>; 2]> = BTreeMap::new();
    for plugin in
        Registry::linked().unwrap().all().iter().filter(|plugin| plugin.kind() != Kind::Transform)
    {
        formats.entry(plugin.name()).or_default()[usize::from(plugin.kind() == Kind::Exporter)] =
            Some(*plugin);
    }
    formats
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}", headings.join(" | "), "---|".repeat(headings.len()))
}

fn overview() -> String {
    let rows = formats().into_iter().filter_map(|(name, [importer, exporter])| {
        let plugin = importer.or(exporter).filter(|plugin| !plugin.is_report())?;
        let written = exporter.map(|exporter| format!("`{}`", exporter.endings().join("`, `")));
        let read = if importer.is_some() { "yes" } else { "" };
        Some(vec![
            format!("`{name}`"),
            plugin.summary().into(),
            read.into(),
            written.unwrap_or_default(),
        ])
    });
    table(&["Name", "What it is", "Read", "Written as"], rows)
}

fn names_and_endings() -> String {
    let side = |side: usize| formats().into_values().filter_map(move |sides| sides[side]);
    let read = Vec::from_iter(side(0).map(|it| it.name()));
    let written = side(1).filter(|it| !it.is_report() && !it.endings().is_empty());
    let written =
        Vec::from_iter(written.map(|it| format!("{} (`{}`)", it.name(), it.endings()[0])));
    format!("- **Reads** {}.\n- **Writes** {}.\n", read.join(", "), written.join(", "))
}

fn what_is_held(parts: &[Feature]) -> String {
    let row = |(name, sides): (&str, [Option<Plugin>; 2])| {
        let declared = sides.map(|plugin| plugin.and_then(|plugin| plugin.features()));
        let cell =
            |part: &Feature| match declared.map(|parts| parts.map(|parts| parts.contains(part))) {
                [Some(true), Some(false)] => "read",
                [Some(false), Some(true)] => "written",
                [Some(true), _] | [_, Some(true)] => "yes",
                _ => "",
            };
        let cells = parts.iter().map(|part| cell(part).to_owned());
        (declared != [None, None])
            .then(|| std::iter::once(format!("`{name}`")).chain(cells).collect())
    };
    let names: Vec<String> =
        parts.iter().map(|part| part.name()[..1].to_uppercase() + &part.name()[1..]).collect();
    let headings: Vec<&str> =
        std::iter::once("Format").chain(names.iter().map(String::as_str)).collect();
    table(&headings, formats().into_iter().filter_map(row))
}

#[track_caller]
fn assert_current(page: &str, rewrite: impl Fn(&str) -> String) {
    let path = repository().join(page);
    let current = rewrite(&read_text(&path));
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, &current).unwrap();
    }
    assert!(read_text(path) == current, "{page} is stale; run the tests with INSTA_UPDATE=always");
}

/// Replaces the table that follows a comment like `<!-- generated: formats -->`.
fn with_table(text: &str, name: &str, table: &str) -> String {
    let mark = format!("<!-- generated: {name} -->\n");
    let (before, rest) = text.split_once(&mark).unwrap();
    format!("{before}{mark}{table}\n{}", rest.split_once("\n\n").unwrap().1)
}

#[test]
fn the_page_of_options_is_current() {
    assert_current("docs/options.md", |_| options_page());
}

#[test]
fn the_tables_of_formats_are_current() {
    assert_current("README.md", |text| with_table(text, "formats", &names_and_endings()));
    assert_current("docs/formats.md", |text| {
        let text = with_table(text, "formats", &overview());
        let text = with_table(&text, "context", &what_is_held(&Feature::CONTEXT));
        with_table(&text, "weights", &what_is_held(&Feature::WEIGHTS))
    });
}
