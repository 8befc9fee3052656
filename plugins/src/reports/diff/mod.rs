//! What changed between two builds, whether that is more than noise, and gates for CI.

mod changes;
mod comparison;
mod explorer;
mod functions;
mod gate;
mod noise;
mod page;
mod shares;
mod sides;

use std::io::Write;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, Plugin, Takes};
use profpipe_core::{Error, Result};
use serde::Deserialize;

use self::comparison::Comparison;
use self::functions::Paired;
use self::sides::Sides;
use super::page::Report;
use super::settings::{self, Highlights, Percent, Settings, Style, report_options};
use crate::shared::options::LISTS_OF;

profpipe_core::register! {
    Plugin::exporter::<Diff>("diff", "What changed between two profiles, or two sets of runs, and whether it is noise", &[])
        .with_options(report_options![
            OptionSpec::new("fail_slower", OptionType::Number, "End with status 3 if the busy total, the elapsed time or a watched pattern grows by more than this percentage, and by more than noise"),
            OptionSpec::new("fail_above", OptionType::Number, "End with status 3 if a function's self share grows by more than this many points"),
            OptionSpec::new("per_second", OptionType::Bool, "Divide each run's weights by its duration").with_default("false"),
            settings::WATCH,
            number_of("max_changes", "The most functions to show in a section", "20"),
            settings::MIN_SHARE,
            settings::BOILERPLATE,
            settings::BOILERPLATE_FILES,
        ])
        .with_defaults_of(LISTS_OF)
        .report()
}

#[derive(Deserialize)]
struct Diff {
    #[serde(flatten)]
    settings: Settings,
    #[serde(flatten)]
    highlights: Highlights,
    #[serde(default, deserialize_with = "gate::limit")]
    fail_slower: Option<f64>,
    fail_above: Option<Percent>,
    per_second: bool,
    max_changes: usize,
}

impl Diff {
    fn has_gate(&self) -> bool {
        self.fail_slower.is_some() || self.fail_above.is_some()
    }
}

impl Exporter for Diff {
    fn takes(&self) -> Takes {
        Takes::TwoSides
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let sides = Sides::new(profiles, self, cx)?;
        if let Some(obstacle) = sides.obstacle() {
            if self.fail_slower.is_some() || self.per_second {
                return Err(Error::new(format!("the totals cannot be compared: {obstacle}")));
            }
            if sides.weight.is_none() || sides.unfinished.is_some() {
                cx.warn(format!("{obstacle}, so the diff compares only shares"));
            }
        }
        let paired = Paired::new(&sides);
        // This gives the verdicts, which stand even if the report's reader has left.
        let comparison = Comparison::new(&sides, &paired, self, cx)?;
        if self.settings.style(cx) == Style::Html {
            let explorer = explorer::of(&sides, &paired, &self.highlights.boilerplate);
            return explorer.write(&comparison.page(), out, cx);
        }
        comparison.write(&self.settings, out, cx)
    }
}
