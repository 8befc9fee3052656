//! A conversion keeps the answer, or says why it cannot.

use profpipe::plugin::Kind;
use serde_json::Value;

use crate::fixtures::importer_fixtures;
use crate::support::*;

/// A function's name, with its self and total shares.
type Share = (String, [i64; 2]);

/// What `top` says of a file in one weight.
struct Answer {
    measures: Value,
    caveats: Value,
    idle_share: f64,
    /// Each function's self and total shares, in millionths. The place after its name is left out,
    /// since that depends on namesakes that were never sampled.
    shares: Vec<Share>,
}

impl Answer {
    fn of(file: &str, weight: Option<&str>, sandbox: &Sandbox) -> Self {
        let mut args = vec!["top", file, PLAIN, "--json", "--idle", "--thread=all", "-n=999999"];
        args.extend(weight.into_iter().flat_map(|weight| ["--weight", weight]));
        let top = sandbox.run(&args).ok().json();
        let rows = top["rows"].as_array().unwrap();
        let gross: f64 = rows.iter().map(|row| row["self"].as_f64().unwrap().abs()).sum();
        let share = |weight: &Value| weight.as_f64().unwrap() / gross.max(f64::MIN_POSITIVE);
        let named = |row: &Value| {
            let name = row["name"].as_str().unwrap();
            let name = if name.starts_with("???") { name } else { name.split(' ').next().unwrap() };
            (
                name.replace(';', ":"),
                ["self", "total"].map(|key| (share(&row[key]) * 1e6).round() as i64),
            )
        };
        let mut shares = Vec::from_iter(rows.iter().map(named));
        shares.sort();
        Self {
            measures: top["measures"].clone(),
            caveats: top["caveats"].clone(),
            idle_share: share(&top["idle"]),
            shares,
        }
    }

    /// Each difference, with the messages that would account for it.
    fn differences(&self, copy: &Self) -> Vec<(String, &'static [&'static str])> {
        let differ = |a: f64, b: f64| (a - b).abs() > 1e-6;
        let mut found: Vec<(String, &[&str])> = Vec::new();
        if self.measures != copy.measures {
            found.push((format!("{} became {}", self.measures, copy.measures), &["counts are"]));
        }
        if self.caveats != copy.caveats {
            found.push((format!("caveats became {}", copy.caveats), &["caveats are lost"]));
        }
        if differ(self.idle_share, copy.idle_share) {
            let change = format!("idle went from {} to {}", self.idle_share, copy.idle_share);
            found.push((change, &["idle marks are lost", "read back as idle", "without a stack"]));
        }
        let is_changed = |(a, b): &(&Share, &Share)| {
            a.0 != b.0 || a.1.iter().zip(b.1).any(|(a, b)| (a - b).abs() > 1)
        };
        let changed = self.shares.iter().zip(&copy.shares).find(is_changed);
        if changed.is_some() || self.shares.len() != copy.shares.len() {
            let causes =
                &["namesakes", "loses its library", "without a stack", "negative", "rounded"];
            found.push((format!("functions changed: {changed:?}"), causes));
        }
        found
    }
}

fn faults_of(file: &str, sandbox: &Sandbox) -> Vec<String> {
    let registry = exercise::built_in_setup().registry;
    let exporters = registry.of_kind(Kind::Exporter).map(|plugin| plugin.name());
    let formats =
        Vec::from_iter(exporters.filter(|name| registry.find(Kind::Importer, name).is_ok()));
    let snapshot = |file: &str| sandbox.run(&["convert", file, PLAIN, "--to=snapshot"]).ok().stdout;
    let mut faults = Vec::new();

    let info = sandbox.run(&["info", file, PLAIN, "--json"]).ok().json();
    for weight in info["weights"].as_array().unwrap().iter().filter(|it| it["total"] != 0) {
        let weight = weight["name"].as_str().unwrap();
        let original = Answer::of(file, Some(weight), sandbox);
        for format in &formats {
            let args = ["convert", file, PLAIN, "--weight", weight, "--to", format, "-o", format];
            let messages = sandbox.run(&args).ok().stderr;
            for (difference, causes) in original.differences(&Answer::of(format, None, sandbox)) {
                if !causes.iter().any(|cause| messages.contains(cause)) {
                    faults.push(format!("{file}, {weight}, as {format}: {difference}"));
                }
            }
            std::fs::remove_file(sandbox.path(format)).unwrap();
        }
    }

    let original = snapshot(file);
    for copy in ["copy.json", "copy.jslb"] {
        sandbox.run(&["convert", file, PLAIN, "-o", copy]).ok();
        let again = snapshot(copy);
        if again != original {
            let first = original.lines().zip(again.lines()).find(|(a, b)| a != b);
            faults.push(format!("{file} as {copy}: the snapshots differ, first in {first:?}"));
        }
    }
    faults
}

fn assert_answers_are_kept(files: impl IntoIterator<Item = String>) {
    let sandbox = Sandbox::new();
    let faults = Vec::from_iter(files.into_iter().flat_map(|file| faults_of(&file, &sandbox)));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_importers_fixtures_keep_their_answers_in_every_weight_and_format() {
    assert_answers_are_kept(importer_fixtures().into_iter().map(|(_, file)| file));
}

#[test]
fn the_other_fixtures_do_too() {
    let folders = ["meaning", "weights", "functions"];
    assert_answers_are_kept(folders.into_iter().flat_map(|folder| files_in(&fixture(folder))));
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus"]
    fn real_profiles_keep_their_answers_in_every_weight_and_format() {
        let folders = std::fs::read_dir(corpus("")).unwrap().map(|entry| entry.unwrap().path());
        let folders = folders.filter(|path| path.is_dir());
        let files = folders.flat_map(|folder| files_in(folder.to_str().unwrap()));
        // Spelled out stack by stack, the large recording of Lean takes gigabytes.
        let others = [".tsv", ".syms.json", "lean-large"];
        assert_answers_are_kept(files.filter(|file| !others.iter().any(|it| file.contains(it))));
    }
}
