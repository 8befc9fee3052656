//! The objects of a trace. Times are microseconds. Hermes writes numbers as strings.

use profpipe_core::model::Tid;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    pub ph: String,
    pub name: Id,
    pub cat: Id,
    pub ts: Option<Number>,
    pub dur: Option<Number>,
    pub pid: Id,
    pub tid: Id,
    /// Shared by the events that belong together.
    #[serde(alias = "id2")]
    pub id: Id,
    pub args: Value,
}

#[derive(Deserialize)]
pub(super) struct Sample {
    pub ts: Number,
    #[serde(default)]
    pub pid: Id,
    #[serde(default)]
    pub tid: Id,
    pub sf: Option<Id>,
    pub weight: Option<Number>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StackFrame {
    pub name: String,
    pub parent: Option<Id>,
    /// Hermes: where the function starts, counted from 1.
    pub func_line: Option<Number>,
    pub func_column: Option<Number>,
    /// Hermes without debug information: the function's place in the bytecode, and the place within it.
    pub func_virt_addr: Option<Number>,
    pub offset: Option<Number>,
}

/// Any value, as text.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Value")]
pub(super) struct Id(pub String);

impl From<Value> for Id {
    fn from(value: Value) -> Self {
        Self(match value {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        })
    }
}

impl Id {
    pub(super) fn tid(&self) -> Tid {
        Tid::parse(if self.0.is_empty() { "0" } else { &self.0 })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Number(pub f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(source)?;
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        number
            .filter(|it| it.is_finite())
            .map(Self)
            .ok_or_else(|| Error::custom("expected a number"))
    }
}
