//! Back-references let a short symbol stand for a text of exponential length.

use std::fmt;

/// The names in LLVM are up to 63 times as long as their symbols, and those in rustc up to 9 times.
const LARGEST_GROWTH: usize = 256;
const LONGEST_NAME: usize = 1 << 20;

/// A name that refuses to outgrow its symbol by more than real ones do.
pub struct Bounded {
    pub text: String,
    limit: usize,
}

impl Bounded {
    pub fn for_symbol(symbol: &str) -> Self {
        let limit = symbol.len().saturating_mul(LARGEST_GROWTH).min(LONGEST_NAME);
        Self { text: String::new(), limit }
    }
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() > self.limit {
            return Err(fmt::Error);
        }
        self.text.push_str(text);
        Ok(())
    }
}
