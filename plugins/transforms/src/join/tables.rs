//! Joins tables whose columns may differ.

use indexmap::IndexSet;
use profpipe_core::model::{
    Column, Columns, CpuDeltas, Markers, Phase, Samples, Thread, WeightType, Weights,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use serde_json::Value;

use profpipe_core::analysis::partners;

/// A column that only some threads have is padded for the others, so threads that each have their
/// own would take the square of their number in memory.
pub(super) fn check_columns<'a>(threads: impl Iterator<Item = &'a Thread>) -> Result<()> {
    const USUAL_COLUMNS: usize = 8;
    const HARMLESS_CELLS: usize = 1 << 20;
    let (mut names, mut rows, mut cells) = (IndexSet::<&String>::new(), 0, 0);
    for thread in threads {
        let tables = thread.tables.iter().map(|it| (&it.columns, &it.weights[..], it.len()));
        let markers = (&thread.markers.columns, &[][..], thread.markers.len());
        for (columns, weights, length) in tables.chain([markers]) {
            names.extend(columns.keys().chain(weights.iter().map(|it| &it.kind.name)));
            rows += length;
            cells += length * (columns.len() + weights.len());
        }
    }
    if names.len().saturating_sub(USUAL_COLUMNS).saturating_mul(rows) <= HARMLESS_CELLS + 4 * cells
    {
        return Ok(());
    }
    Err(Error::new(format!(
        "the threads have {} between them, too many to join; keep only some with `-t threads`",
        count(names.len(), "different column")
    )))
}

/// `filled` are tables with rows, at least one, and of one default weight.
pub(super) fn join_samples(filled: &[&Samples], cx: &mut Context) -> Samples {
    let mut joined = Samples::default();
    joined.stacks = filled.iter().flat_map(|part| &part.stacks).copied().collect();
    let rows = filled.iter().flat_map(|&part| (0..part.len()).map(move |row| (part, row)));
    for (new_row, (part, row)) in rows.enumerate() {
        joined.set_labels(new_row, part.labels(row));
        joined.set_idle(new_row, part.idle(row));
        joined.set_stretch(new_row, part.stretch(row));
    }
    joined.weights = join_weights(filled, cx);
    joined.cpu = join_cpu(filled, cx);
    joined.columns = join_columns(filled.iter().map(|part| (&part.columns, part.len())));
    let times: Option<Vec<&[f64]>> = filled.iter().map(|part| part.times.as_deref()).collect();
    joined.times = times.map(|times| times.concat());
    if joined.times.is_none() && filled.iter().any(|part| part.times.is_some()) {
        cx.warn("merge-threads left out the times of samples, since some threads have none");
    }
    joined.sort_by_time();
    joined
}

fn join_weights(parts: &[&Samples], cx: &mut Context) -> Vec<Weights> {
    let kinds: IndexSet<_> = parts.iter().flat_map(|part| &part.weights).map(|w| &w.kind).collect();
    let join = |kind: &WeightType| {
        let mut joined = Weights::new(kind.clone(), Vec::new());
        for part in parts {
            if let Some(weights) = part.weights_of(kind) {
                joined.kind.quantity = joined.kind.quantity.added_to(&weights.kind.quantity);
                joined.values.extend(&weights.values);
            } else {
                cx.warn(format!(
                    "a joined thread has no `{}` weight; it counts 0",
                    joined.kind.name
                ));
                joined.values.resize(joined.values.len() + part.len(), 0.0);
            }
        }
        joined
    };
    kinds.into_iter().map(join).collect()
}

/// Each sample keeps what its own thread used, so the sum stays true.
fn join_cpu(parts: &[&Samples], cx: &mut Context) -> Option<CpuDeltas> {
    let unit = &parts.iter().find_map(|part| part.cpu.as_ref())?.unit;
    let mut values = Vec::new();
    for part in parts {
        let Some(cpu) = &part.cpu else {
            values.resize(values.len() + part.len(), f64::NAN);
            continue;
        };
        let Some(scale) = cpu.unit.factor_to(unit) else {
            cx.warn("merge-threads left out CPU use: it is in cycles for some threads only");
            return None;
        };
        values.extend(cpu.values.iter().map(|delta| delta * scale));
    }
    Some(CpuDeltas::new(unit.clone(), values))
}

/// Takes each table's columns and its number of rows.
fn join_columns<'a>(parts: impl Iterator<Item = (&'a Columns, usize)> + Clone) -> Columns {
    let names: IndexSet<&String> = parts.clone().flat_map(|(columns, _)| columns.keys()).collect();
    let join = |name: &String| {
        let mut joined = Column::default();
        for (columns, rows) in parts.clone() {
            let column = columns.get(name);
            (0..rows).for_each(|row| joined.push(column.map_or(Value::Null, |c| c.get(row))));
        }
        (name.clone(), joined)
    };
    names.into_iter().map(join).collect()
}

/// Starts and ends are paired in the order of the table, so threads are not interleaved, and an
/// end without a start goes first, where no other thread's start can claim it.
pub(super) fn join_markers(threads: &[Thread]) -> Markers {
    let mut joined = Markers::default();
    let mut is_lone_end = Vec::new();
    for thread in threads {
        for (marker, partner) in thread.markers.iter().zip(partners(&thread.markers)) {
            is_lone_end.push(marker.phase == Phase::End && partner.is_none());
            joined.push(marker);
        }
    }
    joined.columns = join_columns(threads.iter().map(|t| (&t.markers.columns, t.markers.len())));
    let mut rows: Vec<usize> = (0..joined.len()).collect();
    rows.sort_by_key(|&row| !is_lone_end[row]);
    joined.select(&rows);
    joined
}
