//! A document for a terminal or a log.

use super::cells::Grid;
use super::{Document, Line, Markup, Table};
use crate::report::Scale;
use crate::wording::printable;

pub(super) const PLAIN: Markup =
    Markup { text: str::to_owned, name: str::to_owned, strong: [""; 2], shows_folders: true };
const BOLD: &str = "1";
const CYAN: &str = "36";
const RED: &str = "31";
const GREEN: &str = "32";

pub(super) fn render(document: &Document, name_width: usize, has_color: bool) -> String {
    let writer = Writer { name_width, has_color };
    // A path that is cut cannot be opened.
    let title = document.title.render(usize::MAX, &PLAIN);
    let mut lines = vec![writer.painted(BOLD, format!("== {title}"))];
    lines.extend(document.lines.iter().map(|line| writer.line(line)));
    for table in &document.tables {
        lines.extend([String::new(), writer.painted(CYAN, format!("-- {}", writer.title(table)))]);
        lines.extend(writer.rows(table));
        lines.extend(table.footer.iter().map(|line| format!("    {}", writer.line(line))));
    }
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

struct Writer {
    name_width: usize,
    has_color: bool,
}

impl Writer {
    fn painted(&self, code: &str, text: String) -> String {
        if self.has_color { format!("\x1b[{code}m{text}\x1b[0m") } else { text }
    }

    fn line(&self, line: &Line) -> String {
        line.render(self.name_width, &PLAIN)
    }

    /// Where there are no headings, it names what is counted.
    fn title(&self, table: &Table) -> String {
        let title = self.line(&table.title);
        match (0..table.columns.len()).find_map(|column| table.scale_of(column)) {
            Some(Scale::Count(unit)) if !table.shows_columns => {
                format!("{title}, in {}", printable(unit))
            }
            _ => title,
        }
    }

    fn rows(&self, table: &Table) -> Vec<String> {
        let Grid { mut headings, rows } = table.grid(table.shows_columns);
        let labels = table.rows.iter().map(|row| self.line(&row.label));
        let mut rows: Vec<(Vec<String>, String)> = rows.into_iter().zip(labels).collect();
        let Some(label) = headings.pop() else { return Vec::new() };
        if table.shows_columns && !rows.is_empty() {
            rows.insert(0, (headings.clone(), label));
        }
        let width_of = |column: usize| {
            let widest = rows.iter().map(|(numbers, _)| numbers[column].chars().count()).max();
            widest.unwrap_or(0).max(6) + if column == 0 { 3 } else { 2 }
        };
        let widths: Vec<usize> = (0..headings.len()).map(width_of).collect();
        let line_break = format!("\n{}", " ".repeat(widths.iter().sum::<usize>() + 4));
        let line = |(numbers, label): &(Vec<String>, String)| {
            let cells =
                numbers.iter().zip(&widths).map(|(number, &width)| self.cell(number, width));
            format!("{}  {}", cells.collect::<String>(), label.replace('\n', &line_break))
        };
        rows.iter().map(line).collect()
    }

    /// A number with a sign is a change, for the worse or for the better.
    fn cell(&self, number: &str, width: usize) -> String {
        let cell = format!("{number:>width$}");
        match number.chars().next() {
            Some('+') => self.painted(RED, cell),
            Some('-') => self.painted(GREEN, cell),
            _ => cell,
        }
    }
}
