//! What the model knows and a format has no field for, as every format that we write stores it.
//! These are stored formats: a key may be added, but none may change.

use profpipe_core::model::{Caveat, Outcome, Profile, Samples, Weights};
use serde::{Deserialize, Serialize};

/// The key under which a JSON format has them.
pub(crate) const KEY: &str = "profpipe";

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Of a whole recording.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct RunNotes {
    #[serde(skip_serializing_if = "is_default")]
    caveats: Vec<Caveat>,
    #[serde(skip_serializing_if = "is_default")]
    outcome: Outcome,
}

impl RunNotes {
    pub(crate) fn of(profile: &Profile) -> Self {
        Self { caveats: profile.meta.caveats.clone(), outcome: profile.meta.outcome }
    }

    pub(crate) fn apply_to(self, profile: &mut Profile) {
        (profile.meta.caveats, profile.meta.outcome) = (self.caveats, self.outcome);
    }
}

/// A row's mark as a number: 0 for none, 1 for idle and 2 for busy.
const MARKS: [Option<bool>; 3] = [None, Some(true), Some(false)];

pub(crate) fn number_of_mark(mark: Option<bool>) -> u8 {
    mark.map_or(0, |is_idle| if is_idle { 1 } else { 2 })
}

pub(crate) fn set_marks(table: &mut Samples, numbers: impl IntoIterator<Item = u8>) {
    for (row, number) in (0..table.len()).zip(numbers) {
        table.set_idle(row, MARKS.get(usize::from(number)).copied().flatten());
    }
}

/// One for each row, or none at all where no row has a mark.
pub(crate) fn numbers_of_marks(table: &Samples) -> Vec<u8> {
    let rows = if table.has_idle_marks() { table.len() } else { 0 };
    (0..rows).map(|row| number_of_mark(table.idle(row))).collect()
}

/// The marks for a format that says once for all threads what a weight measures. Where CPU time is
/// added to wall time there, its rows must not be taken for idle by their names.
pub(crate) fn marks_among<'a>(
    table: &'a Samples,
    can_be_idle_in_file: impl Fn(&Weights) -> bool,
) -> impl Fn(usize) -> Option<bool> + 'a {
    let can_be_idle = table.can_be_idle();
    let needs_busy_marks = table.weights.iter().any(can_be_idle_in_file);
    move |row| if can_be_idle { table.idle(row) } else { needs_busy_marks.then_some(false) }
}
