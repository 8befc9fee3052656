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
