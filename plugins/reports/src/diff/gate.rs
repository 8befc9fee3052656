//! `fail_slower`: the gate on weights and times that grew by more than a limit and by more than noise.

use profpipe_core::plugin::{OptionType, OptionValue};
use profpipe_core::report::Amount;
use serde::{Deserialize, Serialize};

use super::noise::Change;

#[derive(Serialize)]
pub(super) struct SlowerGate<'a> {
    pub fail_slower: Amount,
    pub tripped: bool,
    pub checks: Vec<Check<'a>>,
}

#[derive(Serialize)]
pub(super) struct Check<'a> {
    pub of: Subject,
    /// For a watched pattern.
    pub pattern: Option<&'a str>,
    pub tripped: bool,
    /// For each side, where these runs could miss growth by the limit.
    pub runs_needed: Option<usize>,
    #[serde(skip)]
    pub change: Change,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Subject {
    Busy,
    Watch,
    Elapsed,
}

impl<'a> SlowerGate<'a> {
    pub(super) fn new(
        limit: f64,
        changes: impl Iterator<Item = (Subject, Option<&'a str>, Change)>,
    ) -> Self {
        let check = |(of, pattern, change): (_, _, Change)| {
            let has_grown = change.change.0 > 0.0 && !change.within_noise;
            let tripped = has_grown && change.percent.is_none_or(|percent| percent.0 > limit);
            let is_settled = tripped || change.change.0 < 0.0 && !change.within_noise;
            let runs_needed = change.runs_needed(limit).filter(|_| !is_settled);
            Check { of, pattern, tripped, runs_needed, change }
        };
        let checks: Vec<Check> = changes.map(check).collect();
        Self { fail_slower: Amount(limit), tripped: checks.iter().any(|it| it.tripped), checks }
    }
}

impl Check<'_> {
    /// What it is called if it has no pattern.
    pub(super) fn noun(&self) -> &'static str {
        match self.of {
            Subject::Elapsed => "the elapsed time",
            Subject::Busy | Subject::Watch => "the total",
        }
    }

    /// Completes "the total ...".
    pub(super) fn growth(&self, limit: f64) -> String {
        match self.change.percent {
            Some(percent) => format!("grew by {:.1}%, which is more than {limit}%", percent.0),
            None => "grew from nothing".into(),
        }
    }
}

/// It may be over 100, but a negative one would let a speed-up trip the gate.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Limit(pub f64);

impl OptionValue for Limit {
    const TYPE: OptionType = OptionType::Number;
}

impl TryFrom<f64> for Limit {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let limit = (number >= 0.0).then_some(Self(number));
        limit.ok_or_else(|| format!("expected a percentage of 0 or more, found {number}"))
    }
}
