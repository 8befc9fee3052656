//! Sorts a thread's samples into tables: weights that some sample has together share one.

use indexmap::IndexMap;
use profpipe_core::import::Row;
use profpipe_core::model::{self, CpuDeltas, Samples, Unit, WeightType, Weights};
use profpipe_core::plugin::Context;
use profpipe_core::report::Amount;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};

/// In one thread. A table gives each of its samples each of its weights, which takes memory.
const MOST_WEIGHTS: usize = 256;

pub(super) struct Rows {
    /// Without weights, and with NaN for a missing time.
    all: Samples,
    cpu: Vec<(usize, f64)>,
    event_delays: Vec<(usize, f64)>,
    pub cpu_unit: Option<Unit>,
    /// By weight.
    columns: IndexMap<usize, Column>,
}

#[derive(Default)]
struct Column {
    /// Equal for the columns of one table.
    table: usize,
    /// Each with its row.
    values: Vec<(usize, f64)>,
}

impl Default for Rows {
    fn default() -> Self {
        Self {
            all: Samples::new([]),
            cpu: Vec::new(),
            event_delays: Vec::new(),
            cpu_unit: None,
            columns: IndexMap::new(),
        }
    }
}

impl Rows {
    /// `weights` say which the row's values are.
    pub(super) fn add(
        &mut self,
        row: Row,
        weights: &[usize],
        cpu: Option<Amount>,
        event_delay: Option<Amount>,
    ) -> Result<()> {
        let number = self.all.len();
        self.all.push(row.stack, Some(row.time.unwrap_or(f64::NAN)), &[]);
        self.all.set_labels(number, row.labels);
        self.all.set_idle(number, row.idle);
        self.all.set_stretch(number, row.stretch);
        self.cpu.extend(cpu.map(|cpu| (number, cpu.0)));
        self.event_delays.extend(event_delay.map(|delay| (number, delay.0)));
        let mut own_table = None;
        for (&weight, &value) in weights.iter().zip(row.weights) {
            let next = self.columns.len();
            let column =
                self.columns.entry(weight).or_insert(Column { table: next, values: Vec::new() });
            column.values.push((number, value));
            let (own, other) = (*own_table.get_or_insert(column.table), column.table);
            if own != other {
                self.columns
                    .values_mut()
                    .filter(|it| it.table == other)
                    .for_each(|it| it.table = own);
            }
            if self.columns.len() > MOST_WEIGHTS {
                return Err(Error::new(format!(
                    "a thread may have at most {MOST_WEIGHTS} different weights"
                )));
            }
        }
        Ok(())
    }

    /// The first has the weight `default` first, and is empty if no sample has that.
    pub(super) fn into_tables(
        mut self,
        default: usize,
        kind_of: impl Fn(usize) -> WeightType,
        cx: &mut Context,
    ) -> Vec<Samples> {
        self.columns.entry(default).or_insert(Column { table: usize::MAX, values: Vec::new() });
        self.columns.sort_by_key(|&weight, _| (weight != default, weight));
        let mut groups: IndexMap<usize, Vec<(&usize, &Column)>> = IndexMap::new();
        self.columns.iter().for_each(|it| groups.entry(it.1.table).or_default().push(it));

        let mut tables = Vec::new();
        for columns in groups.into_values() {
            let mut rows =
                Vec::from_iter(columns.iter().flat_map(|(_, it)| &it.values).map(|it| it.0));
            rows.sort_unstable();
            rows.dedup();
            let mut table = self.all.subset(&rows);
            for (&weight, column) in columns {
                table
                    .weights
                    .push(Weights::new(kind_of(weight), spread(&column.values, &rows, 0.0)));
            }
            let cpu = spread(&self.cpu, &rows, f64::NAN);
            let unit = self.cpu_unit.clone().unwrap_or(Unit::Milliseconds);
            table.cpu = cpu.iter().any(|it| !it.is_nan()).then(|| CpuDeltas::new(unit, cpu));
            let delays = spread(&self.event_delays, &rows, f64::NAN);
            if delays.iter().any(|it| !it.is_nan()) {
                table.columns.insert(Samples::EVENT_DELAY.into(), model::Column::Numbers(delays));
            }
            settle_times(&mut table, cx);
            tables.push(table);
        }
        tables
    }
}

/// A value for each of `rows`, which are sorted.
fn spread(values: &[(usize, f64)], rows: &[usize], missing: f64) -> Vec<f64> {
    let mut column = vec![missing; rows.len()];
    for (row, value) in values {
        if let Ok(position) = rows.binary_search(row) {
            column[position] = *value;
        }
    }
    column
}

fn settle_times(table: &mut Samples, cx: &mut Context) {
    let timeless = table.times.iter().flatten().filter(|time| time.is_nan()).count();
    if timeless > 0 && timeless < table.len() {
        cx.warn(format!(
            "left out a thread's times, since it has {} without one",
            count(timeless, "sample")
        ));
    }
    table.times.take_if(|times| timeless > 0 || times.is_empty());
    table.sort_by_time();
}
