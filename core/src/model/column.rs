//! Columns that the model has no field for, kept in step with the rows they belong to.

use std::collections::BTreeMap;

use serde_json::Value;

/// Further columns of a table, by name.
pub type Columns = BTreeMap<String, Column>;

/// One value for each row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Numbers, with NaN for a row that has none.
    Numbers(Vec<f64>),
    /// Anything else.
    Values(Vec<Value>),
}

impl Default for Column {
    fn default() -> Self {
        Self::Numbers(Vec::new())
    }
}

impl Column {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Values(values) => values.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value in a row; null past the end.
    pub fn get(&self, row: usize) -> Value {
        match self {
            Self::Numbers(numbers) => numbers.get(row).map_or(Value::Null, |&n| json_number(n)),
            Self::Values(values) => values.get(row).cloned().unwrap_or_default(),
        }
    }

    /// Adds a row.
    pub fn push(&mut self, value: Value) {
        match self {
            Self::Values(values) => values.push(value),
            Self::Numbers(numbers) if value.is_number() || value.is_null() => {
                numbers.push(value.as_f64().unwrap_or(f64::NAN));
            }
            Self::Numbers(numbers) => {
                let earlier = numbers.iter().map(|&number| json_number(number));
                *self = Self::Values(earlier.chain([value]).collect());
            }
        }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(select(numbers, rows)),
            Self::Values(values) => Self::Values(select(values, rows)),
        }
    }
}

pub(super) fn select<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row].clone()).collect()
}

/// A number as JSON: without a fraction where it is whole, and null where it is not finite.
pub(crate) fn json_number(number: f64) -> Value {
    exact_integer(number).map_or_else(|| number.into(), Value::from)
}

#[inline]
pub(crate) fn exact_integer(number: f64) -> Option<i64> {
    let whole = number as i64;
    (whole as f64 == number && whole != i64::MAX).then_some(whole)
}
