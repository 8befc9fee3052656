//! What a profile knows about itself.

use std::collections::BTreeMap;

use super::{Caveat, Outcome, Provenance, ThreadId};

/// JSON that the model has no field for, carried along untouched.
pub type Extra = serde_json::Map<String, serde_json::Value>;

/// What importers carry along for their own format's exporter, by the format's name. No other
/// plugin reads it.
pub type FormatExtra = BTreeMap<String, Extra>;

/// The moment from which a profile's times are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Start {
    /// Nothing is known of it.
    #[default]
    Unknown,
    /// Milliseconds since 1970, in UTC.
    Date(f64),
    /// Milliseconds on a clock whose zero is unknown, such as the time since boot.
    Clock(f64),
}

impl Start {
    /// Classifies a number of milliseconds that may or may not be a date.
    pub fn from_ms(ms: f64) -> Self {
        // No machine has been up for the 20 years from 1970 to 1990, and no profile is older.
        const YEAR_1990: f64 = 631_152_000_000.0;
        match ms {
            0.0 => Self::Unknown,
            YEAR_1990.. => Self::Date(ms),
            _ => Self::Clock(ms),
        }
    }

    /// The milliseconds on whichever clock it is; 0 where it is unknown.
    pub fn ms(self) -> f64 {
        match self {
            Self::Unknown => 0.0,
            Self::Date(ms) | Self::Clock(ms) => ms,
        }
    }
}

/// A profile's metadata.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Meta {
    /// Where it came from.
    pub provenance: Provenance,
    /// The limits of its numbers.
    pub caveats: Vec<Caveat>,
    /// What was recorded.
    pub product: String,
    /// The milliseconds between samples, where they are known. On import, it becomes the period of
    /// each weight of run time that has none.
    pub interval: Option<f64>,
    /// The moment from which its times are counted.
    pub start: Start,
    /// When recording began.
    pub recording_start: Option<f64>,
    /// When recording ended.
    pub recording_end: Option<f64>,
    /// For how many milliseconds it was recorded, where that is not the span above: in a profile
    /// without times, or in a sum. [`Profile::duration`](super::Profile::duration) tells it in any case.
    pub duration: Option<f64>,
    /// How the recorded command ended.
    pub outcome: Outcome,
    /// The name of the library that is the main executable.
    pub main_executable: Option<String>,
    /// `Some(false)` while a viewer should still look for names, `Some(true)` once any is resolved.
    pub symbolicated: Option<bool>,
    /// The thread that a report shows unless told otherwise; none for all of them.
    pub default_thread: Option<ThreadId>,
    /// The threads that a viewer shows at first; empty to leave it the choice.
    pub visible_threads: Vec<ThreadId>,
    /// The threads that a viewer selects at first; empty to leave it the choice.
    pub selected_threads: Vec<ThreadId>,
    /// What only one format knows.
    pub format_extra: FormatExtra,
}

impl Meta {
    pub(crate) fn recorded_span(&self) -> Option<f64> {
        Some(self.recording_end? - self.recording_start.unwrap_or(0.0)).filter(|&span| span >= 0.0)
    }
}

references!(Meta { default_thread, visible_threads, selected_threads });
