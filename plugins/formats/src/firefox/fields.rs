//! Takes known members out of an object, and carries the rest along.

use std::sync::LazyLock;

use profpipe_core::model::{Counter, Extra, Lib, Meta, Profile, Thread};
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

/// The members that only these formats know, among the `format_extra` of a part of the model.
pub(crate) trait FirefoxExtra {
    fn firefox(&self) -> &Extra;
    fn firefox_mut(&mut self) -> &mut Extra;
}

static NOTHING: LazyLock<Extra> = LazyLock::new(Extra::new);

macro_rules! kept_under {
    ($($owner:ty: $($field:ident).+[$name:literal];)*) => {$(
        impl FirefoxExtra for $owner {
            fn firefox(&self) -> &Extra {
                self.$($field).+.get($name).unwrap_or(&NOTHING)
            }

            fn firefox_mut(&mut self) -> &mut Extra {
                self.$($field).+.entry($name.into()).or_default()
            }
        }
    )*};
}

kept_under! {
    Profile: meta.format_extra["firefox-root"];
    Meta: format_extra["firefox"];
    Thread: format_extra["firefox"];
    Lib: format_extra["firefox"];
    Counter: format_extra["firefox"];
}
