//! Each thread with its samples and markers, and the counters.

use profpipe_core::Result;
use profpipe_core::model::{
    Columns, Counter, LabelValue, Marker, Profile, Samples, Thread, ThreadId, Typed, WeightType,
};
use serde_json::Value;

use super::code::{Code, category};
use super::text::{Text, number};

pub(super) fn write(profile: &Profile, code: &Code, text: &mut Text) -> Result<()> {
    for (id, thread) in profile.threads.ids().zip(&profile.threads) {
        write_identity(profile, id, text)?;
        for table in tables(thread) {
            write_table("samples", profile, table, code, text)?;
        }
        if let Some(graph) = &thread.call_graph {
            write_table("call graph: totals, and calls", profile, graph, code, text)?;
        }
        if !thread.markers.is_empty() {
            text.line(1, "markers")?;
        }
        for (row, marker) in thread.markers.iter().enumerate() {
            write_marker(profile, marker, cells(&thread.markers.columns, row), code, text)?;
        }
    }
    let mut counters = Vec::from_iter(&profile.counters);
    counters.sort_by_key(|counter| (counter.thread, &counter.name));
    counters.into_iter().try_for_each(|counter| write_counter(profile, counter, text))
}

/// The default, and then those of the others that have rows, whose order means nothing.
pub(super) fn tables(thread: &Thread) -> Vec<&Samples> {
    let mut tables = Vec::from_iter(thread.tables[1..].iter().filter(|table| !table.is_empty()));
    tables.sort_by_key(|table| &table.weights[0].kind.name);
    tables.insert(0, &thread.tables[0]);
    tables
}

fn write_identity(profile: &Profile, id: ThreadId, text: &mut Text) -> Result<()> {
    let (meta, thread) = (&profile.meta, &profile.threads[id]);
    let process = &profile.processes[thread.process];
    text.line(0, format!("thread {} ({}, in process {})", thread.name, thread.tid, process.pid))?;
    text.field("process", process.name.as_ref())?;
    text.field("role of the process", process.role.as_ref())?;
    text.field("system", process.system.map(|system| format!("{system:?}")))?;
    text.time("process from", process.start)?;
    text.time("process until", process.end)?;
    text.field("recorded as", thread.original_name.as_ref())?;
    text.field("description", thread.description.as_ref())?;
    let roles = [
        ("main", thread.is_main),
        ("default", meta.default_thread == Some(id)),
        ("visible", meta.visible_threads.contains(&id)),
        ("selected", meta.selected_threads.contains(&id)),
    ];
    let roles = Vec::from_iter(roles.into_iter().filter(|(_, is)| *is).map(|(role, _)| role));
    text.field("is", (!roles.is_empty()).then(|| roles.join(", ")))?;
    text.time("from", thread.start)?;
    text.time("until", thread.end)?;
    for pause in &thread.pauses {
        text.field("pause", Some(format!("{} {}", span(pause.start, pause.end), pause.reason)))?;
    }
    text.format_extra(&thread.format_extra)
}

fn span(start: Option<f64>, end: Option<f64>) -> String {
    let [start, end] =
        [start, end].map(|ms| ms.map(|ms| number(ms).to_string()).unwrap_or_default());
    format!("{start}..{end} ms")
}

fn describe(kind: &WeightType) -> String {
    let period = kind.period.as_ref().map(|period| match period.in_milliseconds() {
        Some(ms) => format!(", every {} ms", number(ms)),
        None => format!(", every {} {}", number(period.amount), period.unit),
    });
    format!("{}: {}, in {}{}", kind.name, kind.quantity, kind.unit, period.unwrap_or_default())
}

fn write_table(
    title: &str,
    profile: &Profile,
    table: &Samples,
    code: &Code,
    text: &mut Text,
) -> Result<()> {
    text.line(1, title)?;
    for weights in &table.weights {
        text.line(2, format!("weight {}", describe(&weights.kind)))?;
    }
    for row in 0..table.len() {
        let weights = table.weights.iter().map(|weights| number(weights.values[row]).to_string());
        let mut words = vec![code.label(table.stacks[row]), Vec::from_iter(weights).join(", ")];
        words.extend(table.times.as_ref().map(|times| format!("at {} ms", number(times[row]))));
        // To the nanosecond, as everywhere.
        let stretch = (table.stretch(row) * 1e6).round() / 1e6;
        words
            .extend((stretch != 0.0 && table.times.is_some()).then(|| format!("for {stretch} ms")));
        words.extend(table.idle(row).map(|is_idle| if is_idle { "idle" } else { "busy" }.into()));
        let cpu = table.cpu.as_ref().filter(|cpu| !cpu.values[row].is_nan());
        words.extend(cpu.map(|cpu| format!("cpu {} {}", number(cpu.values[row]), cpu.unit)));
        for label in profile.labels(table.labels(row)) {
            let (key, value) = (&profile.strings[label.key], label.value.text(&profile.strings));
            words.push(match label.value {
                LabelValue::Number(_, Some(unit)) => {
                    format!("{key}={value} {}", &profile.strings[unit])
                }
                LabelValue::Number(_, None) => format!("{key}={value}"),
                _ => format!("{key}={value:?}"),
            });
        }
        words.extend(cells(&table.columns, row));
        text.line(2, words.join("  "))?;
    }
    Ok(())
}

fn cells(columns: &Columns, row: usize) -> impl Iterator<Item = String> {
    let values = columns.iter().map(move |(name, column)| (name, column.get(row)));
    values.filter(|(_, value)| !value.is_null()).map(|(name, value)| format!("{name}: {value}"))
}

fn write_marker(
    profile: &Profile,
    marker: Marker,
    cells: impl Iterator<Item = String>,
    code: &Code,
    text: &mut Text,
) -> Result<()> {
    let mut words = vec![profile.strings[marker.name].to_owned()];
    words.push(format!("{:?} {}", marker.phase, span(marker.start(), marker.end())));
    words.extend(marker.category.map(|id| category(&profile.categories[id])));
    words.extend(cells);
    text.line(2, words.join("  "))?;
    let Some(payload) = marker.payload else { return Ok(()) };
    let json = profile.payloads[payload].to_json(|typed| match typed {
        Typed::String(string) => profile.strings[string].into(),
        Typed::Stack(stack) => code.label(stack).into(),
        Typed::Time(ms) => format!("{} ms", number(ms)).into(),
        _ => Value::Null,
    });
    match json {
        Value::Object(members) => text.members(3, "", &members),
        other => text.line(3, other.to_string()),
    }
}

fn write_counter(profile: &Profile, counter: &Counter, text: &mut Text) -> Result<()> {
    let Counter { name, kind, unit, .. } = counter;
    text.line(0, format!("counter {name} ({kind:?}, in {unit})"))?;
    text.field("thread", Some(&profile.threads[counter.thread].tid))?;
    text.field("description", Some(&counter.description).filter(|it| !it.is_empty()))?;
    text.format_extra(&counter.format_extra)?;
    for (row, (&time, &change)) in counter.times.iter().zip(&counter.changes).enumerate() {
        let mut words = vec![format!("at {} ms", number(time))];
        words.extend((!change.is_nan()).then(|| format!("{:+}", number(change))));
        words.extend(cells(&counter.columns, row));
        text.line(1, words.join("  "))?;
    }
    Ok(())
}
