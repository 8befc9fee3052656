//! A conversion keeps the answer, or says why it cannot.

use std::path::Path;

use profpipe_core::Result;
use profpipe_core::pipeline::{Origin, Pipeline, Setup, Stage};
use profpipe_core::plugin::{Context, Kind, Plugin};
use profpipe_core::serde_json::{self, Value};

use super::{Conversion, unwrap};
use crate::names::{
    ESTIMATE_STACKS, GRAPH_FORMAT, INFO, LOSSLESS_FORMATS, SNAPSHOT, TOP, WEIGHT, report,
};
use crate::snapshots::{Captured, run_silently, scratch_folder};

impl Conversion {
    /// Writes the profile in each of its weights and in every format that is also read. `top` must
    /// give the same answer on the copy, unless the run said why not.
    #[track_caller]
    pub fn assert_round_trips(&self) {
        let mut original = Source { pipeline: self.pipeline.clone(), setup: &self.setup };
        let mut faults = Vec::new();
        if unwrap(original.json(INFO, &[]))["call_graph"] == true {
            faults.extend(unwrap(original.fault_as_graph()));
            original.pipeline.transforms.push(Stage::new(Some(ESTIMATE_STACKS), None));
        }
        faults.extend(unwrap(original.faults()));
        assert!(faults.is_empty(), "{}:\n{}", self.input.display(), faults.join("\n"));
    }
}

/// The inputs and transforms that give a profile.
struct Source<'a> {
    pipeline: Pipeline,
    setup: &'a Setup,
}

impl Source<'_> {
    /// Only one format holds a call graph. The others are given its estimated stacks.
    fn fault_as_graph(&self) -> Result<Option<String>> {
        let scratch = scratch_folder()?;
        let (copy, _) = self.copy(GRAPH_FORMAT, None, &scratch.path().join("copy"))?;
        let is_same = self.json(TOP, &[])?["rows"] == copy.json(TOP, &[])?["rows"];
        Ok((!is_same).then(|| format!("as {GRAPH_FORMAT}: the call graph changed")))
    }

    fn faults(&self) -> Result<Vec<String>> {
        let registry = &self.setup.registry;
        let is_read = |plugin: &&Plugin| registry.find(Kind::Importer, plugin.name()).is_ok();
        let (scratch, mut faults) = (scratch_folder()?, Vec::new());
        let path = scratch.path().join("copy");
        let info = self.json(INFO, &[])?;
        let weights =
            info["weights"].as_array().into_iter().flatten().filter(|it| it["total"] != 0);
        for weight in weights.filter_map(|weight| weight["name"].as_str()) {
            let original = self.answer(Some(weight))?;
            for format in registry.of_kind(Kind::Exporter).filter(is_read) {
                let chooses = format.options().iter().any(|option| option.name() == WEIGHT);
                let (copy, cx) =
                    self.copy(format.name(), Some(weight).filter(|_| chooses), &path)?;
                let messages = [cx.warnings(), cx.summary()].concat().join("\n");
                // Only the built-in formats say what they hold, and use our words.
                let has_own_words = format.features().is_none() && !cx.warnings().is_empty();
                for (difference, causes) in original.differences(&copy.answer(None)?) {
                    if !has_own_words && !causes.iter().any(|cause| messages.contains(cause)) {
                        faults.push(format!("{weight}, as {}: {difference}", format.name()));
                    }
                }
            }
        }
        let original = self.text(SNAPSHOT, &[])?;
        for format in LOSSLESS_FORMATS {
            let again = self.copy(format, None, &path)?.0.text(SNAPSHOT, &[])?;
            if again != original {
                let first = original.lines().zip(again.lines()).find(|(a, b)| a != b);
                faults.push(format!("as {format}: the snapshots differ, first in {first:?}"));
            }
        }
        Ok(faults)
    }

    fn with_output(&self, exporter: &str, options: &[(&str, &str)]) -> Result<Pipeline> {
        let outputs = vec![Stage::new(Some(exporter), None)];
        let mut pipeline = Pipeline { outputs, ..self.pipeline.clone() };
        for (key, value) in options {
            self.setup.set(&mut pipeline, exporter, key, value, &Origin::default())?;
        }
        Ok(pipeline)
    }

    /// Also returns what the run said.
    fn copy(&self, format: &str, weight: Option<&str>, path: &Path) -> Result<(Self, Context)> {
        let mut pipeline = self.with_output(format, weight.map(|it| (WEIGHT, it)).as_slice())?;
        pipeline.outputs[0].replace_path(path.into());
        let _ = std::fs::remove_file(path);
        let cx = run_silently(&pipeline, self.setup)?;
        let inputs = vec![Stage::new(None, Some(path.into()))];
        Ok((Self { pipeline: Pipeline { inputs, ..Pipeline::default() }, setup: self.setup }, cx))
    }

    fn text(&self, exporter: &str, options: &[(&str, &str)]) -> Result<String> {
        Ok(Captured::of(self.with_output(exporter, options)?, self.setup)?.outputs.remove(0).1)
    }

    fn json(&self, exporter: &str, options: &[(&str, &str)]) -> Result<Value> {
        let options = [options, &[(report::STYLE, report::JSON_STYLE)]].concat();
        Ok(serde_json::from_str(&self.text(exporter, &options)?)?)
    }

    fn answer(&self, weight: Option<&str>) -> Result<Answer> {
        let mut options = vec![(report::IDLE, "true"), (report::THREAD, "all")];
        options.extend(weight.map(|weight| (WEIGHT, weight)));
        Ok(Answer::of(&self.json(TOP, &options)?))
    }
}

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
    fn of(top: &Value) -> Self {
        let rows = top["rows"].as_array().map_or(&[][..], Vec::as_slice);
        let number = |value: &Value| value.as_f64().unwrap_or_default();
        let gross: f64 = rows.iter().map(|row| number(&row["self"]).abs()).sum();
        let share = |weight: &Value| number(weight) / gross.max(f64::MIN_POSITIVE);
        let named = |row: &Value| {
            let name = row["name"].as_str().unwrap_or_default();
            let placed = name.split_once(' ').filter(|_| !name.starts_with("???"));
            let shares = ["self", "total"].map(|key| (share(&row[key]) * 1e6).round() as i64);
            (placed.map_or(name, |(name, _)| name).replace(';', ":"), shares)
        };
        let mut shares = Vec::from_iter(rows.iter().map(named));
        shares.sort();
        let (measures, caveats) = (top["measures"].clone(), top["caveats"].clone());
        Self { measures, caveats, idle_share: share(&top["idle"]), shares }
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
