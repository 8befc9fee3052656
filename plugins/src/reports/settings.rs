//! The options that a digest and a diff have in common.

use profpipe_core::model::System;
use profpipe_core::plugin::{OptionSpec, OptionType, Pattern};
use serde::Deserialize;

use super::wildcards::Wildcards;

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
pub(super) const WATCH: OptionSpec = OptionSpec::new(
    "watch",
    OptionType::List(&OptionType::Regex),
    "Show the weight under the functions that match each of these",
)
.with_default("[]");
pub(super) const STYLE: OptionSpec =
    OptionSpec::new("style", OptionType::Choice(&["text", "markdown", "json"]), "How to write it")
        .with_default("text");
pub(super) const NAME_WIDTH: OptionSpec = number_of(
    "name_width",
    "Shorten a name, or a line of a call path, to this many characters",
    "120",
);
pub(super) const MIN_SHARE: OptionSpec =
    percentage("min_share", "Leave out functions below this percentage of busy", "0.5");
pub(super) const IDLE_MACOS: OptionSpec =
    names("idle_macos", "The functions in which a thread blocks on macOS; `*` is any text");
pub(super) const IDLE_LINUX: OptionSpec = names("idle_linux", "Likewise on Linux");
pub(super) const IDLE_WINDOWS: OptionSpec = names("idle_windows", "Likewise on Windows");
pub(super) const KERNEL_ENTRIES: OptionSpec = names(
    "kernel_entries",
    "A process on an unknown system that has one of these is taken for perf's, and has no idle",
);
pub(super) const BOILERPLATE: OptionSpec = names(
    "boilerplate",
    "Entry points, run loops and wrappers, which call paths and inclusive lists skip; `*` is any text",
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

/// Its built-in value is in plugins.toml.
pub(super) const fn names(name: &'static str, doc: &'static str) -> OptionSpec {
    OptionSpec::new(name, OptionType::List(&OptionType::Text), doc).with_default("[]")
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Style {
    Text,
    Markdown,
    Json,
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
    pub thread: Option<String>,
    pub thread_frames: usize,
    pub watch: Vec<Pattern>,
    pub weight: Option<String>,
    pub style: Style,
    pub name_width: usize,
    pub min_share: Percent,
    pub boilerplate: Wildcards,
    pub kernel_entries: Wildcards,
    idle_macos: Wildcards,
    idle_linux: Wildcards,
    idle_windows: Wildcards,
}

impl Settings {
    /// Where the system is unknown, as in folded stacks, every system's list counts.
    pub(super) fn is_blocking(&self, name: &str, system: Option<System>) -> bool {
        let lists = [
            (System::MacOs, &self.idle_macos),
            (System::Linux, &self.idle_linux),
            (System::Windows, &self.idle_windows),
        ];
        lists.iter().any(|(of, list)| system.is_none_or(|own| own == *of) && list.matches(name))
    }
}
