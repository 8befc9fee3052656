//! What a file said that the model has no field for. Go's tools merge or compare two files only if
//! they agree in this, so a copy must say the same.

use profpipe_core::model::{Meta, Unit, WeightType};
use serde::{Deserialize, Serialize};

use super::notes::Notes;

const FORMAT: &str = "pprof";

/// A name and a unit, as the file spelled them.
pub(crate) type ValueType = (String, String);

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Original {
    pub sample_types: Vec<ValueType>,
    pub names_default_type: bool,
    pub period_type: Option<ValueType>,
    pub period: i64,
    pub comments: Vec<String>,
    pub drop_frames: String,
    pub keep_frames: String,
    pub doc_url: String,
    /// Those of ours, which are written anew.
    #[serde(skip)]
    pub notes: Notes,
    /// Whether functions have their name as their system name too, which lets pprof shorten it.
    pub repeats_names: bool,
}

impl Original {
    /// In milliseconds, if the period is a time.
    pub(crate) fn interval(&self) -> Option<f64> {
        let unit_ns = Unit::named(&self.period_type.as_ref()?.1).in_nanoseconds()?;
        (self.period > 0).then_some(self.period as f64 * unit_ns / 1e6)
    }

    pub(crate) fn keep_in(&self, meta: &mut Meta) {
        if let Ok(serde_json::Value::Object(extra)) = serde_json::to_value(self) {
            meta.format_extra.insert(FORMAT.into(), extra);
        }
    }

    pub(crate) fn of(meta: &Meta) -> Option<Self> {
        serde_json::from_value(meta.format_extra.get(FORMAT)?.clone().into()).ok()
    }
}

pub(crate) fn weight_type((name, unit): &ValueType) -> WeightType {
    let unit = match (&**name, &**unit) {
        ("samples" | "sample", "count") => Unit::Samples,
        (_, "") => Unit::count(),
        _ => Unit::named(unit),
    };
    WeightType::new(name, unit)
}
