//! Values that recur, by their text.

use rustc_hash::FxHashMap;

use super::JsonReader;
use crate::Result;

/// What a reader has made of each value so far, such as the frames that every sample spells out.
pub struct KnownValues<T>(FxHashMap<Box<[u8]>, T>);

impl<T> Default for KnownValues<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Copy> KnownValues<T> {
    /// Steps over the next value if its text is known, and else has `read` read it.
    #[inline]
    pub fn read(
        &mut self,
        json: &mut JsonReader,
        read: impl FnOnce(&mut JsonReader) -> Result<T>,
    ) -> Result<T> {
        let text = json.peek_raw()?;
        if let Some(&known) = self.0.get(text) {
            json.position += text.len();
            return Ok(known);
        }
        let text = text.into();
        Ok(*self.0.entry(text).or_insert(read(json)?))
    }
}
