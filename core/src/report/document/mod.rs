//! A report's content, apart from how it is written. Whatever came from a file is escaped by the
//! writers here and nowhere else.

mod cells;
mod csv;
pub mod html;
mod markdown;
mod shorten;
mod text;

use std::borrow::Cow;
use std::io::Write;

use serde::Serialize;

pub use self::cells::Cell;
use super::settings::{Settings, Style};
use crate::Result;
use crate::plugin::Context;
use crate::wording::{printable, printable_json};

enum Span {
    /// Our own words.
    Text(String),
    /// Likewise, and the point of the report.
    Strong(String),
    /// What must be said even where only the tables are written.
    Notice(String),
    /// A name from a file or from the user.
    Name(String),
    /// What an input is called, which may start with its folders.
    Input(String),
    /// The frames of a call path, at least one. They may take two lines.
    Path(Vec<String>),
}

/// A line of words and names, which each style escapes in its own way.
#[derive(Default)]
pub struct Line(Vec<Span>);

impl Line {
    /// Starts with words of your own.
    pub fn new(text: impl Into<String>) -> Self {
        Self::default().text(text)
    }

    /// Starts with a name.
    pub fn of_name(name: impl Into<String>) -> Self {
        Self::default().name(name)
    }

    /// Words without which the tables would mislead. Beside CSV, they go to the run's summary.
    pub fn notice(text: impl Into<String>) -> Self {
        Self(vec![Span::Notice(text.into())])
    }

    /// Adds what an input is called. HTML shows it without its folders.
    pub fn input(mut self, name: impl Into<String>) -> Self {
        self.0.push(Span::Input(name.into()));
        self
    }

    /// Adds a call path of at least one frame, callers first.
    pub fn path(mut self, frames: &[&str]) -> Self {
        self.0.push(Span::Path(frames.iter().map(|&frame| frame.into()).collect()));
        self
    }

    /// Adds words that are the point of the report.
    pub fn strong(mut self, text: impl Into<String>) -> Self {
        self.0.push(Span::Strong(text.into()));
        self
    }

    /// Adds words that may hold a unit from a file, but no name.
    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.0.push(Span::Text(text.into()));
        self
    }

    /// Adds a name from a file or from the user. A long one is shortened.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.0.push(Span::Name(name.into()));
        self
    }

    /// Adds names, with commas between them.
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let add =
            |line: Self, (index, name)| line.text(if index > 0 { ", " } else { "" }).name(name);
        names.into_iter().enumerate().fold(self, add)
    }

    /// Joins the spans, each made printable and then escaped by the function for its kind. The only
    /// line breaks are those within a path.
    fn render(
        &self,
        width: usize,
        &Markup { text, name, strong, shows_folders }: &Markup,
    ) -> String {
        let render_span = |span: &Span| match span {
            Span::Text(words) | Span::Notice(words) => text(&printable(words)),
            Span::Strong(words) => [strong[0], &text(&printable(words)), strong[1]].concat(),
            Span::Name(whole) => name(&shorten::name(&printable(whole), width)),
            Span::Input(path) => {
                let shown = if shows_folders { path } else { without_folders(path) };
                name(&shorten::name(&printable(shown), width))
            }
            Span::Path(frames) => {
                let frames: Vec<_> = frames.iter().map(|frame| printable(frame)).collect();
                let length: usize = frames.iter().map(|frame| frame.chars().count()).sum();
                let lines =
                    frames.chunks(frames.len().div_ceil(if length > width { 2 } else { 1 }));
                let line = |frames: &[Cow<str>]| {
                    let width = shorten::width_of_each(frames, width);
                    let frames = frames.iter().map(|frame| name(&shorten::name(frame, width)));
                    frames.collect::<Vec<_>>().join(" > ")
                };
                lines.map(line).collect::<Vec<_>>().join("\n> ")
            }
        };
        self.0.iter().map(render_span).collect()
    }
}

struct Markup {
    text: fn(&str) -> String,
    name: fn(&str) -> String,
    /// What precedes and what follows such words.
    strong: [&'static str; 2],
    /// A document is made to be passed on, and its reader has no use for the sender's folders.
    shows_folders: bool,
}

fn without_folders(path: &str) -> &str {
    path.rsplit(std::path::is_separator).find(|part| !part.is_empty()).unwrap_or(path)
}

/// A row of a table.
pub struct Row {
    /// Its cells, one for each column but the last.
    pub cells: Vec<Cell>,
    /// Its last cell.
    pub label: Line,
}

/// Rows under a title.
pub struct Table {
    /// Its title.
    pub title: Line,
    /// The headings of the cells, without a unit, and then that of the label.
    pub columns: Vec<String>,
    /// Whether plain text needs them too.
    pub shows_columns: bool,
    /// Its rows.
    pub rows: Vec<Row>,
    /// A line after the rows.
    pub footer: Option<Line>,
}

impl Table {
    /// A table that shows its headings, and has no footer.
    pub fn new(title: Line, columns: &[&str], rows: impl IntoIterator<Item = Row>) -> Self {
        let columns = columns.iter().map(|&heading| heading.into()).collect();
        Self { title, columns, shows_columns: true, rows: Vec::from_iter(rows), footer: None }
    }

    /// Says in the footer that so many rows found no room, if any.
    pub fn omitting(self, rows: usize) -> Self {
        Self { footer: (rows > 0).then(|| Line::new(format!("and {rows} more"))), ..self }
    }

    /// Says in the footer that these patterns matched nothing, if any.
    pub fn with_unmatched(self, patterns: &[&str]) -> Self {
        let footer = || Line::new("no match: ").names(patterns.iter().copied());
        Self { footer: (!patterns.is_empty()).then(footer), ..self }
    }
}

/// A report as people read it.
pub struct Document {
    /// Its heading.
    pub title: Line,
    /// What is said before the tables.
    pub lines: Vec<Line>,
    /// Its tables.
    pub tables: Vec<Table>,
}

/// Something that is written as a document or as JSON.
pub trait Report: Serialize {
    /// What it says as text, Markdown or HTML. Its JSON is its serialised form.
    fn document(&self) -> Document;

    /// What it says as CSV: by default the tables of its document.
    fn sheet(&self) -> Sheet {
        Sheet::Several(self.document().tables)
    }

    /// Writes it in the style that the user chose.
    fn write(&self, settings: &Settings, out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let width = settings.name_width;
        let written = match settings.style(cx) {
            Style::Text => text::render(&self.document(), width, cx.wants_color()),
            Style::Markdown => markdown::render(&self.document(), width),
            Style::Html => html::html_document(&self.document(), width, None),
            Style::Json => printable_json(&serde_json::to_string(self)?) + "\n",
            Style::Csv => {
                for span in self.document().lines.iter().flat_map(|line| &line.0) {
                    if let Span::Notice(text) = span {
                        cx.summarize(text);
                    }
                }
                return match self.sheet() {
                    Sheet::One(table) => csv::write(&[table], false, out),
                    Sheet::Several(tables) => csv::write(&tables, true, out),
                };
            }
        };
        Ok(out.write_all(written.as_bytes())?)
    }
}

/// A report's tables for CSV.
pub enum Sheet {
    /// Of a report that never has more.
    One(Table),
    /// A first column says which table a row is of.
    Several(Vec<Table>),
}
