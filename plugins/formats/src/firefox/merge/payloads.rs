//! Changes the fields of a marker's payload.

use profpipe_core::model::{Extra, Payload, Typed};
use serde_json::Value;

/// `change` gets the payload's type, its fields with null for each typed value, and those values.
pub(super) fn edit(
    payload: &mut Payload,
    change: impl FnOnce(&str, &mut Extra, &mut Vec<(Box<str>, Typed)>),
) {
    let json = payload.to_json(|_| Value::Null);
    let kind = json["type"].as_str().unwrap_or_default().to_owned();
    if let Value::Object(mut fields) = json {
        let mut typed = payload.typed().to_vec();
        change(&kind, &mut fields, &mut typed);
        *payload = Payload::new(fields.into(), typed);
    }
}
