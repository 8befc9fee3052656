//! The numbers of a table. A column has one unit, which stands in its heading.

use std::borrow::Cow;

use super::Table;
use crate::report::amounts::{Amount, Scale, rounded};
use crate::wording::printable;

const MOST_DECIMALS: usize = 3;

/// What stands in a row before its label.
#[derive(Clone)]
pub enum Cell {
    /// Nothing.
    Blank,
    /// Words.
    Text(String),
    /// A weight, or a time.
    Amount(f64, Scale),
    /// The same with its sign.
    Change(f64, Scale),
    /// A change that is within noise. CSV leaves it empty.
    Noise,
    /// Any other number, and how people are shown it.
    Number(f64, String),
}

impl Cell {
    /// A percentage.
    pub fn share(percent: f64) -> Self {
        Self::Number(percent, format!("{percent:.1}%"))
    }

    /// A number of things.
    pub fn count(count: usize) -> Self {
        Self::Number(count as f64, count.to_string())
    }

    /// The same where it may be unknown.
    pub fn maybe_count(count: Option<Amount>) -> Self {
        count.map_or(Self::Blank, |count| Scale::Samples.cell(count.0))
    }

    pub(super) fn amount(&self) -> Option<(f64, &Scale)> {
        match self {
            Self::Amount(amount, scale) | Self::Change(amount, scale) => Some((*amount, scale)),
            _ => None,
        }
    }

    fn text(&self, show: impl Fn(f64, &Scale) -> String) -> String {
        let text = match self {
            Self::Blank => String::new(),
            Self::Noise => "~".into(),
            Self::Text(text) | Self::Number(_, text) => text.clone(),
            Self::Change(change, scale) if *change > 0.0 => format!("+{}", show(*change, scale)),
            Self::Amount(amount, scale) | Self::Change(amount, scale) => show(*amount, scale),
        };
        printable(&text).into()
    }
}

/// A table's headings and cells as people read them.
pub(super) struct Grid {
    /// The label's is the last.
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    fn amounts(&self, column: usize) -> impl Iterator<Item = (f64, &Scale)> {
        self.rows.iter().filter_map(move |row| row.cells.get(column)?.amount())
    }

    /// None for a column without amounts, or with amounts of several kinds.
    pub(super) fn scale_of(&self, column: usize) -> Option<&Scale> {
        let (_, first) = self.amounts(column).next()?;
        self.amounts(column).all(|(_, scale)| scale == first).then_some(first)
    }

    /// Without headings, a time or a size carries its own unit.
    pub(super) fn grid(&self, has_headings: bool) -> Grid {
        let mut grid = Grid { headings: Vec::new(), rows: vec![Vec::new(); self.rows.len()] };
        for (column, heading) in self.columns.iter().enumerate() {
            let is_bare = |it: &&Scale| has_headings || matches!(it, Scale::Count(_));
            let format = self.scale_of(column).filter(is_bare).map(|it| self.format(column, it));
            let unit = format.as_ref().map_or("", |format| format.unit);
            grid.headings.push(printable(&with_unit(heading, unit)).into());
            let show = |amount: f64, scale: &Scale| match &format {
                Some(format) => format.show(amount),
                None => scale.show(amount),
            };
            for (texts, row) in grid.rows.iter_mut().zip(&self.rows) {
                texts.extend(row.cells.get(column).map(|cell| cell.text(show)));
            }
        }
        grid
    }

    /// The columns of one scale share their unit, so that they can be compared.
    fn format<'a>(&self, column: usize, scale: &'a Scale) -> Format<'a> {
        let alike = (0..self.columns.len()).flat_map(|it| self.amounts(it));
        let sizes = alike.filter(|it| it.1 == scale).map(|it| it.0.abs());
        let (unit, factor) = scale.unit_for(sizes.fold(0.0, f64::max));
        let suffice =
            |&decimals: &usize| self.amounts(column).all(|it| fits(it.0 * factor, decimals));
        let decimals = (0..MOST_DECIMALS).find(suffice).unwrap_or(MOST_DECIMALS);
        let is_count = matches!(scale, Scale::Samples | Scale::Count(_));
        Format { unit, factor, decimals: (!is_count).then_some(decimals) }
    }
}

struct Format<'a> {
    unit: &'a str,
    factor: f64,
    decimals: Option<usize>,
}

impl Format<'_> {
    fn show(&self, amount: f64) -> String {
        let amount = amount * self.factor;
        match self.decimals {
            Some(decimals) if amount == 0.0 || amount.abs() >= 0.001 => {
                format!("{amount:.decimals$}")
            }
            _ => rounded(amount).to_string(),
        }
    }
}

/// Whether so many decimals give the number to within half a percent.
fn fits(number: f64, decimals: usize) -> bool {
    let shifted = number * 10_f64.powi(decimals as i32);
    (shifted - shifted.round()).abs() <= 0.005 * shifted.abs()
}

pub(super) fn with_unit<'a>(heading: &'a str, unit: &str) -> Cow<'a, str> {
    match unit.is_empty() || heading.rsplit(' ').next() == Some(unit) {
        true => heading.into(),
        false => format!("{heading} ({unit})").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Line, Row};

    #[test]
    fn a_column_has_one_unit_and_hides_no_small_amount() {
        let row = |own, total| Row {
            cells: vec![Cell::Amount(own, Scale::Time(1.0)), Cell::Change(total, Scale::Time(1.0))],
            label: Line::default(),
        };
        let rows = [row(1.5e6, 1.2e9), row(250.0, -2e6), row(0.0, 0.0)];
        let table = Table::new(Line::default(), &["self", "change", "name"], rows);
        let grid = table.grid(true);
        assert_eq!(grid.headings, ["self (ms)", "change (ms)", "name"]);
        assert_eq!(grid.rows, [["1.500", "+1200"], ["0.00025", "-2"], ["0.000", "0"]]);
        assert_eq!(table.grid(false).rows[1], ["250 ns", "-2 ms"]);
    }
}
