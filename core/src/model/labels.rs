//! Labels on samples, such as the endpoint that was being served or the CPU that ran.

use std::borrow::Cow;

use super::references::{References, Table};
use super::{StrId, Strings};

/// A key with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Label {
    /// Its key. A sample may have several labels of one key.
    pub key: StrId,
    /// Its value.
    pub value: LabelValue,
}

impl Label {
    /// In a dump of threads, the key of what a thread was doing.
    pub const STATE: &str = "state";
    /// That of the lock that it was waiting for.
    pub const LOCK: &str = "lock";
    /// That of the name of the thread that held this lock.
    pub const LOCK_OWNER: &str = "lock_owner";
    /// That of a label that marks the threads that wait for each other in a circle.
    pub const DEADLOCK: &str = "deadlock";

    /// A label of this key and value.
    pub fn new(key: StrId, value: LabelValue) -> Self {
        Self { key, value }
    }
}

references!(Label { key, value });

/// The value of a [`Label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LabelValue {
    /// A text.
    Text(StrId),
    /// A whole number, and its unit if it has one.
    Number(i64, Option<StrId>),
}

impl LabelValue {
    /// The text, or the number without its unit.
    pub fn text(self, strings: &Strings) -> Cow<'_, str> {
        match self {
            Self::Text(text) => strings[text].into(),
            Self::Number(number, _) => number.to_string().into(),
        }
    }
}

impl References for LabelValue {
    fn visit(&self, visitor: &mut impl FnMut(Table, u32)) {
        match self {
            Self::Text(text) => text.visit(visitor),
            Self::Number(_, unit) => unit.visit(visitor),
        }
    }

    fn remap(&mut self, map: &impl Fn(Table, u32) -> u32) {
        match self {
            Self::Text(text) => text.remap(map),
            Self::Number(_, unit) => unit.remap(map),
        }
    }
}

/// All labels of a sample, in the order of their keys. Many samples share one set; make it with
/// [`Builder::labels`](super::Builder::labels).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LabelSet {
    pub(super) labels: Vec<Label>,
}

references!(LabelSet { labels });

impl LabelSet {
    /// Its labels.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }
}
