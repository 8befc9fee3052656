//! The details of a marker.

use std::hash::{Hash, Hasher};

use serde_json::Value;

use super::references::{References, Table};
use super::{StackId, StrId};

/// A value in a payload that must follow when tables are renumbered or clocks move.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Typed {
    /// An entry of the string table.
    String(StrId),
    /// A stack.
    Stack(Option<StackId>),
    /// A point in time.
    Time(f64),
}

/// JSON, some values of which are [`Typed`]. Many markers may share one payload.
#[derive(Clone, Debug, PartialEq)]
pub struct Payload {
    /// Text is several times smaller than a parsed value, and few stages look inside.
    json: Box<str>,
    typed: Box<[(Box<str>, Typed)]>,
}

impl Payload {
    /// Makes a payload. Each typed value takes the place that its JSON pointer, such as
    /// `/cause/stack`, has in `json`.
    pub fn new(mut json: Value, typed: Vec<(Box<str>, Typed)>) -> Self {
        for (pointer, _) in &typed {
            place_in(&mut json, pointer).map(Value::take);
        }
        Self { json: serde_json::to_string(&json).unwrap_or_default().into(), typed: typed.into() }
    }

    /// A copy in which every typed value is this one.
    #[must_use]
    pub fn with_typed(&self, value: Typed) -> Self {
        let mut copy = self.clone();
        copy.typed.iter_mut().for_each(|(_, typed)| *typed = value);
        copy
    }

    /// The typed values, each with its JSON pointer.
    pub fn typed(&self) -> &[(Box<str>, Typed)] {
        &self.typed
    }

    /// The whole payload, with each typed value as `render` writes it.
    pub fn to_json(&self, mut render: impl FnMut(Typed) -> Value) -> Value {
        let mut json: Value = serde_json::from_str(&self.json).unwrap_or_default();
        for (pointer, typed) in &self.typed {
            if let Some(place) = place_in(&mut json, pointer) {
                *place = render(*typed);
            }
        }
        json
    }

    /// Whether this word is anywhere in its JSON, which is much quicker to tell than to parse it.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.json.contains(word)
    }

    /// Equal for equal payloads.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        self.json.hash(&mut hasher);
        for (_, typed) in &self.typed {
            match typed {
                Typed::String(string) => string.hash(&mut hasher),
                Typed::Stack(stack) => stack.hash(&mut hasher),
                Typed::Time(time) => time.to_bits().hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    pub(super) fn shift(&mut self, ms: f64) {
        for (_, typed) in &mut self.typed {
            if let Typed::Time(time) = typed {
                *time += ms;
            }
        }
    }
}

/// Following a pointer allocates, which a plain key can do without.
fn place_in<'a>(json: &'a mut Value, pointer: &str) -> Option<&'a mut Value> {
    match pointer.strip_prefix('/') {
        Some(key) if json.is_object() && !key.contains(['/', '~']) => json.get_mut(key),
        _ => json.pointer_mut(pointer),
    }
}

impl References for Payload {
    fn visit(&self, visitor: &mut impl FnMut(Table, u32)) {
        for (_, typed) in &self.typed {
            match typed {
                Typed::String(string) => string.visit(visitor),
                Typed::Stack(stack) => stack.visit(visitor),
                Typed::Time(_) => {}
            }
        }
    }

    fn remap(&mut self, map: &impl Fn(Table, u32) -> u32) {
        for (_, typed) in &mut self.typed {
            match typed {
                Typed::String(string) => string.remap(map),
                Typed::Stack(stack) => stack.remap(map),
                Typed::Time(_) => {}
            }
        }
    }
}
