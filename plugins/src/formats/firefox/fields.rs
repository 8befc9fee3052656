//! Takes known members out of an object, so that the rest can be carried along.

use profpipe_core::model::Extra;
use profpipe_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Removes a member; none where it is absent or null.
pub(crate) fn take<T: DeserializeOwned>(members: &mut Extra, key: &str) -> Result<Option<T>> {
    let value = members.remove(key).unwrap_or_default();
    serde_json::from_value(value).map_err(|error| Error::new(error).at(key))
}

/// Removes a member that some writers give as a number and others as text.
pub(crate) fn take_text(members: &mut Extra, key: &str) -> Result<Option<String>> {
    match members.get(key) {
        Some(Value::Number(_)) => Ok(members.remove(key).map(|number| number.to_string())),
        _ => take(members, key),
    }
}

/// The members of a JSON object; none for any other value.
pub(crate) fn members(value: Value) -> Extra {
    match value {
        Value::Object(members) => members,
        _ => Extra::new(),
    }
}
