//! The options that reports have in common.

use std::path::Path;

use serde::Deserialize;

use crate::analysis::{Criteria, Function, Selection, ThreadChoice, WeightedProfile};
use crate::model::Profile;
use crate::plugin::{Context, OptionType, OptionValue, Wildcards};
use crate::{Error, Result};

/// How a report is written.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// For a terminal.
    Text,
    /// For a comment on a change.
    Markdown,
    /// One object on one line.
    Json,
    /// A page without a script.
    Html,
    /// Its tables alone, for a spreadsheet.
    Csv,
}

impl OptionValue for Style {
    const TYPE: OptionType = OptionType::Choice(&["text", "markdown", "json", "html", "csv"]);
}

/// A number from 0 to 100.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Percent(pub f64);

impl OptionValue for Percent {
    const TYPE: OptionType = OptionType::Number;
}

impl TryFrom<f64> for Percent {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let percent = (0.0..=100.0).contains(&number).then_some(Self(number));
        percent.ok_or_else(|| format!("expected a percentage from 0 to 100, found {number}"))
    }
}

impl Percent {
    /// Whether `part` is not nothing, and at least this much of `whole`, whatever their signs.
    pub fn is_reached(self, part: f64, whole: f64) -> bool {
        part != 0.0 && part.abs() * 100.0 >= self.0 * whole.abs() * (1.0 - 1e-12)
    }
}

crate::options! {
    /// The options of every report.
    pub struct Settings {
        /// How to write it; by default as the output's ending says, else as text
        style: Option<Style>,
        /// Shorten a name, or a line of a call path, to this many characters
        pub name_width: usize = "120",
        ..pub criteria: Criteria,
    }
}

impl Settings {
    /// The profile in the weight that the user chose.
    pub fn weigh<'a>(&self, profile: &'a Profile, cx: &mut Context) -> Result<WeightedProfile<'a>> {
        let (name, in_input) =
            (self.criteria.weight.name(), |error: Error| error.at(profile.input_name()));
        let usual = profile.find_weight(name).map_err(in_input)?;
        let mut weighted = WeightedProfile::new(profile, usual, self.criteria.full_names);
        let name = name.or_else(|| self.own_weight_of_thread(&weighted));
        weighted.weight = profile.choose_weight(name, cx).map_err(in_input)?;
        Ok(weighted)
    }

    /// In a trace, one thread's time may be sampled and another's only traced.
    fn own_weight_of_thread<'a>(&self, weighted: &WeightedProfile<'a>) -> Option<&'a str> {
        self.criteria.thread.as_ref()?;
        let thread = ThreadChoice::new(weighted, &self.criteria).ok()?.thread?;
        let mut filled = weighted.profile.threads[thread].tables.iter().filter(|it| !it.is_empty());
        let own = &filled.next()?.weights[0].kind;
        let usual = &weighted.weight.kind;
        let stands_in = weighted.samples(thread).next().is_none()
            && own.is_run_time()
            && own.quantity == usual.quantity;
        stands_in.then_some(&own.name)
    }

    /// The busy samples of the threads that the user chose.
    pub fn select<'a>(&self, profile: &'a Profile, cx: &mut Context) -> Result<Selection<'a>> {
        Selection::new(self.weigh(profile, cx)?, &self.criteria, false)
    }

    /// The threads that the user chose, for a report that is not about their samples.
    pub fn select_threads<'a>(&self, profile: &'a Profile) -> Result<Selection<'a>> {
        self.select(profile, &mut Context::default())
    }

    /// Whether the user has chosen no thread.
    pub fn is_of_all_threads(&self) -> bool {
        self.criteria.thread.is_none()
    }

    /// The style of the output that is being written.
    pub fn style(&self, cx: &Context) -> Style {
        let name = cx.output_path().and_then(Path::file_name).unwrap_or_default();
        let name = name.to_string_lossy().to_lowercase();
        self.style.unwrap_or(match name.trim_end_matches(".gz").rsplit_once('.') {
            Some((_, "md" | "markdown")) => Style::Markdown,
            Some((_, "json")) => Style::Json,
            Some((_, "html" | "htm")) => Style::Html,
            Some((_, "csv")) => Style::Csv,
            _ => Style::Text,
        })
    }

    /// Whether the output is for a program, which wants every row.
    pub fn is_for_program(&self, cx: &Context) -> bool {
        matches!(self.style(cx), Style::Json | Style::Csv)
    }
}

crate::options! {
    /// The options of a report that lists rows.
    pub struct RowSettings {
        /// The most rows in a list, or 0 for all; by default a screenful, and all in JSON and CSV
        rows: Option<usize>,
        ..pub settings: Settings,
    }
}

impl RowSettings {
    /// How many rows a list may have, given how many fill a screen.
    pub fn most_rows(&self, screenful: usize, cx: &Context) -> usize {
        match self.rows {
            None if !self.settings.is_for_program(cx) => screenful,
            None | Some(0) => usize::MAX,
            Some(rows) => rows,
        }
    }
}

crate::options! {
    /// The options of a report that lists the weights of samples, as `top` does.
    pub struct ListSettings {
        /// Count idle samples too
        idle: bool = "false",
        ..limit: RowSettings,
    }
}

impl ListSettings {
    /// Those of every report.
    pub fn settings(&self) -> &Settings {
        &self.limit.settings
    }

    /// The samples that the user chose.
    pub fn select<'a>(&self, profile: &'a Profile, cx: &mut Context) -> Result<Selection<'a>> {
        Selection::new(self.settings().weigh(profile, cx)?, &self.settings().criteria, self.idle)
    }

    /// How many rows a list may have, given how many fill a screen.
    pub fn most_rows(&self, screenful: usize, cx: &Context) -> usize {
        self.limit.most_rows(screenful, cx)
    }
}

crate::options! {
    /// The functions that say nothing of a program's work.
    pub struct Boilerplate {
        /// Entry points, run loops and wrappers, which call paths and inclusive lists skip; `*` is any text
        #[shared("functions")]
        boilerplate: Wildcards = "[]",
        /// Likewise the functions of these source files
        #[shared("functions")]
        boilerplate_files: Wildcards = "[]",
    }
}

impl Boilerplate {
    /// Whether a function is one of them.
    pub fn contains(&self, function: &Function) -> bool {
        self.boilerplate.matches(&function.name)
            || function.file.as_ref().is_some_and(|file| self.boilerplate_files.matches(file))
    }
}
