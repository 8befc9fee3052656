//! Counters, and the recorder's measurements of its overhead, which have the same shape.

use profpipe_core::model::{Counter, Profile, ThreadId};
use profpipe_core::{Error, Result};

use super::table::out_of_range;
use super::wire::WireCounter;
use crate::formats::firefox::fields::{take, take_text};

pub(super) fn read(
    counters: Vec<WireCounter>,
    key: &str,
    profile: &Profile,
) -> Result<Vec<Counter>> {
    let read = |(number, wire)| {
        counter(wire, profile).map_err(|error| error.at(format!("{key}[{number}]")))
    };
    counters.into_iter().enumerate().map(read).collect()
}

fn counter(
    WireCounter { mut samples, mut fields }: WireCounter,
    profile: &Profile,
) -> Result<Counter> {
    let pid = take_text(&mut fields, "pid")?;
    let threads = profile.threads.len();
    let thread = match take::<usize>(&mut fields, "mainThreadIndex")? {
        Some(index) if index < threads => ThreadId::from_index(index),
        Some(index) => return Err(out_of_range(index, threads).at("mainThreadIndex")),
        None => {
            let has_pid = |&id: &ThreadId| {
                Some(&profile.processes[profile.threads[id].process].pid) == pid.as_ref()
            };
            profile.threads.ids().find(has_pid).ok_or_else(|| Error::new("belongs to no thread"))?
        }
    };
    let mut counter = Counter::new(thread);
    samples.rows(if samples.has("time") { "time" } else { "timeDeltas" })?;
    counter.times = samples.take_times()?;
    counter.columns = samples.into_rest(&[])?;
    counter.extra = fields;
    Ok(counter)
}
