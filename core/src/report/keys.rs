//! What a program joins the rows of two reports by.

use serde::Serialize;

use super::Cell;
use crate::analysis::Function;

/// The parts of a row's name, which unlike the name do not depend on the profile's other functions.
/// Flatten it into a row's JSON.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Keys<'a> {
    /// The bare name.
    pub function: Option<&'a str>,
    /// The source file.
    pub file: Option<&'a str>,
    /// Where the function starts, if that tells it from others; or the line that a row is about.
    pub line: Option<u32>,
    /// The library's name.
    pub library: Option<&'a str>,
}

impl<'a> Keys<'a> {
    /// The headings of [`Keys::cells`].
    pub const COLUMNS: [&'static str; 4] = ["function", "file", "line", "library"];

    /// Those of a function.
    pub fn of(function: &'a Function) -> Self {
        Self {
            function: Some(&function.name),
            file: function.file.as_deref(),
            line: function.line.or(function.go_line),
            library: function.library,
        }
    }

    /// For CSV.
    pub fn cells(self) -> [Cell; 4] {
        let text = |text: Option<&str>| text.map_or(Cell::Blank, |text| Cell::Text(text.into()));
        let line = self.line.map_or(Cell::Blank, |line| Cell::count(line as usize));
        [text(self.function), text(self.file), line, text(self.library)]
    }
}
