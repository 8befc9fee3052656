//! Streaming JSON, for files that are too large to hold and mostly columns of numbers.
//!
//! The reader only finds where values begin and end, and reads number columns itself. Every other
//! value is parsed by serde_json.

mod allowance;
mod columns;
mod known;
mod reader;
mod scan;
mod slabs;
mod writer;

#[cfg(test)]
mod tests;

pub use columns::NO_INDEX;
pub use known::KnownValues;
pub use reader::JsonReader;
pub use slabs::{Element, SLABS_MAGIC};
pub use writer::{JsonWriter, Number};

/// A number as a JSON value: without a fraction where it is whole, and null for NaN.
pub fn number(number: f64) -> serde_json::Value {
    crate::model::json_number(number)
}
