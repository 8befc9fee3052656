//! Counters, and the recorder's measurements of its overhead, which have the same shape.

use profpipe_core::model::{Columns, Counter, Extra, Profile, ThreadId};
use profpipe_core::{Error, Result};

use super::table::out_of_range;
use super::wire::WireCounter;
use crate::firefox::fields::{take, take_text};

type Make = fn(ThreadId, Extra, Vec<f64>, Columns) -> Counter;

pub(super) fn add(
    counters: Vec<WireCounter>,
    key: &str,
    make: Make,
    profile: &mut Profile,
) -> Result<()> {
    for (number, wire) in counters.into_iter().enumerate() {
        let counter =
            read(wire, make, profile).map_err(|error| error.at(format!("{key}[{number}]")))?;
        profile.counters.push(counter);
    }
    Ok(())
}

fn read(
    WireCounter { mut samples, mut fields }: WireCounter,
    make: Make,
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
    samples.rows(if samples.has("time") { "time" } else { "timeDeltas" })?;
    let times = samples.take_times()?;
    Ok(make(thread, fields, times, samples.into_rest(&[])?))
}
