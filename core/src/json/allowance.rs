//! Refuses JSON that would take far more memory than its size. Two bytes, `{}`, can be a thread.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::de::DeserializeOwned;

use super::JsonReader;
use crate::Result;

const AT_FIRST: u64 = 32 << 20;
const FOR_EACH_BYTE: u64 = 40;

/// The bytes of memory that a document may still take, shared with the documents embedded in it.
#[derive(Clone)]
pub(super) struct Allowance(Arc<AtomicU64>);

impl Allowance {
    pub(super) fn new() -> Self {
        Self(Arc::new(AT_FIRST.into()))
    }

    pub(super) fn earn(&self, bytes_read: usize) {
        self.0.fetch_add(bytes_read as u64 * FOR_EACH_BYTE, Relaxed);
    }
}

impl JsonReader {
    /// Accounts for so many bytes of memory, which the caller is about to keep.
    pub fn spend(&self, bytes: usize) -> Result<()> {
        let take = |left: u64| left.checked_sub(bytes as u64);
        self.allowance.0.fetch_update(Relaxed, Relaxed, take).map(drop).map_err(|_| {
            self.error("the file has far more objects for its size than a real profile has")
        })
    }

    /// Parses the next value into untyped JSON that is kept, and accounts for its memory.
    pub fn carried<T: DeserializeOwned>(&mut self) -> Result<T> {
        let cost = cost_as_value(self.peek_raw()?);
        self.spend(cost)?;
        self.parse()
    }

    /// A reader of the JSON that this document holds in a string.
    pub fn embedded(&self, text: String) -> Self {
        // Its bytes have been counted once already.
        let mut inner = Self::from_text(String::new());
        (inner.buffer, inner.allowance) = (text.into_bytes(), self.allowance.clone());
        inner
    }
}

/// An object starts with room for eleven members, and an array for four.
fn cost_as_value(json: &[u8]) -> usize {
    let (mut cost, mut in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'{', false) => cost += 680,
            (b'[', false) => cost += 144,
            (b',' | b':', false) => cost += 32,
            _ => {}
        }
    }
    cost
}
