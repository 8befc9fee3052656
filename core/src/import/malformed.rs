//! The parts of a file that could not be read as they are.

use super::NO_SAMPLES;
use crate::model::{CaveatKind, Profile};
use crate::plugin::Context;
use crate::wording::{count, excerpt};
use crate::{Error, Result};

const NUMBERS_SHOWN: usize = 5;

/// Lines that end in a carriage return alone arrive as one, which could pass for a single sample.
pub fn refuse_carriage_returns(first_line: &str) -> Result<()> {
    if first_line.trim_end().contains('\r') {
        return Err(Error::new("line 1: holds a carriage return; lines must end in LF or CRLF"));
    }
    Ok(())
}

/// For a binary format, whose texts were decoded one by one.
pub fn warn_of_replaced_text(profile: &Profile, cx: &mut Context) {
    let names = profile.threads.iter().map(|thread| &*thread.name);
    if profile.strings.iter().chain(names).any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        cx.warn("some text is not valid UTF-8, and was replaced by U+FFFD");
    }
}

/// A few bad lines are a warning; a file that consists mostly of them is an error.
#[derive(Default)]
pub struct MalformedLines {
    total: usize,
    /// The first one's place, fault and text.
    first: String,
    later_numbers: Vec<String>,
}

impl MalformedLines {
    /// Counts the line of this number, and what is wrong with it.
    #[cold]
    pub fn add(&mut self, number: u64, line: &str, fault: &str) {
        if self.total == 0 {
            self.first = format!("line {number}: {fault}: {}", excerpt(line.trim()));
        } else if self.later_numbers.len() < NUMBERS_SHOWN {
            self.later_numbers.push(format!("line {number}"));
        }
        self.total += 1;
    }

    /// How many there are so far.
    pub fn count(&self) -> usize {
        self.total
    }

    /// `lines` counts those that are neither blank nor comments, the malformed ones included.
    pub fn report(self, lines: usize, samples: usize, cx: &mut Context) -> Result<()> {
        let Self { total, first, later_numbers } = self;
        if total == 0 {
            if samples == 0 {
                cx.warn(NO_SAMPLES);
            }
            return Ok(());
        }
        if total * 2 > lines || samples == 0 {
            let lines = count(lines, "line");
            return Err(Error::new(format!("{first}; cannot read {total} of {lines}")));
        }
        let others = match later_numbers.len() {
            0 => String::new(),
            shown if shown + 1 < total => format!(" (also {} and more)", later_numbers.join(", ")),
            _ => format!(" (also {})", later_numbers.join(", ")),
        };
        let left_out = format!("left out {}", count(total, "malformed line"));
        cx.warn(format!("{first}; {left_out}{others}"));
        cx.add_caveat(CaveatKind::LostSamples, left_out);
        Ok(())
    }
}
