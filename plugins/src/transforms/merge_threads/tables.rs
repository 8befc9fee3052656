//! Joins tables whose columns may differ.

use indexmap::IndexSet;
use profpipe_core::model::{Column, Columns, CpuDeltas, Markers, Phase, Samples, Thread, Weights};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};
use serde_json::Value;

use crate::transforms::reshaping::partners;

pub(super) fn join_samples<'a>(
    parts: impl Iterator<Item = &'a Samples> + Clone,
    cx: &mut Context,
) -> Result<Samples> {
    let filled: Vec<&Samples> = parts.clone().filter(|part| !part.is_empty()).collect();
    if filled.is_empty() {
        return Ok(parts.clone().next().cloned().unwrap_or_default());
    }
    let mut joined = Samples::default();
    joined.stacks = filled.iter().flat_map(|part| &part.stacks).copied().collect();
    joined.weights = join_weights(&filled, cx)?;
    joined.cpu = join_cpu(&filled, cx);
    joined.columns = join_columns(filled.iter().map(|part| (&part.columns, part.len())));
    let times: Option<Vec<&[f64]>> = filled.iter().map(|part| part.times.as_deref()).collect();
    joined.times = times.map(|times| times.concat());
    if joined.times.is_none() && filled.iter().any(|part| part.times.is_some()) {
        cx.warn("merge-threads left out the times of samples, since some threads have none");
    }
    joined.sort_by_time();
    Ok(joined)
}

fn join_weights(parts: &[&Samples], cx: &mut Context) -> Result<Vec<Weights>> {
    let default = &parts[0].weights[0].kind;
    if let Some(other) = parts.iter().map(|part| &part.weights[0].kind).find(|k| *k != default) {
        return Err(Error::new(format!(
            "the threads are weighted differently ({} in {}, {} in {}); keep only some of them",
            default.name, default.unit, other.name, other.unit
        )));
    }
    let kinds: IndexSet<_> = parts.iter().flat_map(|part| &part.weights).map(|w| &w.kind).collect();
    let join = |kind| {
        let mut joined = Weights::new(Clone::clone(kind), Vec::new());
        for part in parts {
            if let Some(weights) = part.weights.iter().find(|weights| weights.kind == *kind) {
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
    Ok(kinds.into_iter().map(join).collect())
}

/// Each sample keeps what its own thread used, so the sum stays true.
fn join_cpu(parts: &[&Samples], cx: &mut Context) -> Option<CpuDeltas> {
    let unit = &parts.iter().find_map(|part| part.cpu.as_ref())?.unit;
    let scale = |cpu: &CpuDeltas| match cpu.unit == *unit {
        true => Some(1.0),
        false => Some(cpu.unit.in_nanoseconds()? / unit.in_nanoseconds()?),
    };
    let mut values = Vec::new();
    for part in parts {
        let Some(cpu) = &part.cpu else {
            values.resize(values.len() + part.len(), f64::NAN);
            continue;
        };
        let Some(scale) = scale(cpu) else {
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
