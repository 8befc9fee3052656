//! Joins the markers of one thread that belong together.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::ipc::{Hop, Messages};
use super::{Occurrence, fields_of_type};
use crate::model::{Marker, Markers, Phase, Profile, Thread, ThreadId};

/// By marker: the row of the other half, where a start and an end make an interval.
pub fn partners(markers: &Markers) -> Vec<Option<usize>> {
    let mut partners = vec![None; markers.len()];
    let mut open: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (row, marker) in markers.iter().enumerate() {
        if marker.phase == Phase::Start {
            open.entry(marker.name).or_default().push(row);
        } else if marker.phase == Phase::End
            && let Some(start) = open.get_mut(&marker.name).and_then(Vec::pop)
        {
            (partners[start], partners[row]) = (Some(row), Some(start));
        }
    }
    partners
}

pub(super) fn occurrences<'a>(
    profile: &'a Profile,
    id: ThreadId,
    messages: &Messages,
) -> Vec<Occurrence<'a>> {
    let thread = &profile.threads[id];
    let (first, last) = range_of(thread, profile.meta.interval.unwrap_or(0.0));
    let from_start =
        |it: Occurrence<'a>| Occurrence { start: first.min(it.start), is_incomplete: true, ..it };
    let to_end = |it: Occurrence<'a>| Occurrence {
        end: Some(last.max(it.start)),
        is_incomplete: true,
        ..it
    };
    let joined = |start: Occurrence<'a>, end: Occurrence| Occurrence {
        end: end.end.or(Some(end.start)),
        payloads: [start.payloads[0], end.payloads[0]],
        ..start
    };
    let alone = |marker: &Marker| {
        Some(Occurrence {
            thread: id,
            name: &profile.strings[marker.name],
            start: marker.start().or(marker.end())?,
            end: marker.end(),
            is_incomplete: false,
            payloads: [marker.payload, None],
        })
    };

    let mut all = Vec::with_capacity(thread.markers.len());
    // By the id of a request, or of the window that a screenshot shows.
    let mut open: IndexMap<(bool, String), Occurrence> = IndexMap::new();
    for (marker, partner) in thread.markers.iter().zip(partners(&thread.markers)) {
        let Some(it) = alone(&marker) else { continue };
        if let Some(request) = fields_of_type(profile, &marker, "Network") {
            let key = (true, request["id"].to_string());
            if request["status"] == "STATUS_START" {
                open.insert(key, it);
            } else {
                all.push(open.swap_remove(&key).map_or(from_start(it), |start| joined(start, it)));
            }
        } else if let Some(picture) = fields_of_type(profile, &marker, "CompositorScreenshot") {
            let key = (false, picture["windowID"].to_string());
            all.extend(
                open.swap_remove(&key).map(|shown| Occurrence { end: Some(it.start), ..shown }),
            );
            match it.name {
                "CompositorScreenshotWindowDestroyed" => all.push(it),
                _ => _ = open.insert(key, it),
            }
        } else if let Some(hop) = Hop::of(profile, thread, &marker) {
            let span = messages.span(&hop);
            let (start, end) = span.unwrap_or((it.start, it.start));
            let is_incomplete = span.is_none();
            all.extend(hop.name().map(|name| Occurrence {
                name,
                start,
                end: Some(end),
                is_incomplete,
                ..it
            }));
        } else {
            match (marker.phase, partner.and_then(|row| alone(&thread.markers.get(row)))) {
                (Phase::Start, Some(end)) => all.push(joined(it, end)),
                (Phase::Start, None) => all.push(to_end(it)),
                (Phase::End, Some(_)) => {}
                (Phase::End, None) => all.push(from_start(it)),
                _ => all.push(it),
            }
        }
    }
    all.extend(open.into_values().map(to_end));
    all
}

/// For how long a thread was recorded: by its samples, or else by its markers.
fn range_of(thread: &Thread, interval: f64) -> (f64, f64) {
    let widest = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
    let times = thread.tables[0].times.iter().flatten();
    let sampled = times.map(|&time| (time, time + interval)).reduce(widest);
    let times = thread.markers.iter().flat_map(|it| [it.start(), it.end()]).flatten();
    sampled.or_else(|| times.map(|time| (time, time + interval)).reduce(widest)).unwrap_or_default()
}
