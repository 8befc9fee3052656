//! What only one format knows.

use std::collections::BTreeMap;

/// Metadata that the model has no field for, carried along untouched.
pub type Extra = serde_json::Map<String, serde_json::Value>;

/// What importers carry along for their own format's exporter, by the format's name. No other
/// plugin reads it.
pub type FormatExtra = BTreeMap<&'static str, Extra>;
