//! The string table, and the limit on what a file may make of it.

use std::borrow::Cow;

use profpipe_core::model::{Builder, StrId};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

pub(crate) struct Texts<'a> {
    texts: Vec<Cow<'a, str>>,
    interned: Vec<Option<StrId>>,
    /// Texts, sample types and inlined calls are stored once and referred to often, so spelling
    /// them out could take the square of the file's size. These are the bytes still allowed for that.
    allowance: usize,
}

impl<'a> Texts<'a> {
    pub(crate) fn new(
        table: &'a [impl AsRef<[u8]>],
        file_size: usize,
        cx: &mut Context,
    ) -> Result<Self> {
        match table.first() {
            None => return Err(Error::new("the file has no string table; it may be cut short")),
            Some(first) if !first.as_ref().is_empty() => {
                return Err(Error::new("the string table does not start with an empty string"));
            }
            Some(_) => {}
        }
        // The lossy check is several times slower.
        let lossy = |bytes| {
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
        };
        let texts: Vec<_> = table.iter().map(|bytes| lossy(bytes.as_ref())).collect();
        if texts.iter().any(|text| matches!(text, Cow::Owned(_))) {
            cx.warn("some text is not valid UTF-8, and was replaced by U+FFFD");
        }
        let allowance = file_size.saturating_mul(80).saturating_add(32 << 20);
        Ok(Self { interned: vec![None; texts.len()], texts, allowance })
    }

    pub(crate) fn get(&self, index: i64) -> Result<&str> {
        let text = usize::try_from(index).ok().and_then(|index| self.texts.get(index));
        text.map(|text| &**text).ok_or_else(|| {
            Error::new(format!("string {index} is beyond the table of {}", self.texts.len()))
        })
    }

    pub(crate) fn copy(&mut self, index: i64) -> Result<String> {
        self.spend(self.get(index)?.len())?;
        self.get(index).map(String::from)
    }

    /// None for an empty text.
    pub(crate) fn intern(&mut self, index: i64, builder: &mut Builder) -> Result<Option<StrId>> {
        if self.get(index)?.is_empty() {
            return Ok(None);
        }
        let (slot, text) = (&mut self.interned[index as usize], &self.texts[index as usize]);
        Ok(Some(*slot.get_or_insert_with(|| builder.string(text))))
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.allowance = self.allowance.checked_sub(bytes).ok_or_else(|| {
            Error::new("the file has far more inlined calls, labels, threads or sample types for its size than a real profile has")
        })?;
        Ok(())
    }
}
