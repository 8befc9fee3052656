//! The lines. This is a stored format: no key may change, and a new one needs a new version.

use std::borrow::Cow;

use indexmap::IndexMap;
use profpipe_core::model::{Caveat, CounterKind, Extra, Failure, Period, Quantity, System, Unit};
use profpipe_core::report::Amount;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::notes::is_default;

pub(super) const VERSION: u32 = 1;
pub(super) const TYPES: [&str; 10] = [
    "sample", "graph", "profile", "weight", "thread", "library", "category", "schema", "marker",
    "counter",
];

/// Declares objects that refuse unknown keys, since a misspelt one would give wrong numbers, and
/// that leave out the keys in braces where they have their default.
macro_rules! objects {
    ($($(#[$derive:meta])? $name:ident $(<$life:lifetime>)? ($($(#[$attribute:meta])* $required:ident: $required_type:ty),*) { $($key:ident: $type:ty,)* })*) => {$(
        $(#[$derive])?
        #[derive(Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields, expecting = "an object")]
        pub(super) struct $name $(<$life>)? {
            $($(#[$attribute])* pub $required: $required_type,)*
            $(#[serde(default, skip_serializing_if = "is_default")] pub $key: $type,)*
        }
    )*};
}

objects! {
    Sample<'a>(#[serde(borrow)] stack: Vec<Frame<'a>>) {
        weights: Option<IndexMap<Cow<'a, str>, Option<Amount>>>,
        thread: Option<Key>,
        time: Option<Amount>,
        duration: Option<Amount>,
        labels: Extra,
        idle: Option<bool>,
        cpu: Option<Amount>,
        event_delay: Option<Amount>,
    }

    #[derive(PartialEq)]
    FrameObject(name: String) {
        file: Option<String>,
        line: Option<u32>,
        column: Option<u32>,
        start_line: Option<u32>,
        start_column: Option<u32>,
        library: Option<String>,
        address: Option<String>,
        symbol: Option<String>,
        inlined: Option<u32>,
        category: Option<String>,
        js: Option<bool>,
        origin: Option<String>,
        system_name: Option<String>,
        recorded_name: Option<String>,
    }

    NumberLabel(value: i64) {
        unit: Option<String>,
    }

    Header(version: Amount) {
        product: String,
        main_executable: Option<String>,
        date: Option<Amount>,
        clock: Option<Amount>,
        start: Option<Amount>,
        end: Option<Amount>,
        duration: Option<Amount>,
        interval: Option<Amount>,
        elapsed: Option<Amount>,
        failure: Option<Failure>,
        symbolicated: Option<bool>,
        default_thread: Option<Key>,
        caveats: Vec<Caveat>,
    }

    Weight(name: String) {
        unit: Option<Unit>,
        measures: Option<Quantity>,
        period: Option<Period>,
        thread: Option<Key>,
    }

    Thread(thread: Key) {
        name: Option<String>,
        tid: Option<Key>,
        pid: Option<Key>,
        process: Option<String>,
        system: Option<System>,
        main: bool,
        original_name: Option<String>,
        description: Option<String>,
        start: Option<Amount>,
        end: Option<Amount>,
        default_weight: Option<String>,
        cpu_unit: Option<Unit>,
    }

    Library(library: String) {
        name: Option<String>,
        path: Option<String>,
        debug_name: Option<String>,
        debug_path: Option<String>,
        debug_id: String,
        code_id: Option<String>,
        arch: Option<String>,
        file_offsets: bool,
        size: Option<u64>,
    }

    Category(category: String) {
        name: Option<String>,
        subcategory: Option<String>,
        color: Option<String>,
        idle: bool,
    }

    Schema(name: String) {
        definition: Extra,
    }

    Marker<'a>(name: String, #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")] cause: Vec<Frame<'a>>) {
        thread: Option<Key>,
        time: Option<Amount>,
        start: Option<Amount>,
        end: Option<Amount>,
        category: Option<String>,
        details: Value,
    }

    Reading(name: String, time: Amount) {
        thread: Option<Key>,
        change: Option<Amount>,
        value: Option<Amount>,
        unit: Option<Unit>,
        kind: Option<CounterKind>,
        description: String,
        number: u32,
    }
}

/// A name or a [`FrameObject`]. It stays text, since most frames recur.
pub(super) type Frame<'a> = &'a RawValue;

/// A text, for which a whole number may stand.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "Value")]
pub(super) struct Key(pub String);

impl TryFrom<Value> for Key {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Number(number) => Ok(Self(number.to_string().trim_end_matches(".0").into())),
            other => Err(format!("expected a text or a number, found {other}")),
        }
    }
}
