//! A thread's markers.

use std::collections::BTreeSet;

use profpipe_core::model::{Builder, Marker, Markers, PayloadId, Phase};
use profpipe_core::{Error, Result};
use serde_json::Value;

use super::header::Header;
use super::table::Cells;
use super::thread::Indexes;
use super::wire::WireMarkers;
use crate::formats::firefox::thread::PHASES;

/// Also adds the browser pages that the payloads name to `pages`.
pub(super) fn read(
    wire: WireMarkers,
    indexes: &Indexes,
    header: &mut Header,
    pages: &mut BTreeSet<u64>,
    builder: &mut Builder,
) -> Result<Markers> {
    let WireMarkers { mut table, data, payloads, are_times_typed } = wire;
    let rows = table.rows("name")?;
    if !data.is_empty() {
        table.check_length("data", data.len())?;
    }
    let mut read_payload = |text: Box<[u8]>| {
        let mut json: Value = serde_json::from_slice(&text)?;
        header.upgrade_payload(&mut json);
        pages.extend(json["innerWindowID"].as_u64().filter(|&page| page != 0));
        Ok(builder.payload(
            header.payloads.read(json, indexes.strings, |index| indexes.stacks.get(index))?,
        ))
    };
    let locate = |position: usize, error: Error| {
        let row = data.iter().position(|&payload| payload as usize == position).unwrap_or(0);
        error.at(format!("markers.data[{row}]"))
    };
    let payloads = payloads
        .into_iter()
        .enumerate()
        .map(|(position, text)| read_payload(text).map_err(|e| locate(position, e)));
    let payloads: Vec<PayloadId> = payloads.collect::<Result<_>>()?;

    let (name, phase, category) =
        (table.cells("name")?, table.cells("phase")?, table.cells("category")?);
    let (start, end) = (table.cells("startTime")?, table.cells("endTime")?);
    let mut markers = Markers::with_capacity(rows);
    for row in 0..rows {
        let implied = if end.number(row)?.is_some() { Phase::Interval } else { Phase::Instant };
        let phase = phase.optional(row, &PHASES)?.unwrap_or(implied);
        let start = time(&start, row, are_times_typed[0] && phase.has_start())?;
        let end = time(&end, row, are_times_typed[1] && phase.has_end())?;
        let mut marker = Marker::new(name.required(row, indexes.strings)?, phase, start, end);
        marker.category = header
            .categories
            .get(category.unsigned(row)?, None)
            .map_err(|e| category.at(row, e))?;
        marker.payload =
            data.get(row).and_then(|&position| payloads.get(position as usize)).copied();
        markers.push(marker);
    }
    markers.columns = table.into_rest(&["name", "phase", "category", "startTime", "endTime"])?;
    Ok(markers)
}

/// JSON may have null for any time, but a slab must have a number wherever the phase needs one.
#[inline]
fn time(times: &Cells, row: usize, is_required: bool) -> Result<Option<f64>> {
    match times.number(row)?.filter(|time| time.is_finite()) {
        None if is_required => Err(times.at(row, Error::new("is not a finite number"))),
        time => Ok(time),
    }
}
