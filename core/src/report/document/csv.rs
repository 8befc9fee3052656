//! A report's tables as one CSV file, with every number in full and in the weight's own unit.

use std::borrow::Cow;
use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};
use indexmap::IndexSet;

use super::cells::with_unit;
use super::text::PLAIN;
use super::{Cell, Line, Table};
use crate::Result;
use crate::analysis::round_sum;
use crate::wording::printable;

/// With `names_tables`, the first column says which table a row is of, and every label is a `name`.
pub(super) fn write(tables: &[Table], names_tables: bool, out: &mut dyn Write) -> Result<()> {
    let plain = |line: &Line| as_text(&line.render(usize::MAX, &PLAIN));
    let mut headings = IndexSet::new();
    headings.extend(["table", "name"].map(Cow::from).into_iter().filter(|_| names_tables));
    for table in tables {
        for column in 0..table.columns.len() {
            let filled = table.rows.iter().filter_map(|row| row.cells.get(column));
            let filled = filled.filter(|cell| !matches!(cell, Cell::Blank | Cell::Noise));
            let mut units: IndexSet<&str> = filled.map(unit_of).collect();
            units.extend(units.is_empty().then_some(""));
            headings
                .extend(units.into_iter().map(|unit| heading(table, column, unit, names_tables)));
        }
    }

    // Quoted text stays whole also in a spreadsheet that splits at `;`.
    let mut csv = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
    csv.write_record(headings.iter().map(|it| as_text(it))).map_err(io::Error::from)?;
    for table in tables {
        for row in &table.rows {
            let mut record = vec![String::new(); headings.len()];
            if names_tables {
                record[0] = plain(&table.title);
            }
            let fields = row.cells.iter().map(|cell| (field(cell), unit_of(cell)));
            let fields = fields.chain([(plain(&row.label), "")]);
            for (column, (field, unit)) in fields.enumerate().filter(|(_, it)| !it.0.is_empty()) {
                let place = headings.get_index_of(&heading(table, column, unit, names_tables));
                place.into_iter().for_each(|place| record[place].clone_from(&field));
            }
            csv.write_record(&record).map_err(io::Error::from)?;
        }
    }
    Ok(csv.flush()?)
}

/// Amounts in different units are in different columns.
fn heading<'a>(table: &'a Table, column: usize, unit: &str, names_tables: bool) -> Cow<'a, str> {
    let is_label = column + 1 == table.columns.len();
    if names_tables && is_label { "name".into() } else { with_unit(&table.columns[column], unit) }
}

fn unit_of(cell: &Cell) -> &str {
    cell.amount().map_or("", |(_, scale)| scale.own_unit())
}

fn field(cell: &Cell) -> String {
    match cell {
        Cell::Blank | Cell::Noise => String::new(),
        Cell::Text(text) => as_text(text),
        Cell::Amount(number, _) | Cell::Change(number, _) | Cell::Number(number, _) => {
            round_sum(*number).to_string()
        }
    }
}

/// A spreadsheet would compute `=cmd()`, and also Objective-C's `-[View draw]`.
fn as_text(text: &str) -> String {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into() }
}
