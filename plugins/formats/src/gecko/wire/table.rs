//! `{schema: {column: position}, data: [row]}`, whose rows may be short.

use profpipe_core::json::{JsonReader, number};
use profpipe_core::model::Column;
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;
use serde_json::Value;

#[derive(Clone, Copy)]
enum Cell {
    Null,
    Bool(bool),
    Number(f64),
    /// An index into `texts`.
    Json(usize),
}

/// Kept row by row, since `data` may precede `schema`, and so that its size is that of the input.
#[derive(Default)]
pub struct Table {
    name: String,
    schema: FxHashMap<String, usize>,
    cells: Vec<Cell>,
    row_ends: Vec<usize>,
    /// Text is several times smaller than parsed values.
    texts: Vec<Box<str>>,
}

impl Table {
    pub fn new(name: &str, columns: &[&str]) -> Self {
        let schema = columns.iter().map(|&column| column.to_owned()).zip(0..).collect();
        Self { name: name.into(), schema, ..Self::default() }
    }

    pub fn read(json: &mut JsonReader, name: &str) -> Result<Self> {
        let mut table = Self::new(name, &[]);
        json.object(|json, key| match key {
            "schema" => json.parse().map(|schema| table.schema = schema),
            "data" => json.array(|json| table.read_row(json)),
            _ => json.skip(),
        })?;
        if table.schema.is_empty() && table.len() > 0 {
            return Err(json.error("this table has rows but no `schema`"));
        }
        Ok(table)
    }

    fn read_row(&mut self, json: &mut JsonReader) -> Result<()> {
        json.array(|json| {
            let cell = match json.peek()? {
                Some(b'{' | b'[' | b'"') => {
                    self.texts.push(json.raw(|raw| String::from_utf8_lossy(raw).into())?);
                    Cell::Json(self.texts.len() - 1)
                }
                Some(b't' | b'f') => Cell::Bool(json.parse()?),
                _ => json.number()?.map_or(Cell::Null, Cell::Number),
            };
            self.cells.push(cell);
            Ok(())
        })?;
        self.row_ends.push(self.cells.len());
        Ok(())
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Value>) {
        for value in row {
            self.cells.push(match value {
                Value::Null => Cell::Null,
                Value::Number(number) => number.as_f64().map_or(Cell::Null, Cell::Number),
                other => {
                    self.texts.push(other.to_string().into());
                    Cell::Json(self.texts.len() - 1)
                }
            });
        }
        self.row_ends.push(self.cells.len());
    }

    pub fn len(&self) -> usize {
        self.row_ends.len()
    }

    pub fn has(&self, column: &str) -> bool {
        self.schema.contains_key(column)
    }

    pub fn row(&self, number: usize) -> Row<'_> {
        let start = number.checked_sub(1).map_or(0, |previous| self.row_ends[previous]);
        Row { table: self, number, cells: &self.cells[start..self.row_ends[number]] }
    }

    /// All rows but those that are null or empty.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.len()).map(|number| self.row(number)).filter(|row| !row.cells.is_empty())
    }

    /// One value for each of [`Self::rows`].
    pub fn column(&self, name: &str) -> Result<Column> {
        let mut column = Column::default();
        self.rows().try_for_each(|row| row.value(name).map(|value| column.push(value)))?;
        Ok(column)
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    number: usize,
    cells: &'a [Cell],
}

impl Row<'_> {
    fn cell(&self, column: &str) -> Cell {
        let position = self.table.schema.get(column);
        position.and_then(|&position| self.cells.get(position)).copied().unwrap_or(Cell::Null)
    }

    pub fn error(&self, column: &str, cause: impl std::fmt::Display) -> Error {
        Error::new(cause).at(format!("{}, row {}, `{column}`", self.table.name, self.number))
    }

    pub fn value(&self, column: &str) -> Result<Value> {
        Ok(match self.cell(column) {
            Cell::Null => Value::Null,
            Cell::Bool(flag) => flag.into(),
            Cell::Number(value) => number(value),
            Cell::Json(index) => {
                let text = &*self.table.texts[index];
                // Our reader is slower, but mends strings that JavaScript has cut.
                let parsed = serde_json::from_str(text)
                    .or_else(|_| JsonReader::from_text(text.into()).parse());
                parsed.map_err(|error| self.error(column, error))?
            }
        })
    }

    pub fn flag(&self, column: &str) -> bool {
        matches!(self.cell(column), Cell::Bool(true) | Cell::Number(1.0))
    }

    pub fn number(&self, column: &str) -> Result<Option<f64>> {
        match self.cell(column) {
            Cell::Null => Ok(None),
            Cell::Number(number) => Ok(Some(number)),
            _ => {
                let found = excerpt(&self.value(column)?.to_string());
                Err(self.error(column, format!("expected a number, found {found}")))
            }
        }
    }

    pub fn required_number(&self, column: &str) -> Result<f64> {
        self.number(column)?.ok_or_else(|| self.error(column, "it is missing"))
    }

    /// A line, a column or the like; none also for what cannot be one, such as -1.
    pub fn unsigned(&self, column: &str) -> Option<u32> {
        match self.cell(column) {
            Cell::Number(number) if f64::from(number as u32) == number => Some(number as u32),
            _ => None,
        }
    }

    /// An index into a table of so many rows.
    pub fn index(&self, column: &str, rows: usize) -> Result<Option<usize>> {
        match self.number(column)? {
            None => Ok(None),
            Some(index) if index as usize as f64 == index && (index as usize) < rows => {
                Ok(Some(index as usize))
            }
            Some(index) => {
                Err(self.error(column, format!("index {index} is out of range: there are {rows}")))
            }
        }
    }

    pub fn required_index(&self, column: &str, rows: usize) -> Result<usize> {
        self.index(column, rows)?.ok_or_else(|| self.error(column, "it is missing"))
    }
}
