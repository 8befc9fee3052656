//! What changed between two profiles, and a gate for CI.

mod comparison;
mod totals;

use std::io::Write;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, OptionSpec, OptionType, Plugin, Takes};
use profpipe_core::{Error, Result};
use serde::Deserialize;

use self::comparison::Comparison;
use super::digest;
use super::page::Report;
use super::settings::{self, Percent, Settings, number_of};
use super::subject::Subject;
use crate::options::WEIGHT;

profpipe_core::register! {
    Plugin::exporter::<Diff>("diff", "The functions whose share changed most between two profiles", &[])
        .with_options(&[
            OptionSpec::new("fail_above", OptionType::Number, "End with status 3 if a function's self share grows by more than this many points"),
            settings::THREAD,
            settings::WATCH,
            settings::STYLE,
            WEIGHT,
            number_of("max_changes", "The most functions to show in a section", "20"),
            settings::MIN_SHARE,
            settings::THREAD_FRAMES,
            settings::NAME_WIDTH,
            settings::IDLE_MACOS,
            settings::IDLE_LINUX,
            settings::IDLE_WINDOWS,
            settings::KERNEL_ENTRIES,
            settings::BOILERPLATE,
        ])
        .with_defaults_of(digest::NAME)
        .plain_text()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Diff {
    #[serde(flatten)]
    settings: Settings,
    fail_above: Option<Percent>,
    max_changes: usize,
}

impl Exporter for Diff {
    fn takes(&self) -> Takes {
        Takes::Two
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let [a, b] = profiles else { return Err(Error::usage("a diff takes two profiles")) };
        let subjects = [Subject::new(a, &self.settings, cx)?, Subject::new(b, &self.settings, cx)?];
        let comparison = Comparison::new(&subjects, self);
        // First, so that the verdict stands even if the report's reader has left.
        comparison.give_verdicts(cx);
        comparison.write(&self.settings, out, cx)
    }
}
