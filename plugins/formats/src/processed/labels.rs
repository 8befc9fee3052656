//! The format has no labels. We list their sets in our notes, and a column says which each row has.

use profpipe_core::model::{Builder, Column, Label, LabelSetId, LabelValue, Profile, Samples};
use profpipe_core::{Error, Result};
use serde::{Deserialize, Serialize};

pub(super) const COLUMN: &str = "profpipeLabels";
/// Release 0.1 spelled out each row's labels here.
const OLD_COLUMN: &str = "pprofLabels";

/// A key with a text, or with a number and its unit.
#[derive(PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum StoredLabel {
    Text(String, String),
    Number(String, i64, String),
}

/// In the order of their ids.
pub(super) fn stored_sets(profile: &Profile) -> Vec<Vec<StoredLabel>> {
    let text = |id| profile.strings[id].to_owned();
    let stored = |label: &Label| match label.value {
        LabelValue::Number(number, unit) => {
            StoredLabel::Number(text(label.key), number, unit.map(text).unwrap_or_default())
        }
        value => StoredLabel::Text(text(label.key), value.text(&profile.strings).into()),
    };
    profile.label_sets.iter().map(|set| set.labels().iter().map(stored).collect()).collect()
}

pub(super) fn intern(stored: &[StoredLabel], builder: &mut Builder) -> Option<LabelSetId> {
    let mut label = |stored: &StoredLabel| match stored {
        StoredLabel::Text(key, text) => builder.text_label(key, text),
        StoredLabel::Number(key, number, unit) => {
            let unit = (!unit.is_empty()).then(|| builder.string(unit));
            Label::new(builder.string(key), LabelValue::Number(*number, unit))
        }
    };
    let labels: Vec<Label> = stored.iter().map(&mut label).collect();
    builder.labels(labels)
}

/// Reads the column of release 0.1, if it is among a table's further ones.
pub(super) fn take_old_column(samples: &mut Samples, builder: &mut Builder) -> Result<()> {
    let Some(Column::Values(rows)) = samples.columns.remove(OLD_COLUMN) else { return Ok(()) };
    for (row, labels) in rows.into_iter().enumerate() {
        let stored: Option<Vec<StoredLabel>> = serde_json::from_value(labels).map_err(|_| {
            Error::new("expected a list of labels").at(format!("samples.{OLD_COLUMN}[{row}]"))
        })?;
        samples.set_labels(row, intern(&stored.unwrap_or_default(), builder));
    }
    Ok(())
}
