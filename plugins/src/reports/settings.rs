//! The options that reports have in common.

use std::path::Path;

use profpipe_core::Result;
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, OptionSpec, OptionType};
use serde::Deserialize;

use crate::analysis::functions::Function;
use crate::analysis::load::Activity;
use crate::analysis::pattern::NamePattern;
use crate::analysis::selection::{Criteria, Selection};
use crate::analysis::wildcards::Wildcards;
use crate::shared::options::names;

/// Declares a report's own options, followed by those of [`Settings`].
macro_rules! report_options {
    ($($option:expr),* $(,)?) => {{
        use profpipe_core::plugin::{OptionSpec, OptionType};
        use $crate::reports::settings::number_of;
        $crate::analysis::idle::with_idle_options![
            $($option,)*
            $crate::reports::settings::THREAD,
            $crate::shared::options::WEIGHT,
            OptionSpec::new("style", OptionType::Choice(&["text", "markdown", "json", "html"]), "How to write it; by default as the output's ending says, else as text"),
            $crate::reports::settings::FULL_NAMES,
            $crate::reports::settings::THREAD_FRAMES,
            number_of("name_width", "Shorten a name, or a line of a call path, to this many characters", "120"),
        ]
    }};
}
pub(super) use report_options;

pub(super) const THREAD: OptionSpec = OptionSpec::new(
    "thread",
    OptionType::Text,
    "Part of a thread's name, id or first functions, or `all`; by default a macOS sample's main thread, else all",
);
pub(super) const THREAD_FRAMES: OptionSpec = number_of(
    "thread_frames",
    "How many of a thread's first functions `thread` is looked for in",
    "25",
);
pub(super) const FULL_NAMES: OptionSpec =
    OptionSpec::new("full_names", OptionType::Bool, "Keep overloads and template instances apart")
        .with_default("false");
pub(super) const IDLE: OptionSpec =
    OptionSpec::new("idle", OptionType::Bool, "Count idle samples too").with_default("false");
pub(super) const ROWS: OptionSpec = OptionSpec::new(
    "rows",
    OptionType::Integer,
    "The most rows in a list, or 0 for all; by default a screenful, and all in JSON",
);
pub(super) const WATCH: OptionSpec = OptionSpec::new(
    "watch",
    OptionType::List(&OptionType::NamePattern),
    "Show the weight under the functions that match each of these",
)
.with_default("[]");
pub(super) const MIN_SHARE: OptionSpec =
    percentage("min_share", "Leave out functions below this percentage of busy", "0.5");
pub(super) const BOILERPLATE: OptionSpec = names(
    "boilerplate",
    "Entry points, run loops and wrappers, which call paths and inclusive lists skip; `*` is any text",
);
pub(super) const BOILERPLATE_FILES: OptionSpec =
    names("boilerplate_files", "Likewise the functions of these source files");
pub(super) const ENTRY_POINTS: OptionSpec = names(
    "entry_points",
    "The functions that start any thread, which the list of threads skips; `*` is any text",
);

pub(super) const fn number_of(
    name: &'static str,
    doc: &'static str,
    default: &'static str,
) -> OptionSpec {
    OptionSpec::new(name, OptionType::Integer, doc).with_default(default)
}

pub(super) const fn percentage(
    name: &'static str,
    doc: &'static str,
    default: &'static str,
) -> OptionSpec {
    OptionSpec::new(name, OptionType::Number, doc).with_default(default)
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Style {
    Text,
    Markdown,
    Json,
    Html,
}

/// A number from 0 to 100.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Percent(pub f64);

impl TryFrom<f64> for Percent {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let percent = (0.0..=100.0).contains(&number).then_some(Self(number));
        percent.ok_or_else(|| format!("expected a percentage from 0 to 100, found {number}"))
    }
}

impl Percent {
    /// Whether `part` is not nothing, and at least this much of `whole`, whatever their signs.
    pub(super) fn is_reached(self, part: f64, whole: f64) -> bool {
        part != 0.0 && part.abs() * 100.0 >= self.0 * whole.abs() * (1.0 - 1e-12)
    }
}

#[derive(Deserialize)]
pub(super) struct Settings {
    #[serde(flatten)]
    pub criteria: Criteria,
    style: Option<Style>,
    pub name_width: usize,
    rows: Option<usize>,
}

impl Settings {
    pub(super) fn activity<'a>(
        &self,
        profile: &'a Profile,
        cx: &mut Context,
    ) -> Result<Activity<'a>> {
        let weight = profile.choose_weight(self.criteria.weight.as_deref(), cx);
        let weight = weight.map_err(|error| error.at(profile.input_name()))?;
        Ok(Activity::new(profile, weight, &self.criteria))
    }

    pub(super) fn select<'a>(
        &self,
        profile: &'a Profile,
        cx: &mut Context,
    ) -> Result<Selection<'a>> {
        Selection::new(self.activity(profile, cx)?, &self.criteria)
    }

    pub(super) fn style(&self, cx: &Context) -> Style {
        let name = cx.output_path().and_then(Path::file_name).unwrap_or_default();
        let name = name.to_string_lossy().to_lowercase();
        self.style.unwrap_or(match name.trim_end_matches(".gz").rsplit_once('.') {
            Some((_, "md" | "markdown")) => Style::Markdown,
            Some((_, "json")) => Style::Json,
            Some((_, "html" | "htm")) => Style::Html,
            _ => Style::Text,
        })
    }

    pub(super) fn most_rows(&self, screenful: usize, cx: &Context) -> usize {
        match self.rows {
            None if self.style(cx) != Style::Json => screenful,
            None | Some(0) => usize::MAX,
            Some(rows) => rows,
        }
    }
}

/// How a digest and a diff pick the functions that are worth a row.
#[derive(Deserialize)]
pub(super) struct Highlights {
    watch: Vec<NamePattern>,
    pub min_share: Percent,
    #[serde(flatten)]
    pub boilerplate: Boilerplate,
}

#[derive(Deserialize)]
pub(super) struct Boilerplate {
    boilerplate: Wildcards,
    boilerplate_files: Wildcards,
}

impl Boilerplate {
    pub(super) fn contains(&self, function: &Function) -> bool {
        self.boilerplate.matches(&function.name)
            || function.file.as_ref().is_some_and(|file| self.boilerplate_files.matches(file))
    }
}

impl Highlights {
    /// Each once.
    pub(super) fn watched(&self) -> impl Iterator<Item = &NamePattern> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.watch.iter().filter(move |pattern| seen.insert(pattern.as_str()))
    }
}
