//! The times at which a thread kept an event waiting for long.

use super::Occurrence;
use crate::model::{Profile, ThreadId};

const THRESHOLD_MS: f64 = 50.0;

/// A delay grows until the thread takes the event, so the last one before a drop is the whole wait.
pub(super) fn of(profile: &Profile, thread: ThreadId) -> Vec<Occurrence<'static>> {
    let mut tables = profile.threads[thread].tables.iter();
    let Some((times, delays)) = tables.find_map(|it| it.times.as_ref().zip(it.event_delays()))
    else {
        return Vec::new();
    };
    let mut known = times.iter().zip(delays).filter(|(_, delay)| !delay.is_nan()).peekable();
    let mut janks = Vec::new();
    while let Some((&time, &delay)) = known.next() {
        if delay >= THRESHOLD_MS && known.peek().is_none_or(|&(_, &next)| next < delay) {
            janks.push(Occurrence {
                thread,
                name: "Jank",
                start: time - delay,
                end: Some(time),
                is_incomplete: false,
                payloads: [None; 2],
            });
        }
    }
    janks
}
