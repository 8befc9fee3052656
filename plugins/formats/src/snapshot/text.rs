//! Writes short, indented lines.

use std::fmt::Display;
use std::io::Write;

use profpipe_core::Result;
use profpipe_core::model::{Extra, FormatExtra};
use profpipe_core::wording::printable;

/// In characters, without the indentation. A longer line goes on in the next, after a backslash.
const WIDTH: usize = 100;

pub(super) struct Text<'a>(pub &'a mut dyn Write);

/// Fourteen digits: a date keeps its fraction, and the noise of arithmetic goes.
pub(super) fn number(value: f64) -> f64 {
    if value.fract() == 0.0 {
        value + 0.0
    } else {
        format!("{value:.13e}").parse().unwrap_or(value)
    }
}

impl Text<'_> {
    pub(super) fn line(&mut self, depth: usize, text: impl AsRef<str>) -> Result<()> {
        let characters: Vec<char> = printable(text.as_ref()).chars().collect();
        for (number, piece) in characters.chunks(WIDTH).enumerate() {
            let continuation = if number == 0 { "" } else { "  \\ " };
            writeln!(self.0, "{}{continuation}{}", "  ".repeat(depth), String::from_iter(piece))?;
        }
        Ok(())
    }

    /// Nothing where there is no value.
    pub(super) fn field(&mut self, name: &str, value: Option<impl Display>) -> Result<()> {
        value.map_or(Ok(()), |value| self.line(1, format!("{name}: {value}")))
    }

    pub(super) fn time(&mut self, name: &str, ms: Option<f64>) -> Result<()> {
        self.field(name, ms.map(|ms| format!("{} ms", number(ms))))
    }

    pub(super) fn members(&mut self, depth: usize, prefix: &str, members: &Extra) -> Result<()> {
        members
            .iter()
            .try_for_each(|(key, value)| self.line(depth, format!("{prefix}{key}: {value}")))
    }

    pub(super) fn format_extra(&mut self, extra: &FormatExtra) -> Result<()> {
        extra
            .iter()
            .try_for_each(|(format, members)| self.members(1, &format!("{format}."), members))
    }
}
