//! A table as the file has it: an object of columns, any of which a writer may leave out.

use std::fmt::Display;

use profpipe_core::json::JsonReader;
use profpipe_core::model::{Column, Columns, Extra};
use profpipe_core::{Error, Result};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Table {
    name: String,
    length: Option<usize>,
    columns: Columns,
    /// Members that are no columns, such as `weightType`.
    pub scalars: Extra,
}

impl Table {
    pub(super) fn read(json: &mut JsonReader, name: &str) -> Result<Self> {
        let mut table = Self::named(name);
        json.object(|json, key| table.read_member(json, key))?;
        Ok(table)
    }

    pub(super) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn read_member(&mut self, json: &mut JsonReader, key: &str) -> Result<()> {
        match (key, json.peek()?) {
            ("length", _) => self.length = json.parse()?,
            (_, Some(b'[')) => self.insert(key, json.column()?),
            _ => drop(self.scalars.insert(key.into(), json.carried()?)),
        }
        Ok(())
    }

    pub(super) fn insert(&mut self, name: &str, column: Column) {
        // Some writers leave a column empty rather than out.
        if !column.is_empty() {
            self.columns.insert(name.into(), column);
        }
    }

    pub(super) fn has(&self, column: &str) -> bool {
        self.columns.contains_key(column)
    }

    /// The number of rows, which is that of a column that the table cannot do without.
    pub(super) fn rows(&mut self, essential: &str) -> Result<usize> {
        let rows = self.columns.get(essential).map_or(0, Column::len);
        let longest = self.columns.values().map(Column::len).max().unwrap_or(0);
        let length = *self.length.get_or_insert(if rows == 0 { longest } else { rows });
        self.check_length(essential, rows).map(|()| length)
    }

    pub(super) fn check_length(&self, column: &str, entries: usize) -> Result<()> {
        check_length(&self.name, column, entries, self.length.unwrap_or(0))
    }

    /// A column's cells; all null where it is absent.
    pub(super) fn cells<'a>(&'a self, name: &'a str) -> Result<Cells<'a>> {
        let column = self.columns.get(name);
        column.map_or(Ok(()), |column| self.check_length(name, column.len()))?;
        Ok(Cells { table: &self.name, name, column })
    }

    /// Removes a column of numbers, in which null is NaN.
    pub(super) fn take_numbers(&mut self, name: &str) -> Result<Option<Vec<f64>>> {
        let cells = self.cells(name)?;
        if let Some(Column::Values(values)) = cells.column {
            (0..values.len()).try_for_each(|row| cells.number(row).map(drop))?;
        }
        Ok(match self.columns.remove(name) {
            Some(Column::Numbers(numbers)) => Some(numbers),
            Some(other) => Some(
                (0..other.len()).map(|row| other.get(row).as_f64().unwrap_or(f64::NAN)).collect(),
            ),
            None => None,
        })
    }

    /// Removes the column `time` or `timeDeltas`.
    pub(super) fn take_times(&mut self) -> Result<Vec<f64>> {
        let deltas = self.take_numbers("timeDeltas")?;
        let running_sum = |deltas: Vec<f64>| {
            let mut sum = 0.0;
            let add = |delta| {
                sum += delta;
                sum
            };
            deltas.into_iter().map(add).collect()
        };
        let times: Vec<f64> =
            self.take_numbers("time")?.or(deltas.map(running_sum)).unwrap_or_default();
        self.check_length("time", times.len()).map(|()| times)
    }

    /// All columns but those that have been `used`.
    pub(super) fn into_rest(mut self, used: &[&str]) -> Result<Columns> {
        self.columns.retain(|name, _| !used.contains(&name.as_str()));
        self.columns.iter().try_for_each(|(name, column)| self.check_length(name, column.len()))?;
        Ok(self.columns)
    }
}

pub(super) fn check_length(table: &str, column: &str, entries: usize, length: usize) -> Result<()> {
    if entries == length {
        return Ok(());
    }
    Err(Error::new(format!("has {entries} entries, but the table's length is {length}"))
        .at(format!("{table}.{column}")))
}

#[cold]
pub(super) fn out_of_range(index: impl Display, rows: usize) -> Error {
    Error::new(format!("index {index} is out of range: the table it refers to has {rows} rows"))
}

pub(super) struct Cells<'a> {
    table: &'a str,
    name: &'a str,
    column: Option<&'a Column>,
}

impl Cells<'_> {
    #[cold]
    pub(super) fn at(&self, row: usize, error: Error) -> Error {
        error.at(format!("{}.{}[{row}]", self.table, self.name))
    }

    /// True and false count as 1 and 0.
    #[inline]
    pub(super) fn number(&self, row: usize) -> Result<Option<f64>> {
        match self.column {
            Some(Column::Numbers(numbers)) => {
                Ok(numbers.get(row).copied().filter(|number| !number.is_nan()))
            }
            None => Ok(None),
            _ => self.number_among_values(row),
        }
    }

    #[inline(never)]
    fn number_among_values(&self, row: usize) -> Result<Option<f64>> {
        match self.value(row) {
            Value::Null => Ok(None),
            Value::Bool(flag) => Ok(Some(u8::from(flag).into())),
            Value::Number(number) => Ok(number.as_f64()),
            _ => Err(self.at(row, Error::new("expected a number"))),
        }
    }

    pub(super) fn value(&self, row: usize) -> Value {
        self.column.map_or(Value::Null, |column| column.get(row))
    }

    pub(super) fn flag(&self, row: usize) -> Result<bool> {
        Ok(self.number(row)?.is_some_and(|number| number != 0.0))
    }

    /// A line, a size or the like. Writers use negative numbers for none.
    #[inline]
    pub(super) fn unsigned(&self, row: usize) -> Result<Option<u32>> {
        Ok(self.number(row)?.filter(|&number| number >= 0.0).map(|number| number as u32))
    }

    /// An address. One that was kept in a signed 32-bit array may have turned negative.
    pub(super) fn address(&self, row: usize) -> Result<Option<u64>> {
        let unsigned = |number: f64| {
            if number < 0.0 { (number as i32).cast_unsigned().into() } else { number as u64 }
        };
        Ok(self.number(row)?.filter(|&number| number != -1.0).map(unsigned))
    }

    /// An index into a table of so many rows; none for null and -1.
    #[inline]
    pub(super) fn index(&self, row: usize, rows: usize) -> Result<Option<usize>> {
        match self.number(row)? {
            None | Some(-1.0) => Ok(None),
            Some(index) if f64::from(index as u32) == index && (index as u32 as usize) < rows => {
                Ok(Some(index as u32 as usize))
            }
            Some(index) => Err(self.at(row, out_of_range(index, rows))),
        }
    }

    /// What an index refers to.
    #[inline]
    pub(super) fn optional<T: Copy>(&self, row: usize, targets: &[T]) -> Result<Option<T>> {
        Ok(self.index(row, targets.len())?.map(|index| targets[index]))
    }

    #[inline]
    pub(super) fn required<T: Copy>(&self, row: usize, targets: &[T]) -> Result<T> {
        self.optional(row, targets)?
            .ok_or_else(|| self.at(row, Error::new("expected an index, found none")))
    }
}
