//! How a recorded command ended, which no sample shows.

use serde::{Deserialize, Serialize};

/// What Linux calls the process through which `profpipe record` learns the outcome, and that one's
/// child until it has become the command. Their samples are no part of a profile.
pub const TIMER_NAME: &str = "profpipe-timer";

/// What `profpipe record` saw of its command. The default is that nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outcome {
    /// From its start to its end, by the clock. None for a profile that is not of whole runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elapsed_ms: Option<f64>,
    /// Why it may have ended early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

/// Why a run may not have done all its work. The graver is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Failure {
    /// It was told to stop, as by Ctrl-C.
    Interrupted,
    /// It ended with an error, or was killed.
    Failed,
}

impl Failure {
    /// Completes "the command ...".
    pub fn wording(self) -> &'static str {
        match self {
            Self::Interrupted => "was interrupted",
            Self::Failed => "failed",
        }
    }
}
