//! The members that describe a thread and its process.

use profpipe_core::Result;
use profpipe_core::model::{Extra, Pause, Phase, Process, Profile, Thread, Tid};
use serde::Deserialize;
use serde_json::Value;

use super::fields::{FirefoxExtra, take, take_text};

/// By the number that the formats give them.
pub(crate) const PHASES: [Phase; 4] = [Phase::Instant, Phase::Interval, Phase::Start, Phase::End];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WirePause {
    start_time: Option<f64>,
    end_time: Option<f64>,
    #[serde(default)]
    reason: String,
}

/// A thread without samples or markers. What is not taken goes to its `extra`.
pub(crate) fn read(mut fields: Extra, profile: &mut Profile) -> Result<Thread> {
    let mut process = Process::new(take_text(&mut fields, "pid")?.as_deref().unwrap_or("0"));
    process.name = take(&mut fields, "processName")?;
    process.role = take(&mut fields, "processType")?;
    process.start = take(&mut fields, "processStartupTime")?;
    process.end = take(&mut fields, "processShutdownTime")?;
    // A process's threads nearly always follow each other, and equal rows do no harm.
    let last =
        profile.processes.ids().next_back().filter(|&last| profile.processes[last] == process);
    let process = last.unwrap_or_else(|| profile.processes.push(process));

    let tid = match fields.remove("tid").unwrap_or_default() {
        Value::String(text) => Tid::Text(text),
        Value::Null => Tid::Number(profile.threads.len() as i64),
        other => other.as_i64().map_or_else(|| Tid::Text(other.to_string()), Tid::Number),
    };
    let mut thread =
        Thread::new(process, tid, &take_text(&mut fields, "name")?.unwrap_or_default());
    thread.is_main = take(&mut fields, "isMainThread")?.unwrap_or(false);
    thread.start = take(&mut fields, "registerTime")?;
    thread.end = take(&mut fields, "unregisterTime")?;
    for wire in take::<Vec<WirePause>>(&mut fields, "pausedRanges")?.unwrap_or_default() {
        let mut pause = Pause::default();
        (pause.start, pause.end, pause.reason) = (wire.start_time, wire.end_time, wire.reason);
        thread.pauses.push(pause);
    }
    *thread.firefox_mut() = fields;
    Ok(thread)
}
