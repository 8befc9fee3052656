//! A process's counters, and the profiler's measurements of its own cost.

use profpipe_core::Result;
use profpipe_core::model::{Columns, Counter, Extra, Profile, ThreadId};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;

use super::super::wire::WireCounter;
use crate::firefox::counters;

/// `profile` holds the threads of their process, and no others.
pub(super) fn add(
    mut counters: Vec<WireCounter>,
    overhead: Option<WireCounter>,
    profile: &mut Profile,
    cx: &mut Context,
) -> Result<()> {
    counters.retain(|counter| counter.samples.len() > 0);
    let main = profile.threads.ids().find(|&id| profile.threads[id].is_main);
    let Some(thread) = main.or(profile.threads.ids().next()) else {
        if !counters.is_empty() {
            cx.warn(format!(
                "left out {} of a process without threads",
                count(counters.len(), "counter")
            ));
        }
        return Ok(());
    };
    for (number, wire) in counters.into_iter().enumerate() {
        let counter = read(wire, thread, &["count", "number"], counters::read);
        profile.counters.push(counter.map_err(|error| error.at(format!("counters[{number}]")))?);
    }
    if let Some(wire) = overhead.filter(|overhead| overhead.samples.len() > 0) {
        let columns = ["locking", "expiredMarkerCleaning", "counters", "threads"];
        let mut overhead = read(wire, thread, &columns, counters::read_overhead)
            .map_err(|e| e.at("profilerOverhead"))?;
        // Only these are in microseconds.
        overhead.times.iter_mut().for_each(|time| *time /= 1e3);
        profile.counters.push(overhead);
    }
    Ok(())
}

fn read(
    wire: WireCounter,
    thread: ThreadId,
    names: &[&str],
    make: fn(ThreadId, Extra, Vec<f64>, Columns) -> Counter,
) -> Result<Counter> {
    let WireCounter { mut fields, samples } = wire;
    let times = samples.rows().map(|row| row.required_number("time")).collect::<Result<_>>()?;
    let mut columns = Columns::new();
    for &name in names.iter().filter(|name| samples.has(name)) {
        columns.insert(name.into(), samples.column(name)?);
    }
    fields.retain(|key, _| key != "pid" && key != "mainThreadIndex");
    Ok(make(thread, fields, times, columns))
}
