//! The checks that let every later stage index tables without fear.

use super::references::{GONE, References};
use super::table::run_both;
use super::{Columns, Profile, Samples, StackId, Thread};
use crate::{Error, Result};

impl Profile {
    /// Checks lengths, ranges and order. The runner calls it after every import.
    pub fn validate(&self) -> Result<()> {
        let (references, order) = (|| self.validate_references(), || self.validate_stack_order());
        let (references, order) = run_both(self.stacks.len(), references, order);
        references.and(order)?;
        if self.meta.interval.is_some_and(|interval| !(interval > 0.0 && interval < 1e100)) {
            return Err(Error::new("the sampling interval is not a positive number"));
        }
        for thread in &self.threads {
            validate_thread(thread).map_err(|e| e.at(format!("thread {:?}", thread.name)))?;
        }
        for (number, counter) in self.counters.iter().enumerate() {
            numbers("time", &counter.times, counter.times.len())
                .and_then(|()| length("change", counter.changes.len(), counter.times.len()))
                .and_then(|()| columns(&counter.columns, counter.times.len()))
                .map_err(|error| error.at(format!("counter {number}")))?;
        }
        Ok(())
    }

    fn validate_references(&self) -> Result<()> {
        let counts = self.row_counts();
        if counts.iter().any(|&rows| rows >= GONE as usize - 1) {
            return Err(Error::new("a table has more than four thousand million rows"));
        }
        let limits = counts.map(|rows| rows as u32);
        let mut dangling = None;
        if !self.is_within(&limits) {
            self.visit(&mut |table, row| {
                if row >= limits[table as usize] {
                    dangling = Some((table, row));
                }
            });
        }
        dangling.map_or(Ok(()), |(table, row)| {
            let rows = counts[table as usize];
            Err(Error::new(format!(
                "index {row} is out of range: the {table:?} table has {rows} rows"
            )))
        })
    }

    fn validate_stack_order(&self) -> Result<()> {
        length("stack parent", self.stacks.parent.len(), self.stacks.frame.len())?;
        let is_misplaced = |(parent, row): (&Option<StackId>, u32)| {
            parent.map_or(0, |parent| parent.index() as u32 + 1) > row
        };
        let rows = || self.stacks.parent.iter().zip(0..u32::MAX);
        // Without an early exit, the first pass checks many at once.
        let any_is_misplaced = rows().fold(false, |any, row| any | is_misplaced(row));
        match any_is_misplaced.then(|| rows().position(is_misplaced)).flatten() {
            Some(row) => Err(Error::new(format!("stack {row} does not follow its parent"))),
            None => Ok(()),
        }
    }
}

fn validate_thread(thread: &Thread) -> Result<()> {
    if thread.tables.is_empty() {
        return Err(Error::new("it has no table of samples"));
    }
    thread.tables.iter().chain(&thread.call_graph).try_for_each(validate_samples)?;
    let mut times = thread.markers.iter().flat_map(|marker| [marker.start(), marker.end()]);
    if times.any(|time| time.is_some_and(f64::is_infinite)) {
        return Err(Error::new("the time of a marker is not a finite number"));
    }
    columns(&thread.markers.columns, thread.markers.len())
}

fn validate_samples(samples: &Samples) -> Result<()> {
    let rows = samples.len();
    if samples.weights.is_empty() {
        return Err(Error::new("the samples have no column of weights"));
    }
    for weights in &samples.weights {
        numbers("weight", &weights.values, rows)?;
        if weights
            .kind
            .period
            .as_ref()
            .is_some_and(|period| !(period.amount > 0.0 && period.amount < 1e100))
        {
            return Err(Error::new("the period of a weight is not a positive number"));
        }
        // Far beyond any real total, and small enough for any sum or product of totals.
        if weights.values.iter().map(|weight| weight.abs()).sum::<f64>() > 1e100 {
            return Err(Error::new("the weights are too large to be summed"));
        }
    }
    if let Some(times) = &samples.times {
        numbers("time", times, rows)?;
        if let Some(row) = (0..rows).find(|&row| !(times[row] + samples.stretch(row)).is_finite()) {
            return Err(Error::new(format!("the length of sample {row} is not a finite number")));
        }
    }
    if let Some(cpu) = &samples.cpu {
        length("CPU", cpu.values.len(), rows)?;
    }
    columns(&samples.columns, rows)
}

fn numbers(name: &str, values: &[f64], rows: usize) -> Result<()> {
    length(name, values.len(), rows)?;
    match values.iter().position(|value| !value.is_finite()) {
        Some(row) => Err(Error::new(format!("the {name} of sample {row} is not a finite number"))),
        None => Ok(()),
    }
}

fn columns(columns: &Columns, rows: usize) -> Result<()> {
    columns.iter().try_for_each(|(name, column)| length(name, column.len(), rows))
}

fn length(name: &str, length: usize, rows: usize) -> Result<()> {
    if length == rows {
        return Ok(());
    }
    Err(Error::new(format!("the {name} column has {length} entries for {rows} rows")))
}
