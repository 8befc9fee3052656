//! A thread's markers.

use std::collections::BTreeSet;

use profpipe_core::model::{Builder, Marker, Markers, PayloadId, Phase, Typed};
use profpipe_core::{Error, Result};
use serde_json::Value;

use super::header::Header;
use super::table::Cells;
use super::thread::Indexes;
use super::wire::WireMarkers;
use crate::firefox::thread::PHASES;

/// Also adds the browser pages that the payloads name to `pages`.
pub(super) fn read(
    wire: WireMarkers,
    has_categories: bool,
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
    // samply's payloads come in thousands that differ only in the string index that ends them.
    let mut last: Option<(Vec<u8>, PayloadId)> = None;
    let mut read_payload = |text: Box<[u8]>| {
        let parts = split_at_last_number(&text);
        if let Some(((start, index), (known, like))) = parts.zip(last.as_ref())
            && start == known
            && let Some(&string) = indexes.strings.get(index)
        {
            let payload = builder.profile.payloads[*like].with_typed(Typed::String(string));
            return Ok(builder.payload(payload));
        }
        let mut json: Value = serde_json::from_slice(&text)?;
        header.upgrade_payload(&mut json);
        pages.extend(json["innerWindowID"].as_u64().filter(|&page| page != 0));
        let payload =
            header.payloads.read(json, indexes.strings, |index| indexes.stacks.get(index))?;
        let start = parts.map(|(start, _)| start).filter(|start| match payload.typed() {
            [(pointer, Typed::String(_))] => {
                start.ends_with(format!(",\"{}\":", &pointer[1..]).as_bytes())
            }
            _ => false,
        });
        let id = builder.payload(payload);
        last = start.map(|start| (start.into(), id)).or(last.take());
        Ok(id)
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
            .get(category.unsigned(row)?.filter(|_| has_categories), None)
            .map_err(|e| category.at(row, e))?;
        marker.payload =
            data.get(row).and_then(|&position| payloads.get(position as usize)).copied();
        markers.push(marker);
    }
    markers.columns = table.into_rest(&["name", "phase", "category", "startTime", "endTime"])?;
    Ok(markers)
}

/// `{"a":1,"b":23}` is `{"a":1,"b":` and 23.
fn split_at_last_number(object: &[u8]) -> Option<(&[u8], usize)> {
    let members = object.strip_suffix(b"}")?;
    let (start, digits) =
        members.split_at(members.iter().rposition(|it| !it.is_ascii_digit())? + 1);
    let number = str::from_utf8(digits).ok().filter(|it| !it.starts_with('0'))?.parse().ok()?;
    Some((start, number))
}

/// JSON may have null for any time, but a slab must have a number wherever the phase needs one.
#[inline]
fn time(times: &Cells, row: usize, is_required: bool) -> Result<Option<f64>> {
    match times.number(row)?.filter(|time| time.is_finite()) {
        None if is_required => Err(times.at(row, Error::new("is not a finite number"))),
        time => Ok(time),
    }
}
